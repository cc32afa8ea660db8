"""What scripts depend on: JSON output, exit statuses, one-line errors and a quick start."""

import subprocess
import sys

import pytest

from cfgtui.store.dataset.items import COUNTED_STATES
from tests.support.projects import FIRST, answer, decide


def test_status_counts_every_state(project, cli):
    decide(project, "open", FIRST)
    status = cli("status", "--json").json
    zeros = dict.fromkeys(COUNTED_STATES, 0)
    assert status["videos"] == 2
    assert status["questions"] == zeros | {"draft": 3, "awaiting": 1, "total": 4}
    assert status["captions"] == zeros | {"draft": 2, "total": 2}


def test_a_solo_project_needs_one_approval_and_is_never_overwritten(cli, tmp_path):
    cli("init", "mine", "--solo")
    assert "approvals = 1" in (tmp_path / "mine" / "cfgtui.toml").read_text()
    assert "already holds a project" in cli("init", "mine", status=2).err


def test_the_project_option_works_after_any_command_and_overrides_the_environment(project, cli):
    cli("init", "other")
    assert cli("engine", "status", "--project", "other", "--json").json["running"] is False
    assert cli("status", "--json", "--project=other").json["videos"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status", "--project", "nowhere"], "cfgtui init"),
        (["score", "nope"], "no run named 'nope'"),
        (["review", "nope", "nope"], "no run named 'nope'"),
        (["run", "a", "--model", "gpt"], "Unknown model 'gpt'"),
        (["run", "a", "--model", "openai:m"], "--base-url"),
        (["import", "qa", "absent.json"], "absent.json does not exist"),
        (["import", "qa", "[/b]\x1b[2J.json"], "[/b]␛[2J.json does not exist"),
        (["export", "nope", "out"], "no format 'nope'"),
        (["annotate"], "needs a terminal"),
    ],
)
def test_bad_input_gets_one_line_and_status_two(project, cli, arguments, message):
    output = cli(*arguments, status=2)
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)


def test_the_verified_option_leaves_unverified_questions_out_of_a_report(project, cli):
    for run in "ab":
        answer(project, run, "closed", choice="Both hands.")
    assert cli("audit", "a", "b", "--json").json["unverified"] == 1
    assert cli("audit", "a", "b", "--json", "--verified", status=2).json["n"] == 0


def test_markup_and_escapes_in_a_runs_name_are_printed_as_text(project, cli):
    answer(project, "[/b]\x1b[2J", "closed", choice="Both hands.")
    for command in ("status", "score"):
        assert "[/b]␛[2J" in cli(command).out


@pytest.mark.parametrize("arguments", [["status"], ["status", "--json"], ["--help"]])
def test_status_and_help_load_no_heavy_library(project, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cfgtui.tui", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "sqlite3" in loaded
    assert not loaded & {"torch", "textual", "polars", "av", "openai", "matplotlib", "numpy"}
