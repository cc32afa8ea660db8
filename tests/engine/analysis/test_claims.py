"""An audit's first sentence, and the correction of a judge by people's marks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks import claims
from benchmarks.simulated import equal_systems
from cfgtui.engine.analysis.audit import audit_pairs
from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.correction import correct_difference, correct_figure
from cfgtui.engine.analysis.estimates import ClusteredSample
from cfgtui.engine.analysis.pairs import pair_results
from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.engine.results.live import LiveResults
from cfgtui.engine.review.blind_sample import BlindSample
from cfgtui.engine.review.comparison import ComparisonRequest, compare
from cfgtui.tui.reports.audit import marks_needed_text
from tests.support.projects import (
    FIRST,
    SHARED_DATA,
    add_videos,
    answer,
    needs_shared_data,
    write_json,
)

QUESTIONS = 2000


def rows(change=lambda n, row: row):
    """A run that is right on three questions in five, on 200 videos."""
    plain = [
        {"question_key": f"q{n}", "video_name": f"v{n // 10}", "correct": n % 5 < 3}
        for n in range(QUESTIONS)
    ]
    return [change(n, row) for n, row in enumerate(plain)]


@pytest.fixture
def audit(cli, tmp_path):
    def run(a, b):
        files = (write_json(tmp_path / f"{name}.json", side) for name, side in (("a", a), ("b", b)))
        return cli("audit", *files, "--json").json

    return run


def test_wrong_answers_that_time_out_make_no_winner(audit):
    def time_out(n, row):
        is_lost = not row["correct"] and n // 5 % 20 < 7
        return row | {"correct": None, "error": "timeout"} if is_lost else row

    # Both are right 60% of the time, but on other questions.
    sentence = audit(rows(lambda n, row: row | {"correct": n % 5 > 1}), rows(time_out))["summary"][
        0
    ]
    assert sentence.startswith("B is ahead of A here")
    assert "does not settle it: 280 questions are left out because an answer failed" in sentence
    assert "counted as wrong the difference is +0.0" in sentence


@pytest.mark.parametrize("how", ["unscored", "absent"])
def test_wrong_answers_that_are_left_out_make_no_winner(audit, how):
    b = rows(lambda n, row: row if row["correct"] or n // 5 % 20 > 6 else row | {"correct": None})
    if how == "absent":
        b = [row for row in b if row["correct"] is not None]
    sentence = audit(rows(lambda n, row: row | {"correct": n % 5 > 1}), b)["summary"][0]
    assert "does not settle it: B has no scored answer to 280 questions that A has" in sentence


@pytest.mark.parametrize(("ending", "share"), [("no_choice", 0.12), ("cut_off", 0.045)])
def test_replies_that_name_no_option_are_named_as_the_cause(audit, ending, share):
    def spoil(n, row):
        return row | {"correct": False, ending: True} if n * 37 % 1000 < share * 1000 else row

    sentence = audit(rows(), rows(spoil))["summary"][0]
    assert sentence.startswith("B is behind A here")
    assert f"{share:.1%} of B's answers were cut off or named no choice" in sentence


def test_an_open_score_that_falls_is_said_although_more_answers_pass(audit):
    def scored(correctness, detailedness):
        return lambda n, row: {
            **row,
            "correct": None,
            "correctness": correctness(n),
            "detailedness": detailedness,
        }

    a, b = rows(scored(lambda n: 5 if n % 2 else 7.4, 9)), rows(scored(lambda n: 6, 1))
    finding, _, regressions = audit(a, b)["summary"]
    assert "better" not in finding
    assert "B's open score falls from 7.6 to 3.5" in finding
    assert "its open answers score lower" in regressions


@pytest.mark.parametrize("decoding", ["temperature 0.7", None])
def test_one_sampled_run_a_side_is_never_called_more_than_chance(decoding):
    random = np.random.default_rng(0)
    context = AuditContext(descriptions=[RunDescription(decoding=decoding)] * 2)
    sentences = [
        audit_pairs(pair_results(*equal_systems(random, 300, 1, 0.4)), context).summary[0]
        for _ in range(8)
    ]
    assert not any("more than chance" in sentence for sentence in sentences)
    hedge = "another run could differ" if decoding else "on these runs"
    assert any(hedge in sentence for sentence in sentences)


def test_a_task_of_three_questions_gets_no_interval_and_is_named(audit):
    def with_tasks(is_right):
        return lambda n, row: (
            row | ({"task": "TR", "correct": is_right} if n % 700 == 0 else {"task": "FAU"})
        )

    report = audit(rows(with_tasks(False)), rows(with_tasks(True)))
    assert report["slices"]["task_type"]["TR"]["accuracy"]["ci"] is None
    assert report["summary"][0].startswith("This sample does not show")
    assert any("TR (3)" in text and "means over tasks" in text for text in report["warnings"])


def test_a_judge_that_leans_names_no_winner_with_marks_or_without():
    random = np.random.default_rng(0)
    pairing = claims.leaning_judge(random, 2500)
    unmarked, few, marked = (
        audit_pairs(claims.with_marked_pairs(pairing, count, random)) for count in (0, 4, 200)
    )
    assert unmarked.accuracy.ci[0] > 0
    assert "does not settle it: this finding is the judge's" in unmarked.summary[0]
    assert few.corrected is None
    assert "8 blind marks are too few" in few.summary[0]
    assert marked.summary[0].startswith("This sample does not show")
    assert "400 blind marks by people correct the judge" in marked.summary[0]


def test_the_corrected_interval_covers_the_truth():
    for share in claims.corrected_coverage(120, (100, 1000)).values():
        assert 0.9 <= share <= 0.99


def test_marks_on_few_videos_claim_nothing():
    pairing = claims.leaning_judge(np.random.default_rng(0), 40)
    in_few = pl.col("a.video_name").is_in(["0", "1", "2", "3"])
    pairs = pairing.pairs.with_columns(pl.when(in_few).then(pl.col(r"^.\.human_correct$")))
    assert pairs["a.human_correct"].count() > 20
    assert correct_difference(replace(pairing, pairs=pairs), "accuracy") is None


@pytest.mark.parametrize(
    ("is_marked", "kind"),
    [
        (lambda n, row: n < 1000 and n % 7 == 0, "the task TR"),
        (lambda n, row: not row["correct"] and n % 7 == 0, "answers that the judge calls right"),
    ],
)
def test_marks_that_are_no_random_sample_name_no_winner(empty_project, cli, is_marked, kind):
    for name in "ab":

        def with_marks(n, row, name=name):
            mark = row["correct"] or name == "b" if is_marked(n, row) else None
            return row | {"task": "FAU" if n < 1000 else "TR", "human_correct": mark}

        cli("import", "run", write_json(Path("run.json"), rows(with_marks)), "--name", name)
    report = cli("audit", "a", "b", "--json").json
    assert report["corrected"]["unsampled"] == [kind]
    assert (
        f"does not settle it: the marks are no random sample, as too few are on {kind}"
        in (report["summary"][0])
    )
    assert "a: its corrected figures may be biased" in cli("score", "--json").json["warnings"][0]
    cli("score", "--latex", "table.tex", "--methods", "methods.tex")
    assert "Corrected" not in Path("table.tex").read_text()
    assert "were not corrected" in Path("methods.tex").read_text()


def test_random_marks_are_taken_for_a_random_sample():
    random = np.random.default_rng(0)
    pairing = claims.leaning_judge(random, 300)
    for count in (20, 50, 500) * 20:
        marked = claims.with_marked_pairs(pairing, count, random)
        assert correct_difference(marked, "accuracy").unsampled == []


def ppi_sample():
    """People's verdicts on 20,000 answers, and those of a judge that is wrong on one in seven."""
    numbers = np.arange(20_000)
    people = numbers * 7919 % 100 < 60
    return people ^ (numbers % 7 == 0), people


def test_without_clusters_it_agrees_with_ppi_python():
    judge, people = ppi_sample()
    table = claims.judged_table(np.arange(len(judge)), "a", judge, people)
    table = table.with_columns(pl.when(pl.int_range(pl.len()) < 500).then("human_correct"))
    figure = correct_figure(table, ClusteredSample(table["video_name"]), "accuracy")
    # This is `ppi_mean_ci(people[:500], judge[:500], judge[500:], alpha=0.05)` in version 0.2.3.
    assert figure.ci == pytest.approx((0.56613, 0.62788), abs=0.0005)


@needs_shared_data
def test_peoples_marks_overturn_a_lexical_judge_on_public_data(empty_project, cli):
    path = SHARED_DATA / "judge" / "evouna" / "nq_verdicts.csv"
    for system in ("fid", "chatgpt"):
        table = pl.read_csv(path).filter(system=system).drop("system").sort("question_key")
        marks = pl.when(pl.int_range(pl.len()) % 3 == 0).then("human_correct")
        table.with_columns(marks).write_csv(f"{system}.csv")
        cli("import", "run", f"{system}.csv", "--name", system)
    report = cli("audit", "fid", "chatgpt", "--json").json
    assert report["accuracy"]["delta"] == pytest.approx(-0.0126, abs=0.0001)
    low, high = report["corrected"]["ci"]
    assert 0 < low < 0.040 < high
    assert cli("audit", "fid.csv", "chatgpt.csv", "--json").json["corrected"] == report["corrected"]
    low, high = cli("score", "--json").json["runs"]["fid"]["corrected"]["accuracy"]["ci"]
    assert low < 2081 / 3018 < high


def test_the_live_figure_narrows_as_a_person_marks(project, cli):
    add_videos(project, 15)
    with project.db.write():
        for n in range(60):
            for run in "ab":
                grade = 9 if n % 2 or run == "b" else 2
                answer(project, run, f"{n // 4}-{n % 4}", correctness=grade, detailedness=grade)
    live, sample = LiveResults(project), BlindSample(project, FIRST, "ab")
    sample.load_next()

    def mark(count):
        for _ in range(count):
            grade = f"{sample.current.result.score:g}"
            sample.mark({"correctness": grade, "detailedness": grade})
        return compare(live, ComparisonRequest(("a", "b"))).counts.overview

    assert marks_needed_text(mark(10)) == "30 more marks to correct the judge"
    first, second = mark(30).corrected, mark(60).corrected
    assert np.ptp(second.ci) < np.ptp(first.ci)
    assert (second.delta, second.marks, second.more_marks) == (pytest.approx(0.5), 100, 0)
    report = cli("audit", "a", "b", "--json").json
    assert report["corrected"]["ci"] == pytest.approx(second.ci)
    assert report["corrected_open"]["delta"] == pytest.approx(3.5)
    assert "Corrected by people's blind marks" in cli("score").out


def test_the_marks_that_it_asks_for_are_about_enough():
    random = np.random.default_rng(1)
    people = [random.random(20_000) < share for share in (0.5, 0.58)]
    pairing = pair_results(
        *(
            claims.judged_table(
                np.arange(20_000), run, truth ^ (random.random(20_000) < 0.1), truth
            )
            for run, truth in zip("ab", people, strict=True)
        )
    )

    def corrected(marks):
        return correct_difference(claims.with_marked_pairs(pairing, marks // 2, random), "accuracy")

    early = next(one for _ in range(50) if (one := corrected(200)).more_marks and one.delta > 0.07)
    settled = [corrected(200 + early.more_marks).more_marks == 0 for _ in range(20)]
    assert 12 <= sum(settled) <= 19


def test_imported_scores_measure_the_judge_over_all_of_a_systems_repeats(empty_project, cli):
    marked = [
        {"question_key": n, "video_name": n, "task": "FI", "repeat": repeat, "reply": "I pour."}
        | {"score": 4 + n % 6, "human_score": 2 + n % 6}
        for n in range(30)
        for repeat in (1, 2)
    ]
    cli("import", "run", write_json(Path("run.json"), marked), "--name", "a")
    (judge,) = cli("calibration", "a", "--json").json["judges"].values()
    error = judge["people"]["score"]["mean_error"]
    assert (error["n"], error["value"]) == (60, 2)
    assert "score: mean error" in cli("calibration", "a").out
    assert cli("failures", "a", "--json").json["other_repeats"] == ["a-2"]


def test_an_audit_of_files_offers_no_undo(cli):
    path = write_json(Path("a.json"), rows())
    assert "undo" not in cli("audit", path, path).out
