"""The workspace on 195,620 questions: its tabs against the sample's, and its tables' keys.

The goals: a tab paints within 2 times the sample's, a key in a table takes at most 3 times an
empty app's, and a search or a sort shows its first rows within 20 times an empty app's key.
"""

import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.terminal import TimedApp
from cfgtui.engine.services.demo import make_demo

_REPEATS = 3
_KEY_PRESSES = 60
_DOWN, _ESCAPE = "\x1b[B", "\x1b[27u"
# Each tab's key, and a text of its first contents.
_TABS = {
    "Items": ("2", "· draft"),
    "Videos": ("3", ".mp4"),
    "Runs": ("4", "from "),
    "Team": ("5", "Team · "),
    "Jobs": ("6", "none yet"),
    "Overview": ("1", "to annotate"),
}
_SEARCHES = {
    "a common word": "left",
    "a task and a state": "task:CIA state:draft",
    "a video's name": "video:1234.mp4",
    "a word of one question": projects.marker(190_000),
}
_SORTS = ("key", "video", "task", "state", "text", "right")


def open_workspace(folder: Path) -> closing[TimedApp]:
    """Open the app, and wait until the overview has been counted."""
    app = TimedApp("-m", "cfgtui.tui", "--project", str(folder), first_text="import qa")
    app.rest(3)
    return closing(app)


def time_tabs(folder: Path) -> dict[str, float]:
    """Return the median seconds from each tab's key to its first contents."""
    times: dict[str, list[float]] = {name: [] for name in _TABS}
    with open_workspace(folder) as app:
        for _ in range(_REPEATS):
            for name, (key, text) in _TABS.items():
                times[name].append(app.key_to_paint(key, text))
                app.rest(1.5)
    return {name: median(seconds) for name, seconds in times.items()}


def report_table(folder: Path) -> None:
    """Time the keys of the table of items, in turn with an empty app's."""
    with (
        closing(TimedApp("-m", "benchmarks.empty_app", first_text="<0>")) as empty_app,
        open_workspace(folder) as app,
    ):
        app.key_to_paint("2", "Items · 2")
        app.rest(2)
        empty_keys, moves = [], []
        for number in range(1, _KEY_PRESSES + 1):
            empty_keys.append(empty_app.key_to_paint("a", f"<{number}>"))
            moves.append(app.key_to_paint(_DOWN, "▸"))
        times = {"an empty app's key": median(empty_keys), "the next row": median(moves)}
        for name, search in _SEARCHES.items():
            times[f"search: {name}"] = median(_time_search(app, search) for _ in range(_REPEATS))
        for column in _SORTS:
            app.key_to_paint(f"o{column}\r", "Items · ")
            app.rest(2)
            times[f"sort: {column}"] = median(_time_reversal(app) for _ in range(_REPEATS))
    for name, seconds in times.items():
        print(f"{name:32} {1000 * seconds:7.1f} ms {seconds / median(empty_keys):6.1f}")


def _time_search(app: TimedApp, search: str) -> float:
    app.press("/")
    app.rest(0.5)
    pressed_at = app.press(f"\x1b[200~{search}\x1b[201~")
    app.wait_for("Items · ")
    seconds = time.perf_counter() - pressed_at
    app.rest(1.5)
    app.press(_ESCAPE)
    app.rest(1.5)
    return seconds


def _time_reversal(app: TimedApp) -> float:
    seconds = app.key_to_paint("O", "Items · ")
    app.rest(2)
    return seconds


def main() -> None:
    """Measure the project in the folder that is named, or else make one."""
    with TemporaryDirectory() as scratch:
        sample, large = Path(scratch, "sample"), Path(scratch, "large")
        make_demo(sample).close()
        if len(sys.argv) > 1:
            large = Path(sys.argv[1])
        else:
            projects.make(large, 10 * projects.VIDEOS, 10 * projects.QUESTIONS)
            projects.judge(large)
        on_sample, on_large = time_tabs(sample), time_tabs(large)
        for name, seconds in on_large.items():
            figures = f"{1000 * on_sample[name]:7.0f} ms {1000 * seconds:7.0f} ms"
            print(f"{name:10} {figures} {seconds / on_sample[name]:6.1f}")
        report_table(large)


if __name__ == "__main__":
    main()
