import pytest

from cfgtui.engine import UserError, read_results
from cfgtui.engine.annotation.human_baseline import HumanBaseline
from cfgtui.store.review.assignments import Queue
from tests.support.projects import FIRST, SECOND, answer
from tests.support.sessions import change, current_position, open_session


def begin(project, by=FIRST, run="human"):
    baseline = HumanBaseline(project, by, run, verified=False)
    baseline.start()
    return baseline


def reply(baseline):
    if baseline.asked.item.content.closed:
        return baseline.pick(1)
    return baseline.write(change(baseline.begin_answer(), answer="I never touch it."))


def test_peoples_answers_are_a_run_that_is_judged_and_scored(project, cli, server):
    reply(begin(project, SECOND))
    baseline = begin(project)
    while baseline.asked:
        reply(baseline)
    cli("judge", "human", *server.options)
    scores = cli("score", "human", "--json").json["runs"]["human"]
    assert (scores["n"], scores["closed"], scores["open"]) == (4, 1, 7)
    assert sorted(read_results(project, "human")["person"]) == ["first"] * 3 + ["second"]


@pytest.mark.parametrize("queue", [Queue.ANNOTATE, Queue.VERIFY])
def test_a_video_that_the_person_has_worked_on_is_left_out(project, queue):
    open_session(project, queue=queue)
    baseline = begin(project)
    assert (baseline.asked.item.key, baseline.excluded_videos) == ("other", 1)
    reply(baseline)
    assert baseline.asked is None


def test_an_answer_can_be_taken_back(project):
    baseline = begin(project)
    first = baseline.asked
    reply(baseline)
    baseline.undo()
    assert (baseline.asked, read_results(project, "human").height) == (first, 0)


def test_a_half_typed_answer_comes_back_here_and_nowhere_else(project):
    open_session(project).video_claim.release()
    baseline = begin(project)
    baseline.keep(change(baseline.begin_answer(), answer="A tow"))
    assert current_position(open_session(project)) == "closed"
    assert begin(project).begin_answer().fields["answer"] == "A tow"


def test_people_and_models_never_share_a_run(project, cli, server):
    answer(project, "base", "open")
    with pytest.raises(UserError, match="a system's answers"):
        begin(project, run="base")
    reply(begin(project))
    assert "answered by people" in cli("run", "human", *server.options, status=2).err


def test_a_look_at_the_exam_leaves_no_run(project, cli):
    begin(project).skip()
    assert cli("status", "--json").json["runs"] == []
