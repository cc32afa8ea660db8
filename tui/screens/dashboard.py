"""The dashboard: items, queues, the engine, scores and a live audit."""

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
from cfgtui.engine.annotation import queues, team
from cfgtui.engine.annotation.human_baseline import DEFAULT_BASELINE_RUN, HumanBaseline
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.projects import network_warning
from cfgtui.engine.results import scoring
from cfgtui.engine.review.comparison import Comparison
from cfgtui.engine.services.status import EngineStatus, project_status
from cfgtui.store.review import claims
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

_TEAM_SECONDS = 5  # claims run out without any commit to notice
_LOG_LINES = 500
_ENGINE_KEYS = ("start", "pause", "cancel", "stop", "logs")
_PANELS = {
    "items": "Items",
    "queue": "Waiting for me",
    "engine": "Engine",
    "mix": "Task mix, % now / target",
    "runs": "Runs",
    "audit": "Audit",
}


class DashboardScreen(ComparisonScreen):
    ABOUT = (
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
        self._panels = {name: Panel(name, title) for name, title in _PANELS.items()}
        self._jobs: Text | None = None
        self._team: list[Text] = []
        self._sizes: dict[Queue, int] = {}
        self._assigned: list[team.Workload] = []

    def compose_body(self) -> ComposeResult:
        panels = self._panels
        yield self._notice
        with Horizontal(id="page"):
            yield Vertical(panels["queue"], panels["engine"], panels["items"], id="work")
            yield Vertical(panels["audit"], panels["runs"], panels["mix"])

    async def start(self) -> None:
        self.bar.set(name=f"cfgtui · {self.app_context.project.folder.name}")
        self.run_worker(self.watch_with(self._show_team, _TEAM_SECONDS))

    def show_engine(self, status: EngineStatus) -> None:
        super().show_engine(status)
        if (jobs := jobs_text(status)) != self._jobs:
            self._jobs = jobs
            hint = " · ".join(f"{key_label(f'dashboard.{id}')} {id}" for id in _ENGINE_KEYS)
            self._panels["engine"].show(jobs, subtitle=hint if status.jobs else "")

    async def reload_reports(self) -> None:
        project, compute = self.app_context.project, self.app_context.run_report
        if counted_first := self.comparison is not None:
            await self.recount()
        self._sizes = await compute(queues.queue_sizes, project.db, self.app_context.person)
        await self._show_team()

        status = await compute(project_status, project)
        notice = " ".join(
            filter(None, [self.app_context.notice, network_warning(project), next_step(status)])
        )
        self._notice.update(plain_text(notice))
        self._notice.display = bool(notice)
        self._panels["items"].show(
            items_table(status), f"Items · {pluralize(status.videos, 'video')}"
        )
        self._panels["mix"].show(mix_text(status))
        self._assigned = status.assignments
        await self._show_team()

        if len(status.runs) < 2:
            self._panels["audit"].show(Text(NEEDS_TWO_RUNS))
        elif not counted_first:
            await self.recount()
        scores = await compute(scoring.summarize_runs, self.app_context.results)
        self._panels["runs"].show(
            run_summaries_table(scores)
            if scores
            else plain_text(f"None yet. {key_label('dashboard.run')} starts one.")
        )

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        body = Group(plain_text(headline_text(audit), "bold"), groups_table(audit))
        self._panels["audit"].show(
            body, f"Audit · {comparison_title(comparison.request)}", left_out_text(audit)
        )

    async def action_annotate(self) -> None:
        await AnnotateScreen(self.app_context).replace(self)

    async def action_verify(self) -> None:
        await VerifyScreen(self.app_context).replace(self)

    async def action_disputes(self) -> None:
        await DisputesScreen(self.app_context).replace(self)

    async def action_take(self) -> None:
        app_context = self.app_context
        baseline = await app_context.run_action(
            partial(
                HumanBaseline,
                app_context.project,
                app_context.person,
                DEFAULT_BASELINE_RUN,
                verified=False,
            )
        )
        await HumanBaselineScreen(app_context, baseline).replace(self)

    async def action_tools(self) -> None:
        await ToolsScreen(self.app_context).replace(self)

    async def action_draft(self) -> None:
        await request_forms.open_draft_form(self, None)

    async def action_review(self) -> None:
        await ReviewScreen(self.app_context, await self.current_request()).replace(self)

    async def action_run(self) -> None:
        await request_forms.open_run_form(self)

    async def action_judge(self) -> None:
        await request_forms.open_judge_form(self)

    async def action_export(self) -> None:
        await request_forms.open_export_form(self)

    async def action_start(self) -> None:
        await self.app_context.run_action(control.retry, self.app_context.project)
        await self.app_context.run_action(control.resume, self.app_context.project)
        started = await self.app_context.run_action(control.start, self.app_context.project)
        self.message.say("The engine is running." if started else "No jobs of yours are waiting.")

    async def action_stop(self) -> None:
        asked = await self.app_context.run_action(control.ask_to_stop, self.app_context.project)
        self.message.say("Asked the engine to stop." if asked else "Your engine is not running.")

    async def action_pause(self) -> None:
        paused = await self.app_context.run_action(control.pause, self.app_context.project)
        resuming = f"Paused. {key_label('dashboard.start')} goes on."
        self.message.say(resuming if paused else "No job of yours is under way.")

    async def action_cancel(self) -> None:
        await request_forms.open_cancel_form(self)

    async def action_logs(self) -> None:
        lines = await self.app_context.run_action(
            control.log_tail, self.app_context.project, _LOG_LINES
        )
        page = PageScreen("The engine's log")
        page.panel.show(plain_text("\n".join(lines) or "Your engine has logged nothing yet."))
        await self.app.push_screen(page)
        page.call_after_refresh(page.panel.scroll_lines, sys.maxsize)

    async def action_back(self) -> None:
        """There is nothing behind the dashboard."""

    def action_scroll_text(self, by: int) -> None:
        self.query_one("#page").scroll_relative(y=3 * by, animate=False)

    async def _show_team(self) -> None:
        held = await self.app_context.run_action(claims.list_all, self.app_context.project.db)
        if self._sizes:
            lines = [queues_text(self._sizes), *team_text(held, self._assigned)]
            if lines != self._team:
                self._team = lines
                self._panels["queue"].show(Group(*lines))
