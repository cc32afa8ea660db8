"""Each screen's first usable paint at ten times the usual size, against the sample project.

The goals are a ratio of 2, and 300 MB.
"""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.terminal import Timed
from cfgtui.engine.demo import RECORDED_RUNS, make_demo


def screens(runs: tuple[str, ...]) -> dict[str, tuple[list[str], str, str]]:
    """Each one's command, what shows that it can be used, and what shows that it is complete."""
    return {
        "dashboard": ([], "to annotate", "unscored"),
        "annotate": (["annotate"], "FAU", ""),
        "verify": (["verify"], "FAU", ""),
        "review": (["review", *runs], "Reference", "pair 1/"),
    }


def measure(folder: Path, command: list[str], usable: str, whole: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes."""
    with closing(
        Timed("-m", "cfgtui.tui", *command, "--project", str(folder), first=usable)
    ) as app:
        app.sees(whole)
        app.rest(5)
        return app.first_paint, app.peak_mb()


def main() -> None:
    with TemporaryDirectory() as scratch:
        make_demo(small := Path(scratch, "sample")).close()
        projects.make(large := Path(scratch, "large"), *(10 * n for n in projects.USUAL))
        for name, screen in screens(("run-0", "run-1")).items():
            before, _ = measure(small, *screens(RECORDED_RUNS)[name])
            after, memory = measure(large, *screen)
            print(
                f"{name:10} {before:5.2f} s {after:5.2f} s {after / before:5.1f}× {memory:5.0f} MB"
            )


if __name__ == "__main__":
    main()
