import json

import pytest

from cfgtui import sample_data
from cfgtui.engine.jobs.runtime import control
from tests.support.clips import write_clip
from tests.support.pilot import running
from tests.support.projects import FIRST, SECOND, answer, decide, stored_reply
from tests.support.server import refusal


async def test_an_empty_project_leads_to_a_first_verified_question(empty_project, tmp_path):
    write_clip(tmp_path / "clips" / "a.mp4")
    async with running(empty_project) as user:
        await user.wait_for("Import videos.")
        await user.press("r")
        await user.wait_for("! A comparison needs two runs")
        await user.press("enter", *"clips", "enter")
        await user.wait_for("1 added", "done")
        await user.press("escape")
        await user.wait_for("Get the first questions.")
        await user.press("enter", "n", *"Up?", "tab", *"Yes", "tab", *"No", *["tab"] * 4, "1")
        await user.press("ctrl+s", "a", "escape")
        await user.wait_for("Get a second opinion.", "--user")
    async with running(empty_project, person=SECOND) as user:
        await user.wait_for("Verify others' work.")
        await user.press("enter", "1", "a")
        await user.wait_for("it is verified")


async def test_every_screen_opens_from_the_overview_and_leads_back(project):
    for run in "ab":
        answer(project, run, "closed", choice="Both hands.")
    async with running(project) as user:
        for key, text in [("a", "Caption · draft"), ("v", "Which is right?"), ("r", "pair 1/1")]:
            await user.wait_for("6 to annotate")
            await user.press(key)
            await user.wait_for(text)
            await user.press("escape")


@pytest.mark.spawned_engine  # The fork server cannot start while Textual holds stderr.
async def test_the_overview_starts_a_run_and_its_judging_and_updates_the_audit(project, server):
    answer(project, "base", "open", correctness=1, detailedness=1)
    model_keystrokes = ["tab", *"openai:scripted", "tab", *server.url, "enter"]
    async with running(project) as user:
        await user.press("n", *"new", *model_keystrokes)
        await user.wait_for("answering new  4/4 · done", "base → new", "1 unscored")
        await user.press("j", *model_keystrokes)
        await user.wait_for("judging new  3/3 · done", "0.0 → 100.0")


async def test_a_failed_job_shows_its_cause_and_can_be_retried(project, server, cli):
    default_script = server.script
    server.script = lambda request: refusal(404, "[/no] such model")
    cli("run", "a", *server.options, status=1)
    async with running(project) as user:
        await user.wait_for("4 failed", "[/no]")
        server.script = default_script
        await user.press("s")
        await user.wait_for("4/4 · done")


async def test_the_overview_exports_the_verified_questions(project):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND)
    async with running(project, size=(80, 24)) as user:
        await user.press("x", "enter")
        await user.wait_for("Wrote 1 question")
    (row,) = json.loads((project.folder / "export" / "qa_pairs.json").read_text())
    assert row["question_key"] == "open"


async def test_the_overview_pauses_and_cancels_jobs_and_shows_their_log(project, server, cli):
    cli("run", "a", *server.options, "--limit", 1)
    control.stop(project)
    cli("run", "a", "--no-engine")
    async with running(project) as user:
        await user.press("P")
        await user.wait_for("3 paused")
        await user.press("C", "enter")
        await user.wait_for("3 cancelled")
        await user.press("L")
        await user.wait_for("answer · a · pour.mp4: 1 done")


async def test_a_tools_code_and_status_are_shown_and_it_can_be_disabled(project, cli):
    cli("tools", "add", sample_data.FOLDER / "look_closely.py.txt")
    async with running(project, size=(80, 24)) as user:
        await user.press("T")
        await user.wait_for("Enabled.", "when = locate_event(event)", "No run has called it.")
        await user.press("enter")
        await user.wait_for("Disabled.")


async def test_the_overview_counts_cut_off_and_filtered_answers_and_warns(project):
    stored_reply(project, "thinker", "closed", "cut_off", "<think>Well")
    stored_reply(project, "thinker", "open", "content_filtered", error="Withheld.")
    async with running(project) as user:
        await user.wait_for("! thinker: 1 cut off, 1 content-filtered.", "--max-tokens")
