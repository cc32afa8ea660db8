"""The main path, as a new user takes it, through a real pseudo-terminal."""

import json
import re

from tests.support.projects import SHARED_DATA, needs_shared_data, write_json
from tests.support.terminal import ENTER, RIGHT, SAVE, TAB, Terminal

CORRECTION = " I only stack on it."
AUDIT_ROWS = ("both right", "not both")


def step_through_the_clip(terminal):
    terminal.wait_for(r" 0/\d+ +0\.00 s")
    before = terminal.colours(range(2, 58), range(2, 17))
    terminal.type(RIGHT * 5 + ">" * 3)
    terminal.wait_for(r" 35/\d+")
    after = terminal.colours(range(2, 58), range(2, 17))
    assert len(set(after)) > 20
    assert after != before


def correct_and_approve_the_gated_question(terminal):
    terminal.wait_for("GATED")
    terminal.type(f"e{TAB * 3}{CORRECTION}{SAVE}a")
    terminal.wait_for("it is awaiting")
    terminal.quit()


def verify_as_a_second_user():
    with Terminal("verify", "--user", "second") as terminal:
        terminal.wait_for(r"(?s)blind · GATED")
        terminal.type("a")
        terminal.wait_for("it is verified")
        terminal.quit()


def export_and_list_corrections(cli, tmp_path):
    """Return each exported question's key, and whether its answer has the correction."""
    cli("export", "cfg-bench", "out")
    assert json.loads((tmp_path / "out" / "caption.json").read_text()) == []
    rows = json.loads((tmp_path / "out" / "qa_pairs.json").read_text())
    return [(row["question_key"], row["correct_answer"].endswith(CORRECTION)) for row in rows]


def count_audited_pairs(terminal):
    """Add up the totals at the right end of the audit table's rows."""
    return sum(int(re.search(rf"{row}.* (\d+) +[│┃]", terminal.text)[1]) for row in AUDIT_ROWS)


def test_from_the_demo_to_a_verified_export(cli, server, tmp_path, monkeypatch):
    with Terminal("demo", "--no-engine") as terminal:
        terminal.wait_for(r"(?s)n 60 .*only show")
        terminal.type("a")
        step_through_the_clip(terminal)
        terminal.type("jj")
        correct_and_approve_the_gated_question(terminal)
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "cfgtui-demo"))
    verify_as_a_second_user()

    cli("run", "new", *server.options, "--frames", 1, "--limit", 10)
    server.hold()
    cli("judge", "new", *server.options, "--concurrency", 1, "--detach")
    with Terminal() as terminal:
        terminal.wait_for("judging new  0/5")
        terminal.type(f"rpn{ENTER}")
        terminal.wait_for(r"(?s)smol-256m → new.*n 5 .*provisional.*stack_blocks-01")
        assert count_audited_pairs(terminal) == 5
        server.release()
        # One of the ten answers is to the corrected question, which is stale in the recorded run.
        terminal.wait_for(r"(?s)n 9 .*1 stale.*stack_blocks-01")
        assert count_audited_pairs(terminal) == 9
        terminal.quit()

    assert export_and_list_corrections(cli, tmp_path) == [("stack_blocks-03", True)]


@needs_shared_data
def test_the_same_path_on_real_clips_with_a_real_model(empty_project, small_model, cli, tmp_path):
    video = "0012_0.mp4"
    questions = [
        {
            "question_key": "gated",
            "video_name": video,
            "task_type": "CIA",
            "question": "How do you lift the red block?",
            "correct_answer": "I never lift the red block.",
        },
        {
            "question_key": "closed",
            "video_name": video,
            "task_type": "FAU",
            "question": "Which block do you lift?",
            "options": ["The blue one.", "The red one."],
            "correct_answer": "The blue one.",
        },
    ]
    captions = [{"video_name": video, "caption": "I stack the blue block on the red block."}]
    cli("import", "qa", write_json(tmp_path / "qa.json", questions))
    cli("import", "captions", write_json(tmp_path / "captions.json", captions))
    cli("import", "videos", SHARED_DATA / "clips", SHARED_DATA / "cfg-bench" / "videos")

    with Terminal("annotate") as terminal:
        step_through_the_clip(terminal)
        terminal.type(TAB)
        correct_and_approve_the_gated_question(terminal)
    verify_as_a_second_user()

    cli("run", "one", "--model", small_model, "--frames", 1, "--detach")
    cli("run", "two", "--model", small_model, "--frames", 2, "--detach")
    cli("judge", "one", "--model", small_model)
    with Terminal("review", "one", "two") as terminal:
        terminal.wait_for(r"(?s)n 1 .*1 unscored")
        cli("judge", "two", "--model", small_model, "--detach")
        terminal.wait_for(r"(?s)n 2 .*Left out: none", timeout=300)
        assert count_audited_pairs(terminal) == 2
        terminal.quit()

    assert export_and_list_corrections(cli, tmp_path) == [("gated", True)]
