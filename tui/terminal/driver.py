"""Textual's driver, with input that keeps replies from keys and ends when the terminal does."""

import os
import select
import time
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from cfgtui.tui.terminal.replies import ReplyFilter

_TICK_SECONDS = 0.03
_IDLE_SECONDS = 0.2


class TerminalReply(Message):
    def __init__(self, reply: str) -> None:
        super().__init__()
        self.reply = reply


class ReplyFilteringDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        parser, sieve = XTermParser(self._debug), ReplyFilter()
        decode, heard = getincrementaldecoder("utf-8")("replace").decode, 0.0
        while not self.exit_event.is_set():
            text, quiet = "", time.monotonic() - heard > 1
            if select.select([self.fileno], [], [], _IDLE_SECONDS if quiet else _TICK_SECONDS)[0]:
                if not (data := self._read()):
                    return
                keys, replies = sieve.feed(decode(data))
                for reply in replies:
                    self.process_message(TerminalReply(reply))
                modes = (reply for reply in replies if reply.endswith("$y"))  # Textual's own
                text, heard = "".join([*modes, keys]), time.monotonic()
            elif sieve.patience and time.monotonic() - heard > sieve.patience:
                text = sieve.give_up()
            for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(message)

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""
