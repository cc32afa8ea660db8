"""The two sides of an audit, each a run of a project or a result file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cfgtui.engine.formats.result_rows import RunImport, import_run
from cfgtui.engine.projects import open_project
from cfgtui.engine.results import in_progress, read_results
from cfgtui.store import project as folders
from cfgtui.store import runs
from cfgtui.store.errors import UserError


@dataclass(frozen=True)
class Side:
    results: pl.DataFrame
    in_progress: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    """For a file, the column that each field was read from."""
    warnings: Sequence[str] = ()


def load_side(
    folder: Path | None, name: str, side: str, maps: Sequence[str], *, verified: bool = False
) -> Side:
    """A run's name comes before a file's. A map that starts `a:` or `b:` is for that side only."""
    path = Path(name)
    if folders.locate(folder):
        with open_project(folder) as project:
            if runs.find(project.db, name) or not path.is_file():
                results = read_results(project, name, verified=verified, text=False)
                return Side(results, in_progress(project, name))
    if not path.is_file():
        raise UserError(f"{name} is not a file, and there is no project here to hold such a run.")
    if verified:
        raise UserError(f"--verified needs runs, and {name} is a file. Use `cfgtui import run`.")
    shared = [each for each in maps if each[:2].lower() not in ("a:", "b:")]
    own = [each[2:] for each in maps if each[:2].lower() == f"{side}:"]
    results, report = _read_file(path, shared + own)
    warnings = [f"{name}: {warning}" for warning in report.warnings]
    return Side(results, False, report.columns[str(path)], warnings)


def _read_file(path: Path, maps: Sequence[str]) -> tuple[pl.DataFrame, RunImport]:
    """Through a scratch project, so that a file is scored by the very rules that score a run."""
    with TemporaryDirectory() as scratch:
        folders.create(Path(scratch))
        with open_project(scratch) as project:
            report = import_run(project, path, path.name, maps=maps)
            return read_results(project, path.name, text=False), report
