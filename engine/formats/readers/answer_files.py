"""Join files that hold only questions with the files that hold their answers."""

from collections.abc import Mapping
from dataclasses import replace

from cfgtui.engine.formats.readers.columns import Aliases, Columns
from cfgtui.engine.formats.readers.keys import require_unique_keys
from cfgtui.engine.formats.readers.maps import can_resolve
from cfgtui.engine.formats.readers.right_answers import answer_field
from cfgtui.engine.formats.readers.rows import BadRow, Row
from cfgtui.store.errors import UserError


def join_answers(
    tables: list[Columns], aliases: Aliases, maps: Mapping[str, str]
) -> tuple[list[Columns], list[str]]:
    """Join the tables that have only answers to those that have only questions, by key.

    Returns the tables that are left, and the keys that are on only one side of the join.
    """
    answers_only, questions_only, other_tables = [], [], []
    for columns in tables:
        if _is_answer_key(columns):
            answers_only.append(_answer_key_as_rows(columns, aliases))
        elif "question" not in columns and answer_field(columns):
            answers_only.append(columns)
        elif "question" in columns and not answer_field(columns):
            questions_only.append(columns)
        else:
            other_tables.append(columns)
    if not (answers_only and questions_only):
        return tables, []
    for columns in (*answers_only, *questions_only):
        columns.require("question_key")

    keyed = [(columns, columns.texts("question_key", required=True)) for columns in answers_only]
    require_unique_keys(keyed)
    answer_rows: dict[str, Row] = {}
    answer_mapping: dict[str, str] = {}
    answer_warnings: list[str] = []
    bad_answer_rows: list[BadRow] = []
    for columns, keys in keyed:
        answer_rows.update(zip(keys, columns.table.rows, strict=True))
        answer_mapping.update(columns.mapping)
        answer_warnings += columns.table.warnings
        bad_answer_rows += columns.table.bad_rows

    joined_tables: list[Columns] = []
    question_keys: set[str] = set()
    for columns in questions_only:
        keys = columns.texts("question_key", required=True)
        question_keys.update(keys)
        rows = [
            Row(row.location, {**answer_rows[key].values, **row.values})
            for key, row in zip(keys, columns.table.rows, strict=True)
            if key in answer_rows
        ]
        if not rows:
            raise UserError(f"No key of {columns.table.path} is among those of the answers.")
        warnings = (*columns.table.warnings, *answer_warnings)
        bad_rows = (*columns.table.bad_rows, *(() if joined_tables else bad_answer_rows))
        table = replace(columns.table, rows=rows, warnings=warnings, bad_rows=bad_rows)
        table = replace(table, joined=tuple(answers.table for answers in answers_only))
        # A map may name a column that only the joined table has.
        mapping = {field: target for field, target in maps.items() if can_resolve(table, target)}
        mapping = {**answer_mapping, **columns.mapping, **mapping}
        joined_tables.append(Columns(table, aliases, mapping, columns.format_name))
    return other_tables + joined_tables, sorted(question_keys ^ answer_rows.keys())


def _is_answer_key(columns: Columns) -> bool:
    """Return whether a file is one object of the form {KEY: ANSWER}, as EgoSchema's answers are."""
    table = columns.table
    return table.typed and len(table.rows) == 1 and not columns.describe_sources()


def _answer_key_as_rows(columns: Columns, aliases: Aliases) -> Columns:
    rows = [
        Row(f"key {key}", {"@answer_key": key, "answer": answer})
        for key, answer in columns.table.rows[0].values.items()
    ]
    return Columns(replace(columns.table, rows=rows), aliases, {"question_key": "@answer_key"})
