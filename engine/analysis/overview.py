"""An audit's overview: its counts at once, and its intervals later."""

from dataclasses import replace

from cfgtui.engine.analysis import people
from cfgtui.engine.analysis.background import Background
from cfgtui.engine.analysis.estimates import estimate
from cfgtui.engine.analysis.figures import ALL, Figures
from cfgtui.engine.analysis.pairs import Pairing
from cfgtui.engine.analysis.report import Overview


class Count:
    """It keeps only sums by video for the intervals, so that the pairs can be let go."""

    def __init__(self, pairing: Pairing, background: Background) -> None:
        figures = Figures(pairing, None, brief=True)
        self._correct = figures.measures[ALL, "correct"]
        self._stated = people.stated_on(pairing, background.preferences)
        self.overview = Overview(
            n=pairing.count(pairing.pairs.height),
            left_out=pairing.left_out,
            accuracy=figures.accuracy(ALL),
            mcnemar=figures.mcnemar(ALL),
            preferences=people.preferred(self._stated, None),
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
            preferences=people.preferred(self._stated, seed),
        )
