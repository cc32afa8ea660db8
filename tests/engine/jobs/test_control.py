"""Pausing, cancelling, estimating and budgets, through the real engine process."""

from collections import Counter
from itertools import pairwise

import pytest

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime import control
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Caption
from cfgtui.store.evaluation import runs
from tests.support.projects import add_videos, answer, change_settings
from tests.support.server import completion, priced_model_settings, refusal
from tests.support.waiting import until


@pytest.fixture
def priced(project, server):
    """The options for a model whose every reply, of 100 input and 10 output tokens, costs $0.30."""
    change_settings(project, "# [models.smol]", priced_model_settings(server))
    return ["--model", "priced", "--frames", 1]


def start_and_answer_one(project, server, cli, priced):
    """Leave one answer stored, and the second request in flight."""
    server.hold()
    cli("run", "a", *priced, "--detach")
    server.release(1)
    until(lambda: read_results(project, "a").height == 1 and len(server.requests) == 2)


def test_a_paused_run_keeps_the_reply_in_flight_and_repeats_nothing(project, server, cli, priced):
    start_and_answer_one(project, server, cli, priced)
    (progress,) = cli("engine", "status", "--json").json["jobs"]
    assert progress["seconds_left"] == pytest.approx(3 * progress["seconds"])
    # Either video may be first, and one of them has a single question.
    assert cli("engine", "pause", "a", "--json").json["paused"] in (1, 2)
    assert "3 paused" in cli("engine", "status").out
    server.release()
    until(lambda: not control.running_engines(project))
    assert read_results(project, "a").height == len(server.requests)
    cli("engine", "resume")
    until(lambda: not control.running_engines(project))
    assert read_results(project, "a").height == 4
    assert set(Counter(request.text for request in server.requests).values()) == {1}
    assert "answer · a · " in cli("engine", "logs").out


def test_cancelled_jobs_stay_gone_until_the_run_is_asked_for_again(project, server, cli, priced):
    cli("run", "a", *priced, "--limit", 1)
    cli("run", "a", "--no-engine")
    assert cli("engine", "cancel", "--json").json == {"cancelled": 2}
    assert cli("engine", "resume", "--json").json == {"resumed": 0}
    assert (read_results(project, "a").height, control.running_engines(project)) == (1, [])
    assert cli("run", "a", "--json").json["done"] == 3


def test_every_answer_records_its_costs(project, cli, priced):
    assert "for $1.20. Path: served." in cli("run", "a", *priced).out
    for row in read_results(project, "a").iter_rows(named=True):
        assert (row["tokens"], row["cost_usd"]) == (110, pytest.approx(0.3))
        assert row["seconds"] > 0


def test_a_budget_pauses_the_run_and_a_new_one_goes_on(project, server, cli, priced):
    add_videos(project, 6)
    stopped = cli("run", "a", *priced, "--budget", 0.1, "--json", status=1)
    assert "budget of $0.1 is spent" in stopped.err
    until(lambda: not control.running_engines(project))
    request_count = len(server.requests)
    cli("engine", "resume")
    until(lambda: not control.running_engines(project))
    assert len(server.requests) == request_count == read_results(project, "a").height
    cli("run", "a", "--budget", 50)
    assert read_results(project, "a").height == len(server.requests) == 28


def test_a_budget_that_cannot_be_kept_says_why(project, server, cli, priced):
    assert "needs a price" in cli("run", "a", *server.options, "--budget", 1, status=2).err
    add_videos(project, 6)
    server.script = lambda request: completion("A", usage=None)
    assert "reports no usage" in cli("run", "a", *priced, "--budget", 1, status=1).err


def test_a_dry_run_estimates_and_changes_nothing(project, server, cli, priced):
    command = ["run", "a", *priced, "--max-tokens", 10]
    dry_run = [*command, "--dry-run", "--json"]
    (estimate,) = cli(*dry_run).json["estimates"]
    assert (estimate["results"], estimate["videos"], estimate["most_output_tokens"]) == (4, 2, 40)
    lowest, highest = estimate["usd"]
    assert (lowest, highest - lowest) == pytest.approx((estimate["input_tokens"] * 0.002, 0.4))
    assert (server.requests, runs.list_all(project.db)) == ([], [])
    cli(*command, "--limit", 1)
    assert cli(*dry_run).json["estimates"][0]["measured_usd"] == pytest.approx(0.9)


def test_repeats_are_runs_of_one_system_with_their_own_seeds(project, server, cli, priced):
    cli("run", "a", *priced, "--repeats", 3, "--limit", 1, "--temperature", 1)
    assert [(run.name, run.system) for run in runs.list_all(project.db)] == [
        ("a", "a"),
        ("a-2", "a"),
        ("a-3", "a"),
    ]
    assert len({request.body["seed"] for request in server.requests}) == 3


def test_a_videos_requests_are_adjacent_and_share_their_frames(project, server, cli, priced):
    cli("run", "a", *priced)
    frame_parts = [request.parts[:-1] for request in server.requests]
    changes = sum(before != after for before, after in pairwise(frame_parts))
    assert (len(frame_parts), changes) == (4, 1)


def test_a_failed_run_can_be_cancelled_and_warns_of_the_settings_it_keeps(project, server, cli):
    server.script = lambda request: refusal(404, "no such model")
    cli("run", "a", *server.options, "--limit", 1, "--max-tokens", 16, status=1)
    assert "1 failed" in cli("engine", "status").out
    cli("engine", "cancel")
    assert "failed" not in cli("engine", "status").out
    assert "keeps max tokens 16" in cli("run", "a", "--no-engine").err


def test_judging_by_an_uncorrected_draft_of_a_caption_is_warned_of(project, server, cli):
    answer(project, "a", "open")
    judging = ("judge", "a", *server.options, "--no-engine")
    assert cli(*judging).err == ""
    caption = items.caption_of(project.db, 1)
    items.revise(project.db, caption.id, Caption("I cut."), Author(Source.MODEL, "drafter"))
    assert "uncorrected drafts: 1" in cli(*judging).err
