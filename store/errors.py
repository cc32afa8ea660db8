"""The one error type for what a user can mend."""

from pydantic import ValidationError

_PLAIN_CAUSES = {"missing": "it is missing", "extra_forbidden": "there is no such key"}


class UserError(Exception):
    """Bad input or set-up. The message names the cause and the remedy."""


def describe_validation_error(error: ValidationError) -> str:
    """Say in one line which fields failed validation, and why."""
    problems = []
    for problem in error.errors():
        field = ".".join(str(part) for part in problem["loc"])
        cause = _PLAIN_CAUSES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
        cause = cause.replace("Input should", "it should")
        problems.append(f"{field}: {cause}" if field else cause)
    return "; ".join(problems)


def shorten_error(error: object, max_length: int = 200) -> str:
    """Return the start of another program's error, as one line."""
    line = " ".join(str(error).split())
    return line if len(line) <= max_length else f"{line[:max_length].rsplit(' ', 1)[0]} …"
