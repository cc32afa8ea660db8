"""Read Parquet files, after measuring what they unpack to."""

from pathlib import Path

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.records import table_from_records
from cfgtui.engine.formats.readers.rows import Table
from cfgtui.store.errors import UserError

_MAX_BATCH_ROWS = 10_000


def read_parquet(path: Path, data: bytes) -> Table:
    """Read a Parquet file, with its lists and structs as Python lists and dictionaries."""
    import polars as pl
    import pyarrow as pa

    try:
        _check_size(path, data)
        frame = pl.read_parquet(data).with_columns(pl.col(pl.Decimal).cast(pl.String))
        records = frame.to_dicts()
    except (
        OSError,
        ValueError,
        pa.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from error
    numbered = (
        (f"row {number}", record)
        for number, record in enumerate(records, 1)
        if any(value is not None for value in record.values())
    )
    return table_from_records(path, numbered)


def _check_size(path: Path, data: bytes) -> None:
    """Refuse a file that is too large by its footer, or once its repeated values are counted.

    Polars shows neither before it has read the whole table.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    cells = max(file.metadata.num_rows, sum(chunk.num_values for chunk in chunks))
    stored_bytes = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.TableBudget(path).spend(cells=cells, text_bytes=stored_bytes)

    budget = limits.TableBudget(path)
    # No row is larger than all that is stored, so one batch cannot overdraw the budget by much.
    batch_rows = min(1 + budget.bytes_left // (stored_bytes + 1), _MAX_BATCH_ROWS)
    for batch in file.iter_batches(batch_rows, use_threads=False):
        for column in batch.columns:
            is_dictionary = pa.types.is_dictionary(column.type)
            budget.spend(
                text_bytes=(column.dictionary_decode() if is_dictionary else column).nbytes
            )
