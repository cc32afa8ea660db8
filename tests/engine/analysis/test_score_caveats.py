"""Cut-off, no-choice and content-filtered answers in scores, audits and exports."""

from pathlib import Path

import pytest

from cfgtui.engine.annotation import marks
from cfgtui.engine.services.scores import summarize_runs
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import results, runs
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.job_queue import model_warnings
from cfgtui.store.job_queue.jobs import Job, JobKind, JobSpec
from tests.support.projects import FIRST, answer, result, stored_reply, write_json

ROWS = {
    "right": {"reply": "A"},
    "wrong": {"reply": "B"},
    "cut_off": {"reply": "Let me see", "cut_off": True},
    "no_choice": {"reply": "Hard to say."},
    "filtered": {"error": "Withheld.", "content_filtered": True},
}
COUNTS = ("n", "cut_off", "no_choice", "content_filtered", "failed")


@pytest.fixture
def add_run(empty_project, cli, tmp_path):
    """A function that imports closed answers, so many of each kind and in the order given."""

    def add(name, *options, **counts):
        kinds = [kind for kind, count in counts.items() for _ in range(count)]
        rows = [
            ROWS[kind] | {"question_key": f"q{number}", "reference": "A"}
            for number, kind in enumerate(kinds)
        ]
        cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", name, *options)

    return add


def test_each_kind_is_counted_and_only_filtered_answers_are_left_out(add_run, cli):
    add_run("a", right=4, wrong=1, cut_off=3, no_choice=2, filtered=10)
    score = cli("score", "--json").json["runs"]["a"]
    assert [score[key] for key in COUNTS] == [10, 3, 2, 10, 0]
    assert (score["closed"], score["missing_as_zero"]["closed"]) == (0.4, 0.2)
    assert score["best_case"] == {"closed": 0.9, "open": None, "accuracy": 0.9}
    assert len(score["left_out_keys"]["content_filtered"]) == 10


def test_every_renderer_has_the_counts_and_the_warning(add_run, cli):
    add_run("a", right=5, cut_off=3, no_choice=2, filtered=1)
    shown = cli("score", "--html", "s.html", "--markdown", "s.md", "--latex", "s.tex").out
    assert "3 were cut off" in Path("s.tex").read_text()
    for text in [shown, *(Path(name).read_text() for name in ("s.html", "s.md"))]:
        leaderboard = " ".join(text.partition("By task")[0].split())
        for phrase in ("filtered", "3 were cut off", "2 named no choice", "50.0 → 100.0"):
            assert phrase in leaderboard
        assert "--max-tokens" not in text  # An imported run cannot be asked again.


@pytest.mark.parametrize(
    ("counts", "rival", "caveat"),
    [
        ({"right": 50, "wrong": 49, "no_choice": 1}, 60, None),
        ({"right": 50, "wrong": 49, "no_choice": 1}, 49, None),
        ({"right": 50, "wrong": 48, "no_choice": 2}, 51, (["rival"], False)),
        ({"right": 50, "wrong": 49, "cut_off": 1}, 50, (["rival"], False)),
        ({"right": 50, "wrong": 45, "cut_off": 5}, 10, ([], False)),
        ({"right": 0, "wrong": 99, "cut_off": 1}, 60, ([], True)),
    ],
)
def test_a_caveat_is_given_only_if_a_result_could_change(
    add_run, cli, empty_project, counts, rival, caveat
):
    add_run("a", **counts)
    add_run("rival", right=rival, wrong=100 - rival)
    report = cli("score", "--json").json
    given = report["runs"]["a"]["caveat"]
    assert (given and tuple(given.values())) == caveat
    assert len(report["warnings"]) == bool(caveat)
    live = summarize_runs(empty_project)["a"].caveat
    assert (live and (live.could_pass, live.beyond_interval)) == caveat


def test_the_order_of_one_systems_repeats_is_no_result(add_run, cli):
    for name in "ab":
        add_run(name, "--system", "same", right=50, wrong=49, no_choice=1)
    assert cli("score", "--json").json["warnings"] == []


def test_an_open_answers_best_case_is_ten_and_the_remedy_names_the_run(project, cli):
    answer(project, "my run", "other", correctness=4, detailedness=4)
    stored_reply(project, "my run", "open", "cut_off", "<think>Well")
    report = cli("score", "--json").json
    assert report["runs"]["my run"]["best_case"]["open"] == 7
    (warning,) = report["warnings"]
    assert "open 2.00 → 7.00" in warning
    assert "`cfgtui run 'my run' --max-tokens N`" in warning


def test_an_answer_that_a_person_marked_right_is_no_longer_counted(project, cli):
    stored_reply(project, "a", "closed", "no_choice", "The one that I write with.")
    marks.mark(project.db, FIRST, result(project, "a", "closed"), Judgment(correct=True))
    assert cli("score", "--json").json["runs"]["a"]["no_choice"] == 0
    assert cli("replies", "--json").json["runs"]["a"]["replies"] == []


@pytest.mark.parametrize(
    ("a", "b", "phrase"),
    [
        ({"right": 52, "wrong": 48}, {"right": 50, "no_choice": 2, "wrong": 48}, "whole"),
        (
            {"right": 50, "no_choice": 2, "wrong": 48},
            {"right": 52, "wrong": 48},
            "2.0% of the answers of A",
        ),
        ({"right": 60, "wrong": 40}, {"right": 50, "no_choice": 7, "wrong": 43}, "be chance"),
        ({"right": 90, "wrong": 10}, {"right": 50, "no_choice": 2, "wrong": 48}, None),
        ({"right": 52, "no_choice": 48}, {"right": 50, "wrong": 50}, None),
    ],
)
def test_an_audit_warns_if_they_could_explain_its_difference(add_run, cli, a, b, phrase):
    add_run("a", **a)
    add_run("b", **b)
    warnings = cli("audit", "a", "b", "--json").json["warnings"]
    assert [phrase in warning and "cfgtui replies" in warning for warning in warnings] == (
        [True] if phrase else []
    )


def test_an_audit_leaves_filtered_answers_out_and_also_counts_them_as_wrong(add_run, cli):
    add_run("a", right=4)
    add_run("b", right=3, filtered=1)
    audit = cli("audit", "a", "b", "--json").json
    assert (audit["left_out"]["content_filtered"], audit["left_out"]["failed"]) == (1, 0)
    assert (audit["accuracy"]["delta"], audit["errors_as_wrong"]["delta"]) == (0, -0.25)
    shown = cli("audit", "a", "b").out
    assert "1 content filtered" in shown
    assert "filtered counted as wrong" in shown


def test_a_filtered_answer_is_neither_judged_nor_marked(project):
    stored_reply(project, "a", "open", "content_filtered", "Half a rep", error="Withheld.")
    assert results.unjudged(project.db, runs.get(project.db, "a").id, "judge") == []
    with pytest.raises(UserError, match="nothing to mark"):
        marks.mark(project.db, FIRST, result(project, "a", "open"), Judgment(correct=True))


@pytest.mark.parametrize("format_name", ["csv", "jsonl", "parquet", "xlsx", "cfg-bench"])
def test_the_outcomes_survive_an_export_and_an_import(project, cli, format_name):
    answer(project, "a", "closed", "Only one parser reads this.", choice="Both hands.")
    stored_reply(project, "a", "gated", "cut_off", "<think>Well", reply="")
    stored_reply(project, "a", "open", "no_choice", "")
    stored_reply(project, "a", "other", "content_filtered", error="Withheld.")
    cli("export", format_name, "out", "--run", "a", "--all")
    (path,) = Path("out").glob("results.*")
    cli("import", "run", path, "--name", "b")
    scores = cli("score", "--json").json["runs"]
    assert [[scores[run][key] for key in COUNTS] for run in "ab"] == [[3, 1, 1, 1, 0]] * 2
    assert result(project, "b", "other").error == "Withheld."


def test_a_runs_model_warnings_are_repeated_by_its_score_and_its_audits(project, cli):
    for run in "abc":
        answer(project, run, "closed", choice="Both hands.")
    spec = JobSpec(JobKind.ANSWER, runs.get(project.db, "b").id, None, "{}", [])
    model_warnings.add(project.db, Job(1, "someone", spec, 0), "No [/b] temperature.")
    stored = [{"kind": "answer", "run": "b", "warning": "No [/b] temperature.", "results": 1}]

    scores = cli("score", "--json").json["runs"]
    assert [scores[run]["model_warnings"] for run in "ab"] == [[], stored]
    assert cli("audit", "a", "b", "--json").json["model_warnings"] == stored
    assert cli("audit", "a", "c", "--json").json["model_warnings"] == []
    for command in (["score"], ["audit", "a", "b"]):
        assert "answering b, for 1 result: No [/b] temperature." in cli(*command).out
