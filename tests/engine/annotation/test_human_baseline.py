import pytest

from cfgtui.engine import UserError, read_results
from cfgtui.engine.annotation.human_baseline import HumanBaseline
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.review import unsaved_edits
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.unsaved_edits import UnsavedEdit
from tests.support.projects import FIRST, SECOND, answer, item
from tests.support.sessions import change, current_position, open_session


def start_baseline(project, person=FIRST, run="human"):
    baseline = HumanBaseline(project, person, run, verified=False)
    baseline.start()
    return baseline


def start_baseline_at(project, key, person=FIRST, run="human"):
    """Start a baseline, and skip to the question with that key."""
    baseline = start_baseline(project, person, run)
    while baseline.question.item.key != key:
        baseline.skip()
    return baseline


def store_text_under_run_id(project, run, key, text):
    """Store unsaved text as projects of format 1 have it."""
    question = item(project, key)
    edit = UnsavedEdit(question.video_id, f"exam:{run.id}:{question.id}", None, {"answer": text})
    unsaved_edits.save(project.db, FIRST.name, edit)


def unsaved_answer(project, key, run="human"):
    return start_baseline_at(project, key, run=run).begin_answer().fields["answer"]


def answer_current(baseline):
    if baseline.question.item.content.closed:
        return baseline.pick(1)
    return baseline.submit(change(baseline.begin_answer(), answer="I never touch it."))


def test_peoples_answers_are_a_run_that_is_judged_and_scored(project, cli, server):
    answer_current(start_baseline(project, SECOND))
    baseline = start_baseline(project)
    while baseline.question:
        answer_current(baseline)
    cli("judge", "human", *server.options)
    scores = cli("score", "human", "--json").json["runs"]["human"]
    assert (scores["n"], scores["closed"], scores["open"]) == (4, 1, 7)
    assert sorted(read_results(project, "human")["person"]) == ["first"] * 3 + ["second"]


@pytest.mark.parametrize("queue", [Queue.ANNOTATE, Queue.VERIFY])
def test_a_video_that_the_person_has_worked_on_is_left_out(project, queue):
    open_session(project, queue=queue)
    baseline = start_baseline(project)
    assert (baseline.question.item.key, baseline.excluded_videos) == ("other", 1)
    answer_current(baseline)
    assert baseline.question is None


def test_an_answer_can_be_taken_back(project):
    baseline = start_baseline(project)
    first_question = baseline.question
    answer_current(baseline)
    baseline.undo()
    assert (baseline.question, read_results(project, "human").height) == (first_question, 0)


def test_a_half_typed_answer_comes_back_in_the_baseline_and_not_in_annotation(project):
    open_session(project).video_claim.release()
    baseline = start_baseline(project)
    baseline.autosave(change(baseline.begin_answer(), answer="A tow"))
    assert current_position(open_session(project)) == "closed"
    assert start_baseline(project).begin_answer().fields["answer"] == "A tow"


def test_people_and_models_never_share_a_run(project, cli, server):
    answer(project, "base", "open")
    with pytest.raises(UserError, match="a system's answers"):
        start_baseline(project, run="base")
    answer_current(start_baseline(project))
    assert "answered by people" in cli("run", "human", *server.options, status=2).err


def test_looking_at_the_questions_creates_no_run(project, cli):
    start_baseline(project).skip()
    assert cli("status", "--json").json["runs"] == []


def test_only_a_stored_answer_creates_the_run(project):
    baseline = start_baseline_at(project, "open")
    edit = baseline.begin_answer()
    assert runs.list_all(project.db) == []
    with pytest.raises(UserError, match="answer is empty"):
        baseline.submit(edit)
    edit = change(edit, answer="To po")
    baseline.autosave(edit)
    baseline.discard(edit)
    baseline.undo()
    assert unsaved_answer(project, "open") == "To po"
    assert runs.list_all(project.db) == []
    baseline.submit(edit)
    assert read_results(project, "human")["reply"].to_list() == ["To po"]


@pytest.mark.parametrize("creator", [FIRST, SECOND], ids=["same person", "another person"])
def test_unsaved_text_survives_the_creation_of_the_run(project, creator):
    baseline = start_baseline_at(project, "open")
    edit = change(baseline.begin_answer(), answer="To")
    baseline.autosave(edit)
    start_baseline_at(project, "closed", creator).pick(1)
    assert unsaved_answer(project, "open") == "To"
    baseline.autosave(change(edit, answer="To po"))  # The form has been open all along.
    assert unsaved_answer(project, "open") == "To po"
    baseline.submit(baseline.begin_answer())
    assert unsaved_edits.of_person(project.db, FIRST.name) == []


@pytest.mark.parametrize("action", ["submit", "discard"])
def test_text_stored_under_the_runs_id_comes_back_until_it_is_used(project, action):
    run = runs.add(project.db, "human", None, RunOrigin.PEOPLE, {})
    store_text_under_run_id(project, run, "open", "To po")
    baseline = start_baseline_at(project, "open")
    edit = baseline.begin_answer()
    assert edit.fields["answer"] == "To po"
    getattr(baseline, action)(edit)
    assert unsaved_edits.of_person(project.db, FIRST.name) == []


def test_a_run_named_like_another_runs_id_does_not_get_its_text(project):
    run = runs.add(project.db, "human", None, RunOrigin.PEOPLE, {})
    store_text_under_run_id(project, run, "open", "To po")
    assert unsaved_answer(project, "open", run=str(run.id)) == ""


def test_text_restored_by_undo_replaces_what_was_typed_after_the_run_was_created(project):
    baseline = start_baseline_at(project, "open")
    baseline.discard(change(baseline.begin_answer(), answer="Before"))
    start_baseline_at(project, "closed", SECOND).pick(1)
    baseline.autosave(change(baseline.begin_answer(), answer="After"))
    baseline.undo()
    edit = baseline.begin_answer()
    assert edit.fields["answer"] == "Before"
    baseline.discard(edit)
    assert unsaved_answer(project, "open") == ""


def test_an_answer_is_refused_if_a_model_took_the_runs_name_during_typing(project):
    baseline = start_baseline_at(project, "open")
    edit = change(baseline.begin_answer(), answer="To po")
    answer(project, "human", "other")
    with pytest.raises(UserError, match="a system's answers"):
        baseline.submit(edit)
    assert read_results(project, "human")["question_key"].to_list() == ["other"]
