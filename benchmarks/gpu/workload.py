"""Projects of distinct clips of 30 seconds, with captions and questions from the sample."""

import json
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

from benchmarks import clips
from cfgtui import sample_data
from cfgtui.engine import (
    ImportCaptionsRequest,
    ImportQuestionsRequest,
    ImportVideosRequest,
    create_project,
    import_captions,
    import_questions,
    import_videos,
)
from cfgtui.store.folder.project import Project

_SECONDS = 30
_FPS = 25


def write_clips(folder: Path, count: int, side: int) -> list[Path]:
    """Write the square clips that the folder does not have yet, and return all their paths."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"take-{number:03}.mp4" for number in range(count)]
    with ProcessPoolExecutor() as pool:
        writes = [
            pool.submit(clips.write, path, (side, side), _SECONDS * _FPS, _FPS, seed)
            for seed, path in enumerate(paths)
            if not path.exists()
        ]
    for write in writes:
        write.result()
    return paths


def make_project(folder: Path, paths: list[Path], *, closed: int, open_ended: int) -> Project:
    """Create a project in which each clip has a caption, and this many questions of each form."""
    project = create_project(folder)
    import_videos(project, ImportVideosRequest(paths=paths))
    sample = json.loads((sample_data.FOLDER / "qa_pairs.json").read_text())
    closed_rows = cycle(row for row in sample if row.get("options"))
    open_rows = cycle(row for row in sample if not row.get("options"))
    sample_captions = cycle(json.loads((sample_data.FOLDER / "caption.json").read_text()))
    questions, captions = [], []
    for path in paths:
        # The number keeps any cache from sharing one clip's caption with another's.
        caption = f"This is {path.stem}. {next(sample_captions)['caption']}"
        captions.append({"video_name": path.name, "caption": caption})
        questions += [
            next(rows) | {"question_key": f"{path.stem}-{number}", "video_name": path.name}
            for number, rows in enumerate([closed_rows] * closed + [open_rows] * open_ended)
        ]
    (folder / "qa.json").write_text(json.dumps(questions))
    (folder / "caption.json").write_text(json.dumps(captions))
    import_questions(project, ImportQuestionsRequest(paths=folder / "qa.json"))
    import_captions(project, ImportCaptionsRequest(path=folder / "caption.json"))
    return project
