"""`failures` and `sweep`."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from benchmarks import claims
from tests.support.projects import answer, write_json
from tests.support.server import ScriptedServer, priced_model_settings

THINGS = ("cup", "jug", "towel", "lid", "block", "spoon")
MEANS = ("left hand", "right hand", "left foot", "elbow", "both arms", "long stick")


@pytest.fixture
def add_run(empty_project, cli, tmp_path):
    def add(name, fails_on=None, seed=0):
        wording, luck = np.random.default_rng(0), np.random.default_rng(seed + 1)
        rows = []
        for n in range(600):
            thing, means = wording.choice(THINGS), wording.choice(MEANS)
            row = {
                "question_key": f"q{n}",
                "video_name": f"v{n // 6}",
                "task_type": ("FAU", "TR")[n % 2],
                "question": f"How do you move the {thing} (step {n})?",
                "reference": f"With my {means}.",
                "room": wording.choice(["lab", "home", "yard"]),
            }
            is_weak = fails_on and fails_on in json.dumps(row)
            rows.append(row | {"correct": bool(luck.random() < 0.75 and not is_weak)})
        cli("import", "run", write_json(tmp_path / "run.json", rows), "--name", name)

    return add


@pytest.mark.parametrize(
    ("planted", "place", "text"),
    [("left hand", "reference", "left hand"), ("yard", "tag", "room=yard"), ("TR", "task", "TR")],
)
def test_a_planted_weakness_is_the_only_finding(add_run, cli, planted, place, text):
    add_run("a", planted)
    (finding,) = cli("failures", "a", "--json").json["findings"]
    assert (finding["place"], finding["text"], finding["accuracy"]) == (place, text, {"a": 0})
    assert text in cli("failures", "a").out


def test_a_weakness_that_both_runs_share_is_no_finding_between_them(add_run, cli):
    add_run("a", "left hand")
    add_run("b", "left hand", seed=1)
    add_run("c", "towel", seed=2)
    assert cli("failures", "a", "b", "--json").json["findings"] == []
    assert cli("failures", "a", "c", "--json").json["findings"][0]["text"] == "towel"


def test_findings_are_rare_where_nothing_is_planted():
    assert claims.false_findings(40) <= 0.05


def test_a_model_labels_only_wrong_answers_once_and_is_named(project, server, cli):
    answer(project, "a", "closed", "B", choice="My left hand.")
    answer(project, "a", "open", correctness=9, detailedness=9)
    answer(project, "a", "other", correctness=1, detailedness=1)
    server.script = lambda request: json.dumps(
        {"reason": "It differs.", "mode": "Wrong Hand" if "jug" in request.text else "too vague"}
    )
    for _ in range(2):
        modes = cli("failures", "a", *server.options, "--json").json["modes"]["a"]
    assert (modes["by_models"], modes["by_people"]) == ({"wrong hand": 1, "too vague": 1}, {})
    assert len(server.requests) == 2
    assert "model-labelled by openai:scripted" in cli("failures", "a", "--figures", "out").out
    assert list(Path("out").glob("*.pdf"))


def test_a_mode_that_is_not_in_the_list_is_not_stored(project, server, cli):
    answer(project, "a", "other", correctness=1, detailedness=1)
    server.script = lambda request: json.dumps({"reason": "It differs.", "mode": "bad luck"})
    assert "its mode is none of" in cli("failures", "a", *server.options, status=1).err
    assert cli("failures", "a", "--json").json["modes"]["a"]["by_models"] == {}


def test_a_sweep_makes_a_run_for_each_setting_and_an_audit_says_what_differs(project, server, cli):
    server.script = lambda request: "A" if len(request.parts) > 4 else "B"
    sweep = ["sweep", "s", *server.options, "--frames", "4,1"]
    runs = cli(*sweep, "--json", "--figures", "out").json["runs"]
    assert {name: run["closed"] for name, run in runs.items()} == {
        "s-scripted-1f": 0,
        "s-scripted-4f": 1,
    }
    assert Path("out/percent-right-against-frames.pdf").exists()
    asked = len(server.requests)
    assert "against mean tokens" in cli(*sweep).out
    assert len(server.requests) == asked
    assert cli("audit", *runs, "--json").json["differences"] == ["frames"]
    assert "2,8,32" in cli("sweep", "s", *server.options, "--frames", "1-4", status=2).err


def test_among_several_models_a_named_one_keeps_its_own_endpoint(project, server, cli):
    with closing(ScriptedServer()) as own_server:
        with (project.folder / "cfgtui.toml").open("a") as settings:
            settings.write(priced_model_settings(own_server))
        cli("sweep", "s", "--model", "priced", *server.options, "--frames", 1, "--limit", 1)
        assert (len(own_server.requests), len(server.requests)) == (1, 1)
