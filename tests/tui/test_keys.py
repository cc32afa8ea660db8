from functools import partial

import pytest

from cfgtui.engine.review.comparison import ComparisonRequest
from cfgtui.tui import keys
from cfgtui.tui.screens.review import ReviewScreen
from cfgtui.tui.screens.tools import ToolsScreen
from tests.support.pilot import on_first_question, running
from tests.support.projects import answer, item


def write_keys_file(text):
    keys.keys_path().parent.mkdir(parents=True)
    keys.keys_path().write_text(text)


async def test_keys_are_remapped_and_the_screen_shows_the_new_ones(project):
    write_keys_file('[item]\napprove = ["e", ";"]\nedit = "a"\n[form]\nleave = "f2"')
    async with running(project, on_first_question) as user:
        await user.wait_for("e approve  a edit")
        await user.press("e", ";", "a", "x", "f2")
        await user.wait_for("Unsaved edit (a resumes it)")
    assert [item(project, key).state for key in ("closed", "gated")] == ["awaiting"] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('item.aprove = "z"', "no key with the id 'item.aprove'"),
        ('item.approve = "e"', "both item.approve and item.edit"),
        ('item.approve = "ctrl-y"', "'ctrl-y' is not a key"),
        ("item.approve = 1", "1 is not a key"),
        ('form.save = "s"', "could then not be typed"),
        ("item.approve", "line 1"),
    ],
)
def test_a_mistake_in_the_keys_file_is_reported(cli, text, message):
    write_keys_file(f"{text}\n")
    assert message in cli("keys", status=2).err
    assert cli("keys", "--defaults", "--json").json["item.approve"] == ["a"]


async def test_a_keys_file_keeps_a_key_that_a_newer_action_has_by_default(project):
    write_keys_file('review.blind = "r"')
    for run in ("a", "b"):
        answer(project, run, "open")
    request = ComparisonRequest(("a", "b"))
    async with running(project, partial(ReviewScreen, request=request)) as user:
        await user.wait_for("pair 1/1")
        await user.press("r")
        await user.wait_for("Answer 1")


async def test_the_palette_runs_a_command_by_its_name(project):
    async with running(project, on_first_question, size=(80, 24)) as user:
        await user.press("ctrl+p", *"show the hist")
        await user.wait_for("▸ show the history")
        await user.press("enter")
        await user.wait_for("Revision 1")


async def test_the_help_lists_the_keys_of_a_small_screen_too(project):
    async with running(project, ToolsScreen, size=(80, 24)) as user:
        await user.press("?")
        await user.wait_for("enable or disable the tool")


async def test_the_theme_is_remembered_at_the_next_start(project):
    async with running(project, on_first_question) as user:
        user.app.theme = "textual-light"
    async with running(project, on_first_question) as user:
        assert user.app.theme == "textual-light"
