import json
from pathlib import Path

import polars as pl
import pytest

from cfgtui.engine import open_project
from cfgtui.store.database import connection
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.staged_questions import NewQuestion, stage_questions
from tests.support.clips import write_clip
from tests.support.projects import CAPTIONS, FIRST, QUESTIONS, edit, item, write_json


def closed_row(key, options, answer):
    return QUESTIONS[0] | {"question_key": key, "options": options, "correct_answer": answer}


def without(row, field):
    return {name: value for name, value in row.items() if name != field}


@pytest.fixture
def import_rows(cli, tmp_path):
    def run(rows, *options, status=0):
        path = write_json(tmp_path / "in.json", rows)
        return cli("import", "qa", path, "--json", *options, status=status)

    return run


def test_the_task_decides_the_gate_and_a_missing_premise_is_a_warning(empty_project, import_rows):
    report = import_rows([without(QUESTIONS[1], "false_premise"), QUESTIONS[2]]).json
    assert [question.content.gated for question in items.questions(empty_project.db)] == [
        True,
        False,
    ]
    assert "no false premise: 1" in report["warnings"][0]
    assert report["missing_videos"] == ["pour.mp4"]


def test_without_a_key_a_question_is_known_by_video_and_text(empty_project, import_rows):
    rows = [without(row, "question_key") for row in QUESTIONS]
    assert import_rows(rows).json["added"] == 4
    assert import_rows(rows).json["unchanged"] == 4


def test_peoples_corrections_stand_when_a_file_is_imported_again(project, import_rows):
    edit(project, "open", answer="To fill the cup.")
    report = import_rows([*QUESTIONS[:3], QUESTIONS[3] | {"correct_answer": "A wall."}]).json
    assert (report["kept"], report["updated"], report["unchanged"]) == (["open"], 1, 2)
    assert item(project, "open").content.answer == "To fill the cup."


@pytest.mark.parametrize(
    ("bad_row", "cause"),
    [
        (QUESTIONS[0], "repeats"),
        (QUESTIONS[2] | {"question": " "}, "question: it is empty"),
        (closed_row("x", ["a", "b"], "neither"), "not one of the options"),
        (closed_row("x", ["a"], "a"), "2 to 26 options"),
        ("text", "expected an object"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_half_imported(
    empty_project, import_rows, bad_row, cause
):
    error = import_rows([QUESTIONS[0], bad_row, QUESTIONS[3]], status=2).err
    assert "in.json, item 2" in error
    assert cause in error
    assert empty_project.db.value("SELECT count(*) FROM items") == 0
    assert empty_project.db.value("SELECT count(*) FROM videos") == 0


def test_a_key_that_one_json_object_repeats_is_named_and_loses_no_row(empty_project, cli, tmp_path):
    first, second = (json.dumps({"video": "v", "question": "Why?", "answer": a}) for a in "xy")
    (tmp_path / "in.json").write_text(f'{{"q1": {first}, "q2": {first}, "q1": {second}}}')
    assert "in.json, from line 1: an object has the key 'q1' twice" in (
        cli("import", "qa", "in.json", status=2).err
    )
    assert items.questions(empty_project.db) == []


@pytest.mark.parametrize("answers", [("x", "z"), ("A", "C"), (0, 2), (1, 3)])
def test_the_right_answer_is_resolved_for_the_file_as_a_whole(empty_project, import_rows, answers):
    import_rows([closed_row(f"q{n}", ["x", "y", "z"], answer) for n, answer in enumerate(answers)])
    assert [question.content.answer for question in items.questions(empty_project.db)] == ["x", "z"]


def test_an_index_that_could_count_from_zero_or_one_is_not_guessed(empty_project, import_rows):
    assert "from 0 or from 1" in import_rows([closed_row("q", ["x", "y", "z"], 1)], status=2).err


def test_options_and_keys_that_look_like_other_things_stay_text(empty_project, tmp_path, cli):
    (tmp_path / "qa.csv").write_text(
        "id,video,question,a0,a1,a2,a3,answer\n007,v.mp4,How many?,None,NA,null,0,NA\n"
    )
    cli("import", "qa", "qa.csv")
    assert item(empty_project, "007").content.options == ("None", "NA", "null", "0")


def test_a_long_number_as_a_key_and_a_zero_as_an_option_stay_as_written(empty_project, import_rows):
    import_rows([closed_row(1234567890123456789, ["None", "NA", "null", 0], "null")])
    question = item(empty_project, "1234567890123456789").content
    assert (question.options, question.answer) == (("None", "NA", "null", "0"), "null")


def test_a_spreadsheets_text_that_looks_like_other_things_stays_text(empty_project, tmp_path, cli):
    keys = ["007", "1234567890123456789"]
    options = ("None", "NA", "null", "0")
    row = {"video": "v", "question": "How?", "answer": "NA"}
    row |= dict(zip("ABCD", options, strict=True))
    pl.DataFrame([row | {"id": key} for key in keys]).write_excel(tmp_path / "qa.xlsx")
    cli("import", "qa", "qa.xlsx")
    assert [item(empty_project, key).content.options for key in keys] == [options] * 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_questions_and_captions_read_the_same_from_an_untidy_table(
    empty_project, tmp_path, cli, encoding
):
    text = "Set 1\n\nID;Video;QUESTION;Answer;Start;End;Caption\n\n007;v;Why?;Café;0,5;1,25;Thé\n"
    (tmp_path / "qa.csv").write_text(text, encoding)
    for kind in ("qa", "captions"):
        cli("import", kind, "qa.csv")
    question = item(empty_project, "007").content
    assert (question.text, question.answer, question.clip) == ("Why?", "Café", (0.5, 1.25))
    assert items.caption_of(empty_project.db, 1).content.text == "Thé"


def test_a_dry_run_changes_nothing(empty_project, import_rows):
    assert import_rows(QUESTIONS, "--dry-run").json["added"] == 4
    assert items.questions(empty_project.db) == []


@pytest.mark.parametrize("kind", [["qa"], ["captions"], ["run", "--name", "a"]])
def test_an_import_checks_its_rows_without_the_lock(project, cli, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0)
    row = QUESTIONS[2] | CAPTIONS[0] | {"correct": True}
    write_json(tmp_path / "in.json", [row, row | {"caption": [], "question": []}])
    with project.db.write():
        assert "in.json, item 2" in cli("import", *kind, "in.json", status=2).err


@pytest.mark.parametrize("verified", [False, True])
def test_people_save_while_an_import_is_staged(project, verified):
    def rows():
        for number in range(3):
            with open_project() as other:  # This would wait for ever on a lock.
                edit(other, "open", answer=f"Saved {number}.")
            yield NewQuestion(f"new-{number}", "pour.mp4", Question("FI", f"Why {number}?", "So."))

    with stage_questions(project.db, rows(), FIRST) as staged:
        assert staged.publish({"pour.mp4": 1}, verified=verified) == 3
    assert item(project, "open").content.answer == "Saved 2."
    added = item(project, "new-2")
    assert (added.content.text, added.state) == ("Why 2?", "verified" if verified else "draft")
    assert (project.db.integrity_problems(), items.count_inconsistent_states(project.db)) == ([], 0)


def test_the_summary_counts_the_items_that_gain_or_lose_verification(empty_project, cli, tmp_path):
    path = write_json(tmp_path / "qa.json", QUESTIONS)
    assert "verification" not in cli("import", "qa", path).out
    assert "4 items gained verification" in cli("import", "qa", path, "--verified").out
    write_json(path, [*QUESTIONS[:3], QUESTIONS[3] | {"correct_answer": "A wall."}])
    assert "1 item lost verification" in cli("import", "qa", path).out


def test_the_summary_names_the_tags_and_how_the_answers_were_read(empty_project, cli, tmp_path):
    rows = [closed_row("x", ["left", "right"], "B") | {"camera": "wrist", "caption": "I pour."}]
    output = " ".join(cli("import", "qa", write_json(tmp_path / "qa.json", rows)).out.split())
    for phrase in ("Tags: camera.", "Not read: caption.", "read as the options' letters."):
        assert phrase in output


@pytest.mark.parametrize("video_first", [True, False])
def test_a_clip_beyond_the_end_is_named_by_whichever_import_comes_last(
    empty_project, cli, tmp_path, video_first
):
    rows = [QUESTIONS[0] | {"start": 5000, "end": 12000}, QUESTIONS[2] | {"start": 0, "end": 0.5}]
    write_clip(tmp_path / "pour.mp4")
    commands = [("videos", "pour.mp4"), ("qa", write_json(tmp_path / "qa.json", rows))]
    for command in commands if video_first else commands[::-1]:
        warnings = cli("import", *command, "--json").json["warnings"]
    (warning,) = warnings
    assert "cannot be asked: 1, such as 'closed' (5000 to 12000 s" in warning


@pytest.mark.parametrize("file_name", ["pour.mp4", "3fa9c21b-pour.mp4"])
def test_a_label_studio_upload_finds_its_video(empty_project, cli, import_rows, file_name):
    cli("import", "videos", write_clip(Path(file_name)))
    row = QUESTIONS[0] | {"video_name": "/data/upload/4/3fa9c21b-pour.mp4"}
    assert import_rows([row]).json["missing_videos"] == []
