"""Run cfgtui in a real pseudo-terminal, and read its screen through a terminal emulator."""

import os
import re
import signal
import sys
import threading
from contextlib import contextmanager, suppress

import pexpect
import pyte

from tests.support.pictures import GRAPHICS, from_blocks
from tests.support.waiting import TIMEOUT_SECONDS, until

CFGTUI = (sys.executable, "-m", "cfgtui.tui")

RIGHT = "\x1b[C"
LEFT = "\x1b[D"
TAB = "\t"
ENTER = "\r"
BACKSPACE = "\x7f"
SAVE = "\x13"  # ctrl+s
EDITOR = "\x05"  # ctrl+e

# The incomplete escape sequence at the end of the output, which may be empty.
_INCOMPLETE_SEQUENCE = re.compile(rb"(?s)(?:\x1b[P_].*|\x1b\][^\x07\x1b]*|\x1b(?:\[[\d;?]*)?)?\Z")


class Terminal:
    """A program running in a pseudo-terminal.

    `replies` maps each query that this terminal understands to its reply.
    """

    def __init__(self, *arguments, size=(120, 36), cwd=None, program=CFGTUI, replies=()):
        columns, rows = size
        self.screen = pyte.Screen(columns, rows)
        self.raw = b""
        self.graphics = []
        self._replies = dict(replies)
        self._incomplete = b""
        self._stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            program[0],
            [*program[1:], *map(str, arguments)],
            dimensions=(rows, columns),
            cwd=cwd,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.child.isalive():
            self.child.kill(signal.SIGKILL)
        until(lambda: not self.child.isalive())
        self.child.close()

    def read_output(self):
        """Take in all that the program has written so far."""
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while True:
                data = self.child.read_nonblocking(1 << 16, timeout=0)
                self.raw += data
                self._feed(data)

    @contextmanager
    def reading_in_background(self):
        """Keep reading during the block, for a program that stalls if its output is not read."""
        block_ended = threading.Event()

        def read_and_check():
            self.read_output()
            return block_ended.is_set()

        reader = threading.Thread(target=until, args=(read_and_check,))
        reader.start()
        try:
            yield
        finally:
            block_ended.set()
            reader.join()

    @property
    def text(self):
        """The text on the screen, after reading any new output."""
        self.read_output()
        return "\n".join(self.screen.display)

    def type(self, keys):
        """Send the keys all at once, as a slow link delivers them."""
        self.child.send(keys)

    def wait_for(self, pattern, timeout=TIMEOUT_SECONDS):
        """Wait until the screen matches a regular expression, and return the match."""
        return until(lambda: re.search(pattern, self.text), timeout, lambda: self.text)

    def colours(self, columns, rows):
        """Return the background colours of these cells, as of the last read."""
        return [self.screen.buffer[y][x].bg for y in rows for x in columns]

    def picture(self):
        """Return what the blocks show in the player, which is the screen's first box."""
        self.read_output()
        lines = self.screen.display
        right = lines[1].find("╮")
        bottom = next((y for y, line in enumerate(lines) if line.startswith("╰")), 0)
        return from_blocks(self.screen, range(1, right), range(2, bottom - 1))

    def quit(self):
        """Press q, and check that the program exits cleanly."""

        def has_exited():
            self.read_output()
            return not self.child.isalive()

        self.type("q")
        until(has_exited, explain=lambda: self.text)
        assert self.child.exitstatus == 0, self.text

    def _feed(self, data):
        """Pass output to pyte, without the graphics that it cannot parse, and answer queries."""
        data = self._incomplete + data
        self.graphics += [codes.decode() for codes in GRAPHICS.findall(data)]
        text = GRAPHICS.sub(b"", data)
        self._incomplete = _INCOMPLETE_SEQUENCE.search(text)[0]
        self._stream.feed(text.removesuffix(self._incomplete))
        complete = data[: len(data) - len(self._incomplete)]
        for query, reply in self._replies.items():
            if count := complete.count(query.encode()):
                self.child.send(reply * count)
