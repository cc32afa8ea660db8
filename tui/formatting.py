"""Format text and figures, the same way for the commands and the screens."""

import re
from collections.abc import Mapping, Sequence
from math import floor, log10

from rich.text import Text

UNKNOWN = "-"

# Control codes other than tab and newline, bidirectional overrides, and lone surrogates.
_UNSAFE_CHARACTER = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CONTROL_PICTURES = 0x2400  # Unicode's symbols for the first 32 control codes start here.
_REPLACEMENT_CHARACTER = "\ufffd"


def escape_control_characters(text: str) -> str:
    """Replace the characters that could control a terminal with visible symbols."""
    return _UNSAFE_CHARACTER.sub(_visible_symbol, text.replace("\r\n", "\n"))


def plain_text(text: object, style: str = "") -> Text:
    """Make Rich text that is safe for users' content, because it is never read as markup."""
    return Text(escape_control_characters(str(text)), style)


def one_line(text: str) -> str:
    """Collapse each run of whitespace, line breaks included, into one space."""
    return " ".join(text.split())


def format_count(count: float) -> str:
    """Format a count, with one decimal if it is not whole, as can happen with repeated runs."""
    return f"{count:,.1f}".removesuffix(".0")


def pluralize(count: float, noun: str) -> str:
    """Write a count with its noun, as in "1 video" or "2 videos"."""
    ending = "" if count == 1 else "s"
    return f"{format_count(count)} {noun}{ending}"


def format_counts(counts: Mapping[str, float]) -> str:
    """List the counts that are not zero, as in "3 draft, 1 awaiting"."""
    return ", ".join(
        f"{format_count(count)} {name.replace('_', ' ')}" for name, count in counts.items() if count
    )


def join_names(names: Sequence[str], limit: int = 5) -> str:
    """List the first few names, and say how many more there are."""
    listed = ", ".join(names[:limit])
    if len(names) > limit:
        return f"{listed} and {len(names) - limit:,} more"
    return listed


def format_score(score: float | None) -> str:
    """Format a score from 0 to 10, which may be unknown."""
    return UNKNOWN if score is None else f"{score:.2f}"


def format_percent(share: float | None, digits: int = 1) -> str:
    """Format a fraction as a percentage, without the percent sign."""
    return UNKNOWN if share is None else f"{100 * share:.{digits}f}"


def format_signed(share: float | None, unit: str = "") -> str:
    """Format a fraction as a percentage that always has a sign, as in "+7.5"."""
    return UNKNOWN if share is None else f"{100 * share:+.1f}{unit}"


def format_interval(bounds: tuple[float, float] | None, unit: str = "") -> str:
    """Format an interval of fractions as signed percentages, or as nothing if it is unknown."""
    if bounds is None:
        return ""
    low, high = bounds
    return f"[{format_signed(low, unit)}, {format_signed(high, unit)}]"


def format_bounds(bounds: tuple[float, float] | None, spec: str, scale: float = 1) -> str:
    """Format an interval's scaled bounds with a format `spec`, or as nothing if it is unknown."""
    if bounds is None:
        return ""
    low, high = bounds
    return f"[{scale * low:{spec}}, {scale * high:{spec}}]"


def format_number(value: float | None) -> str:
    """Format a number to three significant digits, or as a whole number from 100 up."""
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_p_value(p: float | None) -> str:
    """Format a p-value to three significant digits, as in "0.0267" or "4.16e-9"."""
    return UNKNOWN if p is None else f"{p:.3g}".replace("e-0", "e-")


def format_duration(seconds: float) -> str:
    """Format a duration in seconds, minutes or hours, whichever suits its size."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def format_money(usd: float) -> str:
    """Format dollars and cents. An amount under ten cents keeps two significant digits."""
    decimals = 2
    if 0 < usd < 0.1:
        decimals = min(6, 1 - floor(log10(usd)))
    return f"${usd:,.{decimals}f}"


def _visible_symbol(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 32 else _REPLACEMENT_CHARACTER
