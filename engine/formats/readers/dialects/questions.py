"""The dialects of files of questions.

A benchmark needs one only where its columns mislead, as TOMATO's `key` does, which names a video.
"""

from dataclasses import replace

from cfgtui.engine.formats.readers.dialects import PLAIN_TABLE, Dialect, label_studio
from cfgtui.engine.formats.readers.rows import BadRow, Row, Table


def _set_aside_repeated_queries(table: Table) -> Table:
    """Make bad rows of OVO-Bench's forward tasks, which query a model as the video plays."""
    cause = "it is asked at several moments of its video, and only one answer can be scored"
    repeated = [
        BadRow(str(table.path), row.location, cause)
        for row in table.rows
        if row.values.get("test_info")
    ]
    rows = [row for row in table.rows if not row.values.get("test_info")]
    return replace(table, rows=rows, bad_rows=(*table.bad_rows, *repeated))


def _unify_dimensions(table: Table) -> Table:
    """Spell ECBench's abilities with spaces throughout, as its own scoring does."""
    rows = [
        Row(location, {**values, "dimensions": values["dimensions"].replace("_", " ")})
        for location, values in table.rows
    ]
    return replace(table, rows=rows)


# The first that matches is taken, so the more particular ones come first.
QUESTION_DIALECTS = {
    "label-studio": Dialect(detect=label_studio.detect, reshape=label_studio.reshape),
    "nextqa": Dialect(columns=("video", "qid", "a0"), mapping={"question_key": "video+qid"}),
    "next-gqa": Dialect(
        columns=("video_id", "frame_count", "qid", "a0"), mapping={"question_key": "video_id+qid"}
    ),
    "video-mme": Dialect(
        detect=lambda table: table.has_columns("video_id", "videoID", "question_id"),
        mapping={"video_name": "videoID"},
    ),
    "longvideobench": Dialect(
        columns=("video_path", "correct_choice", "question_category"),
        mapping={
            "video_name": "video_path",
            "task_type": "question_category",
            "answer_from_0": "correct_choice",
        },
    ),
    "lvbench": Dialect(
        columns=("key", "uid", "time_reference"),
        mapping={"question_key": "uid", "video_name": "key"},
    ),
    "egoschema": Dialect(
        columns=("q_uid", "google_drive_id"),
        mapping={"question_key": "q_uid", "video_name": "q_uid"},
    ),
    "egoschema-hf": Dialect(
        columns=("question_idx", "video_idx", "option", "answer"),
        mapping={
            "question_key": "question_idx",
            "video_name": "video_idx",
            "options": "option",
            "answer_from_0": "answer",
        },
    ),
    "tomato": Dialect(
        columns=("@key1", "key", "motion_type", "demonstration_type"),
        mapping={
            "question_key": "motion_type+@key1",
            "video_name": "demonstration_type/key",
            "task_type": "motion_type",
            "answer_from_0": "answer",
        },
    ),
    "ovo-bench": Dialect(
        columns=("task", "realtime", "options", "gt"),
        mapping={"clip_end": "realtime", "answer_from_0": "gt"},
        reshape=_set_aside_repeated_queries,
    ),
    "ecbench": Dialect(
        columns=("video_name", "dimensions", "question_en_v2.2", "answer_en_v2.2"),
        # It has no ids, and asks some questions twice of one video.
        mapping={
            "question_key": "video_name+@row",
            "task_type": "dimensions",
            "question": "question_en_v2.2",
            "correct_answer": "answer_en_v2.2",
        },
        reshape=_unify_dimensions,
    ),
    "streamingbench": Dialect(
        columns=("video_path", "time_stamp", "required_ability"), mapping={"clip_end": "time_stamp"}
    ),
    "cfg-bench": Dialect(columns=("video_name", "task_type", "correct_answer")),
    "mlvu": Dialect(columns=("video", "duration", "question_type", "answer")),
    "mvbench": Dialect(columns=("video", "candidates", "answer")),
    "activitynet-qa": Dialect(columns=("question_id", "video_name", "question")),
    "openeqa": Dialect(columns=("question_id", "episode_history")),
    "tempcompass": Dialect(columns=("@key2", "question", "answer")),
    PLAIN_TABLE: Dialect(),
}
