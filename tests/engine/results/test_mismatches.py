"""An audit checks that its two sides mean the same question by each key."""

import pytest

from cfgtui.engine.results.live import LiveResults
from cfgtui.engine.review.comparison import ComparisonRequest, compare
from cfgtui.tui.reports.audit import left_out_text
from tests.support.projects import write_json

ROWS = [
    {"id": n, "video": f"v{n}", "question": f"Q{n}?", "prediction": "AB"[n % 2], "answer": "A"}
    for n in range(4)
]


def write_sides(folder, b_rows):
    write_json(folder / "a.json", ROWS)
    write_json(folder / "b.json", b_rows)


def test_files_that_number_their_questions_differently_are_not_paired_by_key(cli, tmp_path):
    write_sides(tmp_path, [row | {"id": 3 - row["id"]} for row in ROWS])
    assert "same keys hold different questions" in cli("audit", "a.json", "b.json", status=2).err
    report = cli("audit", "a.json", "b.json", "--map", "question_key=@none", "--json").json
    assert (report["n"], report["mcnemar"]["p"], report["accuracy"]["delta"]) == (4, 1, 0)


@pytest.mark.parametrize("difference", [{"question": "Why?"}, {"video": "x"}, {"answer": "B"}])
def test_a_mismatched_pair_is_left_out_and_shown(cli, tmp_path, difference):
    write_sides(tmp_path, [ROWS[0] | difference, *ROWS[1:]])
    report = cli("audit", "a.json", "b.json", "--json", "--markdown", "r.md").json
    assert (report["n"], report["left_out"]["mismatched"]) == (3, 1)
    assert "same keys hold different questions" in (tmp_path / "r.md").read_text()


def test_imported_runs_are_checked_in_the_command_and_on_the_screen(empty_project, cli, tmp_path):
    write_sides(tmp_path, [ROWS[0] | {"question": "Why?"}, *ROWS[1:]])
    for name in "ab":
        cli("import", "run", f"{name}.json", "--name", name)
    for b in ("b", "b.json"):
        assert cli("audit", "a", b, "--json").json["left_out"]["mismatched"] == 1
    comparison = compare(LiveResults(empty_project), ComparisonRequest(("a", "b")))
    assert left_out_text(comparison.counts.overview) == "Left out: 1 mismatched"


def test_a_file_is_checked_against_the_questions_of_a_run(project, cli, tmp_path):
    rows = [{"id": key, "correct": True} for key in ("closed", "open")]
    cli("import", "run", write_json(tmp_path / "a.json", rows), "--name", "a")
    write_json(tmp_path / "b.json", [rows[0] | {"question": "Who waves?"}, rows[1]])
    report = cli("audit", "a", "b.json", "--json").json
    assert (report["n"], report["left_out"]["mismatched"]) == (1, 1)


def test_a_file_with_shuffled_options_is_paired_on_request(cli, tmp_path):
    write_sides(tmp_path, [row | {"answer": "C", "prediction": "C"} for row in ROWS])
    assert "--map options=@none" in cli("audit", "a.json", "b.json", status=2).err
    report = cli("audit", "a.json", "b.json", "--map", "options=@none", "--json").json
    assert (report["n"], report["accuracy"]["delta"]) == (4, 0.5)


def test_an_audit_skips_bad_rows_on_request_and_says_so(cli, tmp_path):
    write_sides(tmp_path, [ROWS[0] | {"seconds": "soon"}, *ROWS[1:]])
    assert "--skip-bad-rows" in cli("audit", "a.json", "b.json", status=2).err
    report = cli("audit", "a.json", "b.json", "--skip-bad-rows", "--json").json
    assert report["n"] == 3
    assert "b.json: bad rows that were skipped: 1." in report["warnings"]
