"""Behaviour that needs a real terminal: bursts of keys, signals, and other programs."""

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
from tests.support.waiting import TIMEOUT_SECONDS, until

ACCOUNT = unix_account()


def paste(text):
    """Mark text as pasted, as a terminal does."""
    return f"\x1b[200~{text}\x1b[201~"


@pytest.mark.parametrize("kill_signal", [signal.SIGKILL, signal.SIGHUP])
def test_typed_text_survives_a_kill(project, kill_signal):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        terminal.type(f"J{TAB}e and then some")  # Edit the next video's question.
        terminal.wait_for(r"(?s)text kept.*and then some")
        terminal.child.kill(kill_signal)
    with Terminal("annotate") as terminal:
        terminal.wait_for(r"(?s)goal\? and then some.*unsaved text is back")
        terminal.type(f"e{SAVE}")
        terminal.wait_for("Saved")
    assert item(project, "other").content.text == "What is your goal? and then some"


def test_a_burst_of_keys_acts_in_the_order_typed(project):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        # Go to the next question, edit two of its fields, save, and approve two questions.
        terminal.type(f"je{BACKSPACE}s?{LEFT}x{RIGHT}!{TAB} too{SAVE}aa")
        terminal.wait_for("Approved open")
        terminal.quit()
    saved = item(project, "gated")
    assert saved.content.text == "How do you steady the cupsx?!"
    assert (saved.content.false_premise, saved.state) == ("I hold the cup too", "awaiting")


def test_pasted_letters_fire_no_shortcut(project):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        terminal.type(paste("aaxq") + f"{TAB}e" + paste(" aq") + SAVE)
        terminal.wait_for("Saved")
    saved = item(project, "closed")
    assert (saved.content.text, saved.state) == ("Which hand lifts the jug? aq", "draft")


@pytest.mark.parametrize("editor_works", [True, False])
def test_a_field_is_handed_to_the_users_editor(project, monkeypatch, editor_works):
    rewrite = "import sys; open(sys.argv[1], 'w').write('Edited outside?')"
    editor = f'{sys.executable} -c "{rewrite}"' if editor_works else "no-such-editor"
    monkeypatch.setenv("EDITOR", editor)
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        terminal.type(f"{TAB}e{EDITOR}")
        terminal.wait_for("Edited outside" if editor_works else "'no-such-editor' failed")
        terminal.type(SAVE)
        terminal.wait_for("Saved" if editor_works else "Nothing changed")
    assert (item(project, "closed").content.text == "Edited outside?") is editor_works


@pytest.mark.parametrize("signalled", [True, False])
def test_when_the_terminal_closes_the_app_keeps_the_text_frees_its_claim_and_exits(
    project, signalled
):
    terminal_end, app_end = pty.openpty()
    termios.tcsetwinsize(terminal_end, (36, 120))
    # In a session of its own, with no controlling terminal, it is sent no SIGHUP.
    command = [sys.executable, "-m", "cfgtui.tui", "annotate"]
    app = subprocess.Popen(
        command, stdin=app_end, stdout=app_end, stderr=app_end, start_new_session=True
    )
    os.close(app_end)

    def text_is_saved(connection):
        output_is_drained = connection.read(1 << 20) is None
        return output_is_drained and "unsent" in str(unsaved_edits.of_person(project.db, ACCOUNT))

    try:
        with os.fdopen(terminal_end, "r+b", buffering=0) as connection:
            until(lambda: b"approve" in connection.read(1 << 16))
            connection.write(b" \te unsent")  # Play the video, open the form, and type.
            os.set_blocking(terminal_end, False)
            until(lambda: text_is_saved(connection))
            assert len(claims.list_all(project.db)) == 1
            if signalled:
                app.send_signal(signal.SIGHUP)
                app.wait(TIMEOUT_SECONDS)
        app.wait(TIMEOUT_SECONDS)
    finally:
        app.kill()
    assert claims.list_all(project.db) == []
    edit = unsaved_edits.of_person(project.db, ACCOUNT)[0]
    assert edit.fields["text"] == "Which hand lifts the jug? unsent"


def test_late_replies_to_capability_queries_fire_no_key(project):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        terminal.type("j")
        terminal.wait_for("question 2/3")
        late_replies = "\x1b[?2026;2$y\x1b[?2048;0$y\x1b[?62;4;22c\x1b[?1u"
        terminal.type(late_replies + "j")
        terminal.wait_for("question 3/3")
        terminal.quit()
    assert item(project, "gated").content.gated
    assert b"clipboard" not in terminal.raw


def test_copying_goes_through_the_terminal(project):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        terminal.type("y")
        terminal.wait_for("clipboard")
    # The sequence "OSC 52" sets the terminal's clipboard.
    copied = re.search(rb"\x1b\]52;c;(.*?)\x07", terminal.raw)[1]
    assert base64.b64decode(copied).startswith(b"I lift the jug")
