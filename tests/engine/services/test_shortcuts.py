"""`shortcuts`, ablated runs, the gate's control, and the filter's vote."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import faults
from tests.support.projects import answer, item, write_json
from tests.support.server import grades


def test_a_planted_shortcut_is_found_in_its_task(empty_project, cli, tmp_path):
    questions, videos = faults.clean_questions(np.random.default_rng(0), 600)
    rows = []
    for number, (question, video) in enumerate(zip(questions, videos, strict=True)):
        if question.task == "TR" and number % 4 < 2:
            question = replace(question, answer=max(question.options, key=len))
        rows.append(
            {"question_key": number, "video_name": video, "task_type": question.task}
            | {"question": f"Which {number}?", "options": question.options}
            | {"correct_answer": question.answer}
        )
    cli("import", "qa", write_json(tmp_path / "qa.json", rows))
    report = cli("shortcuts", "--json").json
    alarms = {task for task, one in report["tasks"].items() if one["shortcuts"]["longest"]["alarm"]}
    assert alarms - {"(all)"} == {"TR"}
    low, high = report["tasks"]["TR"]["shortcuts"]["longest"]["ci"]
    assert report["tasks"]["TR"]["chance"] == 0.25 < low < 0.625 < high
    assert all(
        one["task_type"] == "TR" and "longest" in one["shortcuts"] for one in report["giveaways"]
    )
    assert "In TR, the longest option scores" in cli("shortcuts").out


def test_a_clean_set_seldom_raises_an_alarm():
    assert faults.false_alarms(40) <= 0.05


def pictures(request):
    return [part["image_url"]["url"] for part in request.parts if part["type"] == "image_url"]


def test_a_run_can_see_no_frames_or_see_them_out_of_order(project, server, cli):
    def seen(name, *options):
        cli("run", name, *server.options, "--limit", 1, *options)
        return pictures(server.requests[-1])

    in_order = seen("full", "--frames", 4)
    assert seen("blind", "--frames", 0) == []
    assert seen("back", "--frames", 4, "--frame-order", "reversed") == in_order[::-1]
    shuffled = seen("mixed", "--frames", 4, "--frame-order", "shuffled")
    assert shuffled != in_order and sorted(shuffled) == sorted(in_order)
    assert "frame_order unset" in cli("run", "full", "--frame-order", "reversed", status=2).err
    assert "frames 0, not 2" in cli("run", "blind", "--frames", 2, status=2).err
    assert "an agent" in cli("run", "x", *server.options, "--frames", 0, "--agent", status=2).err
    ablations = cli("shortcuts", "--json").json["ablations"]
    assert [(one["ablation"], one["full_run"]) for one in ablations] == [
        (ablation, "full") for ablation in ("no frames", "reversed frames", "shuffled frames")
    ]
    assert cli("suspects", "--json").json["voices"] == ["full"]


def test_a_model_that_thinks_is_no_baseline_for_one_that_does_not(project, server, cli):
    with (project.folder / "cfgtui.toml").open("a") as settings:
        settings.write(
            f'[models.thinking]\nbackend = "openai"\nid = "scripted"\nbase_url = "{server.url}"\n'
            'extra_body = { reasoning_effort = "high" }\n'
        )
    cli("run", "thinks", "--model", "thinking", "--frames", 4, "--limit", 1)
    cli("run", "blind", *server.options, "--frames", 0, "--limit", 1)
    assert cli("shortcuts", "--json").json["ablations"] == []
    assert cli("audit", "blind", "thinks", "--json").json["differences"] == ["model", "frames"]


def test_only_the_task_that_loses_without_the_video_needs_it(empty_project, cli, tmp_path):
    for name in ("full", "blind"):
        rows = [
            {"question_key": n, "video_name": n // 2, "task_type": ("FAU", "TR")[n % 2]}
            | {"correct": name == "full" or n % 2 == 0 or n % 8 == 1}
            for n in range(80)
        ]
        cli("import", "run", write_json(tmp_path / "run.json", rows), "--name", name)
    (result,) = cli("shortcuts", "--ablated", "blind", "--full", "full", "--json").json["ablations"]
    assert {task: one["needed"] for task, one in result["tasks"].items()} == {
        "FAU": False,
        "TR": True,
    }


def test_a_model_that_always_denies_passes_the_gate_and_fails_its_control(project, server, cli):
    for key in ("gated", "open", "other"):
        answer(project, "denier", key, "That never happens.")
        answer(project, "fair", key, "That never happens." if key == "gated" else "To pour.")

    def judge(request):
        if '"denies"' not in request.text:
            return grades()
        return json.dumps({"reason": "So.", "denies": "never happens" in request.text})

    server.script = judge
    cli("judge", "denier", "fair", *server.options, "--denials")
    runs = cli("score", "--json").json["runs"]
    rates = {name: (run["gate_pass_rate"], run["denial_rate"]) for name, run in runs.items()}
    assert rates == {"denier": (1, 1), "fair": (1, 0)}
    assert re.search(r"true premises denied +2 +0.0 +100.0", cli("audit", "fair", "denier").out)
    assert "Nothing to do" in cli("judge", "denier", *server.options, "--denials").out


def letter_of(request, option):
    return re.search(rf"([A-Z])\. {option}", request.text)[1]


def test_models_vote_on_what_is_filtered(project, server, cli):
    def reply(request):
        if request.is_judging:
            return grades(correctness=9 if "<candidate>To pour" in request.text else 0)
        if "\nA. " not in request.text:
            return "To pour." if request.body["model"] == "knows" else "No idea."
        return letter_of(request, "My right" if request.body["model"] != "errs" else "Both")

    server.script = reply
    models = [word for name in ("knows", "also", "errs") for word in ("--model", f"openai:{name}")]
    command = ["filter", *models, "--base-url", server.url, "--only", "blind", "--json"]
    unanimous = cli(*command, "--votes", 3)
    assert unanimous.json["filtered"] == 0
    assert "0.0% of the closed questions would be filtered, and 3.7%" in unanimous.err
    assert cli(*command).json["filtered"] == 1
    assert (item(project, "closed").state, item(project, "open").state) == ("filtered", "draft")
    assert "from 1 to" in cli(*command, "--votes", 4, status=2).err


@pytest.mark.parametrize(
    ("wrong_options", "status"),
    [
        (["A. My left foot.", "My left elbow."], 0),
        (["My right hand.", "My elbow."], 1),
        ([{"text": "My left foot."}, None], 1),
    ],
)
def test_new_wrong_options_bring_a_filtered_question_back(
    project, server, cli, wrong_options, status
):
    server.script = lambda request: (
        letter_of(request, "My right") if "\nA. " in request.text else grades(correctness=0)
    )
    cli("filter", *server.options, "--only", "blind")
    before = item(project, "closed")
    server.script = lambda request: json.dumps({"wrong_options": wrong_options})
    cli("draft", "qa", "--mend-options", *server.options, status=status)
    after = item(project, "closed")
    if status:
        assert after == before
        return
    assert after.content.options == ("My right hand.", "My left foot.", "My left elbow.")
    assert (before.state, after.state) == ("filtered", "draft")
    cli("undo", "--yes")
    assert item(project, "closed").content == before.content
