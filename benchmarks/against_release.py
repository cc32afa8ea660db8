"""Scoring, importing and approving, against the release that derived every result on each read.

The goals: `score` 5 times faster, and importing and approving at most a quarter slower. The
release is taken from git, and the two versions take turns, so that load falls on both alike.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import approving, projects

RELEASE = "ee80c78"
_ROOT = Path(__file__).parents[1]
_MAKE_PROJECT = """
import sys
from pathlib import Path
from benchmarks import projects
folder, (videos, questions, projects._RUNS) = Path(sys.argv[1]), map(int, sys.argv[2:])
projects.make(folder, videos, questions)
projects.judge(folder)
"""


@dataclass(frozen=True)
class Version:
    """A source tree of cfgtui, with its own copy of the project."""

    source: Path
    project: Path

    @property
    def environment(self) -> dict[str, str]:
        """The variables that make Python import this version."""
        return {"PYTHONPATH": str(self.source / ".dev")}

    def run(self, *arguments: object) -> str:
        """Run Python in this version's source tree, and return its output."""
        command = [sys.executable, *map(str, arguments)]
        environment = os.environ | self.environment
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        return subprocess.run(
            command, cwd=self.source, env=environment, check=True, capture_output=True, text=True
        ).stdout

    def time_command(self, *arguments: object, project: Path | None = None) -> float:
        """Return the seconds that a cfgtui command takes."""
        started_at = time.perf_counter()
        self.run("-m", "cfgtui.tui", *arguments, "--project", project or self.project)
        return time.perf_counter() - started_at


def print_ratio(name: str, before: float, after: float, unit: str = "s") -> None:
    """Print one row of the table."""
    ratio = f"{after / before:5.2f} of the time, or {before / after:.1f}× the speed"
    print(f"  {name:22} {before:7.2f} {unit:2} {after:7.2f} {unit:2} {ratio}")


def compare(
    name: str, old: Version, new: Version, measure: Callable[[Version], float], repeats: int
) -> None:
    """Measure both versions in turn, and print their medians."""
    times = [(measure(old), measure(new)) for _ in range(repeats)]
    print_ratio(name, median(pair[0] for pair in times), median(pair[1] for pair in times))


def are_equal(before: object, after: object) -> bool:
    """Say whether a report holds every figure of an earlier one, up to rounding."""
    if isinstance(before, dict) and isinstance(after, dict):
        return all(key in after and are_equal(before[key], after[key]) for key in before)
    if isinstance(before, list) and isinstance(after, list):
        return len(before) == len(after) and all(map(are_equal, before, after))
    if isinstance(before, float) and isinstance(after, float):
        return math.isclose(before, after, abs_tol=1e-9)
    return before == after


def compare_scoring(old: Version, new: Version, repeats: int) -> None:
    """Time `score`, and stop unless both versions give the same scores and intervals."""
    reports = {}

    def score(version: Version) -> float:
        started_at = time.perf_counter()
        output = version.run("-m", "cfgtui.tui", "score", "--json", "--project", version.project)
        seconds = time.perf_counter() - started_at
        reports[version] = json.loads(output)
        return seconds

    compare("score", old, new, score, repeats)
    if not are_equal(reports[old], reports[new]):
        sys.exit("The scores differ from those of the release.")


def compare_imports(old: Version, new: Version, scratch: Path, repeats: int) -> None:
    """Time importing the questions into an empty project, and one more run into a full one."""
    results_file = scratch / "results.jsonl"
    old.time_command("export", "jsonl", results_file, "--all", "--run", "run-0")
    target = scratch / "target"

    def import_questions(version: Version) -> float:
        shutil.rmtree(target, ignore_errors=True)
        version.time_command("init", project=target)
        return version.time_command("import", "qa", old.project / "qa.json", project=target)

    def import_run(version: Version) -> float:
        shutil.rmtree(target)
        shutil.copytree(version.project, target)
        return version.time_command("import", "run", results_file, "--name", "new", project=target)

    compare("import qa", old, new, import_questions, repeats)
    compare("import run", old, new, import_run, repeats)


def compare_approving(old: Version, new: Version, videos: int, questions: int) -> None:
    """Time the key that approves a draft, in both versions' annotate screens."""
    with (
        closing(approving.open_annotate(old.project, old.environment)) as old_app,
        closing(approving.open_annotate(new.project, new.environment)) as new_app,
    ):
        approving.approve_caption(new_app)
        times = []
        for number in range(1, approving.KEY_PRESSES + 1):
            if approving.begins_a_video(number, videos, questions):
                old_app.key_to_paint("a", "Approved")  # There, a video ends on its caption.
            before = old_app.key_to_paint("a", projects.marker(number))
            times.append((before, approving.approve(new_app, number, videos, questions)))
    before, after = (1000 * median(column) for column in zip(*times, strict=True))
    print_ratio("approving", before, after, "ms")


def main() -> None:
    """Compare the two versions with many runs, and with many questions."""
    for scale, run_count, repeats in ((1, 20, 5), (10, 4, 1)):
        videos, questions = scale * projects.VIDEOS, scale * projects.QUESTIONS
        with TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            old = Version(scratch / "release", scratch / "old")
            new = Version(_ROOT, scratch / "new")
            archive = scratch / "release.tar"
            subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=_ROOT, check=True)
            shutil.unpack_archive(archive, old.source)
            old.run("-c", _MAKE_PROJECT, old.project, videos, questions, run_count)
            shutil.copytree(old.project, new.project)

            print(f"{questions:,} questions and {run_count} runs: {RELEASE}, and today")
            print(
                f"  The first command migrates the project in {new.time_command('status'):.1f} s."
            )
            compare_scoring(old, new, repeats)
            compare_imports(old, new, scratch, repeats)
            compare_approving(old, new, videos, questions)


if __name__ == "__main__":
    main()
