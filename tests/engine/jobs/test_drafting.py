"""`draft captions` and `draft qa`, through the real engine process."""

from collections import Counter

import pytest

from cfgtui.engine.jobs.kinds import draft_replies
from cfgtui.engine.jobs.planning.drafting import plan_questions
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.settings import QuestionDraftSettings
from cfgtui.engine.models.interface import Reply
from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.folder.settings import ModelSpec, QuestionForm
from tests.support.clips import write_clip
from tests.support.drafter import good_draft, required_keys
from tests.support.projects import FIRST, SECOND, decide, edit, item
from tests.support.sessions import change, current_position, open_session
from tests.support.waiting import until


@pytest.fixture
def draft(cli, server):
    server.script = good_draft

    def draft_command(subcommand, *options, status=0):
        return cli("draft", subcommand, *server.options, "--json", *options, status=status)

    return draft_command


@pytest.fixture
def videos_only(empty_project, tmp_path):
    """A project with three videos, and no captions or questions."""
    import_videos(empty_project, [write_clip(tmp_path / f"{name}.mp4") for name in "abc"])
    return empty_project


def drafted_questions(project):
    return [
        question for question in items.questions(project.db) if question.author.source == "model"
    ]


def change_the_caption(project):
    items.revise(project.db, items.caption_of(project.db, 1).id, Caption("I drop the jug."), FIRST)


def test_a_folder_of_videos_gets_captions_and_then_questions(videos_only, draft, server):
    assert "no caption" in draft("qa", status=2).err
    assert draft("captions", "--frames", 2).json["done"] == 3
    assert sum(part["type"] == "image_url" for part in server.requests[0].parts) == 2
    output = draft("qa")
    assert "uncorrected drafts: 3" in output.err

    questions = drafted_questions(videos_only)
    assert Counter(question.video_id for question in questions) == {1: 14, 2: 14, 3: 14}
    assert {(question.author.name, question.state) for question in questions} == {
        ("openai:scripted", "draft")
    }
    for content in [question.content for question in questions]:
        form = videos_only.settings.form_of(content.task)
        assert len(content.options) == (5 if form is QuestionForm.CLOSED else 0)
        assert all(option[:4] in ("righ", "wron") for option in content.options)
        assert content.gated == (form == "gated")
        assert content.gated == bool(content.false_premise and content.really)
    assert len({question.content.position for question in questions}) > 3
    assert draft("captions").json["queued"] == draft("qa").json["queued"] == 0


@pytest.mark.parametrize("per_video", [1, 5, 14])
def test_the_planned_tasks_follow_the_mix_at_any_size_of_video(empty_project, per_video):
    for number in range(100):
        items.add_caption(
            empty_project.db, videos.add(empty_project.db, str(number)).id, Caption("I go."), FIRST
        )
    settings = QuestionDraftSettings(model=ModelSpec(backend="hf", id="none"))
    plan_questions(empty_project, settings, per_video=per_video)
    keys = empty_project.db.rows("SELECT entry.value FROM jobs, json_each(jobs.keys) entry")
    counts = Counter(key.split()[-1] for (key,) in keys)
    assert counts.total() == 100 * per_video
    for task, share in empty_project.settings.task_mix.items():
        assert counts[task] == pytest.approx(share * counts.total(), abs=1)


def test_a_malformed_draft_is_retried_then_counted_and_never_stored(project, draft, server):
    tries = Counter()

    def reply(request):
        closed = "wrong_options" in required_keys(request)
        tries[closed] += 1
        if closed or tries[closed] == 1:
            return good_draft(request, question="")
        return good_draft(request)

    server.script = reply
    output = draft("qa", "--video", "stack", "--per-video", 5, "--concurrency", 1, status=1)
    done = output.json["done"]
    failed = output.json["failed"]
    assert (done + failed, tries) == (4, {True: 3 * failed, False: done + 1})
    assert "malformed: question" in output.err
    assert [question.content.closed for question in drafted_questions(project)] == [False] * done

    server.script = good_draft
    control.retry(project)
    until(lambda: not control.running_engines(project))
    assert len(drafted_questions(project)) == 4


@pytest.mark.parametrize(
    ("form", "reply", "cause"),
    [
        (QuestionForm.OPEN, "Sorry, I cannot.", "not one JSON object"),
        (QuestionForm.OPEN, '{"question": "Why?", "answer": "To po', "not one JSON object"),
        (QuestionForm.OPEN, '{"question": "Why?", "answer": "..."}', "answer"),
        (
            QuestionForm.OPEN,
            '{"question": "What does the caption say?", "answer": "No."}',
            "“caption”",
        ),
        (
            QuestionForm.OPEN,
            '{"question": "Why do you pour", "answer": "Thirst."}',
            "nearly repeats",
        ),
        (QuestionForm.GATED, '{"question": "Why?", "answer": "I do not."}', "false_premise"),
        (
            QuestionForm.GATED,
            '{"question": "Why?", "answer": "No.", "really": "Up.", "false_premise": "up"}',
            "is what really happens",
        ),
        (
            QuestionForm.CLOSED,
            '{"question": "How?", "right_option": "u", "wrong_options": ["v"]}',
            "4 items",
        ),
        (
            QuestionForm.CLOSED,
            '{"question": "How?", "right_option": "u", "wrong_options": ["v", "w", "x", "U"]}',
            "two options are the same",
        ),
    ],
)
def test_a_malformed_reply_is_refused_with_its_cause(form, reply, cause):
    existing = [Question("X", "Why do you pour?", "")]
    parsed = draft_replies.read_question(Reply(reply), "X", form, existing)
    assert parsed.content is None
    assert cause in parsed.failure


def test_drafting_again_leaves_peoples_work_alone(project, draft):
    draft("qa", "--video", "stack", "--per-video", 5)
    edited, approved, typed_into, untouched = drafted_questions(project)
    edit(project, edited.key, text="Mine?")
    decide(project, approved.key, SECOND)
    session = open_session(project, key=typed_into.key)
    session.autosave(change(session.begin_edit(), text="Half a"))
    before = items.questions(project.db)
    draft("qa", "--video", "stack", "--per-video", 5, "--redo")
    changed = [question for question in items.questions(project.db) if question not in before]
    assert [question.key for question in changed] == [untouched.key]


def test_redoing_captions_replaces_only_the_untouched(videos_only, draft):
    draft("captions", "--frames", 1)
    change_the_caption(videos_only)
    before = items.captions(videos_only.db)
    draft("captions", "--frames", 1, "--redo")
    changed = [caption for caption in items.captions(videos_only.db) if caption not in before]
    assert [caption.video_id for caption in changed] == [2, 3]


def test_a_caption_written_while_the_model_works_is_kept(videos_only, draft, server):
    server.hold()
    draft("captions", "--frames", 1, "--video", "a", "--detach")
    until(lambda: server.requests)
    items.add_caption(videos_only.db, 1, Caption("Mine."), FIRST)
    server.release()
    until(lambda: not control.running_engines(videos_only))
    assert [caption.content.text for caption in items.captions(videos_only.db)] == ["Mine."]


def test_a_missing_video_fails_alone(videos_only, draft, tmp_path):
    (tmp_path / "a.mp4").unlink()
    output = draft("captions", "--frames", 1, status=1)
    assert (output.json["done"], output.json["failed"]) == (2, 1)
    assert "a.mp4 is no longer at" in output.err


def test_a_changed_caption_flags_its_drafts_until_they_are_checked_or_redrafted(
    project, draft, cli
):
    draft("qa", "--per-video", 5)
    verified, untouched = (
        question.key for question in drafted_questions(project) if question.video_id == 1
    )
    decide(project, verified, FIRST)
    decide(project, verified, SECOND)
    change_the_caption(project)

    def flagged_keys():
        return [row["key"] for row in cli("items", "--state", "flagged", "--json").json]

    assert flagged_keys() == [verified, untouched]
    assert cli("status", "--json").json["flagged"] == 2
    assert draft("qa", "--per-video", 5).json["done"] == 1
    assert flagged_keys() == [verified]

    session = open_session(project, state="flagged")
    assert current_position(session) == verified
    assert "caption has changed" in session.cursor.current.question.warnings[0]
    session.approve()
    assert (flagged_keys(), item(project, verified).state) == ([], "verified")
    session.undo()
    assert (flagged_keys(), item(project, verified).state) == ([verified], "verified")
