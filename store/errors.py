"""The one error type for what a user can mend."""

from pydantic import ValidationError


class UserError(Exception):
    """Bad input or set-up. The message names the cause and the remedy."""


def explain(error: ValidationError) -> str:
    """Say in one line which fields failed validation, and why."""
    problems = []
    for problem in error.errors():
        place = ".".join(str(part) for part in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {cause}" if place else cause)
    return "; ".join(problems)


def in_brief(error: object, most: int = 200) -> str:
    """Another program's error, as the start of one line."""
    return " ".join(str(error).split())[:most]
