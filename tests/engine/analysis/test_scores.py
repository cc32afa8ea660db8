import numpy as np
import polars as pl
import pytest

from benchmarks.simulated import results_table
from cfgtui.engine.analysis import resampling
from cfgtui.engine.analysis.scores import score_runs, summarize_run, task_scores
from tests.support.projects import write_json

TASKS = ["FAU", "TR", "CR", "CIA", "CRS", "FI", "GI", "CIT", "PM", "SE", "CEU"]
# CFG-Bench's table (arXiv 2511.18685): each task's figure, then the closed and open averages.
PUBLISHED = {
    "people": ([93.48, 95.97, 98.10, 8.76, 9.02, 8.83, 9.51, 9.11, 8.92, 8.63, 9.62], 95.85, 9.05),
    "gemini": ([58.81, 54.81, 64.95, 4.58, 4.55, 5.18, 6.15, 5.31, 5.72, 5.19, 6.49], 59.52, 5.40),
}


def closed_rows(percent):
    """The fewest answers whose accuracy rounds to that figure."""
    n = next(n for n in range(1, 9999) if round(100 * round(percent * n / 100) / n, 2) == percent)
    return [{"correct": index < round(percent * n / 100)} for index in range(n)]


def open_rows(mean, n):
    """`n` answers with integer marks, whose scores have that mean."""
    base, extra = divmod(round(2 * mean * n), 2 * n)
    marks = [base + 1] * extra + [base] * (2 * n - extra)
    return [{"correctness": marks[index], "detailedness": marks[-index - 1]} for index in range(n)]


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_table_is_reproduced_from_items(empty_project, tmp_path, cli, name):
    figures, closed_mean, open_mean = PUBLISHED[name]
    rows = []
    for position, (task, figure) in enumerate(zip(TASKS, figures, strict=True)):
        # Tasks differ in size, so that a mean over questions would give another figure.
        answers = closed_rows(figure) if position < 3 else open_rows(figure, 50 * (position - 2))
        for number, answer in enumerate(answers):
            rows.append(answer | {"task_type": task, "question_key": f"{task}-{number}"})
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", name)
    lines = cli("score", name).out.partition("By task")[2].splitlines()[2:15]
    table = dict(line.split() for line in lines)
    expected = dict(
        zip([*TASKS, "closed", "open"], [*figures, closed_mean, open_mean], strict=True)
    )
    assert table == {task: f"{figure:.2f}" for task, figure in expected.items()}
    score = cli("score", name, "--json").json["runs"][name]
    assert score["closed"] == pytest.approx(closed_mean / 100, abs=5e-5)
    assert score["open"] == pytest.approx(open_mean, abs=5e-3)


def test_failed_and_unscored_answers_are_listed_and_left_out(empty_project, tmp_path, cli):
    rows = [{"correct": True}, {"error": "timeout"}, {"correct": None}, {"correct": False}]
    rows = [row | {"question_key": f"q{n}", "task_type": "FAU"} for n, row in enumerate(rows)]
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", "a")
    score = cli("score", "--json").json["runs"]["a"]
    assert (score["closed"], score["missing_as_zero"]["closed"]) == (0.5, 0.25)
    assert score["left_out_keys"] == {"failed": ["q1"], "unscored": ["q2"], "stale": []}


def test_a_task_with_closed_and_open_questions_has_a_row_for_each(empty_project, tmp_path, cli):
    rows = [{"correct": True}, {"correct": False}, {"correctness": 9, "detailedness": 7}]
    rows = [row | {"question_key": f"q{n}"} for n, row in enumerate(rows)]
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", "a")
    table = cli("score").out.partition("By task")[2].splitlines()[2:6]
    assert " ".join(" ".join(table).split()) == "other 50.00 closed 50.00 other 8.00 open 8.00"


def random_results(video_count, seed):
    """A run with closed and open tasks, some failures, and some questions that name no video."""
    random = np.random.default_rng(seed)
    size = 20 * video_count
    tasks = random.choice(["FAU", "CIA", "extra"], size)
    results = results_table(
        np.arange(size) % video_count,
        "run",
        task_type=tasks,
        closed=tasks == "FAU",
        correct=random.random(size) < 0.6,
        score=pl.Series(np.where(tasks == "FAU", np.nan, random.integers(0, 21, size) / 2)),
        seconds=random.random(size),
    )
    row = pl.int_range(pl.len())
    return results.with_columns(
        score=pl.col("score").fill_nan(None),
        status=pl.when(row % 17 == 5).then(pl.lit("failed")).otherwise("status"),
        video_name=pl.when(row > 2).then("video_name"),
    )


def score_run(results, task_order, seed):
    return score_runs({"run": results}, task_order, seed)["run"]


def test_runs_that_are_scored_together_get_what_each_gets_alone():
    runs = {"a": random_results(12, 0), "b": random_results(9, 1), "c": random_results(12, 2)}
    runs["empty"] = runs["a"].clear()
    together = score_runs(runs, TASKS, seed=3)
    assert list(together) == list(runs)
    assert together == {name: score_run(results, TASKS, 3) for name, results in runs.items()}
    assert all(together["a"].ci.values())


def test_runs_with_the_same_number_of_videos_share_one_bootstrap(monkeypatch):
    bootstrapped = []
    resampled_sums = resampling.resampled_sums

    def record(by_cluster, seed):
        bootstrapped.append(len(by_cluster))
        return resampled_sums(by_cluster, seed)

    monkeypatch.setattr(resampling, "resampled_sums", record)
    runs = {"a": random_results(12, 0), "b": random_results(9, 1), "c": random_results(12, 2)}
    score_runs(runs, TASKS, seed=0)
    assert bootstrapped == [12 + 3, 9 + 3]  # Three questions name no video.


@pytest.mark.parametrize("text_type", ["string", "categorical", "enum"])
def test_scores_depend_on_neither_the_row_order_nor_the_type_of_text(text_type):
    results = random_results(12, 0)
    shuffled = results.sample(fraction=1, shuffle=True, seed=1)
    for column in ("question_key", "video_name", "task_type", "question_state", "status"):
        enum = pl.Enum(shuffled[column].drop_nulls().unique(maintain_order=True))
        dtypes = {"string": pl.String, "categorical": pl.Categorical, "enum": enum}
        shuffled = shuffled.cast({column: dtypes[text_type]})
    expected = score_run(results, TASKS, seed=0)
    assert score_run(shuffled, TASKS, seed=0) == expected
    assert summarize_run(shuffled) == summarize_run(results)
    assert task_scores(shuffled, TASKS) == expected.tasks
    assert list(expected.tasks) == ["FAU", "CIA", "extra"]
