"""Indexes, numbers, scales and summary rows in files of results."""

import pytest

from cfgtui.engine import ImportQuestionsRequest, UserError, import_questions, read_results
from cfgtui.engine.formats.imports.runs import import_run
from tests.support.projects import write_json

ANIMALS = ["a cat", "a dog", "a bird"]


@pytest.fixture
def read(empty_project, tmp_path):
    """Import rows that are given column by column, and return one column of their results."""

    def run(*maps, want="correct", **columns):
        rows = [
            {"id": f"q{n}", **dict(zip(columns, cells, strict=True))}
            for n, cells in enumerate(zip(*columns.values(), strict=True))
        ]
        import_run(empty_project, write_json(tmp_path / "run.json", rows), "run", maps=maps)
        return read_results(empty_project, "run").sort("question_key")[want].to_list()

    return run


@pytest.mark.parametrize("questions_come", ["never", "before", "after"])
@pytest.mark.parametrize("base", [0, 1])
def test_predictions_may_be_indexes(empty_project, tmp_path, read, questions_come, base):
    questions = [
        {"id": f"q{n}", "video": "a.mp4", "question": f"{n}?", "options": ANIMALS, "answer": answer}
        for n, answer in enumerate(["a bird", "a cat"])
    ]
    request = ImportQuestionsRequest(paths=[write_json(tmp_path / "qa.json", questions)])
    if questions_come == "before":
        import_questions(empty_project, request)
    read(prediction=[2 + base, 1 + base], answer=[2 + base, base])
    if questions_come == "after":
        import_questions(empty_project, request)
    assert read_results(empty_project, "run")["correct"].to_list() == [True, False]


def test_letters_against_indexes_that_could_count_from_either_end_ask(read):
    columns = {"prediction": ["B", "C"], "answer": [1, 2]}
    with pytest.raises(UserError, match="--map reference_from_0=answer"):
        read(**columns)
    assert read("reference_from_0=answer", **columns) == [True, True]


@pytest.mark.parametrize("name", ["ground_truth", "GT", "gold_answer", "Correct Answer"])
def test_the_reference_has_many_names(read, name):
    assert read(response=["B", "A"], **{name: ["B", "C"]}) == [True, False]


def test_whole_numbers_are_compared_as_numbers(read):
    replies = ["3.0", "There are three chairs.", "\uff13", "13", "-3", "2 or 3"]
    assert read(prediction=replies, answer=[3] * 6) == [True] * 3 + [False] * 3


def test_measurements_need_the_benchmarks_own_score(read):
    columns = {"prediction": ["2.4", "7"], "answer": [2.5, 3], "mra": [0.9, 0]}
    with pytest.raises(UserError, match="tolerance"):
        read(**columns)
    assert read("score_out_of_1=mra", want="score", **columns) == [9, 0]


@pytest.mark.parametrize("reference", ["A,C", "AC", ["A", "C"], "['A', 'C']", "A and C"])
def test_several_right_options_need_the_benchmarks_own_verdict(read, reference):
    columns = {"prediction": ["A", "B"], "answer": [reference, "B"], "hit": [0, 1]}
    with pytest.raises(UserError, match="item 1: the reference names several right options"):
        read(**columns)
    assert read("correct=hit", **columns) == [False, True]


@pytest.mark.parametrize(
    ("scores", "top"), [([5, 4, 1], 5), ([1, 0.8, 0.2], 1), ([100, 80, 20], 100)]
)
def test_scores_on_another_scale_ask_for_it(read, scores, top):
    with pytest.raises(UserError, match=f"--map score_out_of_{top}=score"):
        read(score=scores)
    assert read(f"score_out_of_{top}=score", want="score", score=scores) == [10, 8, 2]


CLEAN = "id,correct,seconds\nq1,1,1.5\nq2,0,20\n"


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (CLEAN + "Total,1,21.5\n", "totals at line 4"),
        (CLEAN + "Total,1,21.5\nMean:,50%,10.75\n", "totals at line 5"),
        (CLEAN.replace("\n", "\n,0/1,(s)\n", 1), "units at line 2"),
        (CLEAN.replace(",1,1.5", ",\uff11,\uff11\uff0e\uff15"), ""),
    ],
)
def test_totals_units_and_wide_digits_give_the_clean_result(empty_project, tmp_path, text, remark):
    (tmp_path / "run.csv").write_text(text, encoding="utf-8")
    report = import_run(empty_project, tmp_path / "run.csv", "run")
    assert remark in " ".join(report.warnings)
    results = read_results(empty_project, "run").select("question_key", "correct", "seconds")
    assert results.rows() == [("q1", True, 1.5), ("q2", False, 20)]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, [True, False, False]),
        ({"error": [None, "timeout", None]}, [True, None, False]),
        ({"correct": [True, None, None]}, [True, None, None]),
    ],
)
def test_an_empty_choice_is_wrong_unless_the_file_says_otherwise(read, more, expected):
    question = {"options": [ANIMALS] * 3, "reference": ["a cat"] * 3}
    assert read(reply=["A", "", None], **question, **more) == expected
