from contextlib import closing

import pytest

from cfgtui.engine import models, open_project
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.services import local_install
from tests.support.projects import edit, item
from tests.support.terminal import Terminal
from tests.support.waiting import until


def test_the_headless_demo_audits_the_recorded_runs(cli):
    output = cli("demo", "--headless", "--no-engine", "--json")
    assert (output.json["n"], output.json["videos"]) == (60, 6)
    assert "only show the workflow" in output.err


def test_the_recorded_agents_are_grouped_by_their_tool_calls(cli):
    cli("demo", "--headless", "--no-engine")
    report = cli("audit", "agent-static", "agent-dynamic", "--json", "--project=cfgtui-demo").json
    assert report["cost_axis"] == "tool_calls"
    assert report["n"] == 12
    assert report["left_out"]["held_out"] == 3


def test_opening_the_demo_again_keeps_what_was_done_in_it(cli):
    cli("demo", "--headless", "--no-engine")
    with open_project("cfgtui-demo") as project:
        edit(project, "stack_blocks-03", answer="Mine.")
        cli("demo", "--headless", "--no-engine")
        assert item(project, "stack_blocks-03").content.answer == "Mine."


def test_the_demo_leaves_other_folders_alone(project, cli):
    assert "holds other files" in cli("demo", project.folder, "--headless", status=2).err


def test_without_the_local_extra_the_demo_says_so_and_the_rest_works(cli, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    output = cli("demo", "--headless")
    assert "cfgtui[local]" in output.err
    assert "60 pairs" in output.out


def test_a_model_that_cannot_be_downloaded_is_reported_and_the_rest_works(tmp_path, monkeypatch):
    pytest.importorskip("transformers", reason="cfgtui[local] is not installed")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no-models"))
    with Terminal("demo") as terminal:
        terminal.wait_for(r"(?s)could.*not.*be.*downloaded")
        terminal.type("r")
        terminal.wait_for("pair 1/60")
        terminal.quit()
    with open_project("cfgtui-demo") as project:
        assert control.my_progress(project)[0].done == 0


def test_the_demos_pairs_are_not_all_in_one_column(cli):
    groups = cli("demo", "--headless", "--no-engine", "--json").json["groups"]
    assert {group["cost"] for group in groups if group["n"]} == {"fewer", "same", "more"}


def test_the_install_asks_only_for_the_local_extra():
    command = local_install.pip_command()
    assert any(word.startswith("torch") for word in command)
    assert not any(word.startswith(("cfgtui", "ray", "pytest")) for word in command)


@pytest.mark.parametrize(("status", "outcome"), [(0, "Started."), (1, "pip failed. Step one")])
def test_the_install_shows_its_progress_and_how_it_ended(monkeypatch, tmp_path, status, outcome):
    script = f"echo Step one; until [ -e go ]; do sleep 0.05; done; exit {status}"
    monkeypatch.setattr(local_install, "pip_command", lambda: ["sh", "-c", script])
    with closing(local_install.LocalInstall(lambda: "Started.")) as install:
        until(lambda: install.status().endswith("so far). Step one"))
        (tmp_path / "go").touch()
        until(lambda: install.status().endswith(outcome))


def test_the_demo_leads_to_its_suspects():
    with Terminal("demo", "--no-engine") as terminal:
        terminal.wait_for("Try f")
        terminal.type("f")
        terminal.wait_for("likelier answer")
        terminal.type("a")
        terminal.wait_for("0 of 1 suspects faulty")
        terminal.quit()
