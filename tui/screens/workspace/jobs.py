"""The Jobs tab: what the engines are doing, with the log."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.console import Group
from textual.binding import BindingType

from cfgtui.engine.services import engine_control
from cfgtui.engine.services.status import EngineStatus, engine_status
from cfgtui.store.errors import UserError
from cfgtui.store.job_queue.jobs import JobProgress
from cfgtui.tui.app_context import Tab
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.jobs import job_name, job_state, jobs_text, pace_labels
from cfgtui.tui.reports.status import progress_bar
from cfgtui.tui.screens.commands import run_command
from cfgtui.tui.screens.menu import Entries
from cfgtui.tui.screens.workspace.short_table import ShortTableScreen
from cfgtui.tui.widgets.table import Cell, Column, Row

_STYLE_BY_STATE = {
    "running": "green",
    "waiting": "",
    "stopped": "yellow",
    "paused": "yellow",
    "failed": "red",
    "cancelled": "dim",
    "done": "dim",
}
"""In the order of the rows."""
_FOLD = "finished"
_BAR_WIDTH = 10
_LOG_LINES = 100


class JobsScreen(ShortTableScreen):
    """Running jobs come first, and finished ones are folded into one row."""

    TAB = Tab.JOBS
    TABLE_TITLE = "Jobs"
    DESCRIPTION = "Everyone's jobs, beside your engine's log. You can control only your own."
    NEW_COMMANDS = (
        *(
            "run",
            "sweep",
            "judge",
            "draft captions",
            "draft qa",
            "filter",
            "finetune",
            "tools synthesize",
        ),
    )
    COLUMNS = (
        Column("job", "job", 18, stretch=3),
        Column("state", "state", 9),
        Column("bar", "progress", _BAR_WIDTH, optional=2),
        Column("done", "done", 11, is_number=True),
        Column("pace", "pace", 12, stretch=3, optional=1),
        Column("account", "account", 8, optional=3),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("dashboard.new", "new", "start a job"),
        bind("dashboard.start", "start", "go on"),
        bind("dashboard.pause", "pause", "pause"),
        bind("dashboard.cancel", "cancel", "cancel"),
    ]

    _is_folded = True

    async def read_rows(self) -> Sequence[Row]:
        """List the jobs by state."""
        status = await self.app_context.run_listing(engine_status, self.app_context.project)
        order = list(_STYLE_BY_STATE)
        jobs = sorted(status.jobs, key=lambda job: order.index(job_state(job, status)))
        finished = [job for job in jobs if job_state(job, status) in ("done", "cancelled")]
        rows = [_row(job, status) for job in jobs if job not in finished]
        if finished:
            label = f"{'▹' if self._is_folded else '▿'} {pluralize(len(finished), 'finished job')}"
            rows.append(Row(_FOLD, {"job": Cell(label, "dim")}, EngineStatus([], finished)))
        return rows if self._is_folded else rows + [_row(job, status) for job in finished]

    def show_engine(self, status: EngineStatus) -> None:
        """Follow the engines, which can end without a commit."""
        super().show_engine(status)
        self.run_worker(self.reload_reports(), group="jobs", exclusive=True)

    async def show_preview(self, row: Row | None) -> None:
        """Show the job in full, below the end of the log."""
        context = self.app_context
        lines = await context.run_listing(engine_control.log_tail, context.project, _LOG_LINES)
        log = plain_text("\n".join(lines) or "Your engine has logged nothing yet.", "dim")
        self.preview.show(Group(log, "", jobs_text(row.record) if row else ""), "Your engine's log")
        self.preview.scroll_lines(sys.maxsize)

    async def open_row(self, row: Row) -> None:
        """Fold or unfold the finished jobs, or offer what can be done to a job."""
        if row.key != _FOLD:
            await self.action_act()
            return
        self._is_folded = not self._is_folded
        await self.reload_reports()

    async def actions(self) -> tuple[str, Entries]:
        """Offer to control the jobs of the current row's run, or all of one's own."""
        row = self.require_row()
        job: JobProgress = row.record.jobs[0]
        if row.key == _FOLD or not engine_control.is_mine(job):
            raise UserError("Choose a job of your own.")
        title = f"Your jobs on {job.run}" if job.run else "All your jobs"
        return title, {
            verb: partial(run_command, self, f"engine {verb}", run=[job.run] if job.run else [])
            for verb in ("pause", "resume", "retry", "cancel")
        }


def _row(job: JobProgress, status: EngineStatus) -> Row:
    state = job_state(job, status)
    share = job.done / job.total if job.total else 0
    cells = {
        "job": Cell(job_name(job.kind, job.run)),
        "state": Cell(state, _STYLE_BY_STATE[state]),
        "bar": Cell(progress_bar([job.done], job.total, _BAR_WIDTH).plain, "cyan", share),
        "done": Cell(f"{job.done:,}/{job.total:,}", value=job.done),
        "pace": Cell(job.error, "red") if job.error else Cell(" · ".join(pace_labels(job))),
        "account": Cell(job.account),
    }
    return Row((job.account, job.kind, job.run), cells, EngineStatus(status.engines, [job]))
