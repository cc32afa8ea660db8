"""Each screen's first usable paint at ten times the usual size, against the sample project.

The goals are a ratio of 2, and 300 MB.
"""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.terminal import Timed
from cfgtui.engine import open_project
from cfgtui.engine.services.demo import RECORDED_RUNS, make_demo
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.folder.project import Project

_STARTS = 3
_NEW_RESULTS = 10
_SECONDS_TO_RECOUNT = 8


@dataclass(frozen=True)
class Screen:
    command: list[str]
    usable: str
    """The text that shows that it can be used."""
    complete: str = ""
    """For a screen with live counts, the text that shows that all have come."""


def screens(pair: tuple[str, ...]) -> dict[str, Screen]:
    return {
        "dashboard": Screen([], "to annotate", "unscored"),
        "annotate": Screen(["annotate"], "FAU"),
        "verify": Screen(["verify"], "FAU"),
        "disputes": Screen(["disputes"], "Nothing"),
        "take": Screen(["take"], "0 answered"),
        "review": Screen(["review", *pair], "Reference", "pair 1/"),
        "tools": Screen(["tools"], "Candidates"),
        "blind sample": Screen(["calibration", *pair, "--mark"], "0 marked"),
    }


def started(folder: Path, screen: Screen) -> closing[Timed]:
    arguments = ("-m", "cfgtui.tui", *screen.command, "--project", str(folder))
    return closing(Timed(*arguments, first=screen.usable))


def first_paint(folder: Path, screen: Screen) -> float:
    times = []
    for _ in range(_STARTS):
        with started(folder, screen) as app:
            times.append(app.first_paint)
    return median(times)


def new_result(project: Project, number: int) -> None:
    """In the large project. The sample has no such run, and stays as it is."""
    if run := runs.find(project.db, "run-1"):
        answers.save(project.db, run.id, Answer(projects.key(number), Outcome.CUT_OFF, ""))


def peak_mb(folder: Path, screen: Screen) -> tuple[float, float]:
    """With the seconds until the screen is complete. Results then arrive, as from an engine."""
    began = time.perf_counter()
    with started(folder, screen) as app, open_project(folder) as project:
        app.sees(screen.complete)
        complete = time.perf_counter() - began
        for number in range(_NEW_RESULTS if screen.complete else 1):
            new_result(project, number)
            app.rest(2)
        return app.peak_mb(), complete


def audit_page(folder: Path, review: Screen) -> tuple[float, float, float]:
    """The seconds from its key to its counts and to the whole of it, and the peak memory.

    One app opens it again and again, and a result arrives each time while it is worked out.
    """
    times = []
    with started(folder, review) as app, open_project(folder) as project:
        app.sees(review.complete)
        for number in range(_STARTS):
            app.rest(_SECONDS_TO_RECOUNT)
            began = app.press("A")
            app.sees("Groups, by")
            counts = time.perf_counter() - began
            new_result(project, _NEW_RESULTS + number)
            app.sees("Accuracy in percent")
            times.append((counts, time.perf_counter() - began))
            app.press("\x1b")
        app.rest(_SECONDS_TO_RECOUNT)
        to_counts, to_whole = map(median, zip(*times, strict=True))
        return to_counts, to_whole, app.peak_mb()


def row(name: str, before: float, after: float, memory: float) -> str:
    return f"{name:12} {before:6.2f} s {after:6.2f} s {after / before:6.1f} {memory:4.0f} MB"


def main(small: Path, large: Path) -> None:
    print(f"{'':12} {'sample':>8} {'large':>8} {'ratio':>6} {'memory':>7}")
    large_screens = screens(("run-0", "run-1"))
    for name, screen in large_screens.items():
        before, after = first_paint(small, screens(RECORDED_RUNS)[name]), first_paint(large, screen)
        memory, complete = peak_mb(large, screen)
        print(
            row(name, before, after, memory)
            + f"   all counts after {complete:.0f} s" * bool(screen.complete)
        )
    before = audit_page(small, screens(RECORDED_RUNS)["review"])[0]
    after, complete, memory = audit_page(large, large_screens["review"])
    print(row("audit page", before, after, memory) + f"   all intervals after {complete:.0f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sample, tenfold = Path(scratch, "sample"), Path(scratch, "large")
        make_demo(sample).close()
        projects.make(tenfold, *(10 * count for count in projects.USUAL))
        projects.judge(tenfold)
        main(sample, tenfold)
