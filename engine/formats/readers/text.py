"""Decode a text file, whichever program saved it."""

import codecs
from pathlib import Path

import charset_normalizer

from cfgtui.store.errors import UserError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_text(path: Path) -> str:
    data = path.read_bytes()
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    try:
        text = data.decode(encoding or _unmarked_encoding(data))
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path}: byte {error.start} is not text in a known encoding. Save the file as UTF-8."
        ) from error
    if "\0" in text:
        raise UserError(f"{path} is not a text file. Use JSON, JSON Lines, CSV, Parquet or xlsx.")
    return text.removesuffix("\x1a")  # the end-of-file mark of DOS


def _unmarked_encoding(data: bytes) -> str:
    if data[1:200:2].count(0) > len(data[:200]) / 4:
        return "utf-16-le"
    if data[0:200:2].count(0) > len(data[:200]) / 4:
        return "utf-16-be"
    lenient = data.decode("utf-8", "ignore")
    # Text with any well-formed sequence is UTF-8, and a stray byte in it is reported as damage.
    if data.isascii() or not lenient.isascii():
        return "utf-8"
    # Single-byte encodings cannot be told apart reliably, so only the commonest is accepted.
    western = charset_normalizer.from_bytes(data, cp_isolation=["cp1252"], threshold=0.5).best()
    return "cp1252" if western else "utf-8"
