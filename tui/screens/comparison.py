"""What the workspace and the review share: a comparison of two runs that is kept live."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.review.audit_process import audit_in_background
from cfgtui.engine.review.comparison import Comparison, ComparisonRequest, compare, run_names
from cfgtui.store.errors import UserError
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports.full_audit import audit_document, audit_preview
from cfgtui.tui.reports.renderers.terminal import TerminalDocument
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.page import PageScreen

NEEDS_TWO_RUNS = "A comparison needs two runs. Make them with `cfgtui run` or `cfgtui import run`."


class ComparisonScreen(BaseScreen):
    """A screen with live counts. Intervals follow from another thread, and never hold them up."""

    HAS_REPORTS = True
    comparison: Comparison | None = None
    _is_resampling = False
    _resampled: Comparison | None = None
    """The latest comparison whose intervals are known."""
    _resampled_overview: Overview | None = None

    def show_audit(self, comparison: Comparison, audit: Overview) -> None:
        """Draw the counts, and the intervals if `audit` has them yet."""
        raise NotImplementedError

    async def current_request(self) -> ComparisonRequest:
        """Return what is being compared. To begin with, that is the project's first two runs."""
        app_context = self.app_context
        if app_context.comparison_request is None:
            names = await app_context.run_action(run_names, app_context.project)
            if len(names) < 2:
                raise UserError(NEEDS_TWO_RUNS)
            app_context.comparison_request = ComparisonRequest((names[0], names[1]))
        return app_context.comparison_request

    async def recount(self) -> None:
        """Count the pairs again and show them, and then begin on their intervals."""
        app_context = self.app_context
        request = await self.current_request()
        try:
            comparison = await app_context.run_comparison(compare, app_context.results, request)
        except UserError as error:  # These runs lack the chosen cost or column.
            self.message.show_error(str(error))
            request = ComparisonRequest(request.runs)
            app_context.comparison_request = request
            comparison = await app_context.run_comparison(compare, app_context.results, request)
        if app_context.comparison_request != request:
            return  # The person chose something else while this was being counted.
        self.comparison = comparison
        self.show_audit(comparison, self._best_overview(comparison))
        if not self._is_resampling:
            self._is_resampling = True
            self.run_worker(self._resample_until_current())

    async def action_pair(self) -> None:
        """Ask which two runs to compare."""
        app_context = self.app_context
        request = await self.current_request()
        names = await app_context.run_action(run_names, app_context.project)

        async def submit(values: Fields) -> str:
            app_context.comparison_request = replace(request, runs=(values["a"], values["b"]))
            return ""

        choices = {name: name for name in names}
        fields = [Field("a", "A, the baseline", choices), Field("b", "B", choices)]
        current = {"a": request.runs[0], "b": request.runs[1]}
        await FormScreen(self, "Compare", fields, current, submit, "b").open()

    async def ask_to_change(self, field: str, title: str, labels: Mapping[Any, str]) -> None:
        """Ask for a new value of one field of the request. `labels` names each possible value."""
        request = await self.current_request()
        values = list(labels)

        # A form holds only text, so a value goes into it as its position in the list.
        async def submit(form_values: Fields) -> str:
            new_value = values[int(form_values[field])]
            self.app_context.comparison_request = replace(request, **{field: new_value})
            return ""

        choices = {str(position): labels[value] for position, value in enumerate(values)}
        current = getattr(request, field)
        position = values.index(current) if current in values else 0
        fields = [Field(field, title, choices)]
        await FormScreen(self, title, fields, {field: str(position)}, submit).open()

    async def action_report(self) -> None:
        """Open the audit page on the live counts, and fill it in when the full audit is ready."""
        request = await self.current_request()
        overview = None
        if self.comparison and self.comparison.request == request:
            overview = self._best_overview(self.comparison)
        page = PageScreen("Audit")
        page.panel.show(TerminalDocument(audit_preview(overview, *request.runs)))
        await self.app.push_screen(page)

        async def show_full_audit() -> None:
            try:
                audit = await audit_in_background(self.app_context.project, request)
            except UserError as error:
                page.panel.show(plain_text(error))
            else:
                page.panel.show(
                    TerminalDocument(audit_document(audit, *request.runs, request.within))
                )

        page.run_worker(show_full_audit())  # Closing the page cancels it.

    async def _resample_until_current(self) -> None:
        while self.comparison and self._resampled is not self.comparison:
            comparison = self.comparison
            overview = await self.app_context.run_statistics(comparison.counts.with_intervals)
            self._resampled = comparison
            self._resampled_overview = overview
            self.show_audit(self.comparison, self._best_overview(self.comparison))
        self._is_resampling = False

    def _best_overview(self, comparison: Comparison) -> Overview:
        """While a run grows, its newest counts stand beside the interval of a moment before."""
        counts = comparison.counts.overview
        if self._resampled is None or self._resampled_overview is None:
            return counts
        if self._resampled is comparison:
            return self._resampled_overview
        if self._resampled.request == comparison.request and counts.provisional:
            earlier = self._resampled_overview
            accuracy = replace(counts.accuracy, ci=earlier.accuracy.ci)
            return replace(counts, accuracy=accuracy, mcnemar=earlier.mcnemar)
        return counts
