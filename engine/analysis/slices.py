"""Split the pairs into slices by the values of a column."""

from dataclasses import replace

import numpy as np
import polars as pl

from cfgtui.engine.analysis.estimates import RowIndices
from cfgtui.engine.analysis.pairs import SIDES, Pairing
from cfgtui.store.errors import UserError

MAX_SLICES = 200
DEFAULT_SLICE_COLUMNS = ("task_type", "tier")

_MAX_DISTINCT_NUMBERS = 12


def rows_by_slice(pairing: Pairing, column: str) -> dict[str, RowIndices]:
    """Find the rows of each slice that has any.

    Too many slices is an error only in a column that the user asked for.
    """
    label, names = _slice_labels(pairing, column)
    if len(names) > MAX_SLICES and column in DEFAULT_SLICE_COLUMNS:
        return {}
    require_few(column, names)
    labels = pairing.pairs.select(label).to_series()
    slices = {name: (labels == name).arg_true().to_numpy().astype(np.intp) for name in names}
    return {name: rows for name, rows in slices.items() if len(rows)}


def require_few(column: str, names: list[str]) -> None:
    """Refuse a column that has too many slices."""
    if len(names) > MAX_SLICES:
        raise UserError(
            f"--by {column}: {len(names)} different values are more than {MAX_SLICES} slices."
        )


def slice_names(pairing: Pairing, column: str) -> list[str]:
    """List a column's slices in order, or none if there are too many."""
    _, names = _slice_labels(pairing, column)
    return names if len(names) <= MAX_SLICES else []


def restrict_to_slice(pairing: Pairing, column: str, name: str) -> Pairing:
    """Keep only one slice, of both the compared pairs and those that are left out."""
    label, _ = _slice_labels(pairing, column)
    inside = label == name
    return replace(
        pairing,
        pairs=pairing.pairs.filter(inside),
        left_out_pairs=pairing.left_out_pairs.filter(inside),
    )


def _slice_labels(pairing: Pairing, column: str) -> tuple[pl.Expr, list[str]]:
    is_numeric = all(pairing.pairs.schema.get(f"{side}.{column}") == pl.Float64 for side in SIDES)
    return labels_of(pairing.pairs, pairing.question_column(column, "--by"), is_numeric=is_numeric)


def labels_of(
    rows: pl.DataFrame, column: pl.Expr, *, is_numeric: bool
) -> tuple[pl.Expr, list[str]]:
    """Return an expression for a row's slice, and the names of the slices in order.

    A column with many different numbers is split at its quartiles.
    """
    label = column.cast(pl.String).str.strip_suffix(".0" if is_numeric else "")
    values = rows.select(label).to_series().drop_nulls()
    names = values.unique().to_list()
    if not is_numeric:
        return label, sorted(names)
    if len(names) <= _MAX_DISTINCT_NUMBERS:
        return label, sorted(names, key=float)

    quartiles = np.unique(np.quantile(values.cast(pl.Float64), [0.25, 0.5, 0.75], method="lower"))
    number = label.cast(pl.Float64)
    bins = {f"up to {quartile:.10g}": number <= quartile for quartile in quartiles}
    bins[f"over {quartiles[-1]:.10g}"] = number > quartiles[-1]
    first_bin = pl.coalesce(pl.when(inside).then(pl.lit(name)) for name, inside in bins.items())
    return first_bin, list(bins)
