"""Two Unix accounts share a project through a real sshd."""

import json
import signal

import pytest

from cfgtui.engine import open_project
from cfgtui.store.review import claims, unsaved_edits
from tests.support.clips import write_clip
from tests.support.projects import QUESTIONS, item, write_json
from tests.support.sshd import ACCOUNTS, GROUP, Sshd, why_unavailable
from tests.support.terminal import SAVE
from tests.support.waiting import until

A, B = ACCOUNTS


@pytest.fixture
def sshd(tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    ssh_server = Sshd(tmp_path)
    yield ssh_server
    ssh_server.close()


def test_two_accounts_annotate_and_verify_and_a_dropped_connection_loses_nothing(
    sshd, server, tmp_path
):
    sshd.run(A, "init", tmp_path / "project", "--group", GROUP)
    sshd.run(A, "import", "qa", write_json(tmp_path / "qa.json", QUESTIONS[2:]))
    clips = [write_clip(tmp_path / name) for name in ("pour.mp4", "stack.mp4")]
    sshd.run(B, "import", "videos", *clips)

    with sshd.terminal(A, "annotate") as first, open_project(tmp_path / "project") as project:
        first.wait_for("Why do you tilt")

        # B's connection drops in the middle of an edit.
        with sshd.terminal(B, "annotate") as second:
            second.wait_for("What is your goal")
            second.type("e And wh")
            second.wait_for(r"(?s)text kept.*And wh")
            second.child.kill(signal.SIGKILL)
        until(lambda: [claim.person for claim in claims.list_all(project.db)] == [A])
        unsaved_edit = unsaved_edits.of_person(project.db, B)[0]
        assert unsaved_edit.fields["text"] == "What is your goal? And wh"

        first.type("a")
        first.wait_for("it is awaiting")
        sshd.run(B, "backup", project.folder / "backups" / "by-b")

        # B reconnects, and finishes the edit.
        with sshd.terminal(B, "annotate") as second:
            second.wait_for("unsaved text is back")
            second.type(f"ey?{SAVE}a")
            second.wait_for("it is awaiting")
            second.quit()
        first.quit()

        # Each account verifies the other's question.
        for account in (A, B):
            with sshd.terminal(account, "verify") as verifier:
                verifier.wait_for("· blind ·")
                verifier.type("a")
                verifier.wait_for("it is verified")
                verifier.quit()
        accounts = project.db.rows("SELECT DISTINCT person, account FROM verdicts ORDER BY 1")
        assert [tuple(row) for row in accounts] == [(A, A), (B, B)]
        assert item(project, "other").author.name == B
        assert any((project.folder / "cache").rglob("*.jpg"))

    # Each account can use the folders and files that the other has made.
    for account in (A, B):
        sshd.run(account, "run", account, *server.options, "--frames", 1)
        sshd.run(account, "backup", project.folder / "backups" / account)
        sshd.run(account, "export", "cfg-bench", project.folder / "export")
    sshd.run(A, "status", "--project", project.folder / "backups" / "by-b")
    checks = json.loads(sshd.run(B, "doctor", "--json"))["checks"]
    sharing = next(check for check in checks if check["name"] == "sharing")
    assert sharing["level"] == "ok"
    exported = json.loads((project.folder / "export" / "qa_pairs.json").read_text())
    assert [row["question"] for row in exported] == [
        "Why do you tilt the jug?",
        "What is your goal? And why?",
    ]
