"""Whatever a parser is given, it gives a result or a refusal that names the cause."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import example, given
from hypothesis import strategies as st

from cfgtui.engine import UserError
from cfgtui.engine.formats.readers import dialects, question_rows, result_rows
from cfgtui.engine.jobs.kinds.rubric import Rubric
from cfgtui.engine.models.interface import Reply
from cfgtui.store.folder.settings import Settings

SETTINGS = Settings()
NAMES = [
    *question_rows.ALIASES,
    *result_rows.ALIASES,
    "a0",
    "a1",
    "data",
    "annotations",
    "evaluation",
]
NAMES += [
    "result",
    "doc_id",
    "filtered_resps",
    "index",
    "prediction",
    "answer",
    "eval",
    "plan",
    "@key1",
]
ATOMS = st.sampled_from(
    [
        None,
        True,
        0,
        1,
        -1,
        2.5,
        10**400,
        float("nan"),
        "",
        "A",
        "x y",
        "[1, 2]",
        "{",
        "\ud800",
        "?\nA. a\nB. b",
    ]
)
VALUES = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4)
    ),
    max_leaves=8,
)
USUAL = {"id": "q", "video": "v", "question": "Why?", "answer": "A"}
ROWS = st.lists(
    st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=3).map(USUAL.__or__), max_size=2
)
CELLS = st.lists(
    st.sampled_from([*',;\t"\n\r', *NAMES[:12], "1", "1,5", "é", "[", "\0"]), max_size=30
)


def read(name, text):
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, name)).write_text(text)
        try:
            question_rows.read_questions([path], [], None, SETTINGS)
        except UserError as error:
            assert name in str(error)
        try:
            columns = dialects.read_columns(
                path, result_rows.ALIASES, {}, dialects.result_dialects([])
            )
            result_rows.read_answers(columns, {}, SETTINGS, [])
        except UserError as error:
            assert name in str(error)


@given(ROWS | VALUES)
@example({"annotations": 1})
def test_any_json_is_read_or_refused_by_name(value):
    read("f.json", json.dumps(value))


@given(st.sampled_from(["", "id,video,question,answer,start,correct\n"]), CELLS)
def test_any_delimited_text_is_read_or_refused_by_name(header, cells):
    read("f.csv", header + "".join(cells))


@given(
    st.lists(
        st.sampled_from(
            [
                *'{}[]":, ',
                '"correctness":',
                '"detailedness":',
                '"evidence":',
                '"gate_passed":',
                "7",
                "11",
                "true",
                "null",
                "1e999",
            ]
        ),
        max_size=25,
    )
)
def test_any_judges_reply_is_a_failure_or_has_scores_in_range(parts):
    found = Rubric("I pour.", gated=False).read(Reply("".join(parts)))
    assert found.failure or 0 <= found.correctness <= 10 >= found.detailedness >= 0
