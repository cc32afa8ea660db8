"""Agents with scripted replies and real tools, run by the real engine."""

import json
import shlex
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
from tests.support.agents import agent_script, call, is_agent_turn, read_trace
from tests.support.clips import numbers_sent, write_clip
from tests.support.projects import change_settings, edit, result, write_json
from tests.support.server import completion, refusal

TOOL_FILE = sample_data.FOLDER / "look_closely.py.txt"
TOOL_CODE = TOOL_FILE.read_text()
TOKENS_PER_REQUEST = 110
"""The usage that the scripted server reports for every request."""


@pytest.fixture
def run_job(cli, server, project):
    """Queue a command's job, and run the engine in this process, which is quicker to start."""

    def run(command):
        cli(*shlex.split(command), *server.options, "--no-engine")
        run_engine(project.folder, None)

    return run


def plan_turns(request):
    """With `look_closely`, always answer correctly. Without it, miss "open" and "other"."""
    answer = call("answer", text="A" if "\nA. " in request.text else "Right.")
    if "look_closely(" in request.text:
        return [call("look_closely", event="the lift", detail="the hand"), answer]
    if "your goal" in request.text or "tilt" in request.text:
        answer = call("answer", text="Wrong.")
    return [
        call("extract_frames", start=0.4, end=1.2, count=2),
        call("reason_over_frames", times=[0.6, 1], query="Which?"),
        answer,
    ]


def reply_to_synthesis(request):
    """Propose one tool that passes on its second attempt, a copy of it, and one that never does."""
    if "Propose up to 8" in request.text:
        names = ("look_closely", "twin", "bad")
        proposals = [{"name": name, "purpose": "To look.", "parameters": []} for name in names]
        return json.dumps({"tools": proposals})
    if "is twin(" in request.text:
        return TOOL_CODE.replace("look_closely", "twin")
    if "is look_closely(" in request.text and "It may import nothing" in request.text:
        return f"Here:\n```python\n{TOOL_CODE}```"
    return "import os"


def write_clip_with_speech(path, silent_clip, text):
    """Write a copy of a silent clip with a sound track in which `text` is spoken."""
    subprocess.run(["espeak-ng", "-s", "130", "-w", "speech.wav", text], check=True)
    with (
        av.open(silent_clip) as video_file,
        av.open("speech.wav") as audio_file,
        av.open(path, "w") as output,
    ):
        sources = [video_file.streams.video[0], audio_file.streams.audio[0]]
        copies = [output.add_stream_from_template(source) for source in sources]
        for source, copy in zip(sources, copies, strict=True):
            for packet in source.container.demux(source):
                if packet.size:
                    packet.stream = copy
                    output.mux(packet)


def test_the_audit_of_a_static_and_a_dynamic_run_has_the_figures_that_the_script_implies(
    project, server, run_job, cli
):
    server.script = agent_script(plan_turns)
    run_job("run static --agent --frames 2")

    server.script = reply_to_synthesis
    run_job("tools synthesize --questions 1")
    listed = cli("tools", "list", "--json").json["tools"]
    outcomes = [(tool["fate"], tool["attempts"]) for tool in listed]
    assert outcomes == [("accepted", 2), ("duplicate", 1), ("rejected", 3)]
    [held_out] = tools.questions_read(project.db, [1])

    # A run keeps the tools that were enabled when it was queued.
    server.script = agent_script(plan_turns)
    dynamic_run = ["run", "dynamic", "--agent", "--tools", "dynamic"]
    cli(*dynamic_run, "--frames", 2, *server.options, "--no-engine")
    cli("tools", "disable", "look_closely")
    run_job(shlex.join(dynamic_run))
    assert result(project, "dynamic", held_out) is None
    run_job("judge static dynamic")

    report = cli("audit", "static", "dynamic", "--json").json
    assert report["n"] == 3
    assert report["left_out"]["held_out"] == 1
    assert report["left_out"]["only_a"] == 0
    fixed = len({"open", "other"} - {held_out})
    assert [group["n"] for group in report["groups"]] == [3 - fixed, 0, 0, fixed, 0, 0]

    costs = {name: (cost["a"], cost["b"]) for name, cost in report["costs"].items()}
    assert costs["turns"] == (2, 1)
    assert costs["tool_calls"] == (2, 1)
    assert costs["primitive_ops"] == (2, 3)
    assert costs["tokens"] == (4 * TOKENS_PER_REQUEST, 4 * TOKENS_PER_REQUEST)
    # Synthesis made one request for proposals, and six attempts at code.
    assert report["one_off"]["b"]["tokens"] == 7 * TOKENS_PER_REQUEST
    assert "synthesis of B's tools took 770 tokens" in cli("audit", "static", "dynamic").out
    assert cli("tools", "show", "look_closely", "--json").json["calls"] == {"dynamic": 3}

    steps = read_trace(project, "dynamic", min({"open", "gated"} - {held_out}))
    assert [(step.tool, step.tokens) for step in steps] == [
        ("context", TOKENS_PER_REQUEST),
        ("look_closely", 2 * TOKENS_PER_REQUEST),
        ("answer", TOKENS_PER_REQUEST),
    ]
    inner_steps = steps[1].inner
    inner_tools = [step.tool for step in inner_steps]
    assert inner_tools == ["locate_event", "extract_frames", "reason_over_frames"]
    assert inner_steps[2].looked_at == pytest.approx((0.6, 1.0))
    frames_sent_by_tool = [
        numbers_sent(request)
        for request in server.requests
        if "Describe only" in request.text and "the hand" in request.text
    ]
    assert [15, 25] in frames_sent_by_tool


def test_code_in_a_reply_that_was_cut_off_is_not_registered(project, server, run_job):
    def reply(request):
        if "Propose up to 8" in request.text:
            proposal = {"name": "look_closely", "purpose": "To look.", "parameters": []}
            return json.dumps({"tools": [proposal]})
        return completion(f"A draft:\n```python\n{TOOL_CODE}```\nBut wait", finish="length")

    server.script = reply
    run_job("tools synthesize --questions 1")
    [tool] = tools.list_all(project.db)
    assert not tool.enabled
    assert "cut off" in tool.reason


def test_bad_calls_are_observations_and_running_out_of_turns_is_an_outcome(
    project, server, run_job
):
    turns = [
        "Hm.",
        call("fly"),
        call("extract_frames", start="soon"),
        call("extract_frames", start=90, end=99),
        call("read_page", url="x"),
        call("locate_event", event="x"),
    ]
    server.script = agent_script(lambda _: turns)
    run_job("run a --agent --max-turns 5 --limit 1 --frames 1")
    answer = result(project, "a", "closed")
    assert (answer.outcome, answer.correct) == ("out_of_turns", False)
    assert (answer.usage.turns, answer.usage.tool_calls, answer.usage.primitive_ops) == (6, 4, 1)
    for message in (
        "cannot be used",
        "no tool 'fly'",
        "Bad arguments",
        "within the video's 1.60 s",
        "no tool 'read_page'",
        "last turn",
    ):
        assert message in server.requests[-1].text


def test_an_agent_can_be_made_to_call_a_tool_before_it_answers(project, server, run_job):
    turns = [
        call("answer", text="B"),
        call("extract_frames", start=0, end=1),
        call("answer", text="A"),
    ]
    server.script = agent_script(lambda _: turns)
    run_job("run a --min-calls 1 --limit 1 --frames 1")
    assert result(project, "a", "closed").reply == "A"
    bodies = [json.dumps(request.body) for request in server.requests]
    schema_allows_answer = ['"enum": ["answer"]' in body for body in bodies]
    assert schema_allows_answer == [False, False, True]


def test_tools_stay_within_the_questions_clip(project, server, run_job):
    edit(project, "closed", clip=(0.8, 1.2))
    turns = [
        call("reason_over_frames", times=[0, 30], query="What?", mode="answer"),
        call("answer", text="A"),
    ]
    server.script = agent_script(lambda _: turns)
    run_job("run a --agent --limit 1 --frames 1")
    assert numbers_sent(server.requests[1]) == [20, 30]


def test_a_tool_that_loops_forever_is_stopped_and_the_run_goes_on(project, server, run_job, cli):
    endless_loop = "    while event == 'spin':\n        pass\n"
    Path("tool.py").write_text(TOOL_CODE.replace("    when =", f"{endless_loop}    when ="))
    cli("tools", "add", "tool.py")
    turns = [call("look_closely", event="spin", detail="x"), call("answer", text="A")]
    server.script = agent_script(lambda _: turns)
    run_job("run a --tools dynamic --limit 1 --frames 1")
    assert result(project, "a", "closed").correct
    assert "TimeoutError" in read_trace(project, "a", "closed")[1].result


def test_a_back_end_failure_inside_a_tool_is_an_error_and_not_a_wrong_answer(
    project, server, run_job, cli
):
    def refuse_requests_from_tools(request):
        if is_agent_turn(request):
            return call("look_closely", event="x", detail="y")
        return refusal(400, "too long")

    cli("tools", "add", TOOL_FILE)
    server.script = refuse_requests_from_tools
    run_job("run a --tools dynamic --limit 1 --frames 1")
    assert result(project, "a", "closed").status == "failed"


def test_a_local_models_calls_always_follow_their_schema(project, cli, tmp_path):
    tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")
    model = tiny.save(tmp_path / "model", "smolvlm", "llama")
    options = shlex.split("--limit 3 --frames 1 --max-turns 1 --max-tokens 2500 --temperature 1")
    cli("run", "a", "--agent", "--model", f"hf:{model}", *options, "--no-engine")
    run_engine(project.folder, None)
    steps = [step for key in ("closed", "gated", "open") for step in read_trace(project, "a", key)]
    assert len(steps) >= 6
    schema_errors = ("That reply", "Bad arg", "There is no")
    assert not [step for step in steps if step.result.startswith(schema_errors)]


def test_speech_is_transcribed_once_through_the_tool(
    empty_project, server, cli, tmp_path, monkeypatch
):
    hub = pytest.importorskip("huggingface_hub", reason="cfgtui[local] is not installed")
    weights_path = hub.try_to_load_from_cache("openai/whisper-tiny", "model.safetensors")
    if not shutil.which("espeak-ng") or not isinstance(weights_path, str):
        pytest.skip("espeak-ng or whisper-tiny is missing; `make model` fetches the model")
    silent_clip = write_clip(tmp_path / "mute.mp4", 100)
    write_clip_with_speech("talk.mkv", silent_clip, "Please put the red block on the table.")
    import_videos(empty_project, [Path("talk.mkv"), Path("mute.mp4")])
    rows = [
        {"id": name, "video": name, "question": "What is said?", "answer": "?"}
        for name in ("talk", "mute")
    ]
    cli("import", "qa", write_json(tmp_path / "q.json", rows))
    change_settings(empty_project, "# [agent]", '[agent]\nwhisper = "openai/whisper-tiny"')
    turns = [call("transcribe", start=0, end=9), call("answer", text="So.")]
    server.script = agent_script(lambda _: turns)

    def run_and_check_transcripts(name):
        cli("run", name, "--agent", "--frames", 1, *server.options, "--no-engine")
        run_engine(empty_project.folder, None)
        assert "on the table" in read_trace(empty_project, name, "talk")[1].result
        assert read_trace(empty_project, name, "mute")[1].result == "[]"

    run_and_check_transcripts("first")
    monkeypatch.delattr(speech, "_transcribe")  # The second run can only succeed from the cache.
    run_and_check_transcripts("second")
