"""An audit says when its runs' turns are not counted alike."""

import json

import pytest

from cfgtui.engine.jobs.planning import run_settings
from cfgtui.engine.jobs.runtime.process import run_engine
from tests.support.agents import agent_script, call
from tests.support.projects import QUESTIONS, result, write_json


@pytest.fixture
def run_agent(project, server, cli, monkeypatch):
    """Answer one question with two tool calls, as this version of the agent."""

    def run(name, version, *options):
        look = call("extract_frames", start=0, end=1)
        server.script = agent_script(lambda _: [look, look, call("answer", text="A")])
        monkeypatch.setattr(run_settings, "AGENT_VERSION", version)
        options = ("--agent", "--limit", 1, "--frames", 1, *options, *server.options)
        cli("run", name, *options, "--no-engine")
        run_engine(project.folder, None)

    return run


@pytest.fixture
def notes(cli):
    """Return the notes of an audit as one text."""
    return lambda a, b: json.dumps(cli("audit", a, b, "--json").json["notes"])


def write_sage_results(path, turns, tool_calls):
    row = {"video_id": "pour.mp4", "raw_question": QUESTIONS[0]["question"], "answer": "A"}
    row |= {"is_correct": True, "num_turns": turns, "total_tool_calls": tool_calls}
    return write_json(path, [row | {"question_key": "closed"}])


def test_a_run_counts_turns_as_sage_does_unless_it_began_with_version_1(
    project, cli, run_agent, notes, tmp_path
):
    run_agent("old", 1)
    run_agent("new", 2)
    cli("import", "run", write_sage_results(tmp_path / "s.json", 2, 2), "--name", "sage")
    turns = [result(project, run, "closed").usage.turns for run in ("old", "new", "sage")]
    assert turns == [3, 2, 2]
    assert "counted alike" not in notes("new", "sage")
    assert "those of old (B) include the agent's first call" in notes("sage", "old")
    assert "those of old (A) include" in notes("old", "new")
    assert "Version 1, in old, sees no frames" in notes("old", "new")


def test_running_out_of_turns_counts_one_more_than_the_limit_as_in_sage(project, run_agent):
    run_agent("new", 2, "--max-turns", 1)
    answer = result(project, "new", "closed")
    assert (answer.outcome, answer.usage.turns, answer.usage.tool_calls) == ("out_of_turns", 2, 1)


def test_a_file_shows_by_its_figures_whether_it_counts_the_first_turn(
    cli, run_agent, notes, tmp_path
):
    for name, version in (("old", 1), ("new", 2)):
        run_agent(name, version)
        cli("export", "jsonl", f"{name}.jsonl", "--run", name, "--all")
    assert "those of old.jsonl (A) include" in notes("old.jsonl", "new.jsonl")
    assert "counted alike" not in notes("old.jsonl", "old")
    assert "counted alike" not in notes("new.jsonl", "new")
