"""Cut the pairs into slices by the values of a column."""

from dataclasses import replace

import numpy as np
import polars as pl

from cfgtui.engine.analysis.estimates import Rows
from cfgtui.engine.analysis.pairs import Pairing
from cfgtui.store.errors import UserError

MAX_SLICES = 200
DEFAULT_SLICE_COLUMNS = ("task_type", "tier")

_MOST_NUMBERS = 12


def rows_by_slice(pairing: Pairing, column: str) -> dict[str, Rows]:
    label, found = _labelling(pairing, column)
    if len(found) > MAX_SLICES:
        if column in DEFAULT_SLICE_COLUMNS:
            return {}
        raise UserError(
            f"--by {column}: {len(found)} different values are more than {MAX_SLICES} slices."
        )
    labels = pairing.pairs.select(label).to_series()
    rows = {name: (labels == name).arg_true().to_numpy().astype(np.intp) for name in found}
    return {name: its for name, its in rows.items() if len(its)}


def slice_names(pairing: Pairing, column: str) -> list[str]:
    found = _labelling(pairing, column)[1]
    return found if len(found) <= MAX_SLICES else []


def restrict_to_slice(pairing: Pairing, column: str, name: str) -> Pairing:
    inside = _labelling(pairing, column)[0] == name
    return replace(pairing, pairs=pairing.pairs.filter(inside), rest=pairing.rest.filter(inside))


def _labelling(pairing: Pairing, column: str) -> tuple[pl.Expr, list[str]]:
    """A pair's slice, and the slices in order. Many different numbers are cut into quarters."""
    label = pairing.shared(column, "--by")
    values = pairing.pairs.select(label).to_series().drop_nulls()
    distinct = values.unique().to_list()
    if any(pairing.pairs.schema[f"{side}.{column}"] != pl.Float64 for side in "ab"):
        return label, sorted(distinct)
    if len(distinct) <= _MOST_NUMBERS:
        return label, sorted(distinct, key=float)
    cuts = np.unique(np.quantile(values.cast(pl.Float64), [0.25, 0.5, 0.75], method="lower"))
    number = label.cast(pl.Float64)
    quarters = {f"up to {cut:.10g}": number <= cut for cut in cuts}
    quarters[f"over {cuts[-1]:.10g}"] = number > cuts[-1]
    return pl.coalesce(pl.when(fits).then(pl.lit(name)) for name, fits in quarters.items()), [
        *quarters
    ]
