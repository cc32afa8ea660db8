"""Which composite tools are accepted, and what the sandbox stops them from doing."""

import textwrap
from pathlib import Path

import pytest

from cfgtui.engine.agent import sandbox
from cfgtui.engine.agent.signatures import ToolError
from cfgtui.engine.agent.tool_verification import verify_tool
from cfgtui.engine.jobs.planning.synthesis import stratified_keys
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from tests.support.projects import FIRST

TWO_CALLS = "reason_over_frames(extract_frames(0, 2), what)"


def tool_code(body=f"return {TWO_CALLS}", signature="peek(what: str)", docstring='"""Look."""'):
    """Return a tool's source. With the defaults, it is accepted."""
    return f"def {signature}:\n" + textwrap.indent(f"{docstring}\n{body}", "    ")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def peek(:", "not valid Python"),
        (tool_code() + "\nprint(1)", "one plain function"),
        (tool_code(docstring=""), "docstring"),
        (tool_code(f"import os\nreturn {TWO_CALLS}"), "import nothing"),
        (tool_code(f"try:\n    return {TWO_CALLS}\nexcept:\n    return 0"), "blanket"),
        (
            tool_code(f"try:\n    return {TWO_CALLS}\nexcept (KeyError, Exception):\n    return 0"),
            "blanket",
        ),
        (tool_code(signature="peek(what: str, user_question: str)"), "takes the question"),
        (tool_code(signature="peek(what)"), "needs a type"),
        (tool_code(signature="peek(what: str = print())"), "plain value"),
        (tool_code(signature="transcribe(what: str)"), "cannot be named"),
        (
            tool_code("return reason_over_frames(extract_frames(0, 2), what, 'answer')"),
            'only with mode="observe"',
        ),
        (
            tool_code(
                "look = reason_over_frames\nreturn look(extract_frames(0, 2), what, 'answer')"
            ),
            'only with mode="observe"',
        ),
        (tool_code("return locate_event(what)['when'] + transcribe(0, 1)"), "KeyError"),
        (tool_code("return transcribe(what, 1) + transcribe(0, 1)"), "Bad arguments"),
        (tool_code(TWO_CALLS), "returns nothing"),
        (tool_code("return locate_event(what)"), "wrapper"),
        (tool_code("while True:\n    pass"), "TimeoutError"),
        (tool_code("return 'x' * 10**9"), "MemoryError"),
        (
            tool_code("while 1:\n try:\n  locate_event(what)\n except RuntimeError:\n  pass"),
            "after 20 calls",
        ),
    ],
)
def test_a_tool_that_breaks_a_rule_is_rejected_with_the_reason(code, reason):
    candidate = verify_tool(code)
    assert candidate.status == "rejected"
    assert reason in candidate.reason


def test_a_tool_can_neither_read_nor_write_a_file(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden words")
    for access in (f"open({str(secret)!r}).read()", f"open({str(secret)!r}, 'w').write('x')"):
        candidate = verify_tool(tool_code(f"{TWO_CALLS}\nreturn {access}"))
        assert candidate.status == "rejected"
        assert secret.read_text() == "hidden words"


def test_the_deadline_includes_the_time_spent_in_primitives(monkeypatch):
    clock_readings = iter(range(0, 9000, 400))
    monkeypatch.setattr(sandbox, "monotonic", lambda: next(clock_readings))
    with pytest.raises(ToolError, match="after 600 s"):
        sandbox.run_tool(tool_code(), "peek", {"what": "x"}, lambda *_: [1.0])


def test_a_duplicate_is_recognised_by_its_calls_and_not_by_its_wording():
    same_calls = tool_code(
        "times = extract_frames(1, 5, 3)\nreturn [reason_over_frames(times, json)]",
        signature="scan(json: str)",
    )
    same_calls_in_a_loop = tool_code(
        "return [reason_over_frames([t], what) for t in extract_frames(0, 2)]",
        signature="look_at_each_frame(what: str)",
    )
    original = verify_tool(tool_code())
    assert original.status == "accepted"
    assert verify_tool(same_calls, [original]).status == "duplicate"
    assert verify_tool(same_calls_in_a_loop, [original]).status == "accepted"


def test_a_persons_tool_is_verified_and_stored_and_can_be_replaced(empty_project, cli):
    Path("tool.py").write_text(tool_code(docstring=""))
    assert "docstring" in cli("tools", "add", "tool.py", status=2).err
    assert "not accepted" in cli("tools", "enable", "peek", status=2).err

    Path("tool.py").write_text(tool_code())
    cli("tools", "add", "tool.py")
    assert "has the name of peek" in cli("tools", "add", "tool.py", status=2).err

    cli("tools", "disable", "peek")
    cli("tools", "add", "tool.py")
    assert "Disable it first" in cli("tools", "enable", 2, status=2).err

    rows = cli("tools", "list").out.splitlines()[1:]
    statuses = [row.split()[2] for row in rows]
    assert statuses == ["rejected", "disabled", "duplicate", "enabled"]


def test_held_out_questions_follow_the_task_mix(project):
    for number in range(100):
        task = "TR" if number < 80 else "SE"
        items.add_question(project.db, 1, f"{task}{number}", Question(task, "?", "."), FIRST)
    questions = items.questions(project.db)
    held_out = stratified_keys(questions, 0)[:10]
    assert sorted(key[:2] for key in held_out) == ["SE"] * 2 + ["TR"] * 8
    held_out_with_another_seed = stratified_keys(questions, 1)[:10]
    assert held_out_with_another_seed != held_out
