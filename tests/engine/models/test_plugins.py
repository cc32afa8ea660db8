"""Back ends from other packages, found through real entry points."""

import os
import re
import sys
import threading
import tomllib
from pathlib import Path

import pytest

from cfgtui.engine import UserError, models, open_project, read_results
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.executor import LocalExecutor
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models import plugin_api
from cfgtui.engine.models.plugin_api import HaltedError, ModelSpec, Prompt
from cfgtui.engine.models.plugins import BackendError

PAGE = (Path(__file__).parents[3] / "docs" / "backends.md").read_text()
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
(PYPROJECT,) = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
SPEC = ModelSpec(backend="constant", id="B")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that installs a module as the page's package, for this process and the engine."""
    folder = tmp_path / "site"
    ((group, entries),) = tomllib.loads(PYPROJECT)["project"]["entry-points"].items()
    ((name, target),) = entries.items()

    def install_package(source=EXAMPLE):
        metadata = folder / "their_package-1.0.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text("Name: their-package\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
        (folder / "constant_backend.py").write_text(source)
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    yield install_package
    sys.modules.pop("constant_backend", None)


def add_entry(project):
    with (project.folder / "cfgtui.toml").open("a") as settings:
        settings.write('[models.mine]\nbackend = "constant"\nid = "A"\n')
        settings.write("usd_per_million_tokens = [0, 1e6]\n")


def ask_twice(halted=None):
    return list(models.load_model(SPEC, halted).ask([Prompt("Why?", 8)] * 2, None))


@pytest.mark.spawned_engine
def test_the_pages_example_answers_in_the_background_engine(project, cli, install):
    install()
    add_entry(project)
    cli("run", "priced", "--model", "mine", "--frames", 1, "--no-engine")
    (command,) = re.findall(r"(?m)^cfgtui (.*)", PAGE)
    cli(*command.split())
    assert read_results(project, "always-b")["reply"].to_list() == ["B"] * 4
    assert read_results(project, "priced").select("reply", "cost_usd").rows() == [("A", 1)] * 4


def test_the_page_names_everything_that_is_public():
    assert [name for name in plugin_api.__all__ if f"`{name}" not in PAGE] == []


def test_a_missing_back_end_is_an_error_only_once_it_is_used(project, cli):
    add_entry(project)
    open_project(project.folder).close()
    for model in ("mine", "constant:B"):
        assert "hf, openai" in " ".join(cli("run", "a", "--model", model, status=2).err.split())


def test_a_back_end_that_the_engine_lacks_fails_only_its_own_jobs(project, cli, install, server):
    install()
    cli("run", "a", "--model", "constant:B", "--no-engine")
    cli("run", "b", *server.options, "--frames", 1, "--no-engine")
    next(Path().glob("site/*/entry_points.txt")).unlink()
    run_engine(project.folder, None)
    errors = {progress.run: progress.error for progress in control.my_progress(project)}
    assert ("needs the back end 'constant'" in errors["a"], errors["b"]) == (True, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import time", "import no_such_module", "could not be imported.*no_such_module"),
        ("import time", "raise SystemExit(1)", "could not be imported"),
        ("Backend(load=ConstantModel)", "ConstantModel", "is not a Backend"),
        ("load=ConstantModel", "load=ConstantModel, capacity=str", "its capacity"),
        ("self.spec = spec", "1 / 0", "could not load B: ZeroDivisionError"),
        ("enumerate(prompts)", "enumerate(prompts[1:])", "left 1 of 2 prompts"),
        ("yield position,", "yield 0,", "position once"),
        ("Reply(text, usage=usage)", "text", "with a Reply"),
        ("Reply(text,", "Reply(None,", "holds text"),
        ("self.spec.id", "1 / 0", "raised ZeroDivisionError"),
    ],
)
def test_a_broken_back_end_names_itself(install, old, new, message):
    install(EXAMPLE.replace(old, new))
    with pytest.raises((UserError, BackendError), match=f"'constant'.*their-package.*{message}"):
        ask_twice()


def test_a_model_is_halted_between_its_replies(install):
    install()
    halted = threading.Event()
    replies = models.load_model(SPEC, halted).ask([Prompt("Why?", 8)] * 2, None)
    next(replies)
    halted.set()
    with pytest.raises(HaltedError):
        next(replies)


def test_a_model_is_closed_with_its_executor(install):
    install(EXAMPLE + "ConstantModel.close = lambda self: open('closed', 'w').close()")
    executor = LocalExecutor(SPEC)
    executor.load()
    executor.close()
    assert Path("closed").exists()


def test_a_built_in_back_end_searches_for_no_entry_points(project, monkeypatch):
    monkeypatch.delitem(sys.modules, "cfgtui.engine.models.plugins")
    models.resolve_model(project, "openai:m", base_url="http://127.0.0.1:1/v1")
    assert "cfgtui.engine.models.plugins" not in sys.modules
