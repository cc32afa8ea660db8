from cfgtui.engine import score
from tests.support.projects import FIRST, SECOND, answer, decide


def test_mean_costs_are_over_the_same_questions_as_the_score(project):
    answer(project, "a", "open", tokens=100, correctness=7, detailedness=7)
    answer(project, "a", "closed", tokens=300, choice="My left hand.")
    answer(project, "a", "other", tokens=9000)  # not judged yet
    for person in (FIRST, SECOND):
        decide(project, "closed", person)
    everything, verified = score(project, "a"), score(project, "a", verified=True)
    assert (everything.n, everything.costs) == (2, {"tokens": 200})
    assert (verified.n, verified.costs) == (1, {"tokens": 300})
