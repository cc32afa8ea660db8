"""The Overview tab: the next step, the progress, the queues, the audit and the runs."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import ClassVar

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.review.comparison import Comparison, run_names
from cfgtui.engine.services import team
from cfgtui.engine.services.changes import list_changes
from cfgtui.engine.services.next_step import Step, next_step
from cfgtui.engine.services.progress import progress
from cfgtui.engine.services.projects import network_warning
from cfgtui.engine.services.scores import summarize_runs
from cfgtui.engine.services.status import EngineStatus, ProjectStatus, project_status
from cfgtui.store.errors import UserError
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.app_context import AppContext, Tab
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports import overview
from cfgtui.tui.reports.audit import comparison_title, groups_table, headline, left_out_text
from cfgtui.tui.reports.changes import recent_changes_text
from cfgtui.tui.reports.jobs import jobs_text
from cfgtui.tui.reports.scores import run_summaries_table
from cfgtui.tui.reports.status import team_text
from cfgtui.tui.screens.commands import open_command
from cfgtui.tui.screens.workspace.tab import TabScreen
from cfgtui.tui.widgets.panel import Panel

_CLAIMS_POLL_SECONDS = 5  # A claim expires without a commit that would announce it.
_ENGINE_ACTIONS = ("start", "pause", "cancel", "stop", "logs")
_PANEL_TITLES = {
    "next": "Next step",
    "queue": "Waiting for me",
    "progress": "Progress",
    "runs": "Leaderboard",
    "audit": "Audit",
    "engine": "Engine",
    "changes": "Latest changes",
}


class OverviewScreen(TabScreen):
    """The app's first screen. Each panel is shown as soon as it has been counted."""

    TAB = Tab.OVERVIEW
    DESCRIPTION = (
        "Where the project stands. These keys work on every tab. A task's bar shows its verified "
        "questions (━), those that await an approval (╍), and the rest (─). Mix is its "
        "percentage of the questions, against its target."
    )
    NEW_COMMANDS = ("import videos", "import lerobot", "import qa", "import captions", "import run")
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("table.open", "next_step", "next step"),
        *(
            bind(f"dashboard.{action}", action, action)
            for action in ("annotate", "verify", "disputes", "review", "draft", "run", "judge")
        ),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self._panels = {name: Panel(name, title) for name, title in _PANEL_TITLES.items()}
        self._shown_jobs: Text | None = None
        self._shown_queue_lines: list[Text] = []
        self._queue_sizes: dict[Queue, int] = {}
        self._status: ProjectStatus | None = None
        self._step: Step | None = None
        self._shown_step: object = None
        self._has_step = asyncio.Event()

    def compose_body(self) -> ComposeResult:
        """Lay out two columns: the benchmark, and the models on it."""
        panels = self._panels
        with Horizontal(id="page"):
            yield Vertical(panels["next"], panels["queue"], panels["progress"])
            yield Vertical(panels["audit"], panels["engine"], panels["runs"], panels["changes"])

    async def start(self) -> None:
        """Show the panels as they last were, and start polling the claims."""
        for name, page in self.app_context.overview_pages.items():
            self._panels[name].show_page(page)
        self._panels["audit"].display = self.app_context.comparison_request is not None
        self.run_worker(self.poll_forever(self._show_queues, _CLAIMS_POLL_SECONDS))
        if self.app_context.notice():
            self.run_worker(self.poll_forever(self._show_next_step, 1))

    def on_unmount(self) -> None:
        """Keep the panels for the next visit."""
        self.app_context.overview_pages = {name: panel.page for name, panel in self._panels.items()}

    def show_engine(self, status: EngineStatus) -> None:
        """Show the engine's jobs in their panel too, with the keys that control them."""
        super().show_engine(status)
        jobs = jobs_text(status)
        if jobs == self._shown_jobs:
            return
        self._shown_jobs = jobs
        hints = [f"{key_label(f'dashboard.{action}')} {action}" for action in _ENGINE_ACTIONS]
        self._panels["engine"].show(jobs, subtitle=" · ".join(hints) if status.jobs else "")

    async def reload_reports(self) -> None:
        """Recompute the panels."""
        if not self._queue_sizes:
            await self._count_queues()  # People wait for these first, so nothing runs beside them.
            await asyncio.gather(self._count_items_and_runs(), self._count_pairs())
        else:
            await asyncio.gather(
                self._count_queues(), self._count_items_and_runs(), self._count_pairs()
            )

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        """Show the audit's headline and its groups of pairs."""
        body = Group(headline(audit), groups_table(audit))
        title = f"Audit · {comparison_title(comparison.request)}"
        self._panels["audit"].show(body, title, left_out_text(audit))

    async def action_next_step(self) -> None:
        """Take the step that the first panel names."""
        await self._has_step.wait()
        actions: dict[Step | None, Callable[[], Awaitable[None]]] = {
            Step.IMPORT_VIDEOS: lambda: open_command(self, "import videos"),
            Step.WRITE_QUESTIONS: self.action_annotate,
            Step.ANNOTATE: self.action_annotate,
            Step.VERIFY: self.action_verify,
            Step.SETTLE: self.action_disputes,
            Step.RUN: self.action_run,
            Step.REVIEW: self.action_review,
        }
        if self._step not in actions:
            raise UserError("The next step is someone else's.")
        await actions[self._step]()

    def action_scroll_text(self, step: int) -> None:
        """Scroll the whole page where it is one column, and else the panel of progress."""
        self.query_one("#page").scroll_relative(y=3 * step, animate=False)
        self._panels["progress"].scroll_lines(3 * step)

    async def _count_queues(self) -> None:
        context = self.app_context
        self._queue_sizes = await context.run_report(
            team.queue_sizes, context.project, context.person
        )
        await self._show_queues()

    async def _count_items_and_runs(self) -> None:
        context, project, panels = self.app_context, self.app_context.project, self._panels
        is_first = not panels["progress"].page.body
        status = self._status = await context.run_report(project_status, project)
        self._step = next_step(status, self._queue_sizes)
        self._has_step.set()
        await self._show_next_step()
        title = f"Progress · {pluralize(status.videos, 'video')}"
        if is_first:
            panels["progress"].show(overview.ProgressBars(status, None), title)
        await self._show_queues()

        if summaries := await context.run_report(summarize_runs, project):
            panels["runs"].show(run_summaries_table(summaries))
        else:
            panels["runs"].show(
                plain_text(f"No run yet. {key_label('dashboard.run')} starts one.", "dim")
            )
        pace = await context.run_report(progress, project)
        panels["progress"].show(overview.ProgressBars(status, pace), title)
        changes = await context.run_report(list_changes, project)
        hint = f"{key_label('dashboard.changes')} undoes one" if changes else ""
        panels["changes"].show(recent_changes_text(changes), subtitle=hint)

    async def _show_next_step(self) -> None:
        """Show the step below any notice. The demo's notice changes as its install goes on."""
        context = self.app_context
        shown = (self._step, context.notice(), network_warning(context.project))
        if self._step and shown != self._shown_step:
            self._shown_step = shown
            notices = [plain_text(text, "yellow") for text in shown[1:] if text]
            step = overview.step_text(self._step, context.project.settings)
            self._panels["next"].show(Group(*notices, step))

    async def _count_pairs(self) -> None:
        has_two = len(await self.app_context.run_action(run_names, self.app_context.project)) > 1
        self._panels["audit"].display = has_two
        if has_two:
            await self.recount()

    async def _show_queues(self) -> None:
        """Show the work that waits for the user, and who has claimed or been assigned what."""
        claims = await self.app_context.run_action(team.list_claims, self.app_context.project)
        if not self._queue_sizes:
            return  # They have not been counted yet.
        workloads = self._status.assignments if self._status else []
        lines = [*overview.queue_lines(self._queue_sizes), *team_text(claims, workloads)]
        if lines != self._shown_queue_lines:
            self._shown_queue_lines = lines
            self._panels["queue"].show(Group(*lines))
