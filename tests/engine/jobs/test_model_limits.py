"""A model's token and frame limits, from its entry and on resuming a run."""

import threading
from dataclasses import replace

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.jobs.kinds import answer
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import ExecutionMode, Reply
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.job_queue import jobs, leases
from cfgtui.store.job_queue.jobs import JobKind
from cfgtui.store.permissions import unix_account
from tests.support.clips import write_clip
from tests.support.server import completion, default_reply


@pytest.fixture
def work(project, cli):
    """Queue a command's jobs, do them in this process, and return the command's warnings."""

    def queue_and_work(*command):
        output = cli(*command, "--no-engine")
        run_engine(project.folder, None)
        return output.err

    return queue_and_work


@pytest.fixture
def set_entry(project, server):
    path = project.folder / "cfgtui.toml"
    settings = path.read_text()

    def write(lines):
        entry = f'[models.m]\nbackend = "openai"\nid = "m"\nbase_url = "{server.url}"\n'
        path.write_text(settings + entry + lines)

    return write


def thinks_long_about_the_goal(request):
    if "your goal" in request.text and request.body["max_tokens"] < 4000:
        return completion("<think>Let me see", finish="length")
    return default_reply(request)


def count_frames(request):
    return sum(part["type"] == "image_url" for part in request.parts)


def test_the_entrys_token_limit_is_every_jobs_default_and_a_flag_beats_it(server, set_entry, work):
    set_entry("max_tokens = 9000")
    for command in (["run", "a"], ["judge", "a"], ["filter"], ["draft", "qa", "--per-video", 4]):
        server.requests.clear()
        work(*command, "--model", "m")
        assert {request.body["max_tokens"] for request in server.requests} == {9000}
    server.requests.clear()
    work("run", "b", "--model", "m", "--max-tokens", 77)
    assert {request.body["max_tokens"] for request in server.requests} == {77}


@pytest.mark.parametrize("raised_by", ["flag", "entry"])
def test_a_higher_limit_redoes_only_the_cut_off_answers(
    project, server, set_entry, work, cli, raised_by
):
    server.script = thinks_long_about_the_goal
    set_entry("")
    work("run", "a", "--model", "m")
    assert list(read_results(project, "a")["outcome"]).count("cut_off") == 1

    server.requests.clear()
    if raised_by == "flag":
        warnings = work("run", "a", "--max-tokens", 4000)
    else:
        set_entry("max_tokens = 4000")
        warnings = work("run", "a", "--model", "m")
    assert "with the higher limit: 1." in warnings
    assert ["your goal" in request.text for request in server.requests] == [True]
    assert set(read_results(project, "a")["outcome"]) == {"answered"}

    assert cli("run", "a", "--model", "m", "--json").json["queued"] == 0
    assert "max_tokens 4000, not 600" in cli("run", "a", "--max-tokens", 600, status=2).err


def test_an_answer_cut_off_while_the_limit_was_being_raised_is_redone(project, server, work, cli):
    db = project.db
    cli("run", "a", *server.options, "--no-engine")
    job = jobs.list_queued(db, unix_account(), JobKind.ANSWER, runs.get(db, "a").id)[0]
    leases.lease(db, job)
    pending = answer.gather(project, job.spec).questions[0]
    cli("run", "a", "--max-tokens", 4000, "--no-engine")
    answer.store(db, job.spec, Answer(pending.key, Outcome.CUT_OFF, pending.basis))
    leases.finish(db, job, set())

    run_engine(project.folder, None)
    assert list(read_results(project, "a")["outcome"]) == ["answered"] * 4


def test_the_entrys_frame_limit_caps_the_rate_and_refuses_a_larger_count(
    server, set_entry, work, cli
):
    set_entry("max_frames = 3")
    assert "to keep within 3 frames: 2." in work("run", "a", "--model", "m")
    assert {count_frames(request) for request in server.requests} == {3}
    assert "--frames 3 or fewer" in cli("run", "b", "--model", "m", "--frames", 4, status=2).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("max_frames = 2", "max_frames unset, not 2"),
        ('frames_as = "video"', "frames_as images, not video"),
        ('extra_body = { reasoning_effort = "low" }', "reasoning_effort"),
    ],
)
def test_a_change_of_the_entry_that_changes_answers_is_refused(
    set_entry, work, cli, change, message
):
    set_entry("")
    work("run", "a", "--model", "m", "--limit", 1)
    set_entry(change)
    assert message in cli("run", "a", "--model", "m", status=2).err


def test_too_many_frames_in_any_video_are_refused_before_an_answer_is_stored(
    project, server, work, cli, monkeypatch
):
    class ModelOfTenFrames:
        def ask(self, prompts, frames):
            reply = Reply("A", path=ExecutionMode.PLAIN)
            if len(frames.pictures) > 10:
                reply = replace(reply, error="Give --frames 10.", too_many_frames=True)
            return enumerate([reply] * len(prompts))

    monkeypatch.setattr("cfgtui.engine.models.load_model", lambda *_: ModelOfTenFrames())
    write_clip(project.folder / "videos" / "stack.mp4", frames=200)
    cli("import", "videos", project.folder / "videos")

    work("run", "a", *server.options)
    assert read_results(project, "a").height == 0
    assert "Give --frames 10." in cli("engine", "status").out
    work("run", "a", "--frames", 10)
    assert read_results(project, "a").height == 4


def test_what_a_content_filter_withheld_is_asked_for_again_only_on_request(project, server, work):
    server.script = lambda request: completion(None, finish="content_filter")
    work("run", "a", *server.options, "--limit", 1)
    server.script = default_reply
    work("run", "a", "--limit", 1)
    assert len(server.requests) == 1
    work("run", "a", "--limit", 1, "--retry-filtered")
    assert list(read_results(project, "a")["outcome"]) == ["answered"]


def test_other_videos_start_once_the_model_is_writing_its_first_reply(
    project, server, work, monkeypatch
):
    both_asked = threading.Barrier(2, timeout=20)

    class ModelThatWaitsForASecondVideo:
        is_writing = True

        def ask(self, prompts, frames):
            both_asked.wait()
            return enumerate([Reply("A", path=ExecutionMode.BATCHED)] * len(prompts))

    monkeypatch.setattr(
        "cfgtui.engine.models.load_model", lambda *_: ModelThatWaitsForASecondVideo()
    )
    work("run", "a", *server.options)
    assert read_results(project, "a")["path"].to_list() == ["batched"] * 4
