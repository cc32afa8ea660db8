from cfgtui import sample_data
from cfgtui.engine import read_results
from cfgtui.engine.annotation import checks
from cfgtui.engine.services.demo import RECORDED_RUNS, make_demo
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import items, videos


def test_the_sample_is_small_complete_and_labelled_as_model_written(tmp_path):
    assert sum(clip.stat().st_size for clip in sample_data.FOLDER.glob("clips/*")) < 5e6
    with make_demo(tmp_path / "demo") as project:
        video_ids = videos.all_ids(project.db)
        durations = [open_file(project, video_id).index.seconds for video_id in video_ids]
        questions = items.questions(project.db)
        captions = items.captions(project.db)
        runs = [read_results(project, name) for name in RECORDED_RUNS]

    assert len(durations) == len(captions) == 6
    assert all(5 <= seconds <= 12 for seconds in durations)
    assert {question.content.task for question in questions} == set(project.settings.tasks)
    for question in questions:
        assert not list(checks.warnings(question.content))
    for item in [*questions, *captions]:
        assert (item.author.source, item.state) == ("model", "draft")
    assert len(runs) == 2
    for run in runs:
        assert run["status"].to_list() == ["scored"] * len(questions)
