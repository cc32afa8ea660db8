"""Measure how well `suspects` and `shortcuts` find faults, and how quick `suspects` is.

With `--data FOLDER`, the ranking is also measured on `items/mmlu-redux/even_rows.csv`, and on
TempCompass's `qa/tempcompass` and `paired/tempcompass/predictions`, in that folder.
"""

import argparse
import ast
import json
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import projects
from cfgtui import engine
from cfgtui.engine.analysis.shortcuts import credits_by_shortcut, score_shortcuts
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.folder.project import Project

_TRIALS = 1000
_RUNS = 20
_PLANTED_SHARE = 0.05


def clean_questions(random: np.random.Generator, count: int) -> tuple[list[Question], list[str]]:
    """Return questions of three tasks whose keys are random, and their videos.

    Every other question repeats the one before it, options and key, as rewordings do.
    """
    questions = []
    for number in range(count // 2):
        options = tuple(
            " ".join(f"w{word}" for word in random.zipf(1.4, random.integers(3, 9))) + "." * place
            for place in random.permutation(4)
        )
        task = ("FAU", "TR", "CR")[number % 3]
        questions += [Question(task, "Which?", options[random.integers(4)], options)] * 2
    return questions, [str(number // 6) for number in range(len(questions))]


def false_alarms(trials: int) -> float:
    """Return the share of clean sets of 600 questions in which `shortcuts` raises an alarm."""
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(trials):
        questions, videos = clean_questions(random, 600)
        tasks = score_shortcuts(questions, videos, credits_by_shortcut(questions, videos))
        alarms += any(score.alarm for task in tasks.values() for score in task.shortcuts.values())
    return alarms / trials


def _ranked_keys(project: Project, count: int) -> list[str]:
    return [one.question_key for one in engine.suspects(project, count).suspects]


def flaws_found(data: Path, folder: Path) -> tuple[float, float]:
    """Return MMLU-Redux's share of flaws in the top 50, and of wrong keys in the top tenth."""
    rows = pl.read_csv(data / "items/mmlu-redux/even_rows.csv").to_dicts()
    questions = [
        {"question_key": str(key), "video_name": str(key), "task_type": "FAU"}
        | {"question": row["question"], "options": (options := ast.literal_eval(row["choices"]))}
        | {"correct_answer": options[row["groundtruth_answer"]]}
        for key, row in enumerate(rows)
    ]
    with engine.create_project(folder) as project:
        path = folder / "rows.json"
        path.write_text(json.dumps(questions))
        engine.import_questions(project, engine.ImportQuestionsRequest(paths=path))
        for model in list(rows[0])[4:]:
            replies = [{"question_key": key, "reply": row[model]} for key, row in enumerate(rows)]
            path.write_text(json.dumps([reply for reply in replies if reply["reply"]]))
            engine.import_run(project, engine.ImportRunRequest(path=path, name=model))
        top = [rows[int(key)]["error_type"] for key in _ranked_keys(project, len(rows) // 10)]
    wrong_keys = sum(row["error_type"] == "wrong_groundtruth" for row in rows)
    return 1 - top[:50].count("ok") / 50, top.count("wrong_groundtruth") / wrong_keys


def planted_keys_found(data: Path, folder: Path) -> tuple[float, float]:
    """Return TempCompass's share of planted keys in the top 50, and of them in the top tenth."""
    random = np.random.default_rng(0)
    with engine.create_project(folder) as project:
        path = data / "qa/tempcompass/multi-choice.json"
        engine.import_questions(project, engine.ImportQuestionsRequest(paths=path))
        for path in sorted(data.glob("paired/tempcompass/predictions/*/multi-choice.json")):
            engine.import_run(project, engine.ImportRunRequest(path=path, name=path.parent.name))
        questions = items.questions(project.db)
        planted = set()
        for number in random.permutation(len(questions))[: int(_PLANTED_SHARE * len(questions))]:
            item = questions[number]
            wrong = [option for option in item.content.options if option != item.content.answer]
            content = replace(item.content, answer=wrong[random.integers(len(wrong))])
            items.revise(project.db, item.id, content, Author(Source.IMPORT, "benchmark"))
            planted.add(item.key)
        top = _ranked_keys(project, len(questions) // 10)
    return len(planted.intersection(top[:50])) / 50, len(planted.intersection(top)) / len(planted)


def _compare_with_score(folder: Path) -> None:
    projects.make(folder, projects.VIDEOS, projects.QUESTIONS, _RUNS)
    projects.judge(folder)
    with engine.open_project(folder) as project:
        work = {
            "score": lambda: engine.score_runs(project, engine.ScoreRequest()),
            "suspects": lambda: engine.suspects(project),
        }
        seconds = dict.fromkeys(work, float("inf"))
        for name in [*work] * 3:
            start = time.perf_counter()
            work[name]()
            seconds[name] = min(seconds[name], time.perf_counter() - start)
    print(
        f"{projects.QUESTIONS:,} questions and {_RUNS} runs: suspects {seconds['suspects']:.2f} s, "
        f"score {seconds['score']:.2f} s, ratio {seconds['suspects'] / seconds['score']:.2f}"
    )


def main() -> None:
    """Print each figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    with TemporaryDirectory() as folder:
        if data:
            flawed, wrong_keys = flaws_found(data, Path(folder, "mmlu"))
            print(f"MMLU-Redux: top 50 {flawed:.0%} flawed, top tenth {wrong_keys:.0%} of bad keys")
            planted, found = planted_keys_found(data, Path(folder, "tempcompass"))
            print(f"TempCompass: top 50 {planted:.0%} planted, top tenth {found:.0%} of them")
        _compare_with_score(Path(folder, "large"))
    print(f"`shortcuts` raises an alarm on a clean set: {false_alarms(_TRIALS):.1%}")


if __name__ == "__main__":
    main()
