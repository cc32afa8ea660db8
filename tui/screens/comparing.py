"""What the dashboard and the review share: a pair of runs, chosen and followed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.analysis.report import Overview
from cfgtui.engine.workflow.comparison import Choice, Comparison, compare, first_pair, whole_audit
from cfgtui.engine.workflow.forms import Fields
from cfgtui.store import runs
from cfgtui.store.errors import UserError
from cfgtui.tui.documents.terminal import Drawn
from cfgtui.tui.reports.full_audit import audit_document, audit_preview
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.wording import plain

NEEDS_TWO_RUNS = "A comparison needs two runs. Make them with `cfgtui run` or `cfgtui import run`."


class ComparingScreen(BaseScreen):
    """Counts are shown at once. Intervals follow from another thread, and never hold them up."""

    HAS_REPORTS = True
    comparison: Comparison | None = None
    _resampling = False
    _resampled: tuple[Comparison, Overview] | None = None

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        raise NotImplementedError

    async def current_choice(self) -> Choice:
        seat = self.seat
        if seat.choice is None:
            if (pair := await seat.do(first_pair, seat.project)) is None:
                raise UserError(NEEDS_TWO_RUNS)
            seat.choice = Choice(pair)
        return seat.choice

    async def recount(self) -> None:
        seat, choice = self.seat, await self.current_choice()
        try:
            counted = await seat.compute(compare, seat.results, choice)
        except UserError as error:  # these runs lack that cost or that column
            self.message.complain(str(error))
            seat.choice = choice = Choice(choice.runs)
            counted = await seat.compute(compare, seat.results, choice)
        if seat.choice == choice:
            self.comparison = counted
            self._show_latest()
            if not self._resampling:
                self._resampling = True
                self.run_worker(self._resample())

    async def action_pair(self) -> None:
        seat, choice = self.seat, await self.current_choice()
        names = {run.name: run.name for run in await seat.do(runs.every, seat.project.db)}

        async def submit(values: Fields) -> str:
            seat.choice = replace(choice, runs=(values["a"], values["b"]))
            return ""

        fields = [Field("a", "A, the baseline", names), Field("b", "B", names)]
        await FormScreen(
            self, "Compare", fields, dict(zip("ab", choice.runs, strict=True)), submit, "b"
        ).open()

    async def choose(self, field: str, title: str, options: Mapping[Any, str]) -> None:
        """Change one field of what is compared."""
        choice, values = await self.current_choice(), list(options)

        async def submit(typed: Fields) -> str:
            self.seat.choice = replace(choice, **{field: values[int(typed[field])]})
            return ""

        labels = {str(number): label for number, label in enumerate(options.values())}
        now = getattr(choice, field)
        chosen = {field: str(values.index(now) if now in values else 0)}
        await FormScreen(self, title, [Field(field, title, labels)], chosen, submit).open()

    async def action_report(self) -> None:
        choice, page = await self.current_choice(), PageScreen("Audit")
        now = self.comparison
        so_far = self._latest(now) if now and now.choice == choice else None
        page.panel.show(Drawn(audit_preview(so_far, *choice.runs)))
        await self.app.push_screen(page)

        async def fill() -> None:
            try:
                audit = await self.seat.compute(whole_audit, self.seat.results, choice)
            except UserError as error:
                page.panel.show(plain(error))
            else:
                page.panel.show(Drawn(audit_document(audit, *choice.runs)))

        page.run_worker(fill())

    async def _resample(self) -> None:
        while (now := self.comparison) and not (self._resampled and self._resampled[0] is now):
            self._resampled = (now, await self.seat.resample(now.counted.with_intervals))
            self._show_latest()
        self._resampling = False

    def _show_latest(self) -> None:
        assert self.comparison
        self.show_audit(self.comparison, self._latest(self.comparison))

    def _latest(self, now: Comparison) -> Overview:
        """While a run grows, the newest counts stand beside the intervals of a moment before."""
        audit = now.counted.overview
        if self._resampled:
            then, whole = self._resampled
            if then is now:
                audit = whole
            elif then.choice == now.choice and audit.provisional:
                audit = replace(audit, accuracy=replace(audit.accuracy, ci=whole.accuracy.ci))
        return audit
