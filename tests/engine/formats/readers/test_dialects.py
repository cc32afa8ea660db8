"""Each producer's files: the public ones, and small ones in the shapes of those that are not."""

import json
import zipfile
from collections import Counter

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.formats.readers import archives, limits
from cfgtui.store.dataset import items
from tests.support.projects import SHARED_DATA, item, needs_shared_data, write_json


@needs_shared_data
@pytest.mark.parametrize(
    ("pattern", "maps", "format_name", "questions_and_videos", "positions"),
    [
        ("qa/nextqa/*", [], "nextqa", (500, 336), [93, 111, 84, 98, 114]),
        ("qa/mvbench/action*", [], "mvbench", (200, 179), None),
        ("qa/mvbench/object*", [], "mvbench", (200, 200), None),
        ("qa/activitynet-qa/*", [], "activitynet-qa", (300, 236), []),
        ("qa/openeqa/*", [], "openeqa", (300, 31), []),
        ("qa/tempcompass/*", [], "tempcompass", (1580, 410), [461, 457, 505, 157]),
        (
            "cfg-bench/*.json",
            ["--map", "answer_from_1=correct_option"],
            "table",
            (12, 4),
            [2, 1, 1],
        ),
    ],
)
def test_public_questions_import_with_their_known_counts(
    empty_project, cli, pattern, maps, format_name, questions_and_videos, positions
):
    command = ["import", "qa", *sorted(SHARED_DATA.glob(pattern)), *maps, "--json"]
    report = cli(*command).json
    assert (report["added"], len(report["missing_videos"])) == questions_and_videos
    assert list(report["formats"].values()) == [format_name]
    if positions is not None:
        by_position = Counter(
            question.content.position for question in items.questions(empty_project.db)
        )
        del by_position[None]  # Open questions have no position.
        assert [count for _, count in sorted(by_position.items())] == positions
    assert cli(*command).json["unchanged"] == questions_and_videos[0]


@needs_shared_data
@pytest.mark.parametrize(
    ("pattern", "format_name", "right", "count"),
    [
        ("harness/lmms-eval/*", "lmms-eval", 136, 200),
        ("harness/lm-eval/*", "lmms-eval", 0, 10),
        ("harness/inspect/*sonnet.json", "inspect", 5, 5),
        ("harness/inspect/*qwen.json", "inspect", 1, 3),
        ("harness/inspect/*.eval", "inspect", 8, 10),
        ("harness/vlmevalkit/*result.xlsx", "vlmevalkit", 1014, 1145),
        # This file has no grades, so cfgtui itself reads the choice from each reply.
        ("harness/vlmevalkit/*OKVQA.xlsx", "vlmevalkit", 1015, 1145),
        ("paired/tempcompass/auto*/gemini/*", "tempcompass", 1010, 1580),
        ("paired/tempcompass/predictions/video-llava/*", "table", 720, 1580),
    ],
)
def test_public_results_import_with_their_known_scores(
    empty_project, cli, pattern, format_name, right, count
):
    report = cli("import", "run", *SHARED_DATA.glob(pattern), "--name", "r", "--json").json
    assert list(report["formats"].values()) == [format_name]
    scored = read_results(empty_project, "r").filter(status="scored")
    assert (scored["correct"].sum(), scored.height) == (right, count)


@needs_shared_data
def test_label_studio_files_without_questions_are_refused_with_the_reason(empty_project, cli):
    paths = list(SHARED_DATA.glob("harness/label-studio/**/*.json"))
    assert len(paths) == 3
    for path in paths:
        assert "holds no questions" in cli("import", "qa", path, status=2).err


def test_a_label_studio_task_takes_its_latest_annotation(empty_project, cli, tmp_path):
    def annotation(text, day, **extra):
        region = {"type": "textarea", "from_name": "answer", "value": {"text": [text]}}
        return {"result": [region], "updated_at": f"2024-01-0{day}", **extra}

    annotations = [
        annotation("Right.", 2),
        annotation("Old.", 1),
        annotation("No.", 3, was_cancelled=True),
    ]
    data = {"video": "/data/local-files/?d=clips/a%20b.mp4", "question": "Why so?", "answer": "?"}
    write_json(tmp_path / "ls.json", [{"id": 7, "data": data, "annotations": annotations}])
    assert cli("import", "qa", "ls.json", "--json").json["missing_videos"] == ["a b.mp4"]
    assert item(empty_project, "7").content.answer == "Right."


def test_questions_and_answers_join_by_key_and_the_rest_is_named(empty_project, cli, tmp_path):
    (tmp_path / "q.csv").write_text("id,video,question\n1,v,Why?\n2,v,How?\n")
    write_json(tmp_path / "a.json", [{"id": 1, "gold": "So."}, {"id": 3, "gold": "No."}])
    output = cli("import", "qa", "q.csv", "a.json", "--map", "correct_answer=gold", "--dry-run").out
    for part in ("1 added", "their answer: 2, 3.", "correct_answer (from gold)", "✓ So."):
        assert part in output


@pytest.mark.parametrize(
    "shape",
    [
        lambda row: {"version": 1, "questions": [row | {"video": "v"}]},
        lambda row: [{"video": "v", "qa": [row]}],
        lambda row: {"v": {"order": [row]}},
        lambda row: {"q1": row | {"video": "v"}},
    ],
)
def test_rows_are_found_in_nested_json(empty_project, cli, tmp_path, shape):
    row = {"question": "Which?\n(A) up\n(B) down\nBe brief.", "answer": "(B)", "start": 1, "end": 2}
    write_json(tmp_path / "n.json", shape(row))
    assert cli("import", "qa", "n.json", "--json").json["missing_videos"] == ["v"]
    (question,) = (imported.content for imported in items.questions(empty_project.db))
    assert question.text == "Which?\nBe brief."
    assert (question.options, question.answer) == (("up", "down"), "down")
    assert question.clip == (1, 2)


def test_dynamic_sage_pairs_on_video_and_question_and_adds_up_its_costs(cli, tmp_path):
    row = {"video_id": "v", "raw_question": "Why?", "question": "Say: Why?", "answer": ["So", "."]}
    row |= {"correct_answer": "So", "num_turns": 3, "total_tool_calls": 2, "gpu_cost_usd": 0.25}
    row |= {"gpt_tool_estimated_cost_usd": 0.5, "tool_api_cost_usd": None, "wall_clock_seconds": 9}
    tool_tokens = {
        "id": "x",
        "is_correct": False,
        "gpt_tool_total_tokens": 7,
        "tool_api_total_tokens": 3,
    }
    write_json(tmp_path / "a.json", [row | tool_tokens | {"total_tokens_logged": None}])
    write_json(
        tmp_path / "b.json", [row | {"id": "y", "is_correct": True, "total_tokens_logged": 40}]
    )
    report = cli("audit", "a.json", "b.json", "--json").json
    assert (report["outcomes"]["fixed"], report["cost_axis"]) == (1, "tool_calls")
    costs = [report["costs"][name]["a"] for name in ("tokens", "cost_usd", "seconds")]
    assert costs == [10, 0.75, 9]


def test_an_inspect_logs_epochs_become_repeats(empty_project, cli, tmp_path):
    # The reader's `zipfile` has Zstandard, which the standard one lacks before Python 3.14.
    with archives.zipfile.ZipFile(
        tmp_path / "log.eval", "w", archives.zipfile.ZIP_ZSTANDARD
    ) as log:
        for epoch, extra in (
            (1, {"scores": {"s": {"value": "C"}}}),
            (2, {"error": {"message": "down"}}),
        ):
            sample = {"id": "q", "epoch": epoch, "input": "Why?", "target": "So"} | extra
            log.writestr(f"samples/q_epoch_{epoch}.json", json.dumps(sample))
    assert cli("import", "run", "log.eval", "--name", "r", "--json").json["runs"] == ["r", "r-2"]
    assert [read_results(empty_project, run)["status"][0] for run in ("r", "r-2")] == [
        "scored",
        "failed",
    ]


def test_embodied_bench_episodes_pair_by_set_and_number(cli, tmp_path):
    for system, success in (("base", 0.0), ("tuned", 1.0)):
        for name in ("spatial", "long_horizon"):
            folder = tmp_path / system / name / "results"
            folder.mkdir(parents=True)
            episode = {
                "instruction": "Go.",
                "task_success": success,
                "planner_steps": 4,
                "num_steps": 9,
            }
            write_json(folder / "episode_1_final_res.json", episode)
            write_json(folder / "summary.json", {"task_success": success})
    report = cli("audit", "base", "tuned", "--json").json
    assert (report["outcomes"]["fixed"], report["costs"]["turns"]["a"]) == (2, 4)
    assert list(report["slices"]["task_type"]) == ["long_horizon", "spatial"]


def test_each_limit_is_named_in_its_refusal(empty_project, cli, tmp_path, monkeypatch):
    def refusal(name):
        return cli("import", "qa", name, status=2).err

    row = {"video": "v", "question": "Why?", "answer": "So."}
    write_json(tmp_path / "long.json", [row | {"answer": "x" * (limits.MAX_CHARACTERS + 1)}])
    assert "item 1: correct_answer: it is longer than the limit of 1,000,000" in refusal(
        "long.json"
    )
    for depth in (60, 100_000):
        (tmp_path / "deep.json").write_text('{"a":' * depth + "1" + "}" * depth)
        assert "limit of 50 levels" in refusal("deep.json")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("sheet.xml", "0" * 20_000)
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    assert "more than the limit of 2 GB" in refusal("long.json")
    assert "unpacked" in refusal("bomb.xlsx")
