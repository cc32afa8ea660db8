from functools import partial

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.annotation.human_baseline import HumanBaseline
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.store.dataset import items
from cfgtui.store.review import claims
from cfgtui.store.review.verdicts import Decision
from cfgtui.tui.screens import annotate
from cfgtui.tui.screens.annotate import AnnotateScreen, DisputesScreen, VerifyScreen
from cfgtui.tui.screens.human_baseline import HumanBaselineScreen
from tests.support.drafter import good_draft
from tests.support.pilot import on_first_question, running
from tests.support.projects import FIRST, SECOND, THIRD, answer, decide, edit, item
from tests.support.server import default_reply, refusal
from tests.support.sessions import open_session

SMALL_TERMINAL = (80, 24)


async def test_warnings_update_while_a_person_types(project):
    async with running(project, on_first_question, size=SMALL_TERMINAL) as user:
        await user.press("j", "e", *" See the caption")
        await user.wait_for("! It says “caption”")
        await user.press("backspace")
        await user.until(lambda: "! It says" not in user.text)


async def test_a_dispute_shows_both_sides_and_the_difference_and_is_settled(project):
    decide(project, "open", SECOND, Decision.DISPUTE)
    edit(project, "open", answer="To drink.")
    decide(project, "open", FIRST)
    async with running(project, DisputesScreen, THIRD, SMALL_TERMINAL) as user:
        await user.wait_for("disputed by second", "approved by first", "To [-pour-]{+drink+}.")
        await user.press("S", "enter")
        await user.wait_for("Choose the outcome")
        await user.press("a", "tab", *"fixed", "enter")
        await user.wait_for("Settled open: it is verified")


async def test_comments_spans_and_restoring_show_in_the_history(project):
    edit(project, "closed", SECOND, text="Which paw lifts the jug?")
    async with running(project, on_first_question, size=SMALL_TERMINAL) as user:
        await user.press("C", *"[/b] paw?", "enter", ">", "i", ">", ">", "o", "home")
        await user.wait_for("first: [/b] paw?", "Evidence from 0.40 to 1.20 s", "─[═", "═]─")
        await user.press("h")
        await user.wait_for("▸ Revision 2", "[-hand-]{+paw+}", "first commented: [/b] paw?")
        await user.press("j", "r")
        await user.wait_for("Revision 1 is back", "Which hand lifts")


async def test_the_filter_form_refuses_no_matches_and_shows_only_matching_items(project):
    async with running(project, on_first_question, size=SMALL_TERMINAL) as user:
        await user.press("slash", *"spoon", "enter")
        await user.wait_for("No item matches")
        await user.press(*["backspace"] * 5, "tab", "g", "enter")
        await user.wait_for(
            "Showing only task GI", "What is your goal?", "video 1/1", "matches only"
        )


async def test_a_verifier_is_told_who_has_the_rest_and_gets_it_when_it_runs_out(
    project, monkeypatch
):
    monkeypatch.setattr(annotate, "_CLAIM_POLL_SECONDS", 0.05)
    open_session(project)
    claims.acquire(project.db, 2, "third", 600)
    async with running(project, VerifyScreen, SECOND) as user:
        await user.wait_for("first has claimed pour.mp4 until")
        claims.acquire(project.db, 2, "third", 0.3)
        await user.wait_for("What is your goal?")


async def test_leaving_a_screen_or_the_app_frees_the_claim(project):
    async with running(project) as user:
        for key, count in [("a", 1), ("escape", 0), ("v", 1)]:
            await user.press(key)
            await user.until(lambda count=count: len(claims.list_all(project.db)) == count)
    assert claims.list_all(project.db) == []


async def test_a_keystroke_renews_the_claim(project):
    async with running(project, on_first_question) as user:
        await user.wait_for("question 1/3")
        claims.acquire(project.db, 1, "first", 60)
        old_expiry = claims.of_video(project.db, 1).until
        await user.press("right")
        await user.until(lambda: claims.of_video(project.db, 1).until > old_expiry + 600)


async def test_the_video_in_view_is_drafted_and_filtered_from_the_app(project, server):
    def reply(request):
        return good_draft(request) if "<asked>" in request.text else default_reply(request)

    server.script = reply
    async with running(project, on_first_question, size=SMALL_TERMINAL) as user:
        await user.press("d", "q", "tab", *"openai:m", "tab", *server.url, "tab", "5", "enter")
        await user.wait_for("question 1/5", "engine: idle")
        await user.press("d", "f", "enter", "j")
        await user.wait_for("filtered", "easy for openai:m", "engine: idle")
        await user.press("r")
        await user.wait_for("Restored")
    assert item(project, "gated").state == "draft"
    assert len(items.questions_of(project.db, 2)) == 1


async def test_the_overview_shows_the_mix_and_the_right_options_positions(project):
    async with running(project, size=SMALL_TERMINAL) as user:
        await user.wait_for("6 to annotate")
        await user.press(*["down"] * 4)
        await user.wait_for("0/1  25/21 ", "0/0  0/16↓", "0/1  25/5↑", "1: 100  2: 0  3: 0")


async def test_escape_codes_from_a_server_are_text_on_the_overview_and_in_the_review(
    project, server, cli
):
    for run in "ab":
        answer(project, run, "open", f"{run}[bold]\x1b[2J", correctness=8, detailedness=8)
    server.script = lambda request: refusal(404, "[/]\x1b[2J")
    cli("judge", "a", *server.options, "--no-engine")
    run_engine(project.folder, None)
    async with running(project, size=(200, 36)) as user:
        await user.wait_for("[/]␛[2J")
        await user.press("r")
        await user.wait_for("a[bold]␛[2J", "b[bold]␛[2J")


async def test_taking_the_benchmark_shows_no_reference_caption_or_answer(project):
    answer(project, "base", "closed", choice="Both hands.")
    open_session(project, THIRD, video="stack")
    baseline = HumanBaseline(project, THIRD, "human", verified=False)
    screen = partial(HumanBaselineScreen, baseline=baseline)
    async with running(project, screen, THIRD, SMALL_TERMINAL) as user:
        await user.wait_for("Which hand lifts", "0/39")
        assert not any(secret in user.text for secret in ("✓1", "I lift", "base", "FAU"))
        await user.press("2")
        await user.wait_for("How do you steady")
        assert not any(secret in user.text for secret in ("GATED", "premise", "stands"))
        await user.press("enter", *"I do not", "enter", "s")
        await user.wait_for("No question is left", "2 answered")
    assert read_results(project, "human")["reply"].to_list() == ["My left hand.", "I do not"]


@pytest.mark.parametrize("screen", [None, AnnotateScreen, VerifyScreen, DisputesScreen])
async def test_help_is_always_offered_and_reaches_its_end_at_the_smallest_size(project, screen):
    async with running(project, screen, size=SMALL_TERMINAL) as user:
        await user.wait_for("? help")
        await user.press("question_mark", *["down"] * 40)
        await user.wait_for("Keys can be changed")
        await user.press("escape")
        await user.wait_for("? help")
