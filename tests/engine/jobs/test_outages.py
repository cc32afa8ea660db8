"""Jobs wait for a server that is away, and go on by themselves."""

import time
from contextlib import closing

import pytest

from cfgtui.engine import UserError, read_results
from cfgtui.engine.jobs.runtime import control, outages, worker
from cfgtui.engine.jobs.runtime.outages import Outages
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import NeverAnsweredError, UnavailableError
from cfgtui.store.job_queue import jobs
from cfgtui.store.permissions import unix_account
from tests.support.projects import change_settings
from tests.support.providers import spec
from tests.support.server import (
    ScriptedServer,
    completion,
    default_reply,
    priced_model_settings,
    refusal,
)


@pytest.fixture
def work(project, monkeypatch):
    """Run the engine here, and call `while_waiting` whenever it has nothing to do but wait."""
    monkeypatch.setattr(outages, "_MIN_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(worker, "_POLL_SECONDS", 0.01)
    has_postponed = worker.leases.has_postponed

    def run(while_waiting):
        def look_and_act(db, account):
            if waits := has_postponed(db, account):
                while_waiting()
            return waits

        monkeypatch.setattr(worker.leases, "has_postponed", look_and_act)
        run_engine(project.folder, None)
        return control.my_progress(project)

    return run


def test_a_server_that_goes_down_in_a_run_costs_no_answer(project, server, cli, work):
    def reply_and_go_down(request):
        server.script = default_reply
        server.close()
        return default_reply(request)

    def come_back_after_some_tries():
        notes.add(control.my_progress(project)[0].note)
        tries.add(project.db.value("SELECT max(not_before) FROM jobs"))
        if len(tries) == 4 and len(server.requests) == 1 and not reopened:
            server.reopen()
            reopened.append(True)

    notes, tries, reopened = set(), set(), []
    server.script = reply_and_go_down
    cli("run", "a", *server.options, "--frames", 1, "--no-engine")
    (progress,) = work(come_back_after_some_tries)
    assert (progress.done, progress.failed, progress.note, reopened) == (4, 0, None, [True])
    assert len(server.requests) == 4
    assert all(note.startswith("waiting until") and "Cannot reach" in note for note in notes)


@pytest.mark.parametrize("ending", ["resume", "ask again", "pause", "cancel", "stop"])
def test_a_long_wait_is_shown_spares_other_models_and_can_be_ended(
    project, server, cli, work, ending
):
    def end_the_wait():
        assert read_results(project, "other").height == 4
        assert len(server.requests) == 1
        status = cli("engine", "status").out
        assert "waiting until" in status
        assert "Come back later" in status
        server.script = default_reply
        if ending == "ask again":
            cli("run", "a", "--no-engine")
        elif ending == "stop":
            control.ask_to_stop(project)
        else:
            getattr(jobs, ending)(project.db, unix_account())

    server.script = lambda request: refusal(429, "Come back later.", Retry_After=3600)
    cli("run", "a", *server.options, "--frames", 1, "--no-engine")
    with closing(ScriptedServer()) as other_server:
        cli("run", "other", *other_server.options, "--frames", 1, "--no-engine")
        progress, _ = work(end_the_wait)
    assert (progress.done, progress.failed) == (4 if ending in ("resume", "ask again") else 0, 0)


def test_a_url_that_never_answered_fails_without_waiting(server, cli, work):
    server.close()
    cli("run", "a", *server.options, "--frames", 1, "--no-engine")
    (progress,) = work(pytest.fail)
    assert (progress.failed, "Cannot reach" in progress.error) == (4, True)


def test_an_endless_outage_fails_the_jobs_with_its_cause(server, cli, work, monkeypatch):
    monkeypatch.setattr(outages, "_GIVE_UP_SECONDS", 0)
    monkeypatch.setattr("cfgtui.engine.models.served.sender._FIRST_PAUSE_SECONDS", 0)
    server.script = lambda request: refusal(503, "Overloaded.")
    cli("run", "a", *server.options, "--frames", 1, "--no-engine")
    (progress,) = work(lambda: None)
    assert (progress.failed, "Overloaded" in progress.error) == (4, True)


def test_waits_grow_to_a_limit_and_a_reply_starts_them_afresh(server, monkeypatch):
    def wait_at(now, error):
        monkeypatch.setattr(time, "time", lambda: 1e9 + now)
        return tracker.plan_wait(model, error).until - time.time()

    tracker, model = Outages(), spec(server)
    down = NeverAnsweredError("Down.")
    tracker.record_reply(model)
    assert [wait_at(now, down) for now in (0, 8, 60, 3500)] == [1, 4, 10, 10]
    tracker.record_reply(model)
    assert wait_at(4000, UnavailableError("Later.", retry_after=7200)) == 7200
    assert wait_at(11_200, down) == 1
    with pytest.raises(UserError, match="over an hour"):
        wait_at(15_000, down)


def test_a_budget_counts_attempts_that_gave_no_answer(project, server, cli, work):
    change_settings(project, "# [models.smol]", priced_model_settings(server) + "retries = 0\n")
    server.script = lambda request: completion("Let me", finish="abort")
    cli("run", "a", "--model", "priced", "--frames", 1, "--budget", 0.2, "--no-engine")
    (progress,) = work(pytest.fail)
    assert progress.spent_usd == pytest.approx(0.3 * len(server.requests))
    assert progress.paused
