"""The ranking of suspect questions, and the queue in which people check them."""

import json
from pathlib import Path

import pytest

from benchmarks import faults
from cfgtui import engine
from cfgtui.engine.analysis.remaining_faults import estimate_faults
from cfgtui.engine.annotation.suspect_queue import SuspectSession
from cfgtui.store.dataset import items
from cfgtui.store.review import exposure
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.suspects import Check
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import (
    FIRST,
    SECOND,
    SHARED_DATA,
    answer,
    edit,
    item,
    needs_shared_data,
    write_json,
)

OPTIONS = ["red", "green", "blue", "grey"]


@pytest.fixture
def add_run(empty_project, cli, tmp_path):
    """Import 60 questions whose key is red. A run replies A, except where it is told otherwise."""
    rows = [
        {"question_key": f"q{n}", "video_name": f"v{n}", "task_type": "FAU"}
        | {"question": f"Which colour has block {n}?", "options": OPTIONS, "correct_answer": "red"}
        for n in range(60)
    ]
    cli("import", "qa", write_json(tmp_path / "qa.json", rows))

    def add(name, replies, *options):
        rows = [{"question_key": f"q{n}", "reply": replies.get(n, "A")} for n in range(60)]
        cli("import", "run", write_json(tmp_path / "run.json", rows), "--name", name, *options)

    return add


def ranked(project):
    return [suspect.question_key for suspect in engine.suspects(project).suspects]


def open_queue(project, person=FIRST):
    session = SuspectSession(project, person, Queue.ANNOTATE)
    session.start()
    return session


def key_in_view(session):
    return session.cursor.current.question.item.key


def test_systems_that_agree_on_one_wrong_option_rank_first(add_run, cli):
    for name, scattered in zip("abc", "BCD", strict=True):
        add_run(name, {7: "C", 8: scattered} | ({9: "B"} if name == "a" else {}))
    first, second, third = cli("suspects", "--json").json["suspects"]
    assert [one["question_key"] for one in (first, second, third)] == ["q7", "q8", "q9"]
    assert (first["likely_answer"], first["reasons"]) == ("blue", ["3 of 3 chose “blue”: a, b, c."])
    assert third["score"] < 0 and third["likely_answer"] is None
    assert "“blue” is likelier" in cli("suspects").out


def test_repeats_are_one_voice_and_a_weak_system_counts_for_little(add_run, empty_project):
    for repeat in range(4):
        add_run(f"repeat-{repeat}", {1: "B"}, "--system", "repeated")
    add_run("good", {2: "B"})
    add_run("also-good", {2: "B"})
    add_run("guesser", {n: "ABCD"[n % 4] for n in range(3, 60)})
    assert ranked(empty_project)[:2] == ["q2", "q1"]


def test_results_need_no_questions_in_the_project(empty_project, cli, tmp_path):
    for name in "ab":
        rows = [
            {"question_key": n, "reference": "ABC"[n % 3], "reply": "ABC"[(n + (n == 4)) % 3]}
            for n in range(30)
        ]
        cli("import", "run", write_json(tmp_path / "run.json", rows), "--name", name)
    (suspect,) = cli("suspects", "--json").json["suspects"]
    assert (suspect["question_key"], suspect["likely_answer"]) == ("4", "C")


def test_picks_captions_and_gates_are_signs(project):
    assert ranked(project) == []
    exposure.save_pick(project.db, "second", item(project, "closed").revision_id, "Both hands.")
    edit(project, "other", answer="Folding several green towels.")
    for run in "ab":
        answer(project, run, "gated", gate_passed=False, correctness=0, detailedness=0)
    reasons = {one.question_key: one.reasons[-1] for one in engine.suspects(project).suspects}
    assert reasons == {
        "closed": "1 of 1 chose “Both hands”: second (blind pick).",
        "other": "The caption has none of the reference's own words.",
        "gated": "No system or person passes its gate, so its premise may be true.",
    }


def test_a_second_opinion_is_blind_to_the_key_and_changes_no_item(project, server, cli):
    answer(project, "a", "closed", "B", choice="My left hand.")
    before = (item(project, "closed"), engine.suspects(project).suspects[0].score)
    server.script = lambda request: json.dumps({"reason": "The left one does.", "answer": "b"})
    for _ in range(2):
        (suspect,) = cli("suspects", *server.options, "--frames", 2, "--json").json["suspects"]
    (request,) = server.requests
    assert len(request.parts) > 2
    assert "I lift the jug" in request.text and "<reference>" not in request.text
    assert "openai:scripted finds it faulty. It answers “My left hand”." in suspect["reasons"][-1]
    assert (item(project, "closed"), suspect["score"]) == (before[0], pytest.approx(before[1] + 2))


@pytest.mark.parametrize("fields", [{}, {"answer": None}, {"option": "A"}])
def test_a_reply_without_an_answer_does_not_say_that_no_option_is_right(
    project, server, cli, fields
):
    answer(project, "a", "closed", "B", choice="My left hand.")
    before = engine.suspects(project).suspects
    server.script = lambda request: json.dumps({"reason": "The right one does.", **fields})
    assert "its answer is none of" in cli("suspects", *server.options, "--frames", 2, status=1).err
    assert engine.suspects(project).suspects == before


def test_one_key_mends_and_undo_takes_the_check_back(add_run, empty_project):
    for name in "ab":
        add_run(name, {7: "C", 8: "B" if name == "a" else "A"})
    session = open_queue(empty_project)
    assert session.cursor.current.question.warnings[0] == "The likelier answer is “blue”."
    assert session.take_likely_answer().startswith("Mended q7")
    assert (item(empty_project, "q7").content.answer, key_in_view(session)) == ("blue", "q8")
    assert vars(session.progress().suspects) == {"checked": 1, "faulty": 1}
    session.undo()
    assert (item(empty_project, "q7").content.answer, key_in_view(session)) == ("red", "q7")
    assert session.progress().suspects.checked == 0
    session.object_to(session.cursor.current.question, Decision.REJECT, "unclear")
    assert ranked(empty_project) == ["q8"]


def test_a_cleared_question_returns_only_with_new_evidence(add_run, empty_project):
    add_run("a", {7: "C"})
    session = open_queue(empty_project)
    session.approve()
    assert item(empty_project, "q7").state is items.ItemState.DRAFT
    add_run("agrees", {})
    assert ranked(empty_project) == []
    add_run("disagrees", {7: "C"})
    assert ranked(empty_project) == ["q7"]


def test_two_people_get_different_suspects(add_run, empty_project):
    add_run("a", {7: "C", 8: "C"})
    first, second = open_queue(empty_project), open_queue(empty_project, SECOND)
    assert {key_in_view(first), key_in_view(second)} == {"q7", "q8"}


def test_the_random_share_gives_the_card_its_estimate(add_run, empty_project, cli):
    add_run("a", dict.fromkeys(range(8), "C"))
    session = open_queue(empty_project)
    sampled = []
    for _ in range(28):
        sampled.append(session.cursor.turn.is_sampled)
        session.pick(2) if len(sampled) > 26 else session.approve()
    assert sampled[:5] == [False] * 4 + [True]
    cli("export", "hf", "out", "--all")
    card = Path("out/README.md").read_text()
    assert "Of 20 questions drawn at random, 2 had a fault. So about 10.0% of the 32" in card
    assert "interval 1.2% to 31.7%" in card


def test_random_questions_that_the_ranking_reached_stand_for_nothing_that_remains():
    def check(score, sampled, faulty):
        return Check(0, "", (), score, sampled, faulty)

    checks = [check(5, True, True), check(2, False, True), *[check(-1, True, False)] * 10]
    assert estimate_faults(checks, 100).share == 0
    assert estimate_faults(checks[:-1], 100).share is None


@needs_shared_data
def test_public_flaws_rank_high(tmp_path):
    flawed, wrong_keys = faults.flaws_found(SHARED_DATA, tmp_path / "mmlu")
    assert flawed >= 0.5
    assert wrong_keys >= 0.78


def test_a_system_whose_repeats_differ_is_said_to_waver(add_run, empty_project):
    add_run("a", {7: "C"}, "--system", "s")
    add_run("b", {}, "--system", "s")
    (suspect,) = engine.suspects(empty_project).suspects
    assert suspect.reasons == ["1 of 1 chose “blue” (1 only in some repeats): s."]


def test_questions_that_only_results_state_are_not_called_checked(empty_project, cli):
    row = {"question_key": "q", "question": "Which?", "options": OPTIONS, "reference": "red"}
    cli("import", "run", write_json(Path("run.json"), [row | {"reply": "B"}]), "--name", "a")
    report = " ".join(cli("suspects").out.split())
    assert "cfgtui import qa" in report and "has been checked" not in report
