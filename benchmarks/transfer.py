"""Time import and export at two sizes, while another process saves edits to the same project.

The goals are at most 12 times the time at ten times the size, an import within 3 times a bare
sqlite-utils insert, and no save that waits 5 seconds.
"""

import json
import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.synchronize import Event
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import sqlite_utils

from benchmarks import projects
from cfgtui.engine import (
    ExportRequest,
    ImportQuestionsRequest,
    create_project,
    export,
    import_questions,
    open_project,
)
from cfgtui.store.authors import make_person
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption

_EXPORT_FORMATS = ("cfg-bench", "csv", "parquet")


def time_call(function: Callable[..., object], *arguments: object) -> float:
    """Return the seconds that one call takes, with garbage collection on as in real use."""
    return timeit(partial(function, *arguments), setup="gc.enable()", number=1)


def save_until_stopped(folder: Path, started: Event, stop: Event) -> None:
    """Edit a caption ten times a second, and at the end print how long the slowest save took."""
    save_seconds = []
    with open_project(folder) as project:
        video = videos.add(project.db, f"mine-{time.time()}")
        caption_id = items.add_caption(project.db, video.id, Caption("I pour."), make_person())
        started.set()
        while not stop.wait(0.1):
            new_caption = Caption(str(time.time()))
            save = partial(items.revise, project.db, caption_id, new_caption, make_person())
            save_seconds.append(timeit(save, number=1))
    print(f"  {len(save_seconds)} saves meanwhile; the longest took {max(save_seconds):.2f} s")


@contextmanager
def concurrent_saves(folder: Path) -> Iterator[None]:
    """Have another process save edits during the block, and check that no save failed."""
    context = multiprocessing.get_context("spawn")
    started = context.Event()
    stop = context.Event()
    saver = context.Process(target=save_until_stopped, args=(folder, started, stop))
    saver.start()
    started.wait()
    try:
        yield
    finally:
        stop.set()
        saver.join()
    assert saver.exitcode == 0


def insert_with_sqlite_utils(questions_file: Path, database_file: Path) -> None:
    """Insert the rows into one plain table, as the baseline for an import."""
    table = sqlite_utils.Database(database_file)["questions"]
    table.insert_all(json.loads(questions_file.read_text()), pk="question_key", alter=True)


def measure(folder: Path, scale: int) -> dict[str, float]:
    """Return the seconds of the baseline, the import and each export, at `scale` times the size."""
    video_names = [f"{number}.mp4" for number in range(scale * projects.VIDEOS)]
    questions_file = folder / "qa.json"
    questions_file.write_text(
        json.dumps(projects.questions(video_names, scale * projects.QUESTIONS))
    )
    seconds = {
        "bare insert": time_call(insert_with_sqlite_utils, questions_file, folder / "bare.db")
    }

    with create_project(folder / "project") as project, concurrent_saves(project.folder):
        import_request = ImportQuestionsRequest(paths=questions_file, verified=True)
        seconds["import"] = time_call(import_questions, project, import_request)
        for name in _EXPORT_FORMATS:
            export_request = ExportRequest(format=name, out=folder / name)
            seconds[f"export {name}"] = time_call(export, project, export_request)
    return seconds


def measure_and_report_import(scale: int) -> dict[str, float]:
    """Measure at one size, print the import's time against the baseline, and return all times."""
    with TemporaryDirectory() as scratch:
        seconds = measure(Path(scratch), scale)
    import_seconds = seconds["import"]
    baseline_seconds = seconds["bare insert"]
    print(
        f"At {scale}×, the import: {import_seconds:.1f} s against {baseline_seconds:.1f} s, "
        f"{import_seconds / baseline_seconds:.2f}×"
    )
    return seconds


def main() -> None:
    """Measure at CFG-Bench's size and at ten times that, and print the ratios."""
    # Loading polars during the first export would slow the small size, and so flatter the ratio.
    import polars  # noqa: F401

    small = measure_and_report_import(1)
    large = measure_and_report_import(10)
    print(f"{'':18} {'usual':>8} {'tenfold':>8} {'ratio':>6}")
    for name in small:
        print(
            f"{name:18} {small[name]:6.2f} s {large[name]:6.2f} s {large[name] / small[name]:5.1f}×"
        )


if __name__ == "__main__":
    main()
