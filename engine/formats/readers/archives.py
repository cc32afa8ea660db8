"""Unpack compressed files and zip archives, within the limits on their size."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cfgtui.engine.formats.readers import limits
from cfgtui.store.errors import UserError

# The standard library reads Zstandard from Python 3.14. Inspect compresses its logs with it.
if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

ZipFile = zipfile.ZipFile

_OPENER_BY_SIGNATURE: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
}
_UNPACKING_ERRORS = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
)
_CHUNK_BYTES = 2**20


def decompress(path: Path, data: bytes) -> bytes:
    """Unpack gzip, bzip2, xz or Zstandard. Any other data is returned as it is."""
    for signature, open_stream in _OPENER_BY_SIGNATURE.items():
        if not re.match(signature, data):
            continue
        try:
            # The first pass keeps nothing, so a file beyond the limits costs no memory.
            packed = io.BytesIO(data)
            with open_stream(packed) as stream:
                while stream.read(_CHUNK_BYTES):
                    limits.check_unpacked_size(path, packed.tell(), stream.tell())
            with open_stream(io.BytesIO(data)) as stream:
                return stream.read()
        except _UNPACKING_ERRORS as error:
            raise UserError(f"{path} is compressed, but damaged or cut off: {error}.") from error
    return data


@contextmanager
def open_zip(path: Path, data: bytes) -> Iterator[ZipFile]:
    """Open a zip archive whose members are intact and within the limits."""
    try:
        archive = ZipFile(io.BytesIO(data))
        unpacked_bytes = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked_size(path, path.stat().st_size, unpacked_bytes)
        # This reads in chunks, so it finds a member that understates its size at little cost.
        if damaged_member := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged_member} does not match its checksum")
    except (*_UNPACKING_ERRORS, RuntimeError, ValueError) as error:
        raise UserError(f"{path} is a damaged zip file or spreadsheet: {error}.") from error
    with archive:
        yield archive
