import json

import pytest

from cfgtui.engine import UserError
from cfgtui.engine.annotation import queues
from cfgtui.engine.annotation.editing import ConflictError, NoteKind
from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review import unsaved_edits
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision
from tests.support.clips import write_clip
from tests.support.projects import FIRST, SECOND, answer, decide, edit, item, result
from tests.support.sessions import change, current_position, open_session, verdict_on


def test_approving_walks_each_videos_draft_caption_and_then_its_questions(project):
    session = AnnotationSession(project, FIRST, Queue.ANNOTATE)
    session.start()
    positions = []
    for _ in range(6):
        positions.append(current_position(session))
        message = session.approve()
    assert positions == ["pour.mp4", "closed", "gated", "open", "stack.mp4", "other"]
    assert "Nothing else waits" in message
    empty_queues = dict.fromkeys(Queue, 0)
    assert queues.queue_sizes(project.db, FIRST) == empty_queues
    assert queues.queue_sizes(project.db, SECOND) == empty_queues | {Queue.VERIFY: 6}


def test_a_skipped_item_comes_back_last(project):
    session = open_session(project)
    session.skip()
    for _ in range(5):
        assert current_position(session) != "closed"
        session.approve()
    assert current_position(session) == "closed"


def test_moving_crosses_the_ends_of_videos(project):
    session = open_session(project, key="open")
    session.cursor.move(1)
    assert current_position(session) == "other"
    session.cursor.move(1)
    session.cursor.move(-1)
    assert current_position(session) == "open"


def test_a_video_without_a_caption_is_work_for_an_annotator(empty_project, tmp_path):
    import_videos(empty_project, [write_clip(tmp_path / "bare.mp4")])
    session = open_session(empty_project)
    assert current_position(session) == "bare.mp4"
    session.save(change(session.begin_edit(), text="I wave."))
    (caption,) = items.captions(empty_project.db)
    assert (caption.content.text, caption.state) == ("I wave.", "draft")


def test_saving_makes_a_revision_and_never_approves(project):
    edit(project, "gated", tags={"level": "hard"}, clip=(0.2, 1.0))
    session = open_session(project, SECOND, key="gated")
    session.save(change(session.begin_edit(), answer=" I never touch it. "))
    saved = item(project, "gated")
    assert saved.content.answer == "I never touch it."
    assert (saved.author, saved.state) == (SECOND, "draft")
    assert (saved.content.tags, saved.content.clip) == ({"level": "hard"}, (0.2, 1.0))


@pytest.mark.parametrize("key", ["closed", "gated", "open"])
def test_saving_without_a_change_keeps_the_approvals(project, key):
    decide(project, key, SECOND)
    session = open_session(project, key=key)
    assert session.save(session.begin_edit()) == "Nothing changed."
    assert item(project, key).state is ItemState.AWAITING


@pytest.mark.parametrize(
    ("key", "fields", "error"),
    [
        ("open", {"text": " "}, "question is empty"),
        ("open", {"answer": ""}, "answer is empty"),
        ("open", {"form": "gated"}, "false premise"),
        ("open", {"form": "closed"}, "two options"),
        ("closed", {"right": "5"}, "which option is right"),
        ("closed", {"right": ""}, "which option is right"),
    ],
)
def test_an_incomplete_question_is_refused_and_its_text_is_kept(project, key, fields, error):
    session = open_session(project, key=key)
    form = change(session.begin_edit(), **fields)
    session.autosave(form)
    with pytest.raises(UserError, match=error):
        session.save(form)
    assert session.begin_edit().fields == form.fields


def test_the_right_option_follows_its_text_when_an_earlier_one_is_removed(project):
    session = open_session(project)
    session.save(change(session.begin_edit(), option_1="", right="3"))
    question = item(project, "closed").content
    assert (question.options, question.answer) == (("My left hand.", "Both hands."), "Both hands.")


def test_gating_asks_for_the_premise_and_ungating_does_not(project):
    session = open_session(project, key="open")
    form = session.toggle_gated()
    session.save(change(form, false_premise="I tilt it", really="it stays upright"))
    assert item(project, "open").content.gated
    assert "no longer gated" in session.toggle_gated()
    assert not item(project, "open").content.gated
    session.undo()
    assert item(project, "open").content.false_premise == "I tilt it"


def test_a_save_over_someone_elses_newer_revision_asks_first(project):
    session = open_session(project, key="open")
    form = change(session.begin_edit(), answer="Mine.")
    edit(project, "open", SECOND, answer="Theirs.")
    with pytest.raises(ConflictError, match="second saved") as conflict:
        session.save(form)
    assert item(project, "open").content.answer == "Theirs."
    session.save(form.rebased_on(conflict.value.current))
    assert item(project, "open").content.answer == "Mine."


def test_unsaved_text_comes_back_to_its_author_alone_and_blocks_their_approval(project):
    session = open_session(project, key="other")
    session.autosave(change(session.begin_edit(), answer="A tow"))
    reopened = open_session(project)
    assert current_position(reopened) == "other"
    assert reopened.begin_edit().fields["answer"] == "A tow"
    with pytest.raises(UserError, match="unsaved edit"):
        reopened.approve()
    reopened.video_claim.release()
    assert open_session(project, SECOND, key="other").begin_edit().fields["answer"] == "A tower."


def test_discarding_can_be_undone(project):
    session = open_session(project, key="open")
    form = change(session.begin_edit(), answer="To")
    session.autosave(form)
    session.discard(form)
    assert unsaved_edits.of_person(project.db, "first") == []
    session.undo()
    assert session.begin_edit().fields["answer"] == "To"


def test_undo_walks_back_through_a_verdict_an_edit_and_an_addition(project):
    session = open_session(project, key="open")
    session.save(change(session.begin_new_question(), text="Why pour?", answer="Thirst."))
    key = current_position(session)
    session.save(change(session.begin_edit(), answer="To drink."))
    session.approve()
    session.undo()
    assert (current_position(session), item(project, key).state) == (key, ItemState.DRAFT)
    session.undo()
    assert item(project, key).content.answer == "Thirst."
    session.undo()
    assert item(project, key).state is ItemState.REJECTED
    with pytest.raises(UserError, match="nothing to undo"):
        session.undo()


def test_undo_never_overwrites_someone_elses_edit(project):
    session = open_session(project, key="open")
    session.save(change(session.begin_edit(), answer="Mine."))
    edit(project, "open", SECOND, answer="Theirs.")
    with pytest.raises(UserError, match="second has edited it"):
        session.undo()
    assert item(project, "open").content.answer == "Theirs."


def test_nobody_approves_a_revision_that_they_have_not_seen(project):
    session = open_session(project, key="open")
    edit(project, "open", SECOND, answer="Theirs.")
    with pytest.raises(UserError, match="just changed"):
        session.approve()


def test_a_dispute_needs_a_reason(project):
    session = open_session(project)
    item_view, _ = session.begin_note(NoteKind.REASON)
    with pytest.raises(UserError, match="needs a reason"):
        session.object_to(item_view, Decision.DISPUTE, " ")


def test_an_answers_gate_is_marked_and_taken_back(project):
    answer(project, "a", "gated", gate_passed=True, correctness=8, detailedness=6)
    session = open_session(project, key="gated")
    session.cursor.cycle_pane(-1)
    session.toggle_answer_gate()
    assert result(project, "a", "gated").score == 0
    assert session.cursor.current.answer.marked_by == "first"
    session.undo()
    assert result(project, "a", "gated").score == 7
    assert session.cursor.current.answer.marked_by is None


def test_a_verifier_gets_awaiting_items_first_and_is_blind_until_their_verdict(project):
    answer(project, "a", "other")
    decide(project, "other", FIRST)
    session = open_session(project, SECOND, Queue.VERIFY)
    item_view = session.cursor.current.question
    assert item_view.item.key == "other"
    assert (item_view.state, item_view.verdicts, item_view.answers) == (None, (), ())
    session.approve()
    assert verdict_on(project, "other").blind
    assert verdict_on(project, "other").seconds > 0
    session.cursor.move_video(1)
    item_view = session.cursor.current.question
    assert item_view.state is ItemState.VERIFIED
    assert (len(item_view.verdicts), len(item_view.answers)) == (2, 1)


def test_a_verifier_answers_a_closed_question_before_seeing_its_reference(project):
    session = open_session(project, SECOND, Queue.VERIFY)
    for action in (session.approve, session.begin_edit):
        with pytest.raises(UserError, match="choose your own answer"):
            action()
    session.pick(2)
    session.pick(1)
    session.approve()
    assert verdict_on(project, "closed").choice == "My left hand."


def test_a_verifier_is_not_shown_what_they_have_approved(project):
    decide(project, "closed", FIRST)
    video_view = open_session(project, FIRST, Queue.VERIFY).cursor.current.video_view
    assert [item_view.item.key for item_view in video_view.questions] == ["gated", "open"]


def test_a_verdict_given_again_or_while_annotating_is_not_blind(project):
    session = open_session(project, SECOND, Queue.VERIFY, key="open")
    session.approve()
    session.undo()
    session.approve()
    session.video_claim.release()
    open_session(project, key="gated").approve()
    assert not verdict_on(project, "open").blind
    assert not verdict_on(project, "gated").blind


def test_a_verifier_who_has_seen_the_video_while_annotating_is_not_blind(project):
    open_session(project, SECOND).video_claim.release()
    open_session(project, SECOND, Queue.VERIFY, key="open").approve()
    open_session(project, SECOND, Queue.VERIFY, key="other").approve()
    assert (verdict_on(project, "open").blind, verdict_on(project, "other").blind) == (False, True)


def test_coming_back_gives_a_verifier_no_second_pick(project):
    open_session(project, SECOND, Queue.VERIFY).pick(3)
    reopened = open_session(project, SECOND, Queue.VERIFY)
    reopened.pick(1)
    reopened.approve()
    assert verdict_on(project, "closed").choice == "Both hands."


def test_no_warning_tells_a_verifier_the_answer_before_their_pick(project):
    long_option = "My right hand, which grips the handle from above."
    edit(project, "closed", options=(long_option, "My left."), answer=long_option)
    session = open_session(project, SECOND, Queue.VERIFY)
    assert not session.cursor.current.question.warnings
    session.pick(1)
    assert session.cursor.current.question.warnings == ["The right option is much the longest."]


def test_comments_and_history_are_hidden_from_a_verifier_until_their_verdict(project):
    commenter = open_session(project, key="open")
    item_view, form = commenter.begin_note(NoteKind.COMMENT)
    commenter.comment(item_view, change(form, reason="Is it a jug?"))
    commenter.video_claim.release()
    session = open_session(project, SECOND, Queue.VERIFY, key="open")
    assert not session.cursor.current.question.comments
    with pytest.raises(UserError, match="hidden until"):
        session.history()
    session.approve()
    session.cursor.go_to(QueuePosition(1, item_view.item.id))
    comments = session.cursor.current.question.comments
    assert [comment.note for comment in comments] == ["Is it a jug?"]


def test_an_earlier_revision_is_restored_as_a_new_one(project):
    edit(project, "open", SECOND, answer="To fill the cup.")
    decide(project, "open", SECOND)
    session = open_session(project, key="open")
    item_view, (imported, edited) = session.history()
    assert [vars(field_change) for field_change in edited.changes] == [
        {"field": "answer", "before": "To pour.", "after": "To fill the cup."}
    ]
    assert [(entry.author, entry.action) for entry in edited.entries] == [("second", "approved")]
    session.restore_revision(item_view, imported)
    restored = item(project, "open")
    assert (restored.content.answer, restored.state) == ("To pour.", "draft")
    _, revisions = session.history()
    assert len(revisions) == 3


def test_an_evidence_span_keeps_the_approvals_and_is_exported(project, cli, tmp_path):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND)
    session = open_session(project, key="open")
    session.set_span((0.2, 0.8))
    session.set_span(None)
    session.undo()
    cli("export", "cfg-bench", "out")
    (row,) = json.loads((tmp_path / "out" / "qa_pairs.json").read_text())
    assert (row["evidence_start"], row["evidence_end"]) == (0.2, 0.8)


def test_editing_tags_leaves_the_untouched_ones_exactly_as_they_were(project):
    edit(project, "open", tags={"n": 7, "odd": "a, b=c", "gone": True})
    session = open_session(project, key="open")
    form = session.begin_edit()
    session.save(change(form, tags=form.fields["tags"].replace("gone=True", "level = hard,new")))
    tags = item(project, "open").content.tags
    assert tags == {"n": 7, "odd": "a, b=c", "level": "hard", "new": ""}
