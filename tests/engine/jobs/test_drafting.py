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
from tests.support.drafter import good_draft, keys_wanted
from tests.support.projects import FIRST, SECOND, decide, edit, item
from tests.support.sessions import change, current_position, open_session
from tests.support.waiting import until


@pytest.fixture
def draft(cli, server):
    server.script = good_draft
    return lambda what, *more, status=0: cli(
        "draft", what, *server.options, "--json", *more, status=status
    )


@pytest.fixture
def bare(empty, tmp_path):
    import_videos(empty, [write_clip(tmp_path / f"{name}.mp4") for name in "abc"])
    return empty


def drafted(project):
    return [each for each in items.questions(project.db) if each.author.source == "model"]


def change_the_caption(project):
    items.revise(project.db, items.caption_of(project.db, 1).id, Caption("I drop the jug."), FIRST)


def test_a_bare_folder_gets_captions_and_then_questions(bare, draft, server):
    assert "no caption" in draft("qa", status=2).err
    assert draft("captions", "--frames", 2).json["done"] == 3
    assert sum(part["type"] == "image_url" for part in server.requests[0].parts) == 2
    finished = draft("qa")
    assert "uncorrected drafts: 3" in finished.err

    questions = drafted(bare)
    assert Counter(each.video_id for each in questions) == {1: 14, 2: 14, 3: 14}
    assert {(each.author.name, each.state) for each in questions} == {("openai:scripted", "draft")}
    for question in (each.content for each in questions):
        form = bare.settings.form_of(question.task)
        assert len(question.options) == (5 if form is QuestionForm.CLOSED else 0)
        assert all(option[:4] in ("righ", "wron") for option in question.options)
        assert (
            question.gated == bool(question.false_premise and question.really) == (form == "gated")
        )
    assert len({each.content.position for each in questions}) > 3
    assert draft("captions").json["queued"] == draft("qa").json["queued"] == 0


@pytest.mark.parametrize("per_video", [1, 5, 14])
def test_the_planned_tasks_follow_the_mix_at_any_size_of_video(empty, per_video):
    for number in range(100):
        items.add_caption(empty.db, videos.add(empty.db, str(number)).id, Caption("I go."), FIRST)
    settings = QuestionDraftSettings(model=ModelSpec(backend="hf", id="none"))
    plan_questions(empty, settings, per_video=per_video)
    keys = empty.db.rows("SELECT each.value FROM jobs, json_each(jobs.keys) each")
    counts = Counter(key.split()[-1] for (key,) in keys)
    assert counts.total() == 100 * per_video
    for task, share in empty.settings.task_mix.items():
        assert counts[task] == pytest.approx(share * counts.total(), abs=1)


def test_a_malformed_draft_is_retried_then_counted_and_never_stored(project, draft, server):
    tries = Counter()

    def reply(request):
        closed = "wrong_options" in keys_wanted(request)
        tries[closed] += 1
        return (
            good_draft(request, question="")
            if closed or tries[closed] == 1
            else good_draft(request)
        )

    server.script = reply
    finished = draft("qa", "--video", "stack", "--per-video", 5, "--concurrency", 1, status=1)
    done, failed = finished.json["done"], finished.json["failed"]
    assert (done + failed, tries) == (4, {True: 3 * failed, False: done + 1})
    assert "malformed: question" in finished.err
    assert [each.content.closed for each in drafted(project)] == [False] * done

    server.script = good_draft
    control.retry(project)
    until(lambda: not control.running_engines(project))
    assert len(drafted(project)) == 4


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
def test_what_makes_a_draft_malformed(form, reply, cause):
    found = draft_replies.read_question(
        Reply(reply), "X", form, [Question("X", "Why do you pour?", "")]
    )
    assert found.content is None
    assert cause in found.failure


def test_drafting_again_leaves_peoples_work_alone(project, draft):
    draft("qa", "--video", "stack", "--per-video", 5)
    edited, approved, typed_into, untouched = drafted(project)
    edit(project, edited.key, text="Mine?")
    decide(project, approved.key, SECOND)
    session = open_session(project, at=typed_into.key)
    session.keep(change(session.begin_edit(), text="Half a"))
    before = items.questions(project.db)
    draft("qa", "--video", "stack", "--per-video", 5, "--redo")
    assert [new.key for new in items.questions(project.db) if new not in before] == [untouched.key]


def test_redoing_captions_replaces_only_the_untouched(bare, draft):
    draft("captions", "--frames", 1)
    change_the_caption(bare)
    before = items.captions(bare.db)
    draft("captions", "--frames", 1, "--redo")
    assert [new.video_id for new in items.captions(bare.db) if new not in before] == [2, 3]


def test_a_caption_written_while_the_model_works_stands(bare, draft, server):
    server.video_claim()
    draft("captions", "--frames", 1, "--video", "a", "--detach")
    until(lambda: server.requests)
    items.add_caption(bare.db, 1, Caption("Mine."), FIRST)
    server.release()
    until(lambda: not control.running_engines(bare))
    assert [each.content.text for each in items.captions(bare.db)] == ["Mine."]


def test_a_missing_video_fails_alone(bare, draft, tmp_path):
    (tmp_path / "a.mp4").unlink()
    finished = draft("captions", "--frames", 1, status=1)
    assert (finished.json["done"], finished.json["failed"]) == (2, 1)
    assert "a.mp4 is no longer at" in finished.err


def test_a_changed_caption_flags_its_drafts_until_they_are_checked_or_redrafted(
    project, draft, cli
):
    draft("qa", "--per-video", 5)
    verified, untouched = (each.key for each in drafted(project) if each.video_id == 1)
    decide(project, verified, FIRST)
    decide(project, verified, SECOND)
    change_the_caption(project)

    def flagged():
        return [each["key"] for each in cli("items", "--state", "flagged", "--json").json]

    assert (flagged(), cli("status", "--json").json["flagged"]) == ([verified, untouched], 2)
    assert draft("qa", "--per-video", 5).json["done"] == 1
    assert flagged() == [verified]

    session = open_session(project, state="flagged")
    assert current_position(session) == verified
    assert "caption has changed" in session.cursor.current.question.warnings[0]
    session.approve()
    assert (flagged(), item(project, verified).state) == ([], "verified")
    session.undo()
    assert (flagged(), item(project, verified).state) == ([verified], "verified")
