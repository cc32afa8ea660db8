"""Judging that is queued behind a run waits for the run's answers, whatever delays them."""

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind
from cfgtui.store.permissions import unix_account
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import FIRST, add_videos, change_settings, decide
from tests.support.server import default_reply, priced_model_settings, refusal
from tests.support.waiting import until


@pytest.fixture
def run(project, server, cli):
    """A function that calls `cfgtui run a`, on a model whose every reply costs 30 cents."""
    change_settings(project, "# [models.smol]", priced_model_settings(server))

    def command(*options, status=0):
        return cli("run", "a", "--model", "priced", "--frames", 1, *options, status=status)

    return command


@pytest.fixture
def judge(server, cli):
    def command(*options, status=0):
        return cli("judge", "a", *server.options, *options, status=status)

    return command


def wait_until_idle(project):
    until(lambda: not control.running_engines(project))


def judging_progress(project):
    (progress,) = (row for row in jobs.progress(project.db) if row.kind is JobKind.JUDGE)
    return progress


def fail_one_open_question(server):
    def script(request):
        if "tilt" in request.text and not request.is_judging:
            return refusal(400, "too long")
        return default_reply(request)

    server.script = script


def assert_open_answers_judged_once(project, server, open_answers):
    all_answers = open_answers + 1  # The project also has one closed question.
    assert read_results(project, "a")["status"].to_list() == ["scored"] * all_answers
    assert sum(request.is_judging for request in server.requests) == open_answers
    progress = judging_progress(project)
    assert (progress.open_jobs, progress.paused, progress.error) == (0, 0, None)


def test_judging_outlasts_a_budget_that_pauses_its_run(project, server, run, judge):
    add_videos(project, 3)
    run("--budget", 0.1, "--no-engine")
    judge("--no-engine")
    run_engine(project.folder, None)
    assert read_results(project, "a").height < 16
    run("--budget", 50)
    wait_until_idle(project)
    assert_open_answers_judged_once(project, server, 15)


def test_the_command_returns_and_says_that_judging_waits(project, cli, run, judge):
    add_videos(project, 3)
    run("--budget", 0.1, "--no-engine")
    finished = judge("--json", status=1)
    assert "Judging waits for answers" in finished.err
    (progress,) = finished.json["jobs"]
    assert progress["paused"] > 0
    assert (progress["total"], progress["done"] + progress["paused"]) == (15, 15)
    wait_until_idle(project)
    assert cli("engine", "start", "--json").json == {"running": False}


def test_resuming_under_a_spent_budget_ends_idle_again(project, server, cli, run, judge):
    add_videos(project, 3)
    run("--budget", 0.1, "--no-engine")
    judge(status=1)
    wait_until_idle(project)
    requests = len(server.requests)
    waiting = judging_progress(project).paused
    cli("engine", "resume")
    wait_until_idle(project)
    assert (len(server.requests), judging_progress(project).paused) == (requests, waiting)


@pytest.mark.parametrize("resume", [("engine", "resume"), ("run", "a")], ids=" ".join)
@pytest.mark.parametrize("judge_first", [True, False], ids=["judge, pause", "pause, judge"])
def test_judging_goes_on_with_a_paused_run(project, server, cli, run, judge, judge_first, resume):
    run("--no-engine")
    if judge_first:
        judge("--no-engine")
        cli("engine", "pause")
    else:
        cli("engine", "pause")
        assert "Judging waits for answers" in judge(status=1).err
    cli(*resume)
    wait_until_idle(project)
    assert_open_answers_judged_once(project, server, 3)


@pytest.mark.parametrize("retry", [("engine", "retry"), ("run", "a")], ids=" ".join)
def test_a_failed_answer_delays_only_its_own_judging(project, server, cli, run, judge, retry):
    fail_one_open_question(server)
    run("--no-engine")
    assert judge("--json", status=1).json["done"] == 2
    server.script = default_reply
    cli(*retry)
    wait_until_idle(project)
    assert_open_answers_judged_once(project, server, 3)


def test_judging_again_asks_only_for_what_is_awaited(project, server, cli, run, judge):
    fail_one_open_question(server)
    run(status=1)
    judge(status=1)
    repeated = judge("--json", status=1).json
    assert (repeated["queued"], repeated["jobs"][0]["paused"]) == (1, 1)


def test_an_unusable_judgment_can_be_retried_while_judging_waits(project, server, cli, run, judge):
    fail_one_open_question(server)
    run(status=1)
    answering = server.script
    server.script = lambda request: "I cannot grade this."
    assert "unusable" in judge(status=1).err
    server.script = answering
    cli("engine", "retry")
    wait_until_idle(project)
    progress = judging_progress(project)
    assert (progress.done, progress.failed, progress.paused) == (2, 0, 1)


@pytest.mark.parametrize("retry", [("engine", "retry"), ("run", "a")], ids=" ".join)
def test_judging_ends_once_its_question_is_dropped(project, server, cli, run, judge, retry):
    fail_one_open_question(server)
    run("--no-engine")
    judge(status=1)
    decide(project, "open", FIRST, Decision.REJECT)
    cli(*retry)
    wait_until_idle(project)
    progress = judging_progress(project)
    assert (progress.done, progress.total, progress.open_jobs, progress.paused) == (2, 2, 0, 0)


def test_cancelling_drops_the_judging_that_waits(project, server, cli, run, judge):
    run("--no-engine")
    cli("engine", "pause")
    judge(status=1)
    assert cli("engine", "cancel", "a", "--json").json == {"cancelled": 4}
    progress = judging_progress(project)
    assert (progress.cancelled, progress.paused, progress.error) == (3, 0, None)
    run()
    wait_until_idle(project)
    assert not any(request.is_judging for request in server.requests)


def test_judging_waits_for_the_run_of_another_account(project, server, run, judge):
    def give_jobs(kind, account):
        project.db.execute("UPDATE jobs SET account = ? WHERE kind = ?", account, kind)

    run("--no-engine")
    judge("--no-engine")
    for working, absent in [("judge", "answer"), ("answer", "judge"), ("judge", "answer")]:
        give_jobs(working, unix_account())
        give_jobs(absent, "colleague")
        run_engine(project.folder, None)
    assert_open_answers_judged_once(project, server, 3)
