import io
import sys
from dataclasses import replace

import pytest

from cfgtui.engine import ReparseRequest, UserError, open_release, reparse
from cfgtui.engine.annotation import marks
from cfgtui.store.dataset import option_orders
from cfgtui.store.evaluation import preferences, replies, results, runs
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.preferences import Preference
from cfgtui.store.evaluation.replies import Reading
from cfgtui.store.evaluation.runs import RunOrigin
from tests.support.projects import FIRST, edit, item, judge, result, stored_reply, write_json

RIGHT, LEFT, BOTH = "My right hand.", "My left hand.", "Both hands."


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def reparse_one(project, name="a", **options):
    return reparse(project, ReparseRequest(runs=[name], **options))[name]


def nonzero(counts):
    return {name: count for name, count in counts.items() if count}


def reorder(project, *options):
    question = item(project, "closed")
    option_orders.save(project.db, question, replace(question.content, options=options), seed=0)


@pytest.mark.parametrize(
    ("raw", "stored_choice", "kind", "choice"),
    [
        ("A", None, "choice_found", RIGHT),
        ("<think>(B)</think>A", LEFT, "choice_changed", RIGHT),
        ("Who knows?", RIGHT, "choice_lost", None),
    ],
)
def test_a_change_is_reported_with_the_score_before_and_after(
    project, cli, raw, stored_choice, kind, choice
):
    outcome = "answered" if stored_choice else "no_choice"
    stored_reply(project, "a", "closed", outcome, raw, choice=stored_choice)
    preview = cli("reparse", "--dry-run", "--json").json["runs"]["a"]
    assert result(project, "a", "closed").choice == stored_choice

    report = cli("reparse", "--yes", "--json").json["runs"]["a"]
    assert report == preview
    assert nonzero(report["changed"]) == {kind: 1}
    assert report["before"]["closed"] == (stored_choice == RIGHT)
    assert report["after"]["closed"] == (choice == RIGHT)
    assert report["after"]["closed"] == cli("score", "--json").json["runs"]["a"]["closed"]
    assert result(project, "a", "closed").choice == choice
    assert "Nothing to change" in cli("reparse").out


def test_nothing_changes_until_the_person_agrees(project, cli, monkeypatch):
    stored_reply(project, "a", "closed", "no_choice", "A")
    assert "--yes" in cli("reparse", status=2).err
    monkeypatch.setattr(sys, "stdin", Keyboard("\ny\n"))
    assert "closed 0.0 → 100.0" in cli("reparse", status=1).out
    assert result(project, "a", "closed").choice is None
    assert cli("reparse", "--json").json["changed"] == 1
    assert result(project, "a", "closed").choice == RIGHT


def test_a_letter_means_the_option_that_it_meant_when_the_question_was_asked(project):
    stored_reply(project, "before", "closed", "no_choice", "A")
    reorder(project, BOTH, RIGHT, LEFT)
    stored_reply(project, "after", "closed", "no_choice", "A")
    reports = reparse(project, ReparseRequest())
    assert nonzero(reports["before"].left_alone) == {"stale": 1}
    assert [result(project, run, "closed").choice for run in reports] == [None, BOTH]


def test_a_run_is_read_by_its_own_settings(project):
    stored_reply(project, "bare", "closed", "answered", "A", {"without_options": True})
    json_reply = '{"answer": "To pour.", "reason": "It tilts."}'
    stored_reply(project, "theirs", "open", "answered", json_reply, {"protocol": "cfg-bench"})
    stored_reply(project, "ours", "open", "answered", json_reply)
    reports = reparse(project, ReparseRequest())
    assert [name for name, report in reports.items() if report.changes] == ["theirs"]
    assert result(project, "theirs", "open").reply == "To pour."


@pytest.mark.parametrize("outcome", ["cut_off", "out_of_turns", "content_filtered", "error"])
def test_an_answer_that_did_not_end_normally_keeps_its_outcome(project, outcome):
    stored_reply(project, "a", "closed", outcome, "A")
    assert reparse_one(project).changes == []


def test_peoples_answers_are_not_parsed(project):
    runs.add(project.db, "a", None, RunOrigin.PEOPLE, {})
    stored_reply(project, "a", "closed", "answered", "B", choice=BOTH)
    assert nonzero(reparse_one(project).left_alone) == {"by_a_person": 1}


def test_an_import_is_read_against_its_own_options_and_keeps_its_own_verdicts(
    project, cli, tmp_path
):
    own_order = {"options": [LEFT, RIGHT, BOTH], "reference": RIGHT, "reply": "B"}
    rows = [
        own_order | {"question_key": "closed"},
        own_order | {"question_key": "graded", "correct": False},
        own_order | {"question_key": "older"},
    ]
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", "a")
    project.db.execute("UPDATE answers SET outcome = 'no_choice', choice = NULL")
    project.db.execute("UPDATE answers SET options = NULL WHERE question_key = 'older'")
    report = reparse_one(project)
    assert nonzero(report.left_alone) == {"imported_verdict": 1, "options_unknown": 1}
    assert [result(project, "a", row["question_key"]).correct for row in rows] == [
        True,
        False,
        False,
    ]


def test_a_judgment_of_a_changed_text_lapses_and_undoing_brings_it_back(project):
    stored_reply(project, "a", "open", "answered", "<think>To pour?</think>To drink.")
    stored_reply(project, "a", "other", "answered", "A tower.")
    for key in ("open", "other"):
        judge(project, "a", key, correctness=9, detailedness=9)
    original = result(project, "a", "open")

    assert reparse_one(project).to_judge == 1
    assert [result(project, "a", key).status for key in ("open", "other")] == ["stale", "scored"]
    (unjudged,) = results.unjudged(project.db, runs.get(project.db, "a").id, "judge")
    assert unjudged.reply == "To drink."
    judge(project, "a", "open", correctness=1, detailedness=1)
    assert result(project, "a", "open").score == 1

    assert reparse_one(project, undo=True).to_judge == 0
    assert result(project, "a", "open") == original


def test_peoples_marks_and_preferences_go_on_counting(project, cli):
    ids = [stored_reply(project, run, "open", "answered", "<think>Hm</think>So.") for run in "ab"]
    for run in "ab":
        mark = Judgment(correctness=8, detailedness=8)
        marks.mark(project.db, FIRST, result(project, run, "open"), mark)
    preferences.add(project.db, Preference(*ids, for_b=1), FIRST)
    assert reparse_one(project).marked == 1
    assert (result(project, "a", "open").reply, result(project, "a", "open").score) == ("So.", 8)
    assert cli("audit", "a", "b", "--json").json["preferences"]["b"] == 1


def test_undoing_takes_back_only_the_latest_change(project):
    for run in "ab":
        stored_reply(project, run, "closed", "no_choice", "A")
    with pytest.raises(UserError, match="nothing to undo"):
        reparse(project, ReparseRequest(undo=True))
    for run in "ab":
        reparse_one(project, run)
    reparse(project, ReparseRequest(undo=True))
    assert [result(project, run, "closed").choice for run in "ab"] == [RIGHT, None]


def test_an_answer_that_was_replaced_since_it_was_read_is_not_touched(project):
    stored_reply(project, "a", "closed", "no_choice", "A")
    (stored,) = replies.of_run(project.db, runs.get(project.db, "a").id)
    stored_reply(project, "a", "closed", "answered", "C", choice=BOTH)
    assert not replies.replace_reading(project.db, stored, Reading(Outcome.ANSWERED, "A", RIGHT), 1)


def test_a_release_keeps_its_readings(project, cli):
    stored_reply(project, "a", "closed", "no_choice", "A")
    cli("freeze", "v1")
    reparse_one(project)
    with open_release(project, "v1") as release, pytest.raises(UserError, match="never changes"):
        reparse_one(release)
    assert cli("score", "--at", "v1", "--json").json["runs"]["a"]["no_choice"] == 1


def test_replies_are_listed_with_their_question_and_stay_text(project, cli):
    reorder(project, BOTH, RIGHT, LEFT)
    stored_reply(project, "a", "closed", "no_choice", "[/b]\x1b[2J perhaps")
    stored_reply(project, "a", "gated", "cut_off", f"<think>First {'hm ' * 500}last", reply="")
    stored_reply(project, "a", "open", "content_filtered", error="Withheld.")
    stored_reply(project, "a", "other", "answered", "Stacking.")

    shown = " ".join(cli("replies", "a").out.split())
    assert f"Which hand lifts the jug? A {BOTH} B {RIGHT}" in shown
    assert all(text in shown for text in ("[/b]␛[2J", "hm last", "Withheld."))
    assert "First" not in shown and "Stacking." not in shown
    assert "<think>First" in cli("replies", "a", "--raw").out
    assert "Stacking." in cli("replies", "--outcome", "answered").out
    assert "2 more" in cli("replies", "--limit", 1).out
    assert "no outcome 'lost'" in cli("replies", "--outcome", "lost", status=2).err

    edit(project, "gated", text="How so?")
    listed = cli("replies", "--json").json["runs"]["a"]
    assert listed["counts"] == {"cut_off": 0, "no_choice": 1, "content_filtered": 1}
    assert [reply["question_key"] for reply in listed["replies"]] == ["closed", "open"]
