"""Well-formed input is read correctly, and damaged input is read or refused with the cause.

A parser that refused everything would never crash, so the tests of damaged input also check that
both outcomes occur.
"""

import csv
import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cfgtui.engine import UserError
from cfgtui.engine.formats.readers import dialects, question_rows, result_rows
from cfgtui.engine.formats.readers.dialects.results import result_dialects
from cfgtui.engine.jobs.kinds.rubric import Rubric
from cfgtui.engine.models.interface import Reply
from cfgtui.store.folder.settings import Settings

SETTINGS = Settings()

TEXT_FRAGMENTS = [*',;|\t"\n {}[]\\é漢😀x', "None", "007", "1,5", "question"]
TEXT = st.lists(st.sampled_from(TEXT_FRAGMENTS), min_size=1, max_size=6).map("".join)
CELL_TEXT = TEXT.map(str.strip).filter(bool)
WELL_FORMED_ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "id": CELL_TEXT,
            "video": CELL_TEXT,
            "question": CELL_TEXT,
            "correct_answer": CELL_TEXT,
            "reply": CELL_TEXT,
            "correct": st.booleans(),
            "tokens": st.integers(0, 10**9),
            "seconds": st.integers(0, 10**6).map(lambda hundredths: hundredths / 100),
        }
    ),
    min_size=1,
    max_size=4,
    unique_by=lambda row: row["id"],
)

DIALECT_COLUMNS = ["a0", "a1", "data", "annotations", "evaluation", "result", "doc_id"]
DIALECT_COLUMNS += ["filtered_resps", "index", "prediction", "answer", "eval", "plan", "@key1"]
COLUMN_NAMES = [*question_rows.ALIASES, *result_rows.ALIASES, *DIALECT_COLUMNS]
ODD_NUMBERS = [0, 1, -1, 2.5, 10**400, float("nan")]
ODD_TEXTS = ["", "A", "x y", "[1, 2]", "{", "\ud800", "?\nA. a\nB. b"]
JSON_VALUES = st.recursive(
    st.sampled_from([None, True, *ODD_NUMBERS, *ODD_TEXTS]),
    lambda children: (
        st.lists(children, max_size=3)
        | st.dictionaries(st.sampled_from(COLUMN_NAMES), children, max_size=4)
    ),
    max_leaves=8,
)
VALID_ROW = {"id": "q", "video": "v", "question": "Why?", "answer": "So."}
ODD_FIELDS = st.dictionaries(st.sampled_from(COLUMN_NAMES), JSON_VALUES, max_size=3)
DAMAGED_ROWS = st.lists(ODD_FIELDS.map(lambda fields: VALID_ROW | fields), max_size=2)

CSV_HEADER = "id,video,question,answer,start,correct\n"
CSV_FRAGMENTS = [*',;\t"\n\r', *COLUMN_NAMES[:12], "1", "1,5", "é", "[", "\0"]
CSV_NOISE = st.lists(st.sampled_from(CSV_FRAGMENTS), max_size=30).map("".join)

JUDGE_KEYS = ['"correctness":', '"detailedness":', '"evidence":', '"gate_passed":']
JUDGE_FRAGMENTS = [*'{}[]":, ', *JUDGE_KEYS, "7", "11", "true", "null", "1e999"]
JUDGE_NOISE = st.lists(st.sampled_from(JUDGE_FRAGMENTS), max_size=25).map("".join)


def read_questions(path):
    tables, _ = question_rows.open_question_tables([path], [], None)
    options = question_rows.QuestionOptions(numbers_as_text=True)
    (file,) = question_rows.read_questions(tables, SETTINGS, options)
    return file


def read_results(path):
    columns = dialects.read_columns(path, result_rows.ALIASES, {}, result_dialects([]))
    return result_rows.read_answers(columns, {}, SETTINGS).rows


def read_file(reader, name, text):
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(text.encode())
        return reader(path)


def is_accepted(reader, name, text):
    """Return whether the text is read, and check that a refusal names the file."""
    try:
        read_file(reader, name, text)
    except UserError as error:
        assert name in str(error)
        return False
    return True


def encode_table(name, rows):
    if name.endswith(".json"):
        return json.dumps(rows)
    if name.endswith(".jsonl"):
        return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    separator = {"comma.csv": ",", "semicolon.csv": ";", "pipe.csv": "|", "tab.tsv": "\t"}[name]
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def judge_reply(correctness, detailedness):
    scores = {"correctness": correctness, "detailedness": detailedness}
    reasons = {"correctness_reason": "So.", "detailedness_reason": "So."}
    return json.dumps({"evidence": ["I pour."], **reasons, **scores})


def read_judgment(text):
    return Rubric("I pour.", gated=False).read(Reply(text))


@pytest.mark.parametrize(
    "name", ["f.json", "f.jsonl", "comma.csv", "semicolon.csv", "pipe.csv", "tab.tsv"]
)
@given(rows=WELL_FORMED_ROWS)
def test_a_well_formed_table_is_read_back_with_its_values(name, rows):
    text = encode_table(name, rows)
    file = read_file(read_questions, name, text)
    assert file.keys == [row["id"] for row in rows]
    assert file.video_names == [row["video"] for row in rows]
    for row, question in zip(rows, file.questions, strict=True):
        assert (question.text, question.answer) == (row["question"], row["correct_answer"])

    for row, result in zip(rows, read_file(read_results, name, text), strict=True):
        answer = result.answer
        assert (answer.question_key, answer.raw_reply) == (row["id"], row["reply"])
        assert answer.subject.reference == row["correct_answer"]
        assert (answer.usage.tokens, answer.usage.seconds) == (row["tokens"], row["seconds"])
        assert result.judgment.correct is row["correct"]


@pytest.mark.parametrize("reader", [read_questions, read_results])
def test_damaged_json_is_read_or_refused_by_name(reader):
    outcomes = set()

    @given(DAMAGED_ROWS | JSON_VALUES)
    @example({"annotations": 1})
    def try_reading(value):
        outcomes.add(is_accepted(reader, "f.json", json.dumps(value)))

    try_reading()
    assert outcomes == {True, False}


@pytest.mark.parametrize("reader", [read_questions, read_results])
def test_damaged_csv_is_read_or_refused_by_name(reader):
    outcomes = set()

    @given(st.sampled_from(["", CSV_HEADER, CSV_HEADER + "q,v,Why?,So"]), CSV_NOISE.filter(bool))
    def try_reading(start, noise):
        outcomes.add(is_accepted(reader, "f.csv", start + noise))

    try_reading()
    assert outcomes == {True, False}


@given(st.integers(0, 10), st.integers(0, 10))
def test_a_well_formed_judges_reply_is_read_back_with_its_scores(correctness, detailedness):
    judgment = read_judgment(judge_reply(correctness, detailedness))
    assert judgment.failure is None
    assert (judgment.correctness, judgment.detailedness) == (correctness, detailedness)


def test_a_damaged_judges_reply_is_a_failure_or_has_scores_in_range():
    outcomes = set()
    replies = st.builds(judge_reply, st.integers(-1, 12), st.integers(-1, 12))

    @given(st.just("") | replies, JUDGE_NOISE.filter(bool))
    def try_reading(start, noise):
        judgment = read_judgment(start + noise)
        outcomes.add(judgment.failure is None)
        if judgment.failure is None:
            assert 0 <= judgment.correctness <= 10
            assert 0 <= judgment.detailedness <= 10

    try_reading()
    assert outcomes == {True, False}
