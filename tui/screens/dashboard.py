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

from cfgtui.engine import results
from cfgtui.engine.analysis.report import Overview
from cfgtui.engine.jobs import control
from cfgtui.engine.projects import network_warning
from cfgtui.engine.status import EngineStatus, project_status
from cfgtui.engine.workflow import queues, team
from cfgtui.engine.workflow.comparison import Comparison
from cfgtui.engine.workflow.exam import USUAL_RUN, Exam
from cfgtui.store import claims
from cfgtui.store.assignments import Queue
from cfgtui.tui.keys import bind, shown
from cfgtui.tui.reports.audit import choice_name, groups_table, headline, left_out
from cfgtui.tui.reports.jobs import jobs_text
from cfgtui.tui.reports.scores import standings_table
from cfgtui.tui.reports.status import (
    items_table,
    mix_text,
    next_step,
    queues_text,
    team_text,
)
from cfgtui.tui.screens import launch
from cfgtui.tui.screens.annotate import AnnotateScreen, DisputesScreen, VerifyScreen
from cfgtui.tui.screens.comparing import NEEDS_TWO_RUNS, ComparingScreen
from cfgtui.tui.screens.exam import ExamScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.screens.review import ReviewScreen
from cfgtui.tui.screens.tools import ToolsScreen
from cfgtui.tui.seat import Seat
from cfgtui.tui.widgets.panel import Panel
from cfgtui.tui.wording import counted, plain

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


class DashboardScreen(ComparingScreen):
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

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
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
        self.bar.set(name=f"cfgtui · {self.seat.project.folder.name}")
        self.run_worker(self.watch_with(self._show_team, _TEAM_SECONDS))

    def show_engine(self, status: EngineStatus) -> None:
        super().show_engine(status)
        if (jobs := jobs_text(status)) != self._jobs:
            self._jobs = jobs
            hint = " · ".join(f"{shown(f'dashboard.{id}')} {id}" for id in _ENGINE_KEYS)
            self._panels["engine"].show(jobs, subtitle=hint if status.jobs else "")

    async def reload_reports(self) -> None:
        project, compute = self.seat.project, self.seat.compute
        if counted_first := self.comparison is not None:
            await self.recount()
        self._sizes = await compute(queues.sizes, project.db, self.seat.person)
        await self._show_team()

        status = await compute(project_status, project)
        notice = " ".join(
            filter(None, [self.seat.notice, network_warning(project), next_step(status)])
        )
        self._notice.update(plain(notice))
        self._notice.display = bool(notice)
        self._panels["items"].show(
            items_table(status), f"Items · {counted(status.videos, 'video')}"
        )
        self._panels["mix"].show(mix_text(status))
        self._assigned = status.assignments
        await self._show_team()

        if len(status.runs) < 2:
            self._panels["audit"].show(Text(NEEDS_TWO_RUNS))
        elif not counted_first:
            await self.recount()
        scores = await compute(results.standings, self.seat.results)
        self._panels["runs"].show(
            standings_table(scores)
            if scores
            else plain(f"None yet. {shown('dashboard.run')} starts one.")
        )

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        body = Group(plain(headline(audit), "bold"), groups_table(audit))
        self._panels["audit"].show(
            body, f"Audit · {choice_name(comparison.choice)}", left_out(audit)
        )

    async def action_annotate(self) -> None:
        await AnnotateScreen(self.seat).replace(self)

    async def action_verify(self) -> None:
        await VerifyScreen(self.seat).replace(self)

    async def action_disputes(self) -> None:
        await DisputesScreen(self.seat).replace(self)

    async def action_take(self) -> None:
        seat = self.seat
        exam = await seat.do(partial(Exam, seat.project, seat.person, USUAL_RUN, verified=False))
        await ExamScreen(seat, exam).replace(self)

    async def action_tools(self) -> None:
        await ToolsScreen(self.seat).replace(self)

    async def action_draft(self) -> None:
        await launch.ask_to_draft(self, None)

    async def action_review(self) -> None:
        await ReviewScreen(self.seat, await self.current_choice()).replace(self)

    async def action_run(self) -> None:
        await launch.ask_to_run(self)

    async def action_judge(self) -> None:
        await launch.ask_to_judge(self)

    async def action_export(self) -> None:
        await launch.ask_to_export(self)

    async def action_start(self) -> None:
        await self.seat.do(control.retry, self.seat.project)
        await self.seat.do(control.resume, self.seat.project)
        started = await self.seat.do(control.start, self.seat.project)
        self.message.say("The engine is running." if started else "No jobs of yours are waiting.")

    async def action_stop(self) -> None:
        asked = await self.seat.do(control.ask_to_stop, self.seat.project)
        self.message.say("Asked the engine to stop." if asked else "Your engine is not running.")

    async def action_pause(self) -> None:
        paused = await self.seat.do(control.pause, self.seat.project)
        resuming = f"Paused. {shown('dashboard.start')} goes on."
        self.message.say(resuming if paused else "No job of yours is under way.")

    async def action_cancel(self) -> None:
        await launch.ask_to_cancel(self)

    async def action_logs(self) -> None:
        lines = await self.seat.do(control.log_tail, self.seat.project, _LOG_LINES)
        page = PageScreen("The engine's log")
        page.panel.show(plain("\n".join(lines) or "Your engine has logged nothing yet."))
        await self.app.push_screen(page)
        page.call_after_refresh(page.panel.scroll_lines, sys.maxsize)

    async def action_back(self) -> None:
        """There is nothing behind the dashboard."""

    def action_scroll_text(self, by: int) -> None:
        self.query_one("#page").scroll_relative(y=3 * by, animate=False)

    async def _show_team(self) -> None:
        held = await self.seat.do(claims.every, self.seat.project.db)
        if self._sizes:
            lines = [queues_text(self._sizes), *team_text(held, self._assigned)]
            if lines != self._team:
                self._team = lines
                self._panels["queue"].show(Group(*lines))
