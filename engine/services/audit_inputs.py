"""The two sides of an audit or a review, each some runs of a project or a result file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_context import EMPTY_CONTEXT
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.pairs import Pairing, pair_results
from cfgtui.engine.formats.imports.merging import ImportReport
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.projects import open_project
from cfgtui.engine.results.auditing import audit_context_of
from cfgtui.engine.results.run_lookup import find_run, resolve_runs
from cfgtui.engine.results.tables import keep_verified, read_runs
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import digest

_RESULT_FILES = (".jsonl", ".json", ".csv", ".parquet", ".xlsx", ".eval")


@dataclass(frozen=True)
class AuditOutcome:
    audit: Audit
    pairing: Pairing
    files: dict[str, ImportReport]
    """How each side that is a file was read."""

    @property
    def columns(self) -> dict[str, dict[str, str]]:
        read = {side: next(iter(each.columns.values())) for side, each in self.files.items()}
        return {"a": {}, "b": {}} | read


def _is_file(project: Project | None, name: str) -> bool:
    """The name of a run or a system comes before a file's."""
    known = project and any(name in (run.name, run.system) for run in runs.list_all(project.db))
    if project is None and not Path(name).exists():
        raise UserError(f"{name} is not a file, and there is no project here to hold such a run.")
    if not known and Path(name).suffix in _RESULT_FILES and not Path(name).exists():
        raise UserError(f"{name} does not exist, and no run has that name.")
    return not known and Path(name).exists()


def audit_sides(
    project: Project | None,
    a: str,
    b: str,
    maps: Sequence[str],
    *,
    cost: str | None,
    tolerance: float | None,
    cluster: str | None,
    by: Sequence[str],
    seed: int,
    verified: bool,
) -> AuditOutcome:
    files: dict[str, ImportReport] = {}
    chosen: dict[str, Sequence[Run]] = {"a": (), "b": ()}

    def results_of(name: str, other: str, side: str) -> pl.DataFrame:
        if not _is_file(project, name):
            assert project
            chosen[side] = resolve_runs(project, name, against=other)
            return keep_verified(read_runs(project, chosen[side], compact=True), verified=verified)
        if verified:
            raise UserError(
                f"--verified needs runs, and {name} is a file. Use `cfgtui import run`."
            )
        rows, files[side] = _read_file(Path(name), _maps_of(side, maps))
        return rows

    pairing = pair_results(results_of(a, b, "a"), results_of(b, a, "b"), cost, tolerance)
    background = audit_context_of(project, list(chosen.values())) if project else EMPTY_CONTEXT
    audit = audit_pairs(pairing, background, cluster=cluster, by=by, seed=seed)
    warnings = (
        f"{file}: {w}" for read in files.values() for file in read.columns for w in read.warnings
    )
    same = ["A and B are one and the same."] * (a == b and not maps)
    return AuditOutcome(replace(audit, notes=[*audit.notes, *warnings, *same]), pairing, files)


def open_for_review(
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
        if not runs.list_all(project.db):
            for side, path, name in zip("ab", (a, b), names, strict=True):
                import_run(project, path, name, maps=_maps_of(side, maps))
        first, second = dict.fromkeys(run.system for run in runs.list_all(project.db))
    return open_project(folder), (first, second)


def _maps_of(side: str, maps: Sequence[str]) -> list[str]:
    """A map that starts `a:` or `b:` is for that side only."""
    shared = [each for each in maps if each[:2].lower() not in ("a:", "b:")]
    return shared + [each[2:] for each in maps if each[:2].lower() == f"{side}:"]


def _read_file(path: Path, maps: Sequence[str]) -> tuple[pl.DataFrame, ImportReport]:
    """Through a scratch project, so that a file is scored by the very rules that score a run."""
    with TemporaryDirectory() as scratch:
        folders.create(Path(scratch))
        with open_project(scratch) as project:
            report = import_run(project, path, path.name or "file", maps=maps)
            return read_runs(project, runs.list_all(project.db), compact=True), report
