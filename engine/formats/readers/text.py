"""Decode a text file, whichever program saved it."""

import codecs
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from cfgtui.store.errors import UserError

# Legacy encodings cannot be told apart reliably, so the others need --encoding.
_WINDOWS_1252 = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", _WINDOWS_1252]
_BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"


class DecodedText(NamedTuple):
    """A file's text, with a warning if its encoding may have been mistaken."""

    text: str
    encoding: str | None = None
    """The name of the encoding, unless it is UTF-8."""
    warnings: tuple[str, ...] = ()


def decode(path: Path, data: bytes, encoding: str | None = None) -> DecodedText:
    """Decode the bytes of the file at `path`, in the given encoding or else in a detected one."""
    text, name = _decode_as(path, data, encoding) if encoding else _decode_detected(path, data)
    if "\0" in text:
        raise UserError(
            f"{path} is not a text file, or is UTF-16 without a byte-order mark. "
            "If it is text, name its encoding, as in --encoding utf-16-le."
        )
    text = text.removeprefix(_BYTE_ORDER_MARK).removesuffix(_DOS_END_OF_FILE)
    name = codecs.lookup(name).name
    if encoding or name != _WINDOWS_1252:
        return DecodedText(text, None if name.startswith("utf-8") else name)
    # Almost any bytes are valid Windows-1252, including those of damaged UTF-8.
    warning = (
        f"{path.name} is not valid UTF-8, so it was read as Windows-1252 (Western European). "
        "If it is in another encoding, its text is garbled: name that one with --encoding, "
        "such as cp1254 (Turkish), cp1251 (Cyrillic) or gbk (Chinese)."
    )
    return DecodedText(text, name, (warning,))


def _decode_as(path: Path, data: bytes, encoding: str) -> tuple[str, str]:
    try:
        return data.decode(encoding), encoding
    except LookupError as error:
        raise UserError(
            f"--encoding {encoding}: there is no such encoding. "
            "Use a name such as utf-8, utf-16, cp1254, gbk or shift_jis."
        ) from error
    except UnicodeError as error:
        raise UserError(f"{path} is not in the --encoding {encoding}: {error}.") from error


def _decode_detected(path: Path, data: bytes) -> tuple[str, str]:
    # With an empty sample, the library does not rank encodings by how natural the text looks,
    # which can prefer Windows-1252 for valid UTF-8 with emoji. It takes the one that a byte-order
    # mark names, else UTF-8, else Windows-1252, and each only if every byte is valid in it.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UserError(
            f"{path} is not text in a known encoding. "
            "Name its encoding, as in --encoding shift_jis, or save it as UTF-8."
        )
    return str(match), match.encoding
