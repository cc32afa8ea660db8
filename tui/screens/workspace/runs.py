"""The Runs tab: the leaderboard, with what each run was."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.console import Group
from textual.binding import BindingType

from cfgtui.engine.analysis.score_records import RunSummary
from cfgtui.engine.review.comparison import ComparisonRequest
from cfgtui.engine.services.run_list import describe_run, list_runs
from cfgtui.engine.services.scores import summarize_runs
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.runs import Run
from cfgtui.tui.app_context import AppContext, Tab
from cfgtui.tui.formatting import format_counts, plain_text
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports.scores import format_figure, ranking_key, summary_notes
from cfgtui.tui.reports.tables import labelled_rows
from cfgtui.tui.screens import request_forms
from cfgtui.tui.screens.commands import open_command, run_command
from cfgtui.tui.screens.menu import Entries, open_menu
from cfgtui.tui.screens.review import ReviewScreen
from cfgtui.tui.screens.workspace.short_table import ShortTableScreen
from cfgtui.tui.widgets.table import Cell, Column, Row


class RunsScreen(ShortTableScreen):
    """The runs are listed at once, and their figures follow."""

    TAB = Tab.RUNS
    TABLE_TITLE = "Runs"
    DESCRIPTION = (
        "Closed and open are means over tasks, and right is the percentage of scored questions. "
        "Each run is scored on its own questions here; `score` ranks them on shared ones. Select "
        "two runs to review or audit them. The first that you select is A, the baseline."
    )
    NEW_COMMANDS = ("run", "sweep", "import run", "judge", "finetune", "runs restore")
    COLUMNS = (
        Column("name", "run", 12, stretch=2),
        Column("closed", "closed", 6, is_number=True),
        Column("open", "open", 5, is_number=True),
        Column("accuracy", "right", 6, is_number=True),
        Column("n", "scored", 7, is_number=True),
        Column("model", "model", 14, stretch=3),
        Column("frames", "frames", 10, optional=1),
        Column("judge", "judge", 12, stretch=2, optional=2),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("dashboard.review", "review", "review"),
        bind("dashboard.report", "report", "audit"),
        bind("dashboard.judge", "judge", "judge"),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self._summaries: dict[str, RunSummary] = {}

    async def read_rows(self) -> Sequence[Row]:
        """List the runs, the best first once their figures are known."""
        runs = await self.app_context.run_listing(list_runs, self.app_context.project)
        summaries = self._summaries
        runs.sort(key=lambda run: ranking_key(summaries.get(run.name)), reverse=True)
        return [_row(run, summaries.get(run.name)) for run in runs]

    async def reload_reports(self) -> None:
        """Count the runs' results again."""
        self._summaries = await self.app_context.run_report(
            summarize_runs, self.app_context.project
        )
        await super().reload_reports()

    async def show_preview(self, row: Row | None) -> None:
        """Show the run's settings, its counts and any warning."""
        if row is None:
            self.preview.show("", "")
            return
        run: Run = row.record
        facts = {"system": run.system, **vars(describe_run(run))}
        notes = []
        if summary := self._summaries.get(run.name):
            facts["results"] = format_counts(
                {str(status): n for status, n in summary.counts.items()}
            )
            notes = summary_notes({run.name: summary})
        lines = labelled_rows([(name, plain_text(text)) for name, text in facts.items() if text])
        self.preview.show(Group(lines, *notes), run.name, subject=run.name)

    async def current_request(self) -> ComparisonRequest:
        """Compare the two selected runs, if there is a selection."""
        names = [str(key) for key in self.state.selected]
        if len(names) == 2:
            self.app_context.comparison_request = ComparisonRequest((names[0], names[1]))
        elif names:
            raise UserError(f"Select exactly two runs with {key_label('table.select')}.")
        return await super().current_request()

    async def action_judge(self) -> None:
        """Open the form that has a model judge the current run."""
        await request_forms.open_judge_form(self, self.require_row().record.name)

    async def actions(self) -> tuple[str, Entries]:
        """Offer the reports and the jobs that take these runs."""
        names = [row.record.name for row in await self.chosen_rows()]
        ask, run = partial(partial, open_command, self), partial(partial, run_command, self)
        entries = {"score, with intervals": run("score", names=names)}
        if len(names) <= 2:
            pair = {"run": names[:1], "other": names[1:]}
            entries |= {
                "failures": run("failures", **pair),
                "failures, with modes by a model": ask("failures", **pair),
                "review the examples of a failure mode": partial(self._choose_examples, names),
            }
        if len(names) == 1:
            entries |= {
                "go on with its questions": run("run", name=names, detach=["yes"]),
                "show all its settings": run("runs show", name=names),
                "rename": ask("runs rename", name=names),
            }
        if len(names) == 2:
            entries |= {
                "review side by side": partial(self.run_action, "review"),
                "audit": partial(self.run_action, "report"),
                "audit, with options or into files": ask("audit", a=names[:1], b=names[1:]),
            }
        return ", ".join(names), entries | {
            "judge": ask("judge", names=names),
            "calibration of the judge": run("calibration", names=names),
            "replies that gave no answer": run("replies", names=names),
            "archive": ask("runs archive", names=names),
        }

    async def _choose_examples(self, names: list[str]) -> None:
        async def review(mode: str) -> None:
            request = ComparisonRequest((names[0], names[-1]), search=mode)
            await ReviewScreen(self.app_context, request).replace(self)

        modes = self.app_context.project.settings.failure_modes
        await open_menu(self, "Failure mode", {mode: partial(review, mode) for mode in modes})


def _row(run: Run, summary: RunSummary | None) -> Row:
    description = describe_run(run)
    cells = {
        "name": Cell(f"! {run.name}", "yellow")
        if summary and summary.caveat
        else Cell(run.name, "bold"),
        "model": Cell(_short_name(description.model) or f"from {description.source}"),
        "frames": Cell(description.frames or ""),
        "judge": Cell(_short_name(description.judge)),
    }
    if summary:
        cells["n"] = Cell(f"{summary.n:,}", value=summary.n)
        for name in ("closed", "open", "accuracy"):
            if (figure := getattr(summary, name)) is not None:
                cells[name] = Cell(format_figure(name, figure), "cyan", figure)
    return Row(run.name, cells, run)


def _short_name(model: str | None) -> str:
    return (model or "").rpartition("/")[2]
