import re

import pytest
import typer

from cfgtui.engine.annotation.human_baseline import DEFAULT_BASELINE_RUN
from cfgtui.engine.models.settings import DEFAULT_FPS, DEFAULT_MAX_PIXELS
from cfgtui.engine.services.exports import FORMAT_NAMES
from cfgtui.tui import commands
from cfgtui.tui.commands.help_layout import COMMANDS_BY_STAGE, summary_of
from cfgtui.tui.commands.reference import reference

ROOT_COMMAND = typer.main.get_command(commands.cli)
del ROOT_COMMAND.commands["release"]  # This earlier name of `unclaim` is in no help.


def all_commands(command=ROOT_COMMAND, name="cfgtui"):
    yield name, command
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from all_commands(subcommand, f"{name} {word}")


def all_parameters():
    for name, command in all_commands():
        for parameter in command.params:
            yield f"{name} {parameter.opts[0]}", command, parameter


def is_sentence(text):
    """Return whether the text has a capital, three words or more, and a final full stop."""
    return text[:1].isupper() and text.endswith(".") and len(text.split()) >= 3


def on_one_line(text):
    """Undo the wrapping, which may also break a line after a hyphen."""
    return " ".join(re.sub(r"(?<=\w-)\n +", "", text).split())


def test_every_command_belongs_to_exactly_one_stage():
    staged = [name for names in COMMANDS_BY_STAGE.values() for name in names]
    assert sorted(staged) == sorted(ROOT_COMMAND.commands)


def test_the_help_lists_the_stages_in_order_with_whole_summaries(cli):
    output = cli("--help").out
    assert re.findall(r"(?m)^(\w[\w ]*):$", output) == ["Options", *COMMANDS_BY_STAGE]
    for name, command in ROOT_COMMAND.commands.items():
        summary = summary_of(command)
        assert summary.endswith(".")
        assert f"{name} {summary}" in on_one_line(output)


def test_every_help_page_fits_eighty_columns_and_cuts_nothing_off(cli):
    for name, _ in all_commands():
        output = cli(*name.split()[1:], "--help").out
        assert max(map(len, output.splitlines())) <= 80, name
        assert not re.search(r"(?m)[a-z,]\.\.\.$", output), name


def test_the_help_of_every_command_option_and_argument_is_a_sentence():
    helps = {name: command.help for name, command in all_commands()}
    helps |= {name: parameter.help for name, _, parameter in all_parameters()}
    not_sentences = {
        name: text
        for name, text in helps.items()
        if not is_sentence(re.sub(r" \[default: .*\]$", "", text or ""))
    }
    assert not_sentences == {}


def test_every_optional_value_states_its_default_once():
    faulty = {}
    for name, command, parameter in all_parameters():
        if parameter.required or getattr(parameter, "is_flag", False):
            continue
        _, description = parameter.get_help_record(typer.Context(command))
        if description.count("[default: ") != 1:
            faulty[name] = description
    assert faulty == {}


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("audit", "A B"),
        ("assign", "PERSON [VIDEO]..."),
        ("init", "[DIR]"),
        ("import qa", "FILE..."),
        ("engine pause", "[RUN]"),
    ],
)
def test_the_usage_line_shows_arguments_plainly(cli, command, arguments):
    output = cli(*command.split(), "--help").out
    assert output.splitlines()[0] == f"Usage: cfgtui {command} [OPTIONS] {arguments}"


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("export", f"{', '.join(FORMAT_NAMES[:-1])} or {FORMAT_NAMES[-1]}."),
        ("frames", f"[default: {DEFAULT_FPS:g},"),
        ("frames", f"[default: {DEFAULT_MAX_PIXELS},"),
        ("take", f"[default: {DEFAULT_BASELINE_RUN}]"),
    ],
)
def test_the_values_that_the_help_spells_out_are_those_of_the_engine(cli, command, text):
    assert text in on_one_line(cli(command, "--help").out)


def test_the_reference_shows_every_stage_and_command_with_its_defaults():
    page = reference()
    assert re.findall(r"(?m)^## (.*)", page) == ["Global options", *COMMANDS_BY_STAGE, "Keys"]
    for name, _ in all_commands():
        assert re.search(rf"(?m)^### `{name}[ `]", page), name
    assert "- `--seed N`: Seed the split. [default: 0; x>=0]" in page
