"""cfgtui in a real pseudo-terminal, read through a terminal emulator."""

import os
import re
import signal
import sys
import threading
from contextlib import contextmanager, suppress

import pexpect
import pyte

from tests.support.pictures import GRAPHICS, from_blocks
from tests.support.waiting import PATIENCE, until

RIGHT, LEFT, UP = "\x1b[C", "\x1b[D", "\x1b[A"
TAB, ENTER, BACKSPACE, SAVE, EDITOR = "\t", "\r", "\x7f", "\x13", "\x05"

_UNFINISHED = re.compile(rb"(?s)(?:\x1b[P_].*|\x1b(?:\[[\d;?]*)?)?\Z")
CFGTUI = (sys.executable, "-m", "cfgtui.tui")


class Terminal:
    def __init__(self, *arguments, size=(120, 36), cwd=None, program=CFGTUI, answers=()):
        """`answers` maps each query that this terminal understands to its reply."""
        self.graphics = []
        self._answers = dict(answers)
        self._unfinished = b""
        self.screen = pyte.Screen(*size)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            program[0],
            [*program[1:], *map(str, arguments)],
            dimensions=size[::-1],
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

    @contextmanager
    def reading(self):
        """Keep reading meanwhile, for a program that would block on a terminal that does not."""
        done = threading.Event()
        reader = threading.Thread(target=until, args=(lambda: self.text and done.is_set(),))
        reader.start()
        try:
            yield
        finally:
            done.set()
            reader.join()

    @property
    def text(self):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while True:
                data = self.child.read_nonblocking(1 << 16, timeout=0)
                self.raw += data
                self._feed(data)
        return "\n".join(self.screen.display)

    def type(self, keys):
        """All at once, as a slow link delivers them."""
        self.child.send(keys)

    def sees(self, pattern, patience=PATIENCE):
        return until(lambda: re.search(pattern, self.text), patience, lambda: self.text)

    def colours(self, columns, rows):
        return [self.screen.buffer[y][x].bg for y in rows for x in columns]

    def picture(self):
        """What blocks show in the player, on the annotate screen at 120×36."""
        return self.text and from_blocks(self.screen, range(1, 59), range(2, 18))

    def _feed(self, data):
        """pyte knows no graphics, so those are set aside."""
        data = self._unfinished + data
        self.graphics += [codes.decode() for codes in GRAPHICS.findall(data)]
        text = GRAPHICS.sub(b"", data)
        self._unfinished = _UNFINISHED.search(text)[0]
        self._stream.feed(text[: len(text) - len(self._unfinished)])
        whole = data[: len(data) - len(self._unfinished)]
        for query, reply in self._answers.items():
            if count := whole.count(query.encode()):
                self.child.send(reply * count)

    def quit(self):
        self.type("q")
        until(lambda: self.text and not self.child.isalive(), explain=lambda: self.text)
        assert self.child.exitstatus == 0, self.text
