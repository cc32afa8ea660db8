"""Measure how often corrected intervals, rank intervals and `failures` tell the truth.

Each is simulated with effects of whole videos. With `--data FOLDER`, the first two are also
measured on EVOUNA's `judge/evouna/nq_verdicts.csv` and MMLU-Redux's
`items/mmlu-redux/even_rows.csv` in that folder.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.simulated import equal_systems, results_table
from cfgtui.engine.analysis.correction import correct_difference
from cfgtui.engine.analysis.pairs import SIDES, Pairing, pair_results
from cfgtui.engine.analysis.ranking import rank_runs
from cfgtui.engine.analysis.weaknesses import Feature, find_weaknesses

_VIDEOS = 300
_TRIALS = 1000
_FALSE_ACCEPTS = (0.10, 0.15)
"""The shares of A's and of B's wrong answers that the judge calls right."""
_FALSE_REJECTS = 0.05
_MARKED_PAIRS = 200


def judged_table(videos: np.ndarray, run: str, judge: object, people: object) -> pl.DataFrame:
    """Return a run's open answers, with the judge's verdict and people's on every one."""
    table = results_table(videos, run, correct=judge, judged_correct=judge, human_correct=people)
    return table.with_columns(
        pl.col("human_correct").cast(pl.Float64),
        human_score=pl.lit(None, pl.Float64),
        closed=False,
        judged_by=pl.lit("judge"),
    )


def leaning_judge(random: np.random.Generator, video_count: int) -> Pairing:
    """Pair two equally good systems, whose judge forgives B more than A."""
    sides = []
    systems = equal_systems(random, video_count, 1, 0)
    for side, table, false_accepts in zip(SIDES, systems, _FALSE_ACCEPTS, strict=True):
        truth = table["correct"].to_numpy()
        judge = random.random(len(truth)) < np.where(truth, 1 - _FALSE_REJECTS, false_accepts)
        sides.append(judged_table(table["video_name"].to_numpy(), side, judge, truth))
    return pair_results(*sides)


def with_marked_pairs(pairing: Pairing, count: int, random: np.random.Generator) -> Pairing:
    """Keep people's verdicts on both answers to so many random questions, and drop the others."""
    is_marked = pl.Series(random.permutation(pairing.pairs.height) < count)
    marks = pl.when(is_marked).then(pl.col("a.human_correct", "b.human_correct"))
    return replace(pairing, pairs=pairing.pairs.with_columns(marks))


def corrected_coverage(trials: int, mark_counts: tuple[int, ...]) -> dict[int, float]:
    """Return, for each number of marks, the share of intervals that hold the true difference, 0."""
    random = np.random.default_rng(0)
    covered: Counter[int] = Counter()
    for _ in range(trials):
        pairing = leaning_judge(random, _VIDEOS)
        for marks in mark_counts:
            marked = with_marked_pairs(pairing, marks // 2, random)
            low, high = correct_difference(marked, "accuracy").ci
            covered[marks] += low <= 0 <= high
    return {marks: covered[marks] / trials for marks in mark_counts}


def evouna_coverage(path: Path, trials: int) -> dict[tuple[str, str], tuple[float, float]]:
    """Return each two systems' coverage, and their mean width over that of the marks alone."""
    from scipy.stats import sem, t

    random = np.random.default_rng(0)
    tables = {}
    for (system,), rows in pl.read_csv(path).sort("system", "question_key").group_by("system"):
        verdicts = (rows[name].cast(pl.Boolean) for name in ("correct", "human_correct"))
        tables[system] = judged_table(rows["question_key"].to_numpy(), system, *verdicts)
    difference = pl.col("b.human_correct") - pl.col("a.human_correct")
    figures = {}
    for a, b in combinations(sorted(tables), 2):
        pairing = pair_results(tables[a], tables[b])
        truth = pairing.pairs.select(difference.mean()).item()
        covered = width = width_alone = 0.0
        for _ in range(trials):
            marked = with_marked_pairs(pairing, _MARKED_PAIRS, random)
            low, high = correct_difference(marked, "accuracy").ci
            covered += low <= truth <= high
            width += high - low
            differences = marked.pairs.select(difference.drop_nulls()).to_series()
            width_alone += 2 * t.ppf(0.975, _MARKED_PAIRS - 1) * sem(differences)
        figures[a, b] = (covered / trials, width / width_alone)
    return figures


def _ranked_table(videos: np.ndarray, correct: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(
        {"question_key": np.arange(len(videos)), "cluster": videos, "correct": correct}
    )


def rank_coverage(trials: int) -> float:
    """Return the share of trials in which all of eight close systems' true ranks are covered."""
    random = np.random.default_rng(0)
    covered = 0
    for trial in range(trials):
        videos = np.repeat(range(120), random.integers(2, 29, 120))
        ease = random.normal(0.3, 1, len(videos))
        tables = {}
        for rank in range(1, 9):
            suits = random.normal(-0.01 * rank, 0.8, 120)[videos]
            correct = ease + suits + random.logistic(size=len(videos)) > 0
            tables[str(rank)] = _ranked_table(videos, correct)
        standings = rank_runs(tables, trial).items()
        covered += all(run.rank[0] <= int(rank) <= run.rank[1] for rank, run in standings)
    return covered / trials


def separated_pairs(path: Path) -> int:
    """Count the pairs of MMLU-Redux's 14 models of which one surely beats the other."""
    rows = pl.read_csv(path)
    key = rows["groundtruth_answer"].replace_strict(dict(enumerate("ABCD")))
    tables = {
        model: _ranked_table(np.arange(rows.height), rows[model].eq_missing(key).to_numpy())
        for model in rows.columns[4:]
    }
    return sum(len(run.beats) for run in rank_runs(tables, 0).values())


def false_findings(trials: int) -> float:
    """Return the share of runs with no weakness for which `failures` reports one.

    Some videos are hard, and a video's questions share words, which invites false findings.
    """
    random = np.random.default_rng(0)
    alarms = 0
    for trial in range(trials):
        videos = np.repeat(range(100), random.integers(2, 16, 100))
        failed = random.normal(0, 1, 100)[videos] + random.logistic(size=len(videos)) > 0.5
        topics = random.zipf(1.5, (100, 3))[videos]
        words = np.hstack([-topics, random.zipf(1.3, (len(videos), 8))])
        features = [{Feature("question", str(word)) for word in row} for row in words]
        tasks = random.choice(["FAU", "TR", "CR"], len(videos))
        alarms += bool(find_weaknesses(failed.astype(float), features, tasks, videos, trial))
    return alarms / trials


def main() -> None:
    """Print each share."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    for marks, share in corrected_coverage(_TRIALS, (100, 400, 1000)).items():
        print(f"the corrected interval covers with {marks:,} marks: {share:.1%}")
    print(f"all ranks are covered at once: {rank_coverage(_TRIALS):.1%}")
    print(f"`failures` finds a weakness where there is none: {false_findings(_TRIALS):.1%}")
    if data:
        figures = evouna_coverage(data / "judge/evouna/nq_verdicts.csv", _TRIALS)
        for (a, b), (share, width) in figures.items():
            print(f"EVOUNA, {a} and {b}: covers {share:.1%}, {width:.2f} as wide as marks alone")
        separated = separated_pairs(data / "items/mmlu-redux/even_rows.csv")
        print(f"MMLU-Redux: {separated} of 91 pairs of models are separated")


if __name__ == "__main__":
    main()
