"""Take the terminal's replies out of its input, so that no part of one is read as a key."""

import re

# A string reply starts as a device string (P), a kitty graphics reply (_G) or a system command (]).
_STRING_START_AND_BODY = r"\x1b(?:P[>!01]|_G|\]\d)[^\x1b\x07]*"

_COMPLETE_REPLY = re.compile(
    r"\x1b\[[?>][\d;:]*\$?[a-zA-Z]"  # Device attributes and mode reports.
    r"|\x1b\[(?:[0-3]n|[468];\d+;\d+t)"  # Status reports and sizes.
    rf"|{_STRING_START_AND_BODY}(?:\x1b\\|\x07)"
)
# The input ends in the middle of one of the three kinds above.
_PARTIAL_REPLY = re.compile(
    rf"(?:\x1b\[[?>][\d;:]*\$?|\x1b\[[468];[\d;]*|{_STRING_START_AND_BODY}\x1b?)\Z"
)
# The input ends so early in a sequence that it could still be either a key or a reply.
_AMBIGUOUS_PREFIX = re.compile(r"\x1b(?:\[\d?|[P_\]])?\Z")

_KEY_TIMEOUT_SECONDS = 0.03  # The escape key is delayed by this much.
_REPLY_TIMEOUT_SECONDS = 2.0


class ReplyFilter:
    """Splits terminal input into keys and replies, even when a reply arrives in pieces."""

    def __init__(self) -> None:
        self._pending = ""

    @property
    def timeout(self) -> float | None:
        """The seconds to wait for the rest of an unfinished sequence, or None if there is none."""
        if not self._pending:
            return None
        if _PARTIAL_REPLY.match(self._pending):
            return _REPLY_TIMEOUT_SECONDS
        return _KEY_TIMEOUT_SECONDS

    def feed(self, text: str) -> tuple[str, list[str]]:
        """Return the keys and the complete replies. An unfinished sequence is kept for later."""
        text = self._pending + text
        replies = _COMPLETE_REPLY.findall(text)
        keys = _COMPLETE_REPLY.sub("", text)
        unfinished = _PARTIAL_REPLY.search(keys) or _AMBIGUOUS_PREFIX.search(keys)
        end = unfinished.start() if unfinished else len(keys)
        self._pending = keys[end:]
        return keys[:end], replies

    def flush(self) -> str:
        """Stop waiting for an unfinished sequence, and return it if it can be a key.

        A lone escape is a key, for example. A broken reply is dropped.
        """
        pending = self._pending
        self._pending = ""
        return "" if _PARTIAL_REPLY.match(pending) else pending
