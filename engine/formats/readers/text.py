"""Decode a text file, whichever program saved it."""

from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from cfgtui.store.errors import UserError

# Single-byte encodings cannot be told apart reliably, so only the commonest is accepted.
_WINDOWS_1252 = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", _WINDOWS_1252]
_DOS_END_OF_FILE = "\x1a"


class DecodedFile(NamedTuple):
    """A file's text, with a warning if its encoding may have been mistaken."""

    text: str
    warnings: tuple[str, ...] = ()


def decode_file(path: Path) -> DecodedFile:
    """Read UTF-8, Windows-1252, or UTF-16 or UTF-32 that starts with a byte-order mark."""
    # With an empty sample, the library does not rank encodings by how natural the text looks,
    # which can prefer Windows-1252 for valid UTF-8 with emoji. It takes the one that a byte-order
    # mark names, else UTF-8, else Windows-1252, and each only if every byte is valid in it.
    match = charset_normalizer.from_bytes(
        path.read_bytes(),
        steps=1,
        chunk_size=0,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UserError(f"{path} is not text in a known encoding. Save the file as UTF-8.")
    text = str(match).removesuffix(_DOS_END_OF_FILE)
    if "\0" in text:
        raise UserError(
            f"{path} is not a text file, or is UTF-16 without a byte-order mark. "
            "Use JSON, JSON Lines or CSV saved as UTF-8, or Parquet or xlsx."
        )
    if match.encoding != _WINDOWS_1252:
        return DecodedFile(text)
    # Almost any bytes are valid Windows-1252, including those of damaged UTF-8.
    warning = (
        f"{path.name} is not valid UTF-8, so it was read as Windows-1252. "
        "If its text looks garbled, save it as UTF-8."
    )
    return DecodedFile(text, (warning,))


def read_text(path: Path) -> str:
    """Return a file's text as `decode_file` reads it, without the warnings."""
    return decode_file(path).text
