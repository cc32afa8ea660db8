"""Read a cell that holds a list, which a table of text spells as JSON, Python or NumPy does."""

import ast
import json
import re
import warnings

_QUOTED = re.compile(r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)\"""")
# NumPy prints an array without commas, and Python would read that as one long text.
_NUMPY_ARRAY = re.compile(rf"\[(?>(?:\s*+(?:{_QUOTED.pattern}))+)\s*\]")


def as_list(cell: object) -> list[object] | None:
    """Return the list that a cell holds or spells, or None if it is anything else."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str) or not (text := cell.strip()).startswith("["):
        return None
    if _NUMPY_ARRAY.fullmatch(text):
        text = f"[{', '.join(_QUOTED.findall(text))}]"
    for parse in (json.loads, _parse_python):
        try:
            parsed = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(parsed, list):
            return parsed
    return None


def _parse_python(text: str) -> object:
    with warnings.catch_warnings(action="ignore"):  # The text is data, and not the user's code.
        return ast.literal_eval(text)
