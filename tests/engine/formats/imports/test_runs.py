from contextlib import ExitStack

import polars as pl
import pytest

from cfgtui.engine import UserError, open_project, read_results
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.store.database import connection
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.answers import Answer, Outcome
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.evaluation.staged_runs import ImportedAnswer, stage_runs
from tests.support.projects import QUESTIONS, edit, result, write_json

CLEAN_CSV = (
    "question_key,correct,seconds,reply\n007,true,1.5,café\n1234567890123456789,false,20.25,x\n"
)
ROWS = [("007", True, 1.5, "café"), ("1234567890123456789", False, 20.25, "x")]
COLUMNS = ["question_key", "correct", "seconds", "reply"]


def import_and_read(project, path):
    import_run(project, path, "a")
    return read_results(project, "a")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN_CSV.encode(),
        CLEAN_CSV.encode("utf-8-sig"),
        CLEAN_CSV.encode("utf-16"),
        CLEAN_CSV.replace("\n", "\r\n").encode("cp1252"),
        CLEAN_CSV.replace(",", ";").replace(".", ",").encode(),
        CLEAN_CSV.replace(",", "\t").encode(),
        ("Results of May\n\n" + CLEAN_CSV.replace("\n", "\n\n")).encode(),
        CLEAN_CSV.replace("question_key", "Question Key").replace("true", "YES").encode(),
        CLEAN_CSV.replace("true", "1.0").replace("false", "0").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(empty_project, tmp_path, data):
    (tmp_path / "rows.csv").write_bytes(data)
    assert import_and_read(empty_project, tmp_path / "rows.csv").select(COLUMNS).rows() == ROWS


@pytest.mark.parametrize(
    ("name", "writer"),
    [
        ("rows.json", "write_json"),
        ("rows.jsonl", "write_ndjson"),
        ("rows.parquet", "write_parquet"),
        ("rows.xlsx", "write_excel"),
    ],
)
def test_every_kind_of_file_gives_the_same_rows(empty_project, tmp_path, name, writer):
    getattr(pl.DataFrame(ROWS, COLUMNS, orient="row"), writer)(tmp_path / name)
    assert import_and_read(empty_project, tmp_path / name).select(COLUMNS).rows() == ROWS


@pytest.mark.parametrize("name", ["rows.csv", "rows.json"])
def test_each_spelling_of_correct_reads_alike_and_an_empty_one_is_unscored(
    empty_project, tmp_path, name
):
    cells = [True, "true", "TRUE", "yes", 1, 1.0, "", None]
    rows = [{"id": n, "reply": "So.", "correct": cell} for n, cell in enumerate(cells)]
    write_json(tmp_path / "rows.json", rows)
    lines = (f"{n},So.,{'' if cell is None else cell}\n" for n, cell in enumerate(cells))
    (tmp_path / "rows.csv").write_text("id,reply,correct\n" + "".join(lines))
    results = import_and_read(empty_project, tmp_path / name).sort("question_key")
    assert (
        results.select("status", "correct").rows()
        == [("scored", True)] * 6 + [("unscored", None)] * 2
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("question_key,correct\nq,1\nq,0\n", "line 3.*repeats line 2"),
        ("question_key,correct\nq,maybe\n", "line 2.*neither true nor false"),
        ("question_key,correct\np,1\nq,maybe\nr,0\n", "line 3.*neither true nor false"),
        ("question_key,score\nq,11\n", "line 2.*between 0 and 10"),
        ('question_key,correct,seconds\nq,1,"1,234"\n', "could be 1.234 or 1234"),
        ('question_key,correct\n"q,1\n', "quotation mark"),
        ("name,correct\nq,1\n", "--map question_key=COLUMN"),
        ("", "no rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_location(empty_project, tmp_path, text, cause):
    (tmp_path / "rows.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        import_and_read(empty_project, tmp_path / "rows.csv")
    assert empty_project.db.value("SELECT count(*) FROM runs") == 0


@pytest.mark.parametrize("name", ["rows.tsv", "rows.xlsx"])
def test_a_point_among_decimal_commas_is_not_taken_for_a_decimal_point(
    empty_project, tmp_path, name
):
    rows = pl.DataFrame([{"id": "q", "correct": "1", "cost_usd": "0,25", "seconds": "1.200"}])
    rows.write_csv(tmp_path / "rows.tsv", separator="\t")
    rows.write_excel(tmp_path / "rows.xlsx")
    with pytest.raises(UserError, match=r"2: seconds: '1\.200' could be 1\.2 or 1200"):
        import_and_read(empty_project, tmp_path / name)


def test_beside_a_prediction_the_answer_is_the_reference(empty_project, tmp_path):
    rows = [{"id": n, "prediction": reply, "answer": "B"} for n, reply in enumerate(["B.", "(C)"])]
    results = import_and_read(empty_project, write_json(tmp_path / "r.json", rows))
    assert results["correct"].to_list() == [True, False]


def test_an_imported_judgment_stands_even_on_an_empty_reply(project, tmp_path):
    rows = [{"question_key": "closed", "reply": "", "correct": True}]
    import_and_read(project, write_json(tmp_path / "r.json", rows))
    edit(project, "closed", text="Which hand?")
    assert result(project, "a", "closed").correct is True


def test_columns_join_into_a_key_and_the_rest_become_tags(empty_project, tmp_path):
    path = write_json(
        tmp_path / "r.json", [{"video": "v", "qid": 1, "correct": 1, "level": "hard"}]
    )
    import_run(empty_project, path, "a", maps=["question_key=video+qid"])
    assert read_results(empty_project, "a").select("question_key", "level").rows() == [
        ("v+1", "hard")
    ]


def test_importing_twice_changes_nothing_and_other_results_need_another_name(
    empty_project, tmp_path
):
    path = write_json(tmp_path / "r.json", [{"id": 1, "correct": 1}])
    assert import_run(empty_project, path, "a").added == 1
    assert import_run(empty_project, path, "a").unchanged == 1
    with pytest.raises(UserError, match="holds other results"):
        import_run(empty_project, write_json(path, [{"id": 1, "correct": 0}]), "a")


def test_cfg_benchs_evaluation_files_are_read_model_by_model(project, tmp_path):
    entries = [
        {"result": "My right hand.", "eval": {"type": "close_ended", "is_correct": True}},
        {"open_ended_result": "I do not.", "eval": {"correctness": 8, "detailedness": 5}},
        {"open_ended_result": "Fun.", "eval": {"status": "error", "correctness": None}},
        {"error": "timeout"},
    ]
    rows = [
        question | {"evaluation": [entry | {"model": "m"}, {"model": "other", "error": "x"}]}
        for question, entry in zip(QUESTIONS, entries, strict=True)
    ]
    path = write_json(tmp_path / "evaluated.json", rows)
    with pytest.raises(UserError, match="--system MODEL"):
        import_run(project, path, "a")
    import_run(project, path, "a", "m")
    results = [result(project, "a", question["question_key"]) for question in QUESTIONS]
    assert (results[0].correct, results[1].score) == (True, 6.5)
    assert (results[2].status, results[3].status) == (ResultStatus.UNSCORED, ResultStatus.FAILED)


def test_a_run_is_staged_while_someone_else_holds_the_lock(project, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0)
    entry = ImportedAnswer(
        Answer("open", Outcome.ANSWERED, reply="So."), Judgment(score=7), "them", "", ""
    )
    with open_project() as importer, ExitStack() as importing:
        with project.db.write():
            publish = importing.enter_context(stage_runs(importer.db, [[entry]]))
        publish(0, runs.add(importer.db, "a", None, runs.RunOrigin.IMPORT, {}).id)
    assert read_results(project, "a").select("score", "judged_by").rows() == [(7, "them")]
