import csv
import json
from pathlib import Path

import pytest

from tests.support.projects import write_json

GRADES_BY_TASK = {
    "FAU": [{"correct": True}, {"correct": True}, {"correct": True}, {"correct": False}],
    "FI": [{"correctness": number, "detailedness": 2} for number in (9, 7, 4, 0)],
    "GI": [{"correct": True}, {"correct": False}, {"correct": True}, {"correct": False}],
    "CIA": [{"gate_passed": True, "correct": True}, *[{"gate_passed": False}] * 3],
    "CR": [
        *[{"gate_passed": True, "correctness": 8, "detailedness": 4}] * 2,
        {"gate_passed": False, "correctness": 10, "detailedness": 10},
        {"error": "timeout"},
    ],
}
"""Closed, scored, right or wrong, gated and right or wrong, and gated and scored."""


@pytest.fixture
def result_rows(empty_project, cli, tmp_path):
    """Import four videos with a question of each task, and the run "all" that answers them."""
    questions, rows = [], []
    for task, grades in GRADES_BY_TASK.items():
        for number, grade in enumerate(grades):
            question = {"id": f"{task}{number}", "video": f"v{number}", "task": task}
            question |= {"question": "Why?", "answer": "So.", "gated": task in ("CIA", "CR")}
            if task == "FAU":
                question["options"] = ["So.", "No."]
            questions.append(question)
            rows.append({"id": question["id"], "reply": "So."} | grade)
    cli("import", "qa", write_json(tmp_path / "questions.json", questions), "--verified")
    cli("import", "run", write_json(tmp_path / "all.json", rows), "--name", "all")
    return rows


def read_summary(path):
    """Return each task's n, accuracy, correctness, detailedness and score."""
    _, *rows = csv.reader(Path(path).read_text().splitlines())
    return {task: [float(cell) if cell else None for cell in cells] for task, *cells in rows}


def scored_figures(cli, run):
    """Return the same figures from `score`. The benchmark gives a scored task no accuracy."""
    figures = {}
    for name, task in cli("score", run, "--json").json["runs"][run]["tasks"].items():
        accuracy = task["accuracy"] if task["score"] is None else None
        figures[name] = [
            task["n"],
            accuracy,
            task["correctness"],
            task["detailedness"],
            task["score"],
        ]
    return figures


def test_the_summary_agrees_with_score_on_every_kind_of_task(result_rows, cli):
    cli("export", "cfg-bench", "out", "--run", "all")
    summary = read_summary("out/summary_all.csv")
    assert summary == {
        "FAU": [4, 0.75, None, None, None],
        "FI": [4, None, 5, 2, 3.5],
        "GI": [4, 0.5, None, None, None],
        "CIA": [4, 0.25, None, None, None],
        "CR": [3, None, 16 / 3, 8 / 3, 4],
    }
    assert list(summary.items()) == list(scored_figures(cli, "all").items())


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_splits_summary_agrees_with_score_over_its_questions(result_rows, cli, tmp_path, split):
    cli("export", "cfg-bench", "out", "--run", "all", "--split", "train=1,test=1")
    exported = json.loads(Path("out", split, "qa_pairs.json").read_text())
    keys = {question["question_key"] for question in exported}
    rows = [row for row in result_rows if row["id"] in keys]
    assert len(rows) == len(result_rows) / 2
    cli("import", "run", write_json(tmp_path / "part.json", rows), "--name", "part")
    assert read_summary(f"out/{split}/summary_all.csv") == scored_figures(cli, "part")


def test_the_summary_keeps_its_columns_and_covers_only_exported_questions(result_rows, cli):
    cli("export", "cfg-bench", "out", "--run", "all", "--task", "GI")
    assert Path("out/summary_all.csv").read_text().splitlines() == [
        "task_type,n,accuracy,avg_correctness,avg_detailedness,avg_total_score",
        "GI,4,0.5,,,",
    ]
