"""Fixtures for all tests, and an environment that is the same on any machine."""

import json
import os
import shutil
from contextlib import closing
from dataclasses import dataclass

import pytest
from hypothesis import settings

from cfgtui.engine import open_project
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.folder import project as folders
from cfgtui.tui.commands import main
from tests.support.clips import FRAMES, KINDS, write_clip
from tests.support.forked_engines import fork_engines
from tests.support.projects import SMALL_MODEL, make_project
from tests.support.server import ScriptedServer

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# No test, and no process that one starts, reaches beyond loopback.
os.environ |= {"HF_HUB_OFFLINE": "1", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
if "PYTEST_XDIST_WORKER" in os.environ:
    # With more threads, torch in one worker would compete with the other workers for the cores.
    os.environ["OMP_NUM_THREADS"] = "1"

# The developer's own terminal and cfgtui settings must not change what a test sees.
_TERMINAL_VARIABLES = (
    "NO_COLOR",
    "VISUAL",
    "COLUMNS",
    "LINES",
    "TMUX",
    "DISPLAY",
    "WAYLAND_DISPLAY",
)
for variable in list(os.environ):
    if variable.startswith("CFGTUI_") or variable in _TERMINAL_VARIABLES:
        del os.environ[variable]


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=20, help="the number of kills in test_crashes.py")


@pytest.fixture(autouse=True)
def _isolate_test(request, tmp_path, monkeypatch):
    """Run each test in its own folder with no personal settings, and stop its engines after it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for variable in ("TERM", "TERM_PROGRAM", "LC_TERMINAL", "VTE_VERSION", "COLUMNS"):
        monkeypatch.delenv(variable, raising=False)  # They would choose a renderer or a width.
    if not request.node.get_closest_marker("spawned_engine"):
        fork_engines(monkeypatch)
    yield
    for logs_folder in tmp_path.glob("*/logs"):
        with open_project(logs_folder.parent) as project:
            control.stop(project)


@pytest.fixture(scope="session")
def _project_template(tmp_path_factory):
    """The folder that `project` copies, which is quicker than making the project for each test."""
    folder = tmp_path_factory.mktemp("template")
    make_project(folder)
    return folder


@pytest.fixture
def project(_project_template, tmp_path, monkeypatch):
    """A project with two captioned videos and four questions. Commands use it by default."""
    shutil.copytree(_project_template, tmp_path / "project")
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "project"))
    with open_project() as project:
        yield project


@pytest.fixture
def empty_project(tmp_path, monkeypatch):
    """A project with nothing in it. Commands use it by default."""
    folders.create(tmp_path / "empty")
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "empty"))
    with open_project() as project:
        yield project


@pytest.fixture(scope="session")
def clip_folder(tmp_path_factory):
    """A folder with one clip for each entry of `KINDS`."""
    folder = tmp_path_factory.mktemp("kinds")
    for name, options in KINDS.items():
        write_clip(folder / name, FRAMES, **options)
    return folder


@pytest.fixture(params=KINDS)
def video(request, clip_folder):
    """Each kind of clip in turn, indexed and ready to decode."""
    path = clip_folder / request.param
    return VideoFile(path, build_index(path), "fingerprint")


@pytest.fixture
def server():
    """An OpenAI-compatible server on loopback, whose replies the test can script."""
    with closing(ScriptedServer()) as scripted_server:
        yield scripted_server


@pytest.fixture(scope="session")
def small_model():
    """The name of a small real model. The test is skipped unless the model is downloaded."""
    hub = pytest.importorskip("huggingface_hub", reason="cfgtui[local] is not installed")
    if not isinstance(hub.try_to_load_from_cache(SMALL_MODEL, "model.safetensors"), str):
        pytest.skip(f"{SMALL_MODEL} is not downloaded; `make model` fetches it")
    return f"hf:{SMALL_MODEL}"


@dataclass
class CommandOutput:
    """What a command printed to stdout and to stderr."""

    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """A function that runs a command in this process, checks its status and returns its output."""

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        output = CommandOutput(captured.out, captured.err)
        assert (exit_info.value.code or 0) == status, output
        return output

    return run
