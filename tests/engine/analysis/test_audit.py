import re

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import bootstrap, t
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from benchmarks import coverage
from benchmarks.simulated import agents, equal_systems, results_table
from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.pairs import pair_results
from cfgtui.engine.annotation import marks
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.judgments import Judgment
from tests.support.projects import FIRST, SHARED_DATA, answer, needs_shared_data, result, write_json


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


def rows_with_outcomes(both_right, fixed, broken, both_wrong):
    """A's rows and B's rows, with so many pairs of each outcome."""
    pairs = [(1, 1)] * both_right + [(0, 1)] * fixed + [(1, 0)] * broken + [(0, 0)] * both_wrong
    return [{"correct": a} for a, _ in pairs], [{"correct": b} for _, b in pairs]


def group_sizes(report):
    return {(group["both_right"], group["cost"]): group["n"] for group in report["groups"]}


def test_the_published_counts_give_the_published_figures(audit, cli):
    report = audit(*rows_with_outcomes(698, 188, 90, 328))
    assert f"{report['mcnemar']['p']:.2e}" == "4.16e-09"
    assert report["outcomes"] == {"both_right": 698, "fixed": 188, "broken": 90, "both_wrong": 328}
    accuracy = report["accuracy"]
    assert (round(accuracy["a"], 4), round(accuracy["b"], 4)) == (0.6043, 0.6794)
    assert accuracy["ci_unclustered"] == pytest.approx([0.050, 0.100], abs=0.002)
    assert "p = 4.16e-9" in cli("audit", "a.json", "b.json").out


@given(st.integers(0, 400), st.integers(0, 400))
@example(30_000, 30_700)
@example(0, 5_000)
def test_mcnemar_agrees_with_statsmodels(fixed, broken):
    expected = mcnemar([[0, fixed], [broken, 0]], exact=True).pvalue
    assert resampling.mcnemar_p(fixed, broken) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_the_interval_resamples_whole_videos_as_scipy_does(audit):
    random = np.random.default_rng(1)
    sizes = random.integers(4, 20, 60)
    gains = random.choice([-1, 0, 1, 1], 60)
    a, b = (
        [
            {"video_name": f"v{video}", "correct": int(gains[video] == sign)}
            for video in np.repeat(range(60), sizes)
        ]
        for sign in (-1, 1)
    )
    report = audit(a, b)
    expected = bootstrap(
        (gains * sizes, sizes),
        lambda gain, size, axis: gain.sum(axis) / size.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    accuracy = report["accuracy"]
    assert accuracy["ci"] == pytest.approx(list(expected), abs=0.015)
    assert np.ptp(accuracy["ci"]) > 2.5 * np.ptp(accuracy["ci_unclustered"])
    assert report["mcnemar"]["p_clustered"] > 100 * report["mcnemar"]["p"]
    assert audit(a, b) == report
    assert audit(a, b, "--seed", 1)["accuracy"]["ci"] != accuracy["ci"]


def test_measures_that_are_resampled_in_batches_share_their_draws(audit, monkeypatch):
    a, b = (
        [row | {"video_name": f"v{n % 7}", "task_type": f"t{n % 3}"} for n, row in enumerate(rows)]
        for rows in rows_with_outcomes(9, 14, 8, 11)
    )
    in_one_batch = audit(a, b)
    monkeypatch.setattr(resampling, "_WEIGHTS_PER_BATCH", 70)
    assert audit(a, b) == in_one_batch


def test_the_six_groups_split_by_outcome_and_tool_calls(audit):
    a, b = rows_with_outcomes(3, 2, 1, 1)
    for row, calls in zip(b, [1, 2, 3, 1, 1, 1, 3], strict=True):
        row |= {"tool_calls": calls}
    report = audit([row | {"tool_calls": 2} for row in a], b)
    assert list(group_sizes(report).values()) == [1, 1, 1, 3, 0, 1]
    assert (report["groups"][3]["fixed"], report["groups"][3]["broken"]) == (2, 1)
    assert report["costs"]["tool_calls"]["change"] == pytest.approx(12 / 14 - 1)


def test_without_tool_calls_the_axis_is_tokens_within_a_tolerance(audit):
    a = [{"correct": 1, "tokens": 100}] * 3
    b = [{"correct": 1, "tokens": tokens} for tokens in (104, 120, None)]
    report = audit(a, b)
    assert report["cost_axis"] == "tokens"
    assert [group_sizes(report)[True, cost] for cost in ("same", "more", "unknown")] == [1, 1, 1]
    assert group_sizes(audit(a, b, "--tolerance", 0))[True, "more"] == 2


def test_errors_unscored_and_unpaired_rows_are_counted_and_stay_out_of_the_costs(audit):
    a = [{"correct": 1, "tokens": 100}] * 4
    b = [{"correct": 1, "tokens": 100}, {"error": "timeout", "tokens": 1}, {"tokens": 1}]
    report = audit(a, b)
    assert (report["n"], report["costs"]["tokens"]["change"]) == (1, 0)
    assert [report["left_out"][why] for why in ("failed", "unscored", "only_a")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ({"correct": 1}, {"question_key": "x", "correct": 1}, "--map question_key=COLUMN"),
        ({"error": "down"}, {"correct": 1}, "No question is scored"),
        ({"reply": "B", "key_letter": "B"}, {"correct": 1}, "unused columns are key_letter"),
    ],
)
def test_an_audit_with_no_scored_pair_fails_and_says_why(audit, cli, tmp_path, a, b, cause):
    assert cause in audit([a], [b], status=2)
    report = cli("audit", "a.json", "b.json", "--json", "--html", "r.html", status=2).json
    assert (report["n"], report["accuracy"]["delta"]) == (0, None)
    assert "No question is scored" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("option", ["--cost", "--cluster", "--by"])
def test_an_unknown_column_is_named(audit, option):
    assert f"{option} nope" in audit(*rows_with_outcomes(1, 1, 1, 1), option, "nope", status=2)


def test_the_summary_makes_plain_that_fewer_calls_cost_more(audit):
    a, b = rows_with_outcomes(698, 188, 90, 328)
    for before, after in zip(a, b, strict=True):
        task = "CRS" if before["correct"] > after["correct"] else "FAU"
        before |= {"tool_calls": 25, "tokens": 9100, "task": task}
        after |= {"tool_calls": 18, "tokens": 12194, "task": task}
    accuracy, costs, regressions = audit(a, b)["summary"]
    assert accuracy.startswith("B is ahead of A")
    assert costs == "B uses 28% fewer tool calls, but 34% more tokens."
    assert "fixes 188 of the questions and breaks 90, and it is clearly worse on CRS" in regressions


def test_slices_are_corrected_as_statsmodels_does_and_task_means_weigh_tasks_alike():
    a, b = agents(60, 900)
    report = audit_pairs(pair_results(a, b))
    tasks = report.slices["task_type"]
    raw = [task.mcnemar.p_clustered for task in tasks.values()]
    assert [task.p_holm for task in tasks.values()] == pytest.approx(
        multipletests(raw, method="holm")[1]
    )
    closed = report.over_tasks["closed"]
    assert closed.delta == pytest.approx(
        np.mean([tasks[code].accuracy.delta for code in ("FAU", "TR", "CR")])
    )
    assert closed.ci[0] < closed.delta < closed.ci[1]
    assert report.scores["score"].delta == pytest.approx(b["score"].mean() - a["score"].mean())
    assert len(report.slices["tier"]) == 4


def test_a_cost_interval_agrees_with_scipy():
    a, b = agents(80, 900)
    sums = [
        results.group_by("video_name").agg(pl.sum("tokens")).sort("video_name")["tokens"]
        for results in (a, b)
    ]
    expected = bootstrap(
        sums,
        lambda x, y, axis: y.sum(axis) / x.sum(axis) - 1,
        paired=True,
        method="percentile",
        rng=0,
    )
    interval = audit_pairs(pair_results(a, b)).costs["tokens"].ci
    assert interval == pytest.approx(tuple(expected.confidence_interval), abs=0.003)


def test_many_different_numbers_are_sliced_in_quarters(audit):
    rows = [{"correct": 1, "duration": n} for n in range(1, 41)]
    slices = audit(rows, rows, "--by", "duration")["slices"]["duration"]
    assert {name: figures["n"] for name, figures in slices.items()} == dict.fromkeys(
        ["up to 10", "up to 20", "up to 30", "over 30"], 10
    )


@pytest.mark.parametrize("repeats", [1, 3])
def test_swapping_the_sides_mirrors_it_and_the_order_of_rows_changes_nothing(repeats):
    a, b = equal_systems(np.random.default_rng(0), 40, repeats, 0.2)
    forward = audit_pairs(pair_results(a, b))
    backward = audit_pairs(pair_results(b, a))
    for name in ("ci", "ci_unclustered"):
        low, high = getattr(forward.accuracy, name)
        assert getattr(backward.accuracy, name) == pytest.approx((-high, -low))
    assert vars(backward.mcnemar) == pytest.approx(vars(forward.mcnemar))
    assert (backward.outcomes.fixed, backward.outcomes.broken) == (
        forward.outcomes.broken,
        forward.outcomes.fixed,
    )
    reordered = pair_results(a.reverse(), b.sample(fraction=1, shuffle=True, seed=1))
    assert audit_pairs(reordered) == forward


@pytest.mark.parametrize("text_type", ["categorical", "enum"])
def test_the_audit_does_not_depend_on_the_type_of_text(text_type):
    def convert(results):
        for column in ("question_key", "run", "video_name", "task_type"):
            enum = pl.Enum(results[column].unique().sort(descending=True))
            results = results.cast({column: enum if text_type == "enum" else pl.Categorical})
        return results

    a, b = agents(20, 200)
    b = b.slice(10)
    assert audit_pairs(pair_results(convert(a), convert(b))) == audit_pairs(pair_results(a, b))


def test_as_many_fixed_as_broken_gives_a_symmetric_interval(audit):
    low, high = audit(*rows_with_outcomes(50, 9, 9, 33))["accuracy"]["ci_unclustered"]
    assert low == pytest.approx(-high)


def test_repeats_follow_the_analysis_of_variance():
    videos, size, repeats = 30, 8, 3
    random = np.random.default_rng(2)
    right = random.random((2, repeats, videos, size)) < random.uniform(0.3, 0.7, (2, repeats, 1, 1))
    frames = [
        pl.concat(
            results_table(np.repeat(range(videos), size), str(n), correct=run.ravel())
            for n, run in enumerate(system)
        )
        for system in right
    ]
    cells = right.mean(axis=3)
    by_run, by_video = cells.mean(axis=2, keepdims=True), cells.mean(axis=1, keepdims=True)
    residuals = cells - by_run - by_video + cells.mean(axis=(1, 2), keepdims=True)
    video_variance = (by_video[1] - by_video[0]).var(ddof=1) / videos
    run_variance = by_run.var(axis=1, ddof=1).sum() / repeats
    residual_variance = (residuals**2).sum() / (repeats - 1) / (videos - 1) / (repeats * videos)

    def half_width(alpha):
        video_part = t.isf(alpha / 2, videos - 1) ** 2 * video_variance
        run_part = t.isf(alpha / 2, 2 * repeats - 2) ** 2 * (run_variance - residual_variance)
        return np.sqrt(video_part + run_part)

    report = audit_pairs(pair_results(*frames))
    assert np.ptp(report.accuracy.ci) / 2 == pytest.approx(half_width(0.05))
    assert half_width(report.mcnemar.p_clustered) == pytest.approx(abs(report.accuracy.delta))
    assert report.n == pytest.approx(sum(vars(report.outcomes).values())) == videos * size
    disagree = np.mean([right[0, i] != right[0, j] for i, j in ((0, 1), (0, 2), (1, 2))])
    assert report.repeats["a"].flipped == pytest.approx(disagree)


@pytest.mark.parametrize("repeats", [1, 3])
def test_only_the_clustered_interval_has_its_nominal_coverage(repeats):
    """`python -m benchmarks.coverage` runs the same simulation at full size."""
    rates = coverage.simulate(50, repeats)
    assert rates["clustered interval covers"] >= 0.88 > rates["unclustered covers"]


ONE_VIDEO = [{"correct": n % 2, "video_name": "v", "tokens": 5} for n in range(6)]
NO_TOOL_CALLS = [{"correct": n % 2, "video_name": f"v{n}", "tool_calls": 0} for n in range(9)]


@pytest.mark.parametrize(
    ("a", "b", "phrase"),
    [
        (NO_TOOL_CALLS, NO_TOOL_CALLS, "exactly the same questions"),
        (ONE_VIDEO, ONE_VIDEO[::-1], "cannot say how sure"),
        (
            NO_TOOL_CALLS,
            [row | {"tool_calls": 2} for row in NO_TOOL_CALLS],
            "tool calls where A uses none",
        ),
        (ONE_VIDEO, [{"correct": 1}] * 6, "No cost is known"),
        ([{"correct": 0}], [{"correct": 1}], "cannot say how sure"),
    ],
)
def test_a_degenerate_pair_gives_a_sensible_report_in_every_form(
    audit, cli, tmp_path, a, b, phrase
):
    assert phrase in " ".join(audit(a, b)["summary"])
    files = ["--html", "r.html", "--markdown", "r.md", "--latex", "r.tex", "--pairs", "r.csv"]
    texts = [cli("audit", "a.json", "b.json", *files).out]
    texts += [path.read_text() for path in tmp_path.glob("r.*")]
    assert len(texts) == 5
    assert not re.search(r"(?i)\b(nan|inf)\b", "".join(texts))


def test_errors_can_be_counted_as_wrong(audit):
    report = audit([{"correct": 1}] * 4, [{"correct": 1}] * 3 + [{"error": "timeout"}])
    assert (report["accuracy"]["delta"], report["errors_as_wrong"]["delta"]) == (0, -0.25)


def test_a_side_that_the_token_limit_cuts_off_is_warned_of(audit):
    complete = [{"reply": "A", "reference": "A"}] * 4
    (warning,) = audit(complete, [*complete[:3], complete[0] | {"cut_off": True}])["warnings"]
    assert "0% of the answers of A (a.json) and 25% of those of B (b.json)" in warning


def test_different_judges_and_one_sided_marks_are_warned_of(project, cli):
    for run in "ab":
        answer(project, run, "open", name=f"judge {run}", correctness=2, detailedness=2)
    marks.mark(project.db, FIRST, result(project, "b", "open"), Judgment(correctness=9))
    report = cli("audit", "a", "b", "--json").json
    assert (report["accuracy"]["delta"], report["judge_only"]["delta"]) == (1, 0)
    assert report["overrides"]["b"] == {"blind": 0, "not_blind": 1}
    judges, marked = report["warnings"]
    assert "judge a for A (a), and judge b for B (b)" in judges
    assert "tilt" in marked


@pytest.mark.parametrize(
    ("paths", "warned"),
    [
        (("batched", "batched"), False),
        (("served", "served as video"), False),
        (("shared prefix", "batched"), True),
        (("batched", "plain"), True),
        ((None, "batched"), True),
    ],
)
def test_seconds_that_were_measured_differently_are_warned_of(project, cli, paths, warned):
    for run, path in zip("ab", paths, strict=True):
        answer(project, run, "open", usage=Usage(seconds=2), path=path, correctness=8)
    warnings = cli("audit", "a", "b", "--json").json["warnings"]
    assert any("They were measured" in warning for warning in warnings) is warned


def test_a_systems_name_means_all_its_runs(project, cli):
    for run, system, choice in [("a", "a", "right"), ("a-2", "a", "left"), ("b", "b", "right")]:
        runs.add(project.db, run, system, runs.RunOrigin.ENGINE, {})
        answer(project, run, "closed", choice=f"My {choice} hand.")
    fixed = [
        cli("audit", *names, "--json").json["outcomes"]["fixed"]
        for names in (("a", "b"), ("run:a", "b"), ("a-2", "a"))
    ]
    assert fixed == [0.5, 0, 1]
    assert "Two runs of A disagree on 100.0%" in cli("audit", "a", "b").out


def test_closed_questions_without_their_options_are_judged_and_paired(project, server, cli):
    cli("run", "with", *server.options)
    server.script = lambda request: '{"matches": false}' if request.is_judging else "A foot."
    assert cli("run", "bare", *server.options, "--without-options", "--json").json["done"] == 1
    assert "left hand" not in server.requests[-1].text
    cli("judge", "bare", *server.options)
    report = cli("audit", "with", "bare", "--json").json
    assert (report["n"], report["outcomes"]["broken"]) == (1, 1)
    assert "format analysis: B (bare) had no options" in report["warnings"][0]


@needs_shared_data
@pytest.mark.parametrize(
    ("a", "b", "outcomes", "p"),
    [
        ("gemini", "video-llava", [477, 243, 533, 327], 8.668e-26),
        ("reka-core-20240501", "video-llava", [512, 208, 453, 407], 7.788e-22),
        ("reka-core-20240501", "gemini", [790, 220, 175, 395], 0.0267114),
    ],
)
def test_tempcompass_gives_its_known_figures(cli, a, b, outcomes, p):
    folder = SHARED_DATA / "paired" / "tempcompass" / "auto_eval_results"
    report = cli("audit", *(folder / name / "multi-choice.json" for name in (a, b)), "--json").json
    assert (list(report["outcomes"].values()), report["videos"]) == (outcomes, 410)
    assert report["mcnemar"]["p"] == pytest.approx(p, rel=1e-3, abs=0)
    if b == "gemini":
        assert report["accuracy"]["ci"] == pytest.approx([0.0024, 0.0545], abs=0.002)
        assert report["accuracy"]["ci_unclustered"] == pytest.approx([0.0038, 0.0538], abs=0.002)


@needs_shared_data
@pytest.mark.parametrize(
    ("baseline", "counts", "p"),
    [
        ("20250315_125000", [0, 315, 0, 0, 15 + 7 + 163, 0], 0.1338005),
        ("20250315_125024", [0, 303, 10, 0, 13 + 7 + 150, 4 + 1 + 12], 0.1077521),
        ("20250314_215739", [126, 1, 14, 18 + 12 + 57, 0, 1 + 3 + 11], 0.6075914),
    ],
)
def test_akeys_runs_give_their_known_groups(cli, baseline, counts, p):
    files = (
        SHARED_DATA / "paired" / "akeys" / f"{name}.json" for name in (baseline, "20250315_162843")
    )
    report = cli("audit", *files, "--cost", "count_frame", "--map", "correct=corr", "--json").json
    assert list(group_sizes(report).values()) == counts
    assert report["mcnemar"]["p"] == pytest.approx(p)
