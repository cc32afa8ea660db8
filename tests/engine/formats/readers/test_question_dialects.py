"""Questions written for these tests, in the columns of public benchmarks."""

from pathlib import Path

import polars as pl
import pytest

from cfgtui.store.dataset import items, videos
from tests.support.projects import write_json

TEXT = "What falls?"
OPTIONS = ["A leaf.", "A ball.", "A cup."]
LETTERED = [f"{letter}. {option}" for letter, option in zip("ABC", OPTIONS, strict=True)]
NUMBERED = dict(enumerate(OPTIONS))

VIDEO_MME = {"video_id": "001", "videoID": "fFjv93", "question_id": "001-1", "task_type": "Count"}
LONG_VIDEO = {"video_id": "v", "id": "v_0", "video_path": "v.mp4", "question_category": "SOS"}
TOMATO = {"key": "0209-00", "motion_type": "count", "demonstration_type": "human"}
LVBENCH = {
    "uid": "55",
    "question": f"{TEXT}\n(A) A leaf.\n(B) A ball.\n(C) A cup.",
    "answer": "B",
    "question_type": ["reasoning"],
    "time_reference": "00:15-00:19",
}
OVO = {"id": 0, "task": "EPM", "video": "Ego4D/v.mp4", "realtime": 215, "answer": "A ball."}

FILES = {
    "video-mme": (
        [VIDEO_MME | {"question": TEXT, "options": LETTERED, "answer": "B"}],
        ("001-1", "fFjv93", "Count"),
    ),
    "longvideobench": (
        [LONG_VIDEO | {"question": TEXT, "candidates": OPTIONS, "correct_choice": 1}],
        ("v_0", "v.mp4", "SOS"),
    ),
    "longvideobench parquet": (
        [
            LONG_VIDEO
            | {f"option{number}": option for number, option in NUMBERED.items()}
            | {"question": TEXT, "option3": "N/A", "correct_choice": 1}
        ],
        ("v_0", "v.mp4", "SOS"),
    ),
    "mlvu": (
        [
            {"video": "v.mp4", "duration": 480.0, "question_type": "plotQA"}
            | {"question": TEXT, "candidates": OPTIONS, "answer": "A ball."}
        ],
        (f"v.mp4||{TEXT}", "v.mp4", "plotQA"),
    ),
    "lvbench": (
        [{"key": "Cm73ma", "type": "cartoon", "qa": [LVBENCH]}],
        ("55", "Cm73ma", "reasoning"),
    ),
    "egoschema-hf parquet": (
        [
            {"question_idx": "00000", "video_idx": "0074f7"}
            | {"question": TEXT, "option": LETTERED, "answer": "1"}
        ],
        ("00000", "0074f7", "other"),
    ),
    "next-gqa parquet": (
        [
            {"video_id": 4882, "frame_count": 2697, "qid": 1, "type": "CW"}
            | {f"a{number}": option for number, option in NUMBERED.items()}
            | {"question": TEXT, "answer": "A ball."}
        ],
        ("4882+1", "4882", "CW"),
    ),
    "tomato": (
        {"0": TOMATO | {"question": TEXT, "options": OPTIONS, "answer": 1}},
        ("count+0", "0209-00", "count"),
    ),
    "ovo-bench": ([OVO | {"question": TEXT, "options": OPTIONS, "gt": 1}], ("0", "v.mp4", "EPM")),
}


def only_question(project):
    (question,) = items.questions(project.db)
    (video,) = videos.list_all(project.db)
    return question, Path(video.name).name


@pytest.mark.parametrize("name", FILES)
def test_a_benchmark_imports_with_no_map(empty_project, cli, name):
    rows, key_video_and_task = FILES[name]
    if name.endswith("parquet"):
        pl.DataFrame(rows).write_parquet(path := "qa.parquet")
    else:
        path = write_json(Path("qa.json"), rows)
    assert list(cli("import", "qa", path, "--json").json["formats"].values()) == name.split()[:1]
    question, video_name = only_question(empty_project)
    content = question.content
    assert (question.key, video_name, content.task) == key_video_and_task
    assert (content.text, content.options, content.answer) == (TEXT, tuple(OPTIONS), "A ball.")


def test_egoschema_joins_its_answers_and_names_the_questions_without_one(empty_project, cli):
    fields = {f"option {number}": option for number, option in NUMBERED.items()}
    rows = [{"q_uid": key, "google_drive_id": "x", "question": TEXT, **fields} for key in "uv"]
    paths = write_json(Path("qa.json"), rows), write_json(Path("answers.json"), {"u": 1})
    assert cli("import", "qa", *paths, "--json").json["unmatched"] == ["v"]
    question, video_name = only_question(empty_project)
    assert (video_name, question.content.answer) == ("u", "A ball.")


def test_ovo_bench_ends_a_clip_at_its_question_and_refuses_repeated_queries(empty_project, cli):
    repeated = {"id": 1, "task": "REC", "video": "w.mp4", "test_info": [{"realtime": 9}]}
    path = write_json(Path("qa.json"), [*FILES["ovo-bench"][0], repeated])
    assert "asked at several moments" in cli("import", "qa", path, status=2).err
    cli("import", "qa", path, "--skip-bad-rows")
    assert only_question(empty_project)[0].content.clip == (0, 215)


def test_ecbench_gives_its_english_questions_and_keeps_those_that_repeat(empty_project, cli):
    row = {"video_name": "v", "question_en_v2.2": TEXT, "question_cn_v2.2": "什么掉了"}
    rows = [
        row | {"dimensions": "Spatial_Dynamics", "answer_en_v2.2": "A ball."},
        row | {"dimensions": "Spatial Dynamics", "answer_en_v2.2": "A leaf."},
    ]
    cli("import", "qa", write_json(Path("qa.json"), rows))
    questions = [question.content for question in items.questions(empty_project.db)]
    assert [(each.task, each.text, each.answer) for each in questions] == [
        ("Spatial Dynamics", TEXT, "A ball."),
        ("Spatial Dynamics", TEXT, "A leaf."),
    ]
