"""Submitting requests from Python, and waiting for them."""

from functools import partial

import pytest

from cfgtui.engine import UserError, open_project, read_results
from cfgtui.engine.services import engine_control
from cfgtui.engine.services.requests import (
    DraftCaptionsRequest,
    DraftQuestionsRequest,
    FilterRequest,
    FinetuneRequest,
    JudgeRequest,
    RunRequest,
    SynthesisRequest,
)
from cfgtui.engine.services.submission import IncompleteWorkError, estimate, poll, submit, wait
from cfgtui.store.evaluation import runs
from cfgtui.store.job_queue import jobs
from tests.support.projects import add_videos, change_settings
from tests.support.server import refusal


@pytest.fixture
def served(server):
    return {"model": "openai:scripted", "base_url": server.url}


@pytest.fixture
def run_request(served):
    return RunRequest(name="base", frames=1, **served)


def test_a_run_is_answered_and_judged_and_leaves_nothing_to_resume(project, served, run_request):
    outcome = wait(project, submit(project, run_request))
    assert (outcome.complete, outcome.done, outcome.failed, outcome.unfinished) == (True, 4, 0, 0)
    assert wait(project, submit(project, JudgeRequest(runs="base", **served))).done == 3
    assert set(read_results(project, "base")["status"]) == {"scored"}

    resumed = submit(project, RunRequest(name="base"))
    assert resumed.queued == 0
    assert wait(project, resumed).complete


def test_failed_work_raises_unless_the_caller_opts_out(project, server, run_request):
    def refuse_the_closed_question(request):
        return refusal(400, "too long") if "Which hand" in request.text else "Hm."

    server.script = refuse_the_closed_question
    submission = submit(project, run_request)
    with pytest.raises(IncompleteWorkError, match=r"3 done, 1 failed.*too long") as raised:
        wait(project, submission)
    assert (raised.value.outcome.complete, raised.value.outcome.failed) == (False, 1)

    outcome = wait(project, submission, check=False)
    assert (outcome.complete, outcome.done, outcome.failed) == (False, 3, 1)


@pytest.mark.parametrize(
    "action", [engine_control.stop, engine_control.pause, engine_control.cancel]
)
def test_queued_paused_or_cancelled_work_is_incomplete(project, run_request, action):
    submission = submit(project, run_request, start_engine=False)
    action(project)
    with pytest.raises(IncompleteWorkError, match="0 done, 0 failed, 4 unfinished"):
        wait(project, submission)
    assert not poll(project, submission).complete


def test_a_spent_budget_leaves_the_work_incomplete_and_says_why(project, server):
    table = f"""[models.priced]
backend = "openai"
id = "scripted"
base_url = "{server.url}"
concurrency = 1
usd_per_million_tokens = [2000, 10000]
"""
    change_settings(project, "# [models.smol]", table)
    add_videos(project, 6)
    with open_project(project.folder) as reopened:
        request = RunRequest(name="base", model="priced", frames=1, budget=0.1)
        with pytest.raises(IncompleteWorkError, match=r"budget of \$0.1 is spent") as raised:
            wait(reopened, submit(reopened, request))
    assert raised.value.outcome.unfinished > 0


def test_jobs_that_are_gone_are_not_taken_for_done(project, run_request):
    submission = submit(project, run_request, start_engine=False)
    jobs.delete_all(project.db)
    with pytest.raises(UserError, match="outcome is unknown"):
        wait(project, submission, check=False)


def test_a_filters_tally_counts_only_what_it_set_aside(project, served):
    first = wait(project, submit(project, FilterRequest(videos="pour", only="blind", **served)))
    second = wait(project, submit(project, FilterRequest(videos=[2], only="blind", **served)))
    assert (first.tallies, second.tallies) == ({"filtered": 2}, {"filtered": 1})


def test_an_estimate_queues_nothing_and_calls_no_model(project, server, run_request):
    (work,) = estimate(project, run_request)
    assert (work.results, work.videos) == (4, 2)
    assert server.requests == runs.list_all(project.db) == engine_control.my_progress(project) == []


def test_fine_tuning_has_no_estimate(project):
    with pytest.raises(UserError, match="cannot be estimated"):
        estimate(project, FinetuneRequest(name="t", model="hf:any"))


@pytest.mark.parametrize(
    ("make_request", "complaint"),
    [
        (partial(RunRequest, name="a", limit=-1), "limit must be at least 1, not -1"),
        (partial(RunRequest, name="a", repeats=0), "repeats must be at least 1"),
        (partial(RunRequest, name="a", max_turns=-1), "max_turns must be at least 0"),
        (partial(RunRequest, name="a", tools="all"), "tools must be static or dynamic"),
        (partial(JudgeRequest, runs=[]), "Name a run"),
        (partial(JudgeRequest, runs=["nope"]), "no run named 'nope'"),
        (partial(DraftCaptionsRequest, videos=[]), "list of videos is empty"),
        (partial(DraftCaptionsRequest, videos=[99]), "no video with the id 99"),
        (partial(DraftQuestionsRequest, per_video=0), "per_video must be at least 1"),
        (partial(FilterRequest, only="deaf"), "only must be blind or single-frame"),
        (partial(SynthesisRequest, questions=0), "questions must be at least 1"),
        (partial(FinetuneRequest, name="t", seeds=0), "seeds must be at least 1"),
    ],
)
def test_a_bad_request_is_refused_and_queues_nothing(project, served, make_request, complaint):
    with pytest.raises(UserError, match=complaint):
        submit(project, make_request(**served), start_engine=False)
    assert engine_control.my_progress(project) == []
