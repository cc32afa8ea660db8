"""Make synthetic projects of any size from the sample's clips and texts."""

import json
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from cfgtui import sample_data
from cfgtui.engine import (
    ImportQuestionsRequest,
    ImportVideosRequest,
    create_project,
    import_questions,
    import_videos,
    open_project,
)
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import RunOrigin

# The size of CFG-Bench.
VIDEOS = 1_368
QUESTIONS = 19_562


def key(number: int) -> str:
    """Return the key of the question with this number."""
    return f"key-{number}"


def marker(number: int) -> str:
    """Return a word that only this question contains, to look for in a terminal's output."""
    return f"Q{number}Q"


def questions(video_names: list[str], count: int) -> list[dict]:
    """Return rows to import, which repeat the sample's questions evenly over these videos."""
    sample = json.loads((sample_data.FOLDER / "qa_pairs.json").read_text())
    return [
        {
            **row,
            "question_key": key(number),
            "question": f"{marker(number)} {row['question']}",
            "video_name": video_names[number * len(video_names) // count],
        }
        for number, row in enumerate(islice(cycle(sample), count))
    ]


def make(folder: Path, video_count: int, question_count: int, run_count: int = 4) -> None:
    """Make a project in which all questions have an answer from each of run-0, run-1 and so on."""
    with create_project(folder) as project:
        import_videos(project, ImportVideosRequest(paths=sample_data.FOLDER / "clips"))
        with project.db.write():
            _repeat_videos(project.db, video_count)
            _caption_videos(project.db)
        video_names = [video.name for video in videos.list_all(project.db)]
        (folder / "qa.json").write_text(json.dumps(questions(video_names, question_count)))
        import_questions(project, ImportQuestionsRequest(paths=folder / "qa.json"))
        for number in range(run_count):
            _add_run(project.db, f"run-{number}")


def _repeat_videos(db: Database, video_count: int) -> None:
    """Add videos that reuse the files of the imported ones, until there are `video_count`."""
    clips = [(video, videos.frame_index(db, video.id)) for video in videos.list_all(db)]
    for number in range(len(clips), video_count):
        clip, index = clips[number % len(clips)]
        video = videos.add(db, f"{number}.mp4")
        videos.link_file(db, replace(clip, id=video.id, name=video.name), index)


def _caption_videos(db: Database) -> None:
    sample = json.loads((sample_data.FOLDER / "caption.json").read_text())
    caption = Caption(sample[0]["caption"])
    for video_id in videos.all_ids(db):
        items.add_caption(db, video_id, caption, Author(Source.IMPORT, "benchmark"))


def _add_run(db: Database, name: str) -> None:
    """Add a run whose replies are the reference answers."""
    run = runs.add(db, name, None, RunOrigin.IMPORT, {})
    db.execute(
        """INSERT INTO answers (run_id, question_key, basis, outcome, reply, tags, created_at)
        SELECT ?, question_key, '', 'answered', correct_answer, '{}', 0 FROM questions""",
        run.id,
    )


def judge(folder: Path) -> None:
    """Give every answer the costs of a local run, and a choice or a judgment."""
    with open_project(folder) as project, project.db.write():
        # While a run is marked as importing, its results are not rewritten after each change.
        project.db.execute("UPDATE runs SET importing = 1")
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
