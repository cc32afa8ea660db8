"""The dialects of files of questions."""

from cfgtui.engine.formats.readers.dialects import PLAIN_TABLE, Dialect, label_studio

QUESTION_DIALECTS = {
    "label-studio": Dialect(detect=label_studio.detect, reshape=label_studio.reshape),
    "nextqa": Dialect(columns=("video", "qid", "a0"), mapping={"question_key": "video+qid"}),
    "cfg-bench": Dialect(columns=("video_name", "task_type", "correct_answer")),
    "mvbench": Dialect(columns=("video", "candidates", "answer")),
    "activitynet-qa": Dialect(columns=("question_id", "video_name", "question")),
    "openeqa": Dialect(columns=("question_id", "episode_history")),
    "tempcompass": Dialect(columns=("@key2", "question", "answer")),
    PLAIN_TABLE: Dialect(),
}
