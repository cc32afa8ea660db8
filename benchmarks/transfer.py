"""Import and export at two sizes, against a bare sqlite-utils insert, while someone else saves.

The goals: ratios of 12 between the sizes and of 3 to the insert, and no save that waits 5 s.
"""

import json
import multiprocessing
import time
from functools import partial
from multiprocessing.synchronize import Event
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import sqlite_utils

from benchmarks import projects
from cfgtui.engine import open_project
from cfgtui.engine.formats.exports import export
from cfgtui.engine.formats.exports.selection import ExportOptions
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.store.authors import make_person
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption
from cfgtui.store.folder import project as folders

_FORMATS = ("cfg-bench", "csv", "parquet")


def keep_saving(folder: Path, begun: Event, done: Event) -> None:
    with open_project(folder) as project:
        db, waits = project.db, []
        item = items.add_caption(db, videos.add(db, "mine").id, Caption("I pour."), make_person())
        begun.set()
        while not done.wait(0.1):
            save = partial(items.revise, db, item, Caption(str(time.time())), make_person())
            waits.append(timeit(save, number=1))
    print(f"  {len(waits)} saves meanwhile; the longest took {max(waits):.2f} s")


def measure(folder: Path, scale: int) -> dict[str, float]:
    file = folder / "qa.json"
    video_count, count = scale * projects.VIDEOS, scale * projects.QUESTIONS
    file.write_text(json.dumps(projects.questions([f"{n}.mp4" for n in range(video_count)], count)))

    def bare() -> None:
        table = sqlite_utils.Database(folder / "bare.db")["questions"]
        table.insert_all(json.loads(file.read_text()), pk="question_key", alter=True)

    times = {"bare insert": timeit(bare, "gc.enable()", number=1)}
    folders.create(folder / "project")
    processes = multiprocessing.get_context("spawn")
    begun, done = processes.Event(), processes.Event()
    saver = processes.Process(target=keep_saving, args=(folder / "project", begun, done))
    saver.start()
    begun.wait()
    with open_project(folder / "project") as project:
        importing = partial(import_questions, project, [file], verified=True)
        times["import"] = timeit(importing, "gc.enable()", number=1)
        for name in _FORMATS:
            exporting = partial(export, project, name, folder / name, ExportOptions())
            times[f"export {name}"] = timeit(exporting, "gc.enable()", number=1)
    done.set()
    saver.join()
    assert saver.exitcode == 0
    return times


def main() -> None:
    import polars  # noqa: F401 - or its loading would flatter the ratio

    found = []
    for scale in (1, 10):
        with TemporaryDirectory() as scratch:
            found.append(times := measure(Path(scratch), scale))
        ours, bare = times["import"], times["bare insert"]
        print(f"At {scale}×, the import: {ours:.1f} s against {bare:.1f} s, {ours / bare:.2f}×")
    print(f"{'':18} {'usual':>8} {'tenfold':>8} {'ratio':>6}")
    for name, small in found[0].items():
        print(f"{name:18} {small:6.2f} s {found[1][name]:6.2f} s {found[1][name] / small:5.1f}×")


if __name__ == "__main__":
    main()
