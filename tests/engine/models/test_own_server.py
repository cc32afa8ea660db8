"""`--serve`, with a scripted server program and with a real one."""

import json
import os
import shlex
import signal
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from cfgtui.engine import models, read_results
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import HaltedError, Prompt
from cfgtui.engine.models.own_server import server_process
from cfgtui.engine.services import request_models
from cfgtui.engine.services.requests import ModelRequest
from cfgtui.store.errors import UserError
from tests.support import services
from tests.support.waiting import until

PROGRAM = Path(services.__file__).with_name("server_program.py")
COMMAND = shlex.join([sys.executable, str(PROGRAM)])
MODEL = ["--model", "openai:scripted", "--frames", 1]
PROMPTS = [Prompt(f"Question {number}?", 16) for number in range(5)]


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def starts():
    path = Path("starts.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def running_pids():
    """The processes of every server so far that have not ended."""
    pids = []
    for pid in (pid for start in starts() for pid in start["pids"]):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                pids.append(pid)
    return pids


def load(project, command=COMMAND, halted=None):
    request = ModelRequest(serve=command, concurrency=1)
    spec = request_models.main_model(project, "openai:scripted", request)
    return closing(models.load_model(spec.model_copy(update={"retries": 0}), halted))


def answers(model):
    return sorted((position, reply.text) for position, reply in model.ask(PROMPTS, None))


def test_a_run_starts_its_server_stops_it_and_resumes_without_the_flag(project, cli, capsys):
    command = f"GPU=1 {COMMAND} --api-key sk-private"
    cli("run", "a", *MODEL, "--serve", command, "--limit", 1, "--no-engine")
    run_engine(project.folder, None)
    assert "server: Started with --api-key [hidden] --host 127.0.0.1" in capsys.readouterr().err
    assert (len(read_results(project, "a")), running_pids()) == (1, [])

    cli("run", "a", "--no-engine")
    cli("run", "a", *MODEL, "--no-engine")
    cli("run", "b", *MODEL, "--serve", command, "--no-engine")
    run_engine(project.folder, None)
    assert [read_results(project, run)["reply"].to_list() for run in "ab"] == [["A"] * 4] * 2
    # The second engine started one server for both runs.
    assert ([start["gpu"] for start in starts()], running_pids()) == (["1", "1"], [])
    stored = b"".join(path.read_bytes() for path in project.folder.glob("cfgtui.db*"))
    assert [
        text for text in (b"sk-private", b"server_program", b"127.0.0.1") if text in stored
    ] == []


def test_the_command_runs_as_it_would_have_where_it_was_given(project, monkeypatch, tmp_path):
    program = tmp_path / "bin" / "my-server"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {COMMAND} "$@"\n')
    program.chmod(0o755)
    with monkeypatch.context() as shell:
        shell.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
        loaded = load(project, "my-server")
    monkeypatch.chdir(project.folder)
    with loaded as model:
        assert len(answers(model)) == 5
    assert (tmp_path / "starts.jsonl").exists()


def test_requests_do_not_go_to_a_proxy(project, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    with load(project) as model:
        assert len(answers(model)) == 5
    assert server.requests == []


def test_nothing_is_asked_until_the_server_is_ready(project):
    def finish_loading():
        until(Path("probed").exists)
        Path("loading").unlink()

    Path("loading").touch()
    threading.Thread(target=finish_loading).start()
    with load(project) as model:
        assert answers(model) == [(position, "A") for position in range(5)]
    assert len(starts()) == 1


def test_a_halt_ends_the_wait_for_the_server(project):
    halted = threading.Event()
    Path("loading").touch()
    threading.Thread(target=lambda: until(starts) and halted.set()).start()
    with load(project, halted=halted) as model, pytest.raises(HaltedError):
        answers(model)
    assert running_pids() == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-server", "No such file or directory: no-such-server"),
        (f"{COMMAND} --wrong", "status 2.*unrecognized arguments: --wrong"),
        ("true", "exited with status 0, and printed nothing"),
    ],
)
def test_a_server_that_does_not_start_fails_with_its_output(project, command, message):
    with load(project, command) as model, pytest.raises(UserError, match=message):
        answers(model)


def test_a_server_that_never_listens_is_given_up(project, monkeypatch):
    monkeypatch.setattr(server_process, "_START_SECONDS", 0)
    loaded = load(project, "sh -c 'sleep 600' {port}")
    with loaded as model, pytest.raises(UserError, match="did not answer on port"):
        answers(model)


@pytest.mark.parametrize("fault", ["crash-at", "break-at"])
def test_a_server_that_dies_is_started_again_and_costs_no_answer(project, fault, monkeypatch):
    monkeypatch.setattr(server_process, "_RECOVERY_SECONDS", 0)
    Path(fault).write_text("2")  # so each server gives one reply
    with load(project) as model:
        assert answers(model) == [(position, "A") for position in range(5)]
        assert (len(starts()), running_pids()) == (5, starts()[-1]["pids"])


def test_a_server_that_keeps_dying_fails_with_the_cause(project):
    Path("crash-at").write_text("1")
    cause = "died 3 times.*status 3.*out of memory"
    with load(project) as model, pytest.raises(UserError, match=cause):
        answers(model)
    assert (len(starts()), running_pids()) == (3, [])


def test_the_errors_of_a_server_that_works_are_the_prompts_own(project):
    with load(project) as model:
        answers(model)
        Path("refusing").touch()
        errors = [reply.error for _, reply in model.ask(PROMPTS, None)]
    assert (["is not there" in error for error in errors], len(starts())) == ([True] * 5, 1)


def test_a_server_that_ignores_the_request_to_end_is_killed(project, monkeypatch):
    monkeypatch.setattr(server_process, "_GRACE_SECONDS", 0)
    with load(project, f"{COMMAND} --stubborn") as model:
        answers(model)
    assert (len(starts()), running_pids()) == (1, [])


def test_the_server_ends_with_an_engine_that_is_killed_or_paused(project, cli):
    Path("loading").touch()
    cli("run", "a", *MODEL, "--serve", COMMAND, "--detach")
    until(starts)
    (engine,) = control.my_engines(project)
    os.killpg(engine.pid, signal.SIGKILL)
    until(lambda: not running_pids() and not control.my_engines(project))

    cli("engine", "start")
    until(lambda: len(starts()) == 2)
    cli("engine", "pause")
    until(lambda: not running_pids())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "openai:m", "--base-url", "http://127.0.0.1:1/v1"], "not both"),
        (["--model", "hf:m"], "--serve is for a served model"),
    ],
)
def test_serve_is_refused_where_it_would_not_be_used(project, cli, options, message, monkeypatch):
    monkeypatch.setattr(models, "require_extra", lambda *_: None)
    assert message in cli("run", "a", *options, "--serve", COMMAND, status=2).err


def test_a_real_server_is_started_for_a_run(project, cli, tmp_path):
    tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")
    model = tiny.save(tmp_path / "model", "gemma3", "gemma3_text")
    command = shlex.join([str(services.installed_program("transformers")), "serve", str(model)])
    options = ["--frames", 1, "--max-tokens", 4, "--limit", 1, "--no-engine"]
    cli("run", "a", "--model", f"openai:{model}", "--serve", command, *options)
    run_engine(project.folder, None)
    assert read_results(project, "a")["path"].to_list() == ["served"]
