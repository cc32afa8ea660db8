import ast
import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap, spearmanr
from statsmodels.stats.inter_rater import cohens_kappa, to_table

from benchmarks.judge import read_nq301
from cfgtui.engine.analysis import rater_statistics
from cfgtui.engine.review.blind_sample import BlindSample, in_sample_order
from tests.support.projects import FIRST, SHARED_DATA, answer, needs_shared_data, result, write_json
from tests.support.server import grades


def measure(statistic, xs, ys):
    ratings = [(str(n), x, y) for n, (x, y) in enumerate(zip(xs, ys, strict=True))]
    return rater_statistics.estimate_statistic(statistic, ratings, 0)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=12))
def test_rank_correlation_agrees_with_scipy_or_is_undefined(pairs):
    xs, ys = zip(*pairs, strict=True)
    varied = len(set(xs)) > 1 and len(set(ys)) > 1
    expected = pytest.approx(spearmanr(xs, ys).statistic) if varied else None
    assert measure(rater_statistics.spearman, xs, ys).value == expected


def test_kappa_and_its_interval_agree_with_statsmodels_and_scipy():
    def reference_kappa(xs, ys):
        return cohens_kappa(to_table(list(zip(xs, ys, strict=True)))[0]).kappa

    xs = [1] * 70 + [0] * 50
    ys = [1] * 55 + [0] * 55 + [1] * 10
    kappa = measure(rater_statistics.kappa, xs, ys)
    expected = bootstrap(
        (xs, ys), reference_kappa, paired=True, method="percentile", n_resamples=1000, rng=0
    )
    assert kappa.value == pytest.approx(reference_kappa(xs, ys))
    assert kappa.ci == pytest.approx(tuple(expected.confidence_interval), abs=0.03)


@needs_shared_data
def test_the_public_judgments_give_their_known_figures():
    cases = read_nq301(SHARED_DATA / "judge" / "nq301")
    gpt_4 = [case.accepted_by_gpt_4 for case in cases]
    kappa = measure(rater_statistics.kappa, gpt_4, [case.accepted_by_people for case in cases])
    assert (kappa.n, round(kappa.value, 4)) == (1486, 0.6949)

    with next((SHARED_DATA / "judge" / "hanna").glob("*.csv")).open() as file:
        rows = list(csv.DictReader(file))
    people, judge = (
        [value for row in rows for value in ast.literal_eval(row[column])]
        for column in ("Relevance", "ChatGPT RE 1")
    )
    assert round(measure(rater_statistics.spearman, people, judge).value, 4) == 0.6419


def test_the_sample_is_stratified_wherever_a_person_stops_and_serves_both_sides():
    answers = [(n, "FI" if n < 160 else "GI", f"q{n // 2}") for n in range(200)]
    order = in_sample_order(answers)
    for stop in (40, 80, 120):
        assert abs(sum(n >= 160 for n in order[:stop]) - stop / 5) <= 2
    assert [n // 2 for n in order[::2]] == [n // 2 for n in order[1::2]]
    assert 30 < sum(n % 2 for n in order[::2]) < 70  # Either side may come first.


@pytest.mark.parametrize(("pay_for_length", "leaning"), [(0, 0), (0.5, 2)])
def test_a_judges_biases_are_measured_given_peoples_scores(
    empty_project, cli, tmp_path, pay_for_length, leaning
):
    random = np.random.default_rng(0)
    for run in "ab":
        people = random.integers(2, 8, 600)
        doublings = people // 2 + random.integers(0, 3, 600)  # Better answers are longer.
        judge = 0.6 * people + pay_for_length * doublings + leaning * (run == "b")
        judge += random.random(600) - 0.5
        rows = [
            {"question_key": n, "video_name": n // 4, "reply": "so " * 2 ** int(doublings[n])}
            | {"score": judge[n], "human_score": int(people[n]), "judge": "big"}
            for n in range(600)
        ]
        path = write_json(tmp_path / f"{run}.json", rows)
        cli("import", "run", path, "--name", run, "--map", "score_out_of_10=score")
    (figures,) = cli("calibration", "--json").json["judges"].values()
    low, high = figures["length"]["given_people"]["ci"]
    assert low < pay_for_length < high < low + 0.2
    (bias,) = figures["systems"]
    assert (bias["a"], bias["b"]) == ("a", "b")
    assert (bias["toward_b"]["ci"][0] > 0) == bool(leaning)
    assert "toward b, against a" in cli("calibration").out


def test_blind_marks_measure_the_judge_and_change_no_score(project, cli):
    for run, (words, score) in {"a": (1, 2), "b": (5, 6), "c": (9, 10)}.items():
        answer(project, run, "open", "so " * words, correctness=score, detailedness=score)
    sample = BlindSample(project, FIRST, "abc")
    sample.load_next()
    while sample.current:
        mark = {"a": "5", "b": "4", "c": "3"}[sample.current.result.run]
        sample.mark({"correctness": mark, "detailedness": mark})
    judge = cli("calibration", "--json").json["judges"]["judge"]
    figures = {name: figure["value"] for name, figure in judge["people"]["correctness"].items()}
    assert figures == pytest.approx({"spearman": -1, "mean_error": 2, "mean_absolute_error": 4})
    assert [judge["length"][side]["value"] for side in ("judge", "people", "gap")] == [1, -1, 1]
    assert result(project, "c", "open").score == 10
    assert "mean absolute error" in cli("calibration").out


def test_repeats_measure_the_judge_against_itself_and_the_first_counts(project, server, cli):
    answer(project, "a", "open")
    server.script = lambda request: grades(correctness=8 if request.body["seed"] == 0 else 5)
    cli("judge", "a", *server.options, "--repeats", 3)
    repeats = cli("calibration", "--json").json["judges"]["openai:scripted"]["repeats"]
    assert (repeats["n"], repeats["correctness"]["mean_error"]["value"]) == (2, 3)
    assert result(project, "a", "open").correctness == 8
