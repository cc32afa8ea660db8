"""What `run` says while it goes on, and at its end."""

from dataclasses import replace

from cfgtui.engine import RunRequest, submit
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.services.notices import JobsWaiting, NoticeWatcher
from cfgtui.engine.services.status import EngineStatus
from cfgtui.store.evaluation import answers
from cfgtui.store.job_queue import jobs, model_warnings
from cfgtui.store.job_queue.engines import EngineProcess
from cfgtui.store.job_queue.jobs import JobKind
from cfgtui.tui.reports.jobs import activity_label, jobs_text, notice_line
from tests.support.projects import stored_reply

NOTE = "waiting until 12:00:00: the server is away"


def queue_run(project, server):
    request = RunRequest(name="a", model="openai:scripted", base_url=server.url)
    submit(project, request, start_engine=False)
    (job,) = jobs.progress(project.db)
    return job


def test_a_run_warns_before_its_end_without_a_terminal(project, server, cli, monkeypatch, capsys):
    printed_while_running = []

    def engine_at_work(project):
        (job,) = jobs.progress(project.db)
        queued_job, _ = jobs.list_queued(project.db, job.account, JobKind.ANSWER, 1)
        model_warnings.add(project.db, queued_job, "No temperature.")
        for key in ("closed", "gated", "open"):
            stored_reply(project, "a", key, "cut_off", "<think>Well")
            yield [replace(job, note=NOTE)]
            printed_while_running.append(capsys.readouterr().err)
        stored_reply(project, "a", "other", "content_filtered", error="Withheld.")
        yield [replace(job, done=4, open_jobs=0)]

    monkeypatch.setattr(control, "start", lambda project: True)
    monkeypatch.setattr(control, "follow_progress", engine_at_work)
    output = cli("run", "a", *server.options)

    first, second, third = printed_while_running
    assert first.splitlines() == [
        "While answering a: No temperature.",
        f"While answering a: {NOTE}",
    ]
    assert second == ""
    assert "3 of the first 3 answers were cut off" in third
    assert "`cfgtui run a --max-tokens N`" in third
    assert "a: 3 answered, 0 failed, 1 content-filtered" in output.out
    assert "3 were cut off" in output.out
    assert "--max-tokens N" in output.err and "--retry-filtered" in output.err

    resumed = cli("run", "a", "--json")
    counts = [resumed.json[key] for key in ("queued", "cut_off", "no_choice", "content_filtered")]
    assert counts == [0, 3, 0, 1]
    assert "3 were cut off" in resumed.err


def test_answers_that_were_cut_off_before_the_request_give_no_early_warning(project, server):
    job = queue_run(project, server)
    for key in ("closed", "gated", "open"):
        stored_reply(project, "a", key, "cut_off", "<think>Well")
    assert NoticeWatcher(project, answers.last_id(project.db)).new_notices([job]) == []


def test_each_outage_is_announced_once(project, server):
    job = queue_run(project, server)
    watcher = NoticeWatcher(project, 0)
    states = [(0, NOTE), (0, None), (0, f"{NOTE} still"), (2, None), (2, f"{NOTE} again")]
    notices = [
        notice
        for done, note in states
        for notice in watcher.new_notices([replace(job, done=done, note=note)])
    ]
    assert all(isinstance(notice, JobsWaiting) for notice in notices)
    assert [notice_line(notice).partition(": ")[2] for notice in notices] == [NOTE, f"{NOTE} again"]


def test_waiting_jobs_show_until_when_and_no_time_left(project, server):
    job = replace(queue_run(project, server), note=NOTE, per_minute=3, seconds_left=20)
    engine = EngineProcess(
        **dict.fromkeys(EngineProcess.__dataclass_fields__) | {"account": job.account}
    )
    status = EngineStatus([engine], [job])
    assert jobs_text(status).plain == f"answering a  0/4 · {NOTE}"
    assert activity_label(status) == "waiting 0/4"
