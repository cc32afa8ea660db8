"""The workflow as a notebook sees it, through the names that `cfgtui.engine` exports."""

import ast
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from cfgtui import engine, sample_data
from cfgtui.engine.services.releases import freeze
from tests.support.projects import answer, edit

SAMPLE = str(sample_data.FOLDER)


def test_a_benchmark_is_imported_scored_audited_and_exported_with_strings_for_paths():
    with engine.create_project("benchmark") as project:
        questions = engine.ImportQuestionsRequest(paths=f"{SAMPLE}/qa_pairs.json", verified=True)
        assert engine.import_questions(project, questions).added == 60
        captions = engine.ImportCaptionsRequest(path=f"{SAMPLE}/caption.json")
        assert engine.import_captions(project, captions).added == 6
        videos = engine.ImportVideosRequest(paths=f"{SAMPLE}/clips", tags=["source=sample"])
        assert engine.import_videos(project, videos).added == 6
        names = ["smol-256m", "smol-500m"]
        for name in names:
            run = engine.ImportRunRequest(path=f"{SAMPLE}/runs/{name}.jsonl", name=name)
            assert engine.import_run(project, run).added == 60

        assert [run.name for run in engine.list_runs(project)] == names
        scores = engine.score_runs(project, engine.ScoreRequest())
        for name in names:
            alone = engine.score(project, name)
            assert scores[name] == replace(alone, rank=(1, 2))
        assert engine.audit(project, *names).n == 60

        request = engine.ExportRequest(
            format="jsonl", out="out.jsonl", item_filter=engine.ItemFilter(tag="source=sample")
        )
        assert engine.export(project, request).questions == 60
    assert len(Path("out.jsonl").read_text().splitlines()) == 60


def test_a_project_is_never_created_over_another(project):
    with pytest.raises(engine.UserError, match="already holds a project"):
        engine.create_project(project.folder)


def test_a_release_keeps_its_results_when_the_project_changes(project):
    answer(project, "a", "closed", choice="My right hand.")
    assert not freeze(project, "v1").jobs_unfinished
    edit(project, "closed", text="Which hand holds the jug?")
    with engine.open_release(project, "v1") as release:
        assert engine.score(release, "a").stale == 0
    assert engine.score(project, "a").stale == 1


def test_type_checkers_are_shown_the_same_names_as_python():
    module = ast.parse(Path(engine.__file__).read_text())
    (type_checking_block,) = [node for node in module.body if isinstance(node, ast.If)]
    imported = [alias.asname for node in type_checking_block.body for alias in node.names]
    assert sorted(imported) == sorted(engine.__all__)
    for name in engine.__all__:
        assert getattr(engine, name).__name__ == name
        assert name in dir(engine)


def test_opening_a_project_loads_no_heavy_library(project):
    program = (
        "import json, sys; from cfgtui.engine import open_project; open_project().close(); "
        "print(json.dumps(list(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not {"polars", "av", "torch"} & set(json.loads(output.stdout))
