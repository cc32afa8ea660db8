"""`filter`, through the real engine process."""

import re

import pytest

from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import items
from tests.support.clips import write_clip
from tests.support.projects import FIRST, change_settings, decide, edit, item
from tests.support.server import grades, refusal
from tests.support.sessions import open_session
from tests.support.waiting import until


@pytest.fixture
def run_filter(cli, server):
    def filter_command(*options, status=0):
        return cli("filter", *server.options, "--json", *options, status=status)

    return filter_command


def filtered_keys(project):
    questions = items.questions(project.db)
    return [question.key for question in questions if question.state == "filtered"]


def count_frames(request):
    return sum(part["type"] == "image_url" for part in request.parts)


def correct_reply(request):
    """Answer the closed question correctly in any order, and pass every open answer as a judge."""
    if request.is_judging:
        return grades()
    right_option = re.search(r"(\w)\. My right hand", request.text)
    return right_option[1] if right_option else "To pour."


@pytest.mark.parametrize("letter", "ABC")
def test_a_model_that_favours_one_position_filters_no_closed_question(
    project, server, run_filter, letter
):
    server.script = lambda request: grades(correctness=5) if request.is_judging else letter
    assert run_filter().json["filtered"] == 0


@pytest.mark.parametrize(("frames_needed", "ablation"), [(0, "blind"), (1, "single-frame")])
def test_a_closed_question_is_easy_when_right_in_every_order(
    project, server, run_filter, frames_needed, ablation
):
    def reply(request):
        if request.is_judging:
            return grades(correctness=0)
        return correct_reply(request) if count_frames(request) == frames_needed else "Hard to say."

    server.script = reply
    run_filter()
    assert filtered_keys(project) == ["closed"]
    assert {count_frames(request) for request in server.requests} == {0, 1}
    closed_requests = [
        request
        for request in server.requests
        if "A. " in request.text and count_frames(request) == frames_needed
    ]
    assert sorted(correct_reply(request) for request in closed_requests) == ["A", "B", "C"]
    probes = open_session(project, key="closed").cursor.current.question.probes
    evidence = [(probe.ablation, probe.finding) for probe in probes if probe.easy]
    assert evidence == [(ablation, "right in all 3 orders")]


def test_an_open_question_is_easy_when_its_judged_answer_passes(project, server, run_filter):
    def reply(request):
        if not request.is_judging:
            return "No idea."
        assert request.body["model"] == "judge"
        return grades(correctness=5 if "goal" in request.text else 6, gate_passed=False)

    server.script = reply
    run_filter("--judge", "openai:judge", "--only", "blind")
    assert filtered_keys(project) == ["open"]


def test_approved_and_restored_questions_are_left_alone_and_nothing_is_asked_twice(
    project, server, run_filter
):
    decide(project, "gated", FIRST)
    server.script = correct_reply
    run_filter()
    assert filtered_keys(project) == ["closed", "open", "other"]
    open_session(project, key="open").restore()
    assert run_filter("--model", "openai:another").json["queued"] == 0
    edit(project, "other", text="What do you build?")
    assert filtered_keys(project) == ["closed"]
    assert run_filter().json["queued"] == 2


def test_a_new_file_undoes_only_the_filtering_that_saw_a_frame(project, server, run_filter, cli):
    def reply(request):
        needs_a_frame = "A. " in request.text and not request.is_judging
        return "No idea." if needs_a_frame and not count_frames(request) else correct_reply(request)

    server.script = reply
    run_filter("--video", "pour")
    assert filtered_keys(project) == ["closed", "gated", "open"]
    path = write_clip(open_file(project, 1).path, first=100)
    assert "are drafts again: 1." in cli("import", "videos", path).err
    assert filtered_keys(project) == ["gated", "open"]
    assert run_filter("--video", "pour").json["queued"] == 1
    assert filtered_keys(project) == ["closed", "gated", "open"]


def test_a_question_that_is_edited_while_it_is_tried_is_not_filtered(project, server, run_filter):
    server.script = correct_reply
    server.hold()
    run_filter("--video", "pour", "--detach")
    until(lambda: server.requests)
    edit(project, "closed", text="Which hand?")
    server.release()
    until(lambda: not control.running_engines(project))
    assert (filtered_keys(project), item(project, "closed").state) == (["gated", "open"], "draft")


def test_a_failing_judge_filters_nothing_and_only_its_part_is_redone(project, server, run_filter):
    change_settings(project, "pass_mark = 6", "pass_mark = 8")
    server.script = lambda request: refusal(400, "No.") if request.is_judging else "Hard to say."
    assert run_filter("--only", "blind", status=1).json["filtered"] == 0
    server.script = correct_reply
    server.requests.clear()
    assert run_filter("--only", "blind").json["filtered"] == 3
    assert [request.is_judging for request in server.requests] == [True] * 3
