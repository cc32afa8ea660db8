from cfgtui.engine import read_results
from cfgtui.engine.results.live import LiveResults
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Caption
from cfgtui.store.evaluation import answers, runs
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import FIRST, answer, decide, edit, judge


def test_results_that_are_kept_up_to_date_equal_those_read_anew(project):
    answer(project, "a", "open", correctness=7, detailedness=7)
    db = project.db
    live = LiveResults(project)
    run = runs.get(project.db, "a")
    columns = ["question_key", "status", "correct", "score", "question_state", "tags"]
    before = live.read(run, columns).sort("question_key")
    for change in (
        lambda: answer(project, "a", "other"),
        lambda: judge(project, "a", "other", correctness=1, detailedness=1),
        lambda: items.revise(db, items.caption_of(db, 1).id, Caption("I spill."), FIRST),
        lambda: edit(project, "other", text="What for?"),
        lambda: decide(project, "other", FIRST, Decision.REJECT),
        lambda: videos.add_tags(db, 1, {"room": "kitchen"}),
        lambda: runs.hold_out(db, run.id, "trained on", video_ids=[1]),
        lambda: answers.supersede(db, run.id, "other"),
    ):
        change()
        after = live.read(run, columns).sort("question_key")
        assert after.rows() == read_results(project, "a").select(after.columns).rows()
        assert after.rows() != before.rows()
        before = after
