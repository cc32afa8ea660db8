"""Read the key that identifies each row's question, and check that no key repeats."""

from collections import Counter
from collections.abc import Hashable, Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.maps import format_map
from cfgtui.engine.video.names import composed

KEY_ALIASES = ("question_id", "key", "id", "qid", "uid")
VIDEO_ALIASES = (
    *("video", "video_id", "video_path", "video_url", "path", "episode_history"),
    *("video_file", "video_filename", "video_uid", "vid", "vid_name", "vid_path", "vid_filename"),
)
TASK_ALIASES = ("task", "question_type", "type", "category")
_KEY_SCOPES = (
    ("@file",),
    ("video_name",),
    ("task_type",),
    ("@file", "video_name"),
    ("task_type", "video_name"),
)
"""What benchmarks number their questions within."""


def read_keys(columns: Columns, variants: Sequence[Hashable]) -> list[str]:
    """Return each row's key. A row without one gets "VIDEO||QUESTION", as in CFG-Bench.

    `variants` has a value for each row, such as its options. Rows that share a video and a
    question but differ in that value are told apart by the suffixes "#2", "#3" and so on.
    """
    keys = columns.texts("question_key")
    if "" not in keys:
        return keys
    videos = columns.texts("video_name")
    questions = columns.texts("question")
    columns.reject_rows(
        {
            index: "question_key: it is empty"
            for index, key in enumerate(keys)
            if not key and not (videos[index] and questions[index])
        }
    )
    variant_counts: Counter[str] = Counter()
    variant_numbers: dict[tuple[str, Hashable], int] = {}
    for index, key in enumerate(keys):
        if key:
            continue
        base_key = f"{videos[index]}||{questions[index]}"
        variant = (base_key, variants[index])
        if variant not in variant_numbers:
            variant_counts[base_key] += 1
            variant_numbers[variant] = variant_counts[base_key]
        number = variant_numbers[variant]
        keys[index] = base_key if number == 1 else f"{base_key}#{number}"
    return keys


def require_unique_keys(
    files: Sequence[tuple[Columns, Sequence[str]]], *, may_number_rows: bool = False
) -> None:
    """Reject each row whose key an earlier row has, in the same file or in another.

    The error gives a map that makes the keys unique. With `may_number_rows` there is always one,
    since the last resort is each row's place in its file.
    """
    all_keys = [composed(key) for _, keys in files for key in keys]
    if len(set(all_keys)) == len(all_keys):
        return
    first_locations: dict[str, str] = {}
    for columns, keys in files:
        prefix = f"{columns.table.path.name}, " if len(files) > 1 else ""
        causes = {}
        for index, key in enumerate(map(composed, keys)):
            if key in first_locations:
                causes[index] = f"the key {key!r} repeats {first_locations[key]}"
            else:
                first_locations[key] = prefix + columns.table.rows[index].location
        if causes:
            parts = _unique_key_columns(files) or (["@file", "@row"] if may_number_rows else "AB")
            option = format_map("question_key", *parts)
            remedy = f"If the rows with one key are different questions, use: {option}"
            columns.reject_rows(causes, remedy)


def _unique_key_columns(files: Sequence[tuple[Columns, Sequence[str]]]) -> list[str] | None:
    """Return the key's columns, after the file, task or video within which keys are unique."""
    key_columns = files[0][0].source_columns("question_key")
    if not key_columns:
        return None
    for scope in _KEY_SCOPES:
        names = {
            tuple(name for field in scope for name in _scope_columns(columns, field))
            for columns, _ in files
        }
        scoped_keys = [
            parts
            for columns, keys in files
            for parts in zip(keys, *(_scope_texts(columns, field) for field in scope), strict=True)
        ]
        if len(names) == 1 and len(set(scoped_keys)) == len(scoped_keys):
            return [*names.pop(), *key_columns]
    return None


def _scope_columns(columns: Columns, field: str) -> list[str]:
    return [field] if field == "@file" else columns.source_columns(field)


def _scope_texts(columns: Columns, field: str) -> list[str]:
    if field == "@file":
        return [columns.table.path.name] * len(columns.table.rows)
    # A list of tasks can be no part of a key.
    return ["" if isinstance(cell, list) else str(cell) for cell in columns.cells(field)]
