"""The small project that most tests work on, and shortcuts for changing and reading it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from cfgtui.engine import (
    ImportCaptionsRequest,
    ImportQuestionsRequest,
    ImportVideosRequest,
    create_project,
    import_captions,
    import_questions,
    import_videos,
    open_project,
)
from cfgtui.engine.annotation import verification
from cfgtui.store.authors import Author, Source, make_person
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.evaluation import answers, judgments, results, runs
from cfgtui.store.evaluation.answers import Answer, Outcome, Usage
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.review.verdicts import Decision, NewVerdict
from tests.support.clips import write_clip

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the public test data is absent"
)

SMALL_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"

# Three members of a team.
FIRST = make_person("first")
SECOND = make_person("second")
THIRD = make_person("third")

QUESTIONS = [
    {
        "question_key": "closed",
        "video_name": "pour.mp4",
        "task_type": "FAU",
        "question": "Which hand lifts the jug?",
        "options": ["My right hand.", "My left hand.", "Both hands."],
        "correct_answer": "My right hand.",
    },
    {
        "question_key": "gated",
        "video_name": "pour.mp4",
        "task_type": "CIA",
        "question": "How do you steady the cup?",
        "correct_answer": "I do not; it stands free.",
        "false_premise": "I hold the cup",
        "really": "the cup stands on the table",
    },
    {
        "question_key": "open",
        "video_name": "pour.mp4",
        "task_type": "FI",
        "question": "Why do you tilt the jug?",
        "correct_answer": "To pour.",
    },
    {
        "question_key": "other",
        "video_name": "stack.mp4",
        "task_type": "GI",
        "question": "What is your goal?",
        "correct_answer": "A tower.",
    },
]
CAPTIONS = [
    {"video_name": "pour.mp4", "caption": "I lift the jug with my right hand and pour."},
    {"video_name": "stack.mp4", "caption": "I stack two blocks."},
]


def write_json(path, value):
    """Write a value to a JSON file, and return the path."""
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def make_project(folder):
    """Create a project with `QUESTIONS`, `CAPTIONS` and their two videos."""
    with create_project(folder) as project:
        questions_file = write_json(folder / "qa.json", QUESTIONS)
        import_questions(project, ImportQuestionsRequest(paths=questions_file))
        captions_file = write_json(folder / "captions.json", CAPTIONS)
        import_captions(project, ImportCaptionsRequest(path=captions_file))
        write_clip(folder / "videos" / "pour.mp4")
        write_clip(folder / "videos" / "stack.mp4", first=100)
        import_videos(project, ImportVideosRequest(paths=folder / "videos"))


def add_videos(project, count):
    """Add videos that reuse the first video's file, each with a caption and four open questions."""
    db = project.db
    author = Author(Source.IMPORT, "test")
    first_video = videos.get(db, 1)
    # With `plain=False`, frames are decoded by PyAV, and not in decord's separate process.
    index = replace(videos.frame_index(db, 1), plain=False)
    with db.write():
        for video_number in range(count):
            video = videos.add(db, f"{video_number}.mp4")
            videos.link_file(db, replace(first_video, id=video.id, name=video.name), index)
            items.add_caption(db, video.id, Caption("I pour."), author)
            for question_number in range(4):
                key = f"{video_number}-{question_number}"
                items.add_question(db, video.id, key, Question("FI", f"Why {key}?", "So."), author)


def change_settings(project, old, new):
    """Replace a text in cfgtui.toml, and open the project once so that the database follows.

    The `project` that is passed in keeps the settings that it was opened with.
    """
    path = project.folder / "cfgtui.toml"
    path.write_text(path.read_text().replace(old, new, 1))
    open_project(project.folder).close()


def item(project, key):
    """Return the question with this key, as it is now."""
    return next(question for question in items.questions(project.db) if question.key == key)


def edit(project, key, author=FIRST, **changes):
    """Save a revision of a question with these fields changed."""
    question = item(project, key)
    items.revise(project.db, question.id, replace(question.content, **changes), author)


def decide(project, key, reviewer, decision=Decision.APPROVE):
    """Record a person's verdict on a question, and return the step that can undo it."""
    reason = "" if decision is Decision.APPROVE else "wrong hand"
    verdict = NewVerdict(reviewer.name, decision, reason)
    return verification.decide(project.db, reviewer, item(project, key), verdict)


def result(project, run, key):
    """Return a run's result for one question."""
    return results.of_question(project.db, runs.get(project.db, run).id, key)


def answer(
    project,
    run,
    key,
    reply="Something.",
    *,
    choice=None,
    tokens=100,
    usage=None,
    path=None,
    **grades,
):
    """Store an answer as the engine would, and create its run if that is new.

    Any `grades` are stored as its judgment.
    """
    db = project.db
    question = item(project, key)
    stored_run = runs.find(db, run) or runs.add(db, run, None, RunOrigin.ENGINE, {})
    fingerprint = videos.get(db, question.video_id).fingerprint
    new_answer = Answer(
        question_key=key,
        outcome=Outcome.ANSWERED,
        basis=answers.answer_basis(question.content, fingerprint),
        raw_reply=reply,
        reply=reply,
        choice=choice,
        usage=usage or Usage(tokens=tokens),
        path=path,
    )
    answers.save(db, stored_run.id, new_answer)
    if grades:
        judge(project, run, key, **grades)


def stored_reply(project, run, key, outcome, raw_reply=None, settings=None, **fields):
    """Store an answer with any outcome, as an earlier parser may have read it."""
    db = project.db
    question = item(project, key)
    stored_run = runs.find(db, run) or runs.add(db, run, None, RunOrigin.ENGINE, settings or {})
    basis = answers.answer_basis(question.content, videos.get(db, question.video_id).fingerprint)
    fields = {"reply": raw_reply} | fields
    return answers.save(
        db, stored_run.id, Answer(key, Outcome(outcome), basis, raw_reply, **fields)
    )


def judge(project, run, key, name="judge", **grades):
    """Store a judgment of an answer by the model `name`. The grades are fields of `Judgment`."""
    current = result(project, run, key)
    author = Author(Source.MODEL, name)
    judgments.add(project.db, current.answer_id, Judgment(**grades), author, current.judging_basis)
