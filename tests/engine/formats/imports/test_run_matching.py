"""A result row is checked against the question that its key names."""

import pytest

from cfgtui.engine import ImportQuestionsRequest, UserError, import_questions, read_results
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.formats.readers.file_options import FileOptions
from tests.support.projects import write_json

OPTIONS = ["left", "right", "up", "down"]
QUESTIONS = [
    {"id": f"q{n}", "video": "a.mp4", "question": f"Q{n}?", "options": OPTIONS, "answer": "B"}
    for n in range(8)
]


@pytest.fixture
def add_questions(empty_project, tmp_path):
    def add():
        path = write_json(tmp_path / "qa.json", QUESTIONS)
        return import_questions(empty_project, ImportQuestionsRequest(paths=[path]))

    return add


@pytest.fixture
def add_run(empty_project, tmp_path):
    """Import a row with these fields for each question. `first` changes the first row."""

    def add(fields, *maps, first=None, skip=False):
        rows = [{"id": question["id"], **fields} for question in QUESTIONS]
        rows[0] |= first or {}
        path = write_json(tmp_path / "run.json", rows)
        options = FileOptions(skip_bad_rows=skip)
        return import_run(empty_project, path, "run", maps=maps, file_options=options)

    return add


def verdicts(project):
    return read_results(project, "run").sort("question_key")["correct"].to_list()


@pytest.mark.parametrize(
    ("fields", "maps"),
    [
        ({"prediction": "B", "answer": "B"}, []),
        ({"prediction": "A", "options": ["right", "up", "down", "left"]}, []),
        ({"prediction": "D", "answer": "D. right"}, []),
        ({"prediction": "D", "answer": "D"}, ["options=@none"]),
        ({"prediction": "right"}, []),
        ({"prediction": 1, "answer": 1}, ["reference_from_0=answer"]),
        ({"prediction": "B"}, ["options=@original"]),
    ],
)
def test_a_letter_keeps_its_meaning_after_balancing(
    empty_project, cli, add_questions, add_run, fields, maps
):
    add_questions()
    cli("balance")
    add_run(fields, *maps)
    assert verdicts(empty_project) == [True] * 8


def test_a_bare_letter_after_balancing_asks_which_order(empty_project, cli, add_questions, add_run):
    add_questions()
    cli("balance")
    with pytest.raises(UserError, match=r"order of the options has changed.*options=@original"):
        add_run({"prediction": "B"})
    add_run({"prediction": "B"}, "options=@current")
    assert sum(verdicts(empty_project)) == 2


DIFFERENCES = [
    ({"question": "Another question?"}, "question"),
    ({"video": "other.mp4"}, "video_name"),
    ({"options": ["left", "right", "in", "out"]}, "options"),
    ({"answer": "D"}, "reference"),
    ({"answer": "up"}, "reference"),
]


@pytest.mark.parametrize(("difference", "field"), DIFFERENCES)
def test_a_row_about_another_question_is_counted_and_not_scored(
    empty_project, add_questions, add_run, difference, field
):
    add_questions()
    report = add_run({"prediction": "B", "answer": "B", "correct": True}, first=difference)
    assert [(each.question_key, each.field) for each in report.mismatched] == [("q0", field)]
    assert report.statuses == {"scored": 7, "stale": 1}
    assert verdicts(empty_project) == [None] + [True] * 7


@pytest.mark.parametrize(("difference", "field"), DIFFERENCES[:4])
def test_rows_are_checked_when_their_questions_arrive_later(
    empty_project, add_questions, add_run, difference, field
):
    add_run({"prediction": "B", "answer": "B"}, first=difference)
    assert any("count as stale: 1." in warning for warning in add_questions().warnings)
    assert verdicts(empty_project) == [None] + [True] * 7


def test_a_file_about_other_questions_is_refused(empty_project, add_questions, add_run):
    add_questions()
    other = {"video": "other.mp4", "question": "Who waves?", "prediction": "B", "answer": "D"}
    with pytest.raises(UserError, match=r"8 of 8 rows do not match.*'Q0\?'.*'Who waves\?'"):
        add_run(other)
    assert add_run(other, skip=True).statuses == {"stale": 8}


@pytest.mark.parametrize(
    "spelling",
    [
        {"question": "q0 ?"},
        {"question": "Watch the video.\nQuestion: Q0?\nA. left\nB. right\nC. up\nD. down\nAnswer:"},
        {"video": "/data/videos/a.mp4"},
        {"video": "a"},
        {"options": ["A. Left.", "B. Right.", "C. Up.", "D. Down."]},
        {"answer": "(B) right"},
    ],
)
def test_another_spelling_of_the_question_is_no_mismatch(
    empty_project, add_questions, add_run, spelling
):
    add_questions()
    assert add_run({"prediction": "B", "answer": "B"}, first=spelling).mismatched == []
    assert verdicts(empty_project) == [True] * 8


def test_the_summary_says_what_was_left(empty_project, cli, add_questions, tmp_path):
    add_questions()
    rows = [
        {"id": "q0", "reply": "B", "seed": 1},
        {"id": "q1", "reply": "B", "question": "Who waves?"},
        {"id": "q2", "reply": "Hmm."},
        {"id": "q3", "reply": "B", "seconds": "soon"},
        {"id": "q4", "reply": "B", "correct": "maybe"},
        {"id": "x", "reply": "B"},
    ]
    command = ["import", "run", write_json(tmp_path / "r.json", rows), "--name", "run"]
    error = cli(*command, status=2).err
    assert "item 4: seconds" in error
    assert "item 5: correct" in error
    output = cli(*command, "--skip-bad-rows")
    for phrase in ("2 scored", "1 stale", "1 unscored", "Skipped 2 bad rows", "no row: 5", "seed"):
        assert phrase in output.out
    assert "Replies that name no choice, which count as wrong: 1." in output.err
