"""Have freed memory go back to the system, so that the app's peak is what it holds at once."""

import os

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MB = 2**20


def tune_polars() -> None:
    """Before its import. It would keep freed memory for a second, and a recount takes as much."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")


def tune_glibc() -> None:
    """It would keep a large report's freed columns, in a heap for each thread."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _MB)
        mallopt(_M_TRIM_THRESHOLD, 8 * _MB)
