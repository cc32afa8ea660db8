"""The paired audit: compare two systems question by question, from runs or from result files."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_context import EMPTY_CONTEXT
from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.pairs import Pairing
from cfgtui.engine.formats.imports.merging import ImportReport
from cfgtui.engine.results.auditing import audit_context_of, mismatches_between, pair_matching
from cfgtui.engine.results.mismatches import Mismatch, find_mismatches
from cfgtui.engine.results.run_lookup import resolve_runs
from cfgtui.engine.results.tables import keep_verified, read_runs
from cfgtui.engine.services.audit_inputs import (
    FileSide,
    file_options_for_side,
    is_result_file,
    maps_for_side,
    read_result_file,
)
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import stated_questions
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project


@dataclass(frozen=True, kw_only=True)
class AuditRequest:
    """The two sides to compare, and how to compare them."""

    a: str | Path
    """The baseline: a run, a system (for all its repeats) or a result file."""
    b: str | Path
    """The run, system or result file to compare with the baseline."""
    cost: str | None = None
    """The cost to group pairs by.

    The default is the first of tool calls, tokens, dollars and seconds that is known. Tool calls
    are passed over if neither side made any.
    """
    tolerance: float | None = None
    """Two costs count as equal within this share of the larger one.

    The default is 0.05 for a continuous cost such as tokens, and 0 for a count such as tool calls.
    """
    cluster: str | None = None
    """The column whose values are resampled for the intervals. The default is the video."""
    by: Sequence[str] = ()
    """Further columns to slice the results by, besides task and tier."""
    seed: int = 0
    """The random seed of the resampling."""
    verified: bool = False
    """Count only the verified questions. Both sides must then be runs."""
    maps: Sequence[str] = ()
    """The columns of a file to read fields from, as "FIELD=COLUMN" or "a:FIELD=COLUMN"."""
    sheets: Sequence[str] = ()
    """The sheet to read from each workbook, as "NAME", or from one side's, as "a:NAME"."""
    encodings: Sequence[str] = ()
    """The encoding of each text file, such as "cp1254", or of one side's, as "a:cp1254"."""
    skip_bad_rows: bool = False
    """Use a file's good rows and count the bad ones. By default a bad row stops the audit."""


@dataclass(frozen=True)
class AuditOutcome:
    """An audit, with the pairs that it was computed from."""

    audit: Audit
    pairing: Pairing
    files: dict[str, ImportReport]
    """How each side that is a file was read, under "a" or "b"."""

    @property
    def columns(self) -> dict[str, dict[str, str]]:
        """For each side, the column that each field was read from. It is empty for runs."""
        columns: dict[str, dict[str, str]] = {"a": {}, "b": {}}
        for side, report in self.files.items():
            # A report lists its columns by file, and a side is one file.
            columns[side] = next(iter(report.columns.values()))
        return columns

    @property
    def sheets(self) -> dict[str, str]:
        """For each side that is a workbook, the sheet that was read."""
        return {side: name for side, file in self.files.items() for name in file.sheets.values()}

    @property
    def encodings(self) -> dict[str, str]:
        """For each side that is a text file and not UTF-8, its encoding."""
        return {side: name for side, file in self.files.items() for name in file.encodings.values()}


def audit(
    project: Project,
    a: str,
    b: str,
    *,
    cost: str | None = None,
    tolerance: float | None = None,
    cluster: str | None = None,
    by: Sequence[str] = (),
    seed: int = 0,
    verified: bool = False,
) -> Audit:
    """Compare `b` with the baseline `a` on the questions that both answered.

    Each is the name of a run, or of a system for all its repeats. The options are described in
    `AuditRequest`.
    """
    request = AuditRequest(
        a=a,
        b=b,
        cost=cost,
        tolerance=tolerance,
        cluster=cluster,
        by=by,
        seed=seed,
        verified=verified,
    )
    report, _ = _audit_sides(project, request, files={})
    return report


def audit_runs_or_files(project: Project | None, request: AuditRequest) -> AuditOutcome:
    """Audit two sides that may be result files, and keep the pairs. Two files need no project.

    A name that belongs to both a run and a file means the run.
    """
    names = {"a": str(request.a), "b": str(request.b)}
    files: dict[str, FileSide] = {}
    for side, name in names.items():
        if not is_result_file(project, name):
            continue
        if request.verified:
            raise UserError(
                f"--verified needs runs, and {name} is a file. Use `cfgtui import run`."
            )
        maps = maps_for_side(side, request.maps)
        options = file_options_for_side(
            side, request.sheets, request.encodings, skip_bad_rows=request.skip_bad_rows
        )
        files[side] = read_result_file(Path(name), maps, options)

    report, pairing = _audit_sides(project, request, files)

    file_reports = {side: file.report for side, file in files.items()}
    file_warnings = dict.fromkeys(
        f"{names[side]}: {warning}"
        for side, file_report in file_reports.items()
        for warning in file_report.warnings
    )
    skipped = [
        f"{names[side]}: bad rows that were skipped: {len(file_report.skipped_rows):,}."
        for side, file_report in file_reports.items()
        if file_report.skipped_rows
    ]
    # Without any pair, the files' own warnings say why.
    warnings = [*report.warnings, *skipped, *(() if report.n else file_warnings)]
    notes = [*report.notes, *skipped, *file_warnings]
    if names["a"] == names["b"] and not (request.maps or request.sheets):
        notes.append("A and B are one and the same.")
    return AuditOutcome(replace(report, warnings=warnings, notes=notes), pairing, file_reports)


def _audit_sides(
    project: Project | None, request: AuditRequest, files: Mapping[str, FileSide]
) -> tuple[Audit, Pairing]:
    """Pair the two sides and audit them. A side that is not in `files` names runs."""

    def read_side(side: str, name: str, other_name: str) -> tuple[list[Run], pl.DataFrame]:
        if side in files:
            return [], files[side].results
        assert project, "without a project, every side is a file"
        runs = resolve_runs(project, name, against=other_name)
        results = read_runs(project, runs)
        return runs, keep_verified(results, verified=request.verified)

    # One read transaction gives both sides as of the same moment, even while the engine writes.
    with project.db.read() if project else nullcontext():
        runs_a, results_a = read_side("a", str(request.a), str(request.b))
        runs_b, results_b = read_side("b", str(request.b), str(request.a))
        context = audit_context_of(project, [runs_a, runs_b]) if project else EMPTY_CONTEXT
        mismatches = _find_mismatches(project, {"a": runs_a, "b": runs_b}, files)
    pairing, context = pair_matching(
        results_a, results_b, context, mismatches, request.cost, request.tolerance
    )
    report = audit_pairs(
        pairing, context, cluster=request.cluster, by=request.by, seed=request.seed
    )
    return report, pairing


def _find_mismatches(
    project: Project | None, runs_by_side: Mapping[str, list[Run]], files: Mapping[str, FileSide]
) -> list[Mismatch]:
    """Compare the two sides' questions. A run's are the project's, where it has them."""
    if project and not files:
        return mismatches_between(project, list(runs_by_side.values()))
    questions = []
    for side, runs in runs_by_side.items():
        if side in files:
            questions += files[side].questions
            continue
        assert project, "without a project, every side is a file"
        questions.append(stated_questions.of_project(project.db))
        questions += [stated_questions.of_imported_answers(project.db, run.id) for run in runs]
    return find_mismatches(questions)
