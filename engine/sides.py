"""The two sides of an audit or a review, each some runs of a project or a result file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cfgtui.engine.formats.merging import Import
from cfgtui.engine.formats.runs import import_run
from cfgtui.engine.frames import read_runs
from cfgtui.engine.projects import open_project
from cfgtui.engine.results import find_run, in_progress, narrowed, one_off_cost, runs_of
from cfgtui.store import preferences, runs
from cfgtui.store import project as folders
from cfgtui.store.answers import Usage
from cfgtui.store.content import digest
from cfgtui.store.errors import UserError
from cfgtui.store.preferences import Preference
from cfgtui.store.project import Project


@dataclass(frozen=True)
class Side:
    results: pl.DataFrame
    in_progress: bool = False
    preferences: Sequence[Preference] = ()
    one_off: Usage | None = None
    read: Import | None = None
    """For a file."""

    @property
    def columns(self) -> dict[str, str]:
        return next(iter(self.read.columns.values())) if self.read else {}

    @property
    def warnings(self) -> list[str]:
        read = self.read or Import()
        return [f"{file}: {warning}" for file in read.columns for warning in read.warnings]


def _is_file(project: Project | None, name: str) -> bool:
    """The name of a run or a system comes before a file's."""
    known = project and any(name in (run.name, run.system) for run in runs.every(project.db))
    if project is None and not Path(name).exists():
        raise UserError(f"{name} is not a file, and there is no project here to hold such a run.")
    return not known and Path(name).exists()


def load_sides(
    project: Project | None, a: str, b: str, maps: Sequence[str], *, verified: bool = False
) -> tuple[Side, Side]:
    def load(name: str, other: str, side: str) -> Side:
        if _is_file(project, name):
            if verified:
                raise UserError(
                    f"--verified needs runs, and {name} is a file. Use `cfgtui import run`."
                )
            return _read_file(Path(name), _maps_of(side, maps))
        assert project
        chosen = runs_of(project, name, against=other)
        rows = narrowed(read_runs(project, chosen), verified=verified)
        stated = () if _is_file(project, other) else preferences.standing(project.db)
        return Side(rows, in_progress(project, chosen), stated, one_off_cost(project, chosen))

    return load(a, b, "a"), load(b, a, "b")


def reviewable(
    project: Project | None, a: str, b: str, maps: Sequence[str]
) -> tuple[Project, tuple[str, str]]:
    """A project that holds both sides, and their runs' names."""
    files = [name for name in (a, b) if _is_file(project, name)]
    if len(files) == 2:
        return _project_for(Path(a), Path(b), maps)
    if files:
        raise UserError(f"To review {files[0]} beside a run, add it with `cfgtui import run`.")
    assert project
    return project, (find_run(project, a).name, find_run(project, b).name)


def _project_for(a: Path, b: Path, maps: Sequence[str]) -> tuple[Project, tuple[str, str]]:
    """A project of the person's own that holds two files as runs, so that their marks last."""
    hashes = []
    for path in (a, b):
        for each in sorted(path.rglob("*.json")) if path.is_dir() else [path]:
            with each.open("rb") as file:
                hashes.append(file_digest(file, "blake2b").hexdigest())
    home = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    folder = Path(home, "cfgtui", "reviews", digest(hashes, maps))
    if not (folder / folders.DATABASE_FILE).exists():
        folders.create(folder)
    names = (a.stem, b.stem) if a.stem != b.stem else ("a", "b")
    with open_project(folder) as project, project.db.write():
        if not runs.every(project.db):
            for side, path, name in zip("ab", (a, b), names, strict=True):
                import_run(project, path, name, maps=_maps_of(side, maps))
        first, second = dict.fromkeys(run.system for run in runs.every(project.db))
    return open_project(folder), (first, second)


def _maps_of(side: str, maps: Sequence[str]) -> list[str]:
    """A map that starts `a:` or `b:` is for that side only."""
    shared = [each for each in maps if each[:2].lower() not in ("a:", "b:")]
    return shared + [each[2:] for each in maps if each[:2].lower() == f"{side}:"]


def _read_file(path: Path, maps: Sequence[str]) -> Side:
    """Through a scratch project, so that a file is scored by the very rules that score a run."""
    with TemporaryDirectory() as scratch:
        folders.create(Path(scratch))
        with open_project(scratch) as project:
            report = import_run(project, path, path.name or "file", maps=maps)
            rows = read_runs(project, runs.every(project.db))
    return Side(rows, read=report)
