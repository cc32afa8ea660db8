import asyncio
import re
from contextlib import suppress

import psutil
import pytest

from cfgtui.engine import audit
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.review.audit_process import audit_in_background
from cfgtui.engine.review.comparison import ComparisonRequest
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import gradings
from cfgtui.tui.screens import comparison
from cfgtui.tui.screens.review import ReviewScreen
from tests.support.pilot import running
from tests.support.projects import answer, item, judge, result, stored_reply, write_json
from tests.support.terminal import Terminal
from tests.support.waiting import until

GOOD = {"gate_passed": True, "correctness": 8, "detailedness": 6, "reason": "well put"}


def review(app_context):
    return ReviewScreen(app_context, ComparisonRequest(("a", "b")))


def counts(user, row):
    match = re.search(rf"[│┃] +{row} +▸?(\d+) +▸?(\d+) +▸?(\d+)", user.text)
    return match and [int(count) for count in match.groups()]


@pytest.fixture(autouse=True)
def _two_runs(project):
    answer(project, "a", "closed", "B", choice="My left hand.")
    answer(project, "b", "closed", "A", choice="My right hand.", tokens=50)
    answer(project, "a", "gated", "It stands free.", **GOOD)
    answer(project, "b", "gated", "I never hold it.", **GOOD)
    answer(project, "a", "open", **GOOD)
    answer(project, "b", "open", tokens=200)


@pytest.mark.parametrize("size", [(120, 36), (80, 24)])
async def test_both_answers_stand_beside_the_video_and_the_groups(project, size):
    async with running(project, review, size=size) as user:
        await user.wait_for("n 2", "pair 1/3")
        await user.press("j")
        await user.wait_for("It stands free.", "I never hold it.", "judge: well put", "0/39")
        assert (counts(user, "both right"), counts(user, "fixed")) == ([0, 1, 0], [1, 0, 0])


async def test_the_reasoning_behind_an_answer_can_be_read_unless_the_pair_is_blind(project):
    raw_reply = "<think>It is [/]clearly the left.</think>B"
    stored_reply(project, "a", "closed", "answered", raw_reply, reply="B", choice="My left hand.")
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        assert "clearly the left" not in user.text
        await user.press("r")
        await user.wait_for("The model's reasoning", "It is [/]clearly the left.")
        await user.press("escape", "tab", "r")
        await user.wait_for("No reasoning came with this answer of b.")
        await user.press("b", "r")
        await user.wait_for("Give your mark first.")


async def test_a_judges_reasoning_can_be_read(project):
    judge(project, "a", "gated", **GOOD, raw_reply="<think>It denies the hold.</think>{}")
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("j", "r")
        await user.wait_for("The judge's reasoning", "It denies the hold.")


async def test_a_new_judgment_moves_the_counts_and_not_the_pair_in_view(project):
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("j")
        judge(project, "b", "open", correctness=1, detailedness=1)
        await user.until(lambda: counts(user, "broken") == [0, 0, 1])
        await user.wait_for("n 3", "How do you steady")


async def test_a_mark_moves_the_counts_and_undo_moves_them_back(project):
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("j", "tab", "g")
        await user.until(lambda: counts(user, "broken") == [0, 1, 0])
        await user.press("u")
        await user.until(lambda: counts(user, "broken") == [0, 0, 0])


async def test_a_reviewer_scores_an_answer_that_has_no_judgment(project):
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("j", "j", "tab", "enter", "1", "1", "enter")
        await user.wait_for("from 0 to 10")
        await user.press("backspace", "0", "tab", "4", "enter")
        await user.until(lambda: counts(user, "both right") == [0, 1, 1])
    assert result(project, "b", "open").score == 7


async def test_choosing_a_cell_walks_its_pairs_and_a_marked_pair_stays_in_view(project):
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("tab", "tab", "down")
        await user.wait_for("pair 1/1 · both right", "How do you steady")
        await user.press("enter", "g")
        await user.wait_for("now outside · both right", "How do you steady")


async def test_runs_on_questions_that_the_project_lacks_can_be_reviewed(project, tmp_path):
    for name in ("c", "[/d]"):
        rows = [{"id": "x", "question": "[/]Why?", "reply": f"Said by {name}", "correct": 1}]
        import_run(project, write_json(tmp_path / "r.json", rows), name)
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("p", "left", "left", "shift+tab", "c", "enter")
        await user.wait_for("[/]Why?", "Said by c", "Said by [/d]", "does not hold this question")


async def test_the_blind_sample_hides_the_run_and_its_judgment(project):
    async with running(project, review, size=(80, 24)) as user:
        await user.wait_for("pair 1/3")
        await user.press("c")
        await user.wait_for("0 marked", "The answer to mark")
        assert "well put" not in user.text
        while "GATED" in user.text:
            await user.press("s")
        await user.press("enter", "7", "tab", "3", "enter")
        await user.wait_for("1 marked")
        (marked,) = gradings.by_people(project.db, [1, 2])
        assert (marked.correctness, marked.detailedness) == (7, 3)
        await user.press("u")
        await user.wait_for("0 marked")
        await user.press("escape")
        await user.wait_for("pair 1/3")


async def test_evidence_is_marked_in_the_caption_and_differing_words_in_the_answers(project):
    judge(project, "b", "gated", **GOOD, evidence=("with my RIGHT hand",))
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("j", "d")
        await user.wait_for("evidence: B reversed", "[-It stands free-].", "{+I never hold it+}.")
        lines = user.app.screen._compositor.render_strips()
        lit = [part.text for line in lines for part in line if part.style and part.style.reverse]
        assert "with my right hand" in lit


async def test_blind_mode_hides_all_until_the_preference_which_the_audit_then_counts(project):
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("b")
        await user.wait_for("blind, but seen before")
        await user.press("1", "u", "j")
        await user.wait_for("Answer 1", "I never hold it.")
        assert not re.search(r"well put|gate ✓|\d tokens|─ [AB] [ab]", user.text)
        b_is_left = user.text.index("I never hold it.") < user.text.index("It stands free.")
        await user.press("1" if b_is_left else "2")
        await user.wait_for("★ B b", "well put", "both right, same", "B preferred 100% of 1")
    preferences = audit(project, "b", "a").preferences
    assert (preferences.n, preferences.a, preferences.blind) == (1, 1, 1)


async def test_a_blind_mark_is_counted_as_blind(project):
    async with running(
        project,
        lambda app_context: ReviewScreen(app_context, ComparisonRequest(("a", "b")), blind=True),
    ) as user:
        await user.wait_for("pair 1/3")
        await user.press("j", "g", "f", "enter")
        await user.wait_for("gate ✗")
    assert sum(side.blind for side in audit(project, "a", "b").overrides.values()) == 1


async def test_a_flagged_question_is_disputed(project):
    async with running(project, review) as user:
        await user.wait_for("pair 1/3")
        await user.press("!", *"odd", "enter")
        await user.wait_for("FAU · disputed")
    assert item(project, "closed").state == "disputed"


async def test_the_slice_and_the_cost_change_in_place_and_the_full_audit_opens(project):
    async with running(project, review, size=(80, 24)) as user:
        await user.wait_for("pair 1/3")
        await user.press("/", "right", "enter")
        await user.wait_for("task_type: CIA", "pair 1/1", "n 1 ")
        await user.press("x", "right", "enter", "A")
        await user.wait_for("exactly the same questions")


async def test_the_audit_shows_its_counts_first_and_the_review_stays_live_after(
    project, monkeypatch
):
    allowed = asyncio.Event()

    async def audit_once_allowed(*arguments):
        await allowed.wait()
        return await audit_in_background(*arguments)

    monkeypatch.setattr(comparison, "audit_in_background", audit_once_allowed)
    async with running(project, review) as user:
        await user.wait_for("n 2", "pair 1/3")
        await user.press("A")
        await user.wait_for("Groups, by", "Resampling for the whole audit")
        allowed.set()
        await user.wait_for("Accuracy in percent")
        await user.press("escape")
        judge(project, "b", "open", correctness=1, detailedness=1)
        await user.until(lambda: counts(user, "broken") == [0, 0, 1])


def audit_processes():
    processes = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "audit_process" in " ".join(child.cmdline()):
                processes.append(child)
    return processes


@pytest.mark.parametrize("how", ["escape", "quit"])
async def test_leaving_the_audit_page_ends_an_audit_that_would_never_finish(project, how):
    async with running(project, review) as user:
        await user.wait_for("n 2", "pair 1/3")
        await user.press("A")
        await user.until(audit_processes)
        (process,) = audit_processes()
        process.suspend()
        if how == "escape":
            await user.press("escape", "j")
            await user.wait_for("pair 2/3")
            await user.until(lambda: not process.is_running())
    await asyncio.to_thread(until, lambda: not process.is_running())


async def test_an_error_in_the_background_audit_reaches_the_caller(project):
    with pytest.raises(UserError, match="no run named 'nope'"):
        await audit_in_background(project, ComparisonRequest(("a", "nope")))


async def test_traces_stand_side_by_side_and_the_video_follows_a_step(project, tmp_path):
    inner = [{"tool": "extract_frames", "looked_at": [0.8, 1.2], "result": "[/]two frames"}]
    traces = {"c": [{"tool": "locate"}], "d": [{"tool": "find_and_look", "inner": inner}]}
    for name, trace in traces.items():
        rows = [{"id": "open", "reply": "So.", "correct": 1, "trace": trace}]
        import_run(project, write_json(tmp_path / "r.json", rows), name)
    async with running(
        project, lambda app_context: ReviewScreen(app_context, ComparisonRequest(("c", "d")))
    ) as user:
        await user.wait_for("pair 1/1")
        await user.press("t")
        await user.wait_for("1 locate", "1 find_and_look ▸ 1 inside")
        await user.press("tab", "enter", "j")
        await user.wait_for("1.1 extract_frames", "[/]two frames", " 20/39")
        await user.press("escape")
        await user.wait_for("pair 1/1")


def test_two_files_open_with_no_project_and_their_marks_last(tmp_path, monkeypatch):
    monkeypatch.delenv("CFGTUI_PROJECT")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in ("old", "new"):
        write_json(tmp_path / f"{name}.json", [{"id": "x", "reply": f"By {name}", "correct": 1}])
    with Terminal("review", "old.json", "new.json") as terminal:
        terminal.wait_for("By new")
        terminal.type("2")
        terminal.wait_for("You prefer new")
    with Terminal("review", "old.json", "new.json") as terminal:
        terminal.wait_for("★ B new")


async def test_a_closed_question_shows_its_options_and_a_wrong_answer_takes_a_label(project):
    answer(project, "a", "closed", choice="Both hands.")
    answer(project, "b", "closed", choice="My right hand.")
    for run in "ab":
        answer(project, run, "open", "To pour.", correctness=2, detailedness=2)
    async with running(project) as user:
        await user.press("r")
        await user.wait_for("✓1 My right hand.  ← B", "Both hands.  ← A", "2 My left hand.")
        await user.press("tab", "e")
        await user.wait_for("Only an answer that is scored as wrong")
        await user.press("shift+tab", "e", *"hand", "tab", *"Says both", "enter")
        await user.wait_for("⚑ wrong hand: Says both (by first)")
        await user.press("s", *"to POUR", "enter")
        await user.wait_for("pair 1/1", "To pour.", "n 3")
        await user.press("s", "ctrl+u", *"wrong hand", "enter")
        await user.wait_for("pair 1/1", "Says both")
        await user.press("u")
        await user.until(lambda: "Says both" not in user.text)
