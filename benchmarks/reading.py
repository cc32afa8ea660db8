"""Measure two kinds of awkward input: videos that share a name, and files that unpack hugely.

Videos with one base name should import, with their questions and captions, in at most 1.5 times
the time of videos with distinct names. Each file at a limit should be read or refused within
2 seconds and 500 MB.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import clips
from cfgtui.engine import create_project

VIDEOS = 10_000
_ROUNDS = 3
_CFGTUI = Path(sys.executable).with_name("cfgtui")
_SAMPLES = Path(__file__).parents[1] / "tests/engine/formats/readers/samples"
_LIMIT_FILES = ("inflates_3GB.parquet", "stray_cell.xlsx", "stray_cell2.xlsx")


def run_command(project: Path, *arguments: object) -> tuple[float, float, int]:
    """Run a command, and return its seconds, its peak memory in MB and its exit status."""
    command = [str(_CFGTUI), "--project", str(project), *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return time.perf_counter() - start, usage.ru_maxrss / 1024, process.returncode


def write_dataset(folder: Path, *, same_name: bool) -> None:
    """Write one short video for each episode, and a file with its question and its caption."""
    folder.mkdir()
    clip = clips.write(folder / "clip.mp4", (32, 32), frames=250).read_bytes()
    rows = []
    for number in range(VIDEOS):
        name = f"episode{number}/{'wrist' if same_name else f'wrist{number}'}.mp4"
        path = folder / "videos" / name
        path.parent.mkdir(parents=True)
        # An MP4 file may end in a `free` box. This one makes each file's content its own.
        path.write_bytes(clip + b"\0\0\0\x10free" + number.to_bytes(8))
        rows.append({"video": name, "question": "Why?", "answer": "To pour.", "caption": "I pour."})
    (folder / "rows.json").write_text(json.dumps(rows))


def time_imports(dataset: Path) -> list[float]:
    """Return the seconds to import the videos, the questions and the captions."""
    with TemporaryDirectory() as scratch:
        create_project(scratch).close()
        results = [
            run_command(Path(scratch), "import", kind, dataset / source)
            for kind, source in (
                ("videos", "videos"),
                ("qa", "rows.json"),
                ("captions", "rows.json"),
            )
        ]
    assert all(status == 0 for _, _, status in results)
    return [seconds for seconds, _, _ in results]


def report_shared_names(folder: Path) -> None:
    """Print the median times with distinct names and with one name, which are taken in turn."""
    write_dataset(folder / "distinct", same_name=False)
    write_dataset(folder / "same", same_name=True)
    rounds = [
        [time_imports(folder / name) for name in ("distinct", "same")] for _ in range(_ROUNDS)
    ]
    distinct, same = (
        [median(seconds) for seconds in zip(*side, strict=True)]
        for side in zip(*rounds, strict=True)
    )
    print(f"{VIDEOS:,} videos   distinct  one name  ratio")
    rows = zip(
        ("videos", "questions", "captions", "all"),
        (*distinct, sum(distinct)),
        (*same, sum(same)),
        strict=True,
    )
    for name, baseline, seconds in rows:
        print(f"{name:14} {baseline:7.1f} s {seconds:7.1f} s {seconds / baseline:5.2f}×")


def report_limits(folder: Path) -> None:
    """Print the time and memory that each file at a limit takes, beside a file of one row."""
    create_project(folder / "project").close()
    (folder / "plain.csv").write_text("video,question,answer\na.mp4,Why?,To pour.\n")
    for path in (folder / "plain.csv", *(_SAMPLES / name for name in _LIMIT_FILES)):
        seconds, megabytes, status = run_command(folder / "project", "import", "qa", path)
        outcome = {0: "read", 2: "refused"}[status]
        print(f"{path.name:22} {outcome:8} {seconds:5.2f} s {megabytes:5.0f} MB")


def main() -> None:
    """Run both measurements."""
    with TemporaryDirectory() as scratch:
        report_limits(Path(scratch))
        report_shared_names(Path(scratch))


if __name__ == "__main__":
    main()
