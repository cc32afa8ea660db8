"""The workspace's tables: searching, sorting, selecting, and acting on what is selected."""

import json

from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review import assignments, exposure
from tests.support.pilot import running
from tests.support.projects import FIRST, SECOND, add_videos, answer, decide, edit, item
from tests.tui.screens.test_annotate import ESCAPED, HOSTILE


def order_of(user, *texts):
    table = "\n".join(line[:80] for line in user.text.splitlines())
    return sorted(texts, key=table.index)


async def test_a_search_narrows_the_items_and_escape_clears_it(project):
    async with running(project) as user:
        await user.press("2")
        await user.wait_for("Items · 6")
        await user.press("/", *'state:draft "the cup" task:cia', "enter")
        await user.wait_for("Items · 1", "gated · pour.mp4", "False premise")
        await user.press("escape")
        await user.wait_for("Items · 6")
        await user.press("/", *"state:good", "enter")
        await user.wait_for("! There is no state 'good'")


async def test_sorting_by_key_or_by_mouse_reorders_the_rows(project):
    answer(project, "a", "closed", choice="Both hands.")
    answer(project, "a", "open", correctness=9, detailedness=9)
    async with running(project) as user:
        await user.press("2", "o", *"right", "enter")
        assert order_of(user, "open", "closed", "gated") == ["closed", "open", "gated"]
        await user.press("O")
        assert order_of(user, "open", "closed", "gated") == ["open", "closed", "gated"]
        await user.pilot.click("Table", offset=(5, 1))
        await user.wait_for("key▲")
        assert order_of(user, "open", "closed", "gated") == ["closed", "gated", "open"]


async def test_a_long_table_reads_only_the_rows_near_the_view(project):
    add_videos(project, 100)
    async with running(project) as user:
        await user.press("2", "end")
        await user.wait_for("Items · 506", "99.mp4")
        assert len(user.app.screen._rows) < 100
        await user.press("*")
        await user.wait_for("506 selected")


async def test_a_bulk_change_reaches_only_the_selection_and_can_be_undone(project):
    async with running(project) as user:
        await user.press("2", "down", "space", "space", "b", *"reject", "enter", *"amb", "enter")
        await user.wait_for("It would change 2 items")
        assert item(project, "closed").state is ItemState.DRAFT
        await user.press("y")
        await user.wait_for("Changed 2 items", "✗ rejected")
        states = [item(project, key).state for key in ("closed", "gated", "open")]
        assert states == ["rejected", "rejected", "draft"]
        await user.press("u", "enter", "enter", "y")
        await user.wait_for("(undone by")
    assert item(project, "closed").state is ItemState.DRAFT


async def test_a_change_is_not_made_if_it_would_differ_from_its_preview(project):
    async with running(project) as user:
        await user.press("2", "/", *"cup", "enter", "b", *"archive", "enter")
        await user.wait_for("It would change")
        edit(project, "open", text="Why the cup?")
        await user.press("y")
        await user.wait_for("The project has changed since")
    assert item(project, "gated").state is ItemState.DRAFT


async def test_a_new_search_lets_go_of_rows_that_it_hides(project):
    async with running(project) as user:
        await user.press("2", "space")
        await user.wait_for("1 selected")
        await user.press("/", *"task:FAU", "enter")
        assert "selected" not in user.text


async def test_an_item_opens_and_the_table_is_then_as_it_was_left(project):
    async with running(project) as user:
        await user.press("2", "/", *"video:pour", "enter", "down", "down", "enter")
        await user.wait_for("question 2/3", "GATED")
        await user.press("escape")
        await user.wait_for("video:pour", "▸ gated")


async def test_a_preview_ends_blindness_on_its_video(project):
    async with running(project) as user:
        await user.press("2", "down")
        await user.wait_for("✓1 My right")
    assert not exposure.is_new_to(project.db, FIRST.name, item(project, "closed").id)


async def test_the_selected_items_are_exported(project):
    for key in ("open", "gated"):
        decide(project, key, FIRST)
        decide(project, key, SECOND)
    async with running(project) as user:
        await user.press("2", "down", "down", "space", "x", "enter")
        await user.wait_for("Wrote 1 question")
    (row,) = json.loads((project.folder / "export" / "qa_pairs.json").read_text())
    assert row["question_key"] == "gated"


async def test_a_saved_view_is_everyones(project):
    async with running(project) as user:
        await user.press("2", "/", *"task:CIA", "enter", "V", *"save", "enter", *"gates", "enter")
    async with running(project, person=SECOND) as user:
        await user.press("2", "V", *"gates", "enter")
        await user.wait_for("task:CIA", "Items · 1")


async def test_users_text_stays_text_in_a_table(project):
    edit(project, "closed", text=HOSTILE)
    async with running(project, size=(200, 50)) as user:
        await user.press("2", "down")
        await user.until(lambda: user.text.count(ESCAPED) == 2)
        assert "\x1b" not in user.text


async def test_videos_are_assigned_and_archived_by_their_commands(project):
    async with running(project) as user:
        await user.press("3", "down", "b", *"assign", "enter", *"second", "enter")
        await user.wait_for("done")
        await user.press("escape", "*", "b", *"archive", "enter")
        await user.wait_for("y makes the change")
        await user.press("y")
        await user.wait_for("done")
        await user.press("escape")
        await user.wait_for("Videos · 0")
        await user.press("/", *"state:archived", "enter")
        await user.wait_for("stack.mp4")
    assert project.db.value("SELECT count(*) FROM videos WHERE archived") == 2


async def test_the_team_shows_work_and_frees_claims(project, cli):
    decide(project, "open", SECOND)
    cli("assign", "second", "pour")
    async with running(project) as user:
        await user.press("5", "down")
        await user.wait_for("1 video assigned", "today       1")
        await user.press("b", *"free", "enter")
        await user.wait_for("done")
    assert assignments.list_all(project.db) == []


async def test_two_selected_runs_are_reviewed_in_the_order_of_their_selection(project):
    for run in "abc":
        answer(project, run, "closed", choice="Both hands.")
    async with running(project) as user:
        await user.press("4", "end", "space", "r")
        await user.wait_for("Select exactly two")
        await user.press("home", "space", "r")
        await user.wait_for("Review c → a")


async def test_finished_jobs_are_folded_below_the_others(project, server, cli):
    cli("run", "old", *server.options)
    cli("run", "new", *server.options, "--no-engine")
    cli("engine", "pause")
    async with running(project) as user:
        await user.press("6")
        await user.wait_for("▸ answering new", "paused", "1 finished job", "Your engine's log")
        assert "answering old" not in user.text
        await user.press("down", "enter")
        await user.wait_for("answering old")
