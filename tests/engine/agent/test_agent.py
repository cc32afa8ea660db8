"""Scripted replies and real tools, through the real engine."""

import json
import shutil
import subprocess
from pathlib import Path

import av
import pytest

from cfgtui import sample_data
from cfgtui.engine.agent import speech
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.video.library import import_videos
from cfgtui.store.evaluation import tools
from tests.support.agents import call, script, trace
from tests.support.clips import numbers_sent, write_clip
from tests.support.projects import change_settings, edit, result, write_json
from tests.support.server import refusal

TOOL = (sample_data.FOLDER / "look_closely.py.txt").read_text()


@pytest.fixture
def run(cli, server, project):
    """The engine works in this process, which is quicker to start."""

    def work(*command):
        cli(*command, *server.options, "--no-engine")
        run_engine(project.folder, None)

    return work


def test_static_then_synthesis_then_dynamic_gives_the_figures_that_the_script_implies(
    project, server, run, cli
):
    def plan(request):
        answer = call("answer", text="A" if "\nA. " in request.text else "Right.")
        if "look_closely(" in request.text:
            return [call("look_closely", event="the lift", detail="the hand"), answer]
        frames = call("extract_frames", start=0.4, end=1.2, count=2)
        wrong = "your goal" in request.text or "tilt" in request.text
        return [
            frames,
            call("reason_over_frames", times=[0.6, 1], query="Which?"),
            call("answer", text="Wrong.") if wrong else answer,
        ]

    server.script = script(plan)
    run("run", "static", "--agent", "--frames", 2)

    proposed = [
        {"name": n, "purpose": "To look.", "parameters": []}
        for n in ("look_closely", "twin", "bad")
    ]

    def write_tools(request):
        if "Propose up to 8" in request.text:
            return json.dumps({"tools": proposed})
        if "is twin(" in request.text:
            return TOOL.replace("look_closely", "twin")
        mended = "is look_closely(" in request.text and "It may import nothing" in request.text
        return f"Here:\n```python\n{TOOL}```" if mended else "import os"

    server.script = write_tools
    run("tools", "synthesize", "--questions", 1)
    found = cli("tools", "list", "--json").json["tools"]
    assert [(t["fate"], t["attempts"]) for t in found] == [
        ("accepted", 2),
        ("duplicate", 1),
        ("rejected", 3),
    ]
    (held_out,) = tools.questions_read(project.db, [1])

    server.script = script(plan)
    cli(
        "run",
        "dynamic",
        "--agent",
        "--tools",
        "dynamic",
        "--frames",
        2,
        *server.options,
        "--no-engine",
    )
    cli("tools", "disable", "look_closely")  # the run has pinned it
    run("run", "dynamic", "--agent", "--tools", "dynamic")
    assert result(project, "dynamic", held_out) is None
    run("judge", "static", "dynamic")

    report = cli("audit", "static", "dynamic", "--json").json
    fixed = len({"open", "other"} - {held_out})
    assert (report["n"], report["left_out"]["held_out"], report["left_out"]["only_a"]) == (3, 1, 0)
    assert [group["n"] for group in report["groups"]] == [3 - fixed, 0, 0, fixed, 0, 0]
    costs = {name: (cost["a"], cost["b"]) for name, cost in report["costs"].items()}
    assert [costs[name] for name in ("turns", "tool_calls", "primitive_ops", "tokens")] == [
        (3, 2),
        (2, 1),
        (2, 3),
        (440, 440),
    ]
    assert report["one_off"]["b"]["tokens"] == 7 * 110
    assert "synthesis of B's tools took 770 tokens" in cli("audit", "static", "dynamic").out
    assert cli("tools", "show", "look_closely", "--json").json["calls"] == {"dynamic": 3}

    steps = trace(project, "dynamic", min({"open", "gated"} - {held_out}))
    assert [(step.tool, step.tokens) for step in steps] == [
        ("context", 110),
        ("look_closely", 220),
        ("answer", 110),
    ]
    assert [each.tool for each in steps[1].inner] == [
        "locate_event",
        "extract_frames",
        "reason_over_frames",
    ]
    assert steps[1].inner[2].looked_at == pytest.approx((0.6, 1.0))
    looking = [r for r in server.requests if "Describe only" in r.text and "the hand" in r.text]
    assert [15, 25] in map(numbers_sent, looking)


def test_bad_calls_are_observations_and_running_out_of_turns_is_an_outcome(project, server, run):
    mistakes = [
        "Hm.",
        call("fly"),
        call("extract_frames", start="soon"),
        call("extract_frames", start=90, end=99),
    ]
    server.script = script(
        lambda _: [*mistakes, call("read_page", url="x"), call("locate_event", event="x")]
    )
    run("run", "a", "--agent", "--max-turns", 5, "--limit", 1, "--frames", 1)
    found = result(project, "a", "closed")
    assert (found.outcome, found.correct) == ("out_of_turns", False)
    assert (found.usage.turns, found.usage.tool_calls, found.usage.primitive_ops) == (6, 4, 1)
    for told in (
        "cannot be used",
        "no tool 'fly'",
        "Bad arguments",
        "within the video's 1.60 s",
        "no tool 'read_page'",
        "last turn",
    ):
        assert told in server.requests[-1].text


def test_an_agent_can_be_made_to_call_a_tool_before_it_answers(project, server, run):
    early, late = (call("answer", text=letter) for letter in "BA")
    server.script = script(lambda _: [early, call("extract_frames", start=0, end=1), late])
    run("run", "a", "--min-calls", 1, "--limit", 1, "--frames", 1)
    assert result(project, "a", "closed").reply == "A"
    offered = ['"const": "answer"' in json.dumps(each.body) for each in server.requests]
    assert offered == [False, False, True]


def test_tools_stay_within_the_questions_clip(project, server, run):
    edit(project, "closed", clip=(0.8, 1.2))
    looking = call("reason_over_frames", times=[0, 30], query="What?", mode="answer")
    server.script = script(lambda _: [looking, call("answer", text="A")])
    run("run", "a", "--agent", "--limit", 1, "--frames", 1)
    assert numbers_sent(server.requests[1]) == [20, 30]


def test_a_runaway_tool_is_stopped_and_the_run_goes_on(project, server, run, cli):
    Path("t.py").write_text(
        TOOL.replace("    when =", "    while event == 'spin':\n        pass\n    when =")
    )
    cli("tools", "add", "t.py")
    server.script = script(
        lambda _: [call("look_closely", event="spin", detail="x"), call("answer", text="A")]
    )
    run("run", "a", "--tools", "dynamic", "--limit", 1, "--frames", 1)
    assert result(project, "a", "closed").correct
    assert "TimeoutError" in trace(project, "a", "closed")[1].result


def test_a_back_ends_fault_inside_a_tool_is_an_error_and_not_a_wrong_answer(
    project, server, run, cli
):
    cli("tools", "add", sample_data.FOLDER / "look_closely.py.txt")
    server.script = lambda r: (
        call("look_closely", event="x", detail="y")
        if "You can call" in r.text
        else refusal(400, "too long")
    )
    run("run", "a", "--tools", "dynamic", "--limit", 1, "--frames", 1)
    assert result(project, "a", "closed").status == "failed"


def test_a_local_models_calls_are_held_to_their_schema(project, cli, tmp_path):
    tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")
    model = tiny.save(tmp_path / "model", "smolvlm", "llama")
    options = [
        "--limit",
        3,
        "--frames",
        1,
        "--max-turns",
        1,
        "--max-tokens",
        2500,
        "--temperature",
        1,
    ]
    cli("run", "a", "--agent", "--model", f"hf:{model}", *options, "--no-engine")
    run_engine(project.folder, None)
    steps = [step for key in ("closed", "gated", "open") for step in trace(project, "a", key)]
    assert len(steps) >= 6
    assert not [
        step for step in steps if step.result.startswith(("That reply", "Bad arg", "There is no"))
    ]


def test_speech_is_transcribed_once_through_the_tool(empty, server, cli, tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub", reason="cfgtui[local] is not installed")
    if not shutil.which("espeak-ng") or not isinstance(
        hub.try_to_load_from_cache("openai/whisper-tiny", "model.safetensors"), str
    ):
        pytest.skip("espeak-ng or whisper-tiny is missing; `make model` fetches the model")
    subprocess.run(
        ["espeak-ng", "-s", "130", "-w", "said.wav", "Please put the red block on the table."],
        check=True,
    )
    with (
        av.open(write_clip(tmp_path / "mute.mp4", 100)) as mute,
        av.open("said.wav") as said,
        av.open("talk.mkv", "w") as both,
    ):
        sources = (mute.streams.video[0], said.streams.audio[0])
        for source, copy in zip(
            sources, [both.add_stream_from_template(s) for s in sources], strict=True
        ):
            for packet in source.container.demux(source):
                if packet.size:
                    packet.stream = copy
                    both.mux(packet)
    import_videos(empty, [Path("talk.mkv"), Path("mute.mp4")])
    rows = [
        {"id": name, "video": name, "question": "What is said?", "answer": "?"}
        for name in ("talk", "mute")
    ]
    cli("import", "qa", write_json(tmp_path / "q.json", rows))
    change_settings(empty, "# [agent]", '[agent]\nwhisper = "openai/whisper-tiny"')
    server.script = script(
        lambda _: [call("transcribe", start=0, end=9), call("answer", text="So.")]
    )
    for name in "ab":
        cli("run", name, "--agent", "--frames", 1, *server.options, "--no-engine")
        run_engine(empty.folder, None)
        assert "on the table" in trace(empty, name, "talk")[1].result
        assert trace(empty, name, "mute")[1].result == "[]"
        monkeypatch.delattr(speech, "_transcribe", raising=False)
