"""Show a spreadsheet's number as its format says: as a date, a time, a percentage or a fraction.

The formats are those of ECMA-376, part 1, sections 18.8.30 and 18.8.31.
"""

import calendar
import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS

from cfgtui.engine.formats.readers.numbers import FormattedNumber

GENERAL = "General"

# Excel shows these built-in formats as the reader's country would, so they are given in ISO form.
_LOCAL_FORMATS = {
    **dict.fromkeys([14, *range(27, 37), *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys([33, 34, 35], "h:mm:ss"),
    22: "yyyy-mm-dd hh:mm",
    32: "h:mm",
    47: "mm:ss.0",
}
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+'
    r"|(?:[0#?]+ +)?[0#?]+/(?:[1-9]\d*|[0#?]+)|\.?[0#?][0#?,.]*(?:e[+-]0+)?|.",
    re.IGNORECASE | re.DOTALL,
)
_DATE_TOKEN = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.IGNORECASE)
_NUMBER_TOKEN = re.compile(r"\.?[0#?]|general|@", re.IGNORECASE)
_SECONDS_PER_UNIT = {"h": 3600, "m": 60, "s": 1}
_SECONDS_PER_DAY = 86400
_MAX_FORMAT_CHARACTERS = 255
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def built_in_format(format_id: int) -> str:
    """Return the format that a workbook refers to by its number alone."""
    return _LOCAL_FORMATS.get(format_id) or BUILTIN_FORMATS.get(format_id, GENERAL)


def plain_number(number: float) -> str:
    """Write a number with the 15 digits that a spreadsheet keeps, and no exponent."""
    return str(number) if isinstance(number, int) else f"{Decimal(f'{number:.15g}'):f}"


def format_number(number: float, number_format: str, epoch: datetime) -> str:
    """Return the text that a cell shows. Dates count days from `epoch`.

    A format that only rounds a number or groups its digits is ignored, so that no digit is lost.
    Raises ValueError, with the rest of a sentence about the cell, if there is no such text.
    """
    if number_format == GENERAL or not math.isfinite(number):
        return plain_number(number)
    sections = _split_sections(number_format)
    tokens = sections[0]
    if any(map(_DATE_TOKEN.fullmatch, tokens)):
        try:
            return _format_date(number, tokens, epoch)
        except OverflowError:
            raise ValueError(f"is formatted as a date, which {number} is not") from None
    # The sections are for positive numbers, negative numbers and zero. One may be only a word.
    index = 0 if number > 0 else 1 if number < 0 else 2
    own_section = sections[index] if index < len(sections) else tokens
    if any(map(_NUMBER_TOKEN.match, own_section)):
        text = _format_quantity(number, tokens)
    else:
        text = "".join(map(_literal, own_section)).strip() or plain_number(number)
    formatted = FormattedNumber(text)
    formatted.number = float(number)
    return formatted


@lru_cache(256)
def _split_sections(number_format: str) -> list[list[str]]:
    """Split a format into sections of tokens. One with conditions is taken for General."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format[:_MAX_FORMAT_CHARACTERS]):
        if token.startswith(("[<", "[>", "[=")):
            return [[GENERAL]]
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """Return the text that a token stands for. Padding and colours stand for none."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token.startswith(("_", "*", "[")):
        return ""
    return token[1:] if token.startswith("\\") else token.strip('"')


def _format_quantity(number: float, tokens: Sequence[str]) -> str:
    positions = [index for index, token in enumerate(tokens) if _NUMBER_TOKEN.match(token)]
    # Excel saves the space in a fraction's format with a backslash, which splits it in two.
    is_fraction = bool(positions) and "/" in tokens[positions[-1]]
    if len(positions) != 1 and not is_fraction:
        return plain_number(number)
    first, last = positions[0], positions[-1]
    pattern = "".join(map(_literal, tokens[first : last + 1]))
    prefix = "".join(map(_literal, tokens[:first]))
    suffix = "".join(map(_literal, tokens[last + 1 :]))
    magnitude = abs(number) * 100 ** tokens.count("%")
    if is_fraction:
        digits = _format_fraction(magnitude, pattern)
    elif (prefix + suffix).strip() and re.fullmatch(r"[0#?,.]+", pattern):
        digits = _format_decimal(magnitude, pattern)
    else:
        digits = plain_number(magnitude)
        if set(pattern) == {"0"}:
            digits = digits.zfill(len(pattern))
    return ("-" if number < 0 else "") + f"{prefix}{digits}{suffix}".strip()


def _format_decimal(number: float, pattern: str) -> str:
    """Round a number to a pattern such as "#,##0.0#". A comma at the end divides by 1,000."""
    digits_pattern = pattern.rstrip(",")
    whole_pattern, _, decimals_pattern = digits_pattern.partition(".")
    value = Decimal(plain_number(number)).scaleb(-3 * (len(pattern) - len(digits_pattern)))
    value = _ROUNDING.quantize(value, Decimal(1).scaleb(-len(decimals_pattern)))
    whole, _, decimals = format(value, ",f" if "," in whole_pattern else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(decimals_pattern.count("0"), "0")
    return whole.zfill(whole_pattern.count("0")) + (f".{decimals}" if decimals else "")


def _format_fraction(number: float, pattern: str) -> str:
    """Write a number as a pattern such as "# ?/?" or "?/8" says."""
    numerator_pattern, _, denominator_pattern = pattern.partition("/")
    if denominator_pattern.isdigit() and int(denominator_pattern):
        denominator = int(denominator_pattern)
    else:
        largest = 10 ** len(denominator_pattern) - 1
        denominator = Fraction(number).limit_denominator(largest).denominator
    numerator = round(number * denominator)
    if " " not in numerator_pattern:
        return f"{numerator}/{denominator}"
    whole, numerator = divmod(numerator, denominator)
    if not numerator:
        return str(whole)
    return f"{whole} {numerator}/{denominator}" if whole else f"{numerator}/{denominator}"


def _format_date(days: float, tokens: Sequence[str], epoch: datetime) -> str:
    if days < 0:
        raise OverflowError
    lowered = [token.lower() for token in tokens]
    decimals = next((len(token) - 1 for token in lowered if token.startswith(".0")), 0)
    seconds = round(days * _SECONDS_PER_DAY, decimals)
    moment = epoch + timedelta(seconds=seconds)
    if epoch.year < 1900 and days < 60:  # Excel counts a 29 February 1900, which never was.
        moment += timedelta(days=1)
    positions = [index for index, token in enumerate(lowered) if _DATE_TOKEN.fullmatch(token)]
    units = "".join(lowered[index].strip("[]")[0] for index in positions)
    # An "m" means minutes after hours or before seconds, and otherwise the month.
    units = re.sub(r"(?<=h)m|m(?=s)", "M", units)

    parts = list(map(_literal, tokens))
    for index, token in enumerate(lowered):
        if token == "am/pm":
            parts[index] = "AM" if moment.hour < 12 else "PM"
        elif token.startswith(".0"):
            parts[index] = f"{seconds % 1:.{decimals}f}"[1:]
    for index, unit in zip(positions, units, strict=True):
        token = lowered[index]
        # Under "mm:ss" a sheet hides the hours, without which a time in a video would be wrong.
        if token.startswith("[") or (unit == "M" and units == "Ms" and days < 1):
            elapsed = int(seconds // _SECONDS_PER_UNIT[unit.lower()])
            parts[index] = str(elapsed).zfill(len(token.strip("[]")))
        else:
            parts[index] = _date_part(moment, unit, len(token), twelve_hours="am/pm" in lowered)
    return "".join(parts).strip()


def _date_part(moment: datetime, unit: str, width: int, *, twelve_hours: bool) -> str:
    if unit == "y":
        return str(moment.year) if width > 2 else f"{moment.year % 100:02}"
    if width > 2 and unit == "m":
        return (calendar.month_abbr if width == 3 else calendar.month_name)[moment.month]
    if width > 2 and unit == "d":
        return (calendar.day_abbr if width == 3 else calendar.day_name)[moment.weekday()]
    hour = (moment.hour % 12 or 12) if twelve_hours else moment.hour
    values = {"m": moment.month, "d": moment.day, "h": hour, "M": moment.minute, "s": moment.second}
    return str(values[unit]).zfill(min(width, 2))
