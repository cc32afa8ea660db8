"""The one error type for what a user can mend."""

from pydantic import ValidationError

_PLAINER = {"missing": "it is missing", "extra_forbidden": "there is no such key"}


class UserError(Exception):
    """Bad input or set-up. The message names the cause and the remedy."""


def describe_validation_error(error: ValidationError) -> str:
    """Say in one line which fields failed validation, and why."""
    problems = []
    for problem in error.errors():
        place = ".".join(str(part) for part in problem["loc"])
        cause = _PLAINER.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
        cause = cause.replace("Input should", "it should")
        problems.append(f"{place}: {cause}" if place else cause)
    return "; ".join(problems)


def shorten_error(error: object, most: int = 200) -> str:
    """Another program's error, as the start of one line."""
    line = " ".join(str(error).split())
    return line if len(line) <= most else f"{line[:most].rsplit(' ', 1)[0]} …"
