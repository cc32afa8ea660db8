"""`bulk`, and the archiving of runs and videos."""

import io

import pytest

from cfgtui.engine import BulkRequest, UserError, bulk_archive, read_results
from cfgtui.store.dataset import items
from cfgtui.store.review.assignments import Queue
from tests.support.projects import FIRST, SECOND, answer, decide, edit, item, judge, result
from tests.support.sessions import change, current_position, open_session, verdict_on


@pytest.fixture
def verified(project):
    """The project, in which the question "open" is verified and has a judged answer."""
    decide(project, "open", FIRST)
    decide(project, "open", SECOND)
    answer(project, "run", "open")
    judge(project, "run", "open", correctness=8, detailedness=8)
    return project


def standing(project):
    return item(project, "open").state, result(project, "run", "open").status


def test_renaming_a_task_or_a_tag_keeps_verdicts_results_and_the_author(verified, cli):
    author = item(verified, "open").author
    cli("bulk", "set", "task=global intention", "tag.level=hard", "--task", "fi", "--yes")
    report = cli("bulk", "set", "--rename-tag", "Level=difficulty", "--yes", "--json").json
    assert (report["items"], report["lost_verification"], report["stale_results"]) == (1, 0, 0)
    question = item(verified, "open")
    assert (question.content.task, question.content.tags) == ("GI", {"difficulty": "hard"})
    assert (standing(verified), question.author) == (("verified", "scored"), author)
    assert list(cli("score", "--json").json["runs"]["run"]["tasks"]) == ["GI"]


def test_renaming_a_tag_renames_it_on_the_videos_too(project, cli):
    cli("import", "videos", project.folder / "videos", "--tag", "room=kitchen")
    cli("bulk", "set", "--rename-tag", "room=place", "--yes")
    assert [video["tags"] for video in cli("videos", "--json").json] == [{"place": "kitchen"}] * 2
    cli("undo", "--yes")
    assert [video["tags"] for video in cli("videos", "--json").json] == [{"room": "kitchen"}] * 2


def test_an_edit_that_was_open_during_a_relabelling_keeps_the_new_task(project, cli):
    session = open_session(project, key="open")
    begun = session.begin_edit()
    cli("bulk", "set", "task=GI", "--task", "FI", "--yes")
    session.save(change(begun, answer="To fill the cup."))
    content = item(project, "open").content
    assert (content.task, content.answer) == ("GI", "To fill the cup.")


def test_a_dry_run_shows_the_differences_and_their_cost_and_changes_nothing(verified, cli):
    shown = cli("bulk", "replace", "tilt", "tip", "--dry-run").out
    assert "Why do you [-tilt-]{+tip+} the jug?" in shown
    assert "Items that lose verification: 1. Results that go stale: 1." in shown
    assert standing(verified) == ("verified", "scored")
    assert len(cli("changes", "--json").json) == 3


def test_undoing_a_replacement_brings_back_verification_and_fresh_results(verified, cli):
    cli("bulk", "replace", "tilt", "tip", "--yes")
    assert standing(verified) == ("draft", "stale")
    cli("undo", "--yes")
    assert standing(verified) == ("verified", "scored")
    assert "brought back an earlier revision" in cli("history", "open").out


def test_replacing_keeps_the_right_option_right(project, cli):
    cli("bulk", "replace", "hand", "arm", "--yes")
    content = item(project, "closed").content
    assert (content.answer, content.position) == ("My right arm.", 0)
    assert items.caption_text(project.db, 1) == "I lift the jug with my right arm and pour."


@pytest.mark.parametrize(
    ("typed", "status", "count"), [("y\n", 0, 0), ("n\n", 0, 4), ("\n", 0, 4), ("", 2, 4)]
)
def test_it_asks_first(project, cli, monkeypatch, typed, status, count):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert "It would change 6 items." in cli("bulk", "archive", status=status).err
    assert len(items.questions(project.db)) == count


def test_a_change_that_differs_from_what_was_shown_is_refused(project):
    def verify_meanwhile(preview):
        decide(project, "open", FIRST)
        decide(project, "open", SECOND)
        return True

    with pytest.raises(UserError, match="changed since this was shown"):
        bulk_archive(project, BulkRequest(confirm=verify_meanwhile))
    assert len(items.questions(project.db)) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["set", "taks=TR"], "no field that can be set"),
        (["set", "state=verified"], "no field that can be set"),
        (["set", "gated=maybe"], "true or false"),
        (["set", "gated=true"], "closed: it has options"),
        (["set", "answer=Neither."], "none of its options"),
        (["set", "clip=5-2"], "START-END"),
        (["set", "task"], "FIELD=VALUE"),
        (["replace", "left", "right"], "two of its options would be the same"),
        (["replace", "To pour.", ""], "open: its answer"),
        (["replace", "", "x"], "is empty"),
        (["archive", "--change", "99"], "no change 99"),
        (["archive", "--text", "zebra"], "No item matches"),
        (["restore", "--state", "rejected"], "cfgtui undo"),
    ],
)
def test_a_bad_change_is_refused_whole(project, cli, arguments, cause):
    before = items.questions(project.db)
    assert cause in cli("bulk", *arguments, "--yes", status=2).err
    assert items.questions(project.db) == before


def test_rejecting_overrules_approvals_and_an_edit_does_not_revive_it(verified, cli):
    cli("bulk", "reject", "--text", "tilt", "--reason", "Ambiguous: which jug?", "--yes")
    verdict = verdict_on(verified, "open")
    assert (verdict.category, verdict.reason) == ("ambiguous", "which jug?")
    report = cli("bulk", "replace", "jug", "can", "--yes", "--json").json
    assert (list(report["left_alone"]), item(verified, "open").state) == (["open"], "rejected")
    cli("undo", "--yes")
    cli("undo", "--yes")
    assert standing(verified) == ("verified", "scored")


@pytest.mark.parametrize(
    ("archive", "restore"),
    [
        ("bulk archive --video pour --yes", "bulk restore --yes"),
        ("videos archive pour", "videos restore pour"),
        ("videos archive pour", "undo --yes"),
    ],
)
def test_what_is_archived_leaves_queues_counts_reports_and_exports(verified, cli, archive, restore):
    def reports():
        return [cli(name, "--json").json for name in ("status", "items", "score", "stats")]

    before = reports()
    cli(*archive.split())
    assert cli("status", "--json").json["questions"]["total"] == 1
    assert {row["video_name"] for row in cli("items", "--json").json} == {"stack.mp4"}
    assert len(cli("items", "--state", "archived", "--json").json) == 4
    assert read_results(verified, "run").height == 0
    exported = cli("export", "jsonl", "out.jsonl", "--all", "--json").json
    assert (exported["questions"], any(exported["left_out"].values())) == (1, False)
    session = open_session(verified, queue=Queue.VERIFY)
    assert current_position(session) == "other"
    session.video_claim.release()
    cli(*restore.split())
    assert reports() == before


def test_work_on_an_item_that_was_just_archived_is_refused_and_its_text_kept(project, cli):
    session = open_session(project, key="open")
    typed = change(session.begin_edit(), answer="To fill the cup.")
    session.autosave(typed)
    cli("bulk", "archive", "--text", "tilt", "--yes")
    for action in (session.approve, lambda: session.save(typed)):
        with pytest.raises(UserError, match="archived"):
            action()
    cli("bulk", "restore", "--yes")
    assert open_session(project).begin_edit().fields["answer"] == "To fill the cup."


def test_imports_leave_an_archived_video_and_its_caption_alone(project, cli):
    caption = items.caption_text(project.db, 1)
    cli("videos", "archive", "pour.mp4")
    (project.folder / "new.csv").write_text("video_name,caption\npour.mp4,Another text.\n")
    assert "archived" in cli("import", "captions", project.folder / "new.csv").err
    assert cli("import", "qa", project.folder / "qa.json", "--json").json["added"] == 0
    cli("videos", "restore", "pour.mp4")
    assert items.caption_text(project.db, 1) == caption


def test_the_filter_by_change_finds_what_an_import_brought_in(project, cli):
    edit(project, "open", answer="To fill the cup.")
    assert cli("bulk", "archive", "--change", 1, "--yes", "--json").json["items"] == 4
    assert {row["task_type"] for row in cli("items", "--json").json} == {"caption"}


def test_a_run_is_renamed_archived_and_restored(verified, cli):
    answer(verified, "kept", "closed")
    before = cli("score", "--json").json["runs"]["run"]
    cli("runs", "rename", "run", "base")
    assert cli("runs", "show", "base", "--json").json["system"] == "base"
    assert "Another run" in cli("runs", "rename", "base", "kept", status=2).err
    cli("runs", "archive", "base")
    assert list(cli("score", "--json").json["runs"]) == ["kept"]
    assert [run["name"] for run in cli("runs", "--archived", "--json").json] == ["base"]
    assert "is archived" in cli("audit", "base", "kept", status=2).err
    cli("runs", "restore", "base")
    assert cli("score", "--json").json["runs"]["base"] == before


def test_a_run_with_queued_jobs_is_not_archived(project, cli, server):
    cli("run", "busy", *server.options, "--no-engine")
    assert "work left" in cli("runs", "archive", "busy", status=2).err
    cli("engine", "cancel")
    cli("runs", "archive", "busy")
    assert "An archived run" in cli("run", "busy", *server.options, "--no-engine", status=2).err
