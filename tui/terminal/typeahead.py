"""Handle keys strictly in the order typed.

Over SSH, keys arrive in bursts. Textual inserts a letter at once, but first sends a bound key such
as backspace or tab up to the app, so later letters would overtake it. A key can also arrive before
the screen that the one before it has opened is ready.
"""

import asyncio
from collections import deque
from collections.abc import Mapping
from typing import TypeGuard

from textual import events
from textual.actions import ActionParseResult
from textual.app import App
from textual.binding import ActiveBinding
from textual.dom import DOMNode
from textual.message_pump import MessagePump
from textual.widgets import Input, TextArea

_InputEvent = events.Key | events.Paste


def _is_printable(event: _InputEvent) -> TypeGuard[events.Key]:
    return isinstance(event, events.Key) and event.is_printable


class _InputQueue(asyncio.Queue[_InputEvent]):
    _queue: deque[_InputEvent]  # This is the base class's storage, which allows peeking.

    def merge_printable_keys(self, first: events.Key) -> _InputEvent:
        """Join a key and the printable keys queued behind it into one paste.

        A burst of text then becomes one edit, which is drawn once.
        """
        text = first.character or ""
        while self._queue and _is_printable(key := self._queue[0]):
            text += key.character or ""
            self.get_nowait()
            self.task_done()
        return events.Paste(text) if len(text) > 1 else first


class TypeaheadApp(App[None]):
    """Queues keys and pastes, and dispatches each only once the one before has had its effect."""

    def __init__(self) -> None:
        super().__init__()
        self.input_queue = _InputQueue()
        self._running_actions = 0
        self._has_no_action = asyncio.Event()
        self._has_no_action.set()
        self._dispatched_input: events.Event | None = None
        self._ready_screen: object = None
        self._bindings_screen: object = None
        self._cached_bindings: dict[str, ActiveBinding] = {}
        """The active bindings of `_bindings_screen`, which are slow to collect at every key."""

    async def on_mount(self) -> None:
        """Start dispatching the queued input."""
        self.run_worker(self._dispatch_input_in_order(), group="typeahead")

    async def on_event(self, event: events.Event) -> None:
        """Queue new input, and let Textual handle every other event."""
        is_new = event is not self._dispatched_input and not event.is_forwarded
        if is_new and isinstance(event, events.Key | events.Paste):
            self.input_queue.put_nowait(event)
        else:
            await super().on_event(event)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Run an action. Keys wait for it, even if it was started by a click or a menu."""
        self._running_actions += 1
        self._has_no_action.clear()
        try:
            return await super().run_action(action, default_namespace, namespaces)
        finally:
            self._running_actions -= 1
            if not self._running_actions:
                self._has_no_action.set()

    def after_keystroke(self) -> None:
        """Do nothing. A subclass overrides this to act after each key or paste."""

    async def _dispatch_input_in_order(self) -> None:
        while True:
            event = await self.input_queue.get()
            await self._wait_for_screen()
            if isinstance(self.focused, TextArea | Input) and _is_printable(event):
                event = self.input_queue.merge_printable_keys(event)
            if active := self._find_direct_binding(event):
                await self.run_action(active.binding.action, active.node)
            else:
                await self._post_and_wait(event)
            await _wait_for_pending_messages(self.screen)
            self.after_keystroke()
            self.input_queue.task_done()

    async def _wait_for_screen(self) -> None:
        """Wait until no action is under way, and the top screen has its widgets and its focus."""
        while not (self._has_no_action.is_set() and self._ready_screen is self.screen):
            await self._has_no_action.wait()
            screen = self.screen
            await _wait_for_pending_messages(self)
            await _wait_for_pending_messages(screen)
            self._ready_screen = screen if screen.is_mounted else None

    async def _post_and_wait(self, event: _InputEvent) -> None:
        """Hand the event to Textual, and wait for each node on its route to handle it.

        It goes from the app to the focused widget, and then up through that widget's ancestors.
        """
        route = [self, *(self.focused or self.screen).ancestors_with_self]
        self._dispatched_input = event
        self.post_message(event)
        for node in route:
            await _wait_for_pending_messages(node)

    def _find_direct_binding(self, event: _InputEvent) -> ActiveBinding | None:
        """Return the key's binding if no widget could want the key first.

        Running the action directly is faster than sending the key down to the screen and back.
        """
        if not isinstance(event, events.Key) or self.focused or self.screen.maximized:
            return None
        if self._bindings_screen is not self.screen:
            self._bindings_screen = self.screen
            self._cached_bindings = self.screen.active_bindings
        return self._cached_bindings.get(event.key)


async def _wait_for_pending_messages(node: MessagePump) -> None:
    """Wait until a node has handled the messages that are in its queue now, or has closed."""
    handled: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    if node.is_running and node.call_later(handled.set_result, None):
        # The app's own task need not be watched, because the end of the app cancels this wait.
        node_tasks = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([handled, *node_tasks], return_when=asyncio.FIRST_COMPLETED)
