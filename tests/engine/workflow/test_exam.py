import pytest

from cfgtui.engine import UserError, read_results
from cfgtui.engine.workflow.exam import Exam
from cfgtui.store.assignments import Queue
from tests.support.desks import change, sit, where
from tests.support.projects import FIRST, SECOND, answer


def begin(project, by=FIRST, run="human"):
    exam = Exam(project, by, run, verified=False)
    exam.start()
    return exam


def reply(exam):
    if exam.asked.item.content.closed:
        return exam.pick(1)
    return exam.write(change(exam.begin_answer(), answer="I never touch it."))


def test_peoples_answers_are_a_run_that_is_judged_and_scored(project, cli, server):
    reply(begin(project, SECOND))
    exam = begin(project)
    while exam.asked:
        reply(exam)
    cli("judge", "human", *server.options)
    scores = cli("score", "human", "--json").json["runs"]["human"]
    assert (scores["n"], scores["closed"], scores["open"]) == (4, 1, 7)
    assert sorted(read_results(project, "human")["person"]) == ["first"] * 3 + ["second"]


@pytest.mark.parametrize("queue", [Queue.ANNOTATE, Queue.VERIFY])
def test_a_video_that_the_person_has_worked_on_is_left_out(project, queue):
    sit(project, queue=queue)
    exam = begin(project)
    assert (exam.asked.item.key, exam.spoiled) == ("other", 1)
    reply(exam)
    assert exam.asked is None


def test_an_answer_can_be_taken_back(project):
    exam = begin(project)
    first = exam.asked
    reply(exam)
    exam.undo()
    assert (exam.asked, read_results(project, "human").height) == (first, 0)


def test_a_half_typed_answer_comes_back_here_and_nowhere_else(project):
    sit(project).hold.release()
    exam = begin(project)
    exam.keep(change(exam.begin_answer(), answer="A tow"))
    assert where(sit(project)) == "closed"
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
