"""Projects that earlier releases made open whole, report the same figures, and resume."""

import json
from collections import Counter
from pathlib import Path

import pytest

from cfgtui.engine import open_project
from cfgtui.engine.analysis.resampling import FEW_QUESTIONS
from tests.released import scripted_model
from tests.released.saved_projects import FORMATS, IN_PROGRESS, query, restore, with_current_account
from tests.support.waiting import until

SAVED_PROJECTS = sorted(path.name for path in FORMATS.iterdir() if path.is_dir())


def differences(actual, expected, path=""):
    """Yield where a report departs from the recorded one. Later releases may add keys.

    They may add warnings and reword sentences, and give no interval for a slice of few questions.
    """
    if path.endswith(("/summary", "/notes")):
        return
    if path.endswith("/warnings"):
        if len(actual) < len(expected):
            yield f"{path} is {actual!r}, and was {expected!r}"
    elif isinstance(expected, dict) and isinstance(actual, dict):
        if "p_holm" in expected and expected["n"] < FEW_QUESTIONS:
            accuracy = expected["accuracy"] | {"ci": None, "ci_unclustered": None}
            expected = expected | {"accuracy": accuracy}
        for key, value in expected.items():
            if key in actual:
                yield from differences(actual[key], value, f"{path}/{key}")
            else:
                yield f"{path}/{key} is missing"
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for position, value in enumerate(expected):
            yield from differences(actual[position], value, f"{path}/{position}")
    elif actual != (pytest.approx(expected) if isinstance(expected, float) else expected):
        yield f"{path} is {actual!r}, and was {expected!r}"


def read_recorded(path):
    return json.loads(with_current_account(path.read_text()))


def report_differences(cli, folder, recorded):
    """Run every command that the file records, and return how its reports differ today."""
    expected = read_recorded(recorded)
    actual = {line: cli(*line.split(), "--json", "--project", folder).json for line in expected}
    return list(differences(actual, expected))


def count_requests(requests):
    """Count requests by their purpose, their question and the number of frames that they show."""
    labels = Counter()
    for request in requests:
        label = scripted_model.purpose_of(request)
        if label in ("answer", "agent turn", "judge"):
            label += f" {scripted_model.question_key_of(request)}"
        labels[f"{label}, frames: {scripted_model.count_pictures(request)}"] += 1
    return dict(labels)


@pytest.fixture
def in_progress(tmp_path, server, monkeypatch):
    """Return the format-1 project with unfinished work, not yet opened by today's code."""
    server.script = scripted_model.reply_to
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "old"))
    return restore(IN_PROGRESS, tmp_path / "old", server)


def test_every_database_format_has_a_saved_project(cli, tmp_path):
    cli("init", "new")
    ((newest,),) = query(tmp_path / "new", "PRAGMA user_version")
    assert newest >= 1
    for number in range(1, newest + 1):
        dump = (FORMATS / str(number) / "project.sql").read_text()
        assert f"PRAGMA user_version = {number};" in dump


@pytest.mark.parametrize("name", SAVED_PROJECTS)
def test_a_saved_project_opens_whole_and_gives_the_same_reports(cli, server, tmp_path, name):
    folder = restore(FORMATS / name, tmp_path / "old", server)
    tables = [
        row[0] for row in query(folder, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    ]

    def count_rows():
        return {table: query(folder, f"SELECT count(*) FROM {table}") for table in tables}

    def item_states():
        return query(folder, "SELECT id, state, second_pass, flagged FROM items ORDER BY id")

    counts = count_rows()
    states = item_states()
    open_project(folder).close()
    assert count_rows() == counts
    assert item_states() == states
    assert query(folder, "PRAGMA integrity_check") == [("ok",)]
    assert query(folder, "PRAGMA foreign_key_check") == []
    assert report_differences(cli, folder, FORMATS / name / "reports.json") == []


def test_a_format_1_project_and_its_release_export_the_same_rows(cli, in_progress):
    for line, expected in read_recorded(IN_PROGRESS / "exports.json").items():
        cli(*line.split())
        exported = Path(line.split()[2]).read_text().splitlines()
        assert list(differences([json.loads(row) for row in exported], expected, line)) == []


def test_format_1_results_stay_fresh_so_finished_runs_ask_for_nothing(cli, server, in_progress):
    for release in ([], ["--at", "v1"]):
        scores = cli("score", *release, "--json").json["runs"]
        assert {score["stale"] for score in scores.values()} == {0}
    for line in (
        "run finished --repeats 2",
        "run with-tools --limit 6",
        "judge finished finished-2 with-tools --model served",
    ):
        assert cli(*line.split(), "--no-engine", "--json").json["queued"] == 0, line
    assert server.requests == []


def test_format_1_jobs_resume_with_only_the_missing_requests(cli, server, in_progress):
    expected = read_recorded(IN_PROGRESS / "requests.json")

    cli("engine", "start", "--foreground", status=1)  # The paused jobs are left.
    assert count_requests(server.requests) == expected["queued jobs"]

    server.requests.clear()
    cli("engine", "resume")
    until(lambda: not cli("engine", "status", "--json").json["running"])
    assert count_requests(server.requests) == expected["paused jobs"]
    assert report_differences(cli, in_progress, IN_PROGRESS / "reports-resumed.json") == []
