"""How often the audit errs where there is no true difference. The goals are 93 to 97%, and 5%."""

from collections import Counter

import numpy as np

from benchmarks.simulated import equal_systems
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import pair_results

VIDEOS = 120
RUN_EFFECT = 0.2


def simulate(trials: int, repeats: int) -> dict[str, float]:
    random, counts = np.random.default_rng(repeats), Counter[str]()
    for trial in range(trials):
        sides = equal_systems(random, VIDEOS, repeats, RUN_EFFECT * (repeats > 1))
        report = audit_pairs(pair_results(*sides), seed=trial)
        accuracy, tests = report.accuracy, report.mcnemar
        counts["clustered interval covers"] += accuracy.ci[0] <= 0 <= accuracy.ci[1]
        counts["unclustered covers"] += (
            accuracy.ci_unclustered[0] <= 0 <= accuracy.ci_unclustered[1]
        )
        counts["clustered test rejects"] += tests.p_clustered < 0.05
        counts["McNemar rejects"] += tests.p < 0.05
    return {name: count / trials for name, count in counts.items()}


def main() -> None:
    for repeats in (1, 3):
        shares = ", ".join(f"{k} {share:.1%}" for k, share in simulate(2000, repeats).items())
        print(f"{repeats} a side: {shares}")


if __name__ == "__main__":
    main()
