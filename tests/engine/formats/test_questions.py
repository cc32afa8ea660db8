import json

import polars as pl
import pytest

from cfgtui.engine import open_project
from cfgtui.store.database import connection
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.dataset.staged_questions import NewQuestion, stage_questions
from tests.support.projects import (
    CAPTIONS,
    FIRST,
    QUESTIONS,
    SECOND,
    decide,
    edit,
    item,
    write_json,
)


def closed(key, options, right):
    return QUESTIONS[0] | {"question_key": key, "options": options, "correct_answer": right}


@pytest.fixture
def bring(cli, tmp_path):
    def run(rows, *options, status=0):
        path = write_json(tmp_path / "in.json", rows)
        return cli("import", "qa", path, "--json", *options, status=status)

    return run


def test_a_question_takes_its_tasks_gate_and_a_missing_premise_is_a_warning(empty, bring):
    bare = {name: value for name, value in QUESTIONS[1].items() if name != "false_premise"}
    report = bring([bare, QUESTIONS[2]]).json
    assert [each.content.gated for each in items.questions(empty.db)] == [True, False]
    assert "no false premise: 1" in report["warnings"][0]
    assert report["missing_videos"] == ["pour.mp4"]


def test_without_a_key_a_question_is_known_by_video_and_text(empty, bring):
    rows = [{k: v for k, v in row.items() if k != "question_key"} for row in QUESTIONS]
    assert (bring(rows).json["added"], bring(rows).json["unchanged"]) == (4, 4)


def test_peoples_corrections_stand_when_a_file_is_imported_again(project, bring):
    edit(project, "open", answer="To fill the cup.")
    report = bring([*QUESTIONS[:3], QUESTIONS[3] | {"correct_answer": "A wall."}]).json
    assert (report["kept"], report["updated"], report["unchanged"]) == (["open"], 1, 2)
    assert item(project, "open").content.answer == "To fill the cup."


def test_a_corrected_caption_stands_and_the_difference_is_told(project, cli):
    items.revise(project.db, items.caption_of(project.db, 1).id, Caption("I pour."), FIRST)
    said = cli("import", "captions", project.folder / "captions.json").out
    assert "stay as people left them: pour.mp4." in said
    assert items.caption_of(project.db, 1).content.text == "I pour."


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [({"caption": "Again."}, "already has a caption"), ({"caption": ""}, "it is empty")],
)
def test_a_bad_caption_is_named_and_none_is_imported(empty, cli, tmp_path, bad, complaint):
    path = write_json(tmp_path / "in.json", [CAPTIONS[0], CAPTIONS[0] | bad, CAPTIONS[1]])
    said = cli("import", "captions", path, status=2).err
    assert "in.json, item 2" in said
    assert complaint in said
    assert (items.captions(empty.db), empty.db.value("SELECT count(*) FROM videos")) == ([], 0)


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (QUESTIONS[0], "repeats"),
        (QUESTIONS[2] | {"question": " "}, "question: it is empty"),
        (closed("x", ["a", "b"], "neither"), "not one of the options"),
        (closed("x", ["a"], "a"), "2 to 26 options"),
        ("text", "expected an object"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_half_imported(empty, bring, bad, complaint):
    said = bring([QUESTIONS[0], bad, QUESTIONS[3]], status=2).err
    assert "in.json, item 2" in said
    assert complaint in said
    assert empty.db.value("SELECT count(*) FROM items") == 0
    assert empty.db.value("SELECT count(*) FROM videos") == 0


def test_a_key_that_one_json_object_repeats_is_named_and_loses_no_row(empty, cli, tmp_path):
    first, second = (json.dumps({"video": "v", "question": "Why?", "answer": a}) for a in "xy")
    (tmp_path / "in.json").write_text(f'{{"q1": {first}, "q2": {first}, "q1": {second}}}')
    assert "in.json, from line 1: an object has the key 'q1' twice" in (
        cli("import", "qa", "in.json", status=2).err
    )
    assert items.questions(empty.db) == []


@pytest.mark.parametrize("rights", [("x", "z"), ("A", "C"), (0, 2), (1, 3)])
def test_the_right_answer_is_resolved_for_the_file_as_a_whole(empty, bring, rights):
    bring([closed(f"q{n}", ["x", "y", "z"], right) for n, right in enumerate(rights)])
    assert [each.content.answer for each in items.questions(empty.db)] == ["x", "z"]


def test_an_index_that_could_count_from_zero_or_one_is_not_guessed(empty, bring):
    assert "from 0 or from 1" in bring([closed("q", ["x", "y", "z"], 1)], status=2).err


def test_options_and_keys_that_look_like_other_things_stay_text(empty, tmp_path, cli):
    (tmp_path / "qa.csv").write_text(
        "id,video,question,a0,a1,a2,a3,answer\n007,v.mp4,How many?,None,NA,null,0,NA\n"
    )
    cli("import", "qa", "qa.csv")
    assert item(empty, "007").content.options == ("None", "NA", "null", "0")


def test_a_long_number_as_a_key_and_a_zero_as_an_option_stay_as_written(empty, bring):
    bring([closed(1234567890123456789, ["None", "NA", "null", 0], "null")])
    found = item(empty, "1234567890123456789").content
    assert (found.options, found.answer) == (("None", "NA", "null", "0"), "null")


def test_a_spreadsheets_text_that_looks_like_other_things_stays_text(empty, tmp_path, cli):
    keys, options = ["007", "1234567890123456789"], ("None", "NA", "null", "0")
    row = {"video": "v", "question": "How?", "answer": "NA"} | dict(
        zip("ABCD", options, strict=True)
    )
    pl.DataFrame([row | {"id": key} for key in keys]).write_excel(tmp_path / "qa.xlsx")
    cli("import", "qa", "qa.xlsx")
    assert [item(empty, key).content.options for key in keys] == [options] * 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_questions_and_captions_read_the_same_from_an_untidy_table(empty, tmp_path, cli, encoding):
    text = "Set 1\n\nID;Video;QUESTION;Answer;Start;End;Caption\n\n007;v;Why?;Café;0,5;1,25;Thé\n"
    (tmp_path / "qa.csv").write_text(text, encoding)
    for kind in ("qa", "captions"):
        cli("import", kind, "qa.csv")
    found = item(empty, "007").content
    assert (found.text, found.answer, found.clip) == ("Why?", "Café", (0.5, 1.25))
    assert items.caption_of(empty.db, 1).content.text == "Thé"


def test_a_dry_run_changes_nothing(empty, bring):
    assert bring(QUESTIONS, "--dry-run").json["added"] == 4
    assert items.questions(empty.db) == []


def test_captions_are_read_in_each_of_cfg_benchs_spellings(empty, tmp_path, cli):
    rows = [
        {"video_name": "a.mp4", "caption": "One."},
        {"video_path": "/data/b.mp4", "caption_en": "Two."},
        {"path": "c.mp4", "annotations": {"caption": "Three."}},
    ]
    (tmp_path / "caption.json").write_text("\n".join(map(json.dumps, rows)))
    cli("import", "captions", "caption.json")
    assert [each.content.text for each in items.captions(empty.db)] == ["One.", "Two.", "Three."]


def test_an_export_holds_exactly_the_verified_items(project, tmp_path, cli):
    for key, people in {"gated": (FIRST, SECOND), "open": (FIRST,)}.items():
        for by in people:
            decide(project, key, by)
    assert "2 draft, 1 awaiting" in cli("export", "cfg-bench", "out").out
    assert json.loads((tmp_path / "out/qa_pairs.json").read_text()) == [
        QUESTIONS[1] | {"gated": True}
    ]
    assert json.loads((tmp_path / "out/caption.json").read_text()) == []


def test_an_export_comes_back_whole(project, tmp_path, cli):
    edit(project, "gated", gated=False, false_premise="", really="", text="=1+1 «naïve» [b]")
    edit(project, "open", clip=(0.5, 1.0), tags={"level": 3})
    cli("export", "cfg-bench", "out", "--all")
    cli("init", "new")
    cli("import", "qa", "out/qa_pairs.json", "--verified", "--project", "new")
    cli("import", "captions", "out/caption.json", "--verified", "--project", "new")
    cli("export", "cfg-bench", "again", "--project", "new")
    first, again = (
        json.loads((tmp_path / f / "qa_pairs.json").read_text()) for f in ("out", "again")
    )
    assert [row | {"state": "draft"} for row in again] == first
    assert json.loads((tmp_path / "again/caption.json").read_text()) == CAPTIONS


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
            with open_project() as other:  # this would wait for ever on a lock
                edit(other, "open", answer=f"Saved {number}.")
            yield NewQuestion(f"new-{number}", "pour.mp4", Question("FI", f"Why {number}?", "So."))

    with stage_questions(project.db, rows(), FIRST) as additions:
        assert additions.publish({"pour.mp4": 1}, verified=verified) == 3
    assert item(project, "open").content.answer == "Saved 2."
    added = item(project, "new-2")
    assert (added.content.text, added.state) == ("Why 2?", "verified" if verified else "draft")
    assert (project.db.integrity_problems(), items.count_inconsistent_states(project.db)) == ([], 0)
