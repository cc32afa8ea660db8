"""A run of a local model, through the real engine process."""

import os
import signal

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.process import run_engine
from tests.support.projects import add_videos
from tests.support.waiting import until

tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")


def test_a_kill_in_the_midst_of_a_batch_leaves_one_answer_to_each_question(project, cli, tmp_path):
    add_videos(project, 24)
    model = tiny.save(tmp_path / "model", "smolvlm", "llama")
    options = ["--model", f"hf:{model}", "--frames", 1, "--max-tokens", 30]

    def count_answers():
        return project.db.value("SELECT count(*) FROM answers")

    cli("run", "killed", *options, "--detach")
    until(count_answers)
    os.kill(control.running_engines(project)[0].pid, signal.SIGKILL)
    until(lambda: not control.running_engines(project))
    assert count_answers() < 100

    cli("run", "whole", *options, "--no-engine")
    run_engine(project.folder, None)
    assert count_answers() == 200
    killed, whole = (
        read_results(project, run).select("question_key", "reply", "path").sort("question_key")
        for run in ("killed", "whole")
    )
    assert killed.equals(whole)
    assert (killed.height, set(killed["path"])) == (100, {"batched"})
