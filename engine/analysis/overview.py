"""An audit's overview: its counts at once, and its intervals later."""

from dataclasses import replace

from cfgtui.engine.analysis import human_marks
from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.audit_records import Overview
from cfgtui.engine.analysis.estimates import estimate
from cfgtui.engine.analysis.measures import ALL, AuditMeasures
from cfgtui.engine.analysis.pairs import Pairing


class LiveCounts:
    """It keeps only sums by video for the intervals, so that the pairs can be let go."""

    def __init__(self, pairing: Pairing, background: AuditContext) -> None:
        figures = AuditMeasures(pairing, None, brief=True)
        self._correct = figures.measures[ALL, "correct"]
        self._stated = human_marks.stated_on(pairing, background.preferences)
        self.overview = Overview(
            n=pairing.count(pairing.pairs.height),
            left_out=pairing.left_out,
            accuracy=figures.accuracy(ALL),
            mcnemar=figures.mcnemar(ALL),
            preferences=human_marks.preferred(self._stated, None),
            cost_axis=pairing.cost_axis,
            tolerance=pairing.tolerance,
            groups=figures.groups(),
            costs=figures.costs(ALL),
            provisional=background.provisional,
        )

    def with_intervals(self, seed: int = 0) -> Overview:
        """Those of the accuracy and of the preferences, as the whole audit gives them."""
        ci = estimate({ALL: self._correct}, seed)[ALL].ci
        return replace(
            self.overview,
            accuracy=replace(self.overview.accuracy, ci=ci),
            preferences=human_marks.preferred(self._stated, seed),
        )
