"""Take the terminal's replies out of its input, so that no part of one is read as a key."""

import re

_COMPLETE = re.compile(
    r"\x1b\[[?>][\d;:]*\$?[a-zA-Z]"  # attributes and modes
    r"|\x1b\[(?:[0-3]n|[468];\d+;\d+t)"  # status and sizes
    r"|\x1b(?:P[>!01]|_G|\]\d)[^\x1b\x07]*(?:\x1b\\|\x07)"  # strings
)
_BEGUN = re.compile(
    r"(?:\x1b\[[?>][\d;:]*\$?|\x1b\[[468];[\d;]*|\x1b(?:P[>!01]|_G|\]\d)[^\x1b\x07]*\x1b?)\Z"
)
_PERHAPS = re.compile(r"\x1b(?:\[\d?|[P_\]])?\Z")

_KEY_SECONDS = 0.03
_REPLY_SECONDS = 2.0


class ReplyFilter:
    """A reply may arrive in pieces, and late."""

    def __init__(self) -> None:
        self._held = ""

    @property
    def patience(self) -> float | None:
        """How long to wait for the rest of what is held, if anything is."""
        if not self._held:
            return None
        return _REPLY_SECONDS if _BEGUN.match(self._held) else _KEY_SECONDS

    def feed(self, text: str) -> tuple[str, list[str]]:
        """The keys, and the whole replies."""
        text = self._held + text
        replies, keys = _COMPLETE.findall(text), _COMPLETE.sub("", text)
        unfinished = _BEGUN.search(keys) or _PERHAPS.search(keys)
        end = unfinished.start() if unfinished else len(keys)
        self._held = keys[end:]
        return keys[:end], replies

    def give_up(self) -> str:
        """The rest never came. What was held was a key, such as escape, or a broken reply."""
        held, self._held = self._held, ""
        return "" if _BEGUN.match(held) else held
