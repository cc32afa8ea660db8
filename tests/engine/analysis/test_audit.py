import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap
from statsmodels.stats.contingency_tables import mcnemar

from cfgtui.engine.analysis import inference
from tests.support.projects import SHARED, needs_shared, write_json


@pytest.fixture
def audit(cli, tmp_path):
    """Audit two lists of rows, as files and with no project."""

    def run(a, b, *options, status=0):
        for name, rows in (("a", a), ("b", b)):
            keyed = [{"question_key": f"q{n}"} | row for n, row in enumerate(rows)]
            write_json(tmp_path / f"{name}.json", keyed)
        finished = cli("audit", "a.json", "b.json", "--json", *options, status=status)
        return finished.err if status else finished.json

    return run


def sides(both, fixed, broken, neither):
    pairs = [(1, 1)] * both + [(0, 1)] * fixed + [(1, 0)] * broken + [(0, 0)] * neither
    return [[{"correct": pair[side]} for pair in pairs] for side in (0, 1)]


def groups(report):
    return {(group["both_right"], group["cost"]): group["n"] for group in report["groups"]}


def test_the_published_counts_give_the_published_figures(audit, cli):
    report = audit(*sides(698, 188, 90, 328))
    assert f"{report['mcnemar']['p']:.2e}" == "4.16e-09"
    assert report["outcomes"] == {"both_right": 698, "fixed": 188, "broken": 90, "both_wrong": 328}
    accuracy = report["accuracy"]
    assert (round(accuracy["a"], 4), round(accuracy["b"], 4)) == (0.6043, 0.6794)
    assert accuracy["ci_unclustered"] == pytest.approx([0.050, 0.100], abs=0.002)
    assert "p = 4.16e-9" in cli("audit", "a.json", "b.json").out


@given(st.integers(0, 400), st.integers(0, 400))
def test_mcnemar_agrees_with_statsmodels(fixed, broken):
    theirs = mcnemar([[0, fixed], [broken, 0]], exact=True).pvalue
    assert inference.mcnemar_p(fixed, broken) == pytest.approx(theirs)


def test_the_interval_resamples_whole_videos_as_scipy_does(audit):
    random = np.random.default_rng(1)
    sizes, gains = random.integers(4, 20, 60), random.choice([-1, 0, 1, 1], 60)
    a, b = (
        [
            {"video_name": f"v{video}", "correct": int(gains[video] == sign)}
            for video in np.repeat(range(60), sizes)
        ]
        for sign in (-1, 1)
    )
    report = audit(a, b)
    theirs = bootstrap(
        (gains * sizes, sizes),
        lambda gain, size, axis: gain.sum(axis) / size.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    accuracy = report["accuracy"]
    assert accuracy["ci"] == pytest.approx(list(theirs), abs=0.015)
    assert np.ptp(accuracy["ci"]) > 2.5 * np.ptp(accuracy["ci_unclustered"])
    assert report["mcnemar"]["p_clustered"] > 100 * report["mcnemar"]["p"]
    assert audit(a, b) == report
    assert audit(a, b, "--seed", 1)["accuracy"]["ci"] != accuracy["ci"]


def test_the_six_groups_split_by_outcome_and_tool_calls(audit):
    a, b = sides(3, 2, 1, 1)
    for row, calls in zip(b, [1, 2, 3, 1, 1, 1, 3], strict=True):
        row |= {"tool_calls": calls}
    report = audit([row | {"tool_calls": 2} for row in a], b)
    assert list(groups(report).values()) == [1, 1, 1, 3, 0, 1]
    assert (report["groups"][3]["fixed"], report["groups"][3]["broken"]) == (2, 1)
    assert report["costs"]["tool_calls"]["change"] == pytest.approx(12 / 14 - 1)


def test_without_tool_calls_the_axis_is_tokens_within_a_tolerance(audit):
    a, b = ([{"correct": 1, "tokens": n} for n in each] for each in ([100] * 3, [104, 120, None]))
    report = audit(a, b)
    assert report["cost_axis"] == "tokens"
    assert [groups(report)[True, cost] for cost in ("same", "more", "unknown")] == [1, 1, 1]
    assert groups(audit(a, b, "--tolerance", 0))[True, "more"] == 2


def test_errors_unscored_and_unpaired_rows_are_counted_and_stay_out_of_the_costs(audit):
    a = [{"correct": 1, "tokens": 100}] * 4
    b = [{"correct": 1, "tokens": 100}, {"error": "timeout", "tokens": 1}, {"tokens": 1}]
    report = audit(a, b)
    assert (report["n"], report["costs"]["tokens"]["change"]) == (1, 0)
    assert [report["left_out"][why] for why in ("failed", "unscored", "only_a")] == [1, 1, 1]


def test_files_with_nothing_in_common_say_so(audit):
    report = audit([{"correct": 1}], [{"question_key": "other", "correct": 1}])
    assert (report["n"], report["accuracy"]["delta"]) == (0, None)


@pytest.mark.parametrize("option", ["--cost", "--cluster", "--by"])
def test_an_unknown_column_is_named(audit, option):
    assert f"{option} nope" in audit(*sides(1, 1, 1, 1), option, "nope", status=2)


@needs_shared
def test_akeys_runs_give_their_known_groups(audit):
    def rows(name):
        runs = json.loads((SHARED / "paired" / "akeys" / f"{name}.json").read_text())
        return [
            {"question_key": key, "correct": row["corr"], "frames": row["count_frame"]}
            for key, row in runs.items()
        ]

    report = audit(rows("20250314_215739"), rows("20250315_162843"), "--cost", "frames")
    assert list(groups(report).values()) == [126, 1, 14, 18 + 12 + 57, 0, 1 + 3 + 11]
    assert report["mcnemar"]["p"] == pytest.approx(0.6075914)
