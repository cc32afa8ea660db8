from cfgtui import sample_data
from cfgtui.engine import read_results
from cfgtui.engine.annotation import checks
from cfgtui.engine.services.demo import RECORDED_RUNS, make_demo
from cfgtui.engine.video.library import open_file
from cfgtui.store.dataset import items, videos


def test_the_sample_is_small_complete_and_labelled_as_model_written(tmp_path):
    assert sum(clip.stat().st_size for clip in sample_data.FOLDER.glob("clips/*")) < 5e6
    with make_demo(tmp_path / "demo") as project:
        lengths = [open_file(project, each).index.seconds for each in videos.all_ids(project.db)]
        questions, captions = items.questions(project.db), items.captions(project.db)
        runs = [read_results(project, name) for name in RECORDED_RUNS]
    assert len(lengths) == len(captions) == 6
    assert all(5 <= seconds <= 12 for seconds in lengths)
    assert {question.content.task for question in questions} == set(project.settings.tasks)
    assert not [warning for question in questions for warning in checks.warnings(question.content)]
    assert {(i.author.source, i.state) for i in [*questions, *captions]} == {("model", "draft")}
    assert [run["status"].to_list() for run in runs] == [["scored"] * len(questions)] * 2
