"""The live overview of an audit: its counts at once, and its intervals later."""

from dataclasses import replace

from cfgtui.engine.analysis import correction, human_marks
from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.analysis.estimates import estimate
from cfgtui.engine.analysis.measures import ALL_PAIRS, AuditMeasures
from cfgtui.engine.analysis.pairs import Pairing


class LiveCounts:
    """Computes an `overview` with no resampling, and keeps the sums that its intervals need."""

    def __init__(self, pairing: Pairing, context: AuditContext) -> None:
        measures = AuditMeasures(pairing, seed=None, overview_only=True)
        self._accuracy_measure = measures.accuracy_measure
        self._preferences = human_marks.find_preferences(pairing, context.preferences)
        self.overview = Overview(
            n=pairing.to_questions(pairing.pairs.height),
            left_out=pairing.left_out,
            accuracy=measures.accuracy(ALL_PAIRS),
            mcnemar=measures.mcnemar(ALL_PAIRS),
            preferences=human_marks.summarize_preferences(self._preferences, seed=None),
            cost_axis=pairing.cost_axis,
            tolerance=pairing.tolerance,
            groups=measures.groups(),
            costs=measures.costs(ALL_PAIRS),
            provisional=context.provisional,
            blind_marks=correction.count_marks(pairing),
            corrected=correction.correct_difference(pairing, "accuracy"),
        )

    def with_intervals(self, seed: int = 0) -> Overview:
        """Return the overview with the full audit's intervals and its clustered test."""
        accuracy = estimate({ALL_PAIRS: self._accuracy_measure}, seed, [ALL_PAIRS])[ALL_PAIRS]
        return replace(
            self.overview,
            accuracy=replace(self.overview.accuracy, ci=accuracy.ci),
            mcnemar=replace(self.overview.mcnemar, p_clustered=accuracy.p),
            preferences=human_marks.summarize_preferences(self._preferences, seed),
        )
