import csv
import json
import re
import runpy
import zipfile
from pathlib import Path

import pytest

from cfgtui.engine.formats.exports import FORMATS
from cfgtui.engine.review.session import ReviewSession
from cfgtui.store.dataset import videos
from tests.support.projects import (
    FIRST,
    QUESTIONS,
    SECOND,
    add_videos,
    answer,
    change_settings,
    decide,
    edit,
    judge,
    result,
    write_json,
)


@pytest.fixture
def reviewed(project):
    """Two verified questions, two runs, and a preference."""
    for key in ("closed", "open"):
        decide(project, key, FIRST)
        decide(project, key, SECOND)
    for run, hand in (("a", "left"), ("b", "right")):
        answer(project, run, "closed", choice=f"My {hand} hand.")
        answer(project, run, "open", f"<video> by {run}", correctness=len(hand) + 1, detailedness=2)
    reviewer = ReviewSession(project, FIRST)
    reviewer.prefer(reviewer.load_pair(("a", "b"), "open"), 1)
    return project


def exported_bytes(cli, *options):
    paths = cli("export", *options, "--json").json["files"]
    return {path: Path(path).read_bytes() for path in paths}


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_an_export_holds_exactly_the_verified_items(project, tmp_path, cli):
    for key, people in {"gated": (FIRST, SECOND), "open": (FIRST,)}.items():
        for person in people:
            decide(project, key, person)
    assert "2 draft, 1 awaiting" in cli("export", "cfg-bench", "out").out
    assert json.loads((tmp_path / "out/qa_pairs.json").read_text()) == [
        QUESTIONS[1] | {"gated": True}
    ]
    assert json.loads((tmp_path / "out/caption.json").read_text()) == []


def test_a_release_gives_the_same_bytes_whatever_is_edited_later(reviewed, cli):
    def outputs(*options):
        reports = [cli(*command, *options).out for command in (["score"], ["audit", "a", "b"])]
        return [*reports, *(exported_bytes(cli, name, "out", *options) for name in FORMATS)]

    live = outputs()
    cli("freeze", "v1.0")
    before = outputs("--at", "v1.0")
    assert sum(one != other for one, other in zip(live, before, strict=True)) == 1  # the card
    assert "never changes" in cli("freeze", "v1.0", status=2).err
    assert "cannot name" in cli("freeze", "../v2", status=2).err
    edit(reviewed, "open", text="Why tilt?")
    judge(reviewed, "a", "open", correctness=0, detailedness=0)
    change_settings(reviewed, "pass_mark = 6", "pass_mark = 1")
    (reviewed.folder / "prompts").mkdir()
    (reviewed.folder / "prompts" / "answer.jinja").write_text("{{ question }}")
    assert outputs("--at", "v1.0") == before
    assert not any(new == old for new, old in zip(outputs(), live, strict=True))
    cli("backup", "copy")
    assert cli("score", "--at", "v1.0", "--project", "copy").out == before[0]


def test_a_split_leaks_no_video_and_no_copy_of_one_and_survives_a_filter(project, cli):
    add_videos(project, 30)
    project.db.execute("UPDATE videos SET fingerprint = id / 2")

    def split(*options):
        cli("export", "jsonl", "q.jsonl", "--all", "--split", "train=3,test=1", *options)
        return [
            {row["video_name"] for row in read_json_lines(f"q.{name}.jsonl")}
            for name in ("train", "test")
        ]

    train, test = split()
    fingerprints = {video.name: video.fingerprint for video in videos.list_all(project.db)}
    assert [len({fingerprints[name] for name in names}) for names in (train, test)] == [13, 4]
    assert train | test == set(fingerprints)
    assert split("--task", "FI") == [train - {"stack.mp4"}, test - {"stack.mp4"}]
    assert split("--seed", 1) != [train, test]


def test_results_go_out_in_the_benchmarks_form_and_come_back(reviewed, cli):
    cli("export", "cfg-bench", "out", "--run", "a", "--run", "b")
    cli("export", "csv", "b.csv", "--run", "b")
    summary = list(csv.reader(Path("out/summary_b.csv").read_text().splitlines()))
    assert summary[1:] == [["FAU", "1", "1.0", "", "", ""], ["FI", "1", "", "6.0", "2.0", "4.0"]]
    cli("import", "run", "out/results.json", "--name", "c", "--system", "b")
    cli("import", "run", "b.csv", "--name", "d")
    scores = cli("score", "--json").json["runs"]
    assert [scores[run].pop("protocol") for run in "bcd"] == ["default", None, None]
    assert [scores[run].pop("description")["source"] for run in "cd"] == ["results.json", "b.csv"]
    del scores["b"]["description"]
    assert scores["b"] == scores["c"] == scores["d"]


def test_text_that_looks_like_a_formula_stays_text_in_a_spreadsheet(project, cli):
    edit(project, "open", text="=1+1", answer="@SUM(A1)")
    for name in ("csv", "xlsx"):
        cli("export", name, f"q.{name}", "--all", "--task", "FI")
    (row,) = csv.DictReader(Path("q.csv").read_text().splitlines())
    assert (row["question"], row["correct_answer"]) == ("'=1+1", "'@SUM(A1)")
    with zipfile.ZipFile("q.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
        assert b"<t>=1+1</t>" in book.read("xl/sharedStrings.xml")


def test_the_dataset_loads_and_its_card_names_nobody(reviewed, cli, tmp_path):
    datasets = pytest.importorskip("datasets")
    change_settings(reviewed, "# license", "license")
    cli("export", "hf", "out", "--all", "--split", "train=1,test=1")
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "hub"))
    assert sorted(map(len, loaded.values())) == [1, 3]
    option_lists = [row["options"] for split in loaded.values() for row in split]
    assert ["My right hand.", "My left hand.", "Both hands."] in option_lists
    card = re.sub(" +", " ", Path("out/README.md").read_text())
    for part in ('license: "cc-by-4.0"', "| person 2 | 0 | 0 | 2 |", "| an import | 4 | 0 | 0 |"):
        assert part in card
    assert SECOND.name not in card
    assert len(Path("out/videos.csv").read_text().splitlines()) == 3


def test_training_chats_and_preferences_have_one_placeholder_for_their_video(reviewed, cli):
    cli("export", "training", "sft")
    closed, _ = read_json_lines("sft/train.jsonl")
    assert closed["videos"] == [str(reviewed.folder / "videos" / "pour.mp4")]
    assert "A. My right hand." in closed["messages"][0]["content"]
    assert closed["messages"][1] == {"role": "assistant", "content": "A"}
    assert "1 with no clear preference" in cli("export", "preferences", "dpo").out
    (pair,) = read_json_lines("dpo/train.jsonl")
    assert (pair["chosen"]["content"][-4:], pair["rejected_response"][-4:]) == ("by b", "by a")
    assert json.dumps(pair["messages"]).count("<video>") == 1


def test_the_samples_of_an_lmms_eval_task_come_back_under_their_keys(reviewed, cli, tmp_path):
    cli("export", "lmms-eval", "task")
    hooks = runpy.run_path("task/hooks.py")
    docs = read_json_lines("task/task.jsonl")
    graded = [hooks["grade"](doc, ["(A)"]) for doc in docs]
    assert hooks["mean_over_tasks"]([metrics["closed"] for metrics in graded]) == 1
    # lmms-eval clusters the values that have the key "score", by their "video_name".
    closed, open_ended = (metrics["closed"] for metrics in graded)
    assert (closed["score"], closed["video_name"]) == (1, "pour.mp4")
    assert hooks["grade"](docs[0], ["B"])["closed"]["score"] == 0
    assert "score" not in open_ended
    assert "doc_to_messages: !function hooks.messages" in Path("task/task.yaml").read_text()
    (message,) = hooks["messages"](docs[0] | {"path": "/clip.webm"})
    assert message["content"] == [
        {"type": "video", "url": "/clip.webm"},
        {"type": "text", "text": docs[0]["prompt"]},
    ]
    samples = [
        {"doc_id": n, "target": docs[n]["target"], "filtered_resps": "(A)"} | graded[n]
        for n in (0, 1)
    ]
    cli("import", "run", write_json(tmp_path / "samples.json", samples), "--name", "l")
    assert [result(reviewed, "l", key).correct for key in ("closed", "open")] == [True, None]
