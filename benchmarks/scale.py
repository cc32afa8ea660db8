"""Every screen on a large project, against the sample project, and how soon live counts come.

The goals: a first paint within 2 times the sample's, all counts within 3 times the first paint,
an audit page that holds up no key, and 600 MB.
"""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.terminal import TimedApp
from cfgtui.engine import open_project
from cfgtui.engine.services.demo import RECORDED_RUNS, make_demo
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.folder.project import Project

_STARTS = 5
_NEW_RESULTS = 10
_SECONDS_TO_SETTLE = 4
_SYNTHETIC_RUNS = ("run-0", "run-1")
_AUDIT_PREVIEW = "A run-0 → B run-1"
_FULL_AUDIT = "Accuracy in percent"


@dataclass(frozen=True)
class Screen:
    """How to open a screen, and the texts that show how far it has got."""

    command: list[str]
    usable_text: str
    count_texts: tuple[str, ...] = ()
    """A screen with live counts has them all once it has painted these."""


def screens(pair: tuple[str, ...]) -> dict[str, Screen]:
    """Return every screen, with these two runs where it compares runs."""
    return {
        "overview": Screen([], "to annotate", ("Progress ·", "both right", "unscored")),
        "annotate": Screen(["annotate"], "FAU"),
        "verify": Screen(["verify"], "FAU"),
        "disputes": Screen(["disputes"], "Nothing"),
        "take": Screen(["take"], "0 answered"),
        "review": Screen(["review", *pair], "FAU", ("pair 1/",)),
        "tools": Screen(["tools"], "Candidates"),
        "blind sample": Screen(["calibration", *pair, "--mark"], "0 marked"),
    }


def start(folder: Path, screen: Screen) -> closing[TimedApp]:
    """Open a screen, and wait for its first usable paint."""
    arguments = ("-m", "cfgtui.tui", *screen.command, "--project", str(folder))
    return closing(TimedApp(*arguments, first_text=screen.usable_text))


def time_start(folder: Path, screen: Screen) -> tuple[float, float]:
    """Return the median seconds from the command to the first paint, and to all the counts."""
    first_paints, all_counts = [], []
    for _ in range(_STARTS):
        with start(folder, screen) as app:
            app.wait_for(*screen.count_texts)
            all_counts.append(time.perf_counter() - app.started_at)
            first_paints.append(app.first_paint)
    return median(first_paints), median(all_counts)


def add_result(project: Project, number: int) -> None:
    """Store an answer, as the engine would."""
    run = runs.get(project.db, _SYNTHETIC_RUNS[1])
    answers.save(project.db, run.id, Answer(projects.key(number), Outcome.CUT_OFF, ""))


def peak_mb(folder: Path, screen: Screen) -> float:
    """Return a screen's peak memory while new results arrive."""
    with start(folder, screen) as app, open_project(folder) as project:
        app.wait_for(*screen.count_texts)
        for number in range(_NEW_RESULTS if screen.count_texts else 1):
            add_result(project, number)
            app.rest(2)
        return app.peak_mb()


def report_audit_page(folder: Path, review: Screen) -> None:
    """Time the audit page, and the keys that are pressed while its audit is worked out."""
    with start(folder, review) as app:
        app.wait_for(*review.count_texts)
        app.rest(_SECONDS_TO_SETTLE)
        positions = [f"pair {number}/" for number in range(2, 12)]
        idle_key = median(app.key_to_paint("j", position) for position in positions)

        pressed_at = app.press("A")
        app.wait_for(_AUDIT_PREVIEW)
        to_preview = time.perf_counter() - pressed_at
        memory = 0.0
        while not app.has_painted(_FULL_AUDIT, within_seconds=0.05):
            memory = max(memory, app.current_mb_with_children())
        to_full_audit = time.perf_counter() - pressed_at
        app.key_to_paint("\x1b", positions[-1])

        # Leave at five moments, spread over the reading and the resampling.
        leaving = []
        for fifths in range(5):
            app.key_to_paint("A", _AUDIT_PREVIEW)
            app.rest(to_full_audit * fifths / 6)
            leaving.append(app.key_to_paint("q", positions[-1]))
        idle_exit = app.key_to_exit("q")

    with start(folder, review) as app:
        app.wait_for(*review.count_texts)
        app.key_to_paint("A", _AUDIT_PREVIEW)
        app.rest(to_full_audit / 3)
        busy_exit = app.key_to_exit("\x11")  # Ctrl+Q

    print(f"The audit page opens in {to_preview:.2f} s, and is full after {to_full_audit:.1f} s.")
    print(f"  Meanwhile the app and its child have at most {memory:.0f} MB.")
    print(
        f"  Leaving it takes at most {1000 * max(leaving):.0f} ms; a key, {1000 * idle_key:.0f} ms."
    )
    print(f"  Quitting takes {busy_exit:.2f} s, against {idle_exit:.2f} s with no audit.")


def report(title: str, folder: Path, sample: Path, names: list[str]) -> None:
    """Print the times and the memory of the named screens on one synthetic project."""
    print(f"\n{title}\n{'':12} {'sample':>8} {'here':>8} {'ratio':>6} {'memory':>7}")
    for name in names:
        screen = screens(_SYNTHETIC_RUNS)[name]
        on_sample, _ = time_start(sample, screens(RECORDED_RUNS)[name])
        first_paint, all_counts = time_start(folder, screen)
        line = f"{name:12} {on_sample:6.2f} s {first_paint:6.2f} s {first_paint / on_sample:6.1f}"
        line += f" {peak_mb(folder, screen):4.0f} MB"
        if screen.count_texts:
            line += f"   counts after {all_counts:.2f} s: {all_counts / first_paint:.1f}× the paint"
        print(line)
    report_audit_page(folder, screens(_SYNTHETIC_RUNS)["review"])


def main() -> None:
    """Make the projects, and measure them."""
    with TemporaryDirectory() as scratch:
        sample, large, many_runs = (Path(scratch, name) for name in ("sample", "large", "many"))
        make_demo(sample).close()
        projects.make(large, 10 * projects.VIDEOS, 10 * projects.QUESTIONS)
        projects.judge(large)
        projects.make(many_runs, projects.VIDEOS, projects.QUESTIONS, run_count=20)
        projects.judge(many_runs)
        report("195,620 questions and 4 runs", large, sample, list(screens(_SYNTHETIC_RUNS)))
        report("19,562 questions and 20 runs", many_runs, sample, ["overview", "review"])


if __name__ == "__main__":
    main()
