"""Read the key that identifies each row's question, and check that no key repeats."""

from collections import Counter
from collections.abc import Hashable, Sequence

from cfgtui.engine.formats.readers.columns import Columns

KEY_ALIASES = ("question_id", "key", "id", "qid", "uid")
VIDEO_ALIASES = ("video", "video_id", "video_path", "video_url", "path", "episode_history")
TASK_ALIASES = ("task", "question_type", "type", "category")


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


def require_unique_keys(files: Sequence[tuple[Columns, Sequence[str]]]) -> None:
    """Reject each row whose key an earlier row has, in the same file or in another."""
    all_keys = [key for _, keys in files for key in keys]
    if len(set(all_keys)) == len(all_keys):
        return
    first_locations: dict[str, str] = {}
    for columns, keys in files:
        prefix = f"{columns.table.path.name}, " if len(files) > 1 else ""
        causes = {}
        for index, key in enumerate(keys):
            if key in first_locations:
                causes[index] = (
                    f"the key {key!r} repeats {first_locations[key]}. Remove one, or join columns "
                    "into a key with --map question_key=A+B"
                )
            else:
                first_locations[key] = prefix + columns.table.rows[index].location
        columns.reject_rows(causes)
