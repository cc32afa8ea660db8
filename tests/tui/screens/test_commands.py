"""Commands that are started from the app."""

import pytest
from typer.main import get_command

from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.tui.commands import cli as command_line
from cfgtui.tui.commands.catalog import list_commands
from tests.support.clips import write_clip
from tests.support.pilot import running

COMMANDS = list_commands(get_command(command_line))


@pytest.mark.parametrize("name", ["finetune", "tools synthesize", "import lerobot", "freeze"])
async def test_a_command_is_a_form_with_a_field_for_each_option(project, name):
    async with running(project) as user:
        await user.press(":", *name, "enter")
        await user.wait_for(f"cfgtui {name}")
        assert set(user.app.screen.inputs) == {one.name for one in COMMANDS[name].parameters}


async def test_a_refused_command_leads_back_to_its_form(empty_project, tmp_path):
    write_clip(tmp_path / "my clips" / "a.mp4")
    async with running(empty_project) as user:
        await user.press("+", "enter", "enter")
        await user.wait_for("! PATH... is needed")
        await user.press(*"my", "enter")
        await user.wait_for("failed, with status 2")
        await user.press("escape", *" clips", "enter")
        await user.wait_for("1 added", "done")
    assert [video.name for video in videos.list_all(empty_project.db)] == ["a.mp4"]


def test_typed_text_is_never_a_flag_or_a_shell_command():
    values = {"old": ["--yes"], "new": ["$(x); y"], "filter_text": ["--all"]}
    assert COMMANDS["bulk replace"].arguments(values) == [
        *("bulk", "replace", "--text=--all", "--", "--yes", "$(x); y")
    ]


def test_paths_are_split_and_expanded_as_by_a_shell(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("b.json", "a.json"):
        (tmp_path / name).touch()
    files = COMMANDS["import qa"].parameters[0]
    assert files.parse('~/*.json "c d"') == [f"{tmp_path}/a.json", f"{tmp_path}/b.json", "c d"]
    with pytest.raises(UserError, match="not closed"):
        files.parse("it's")
