"""Handle keys strictly in the order typed.

Over SSH keys arrive in bursts. Textual inserts a letter at once, but sends a bound key such as
backspace or tab up to the app first, so later letters would overtake it.
"""

import asyncio
from collections import deque
from typing import TypeGuard

from textual import events
from textual.app import App
from textual.binding import ActiveBinding
from textual.message_pump import MessagePump
from textual.widgets import TextArea

_Input = events.Key | events.Paste


def _is_letter(event: _Input) -> TypeGuard[events.Key]:
    return isinstance(event, events.Key) and event.is_printable


class _Typed(asyncio.Queue[_Input]):
    _queue: deque[_Input]

    def with_following_letters(self, first: events.Key) -> _Input:
        """Text that arrived in a burst goes in as one edit, which is drawn once."""
        text = first.character or ""
        while self._queue and _is_letter(following := self._queue[0]):
            text += following.character or ""
            self.get_nowait()
            self.task_done()
        return events.Paste(text) if len(text) > 1 else first


class TypeaheadApp(App[None]):
    """Holds each key back until the one before it has had its whole effect."""

    def __init__(self) -> None:
        super().__init__()
        self.typed = _Typed()
        self._bindings_of: tuple[object, dict[str, ActiveBinding]] = (None, {})
        self._released: events.Event | None = None

    async def on_mount(self) -> None:
        self.run_worker(self._release_in_order(), group="typeahead")

    async def on_event(self, event: events.Event) -> None:
        is_new = event is not self._released and not event.is_forwarded
        if is_new and isinstance(event, events.Key | events.Paste):
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    def after_keystroke(self) -> None:
        """A person is at the keyboard."""

    async def _release_in_order(self) -> None:
        while True:
            event = await self.typed.get()
            if isinstance(self.focused, TextArea) and _is_letter(event):
                event = self.typed.with_following_letters(event)
            if bound := self._bound_on_the_screen(event):
                await self.run_action(bound.binding.action, bound.node)
            else:
                route = (self.focused or self.screen).ancestors_with_self
                self._released = event
                self.post_message(event)
                # Down from the app, and up through the widget's ancestors.
                for stop in (self, *route):
                    await _caught_up(stop)
            await _caught_up(self.screen)
            self.after_keystroke()
            self.typed.task_done()

    def _bound_on_the_screen(self, event: events.Event) -> ActiveBinding | None:
        """With no widget to offer it to, a key can skip the trip down to the screen and back."""
        if isinstance(event, events.Key) and not (self.focused or self.screen.maximized):
            if self._bindings_of[0] is not self.screen:
                self._bindings_of = (self.screen, self.screen.active_bindings)
            return self._bindings_of[1].get(event.key)
        return None


async def _caught_up(pump: MessagePump) -> None:
    """Wait until it has handled the messages that it holds now, or has closed."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    if pump.is_running and pump.call_later(reached.set_result, None):
        closed = [] if isinstance(pump, App) else [pump.task]  # the app's end cancels this wait
        await asyncio.wait([reached, *closed], return_when=asyncio.FIRST_COMPLETED)
