import random

import pytest

from cfgtui.engine import audit
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.results.live import LiveResults
from cfgtui.engine.review import blind_sample
from cfgtui.engine.review.comparison import ComparisonRequest, compare, full_audit, possible_costs
from cfgtui.store.evaluation import gradings
from tests.support.projects import write_json


@pytest.fixture
def two_runs(empty_project, tmp_path):
    """A project with the runs "a" and "b", which have random scores on the same 400 questions."""
    rng = random.Random(0)
    for name in "ab":
        rows = [
            {
                "question_key": f"q{n}",
                "video_name": f"v{n % 40}",
                "task_type": ("FI", "GI")[n % 2],
                "question": "Why?",
                "reference": "So.",
                "reply": "Thus.",
                "depth": n % 3,
                "score": rng.randrange(11),
                "tokens": rng.randrange(9),
                "turns": n % 5,
            }
            for n in range(400)
        ]
        import_run(empty_project, write_json(tmp_path / f"{name}.json", rows), name)
    return empty_project


@pytest.mark.parametrize("cost", [None, "turns", "depth"])
def test_the_live_overview_gives_the_figures_of_the_full_audit(two_runs, cost):
    request = ComparisonRequest(("a", "b"), cost)
    live = compare(LiveResults(two_runs), request).counts.with_intervals()
    full = audit(two_runs, "a", "b", cost=cost)
    assert full_audit(two_runs, request) == full
    assert (live.cost_axis, live.mcnemar.p) == (cost or "tokens", full.mcnemar.p)
    assert live.accuracy.ci == pytest.approx(full.accuracy.ci)
    assert [(g.n, g.fixed) for g in live.groups] == [(g.n, g.fixed) for g in full.groups]
    assert live.costs[live.cost_axis].change == full.costs[live.cost_axis].change


def test_costs_that_the_live_counts_do_not_hold_can_be_chosen(two_runs):
    assert possible_costs(two_runs, ComparisonRequest(("a", "b"))) == [
        "turns",
        "tokens",
        "depth",
    ]


def test_a_large_blind_sample_is_drawn_from_a_fair_part_of_the_answers(two_runs, monkeypatch):
    all_answers = gradings.markable_answers(two_runs.db, [1, 2])
    monkeypatch.setattr(blind_sample, "_MIN_POOL_SIZE", 50)
    part = blind_sample._load_candidates(two_runs.db, [1, 2])
    assert set(part) < set(all_answers)
    assert len(part) == pytest.approx(len(all_answers) / 8, rel=0.1)
    assert sum(task == "FI" for _, task, _ in part) == pytest.approx(len(part) / 2, rel=0.1)
