import krippendorff
import numpy as np
import pytest

from cfgtui.engine.analysis.agreement import measure_agreement
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import BlindPass, Decision
from tests.support.projects import FIRST, SECOND, THIRD, change_settings, decide, edit
from tests.support.sessions import open_session

PEOPLE = ["p", "q", "r", "s"]
TASKS = ["A", "B"]


def ratings(seed, items=240, noise=0.25):
    """A row for each person and a column for each item, with NaN where they made no pass."""
    random = np.random.default_rng(seed)
    truth = random.integers(0, 5, items)
    shape = (len(PEOPLE), items)
    choices = np.where(random.random(shape) < noise, random.integers(0, 5, shape), truth)
    return np.where(random.random(shape) < 0.4, np.nan, choices)


def measure(table, video_size=4):
    """Measure agreement on a table of `ratings`. A rating is a pick, and any but 0 approves."""
    passes = [
        BlindPass(
            revision_id=item,
            video_id=item // video_size,
            task=TASKS[item % 2],
            person=PEOPLE[row],
            approved=value > 0,
            position=int(value),
            sampled=True,
        )
        for (row, item), value in np.ndenumerate(table)
        if not np.isnan(value)
    ]
    return measure_agreement(passes, {name: [1, None, 2, 9] for name in PEOPLE})


def reference_alpha(table):
    return pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"), abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_alpha_equals_the_krippendorff_package_overall_by_task_and_by_person(seed):
    table = ratings(seed)
    report = measure(table)
    assert report.choices.alpha == reference_alpha(table)
    assert report.verdicts.alpha == reference_alpha(np.sign(table))
    assert report.tasks["B"].choices.alpha == reference_alpha(table[:, 1::2])
    assert report.people["q"].choices.alpha == reference_alpha(table[:, ~np.isnan(table[1])])
    assert (report.people["q"].verdicts_given, report.people["q"].median_seconds) == (4, 2)


def test_the_interval_is_that_of_a_plain_bootstrap_over_videos():
    table = np.repeat(ratings(0, items=40), 4, axis=1)
    random = np.random.default_rng(1)
    videos = [part for part in np.hsplit(table, 40) if (~np.isnan(part[:, 0])).sum() > 1]
    draws = [
        krippendorff.alpha(np.hstack([videos[n] for n in picks]), level_of_measurement="nominal")
        for picks in random.integers(0, len(videos), (1500, len(videos)))
    ]
    low, high = measure(table).choices.ci
    assert [low, high] == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=0.02)
    unclustered = measure(table, video_size=1).choices.ci
    assert high - low > 1.7 * np.ptp(unclustered)


def test_alpha_is_undefined_and_not_one_when_every_pass_says_the_same():
    report = measure(np.ones((2, 8)))
    assert (report.verdicts.agreed, report.verdicts.alpha, report.verdicts.ci) == (1, None, None)
    assert any("undefined" in note for note in report.notes)


def test_only_first_blind_passes_on_one_revision_count(project, cli):
    change_settings(project, "overlap = 0.1", "overlap = 0")
    decide(project, "closed", FIRST)
    assert "No item has two blind passes" in cli("agreement").out

    def verify(person, key, decision):
        session = open_session(project, person, Queue.VERIFY, key=key)
        session.pick(1 if decision is Decision.APPROVE else 2)
        session.object_to(session.cursor.current.question, decision, "why")
        session.video_claim.release()
        return session

    verify(SECOND, "closed", Decision.REJECT)
    # The third person takes back their verdict and sides with the second, which must not count.
    third_session = verify(THIRD, "closed", Decision.APPROVE)
    third_session.undo()
    third_session.object_to(third_session.cursor.current.question, Decision.REJECT, "")
    third_session.video_claim.release()
    verify(SECOND, "open", Decision.APPROVE)
    edit(project, "open", answer="To fill.")
    verify(THIRD, "open", Decision.APPROVE)

    report = cli("agreement", "--json").json
    for name in ("choices", "verdicts"):
        assert (report[name]["items"], report[name]["agreed"]) == (1, 0)
    assert list(report["tasks"]) == ["FAU"]
    assert report["people"]["first"]["verdicts"]["items"] == 0
    assert "with third" in cli("agreement").out
    assert cli("agreement", "--sample", "--json").json["verdicts"]["items"] == 0
