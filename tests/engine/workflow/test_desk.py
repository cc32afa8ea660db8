import json

import pytest

from cfgtui.engine import UserError
from cfgtui.engine.video.library import import_videos
from cfgtui.engine.workflow import queues
from cfgtui.engine.workflow.editing import ConflictError, Note
from cfgtui.engine.workflow.queues import Place
from cfgtui.store import items, unsaved
from cfgtui.store.assignments import Queue
from cfgtui.store.items import State
from cfgtui.store.verdicts import Decision
from tests.support.clips import write_clip
from tests.support.desks import change, sit, verdict_on, where
from tests.support.projects import FIRST, SECOND, answer, decide, edit, item, result


def test_approving_walks_each_videos_questions_and_then_its_caption(project):
    desk, met = sit(project), []
    for _ in range(6):
        met.append(where(desk))
        said = desk.approve()
    assert met == ["closed", "gated", "open", "pour.mp4", "other", "stack.mp4"]
    assert "Nothing else waits" in said
    nothing = dict.fromkeys(Queue, 0)
    assert queues.sizes(project.db, FIRST) == nothing
    assert queues.sizes(project.db, SECOND) == nothing | {Queue.VERIFY: 6}


def test_a_skipped_item_comes_back_last(project):
    desk = sit(project)
    desk.skip()
    for _ in range(5):
        assert where(desk) != "closed"
        desk.approve()
    assert where(desk) == "closed"


def test_moving_crosses_the_ends_of_videos(project):
    desk = sit(project, at="open")
    desk.cursor.move(1)
    assert where(desk) == "other"
    desk.cursor.move(1)
    desk.cursor.move(-1)
    assert where(desk) == "open"


def test_a_video_without_a_caption_is_work_for_an_annotator(empty, tmp_path):
    import_videos(empty, [write_clip(tmp_path / "bare.mp4")])
    desk = sit(empty)
    assert where(desk) == "bare.mp4"
    desk.save(change(desk.begin_edit(), text="I wave."))
    assert [(c.content.text, c.state) for c in items.captions(empty.db)] == [("I wave.", "draft")]


def test_saving_makes_a_revision_and_never_approves(project):
    edit(project, "gated", tags={"level": "hard"}, clip=(0.2, 1.0))
    desk = sit(project, SECOND, at="gated")
    desk.save(change(desk.begin_edit(), answer=" I never touch it. "))
    saved = item(project, "gated")
    assert (saved.content.answer, saved.author, saved.state) == (
        "I never touch it.",
        SECOND,
        "draft",
    )
    assert (saved.content.tags, saved.content.clip) == ({"level": "hard"}, (0.2, 1.0))


@pytest.mark.parametrize("key", ["closed", "gated", "open"])
def test_saving_without_a_change_keeps_the_approvals(project, key):
    decide(project, key, SECOND)
    desk = sit(project, at=key)
    assert desk.save(desk.begin_edit()) == "Nothing changed."
    assert item(project, key).state is State.AWAITING


@pytest.mark.parametrize(
    ("key", "fields", "complaint"),
    [
        ("open", {"text": " "}, "question is empty"),
        ("open", {"answer": ""}, "answer is empty"),
        ("open", {"form": "gated"}, "false premise"),
        ("open", {"form": "closed"}, "two options"),
        ("closed", {"right": "5"}, "which option is right"),
        ("closed", {"right": ""}, "which option is right"),
    ],
)
def test_an_incomplete_question_is_refused_and_its_text_is_kept(project, key, fields, complaint):
    desk = sit(project, at=key)
    desk.keep(typed := change(desk.begin_edit(), **fields))
    with pytest.raises(UserError, match=complaint):
        desk.save(typed)
    assert desk.begin_edit().fields == typed.fields


def test_the_right_option_follows_its_text_when_an_earlier_one_is_removed(project):
    desk = sit(project)
    desk.save(change(desk.begin_edit(), option_1="", right="3"))
    question = item(project, "closed").content
    assert (question.options, question.answer) == (("My left hand.", "Both hands."), "Both hands.")


def test_gating_asks_for_the_premise_and_ungating_does_not(project):
    desk = sit(project, at="open")
    desk.save(change(desk.switch_gate(), false_premise="I tilt it", really="it stays upright"))
    assert item(project, "open").content.gated
    assert "no longer gated" in desk.switch_gate()
    assert not item(project, "open").content.gated
    desk.undo()
    assert item(project, "open").content.false_premise == "I tilt it"


def test_a_save_over_someone_elses_newer_revision_asks_first(project):
    desk = sit(project, at="open")
    mine = change(desk.begin_edit(), answer="Mine.")
    edit(project, "open", SECOND, answer="Theirs.")
    with pytest.raises(ConflictError, match="second saved") as conflict:
        desk.save(mine)
    assert item(project, "open").content.answer == "Theirs."
    desk.save(mine.on_top_of(conflict.value.theirs))
    assert item(project, "open").content.answer == "Mine."


def test_unsaved_text_comes_back_to_its_author_alone_and_blocks_their_approval(project):
    desk = sit(project, at="other")
    desk.keep(change(desk.begin_edit(), answer="A tow"))
    again = sit(project)
    assert (where(again), again.begin_edit().fields["answer"]) == ("other", "A tow")
    with pytest.raises(UserError, match="unsaved edit"):
        again.approve()
    again.hold.release()
    assert sit(project, SECOND, at="other").begin_edit().fields["answer"] == "A tower."


def test_discarding_can_be_undone(project):
    desk = sit(project, at="open")
    desk.keep(typed := change(desk.begin_edit(), answer="To"))
    desk.discard(typed)
    assert unsaved.of(project.db, "first") == []
    desk.undo()
    assert desk.begin_edit().fields["answer"] == "To"


def test_undo_walks_back_through_a_verdict_an_edit_and_an_addition(project):
    desk = sit(project, at="open")
    desk.save(change(desk.begin_new(), text="Why pour?", answer="Thirst."))
    key = where(desk)
    desk.save(change(desk.begin_edit(), answer="To drink."))
    desk.approve()
    desk.undo()
    assert (where(desk), item(project, key).state) == (key, State.DRAFT)
    desk.undo()
    assert item(project, key).content.answer == "Thirst."
    desk.undo()
    assert item(project, key).state is State.REJECTED
    with pytest.raises(UserError, match="nothing to undo"):
        desk.undo()


def test_undo_never_overwrites_someone_elses_edit(project):
    desk = sit(project, at="open")
    desk.save(change(desk.begin_edit(), answer="Mine."))
    edit(project, "open", SECOND, answer="Theirs.")
    with pytest.raises(UserError, match="second has edited it"):
        desk.undo()
    assert item(project, "open").content.answer == "Theirs."


def test_nobody_approves_a_revision_that_they_have_not_seen(project):
    desk = sit(project, at="open")
    edit(project, "open", SECOND, answer="Theirs.")
    with pytest.raises(UserError, match="just changed"):
        desk.approve()


def test_a_dispute_needs_a_reason(project):
    desk = sit(project)
    card, _ = desk.begin_note(Note.REASON)
    with pytest.raises(UserError, match="needs a reason"):
        desk.object_to(card, Decision.DISPUTE, " ")


def test_an_answers_gate_is_marked_and_taken_back(project):
    answer(project, "a", "gated", gate_passed=True, correctness=8, detailedness=6)
    desk = sit(project, at="gated")
    desk.cursor.cycle_pane(-1)
    desk.toggle_answer_gate()
    assert (result(project, "a", "gated").score, desk.cursor.here.answer.marked_by) == (0, "first")
    desk.undo()
    assert (result(project, "a", "gated").score, desk.cursor.here.answer.marked_by) == (7, None)


def test_a_verifier_first_meets_what_awaits_and_sees_nothing_until_their_verdict(project):
    answer(project, "a", "other")
    decide(project, "other", FIRST)
    desk = sit(project, SECOND, Queue.VERIFY)
    card = desk.cursor.here.question
    assert (card.item.key, card.state, card.verdicts, card.answers) == ("other", None, (), ())
    desk.approve()
    assert verdict_on(project, "other").blind
    assert verdict_on(project, "other").seconds > 0
    desk.cursor.move_video(1)
    card = desk.cursor.here.question
    assert (card.state, len(card.verdicts), len(card.answers)) == (State.VERIFIED, 2, 1)


def test_a_verifier_answers_a_closed_question_before_seeing_its_reference(project):
    desk = sit(project, SECOND, Queue.VERIFY)
    for action in (desk.approve, desk.begin_edit):
        with pytest.raises(UserError, match="choose your own answer"):
            action()
    desk.pick(2)
    desk.pick(1)
    desk.approve()
    assert verdict_on(project, "closed").choice == "My left hand."


def test_a_verifier_is_not_shown_what_they_have_approved(project):
    decide(project, "closed", FIRST)
    sheet = sit(project, FIRST, Queue.VERIFY).cursor.here.sheet
    assert [card.item.key for card in sheet.questions] == ["gated", "open"]


def test_a_verdict_given_again_or_while_annotating_is_not_blind(project):
    desk = sit(project, SECOND, Queue.VERIFY, at="open")
    desk.approve()
    desk.undo()
    desk.approve()
    desk.hold.release()
    sit(project, at="gated").approve()
    assert not verdict_on(project, "open").blind
    assert not verdict_on(project, "gated").blind


def test_a_verifier_who_has_seen_the_video_while_annotating_is_not_blind(project):
    sit(project, SECOND).hold.release()
    sit(project, SECOND, Queue.VERIFY, at="open").approve()
    sit(project, SECOND, Queue.VERIFY, at="other").approve()
    assert (verdict_on(project, "open").blind, verdict_on(project, "other").blind) == (False, True)


def test_coming_back_gives_a_verifier_no_second_pick(project):
    sit(project, SECOND, Queue.VERIFY).pick(3)
    again = sit(project, SECOND, Queue.VERIFY)
    again.pick(1)
    again.approve()
    assert verdict_on(project, "closed").choice == "Both hands."


def test_no_warning_tells_a_verifier_the_answer_before_their_pick(project):
    long = "My right hand, which grips the handle from above."
    edit(project, "closed", options=(long, "My left."), answer=long)
    desk = sit(project, SECOND, Queue.VERIFY)
    assert not desk.cursor.here.question.warnings
    desk.pick(1)
    assert desk.cursor.here.question.warnings == ["The right option is much the longest."]


def test_comments_and_history_are_hidden_from_a_verifier_until_their_verdict(project):
    first = sit(project, at="open")
    card, form = first.begin_note(Note.COMMENT)
    first.comment(card, change(form, reason="Is it a jug?"))
    first.hold.release()
    desk = sit(project, SECOND, Queue.VERIFY, at="open")
    assert not desk.cursor.here.question.comments
    with pytest.raises(UserError, match="hidden until"):
        desk.history()
    desk.approve()
    desk.cursor.go(Place(1, card.item.id))
    assert [each.note for each in desk.cursor.here.question.comments] == ["Is it a jug?"]


def test_an_earlier_revision_is_restored_as_a_new_one(project):
    edit(project, "open", SECOND, answer="To fill the cup.")
    decide(project, "open", SECOND)
    desk = sit(project, at="open")
    card, (imported, edited) = desk.history()
    assert [vars(each) for each in edited.changes] == [
        {"field": "answer", "before": "To pour.", "after": "To fill the cup."}
    ]
    assert [(entry.who, entry.did) for entry in edited.entries] == [("second", "approved")]
    desk.bring_back(card, imported)
    assert (item(project, "open").content.answer, item(project, "open").state) == (
        "To pour.",
        "draft",
    )
    assert len(desk.history()[1]) == 3


def test_an_evidence_span_keeps_the_approvals_and_is_exported(project, cli, tmp_path):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND)
    desk = sit(project, at="open")
    desk.set_span((0.2, 0.8))
    desk.set_span(None)
    desk.undo()
    cli("export", "cfg-bench", "out")
    (row,) = json.loads((tmp_path / "out" / "qa_pairs.json").read_text())
    assert (row["evidence_start"], row["evidence_end"]) == (0.2, 0.8)


def test_editing_tags_leaves_the_untouched_ones_exactly_as_they_were(project):
    edit(project, "open", tags={"n": 7, "odd": "a, b=c", "gone": True})
    desk = sit(project, at="open")
    form = desk.begin_edit()
    desk.save(change(form, tags=form.fields["tags"].replace("gone=True", "level = hard,new")))
    tags = item(project, "open").content.tags
    assert tags == {"n": 7, "odd": "a, b=c", "level": "hard", "new": ""}
