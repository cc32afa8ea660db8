"""The screen that lists every proposed tool, with its code, its status and its use by runs."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.agent.registry import ToolWithUsage
from cfgtui.engine.services import tool_registry
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.tools import NO_TOOLS, status_label, tool_text
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.widgets.panel import Page, Panel


class ToolsScreen(BaseScreen):
    """The list of tools beside the selected one, which a key enables or disables."""

    DESCRIPTION = "A run with --tools dynamic keeps the tools that were enabled when it began."
    DEFAULT_CSS = "ToolsScreen #tool { width: 2fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("tools.next", "move(1)", "next"),
        bind("tools.previous", "move(-1)"),
        bind("tools.switch", "switch", "enable or disable"),
        bind("app.down", "scroll_text(1)", "scroll"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self._list_panel = Panel("list", "Candidates")
        self._tool_panel = Panel("tool").add_class("selected")
        self._tools: list[ToolWithUsage] = []
        self._selected_index = 0

    def compose_body(self) -> ComposeResult:
        """Place the list on the left, and the selected tool on the right."""
        yield Horizontal(self._list_panel, self._tool_panel)

    async def start(self) -> None:
        """Set the title and load the tools."""
        self.title_bar.set(name="Tools")
        await self.reload()

    async def reload(self) -> None:
        """Read the tools again, and keep the selection."""
        project = self.app_context.project
        self._tools = await self.app_context.run_action(tool_registry.list_tools, project)
        self.action_move(0)

    def action_move(self, step: int) -> None:
        """Move the selection through the list, and show the tool that it lands on."""
        if not self._tools:
            self._tool_panel.show(plain_text(NO_TOOLS))
            return
        self._selected_index = min(max(0, self._selected_index + step), len(self._tools) - 1)
        selected = self._tools[self._selected_index]
        lines = []
        for tool in self._tools:
            style = "reverse" if tool is selected else ""
            lines.append(plain_text(f"{status_label(tool):9} {tool.name}", style))
        listing = Text("\n", no_wrap=True, overflow="ellipsis").join(lines)
        self._list_panel.show_page(
            Page(listing, "Candidates", "", selected.id, scroll_to_highlight=True)
        )
        self._tool_panel.show(tool_text(selected), selected.name, subject=selected.id)

    async def action_switch(self) -> None:
        """Disable the selected tool if it is enabled, and otherwise enable it."""
        if not self._tools:
            return
        tool = self._tools[self._selected_index]
        switch = tool_registry.disable_tool if tool.enabled else tool_registry.enable_tool
        await self.app_context.run_action(switch, self.app_context.project, tool.id)
        await self.reload()
