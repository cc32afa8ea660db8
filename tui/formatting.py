"""Text and figures as both the commands and the screens show them."""

import re
from collections.abc import Mapping, Sequence
from math import floor, log10

from rich.text import Text

UNKNOWN = "-"

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Users' text, with the characters that would steer a terminal made visible."""
    return _CONTROL.sub(
        lambda match: chr(0x2400 + ord(match[0])) if ord(match[0]) < 32 else "\ufffd",
        text.replace("\r\n", "\n"),
    )


def plain_text(text: object, style: str = "") -> Text:
    """Text that is never read as markup."""
    return Text(escape_control_characters(str(text)), style)


def one_line(text: str) -> str:
    return " ".join(text.split())


def format_count(count: float) -> str:
    """With repeats, a count need not be whole."""
    return f"{count:,.1f}".removesuffix(".0")


def pluralize(count: float, noun: str) -> str:
    return f"{format_count(count)} {noun}{'' if count == 1 else 's'}"


def format_counts(counts: Mapping[str, float]) -> str:
    """Such as "3 draft, 1 awaiting", without the zeros."""
    return ", ".join(
        f"{format_count(n)} {name.replace('_', ' ')}" for name, n in counts.items() if n
    )


def join_names(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def format_percent(share: float | None, digits: int = 1) -> str:
    return UNKNOWN if share is None else f"{100 * share:.{digits}f}"


def format_signed(share: float | None, unit: str = "") -> str:
    return UNKNOWN if share is None else f"{100 * share:+.1f}{unit}"


def format_interval(bounds: tuple[float, float] | None, unit: str = "") -> str:
    return (
        ""
        if bounds is None
        else f"[{format_signed(bounds[0], unit)}, {format_signed(bounds[1], unit)}]"
    )


def format_number(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_p_value(p: float | None) -> str:
    return UNKNOWN if p is None else re.sub(r"e-0", "e-", f"{p:.3g}")


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def format_money(usd: float) -> str:
    """Small amounts keep two figures."""
    digits = 2 if usd >= 0.1 or usd <= 0 else min(6, 1 - floor(log10(usd)))
    return f"${usd:,.{digits}f}"
