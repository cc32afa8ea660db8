"""Undoing imports, drafts and balances."""

import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import pytest

from cfgtui.engine import BulkRequest, bulk_replace, open_project, undo
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.evaluation import stored_results
from cfgtui.store.review.verdicts import Decision
from tests.support.clips import write_clip
from tests.support.drafter import good_draft
from tests.support.projects import (
    FIRST,
    QUESTIONS,
    SECOND,
    SHARED_DATA,
    answer,
    decide,
    item,
    judge,
    needs_shared_data,
    result,
    write_json,
)
from tests.support.sessions import open_session

REPORTS = ("status", "items", "videos", "runs", "score", "agreement", "stats --all", "progress")
EXPORTS = ("cfg-bench", "jsonl", "csv", "parquet", "hf", "lmms-eval", "training")
NEW_QUESTION = QUESTIONS[2] | {"question_key": "new", "video_name": "elsewhere/pour.mp4"}


@pytest.fixture
def everything(project, cli, tmp_path):
    """A function that returns every report and export of a project that has been worked on."""
    for key in ("closed", "open"):
        decide(project, key, FIRST)
        decide(project, key, SECOND)
        answer(project, "run", key)
    judge(project, "run", "open", correctness=8, detailedness=8)

    def read():
        outputs = {line: cli(*line.split(), "--json").json for line in REPORTS}
        folder = tmp_path / "exports"
        shutil.rmtree(folder, ignore_errors=True)
        for name in EXPORTS:
            cli("export", name, folder / name / "out", "--all")
        for path in filter(Path.is_file, folder.rglob("*")):
            outputs[path.relative_to(folder)] = path.read_bytes()
        assert stored_results.count_inconsistent(project.db) == 0
        assert items.count_inconsistent_states(project.db) == 0
        return outputs

    return read


@needs_shared_data
def test_undoing_an_import_of_nextqa_leaves_every_report_and_export_as_it_was(everything, cli):
    before = everything()
    added = cli("import", "qa", SHARED_DATA / "qa" / "nextqa" / "val.csv", "--json").json["added"]
    assert cli("undo", "--yes", "--json").json["items"] == added == 500
    assert everything() == before


def _import_questions(cli):
    rows = [NEW_QUESTION, QUESTIONS[3] | {"correct_answer": "A wall."}, QUESTIONS[1]]
    cli("import", "qa", write_json(Path("more.json"), rows), "--verified")


def _import_captions(cli):
    rows = [{"video_name": name, "caption": "I do it."} for name in ("pour.mp4", "new.mp4")]
    cli("import", "captions", write_json(Path("more.json"), rows))


def _import_videos(cli):
    for name in ("pour.mp4", "new.mp4"):
        write_clip(Path("more", name), first=50)
    cli("import", "videos", "more", "--tag", "batch=2")


def _import_run(cli):
    rows = [{"question_key": "closed", "reply": "A"}]
    cli("import", "run", write_json(Path("more.json"), rows), "--name", "theirs")


def _balance(cli):
    assert cli("balance", "--force", "--json").json["reordered"] == 1


@pytest.mark.parametrize(
    "change", [_import_questions, _import_captions, _import_videos, _import_run, _balance]
)
def test_a_change_is_undone_whole_and_can_be_made_again(everything, cli, change):
    before = everything()
    change(cli)
    after = everything()
    assert after != before
    cli("undo", "--yes")
    assert everything() == before
    change(cli)
    assert cli("items", "--json").json == after["items"]
    assert cli("videos", "--json").json == after["videos"]


def test_undoing_the_import_of_a_file_leaves_its_questions_waiting_for_one(project, cli):
    report = cli("undo", "--yes", "--json").json
    assert (report["videos"], cli("status", "--json").json["missing_videos"]) == (2, 2)
    assert cli("import", "videos", project.folder / "videos", "--json").json["added"] == 2


def test_what_someone_has_worked_on_is_left_alone_and_listed(project, cli):
    decide(project, "open", SECOND)
    session = open_session(project, key="gated")
    begun = session.begin_edit()
    session.autosave(begun.with_fields({**begun.fields, "text": "Half a thought"}))
    report = cli("undo", 1, "--yes", "--json").json
    assert report["left_alone"]["open"] == "second has worked on it since"
    assert report["left_alone"]["gated"] == "first has worked on it since"
    assert [question.key for question in items.questions(project.db)] == ["gated", "open"]


def test_answers_count_again_when_their_question_is_imported_again(project, cli):
    answer(project, "run", "other")
    judge(project, "run", "other", correctness=8, detailedness=8)
    assert cli("undo", 1, "--yes", "--json").json["stale_results"] == 1
    cli("import", "qa", project.folder / "qa.json")
    assert result(project, "run", "other").status == "scored"


def test_results_that_came_before_a_wrong_import_are_scored_as_before(project, cli):
    rows = [{"question_key": "new", "question": "Who?", "reference": "Me.", "correct": True}]
    cli("import", "run", write_json(Path("run.json"), rows), "--name", "theirs")
    cli("import", "qa", write_json(Path("more.json"), [NEW_QUESTION]))
    assert result(project, "theirs", "new").status == "stale"
    cli("undo", "--yes")
    assert result(project, "theirs", "new").status == "scored"


def test_undo_is_of_ones_own_latest_change_and_only_once(project, cli):
    cli("bulk", "set", "task=TR", "--text", "tilt", "--yes", "--user", "lead")
    cli("bulk", "set", "task=TR", "--text", "goal", "--yes", "--user", "other")
    cli("undo", "--yes", "--user", "lead")
    assert [item(project, key).content.task for key in ("open", "other")] == ["FI", "TR"]
    assert "no change to undo" in cli("undo", "--yes", "--user", "lead", status=2).err
    assert "undone already" in cli("undo", 4, "--yes", status=2).err
    assert "is an undo" in cli("undo", 6, "--yes", status=2).err
    assert [change["undone_by"] for change in cli("changes", "--json").json[3:]] == [6, None, None]


def test_drafts_are_one_change_which_is_undone_once_the_engine_is_done(
    everything, project, cli, server
):
    server.script = good_draft
    before = everything()
    cli("draft", "qa", *server.options, "--per-video", 4, "--no-engine")
    assert "still drafting" in cli("undo", "--yes", status=2).err
    run_engine(project.folder, None)
    assert cli("undo", "--yes", "--json").json["items"] == 4
    assert everything() == before


def test_a_rejected_caption_flags_its_questions_and_is_drafted_again(project, cli, server):
    def work(*arguments):
        cli("draft", *arguments, *server.options, "--no-engine")
        run_engine(project.folder, None)

    server.script = good_draft
    (project.folder / "guidelines.md").write_text("Name each <hand>.")
    work("qa", "--per-video", 3)
    assert "Name each &lt;hand>." in server.requests[-1].text
    session = open_session(project, task="caption", video="stack")
    session.object_to(session.cursor.current.item_view, Decision.REJECT, "three", "wrong answer")
    assert cli("status", "--json").json["flagged"] == 2

    work("captions")
    assert "<reason>wrong answer: three</reason>" in server.requests[-1].text
    caption = items.caption_of(project.db, 2)
    assert (caption.state, caption.author.source) == ("draft", "model")
    cli("undo", "--yes")
    caption = items.caption_of(project.db, 2)
    assert (caption.state, caption.content.text) == ("rejected", "I stack two blocks.")


def _die_at_statement(folder, action, number):
    execute = Database.execute
    remaining = iter(range(number))

    def execute_or_die(*arguments):
        if next(remaining, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(*arguments)

    with open_project(folder) as project:
        Database.execute = execute_or_die
        action(project)


def _replace_jug(project):
    bulk_replace(project, BulkRequest(), "jug", "can")


def test_a_kill_at_any_statement_leaves_a_change_whole_or_absent(project):
    def state():
        texts = [row[0] for row in project.db.rows("SELECT question FROM questions")]
        texts.append(items.caption_text(project.db, 1))
        return sum("can" in text for text in texts), project.db.value(
            "SELECT count(*) FROM changes"
        )

    for action, before, after in ((_replace_jug, (0, 3), (3, 4)), (undo, (3, 4), (0, 5))):
        for number in range(100):
            project.close_connection()  # A connection must not cross a fork.
            process = multiprocessing.get_context("fork").Process(
                target=_die_at_statement, args=(project.folder, action, number)
            )
            process.start()
            process.join()
            if process.exitcode == 0:
                break
            assert (process.exitcode, state()) == (-signal.SIGKILL, before)
        assert (number > 10, state()) == (True, after)
