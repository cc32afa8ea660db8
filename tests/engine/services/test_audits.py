import pytest

from cfgtui import sample_data
from cfgtui.engine import AuditRequest, UserError, audit, audit_runs_or_files
from tests.support.projects import answer, write_json

FILE_A = sample_data.FOLDER / "runs" / "smol-256m.jsonl"
FILE_B = sample_data.FOLDER / "runs" / "smol-500m.jsonl"


@pytest.fixture
def two_runs(project):
    answer(project, "a", "closed", choice="Both hands.")
    answer(project, "b", "closed", choice="My right hand.")
    return project


def test_both_services_give_the_same_audit_of_two_runs(two_runs):
    outcome = audit_runs_or_files(two_runs, AuditRequest(a="a", b="b", seed=3))
    assert outcome.audit == audit(two_runs, "a", "b", seed=3)
    assert outcome.audit.outcomes.fixed == 1
    assert outcome.columns == {"a": {}, "b": {}}


def test_two_files_need_no_project():
    outcome = audit_runs_or_files(None, AuditRequest(a=FILE_A, b=FILE_B))
    # Without the questions, the closed answers in these files cannot be graded.
    assert (outcome.audit.n, outcome.audit.left_out.unscored) == (30, 30)
    assert outcome.columns["a"]["question_key"] == "question_key"


def test_a_run_is_compared_with_a_file(two_runs, tmp_path):
    file = write_json(tmp_path / "other.json", [{"question_key": "closed", "correct": True}])
    outcome = audit_runs_or_files(two_runs, AuditRequest(a="a", b=file))
    assert outcome.audit.outcomes.fixed == 1
    assert list(outcome.files) == ["b"]


def test_a_run_takes_precedence_over_a_file_of_the_same_name(two_runs, tmp_path):
    (tmp_path / "b").write_text("These are not results.")
    assert audit_runs_or_files(two_runs, AuditRequest(a="a", b="b")).files == {}


def test_the_audit_of_runs_never_reads_a_file(two_runs):
    with pytest.raises(UserError, match="no run named"):
        audit(two_runs, "a", str(FILE_B))


def test_a_file_cannot_be_limited_to_verified_questions():
    with pytest.raises(UserError, match="--verified needs runs"):
        audit_runs_or_files(None, AuditRequest(a=FILE_A, b=FILE_B, verified=True))
