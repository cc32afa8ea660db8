"""The dialects of files of results."""

from collections.abc import Sequence
from functools import partial

from cfgtui.engine.formats.readers.dialects import (
    PLAIN_TABLE,
    Dialect,
    cfg_bench,
    dynamic_sage,
    embodied_bench,
    inspect_logs,
    lmms_eval,
    vlmevalkit,
)


def result_dialects(model_names: Sequence[str]) -> dict[str, Dialect]:
    """Return the dialects of result files.

    From a file with several models' results, the first of `model_names` that it holds is read.
    """
    tempcompass = {"reference": "gt-answer", "reply": "video-llm-prediction", "correct": "rating"}
    return {
        "cfg-bench": Dialect(
            detect=cfg_bench.detect, reshape=partial(cfg_bench.reshape, model_names=model_names)
        ),
        "dynamic-sage": Dialect(columns=("raw_question", "video_id"), reshape=dynamic_sage.reshape),
        "lmms-eval": Dialect(columns=("doc_id", "filtered_resps"), reshape=lmms_eval.reshape),
        "inspect": Dialect(detect=inspect_logs.detect, reshape=inspect_logs.reshape),
        "vlmevalkit": Dialect(detect=vlmevalkit.detect, reshape=vlmevalkit.reshape),
        "embodiedbench": Dialect(columns=("@file", "task_success"), reshape=embodied_bench.reshape),
        "tempcompass": Dialect(columns=tuple(tempcompass.values()), mapping=tempcompass),
        PLAIN_TABLE: Dialect(),
    }
