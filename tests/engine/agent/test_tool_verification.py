from pathlib import Path

import pytest

from cfgtui.engine.agent import sandbox
from cfgtui.engine.agent.signatures import ToolError
from cfgtui.engine.agent.tool_verification import verify_tool
from cfgtui.engine.jobs.planning.synthesis import stratified_keys
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from tests.support.projects import FIRST

BODY = "reason_over_frames(extract_frames(0, 2), what)"


def tool(body=f"return {BODY}", heading="peek(what: str)", about='"""Look."""'):
    return f"def {heading}:\n    {about}\n    " + body.replace("\n", "\n    ")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def peek(:", "not valid Python"),
        (tool() + "\nprint(1)", "one plain function"),
        (tool(about=""), "docstring"),
        (tool(f"import os\nreturn {BODY}"), "import nothing"),
        (tool(f"try:\n    return {BODY}\nexcept:\n    return 0"), "blanket"),
        (tool(f"try:\n    return {BODY}\nexcept (KeyError, Exception):\n    return 0"), "blanket"),
        (tool(heading="peek(what: str, user_question: str)"), "takes the question"),
        (tool(heading="peek(what)"), "needs a type"),
        (tool(heading="peek(what: str = print())"), "plain value"),
        (tool(heading="transcribe(what: str)"), "cannot be named"),
        (tool(f"return {BODY[:-1]}, 'answer')"), 'only with mode="observe"'),
        (
            tool("look = reason_over_frames\nreturn look(extract_frames(0, 2), what, 'answer')"),
            'only with mode="observe"',
        ),
        (tool("return locate_event(what)['when'] + transcribe(0, 1)"), "KeyError"),
        (tool("return transcribe(what, 1) + transcribe(0, 1)"), "Bad arguments"),
        (tool(BODY), "returns nothing"),
        (tool("return locate_event(what)"), "wrapper"),
        (tool("while True:\n    pass"), "TimeoutError"),
        (tool("return 'x' * 10**9"), "MemoryError"),
        (
            tool("while 1:\n try:\n  locate_event(what)\n except RuntimeError:\n  pass"),
            "after 20 calls",
        ),
    ],
)
def test_each_way_of_rejecting_a_candidate(code, reason):
    found = verify_tool(code, [])
    assert found.fate == "rejected"
    assert reason in found.reason


def test_a_tool_reaches_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden words")
    for reach in (f"open({str(secret)!r}).read()", f"open({str(secret)!r}, 'w').write('x')"):
        found = verify_tool(tool(f"{BODY}\nreturn {reach}"), [])
        assert (found.fate, secret.read_text()) == ("rejected", "hidden words")


def test_the_deadline_counts_the_time_of_primitives(monkeypatch):
    clock = iter(range(0, 9000, 400))
    monkeypatch.setattr(sandbox, "monotonic", lambda: next(clock))
    with pytest.raises(ToolError, match="after 600 s"):
        sandbox.run_tool(tool(), "peek", {"what": "x"}, lambda *_: [1.0])


def test_a_duplicate_is_known_by_its_calls_and_not_by_its_words():
    first = verify_tool(tool(), [])
    reworded = tool(
        "at = extract_frames(1, 5, 3)\nreturn [reason_over_frames(at, json)]", "scan(json: str)"
    )
    looped = tool(
        "return [reason_over_frames([t], what) for t in extract_frames(0, 2)]", "each(what: str)"
    )
    assert [
        each.fate for each in (first, verify_tool(reworded, [first]), verify_tool(looped, [first]))
    ] == [
        "accepted",
        "duplicate",
        "accepted",
    ]


def test_a_persons_tool_is_verified_kept_and_can_be_replaced(empty, cli):
    Path("t.py").write_text(tool(about=""))
    assert "docstring" in cli("tools", "add", "t.py", status=2).err
    assert "not accepted" in cli("tools", "enable", "peek", status=2).err
    Path("t.py").write_text(tool())
    cli("tools", "add", "t.py")
    assert "has the name of peek" in cli("tools", "add", "t.py", status=2).err
    cli("tools", "disable", "peek")
    cli("tools", "add", "t.py")
    assert "Disable it first" in cli("tools", "enable", 2, status=2).err
    assert [line.split()[2] for line in cli("tools", "list").out.splitlines()[1:]] == [
        "rejected",
        "disabled",
        "duplicate",
        "enabled",
    ]


def test_held_out_questions_follow_the_task_mix(project):
    for number in range(100):
        items.add_question(
            project.db,
            1,
            f"{'TR' if number < 80 else 'SE'}{number}",
            Question("TR" if number < 80 else "SE", "?", "."),
            FIRST,
        )
    chosen = stratified_keys(items.questions(project.db), 0)[:10]
    assert sorted(key[:2] for key in chosen) == ["SE"] * 2 + ["TR"] * 8
    assert stratified_keys(items.questions(project.db), 1)[:10] != chosen
