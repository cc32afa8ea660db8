import json
import os
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import settings

from cfgtui.engine import open_project
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.folder import project as folders
from cfgtui.tui.commands import main
from tests.support.clips import FRAMES, KINDS, write_clip
from tests.support.projects import SMALL_MODEL, make_project
from tests.support.server import ScriptedServer

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# No test, and no process that one starts, reaches beyond loopback.
os.environ |= {"HF_HUB_OFFLINE": "1", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
if "PYTEST_XDIST_WORKER" in os.environ:  # or torch's threads would spin against the other worker's
    os.environ["OMP_NUM_THREADS"] = "1"
AMBIENT = ("NO_COLOR", "VISUAL", "COLUMNS", "LINES", "TMUX", "DISPLAY", "WAYLAND_DISPLAY")
for variable in [name for name in os.environ if name.startswith("CFGTUI_") or name in AMBIENT]:
    del os.environ[variable]


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=20, help="how often test_crashes.py kills")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    yield
    for log in tmp_path.glob("*/logs"):
        with open_project(log.parent) as project:
            control.stop(project)


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    make_project(folder := tmp_path_factory.mktemp("template"))
    return folder


@pytest.fixture
def project(_template, tmp_path, monkeypatch):
    """Two videos with captions and four questions; commands find it by themselves."""
    shutil.copytree(_template, tmp_path / "project")
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "project"))
    with open_project() as opened:
        yield opened


@pytest.fixture
def empty(tmp_path, monkeypatch):
    folders.create(tmp_path / "empty")
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "empty"))
    with open_project() as opened:
        yield opened


@pytest.fixture(scope="session")
def kinds(tmp_path_factory):
    """A folder with a clip of every kind."""
    folder = tmp_path_factory.mktemp("kinds")
    for name, options in KINDS.items():
        write_clip(folder / name, FRAMES, **options)
    return folder


@pytest.fixture(params=KINDS)
def video(request, kinds):
    return VideoFile(kinds / request.param, build_index(kinds / request.param), "fingerprint")


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()


@pytest.fixture(scope="session")
def small_model():
    hub = pytest.importorskip("huggingface_hub", reason="cfgtui[local] is not installed")
    if not isinstance(hub.try_to_load_from_cache(SMALL_MODEL, "model.safetensors"), str):
        pytest.skip(f"{SMALL_MODEL} is not downloaded; `make model` fetches it")
    return f"hf:{SMALL_MODEL}"


@dataclass
class Finished:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and check its exit status."""

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exited:
            main([str(argument) for argument in arguments])
        finished = Finished(*capsys.readouterr())
        assert (exited.value.code or 0) == status, finished
        return finished

    return run
