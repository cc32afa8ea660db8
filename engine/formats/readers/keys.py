"""The keys by which a file's rows are known."""

from collections import Counter
from collections.abc import Hashable, Sequence

from cfgtui.engine.formats.readers.columns import Columns

KEY_ALIASES = ("question_id", "key", "id", "qid", "uid")
VIDEO_ALIASES = ("video", "video_id", "video_path", "video_url", "path", "episode_history")
TASK_ALIASES = ("task", "question_type", "type", "category")


def keys_of(columns: Columns, contents: Sequence[Hashable] | None = None) -> list[str]:
    """Without a key, a row is known by its video and its question, as in CFG-Bench.

    Where that repeats with other `contents`, such as other options, the later ones get a number.
    """
    keys = columns.texts("question_key")
    if "" not in keys:
        return keys
    videos, questions = columns.texts("video_name"), columns.texts("question")
    counts, numbers = Counter[str](), dict[tuple[str, Hashable], int]()
    for at in (at for at, key in enumerate(keys) if not key):
        if not (videos[at] and questions[at]):
            raise columns.complaint(columns.table.rows[at], "question_key: it is empty")
        key = f"{videos[at]}||{questions[at]}"
        if (which := (key, contents and contents[at])) not in numbers:
            counts[key] += 1
            numbers[which] = counts[key]
        keys[at] = key if numbers[which] == 1 else f"{key}#{numbers[which]}"
    return keys


def refuse_repeats(files: Sequence[tuple[Columns, Sequence[str]]]) -> None:
    every = [key for _, keys in files for key in keys]
    if len(set(every)) == len(every):
        return
    seen: dict[str, str] = {}
    for columns, keys in files:
        for row, key in zip(columns.table.rows, keys, strict=True):
            if key in seen:
                raise columns.complaint(
                    row,
                    f"the key {key!r} repeats {seen[key]}. Remove one, or join columns into a key "
                    "with --map question_key=A+B",
                )
            seen[key] = f"{columns.table.path.name}, " * (len(files) > 1) + row.place
