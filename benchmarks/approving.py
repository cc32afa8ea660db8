"""From the key that approves a draft to the next item on screen. The goal is a ratio of 3."""

from contextlib import closing
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.projects import marker
from benchmarks.terminal import Timed

_KEYS = 150


def measure(folder: Path, videos: int, questions: int) -> dict[str, list[float]]:
    """The two apps take turns, so that the machine's load falls on both alike."""
    times: dict[str, list[float]] = {"empty app": [], "next question": [], "next video": []}
    annotate = ("-m", "cfgtui.tui", "annotate", "--project", str(folder))
    with (
        closing(Timed("-m", "benchmarks.empty_app", first="<0>")) as empty,
        closing(Timed(*annotate, first=marker(0))) as app,
    ):
        for number in range(1, _KEYS + 1):
            times["empty app"].append(empty.key_to_paint("a", f"<{number}>"))
            crosses = number * videos // questions != (number - 1) * videos // questions
            if crosses:
                app.key_to_paint("a", "Approved")  # which leads to the caption
            taken = app.key_to_paint("a", marker(number))
            times["next video" if crosses else "next question"].append(taken)
    return times


def main() -> None:
    print(f"{'questions':>9}  {'':14} {'median':>9} {'90%':>9}  ratio of medians")
    for scale in (1, 10):
        videos, questions = (scale * count for count in projects.USUAL)
        with TemporaryDirectory() as scratch:
            projects.make(Path(scratch), videos, questions)
            times = measure(Path(scratch), videos, questions)
        for name, taken in times.items():
            middle, slow = median(taken), quantiles(taken, n=10, method="inclusive")[-1]
            figures = f"{1000 * middle:6.1f} ms {1000 * slow:6.1f} ms"
            print(f"{questions:9,}  {name:14} {figures}  {middle / median(times['empty app']):.2f}")


if __name__ == "__main__":
    main()
