"""Limits on what a file may hold, and the messages that name them.

Each limit is far above real use, and a file that exceeds one is refused before it costs much.
"""

from pathlib import Path

from cfgtui.store.errors import UserError

MAX_BYTES = 2 * 2**30
"""The largest size of a file, and of what a compressed file unpacks to."""
MAX_NESTING = 50
"""How many levels deep JSON may be nested."""
MAX_CHARACTERS = 1_000_000
"""The greatest length of one field."""

MAX_COMPRESSION_RATIO = 200
"""How many times its own size a compressed file may unpack to."""
MAX_TABLE_RATIO = 1000
"""How many times the size of its file a table may take in memory."""

# What unpacks to less than these sizes is read quickly, so its ratio does not matter.
_SMALL_UNPACKED_BYTES = 2 * 2**20
_SMALL_TABLE_BYTES = 32 * 2**20
_BYTES_PER_CELL = 100

TOO_LARGE = f"it holds more than the limit of {MAX_BYTES // 2**30} GB. Split it"
TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
TOO_LONG = f"it is longer than the limit of {MAX_CHARACTERS:,} characters"


def check_unpacked_size(path: Path, packed_bytes: int, unpacked_bytes: int) -> None:
    """Refuse a compressed file that unpacks to too much, or to far more than its own size."""
    if unpacked_bytes > MAX_BYTES:
        raise UserError(f"{path}: unpacked, {TOO_LARGE}.")
    if unpacked_bytes > max(_SMALL_UNPACKED_BYTES, MAX_COMPRESSION_RATIO * packed_bytes):
        raise UserError(
            f"{path} unpacks to more than the limit of {MAX_COMPRESSION_RATIO} times its size. "
            "If you trust it, unpack it or save it as CSV or JSON, and import that."
        )


class TableBudget:
    """Adds up the memory that a file's table takes, and refuses a small file with a huge table.

    Parquet and workbooks store a repeated value once, and an empty cell not at all.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._text_bytes = 0
        files = path.rglob("*.json") if path.is_dir() else [path]
        file_bytes = sum(file.stat().st_size for file in files)
        self.bytes_left = max(_SMALL_TABLE_BYTES, MAX_TABLE_RATIO * file_bytes)

    def spend(self, *, cells: int = 0, text_bytes: int = 0) -> None:
        """Count some cells or some text, and raise a UserError if the table is then too large."""
        self._text_bytes += text_bytes
        self.bytes_left -= text_bytes + cells * _BYTES_PER_CELL
        if self.bytes_left < 0:
            raise UserError(
                f"{self._path} holds a table that takes more than the limit of "
                f"{MAX_TABLE_RATIO:,} times the file's size. Remove the rows and columns that you "
                "do not need, or save it as CSV."
            )
        if self._text_bytes > MAX_BYTES:
            raise UserError(f"{self._path}: unpacked, {TOO_LARGE}.")
