"""The cfg-bench protocol asks and judges as the code of the benchmark's authors does."""

import json

import pytest

from cfgtui.engine import open_project, read_results
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.jobs.settings import AnswerSettings
from cfgtui.store.folder.settings import ModelSpec
from tests.support.projects import change_settings, result
from tests.support.server import default_reply, grades


def choose_cfg_bench(project):
    change_settings(project, "# protocol =", "protocol =")


def reply_in_json(request):
    if request.is_judging:
        return grades()
    answer = "My right hand." if "\n- " in request.text else "I pour."
    return json.dumps({"answer": answer, "reason": "It is not My left hand. SECRET"})


@pytest.fixture
def work(project, cli, server):
    """Do a command's jobs in this process, and return its warnings and the server's requests."""

    def queue_and_work(*command):
        server.requests.clear()
        output = cli(*command, *server.options, "--no-engine")
        run_engine(project.folder, None)
        return output.err, list(server.requests)

    return queue_and_work


def about(requests, words):
    (request,) = (request for request in requests if words in request.text)
    return request


def test_questions_are_asked_without_letters_with_a_warning_and_for_json(project, server, work):
    choose_cfg_bench(project)
    server.script = reply_in_json
    _, requests = work("run", "a")
    closed = about(requests, "Which hand")
    assert "\n- My left hand.\n" in closed.text
    assert "A. " not in closed.text
    assert ["contradicts" in request.text for request in requests].count(True) == 3
    assert not any({"max_tokens", "max_completion_tokens"} & set(r.body) for r in requests)
    assert result(project, "a", "closed").correct
    assert result(project, "a", "open").reply == "I pour."


def test_a_local_model_keeps_the_token_limit():
    model = ModelSpec(backend="hf", id="m")
    assert AnswerSettings(model=model, protocol="cfg-bench", prompt_hash="").max_tokens == 512


def test_the_judge_gets_only_the_answer_the_tasks_aim_and_the_implicit_gate(project, server, work):
    choose_cfg_bench(project)
    server.script = reply_in_json
    work("run", "a")
    _, requests = work("judge", "a")
    assert {request.body["temperature"] for request in requests} == {0.2}
    assert not any("max_tokens" in request.body or "SECRET" in request.text for request in requests)
    assert "why one particular action" in about(requests, "tilt the jug").text
    assert "by describing what really happens" in about(requests, "steady the cup").text
    assert set(read_results(project, "a")["status"]) == {"scored"}


def test_a_new_protocol_makes_judgments_stale_and_a_run_goes_on_as_it_began(project, server, work):
    server.script = default_reply
    work("run", "a", "--limit", 3)
    work("judge", "a")
    choose_cfg_bench(project)
    warnings, requests = work("run", "a")
    assert "asks by the default protocol" in warnings
    assert "one to three sentences" in about(requests, "your goal").text
    assert list(read_results(project, "a")["status"]).count("stale") == 2


def test_judging_that_was_queued_under_another_protocol_is_refused(project, server, work, cli):
    work("run", "a")
    cli("judge", "a", *server.options, "--no-engine")
    choose_cfg_bench(project)
    run_engine(project.folder, None)
    assert "The protocol changed" in cli("engine", "status").out
    assert not any(request.is_judging for request in server.requests)


def test_a_projects_own_prompt_is_not_passed_over_in_silence(project, work):
    choose_cfg_bench(project)
    (project.folder / "prompts").mkdir(exist_ok=True)
    (project.folder / "prompts" / "answer.jinja").write_text("{{ question }}")
    warnings, _ = work("run", "a", "--limit", 1)
    assert "does not use" in warnings
    assert "answer_cfg_bench.jinja" in warnings


def test_init_sets_the_protocol(cli, tmp_path):
    cli("init", tmp_path / "new", "--protocol", "cfg-bench")
    with open_project(tmp_path / "new") as project:
        assert (project.settings.protocol, project.settings.gate_rule) == ("cfg-bench", "implicit")


def test_reports_name_the_protocol_and_warn_of_a_run_that_another_one_asked(
    project, server, work, cli
):
    work("run", "old")
    choose_cfg_bench(project)
    server.script = reply_in_json
    work("run", "new")
    for command in (["score"], ["audit", "old", "new"]):
        text = " ".join(cli(*command).out.split())
        assert "The project's protocol is cfg-bench." in text
        assert "old was asked by the default protocol" in text
        assert "new was asked" not in text
    assert "was asked" not in cli("score", "new").out
    report = cli("score", "--json").json
    assert report["protocol"] == report["runs"]["new"]["protocol"] == "cfg-bench"
    assert report["runs"]["old"]["protocol"] == "default"


def test_a_dry_run_says_that_replies_have_no_limit(project, server, cli):
    choose_cfg_bench(project)
    assert "and any number written" in cli("run", "a", *server.options, "--dry-run").out
