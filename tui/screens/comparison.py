"""What the dashboard and the review share: a pair of runs, chosen and followed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.review.comparison import (
    Comparison,
    ComparisonRequest,
    compare,
    first_pair,
    full_audit,
)
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports.full_audit import audit_document, audit_preview
from cfgtui.tui.reports.renderers.terminal import TerminalDocument
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.page import PageScreen

NEEDS_TWO_RUNS = "A comparison needs two runs. Make them with `cfgtui run` or `cfgtui import run`."


class ComparisonScreen(BaseScreen):
    """Counts are shown at once. Intervals follow from another thread, and never hold them up."""

    HAS_REPORTS = True
    comparison: Comparison | None = None
    _resampling = False
    _resampled: tuple[Comparison, Overview] | None = None

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        raise NotImplementedError

    async def current_request(self) -> ComparisonRequest:
        app_context = self.app_context
        if app_context.comparison_request is None:
            if (pair := await app_context.run_action(first_pair, app_context.project)) is None:
                raise UserError(NEEDS_TWO_RUNS)
            app_context.comparison_request = ComparisonRequest(pair)
        return app_context.comparison_request

    async def recount(self) -> None:
        app_context, choice = self.app_context, await self.current_request()
        try:
            counted = await app_context.run_report(compare, app_context.results, choice)
        except UserError as error:  # these runs lack that cost or that column
            self.message.show_error(str(error))
            app_context.comparison_request = choice = ComparisonRequest(choice.runs)
            counted = await app_context.run_report(compare, app_context.results, choice)
        if app_context.comparison_request == choice:
            self.comparison = counted
            self._show_latest()
            if not self._resampling:
                self._resampling = True
                self.run_worker(self._resample())

    async def action_pair(self) -> None:
        app_context, choice = self.app_context, await self.current_request()
        names = {
            run.name: run.name
            for run in await app_context.run_action(runs.list_all, app_context.project.db)
        }

        async def submit(values: Fields) -> str:
            app_context.comparison_request = replace(choice, runs=(values["a"], values["b"]))
            return ""

        fields = [Field("a", "A, the baseline", names), Field("b", "B", names)]
        await FormScreen(
            self, "Compare", fields, dict(zip("ab", choice.runs, strict=True)), submit, "b"
        ).open()

    async def choose(self, field: str, title: str, options: Mapping[Any, str]) -> None:
        """Change one field of what is compared."""
        choice, values = await self.current_request(), list(options)

        async def submit(typed: Fields) -> str:
            self.app_context.comparison_request = replace(
                choice, **{field: values[int(typed[field])]}
            )
            return ""

        labels = {str(number): label for number, label in enumerate(options.values())}
        now = getattr(choice, field)
        chosen = {field: str(values.index(now) if now in values else 0)}
        await FormScreen(self, title, [Field(field, title, labels)], chosen, submit).open()

    async def action_report(self) -> None:
        choice, page = await self.current_request(), PageScreen("Audit")
        now = self.comparison
        so_far = self._latest(now) if now and now.request == choice else None
        page.panel.show(TerminalDocument(audit_preview(so_far, *choice.runs)))
        await self.app.push_screen(page)

        async def fill() -> None:
            try:
                audit = await self.app_context.run_report(
                    full_audit, self.app_context.results, choice
                )
            except UserError as error:
                page.panel.show(plain_text(error))
            else:
                page.panel.show(TerminalDocument(audit_document(audit, *choice.runs)))

        page.run_worker(fill())

    async def _resample(self) -> None:
        while (now := self.comparison) and not (self._resampled and self._resampled[0] is now):
            self._resampled = (
                now,
                await self.app_context.run_statistics(now.counts.with_intervals),
            )
            self._show_latest()
        self._resampling = False

    def _show_latest(self) -> None:
        assert self.comparison
        self.show_audit(self.comparison, self._latest(self.comparison))

    def _latest(self, now: Comparison) -> Overview:
        """While a run grows, the newest counts stand beside the intervals of a moment before."""
        audit = now.counts.overview
        if self._resampled:
            then, whole = self._resampled
            if then is now:
                audit = whole
            elif then.request == now.request and audit.provisional:
                audit = replace(audit, accuracy=replace(audit.accuracy, ci=whole.accuracy.ci))
        return audit
