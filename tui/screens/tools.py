"""The registry: every candidate tool with its code, its fate and its use."""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.agent import registry
from cfgtui.engine.agent.registry import ToolWithUsage
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.tools import NO_TOOLS, status_label, tool_text
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.widgets.panel import Page, Panel


class ToolsScreen(BaseScreen):
    ABOUT = "A run with --tools dynamic keeps the tools that were enabled when it began."
    DEFAULT_CSS = "ToolsScreen #tool { width: 2fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("tools.next", "move(1)", "next"),
        bind("tools.previous", "move(-1)"),
        bind("tools.switch", "switch", "enable or disable"),
        bind("app.down", "scroll_text(1)", "scroll"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self._list, self._detail = Panel("list", "Candidates"), Panel("tool").add_class("selected")
        self._tools: list[ToolWithUsage] = []
        self._at = 0

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self._list, self._detail)

    async def start(self) -> None:
        self.bar.set(name="Tools")
        await self.reload()

    async def reload(self) -> None:
        self._tools = await self.app_context.run_action(
            registry.list_tools, self.app_context.project.db
        )
        self.action_move(0)

    def action_move(self, by: int) -> None:
        if not self._tools:
            self._detail.show(plain_text(NO_TOOLS))
            return
        self._at = min(max(0, self._at + by), len(self._tools) - 1)
        tool = self._tools[self._at]
        lines = (
            plain_text(f"{status_label(t):9} {t.name}", "reverse" * (t is tool))
            for t in self._tools
        )
        self._list.turn_to(
            Page(
                Text("\n", no_wrap=True, overflow="ellipsis").join(lines),
                "Candidates",
                "",
                tool.id,
                spotlit=True,
            )
        )
        self._detail.show(tool_text(tool), tool.name, subject=tool.id)

    async def action_switch(self) -> None:
        if self._tools:
            tool = self._tools[self._at]
            await self.app_context.run_action(
                partial(
                    registry.set_enabled,
                    self.app_context.project.db,
                    tool,
                    enabled=not tool.enabled,
                )
            )
            await self.reload()
