import pytest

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
    return [{"correct": each < round(percent * n / 100)} for each in range(n)]


def open_rows(mean, n):
    whole, extra = divmod(round(2 * mean * n), 2 * n)
    points = [whole + (each < extra) for each in range(2 * n)]
    return [{"correctness": points[each], "detailedness": points[-each - 1]} for each in range(n)]


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_table_is_reproduced_from_items(empty, tmp_path, cli, name):
    figures, closed, opened = PUBLISHED[name]
    rows = [
        row | {"task_type": task, "question_key": f"{task}-{number}"}
        # Tasks differ in size, so that a mean over items would come out otherwise.
        for position, (task, figure) in enumerate(zip(TASKS, figures, strict=True))
        for number, row in enumerate(
            closed_rows(figure) if position < 3 else open_rows(figure, 50 * (position - 2))
        )
    ]
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", name)
    table = dict(
        line.split() for line in cli("score", name).out.partition("By task")[2].splitlines()[2:15]
    )
    wanted = dict(zip([*TASKS, "closed", "open"], [*figures, closed, opened], strict=True))
    assert table == {task: f"{figure:.2f}" for task, figure in wanted.items()}
    score = cli("score", name, "--json").json["runs"][name]
    assert score["closed"] == pytest.approx(closed / 100, abs=5e-5)
    assert score["open"] == pytest.approx(opened, abs=5e-3)


def test_failed_and_unscored_answers_are_listed_and_left_out(empty, tmp_path, cli):
    rows = [{"correct": True}, {"error": "timeout"}, {"correct": None}, {"correct": False}]
    rows = [row | {"question_key": f"q{n}", "task_type": "FAU"} for n, row in enumerate(rows)]
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", "a")
    score = cli("score", "--json").json["runs"]["a"]
    assert (score["closed"], score["missing_as_zero"]["closed"]) == (0.5, 0.25)
    assert score["left_out_keys"] == {"failed": ["q1"], "unscored": ["q2"], "stale": []}


def test_a_task_with_closed_and_open_questions_has_a_row_for_each(empty, tmp_path, cli):
    rows = [{"correct": True}, {"correct": False}, {"correctness": 9, "detailedness": 7}]
    rows = [row | {"question_key": f"q{n}"} for n, row in enumerate(rows)]
    cli("import", "run", write_json(tmp_path / "rows.json", rows), "--name", "a")
    table = cli("score").out.partition("By task")[2].splitlines()[2:6]
    assert " ".join(" ".join(table).split()) == "other 50.00 closed 50.00 other 8.00 open 8.00"
