"""From the key that approves a draft to the next item on screen. The goal is a ratio of 3."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.projects import marker
from benchmarks.terminal import TimedApp

KEY_PRESSES = 150


def open_annotate(folder: Path, environment: Mapping[str, str] | None = None) -> TimedApp:
    """Open the annotate screen on a synthetic project, and let it settle."""
    arguments = ("-m", "cfgtui.tui", "annotate", "--project", str(folder))
    app = TimedApp(*arguments, first_text=marker(0), environment=environment)
    app.rest(2)
    return app


def approve_caption(app: TimedApp) -> None:
    """Approve the caption in view, without timing it."""
    app.key_to_paint("a", "Approved")


def begins_a_video(number: int, videos: int, questions: int) -> bool:
    """Say whether the question with this number is its video's first."""
    return number * videos // questions != (number - 1) * videos // questions


def approve(app: TimedApp, next_number: int, videos: int, questions: int) -> float:
    """Approve the item in view, and return the seconds until the next question is painted."""
    seconds = app.key_to_paint("a", marker(next_number))
    if begins_a_video(next_number, videos, questions):
        approve_caption(app)  # A video opens on its draft caption.
    return seconds


def measure(folder: Path, videos: int, questions: int) -> dict[str, list[float]]:
    """Time both apps in turn, so that the machine's load falls on both alike."""
    times: dict[str, list[float]] = {"empty app": [], "next question": [], "next video": []}
    with (
        closing(TimedApp("-m", "benchmarks.empty_app", first_text="<0>")) as empty_app,
        closing(open_annotate(folder)) as app,
    ):
        approve_caption(app)
        for number in range(1, KEY_PRESSES + 1):
            times["empty app"].append(empty_app.key_to_paint("a", f"<{number}>"))
            name = "next video" if begins_a_video(number, videos, questions) else "next question"
            times[name].append(approve(app, number, videos, questions))
    return times


def main() -> None:
    """Measure at CFG-Bench's size, and at ten times that."""
    print(f"{'questions':>9}  {'':14} {'median':>9} {'90%':>9}  ratio of medians")
    for scale in (1, 10):
        videos, questions = scale * projects.VIDEOS, scale * projects.QUESTIONS
        with TemporaryDirectory() as scratch:
            projects.make(Path(scratch), videos, questions)
            times = measure(Path(scratch), videos, questions)
        for name, seconds in times.items():
            middle = median(seconds)
            slow = quantiles(seconds, n=10, method="inclusive")[-1]
            figures = f"{1000 * middle:6.1f} ms {1000 * slow:6.1f} ms"
            print(f"{questions:9,}  {name:14} {figures}  {middle / median(times['empty app']):.2f}")


if __name__ == "__main__":
    main()
