"""What only a real terminal shows: bursts of keys, kills, and other programs."""

import base64
import os
import pty
import re
import signal
import subprocess
import sys
import termios

import pytest

from cfgtui.store.permissions import unix_account
from cfgtui.store.review import claims, unsaved_edits
from tests.support.projects import item
from tests.support.terminal import BACKSPACE, EDITOR, LEFT, RIGHT, SAVE, TAB, Terminal
from tests.support.waiting import PATIENCE, until

ME = unix_account()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
def test_typed_text_survives_a_kill(project, how):
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type("Je and then some")
        terminal.sees(r"(?s)text kept.*and then some")
        terminal.child.kill(how)
    with Terminal("annotate") as terminal:
        terminal.sees(r"(?s)goal\? and then some.*unsaved text is back")
        terminal.type(f"e{SAVE}")
        terminal.sees("Saved")
    assert item(project, "other").content.text == "What is your goal? and then some"


def test_a_burst_of_keys_acts_in_the_order_typed(project):
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type(f"je{BACKSPACE}s?{LEFT}x{RIGHT}!{TAB} too{SAVE}aa")
        terminal.sees("Approved open")
        terminal.quit()
    saved = item(project, "gated")
    assert saved.content.text == "How do you steady the cupsx?!"
    assert (saved.content.false_premise, saved.state) == ("I hold the cup too", "awaiting")


def test_pasted_letters_fire_no_shortcut(project):
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type(f"\x1b[200~aaxq\x1b[201~e\x1b[200~ aq\x1b[201~{SAVE}")
        terminal.sees("Saved")
    saved = item(project, "closed")
    assert (saved.content.text, saved.state) == ("Which hand lifts the jug? aq", "draft")


@pytest.mark.parametrize("works", [True, False])
def test_a_field_is_handed_to_the_users_editor(project, monkeypatch, works):
    rewrite = "import sys; open(sys.argv[1], 'w').write('Edited outside?')"
    monkeypatch.setenv("EDITOR", f'{sys.executable} -c "{rewrite}"' if works else "no-such-editor")
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type(f"e{EDITOR}")
        terminal.sees("Edited outside" if works else "'no-such-editor' failed")
        terminal.type(SAVE)
        terminal.sees("Saved" if works else "Nothing changed")
    assert (item(project, "closed").content.text == "Edited outside?") is works


@pytest.mark.parametrize("signalled", [True, False])
def test_when_the_terminal_goes_the_app_keeps_the_text_frees_its_claim_and_exits(
    project, signalled
):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (36, 120))
    # In a session of its own, with no controlling terminal, it is sent no SIGHUP.
    command = [sys.executable, "-m", "cfgtui.tui", "annotate"]
    app = subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
    )
    os.close(theirs)
    try:
        with os.fdopen(ours, "r+b", buffering=0) as line:
            until(lambda: b"approve" in line.read(1 << 16))
            line.write(b" e unsent")  # with the video playing
            os.set_blocking(ours, False)
            until(
                lambda: (
                    line.read(1 << 20) is None
                    and "unsent" in str(unsaved_edits.of_person(project.db, ME))
                )
            )
            assert len(claims.list_all(project.db)) == 1
            if signalled:
                app.send_signal(signal.SIGHUP)
                app.wait(PATIENCE)
        app.wait(PATIENCE)
    finally:
        app.kill()
    assert claims.list_all(project.db) == []
    assert (
        unsaved_edits.of_person(project.db, ME)[0].fields["text"]
        == "Which hand lifts the jug? unsent"
    )


def test_late_answers_to_capability_queries_fire_no_key(project):
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type("j")
        terminal.sees("question 2/3")
        terminal.type("\x1b[?2026;2$y\x1b[?2048;0$y\x1b[?62;4;22c\x1b[?1uj")
        terminal.sees("question 3/3")
        terminal.quit()
    assert item(project, "gated").content.gated
    assert b"clipboard" not in terminal.raw


def test_copying_goes_through_the_terminal(project):
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type(f"{TAB}y")
        terminal.sees("clipboard")
    sent = re.search(rb"\x1b\]52;c;(.*?)\x07", terminal.raw)[1]
    assert base64.b64decode(sent).startswith(b"I lift the jug")
