"""Textual's terminal driver, with an input loop that separates replies from keys."""

import os
import select
import time
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from cfgtui.tui.terminal.replies import ReplyFilter

# The loop wakes often just after input, when an unfinished sequence may time out, and less often
# once the terminal is idle.
_ACTIVE_POLL_SECONDS = 0.03
_IDLE_POLL_SECONDS = 0.2
_IDLE_AFTER_SECONDS = 1
_READ_BYTES = 4096
_MODE_REPORT_END = "$y"


class TerminalReply(Message):
    """The terminal has replied to a query."""

    def __init__(self, reply: str) -> None:
        super().__init__()
        self.reply = reply


class ReplyFilteringDriver(LinuxDriver):
    """Posts replies as TerminalReply messages, so that Textual cannot mistake them for keys."""

    def run_input_thread(self) -> None:
        """Turn input into messages, until the app exits or the terminal closes."""
        parser = XTermParser(self._debug)
        reply_filter = ReplyFilter()
        decoder = getincrementaldecoder("utf-8")("replace")
        last_input_time = 0.0
        while not self.exit_event.is_set():
            idle = time.monotonic() - last_input_time > _IDLE_AFTER_SECONDS
            text = ""
            if self._wait_for_input(_IDLE_POLL_SECONDS if idle else _ACTIVE_POLL_SECONDS):
                data = self._read_input()
                if not data:
                    return
                keys, replies = reply_filter.feed(decoder.decode(data))
                for reply in replies:
                    self.process_message(TerminalReply(reply))
                # Mode reports answer Textual's own queries, so its parser must see them too.
                mode_reports = [reply for reply in replies if reply.endswith(_MODE_REPORT_END)]
                text = "".join(mode_reports) + keys
                last_input_time = time.monotonic()
            elif reply_filter.timeout and time.monotonic() - last_input_time > reply_filter.timeout:
                text = reply_filter.flush()
            if text:
                for message in parser.feed(text):
                    self.process_message(message)
            for message in parser.tick():
                self.process_message(message)

    def _wait_for_input(self, seconds: float) -> bool:
        readable, _, _ = select.select([self.fileno], [], [], seconds)
        return bool(readable)

    def _read_input(self) -> bytes:
        """Return the available input, which is empty if the terminal has closed."""
        try:
            return os.read(self.fileno, _READ_BYTES)
        except OSError:
            return b""
