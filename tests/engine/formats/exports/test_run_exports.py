import json
from pathlib import Path

from tests.support.projects import answer, stored_reply, write_json


def test_answers_to_unverified_questions_are_counted_and_all_is_named(project, cli):
    answer(project, "r", "open")
    output = cli("export", "csv", "r.csv", "--run", "r").out
    assert "Left out: answers, 1 draft." in output
    assert "Add --all" in output
    assert "--all" not in cli("export", "csv", "r.csv", "--run", "r", "--all").out
    assert len(Path("r.csv").read_text().splitlines()) == 2


def test_answers_to_questions_that_the_project_lacks_are_counted(project, cli, tmp_path):
    cli("import", "run", write_json(tmp_path / "r.json", [{"id": 9, "correct": 1}]), "--name", "r")
    output = cli("export", "csv", "r.csv", "--run", "r", "--all").out
    assert "1 without a question in the project" in output
    assert "cfgtui import qa" in output


def test_cfg_bench_results_hold_the_models_reasons_and_keep_them_when_imported(project, cli):
    closed = '{"answer": "Both hands.", "reason": "I see two."}'
    stored_reply(project, "r", "closed", "answered", closed, choice="Both hands.")
    opened = '{"answer": "To pour.", "reason": "Water flows."}'
    stored_reply(project, "r", "open", "answered", opened, reply="To pour.")
    stored_reply(project, "r", "other", "answered", "<think>It rises.</think>Up.", reply="Up.")

    def exported_reasons(run):
        cli("export", "cfg-bench", run, "--run", run, "--all")
        rows = json.loads(Path(run, "results.json").read_text())
        entries = [entry for row in rows for entry in row["evaluation"]]
        return [entry.get("reason", entry.get("open_ended_reason")) for entry in entries]

    assert exported_reasons("r") == ["I see two.", "Water flows.", "It rises."]
    cli("import", "run", "r/results.json", "--name", "again")
    assert exported_reasons("again") == ["I see two.", "Water flows.", "It rises."]
