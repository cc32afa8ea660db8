"""Read a server's error, in any provider's layout, and tell what kind it is."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto

_MAX_SEARCHED_CHARACTERS = 4000  # an error may repeat the whole request, with its frames
_MAX_WAIT_SECONDS = 24 * 3600


class ErrorKind(Enum):
    """Why a request failed, which decides what happens next."""

    BAD_KEY = auto()
    NO_CREDIT = auto()
    DAILY_QUOTA = auto()
    UNKNOWN_MODEL = auto()
    FORBIDDEN = auto()
    """A 403 that does not say whether it is about the key or about this input."""
    MODERATED = auto()
    """A 403 about this input."""
    CONTENT_FILTER = auto()
    TOO_LARGE = auto()
    """The request has too many images, bytes or tokens."""
    REPLY_LIMIT_REACHED = auto()
    """OpenAI sometimes reports a reply that was cut off during its reasoning as an error."""
    BAD_REQUEST = auto()
    BUSY = auto()
    """The server is overloaded or still loading, or a rate limit is reached."""
    SERVER_FAULT = auto()
    NO_CONNECTION = auto()
    TIMEOUT = auto()
    BROKEN_OFF = auto()
    """The status was 200, but the reply is an error or stops short."""


@dataclass
class ServerError(Exception):
    """A request that gave no usable reply."""

    kind: ErrorKind
    status: int | None = None
    message: str = ""
    details: str = ""
    """The message and all the error's other fields, in lower case, for searching."""
    parameter: str = ""
    """The field of the request that the server blames, if it names one apart from the message."""
    retry_after: float | None = None
    """The seconds that the server asks to wait."""


_BAD_KEY = re.compile(
    r"api[ _]key[ _](not valid|invalid|expired)|(invalid|incorrect|pass a valid)[ _]api[ _]key"
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|credits|balance)|credit balance is too low|billing_hard_limit"
    r"|billing_not_active|reached your specified \w* ?api usage limits|spend(ing)? (cap|limit)"
)
_DAILY_QUOTA = re.compile(r"per[ _-]?day|daily|limit: 0\b")
# Gateways such as LiteLLM and OpenRouter refuse an unknown model with 400, and not 404.
_UNKNOWN_MODEL = re.compile(r"(invalid|not a valid) model (name|id)")
_MODERATED = re.compile(r"moderation|flagged|guardrail")
_CONTENT_FILTER = re.compile(
    r"content[ _](filter|policy|management policy)|responsibleaipolicyviolation"
    r"|prohibited_content|data_inspection_failed|flagged as potentially violating"
)
_TOO_LARGE = re.compile(
    r"too many images|too much media|number of images|at most \d+ image|image count \d+ exceeds"
    r"|only supports one image|request[ _]too[ _]large|payload size exceeds"
    r"|context[ _](length|size|window|limit)|maximum (model|allowed|prompt) length"
    r"|prompt (is )?too long|input token count|input tokens exceed"
)


def read_error(status: int, body: object, headers: Mapping[str, str]) -> ServerError:
    """Read the error in a response. With a status of 200, it is one that came as the reply."""
    fields = _error_fields(body)
    message = _message_of(fields)
    other_fields = json.dumps({key: value for key, value in fields.items() if key != "message"})
    details = " ".join(text[:_MAX_SEARCHED_CHARACTERS] for text in (message, other_fields)).lower()
    retry_after = _retry_after(headers, details)
    if status == 200 and fields.get("code") in (401, 402):
        status = int(str(fields["code"]))
    parameter = fields.get("param")
    return ServerError(
        _classify(status, details, retry_after),
        status,
        message,
        details,
        parameter if isinstance(parameter, str) else "",
        retry_after,
    )


def _classify(status: int, details: str, retry_after: float | None) -> ErrorKind:
    if status == 402 or _NO_CREDIT.search(details):
        return ErrorKind.NO_CREDIT
    if status == 401 or _BAD_KEY.search(details):
        return ErrorKind.BAD_KEY
    if status == 404 or _UNKNOWN_MODEL.search(details):
        return ErrorKind.UNKNOWN_MODEL
    if status == 429:
        return _classify_rate_limit(details, retry_after)
    if status == 403:
        about_input = _MODERATED.search(details) or _CONTENT_FILTER.search(details)
        return ErrorKind.MODERATED if about_input else ErrorKind.FORBIDDEN
    if status in (503, 529):
        return ErrorKind.BUSY
    if status < 500 and _CONTENT_FILTER.search(details):
        return ErrorKind.CONTENT_FILTER
    if status == 413 or _TOO_LARGE.search(details):
        return ErrorKind.TOO_LARGE
    if "output limit was reached" in details:
        return ErrorKind.REPLY_LIMIT_REACHED
    if status == 200:
        return ErrorKind.BROKEN_OFF
    if status >= 500 or status in (408, 409):
        return ErrorKind.SERVER_FAULT
    return ErrorKind.BAD_REQUEST


def _classify_rate_limit(details: str, retry_after: float | None) -> ErrorKind:
    if "request too large" in details:
        return ErrorKind.TOO_LARGE  # it exceeds a whole minute's tokens, so waiting cannot help
    # Gemini names a wait of some seconds even when the day's quota is spent.
    if _DAILY_QUOTA.search(details) and (retry_after or 0) <= 60:
        return ErrorKind.DAILY_QUOTA
    # Gemini uses OpenAI's words for an empty account, but for its limits per minute.
    may_pass = retry_after is not None or "resource_exhausted" in details
    if "exceeded your current quota" in details and not may_pass:
        return ErrorKind.NO_CREDIT
    return ErrorKind.BUSY


def _error_fields(body: object) -> Mapping[str, object]:
    """Unwrap an error. Gemini puts it in a list, and most servers under the key `error`."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"]
    return body if isinstance(body, dict) else {"message": body}


def _message_of(fields: Mapping[str, object]) -> str:
    message = str(fields.get("message", fields.get("detail", fields)) or "no reason was given")
    match fields:
        case {"metadata": {"raw": str(raw)}}:  # OpenRouter passes on its provider's error
            return f"{message}: {raw}"
    return message


def _retry_after(headers: Mapping[str, str], details: str) -> float | None:
    """The seconds to wait, from the headers or from Gemini's `retryDelay`."""
    if milliseconds := _positive_number(headers.get("retry-after-ms", "")):
        seconds: float | None = milliseconds / 1000
    elif header := headers.get("retry-after"):
        seconds = _positive_number(header) or _seconds_until(header)
    elif delay := re.search(r"(?:retrydelay\W+|retry in )([\d.]+)s", details):
        seconds = _positive_number(delay[1])
    else:
        return None
    return min(seconds, _MAX_WAIT_SECONDS) if seconds else None


def _positive_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 < number < math.inf else None


def _seconds_until(http_date: str) -> float | None:
    try:
        return max(0, parsedate_to_datetime(http_date).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
