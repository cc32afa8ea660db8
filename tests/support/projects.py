"""The small project that most tests work on, and short ways to act on it."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from cfgtui.engine import open_project
from cfgtui.engine.annotation import verification
from cfgtui.engine.formats.imports.captions import import_captions
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.engine.video.library import import_videos
from cfgtui.store.authors import Author, Source, make_person
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.evaluation import answers, judgments, results, runs
from cfgtui.store.evaluation.answers import Answer, Outcome, Usage
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.folder import project as folders
from cfgtui.store.review.verdicts import Decision, NewVerdict
from tests.support.clips import write_clip

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public test data is absent")

SMALL_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"

FIRST, SECOND, THIRD = make_person("first"), make_person("second"), make_person("third")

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
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def make_project(folder):
    folders.create(folder)
    with open_project(folder) as project:
        import_questions(project, [write_json(folder / "qa.json", QUESTIONS)])
        import_captions(project, write_json(folder / "captions.json", CAPTIONS))
        write_clip(folder / "videos" / "pour.mp4")
        write_clip(folder / "videos" / "stack.mp4", first=100)
        import_videos(project, [folder / "videos"])


def add_videos(project, count):
    """Copies of the first video, with a caption and four questions each."""
    db, by = project.db, Author(Source.IMPORT, "test")
    source, index = videos.get(db, 1), videos.frame_index(db, 1)
    with db.write():
        for number in range(count):
            video = videos.add(db, f"{number}.mp4")
            videos.link_file(
                db, replace(source, id=video.id, name=video.name), replace(index, plain=False)
            )
            items.add_caption(db, video.id, Caption("I pour."), by)
            for n in range(4):
                key = f"{number}-{n}"
                items.add_question(db, video.id, key, Question("FI", f"Why {key}?", "So."), by)


def change_settings(project, old, new):
    path = project.folder / "cfgtui.toml"
    path.write_text(path.read_text().replace(old, new, 1))
    open_project(project.folder).close()


def item(project, key):
    return next(each for each in items.questions(project.db) if each.key == key)


def edit(project, key, by=FIRST, **changes):
    found = item(project, key)
    items.revise(project.db, found.id, replace(found.content, **changes), by)


def decide(project, key, by, decision=Decision.APPROVE):
    verdict = NewVerdict(by.name, decision, "" if decision is Decision.APPROVE else "wrong hand")
    return verification.decide(project.db, by, item(project, key), verdict)


def result(project, run, key):
    return results.of_question(project.db, runs.get(project.db, run).id, key)


def answer(project, run, key, reply="Something.", *, choice=None, tokens=100, **judged):
    """Store an answer as the engine would, and its judgment if scores are given."""
    db, asked = project.db, item(project, key)
    found = runs.find(db, run) or runs.add(db, run, None, RunOrigin.ENGINE, {})
    basis = answers.answer_basis(asked.content, videos.get(db, asked.video_id).fingerprint)
    usage = Usage(tokens=tokens)
    answers.save(
        db, found.id, Answer(key, Outcome.ANSWERED, basis, reply, reply, choice, None, usage)
    )
    if judged:
        judge(project, run, key, **judged)


def judge(project, run, key, name="judge", **judged):
    found = result(project, run, key)
    by = Author(Source.MODEL, name)
    judgments.add(project.db, found.answer_id, Judgment(**judged), by, found.judging_basis)
