"""Every job finishes against scripted thinking models, with no option but the model's name."""

import json

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.store.job_queue import model_warnings
from cfgtui.store.permissions import unix_account
from tests.support.agents import agent_script, call
from tests.support.clips import write_clip
from tests.support.drafter import good_draft, required_keys
from tests.support.projects import change_settings
from tests.support.providers import REASONING_TOKENS, gpt5, thinking_model
from tests.support.server import default_reply, grades


@pytest.fixture
def finish(project, server, cli):
    """Do a command's work with the model "thinker", and check that all of it is done."""
    entry = f"""[models.thinker]
backend = "openai"
id = "scripted"
base_url = "{server.url}"
max_tokens = 8000
"""
    change_settings(project, "# [models.smol]", entry)

    def queue_and_work(*command):
        jobs_before = control.my_progress(project)
        cli(*command, "--model", "thinker", "--no-engine")
        run_engine(project.folder, None)
        jobs = [job for job in control.my_progress(project) if job not in jobs_before]
        assert jobs
        assert [(job.done, job.error) for job in jobs] == [(job.total, None) for job in jobs]

    return queue_and_work


def warnings_of(project):
    return model_warnings.list_all(project.db, unix_account())


def reply_to_any_job(request):
    if "matches" in required_keys(request):
        return json.dumps({"gate_passed": True, "matches": False})
    # A low grade keeps the filter from setting the open questions aside.
    return grades(correctness=1) if request.is_judging else default_reply(request)


@pytest.mark.parametrize("model", [gpt5, thinking_model])
def test_draft_filter_run_and_judge_finish(project, server, cli, finish, model, tmp_path):
    write_clip(tmp_path / "new.mp4", 8)
    cli("import", "videos", tmp_path / "new.mp4")
    server.script = model(good_draft)
    finish("draft", "captions")
    finish("draft", "qa")
    server.script = model(reply_to_any_job)
    finish("filter")
    finish("run", "a")
    finish("judge", "a")
    results = read_results(project, "a")
    assert set(results["outcome"]) == {"answered"}
    assert set(results["status"]) == {"scored"}
    assert set(results["output_tokens"]) == {REASONING_TOKENS + 10}
    warnings = warnings_of(project)
    assert all("temperature" in warning.warning for warning in warnings)
    warned_jobs = {warning.kind for warning in warnings}
    expected = {"draft_captions", "draft_qa", "filter", "answer", "judge"}
    assert warned_jobs >= expected if model is gpt5 else not warned_jobs


def test_strict_mode_takes_the_schemas_of_the_agent_and_of_synthesis(project, server, finish):
    turns = [call("locate_event", event="a pour"), call("answer", text="A")]
    play_agent = agent_script(lambda request: turns)
    server.script = gpt5(
        lambda request: (
            '{"tools": []}' if required_keys(request) == ["tools"] else play_agent(request)
        )
    )
    finish("run", "a", "--agent")
    finish("tools", "synthesize")
    first_keys = {keys[0] for request in server.requests if (keys := required_keys(request))}
    assert first_keys >= {"context", "thought", "found", "tools"}
    assert all("temperature" in warning.warning for warning in warnings_of(project))
