"""Small result files in the shapes that other tools write."""

from cfgtui.engine import read_results
from tests.support.projects import write_json


def test_dynamic_sages_references_and_failures_are_told_from_its_answers(
    empty_project, cli, tmp_path
):
    endings = [
        ("A cup.", True, "They agree."),
        ("A fork.", False, "They differ."),
        ("A mug.", False, None),
        ("Could not produce an answer after 10 iterative reasoner calls", False, "No answer."),
        ("Could not produce an answer after 3 attempts due to timeout", False, "No answer."),
        (None, False, None),
    ]
    rows = [
        {"video_id": f"v{number}", "raw_question": "What?", "full_answer": "A cup."}
        | {"correct_answer": None, "answer": reply}
        | {"is_correct": verdict, "evaluation_reasoning": reasoning}
        for number, (reply, verdict, reasoning) in enumerate(endings)
    ]
    output = cli("import", "run", write_json(tmp_path / "r.json", rows), "--name", "r")
    assert "judge failed, which stay unscored: 1." in output.err
    results = read_results(empty_project, "r")
    assert set(results["reference"]) == {"A cup."}
    assert results.select("status", "outcome", "correct").rows() == [
        ("scored", "answered", True),
        ("scored", "answered", False),
        ("unscored", "answered", None),
        ("scored", "out_of_turns", False),
        ("failed", "error", None),
        ("scored", "answered", False),
    ]
