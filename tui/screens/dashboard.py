"""The dashboard: items, queues, the engine, scores and a live audit."""

import asyncio
import sys
from functools import partial
from typing import ClassVar

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.annotation.human_baseline import DEFAULT_BASELINE_RUN, HumanBaseline
from cfgtui.engine.annotation.team import Workload
from cfgtui.engine.review.comparison import Comparison, run_names
from cfgtui.engine.services import engine_control, team
from cfgtui.engine.services.projects import network_warning
from cfgtui.engine.services.scores import summarize_runs
from cfgtui.engine.services.status import EngineStatus, ProjectStatus, project_status
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports.audit import comparison_title, groups_table, headline_text, left_out_text
from cfgtui.tui.reports.jobs import jobs_text
from cfgtui.tui.reports.scores import run_summaries_table
from cfgtui.tui.reports.status import items_table, mix_text, next_step, queues_text, team_text
from cfgtui.tui.screens import request_forms
from cfgtui.tui.screens.annotate import AnnotateScreen, DisputesScreen, VerifyScreen
from cfgtui.tui.screens.comparison import NEEDS_TWO_RUNS, ComparisonScreen
from cfgtui.tui.screens.human_baseline import HumanBaselineScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.screens.review import ReviewScreen
from cfgtui.tui.screens.tools import ToolsScreen
from cfgtui.tui.widgets.panel import Panel

_CLAIMS_POLL_SECONDS = 5  # A claim expires without a commit that would announce it.
_LOG_LINES = 500
_ENGINE_ACTIONS = ("start", "pause", "cancel", "stop", "logs")
_PANEL_TITLES = {
    "items": "Items",
    "queue": "Waiting for me",
    "engine": "Engine",
    "mix": "Task mix, % now / target",
    "runs": "Runs",
    "audit": "Audit",
}


class DashboardScreen(ComparisonScreen):
    """The app's first screen, which shows where the project stands and leads to the others."""

    DESCRIPTION = (
        "Where the project stands. The other screens, and drafting, runs and judging, start here."
    )
    CSS_PATH = "dashboard.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (116, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("dashboard.annotate", "annotate", "annotate"),
        bind("dashboard.verify", "verify", "verify"),
        bind("dashboard.disputes", "disputes", "disputes"),
        bind("dashboard.review", "review", "review"),
        bind("dashboard.draft", "draft", "draft"),
        bind("dashboard.run", "run", "run"),
        bind("dashboard.judge", "judge", "judge"),
        bind("dashboard.pair", "pair", "runs"),
        bind("dashboard.export", "export", "export"),
        bind("dashboard.report", "report"),
        bind("dashboard.tools", "tools"),
        bind("dashboard.clips", "clips"),
        bind("dashboard.take", "take"),
        bind("dashboard.start", "start"),
        bind("dashboard.stop", "stop"),
        bind("dashboard.pause", "pause"),
        bind("dashboard.cancel", "cancel"),
        bind("dashboard.logs", "logs"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self._notice = Static(id="notice")
        self._panels = {name: Panel(name, title) for name, title in _PANEL_TITLES.items()}
        self._shown_jobs: Text | None = None
        self._shown_queue_lines: list[Text] = []
        self._queue_sizes: dict[Queue, int] = {}
        self._workloads: list[Workload] = []

    def compose_body(self) -> ComposeResult:
        """Lay out two columns: the work in progress, and its results."""
        panels = self._panels
        yield self._notice
        with Horizontal(id="page"):
            yield Vertical(panels["queue"], panels["engine"], panels["items"], id="work")
            yield Vertical(panels["audit"], panels["runs"], panels["mix"])

    async def start(self) -> None:
        """Name the project in the title bar, and start polling the claims."""
        self.title_bar.set(name=f"cfgtui · {self.app_context.project.folder.name}")
        self.run_worker(self.poll_forever(self._show_queues, _CLAIMS_POLL_SECONDS))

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
        """Recompute the panels, and show each as soon as it is ready."""
        if not self._queue_sizes:
            await self._count_queues()  # People wait for these first, so nothing runs beside them.
            await asyncio.gather(self._count_items_and_runs(), self._count_pairs())
        else:
            await asyncio.gather(
                self._count_queues(), self._count_items_and_runs(), self._count_pairs()
            )

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        """Show the audit's headline and its groups of pairs."""
        body = Group(plain_text(headline_text(audit), "bold"), groups_table(audit))
        title = f"Audit · {comparison_title(comparison.request)}"
        self._panels["audit"].show(body, title, left_out_text(audit))

    async def action_annotate(self) -> None:
        """Open the annotation queue."""
        await AnnotateScreen(self.app_context).replace(self)

    async def action_verify(self) -> None:
        """Open the verification queue."""
        await VerifyScreen(self.app_context).replace(self)

    async def action_disputes(self) -> None:
        """Open the queue of disputed items."""
        await DisputesScreen(self.app_context).replace(self)

    async def action_clips(self) -> None:
        """Open the screen on which recordings are cut."""
        from cfgtui.engine.services.clips import list_recordings  # It loads the table readers.
        from cfgtui.tui.screens.clips import ClipsScreen

        recordings, _ = await self.app_context.run_action(list_recordings, self.app_context.project)
        await ClipsScreen(self.app_context, recordings).replace(self)

    async def action_take(self) -> None:
        """Let the user answer the benchmark, as the human baseline."""
        project = self.app_context.project
        person = self.app_context.person
        baseline = await self.app_context.run_action(
            partial(HumanBaseline, project, person, DEFAULT_BASELINE_RUN, verified=False)
        )
        await HumanBaselineScreen(self.app_context, baseline).replace(self)

    async def action_tools(self) -> None:
        """Open the list of an agent's tools."""
        await ToolsScreen(self.app_context).replace(self)

    async def action_draft(self) -> None:
        """Open the form that has a model draft items for the whole project."""
        await request_forms.open_draft_form(self, None)

    async def action_review(self) -> None:
        """Review the two audited runs' answers side by side."""
        await ReviewScreen(self.app_context, await self.current_request()).replace(self)

    async def action_run(self) -> None:
        """Open the form that starts a run."""
        await request_forms.open_run_form(self)

    async def action_judge(self) -> None:
        """Open the form that has a model judge a run."""
        await request_forms.open_judge_form(self)

    async def action_export(self) -> None:
        """Open the form that exports the items."""
        await request_forms.open_export_form(self)

    async def action_start(self) -> None:
        """Start the engine on the user's waiting, paused and failed jobs."""
        project = self.app_context.project
        if await self.app_context.run_action(engine_control.continue_all, project):
            self.message.show_message("The engine is running.")
        else:
            self.message.show_message("No jobs of yours are waiting.")

    async def action_stop(self) -> None:
        """Ask the user's engine to stop, without waiting for it."""
        project = self.app_context.project
        if await self.app_context.run_action(engine_control.ask_to_stop, project):
            self.message.show_message("Asked the engine to stop.")
        else:
            self.message.show_message("Your engine is not running.")

    async def action_pause(self) -> None:
        """Pause the user's jobs."""
        project = self.app_context.project
        if await self.app_context.run_action(engine_control.pause, project):
            self.message.show_message(f"Paused. {key_label('dashboard.start')} goes on.")
        else:
            self.message.show_message("No job of yours is under way.")

    async def action_cancel(self) -> None:
        """Open the form that cancels the user's jobs."""
        await request_forms.open_cancel_form(self)

    async def action_logs(self) -> None:
        """Open the engine's log, scrolled to its end."""
        project = self.app_context.project
        lines = await self.app_context.run_action(engine_control.log_tail, project, _LOG_LINES)
        page = PageScreen("The engine's log")
        page.panel.show(plain_text("\n".join(lines) or "Your engine has logged nothing yet."))
        await self.app.push_screen(page)
        page.call_after_refresh(page.panel.scroll_lines, sys.maxsize)

    async def action_back(self) -> None:
        """Do nothing, because there is no screen behind the dashboard."""

    def action_scroll_text(self, step: int) -> None:
        """Scroll the whole page, since no single panel is selected here."""
        self.query_one("#page").scroll_relative(y=3 * step, animate=False)

    def _show_status(self, status: ProjectStatus) -> None:
        """Fill the notice line, and the panels of items and of the task mix."""
        project = self.app_context.project
        notices = [self.app_context.notice, network_warning(project), next_step(status)]
        text = " ".join(notice for notice in notices if notice)
        self._notice.update(plain_text(text))
        self._notice.display = bool(text)
        items_title = f"Items · {pluralize(status.videos, 'video')}"
        self._panels["items"].show(items_table(status), items_title)
        self._panels["mix"].show(mix_text(status))

    async def _count_queues(self) -> None:
        app_context = self.app_context
        self._queue_sizes = await app_context.run_report(
            team.queue_sizes, app_context.project, app_context.person
        )
        await self._show_queues()

    async def _count_items_and_runs(self) -> None:
        status = await self.app_context.run_report(project_status, self.app_context.project)
        self._show_status(status)
        self._workloads = status.assignments
        await self._show_queues()
        await self._show_runs()

    async def _count_pairs(self) -> None:
        if len(await self.app_context.run_action(run_names, self.app_context.project)) < 2:
            self._panels["audit"].show(Text(NEEDS_TWO_RUNS))
        else:
            await self.recount()

    async def _show_runs(self) -> None:
        summaries = await self.app_context.run_report(summarize_runs, self.app_context.project)
        if summaries:
            self._panels["runs"].show(run_summaries_table(summaries))
        else:
            hint = f"None yet. {key_label('dashboard.run')} starts one."
            self._panels["runs"].show(plain_text(hint))

    async def _show_queues(self) -> None:
        """Show the work that waits for the user, and who has claimed or been assigned what."""
        claims = await self.app_context.run_action(team.list_claims, self.app_context.project)
        if not self._queue_sizes:
            return  # They have not been counted yet.
        lines = [queues_text(self._queue_sizes), *team_text(claims, self._workloads)]
        if lines != self._shown_queue_lines:
            self._shown_queue_lines = lines
            self._panels["queue"].show(Group(*lines))
