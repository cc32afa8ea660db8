"""Synthetic projects of any size, on the sample's clips and texts."""

import json
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from cfgtui import sample_data
from cfgtui.engine import open_project
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.engine.video.library import import_videos
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.folder import project as folders

# The size of CFG-Bench.
VIDEOS = 1_368
QUESTIONS = 19_562


def key(number: int) -> str:
    return f"key-{number}"


def marker(number: int) -> str:
    """A word that only that question has, by which it is found in a terminal's output."""
    return f"Q{number}Q"


def questions(video_names: list[str], count: int) -> list[dict]:
    sample = json.loads((sample_data.FOLDER / "qa_pairs.json").read_text())
    return [
        row
        | {"question_key": key(n), "question": f"{marker(n)} {row['question']}"}
        | {"video_name": video_names[n * len(video_names) // count]}
        for n, row in enumerate(islice(cycle(sample), count))
    ]


def make(folder: Path, video_count: int, question_count: int, run_count: int = 4) -> None:
    """Make a project in which every question has an answer from each run."""
    caption = Caption(json.loads((sample_data.FOLDER / "caption.json").read_text())[0]["caption"])
    folders.create(folder)
    with open_project(folder) as project:
        db = project.db
        import_videos(project, [sample_data.FOLDER / "clips"])
        clips = [(video, videos.frame_index(db, video.id)) for video in videos.list_all(db)]
        with db.write():
            for number in range(len(clips), video_count):
                clip, index = clips[number % len(clips)]
                added = videos.add(db, f"{number}.mp4")
                videos.link_file(db, replace(clip, id=added.id, name=added.name), index)
            for video_id in videos.all_ids(db):
                items.add_caption(db, video_id, caption, Author(Source.IMPORT, "benchmark"))
        names = [video.name for video in videos.list_all(db)]
        rows = questions(names, question_count)
        (folder / "qa.json").write_text(json.dumps(rows))
        import_questions(project, [folder / "qa.json"])
        for number in range(run_count):
            db.execute(
                """INSERT INTO answers
                    (run_id, question_key, basis, outcome, reply, tags, created_at)
                SELECT ?, question_key, '', 'answered', correct_answer, '{}', 0 FROM questions""",
                runs.add(db, f"run-{number}", None, RunOrigin.IMPORT, {}).id,
            )


def judge(folder: Path) -> None:
    """Give every answer the costs of a local run, and a choice or a judgment."""
    with open_project(folder) as project, project.db.write():
        project.db.execute("UPDATE runs SET importing = 1")  # Store the results once, at the end.
        project.db.script(
            """UPDATE answers SET input_tokens = 700 + id % 97, output_tokens = 1 + id % 89,
                tokens = 701 + id % 97 + id % 89, seconds = id % 101 / 50.0,
                peak_memory_mb = 900 + id % 83,
                choice = CASE WHEN id % 7 < 4 THEN reply ELSE '' END;
            UPDATE runs SET judge = 'judge';
            INSERT INTO judgments (answer_id, basis, gate_passed, correctness, detailedness,
                evidence, invented, reason, repeat, blind, source, author, account, created_at)
            SELECT id, '', id % 5 > 0, id % 11, id % 9, '[]', '[]', 'So it is.', 0, 0, 'model',
                'judge', 'benchmark', 0 FROM current_answers WHERE NOT closed;
            UPDATE runs SET importing = 0;
            """
        )
