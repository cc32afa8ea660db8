"""The leaderboard's ranks and slices, and what goes into a paper."""

import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks import claims
from cfgtui.store.dataset import items
from tests.support.projects import SHARED_DATA, answer, needs_shared_data, write_json

AWKWARD = "50% & $more_#1"


@pytest.fixture
def add_run(empty_project, cli, tmp_path):
    def add(name, is_right, questions=range(400), **fields):
        rows = [
            {"question_key": f"q{n}", "video_name": f"v{n // 4}", "correct": is_right(n)}
            | {"task_type": "FAU" if n % 2 else "TR", "room": "lab" if n < 200 else "home"}
            | fields
            for n in questions
        ]
        cli("import", "run", write_json(tmp_path / "run.json", rows), "--name", name)

    return add


def test_runs_are_ranked_on_their_shared_questions_and_a_small_one_is_set_apart(add_run, cli):
    add_run("good", lambda n: n < 300)
    add_run("alike", lambda n: 4 <= n < 304)
    add_run("easy-half", lambda n: n < 200, range(240))
    add_run("tiny", lambda n: True, range(12))
    runs = cli("score", "--json").json["runs"]
    ranks = {name: run["rank"] for name, run in runs.items()}
    assert ranks == {"good": [1, 2], "alike": [1, 2], "easy-half": [3, 3], "tiny": None}
    assert runs["easy-half"]["accuracy"] > runs["good"]["accuracy"]
    assert (runs["good"]["beats"], runs["good"]["shared_questions"]) == (["easy-half"], 240)
    assert "tiny (12)" in cli("score").out


def test_keys_that_hold_different_questions_rank_nobody(add_run, cli):
    add_run("a", lambda n: True, question="Which hand?")
    add_run("b", lambda n: False, question="Which foot?")
    report = cli("score", "--json").json
    assert [(run["rank"], run["mismatched"]) for run in report["runs"].values()] == [
        ([1, 2], 400)
    ] * 2
    assert "The same keys hold different questions" in report["warnings"][0]


def test_as_many_questions_need_not_be_the_same_ones(add_run, cli):
    add_run("a", lambda n: n % 3 == 0, range(300))
    add_run("b", lambda n: n % 3 == 0, range(100, 400))
    assert "of 300, they share 200" in " ".join(cli("score").out.split())


def test_a_run_that_lacks_answers_does_not_look_complete(project, cli):
    answer(project, "a", "closed", "A", choice="My right hand.")
    unanswered = len(items.questions(project.db)) - 1
    assert cli("score", "--json").json["runs"]["a"]["unanswered"] == unanswered > 0
    cli("score", "--latex", "table.tex", "--methods", "methods.tex")
    assert f"have no answer are left out: a ({unanswered})" in Path("table.tex").read_text()
    assert f"a has no answer to {unanswered} of" in Path("methods.tex").read_text()


def test_the_methods_claim_no_videos_where_none_are_named(add_run, cli):
    add_run("a", lambda n: n % 3 == 0, video_name=None)
    cli("score", "--methods", "methods.txt")
    methods = Path("methods.txt").read_text()
    assert "single questions" in methods and "video" not in methods


def test_slices_have_their_own_ranks(add_run, cli):
    add_run("a", lambda n: n < 200)
    add_run("b", lambda n: n >= 200)
    rooms = cli("score", "--by", "room", "--json").json["slices"]["room"]
    ranks = {room: runs["a"]["rank"] for room, runs in rooms.items()}
    assert ranks == {"home": [2, 2], "lab": [1, 1]}
    assert "room" in cli("score", "--by", "hall", status=2).err


def test_different_judges_are_warned_of(add_run, cli):
    for name in "ab":
        add_run(name, lambda n: None, task_type="FI", score=7, judge=f"judge-{name}")
    assert "judge-a for a; judge-b for b" in cli("score", "--json").json["warnings"][0]


def test_all_ranks_are_covered_at_once():
    assert claims.rank_coverage(100) >= 0.95


@needs_shared_data
def test_public_models_are_separated():
    assert claims.separated_pairs(SHARED_DATA / "items" / "mmlu-redux" / "even_rows.csv") >= 38


@pytest.fixture
def paper(add_run, cli):
    add_run("first", lambda n: n % 2 or n < 100)
    add_run("second_run", lambda n: n < 300, judge=AWKWARD)
    cli("score", "--latex", "table.tex", "--methods", "methods.tex")
    return Path("table.tex").read_text(), Path("methods.tex").read_text()


def test_a_papers_table_has_models_as_rows_and_the_best_in_bold(paper):
    table, methods = paper
    assert "Model & FAU & TR & Closed" in table
    assert r"first & \textbf{100.0} & 25.0 & 62.5 \\" in table
    assert r"second\_run & 75.0 & \textbf{75.0} & \textbf{75.0} \\" in table
    assert "2 runs on 400 questions about 100 videos" in methods
    assert "state the model, its frames, its prompt and its grading" in methods
    assert "names the reference option" not in methods


def test_a_papers_table_has_the_corrected_figure_beside_the_judges(empty_project, cli):
    rows = [
        {"question_key": n, "video_name": n // 4, "task_type": "FAU", "correct": True}
        | {"human_correct": n % 2 == 0 if n % 5 == 0 else None}
        for n in range(400)
    ]
    cli("import", "run", write_json(Path("run.json"), rows), "--name", "a")
    cli("score", "--latex", "table.tex", "--methods", "methods.tex")
    assert r"a & 100.0 & 100.0 & 50.0 \\" in Path("table.tex").read_text()
    methods = Path("methods.tex").read_text()
    assert "name the judge" in methods and "correctness" not in methods


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(paper, cli):
    cli("audit", "first", "second_run", "--latex", "audit.tex", "--figures", "figures")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        r"\input{methods}\input{table}\input{audit}\includegraphics{figures/the-groups}"
        r"\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
    assert Path("paper.pdf").stat().st_size
