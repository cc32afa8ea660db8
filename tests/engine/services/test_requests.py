"""A request means the same from a command, a form and Python, and the help states its defaults."""

import re

import pytest
import typer

from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.services.requests import (
    DraftCaptionsRequest,
    DraftQuestionsRequest,
    FilterRequest,
    JudgeRequest,
    RunRequest,
)
from cfgtui.engine.services.submission import submit
from cfgtui.engine.training.design import Recipe
from cfgtui.engine.video.library import import_videos
from cfgtui.store.job_queue import jobs
from cfgtui.tui import commands
from tests.support.clips import write_clip
from tests.support.pilot import running
from tests.support.projects import answer

COMMANDS = typer.main.get_command(commands.cli).commands


def take_queued_jobs(project):
    """Return the queued jobs, and empty the queue for the next caller."""
    rows = project.db.rows("SELECT kind, run_id, video_id, settings, keys FROM jobs ORDER BY id")
    jobs.delete_all(project.db)
    return [tuple(row) for row in rows]


@pytest.mark.parametrize(
    ("request_type", "fields", "arguments", "form_key", "keys_before_model", "keys_after_url"),
    [
        pytest.param(
            RunRequest,
            {"name": "new", "frames": 2, "limit": 3, "tools": "static"},
            ["run", "new", "--frames", 2, "--limit", 3, "--tools", "static"],
            "n",
            [*"new"],
            ["tab", "2", "tab", "3", "tab", "s"],
            id="run",
        ),
        pytest.param(
            JudgeRequest,
            {"runs": ["base"], "max_tokens": 99},
            ["judge", "base", "--max-tokens", 99],
            "j",
            [],
            ["tab", "tab", *"99"],
            id="judge",
        ),
        pytest.param(
            DraftCaptionsRequest,
            {"frames": 2},
            ["draft", "captions", "--frames", 2],
            "d",
            [],
            ["tab", "2"],
            id="captions",
        ),
        pytest.param(DraftQuestionsRequest, {}, ["draft", "qa"], "d", ["q"], [], id="questions"),
        pytest.param(FilterRequest, {}, ["filter"], "d", ["f"], [], id="filter"),
    ],
)
async def test_a_command_a_form_and_python_queue_identical_jobs(
    project,
    server,
    cli,
    monkeypatch,
    tmp_path,
    request_type,
    fields,
    arguments,
    form_key,
    keys_before_model,
    keys_after_url,
):
    # A form always starts the engine, which would change the queue while the test reads it.
    monkeypatch.setattr(control, "start", lambda project: False)
    answer(project, "base", "open")
    import_videos(project, [write_clip(tmp_path / "uncaptioned.mp4", first=50)])

    submit(project, request_type(model="openai:scripted", base_url=server.url, **fields))
    from_python = take_queued_jobs(project)
    assert from_python
    # Otherwise the later callers would resume the first one's run, and inherit its settings.
    project.db.execute("DELETE FROM runs WHERE name = 'new'")

    cli(*arguments, *server.options, "--detach")
    assert take_queued_jobs(project) == from_python
    project.db.execute("DELETE FROM runs WHERE name = 'new'")

    async with running(project) as user:
        await user.press(form_key, *keys_before_model)
        await user.press("tab", *"openai:scripted", "tab", *server.url)
        await user.press(*keys_after_url, "enter")
        await user.wait_for("Queued")
    assert take_queued_jobs(project) == from_python


@pytest.mark.parametrize(
    "field",
    ["test_share", "epochs", "batch_size", "learning_rate", "rank", "seed", "max_tokens"],
)
def test_the_help_of_finetune_states_the_recipes_defaults(field):
    (option,) = [option for option in COMMANDS["finetune"].params if option.name == field]
    _, defaults = option.help.split("[default:")
    assert defaults.endswith(f" {Recipe.model_fields[field].default}]")


@pytest.mark.parametrize(
    "name", ["run", "judge", "draft", "filter", "finetune", "merge", "tools", "engine"]
)
def test_every_option_has_a_sentence_and_an_optional_value_states_its_default(name):
    subcommands = getattr(COMMANDS[name], "commands", {name: COMMANDS[name]})
    for command in subcommands.values():
        for parameter in command.params:
            pattern = r"[A-Z].*\."
            if parameter.default is None and not parameter.required:
                pattern += r" \[default: .+\]"
            assert re.fullmatch(pattern, parameter.help), (command.name, parameter.name)
