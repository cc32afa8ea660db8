import shutil
from itertools import permutations
from pathlib import Path

import pytest

from cfgtui.engine import ImportQuestionsRequest, import_questions
from cfgtui.engine.video.library import import_videos
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.names import find_videos
from cfgtui.store.dataset import items, videos
from tests.support.clips import write_clip
from tests.support.projects import item, write_json

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "v.mp4", 2)


@pytest.fixture
def place(clip, tmp_path):
    def copy_clip(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(clip, tmp_path / name))

    return copy_clip


def ask_about(project, *names):
    rows = [{"id": name, "video": name, "question": "Why?", "answer": "So."} for name in names]
    return import_questions(project, ImportQuestionsRequest(paths=write_json(Path("q.json"), rows)))


def file_of(project, key):
    return open_file(project, item(project, key).video_id).path


STEPS = ["kitchen", "garden", "kitchen.json", "garden.json"]
# The orders that start with the garden mirror these.
ORDERS = [order for order in permutations(STEPS) if order[0].startswith("kitchen")]
ORDERS += permutations(["kitchen", "garden", "garden.json"])


@pytest.mark.parametrize("on_disk_from_the_start", [True, False])
@pytest.mark.parametrize("order", ORDERS, ids=" ".join)
def test_a_question_gets_its_own_folders_video_in_every_order(
    empty_project, place, tmp_path, order, on_disk_from_the_start
):
    if on_disk_from_the_start:
        place("kitchen/v1.mp4"), place("garden/v1.mp4")
    for step in order:
        name = f"{step.removesuffix('.json')}/v1.mp4"
        if step.endswith(".json"):
            ask_about(empty_project, name)
        else:
            import_videos(empty_project, [place(name)])
    for question in items.questions(empty_project.db):
        assert file_of(empty_project, question.key) == tmp_path / question.key
        assert ask_about(empty_project, question.key).unchanged == 1
    assert {video.name: video.path_at_import for video in videos.list_all(empty_project.db)} == {
        name: str(tmp_path / name) for name in ("kitchen/v1.mp4", "garden/v1.mp4")
    }


def test_a_video_that_is_on_disk_elsewhere_is_waited_for(empty_project, place):
    place("garden/v1.mp4")
    import_videos(empty_project, [place("kitchen/v1.mp4")])
    assert ask_about(empty_project, "garden/v1.mp4").missing_videos == ["garden/v1.mp4"]


@pytest.mark.parametrize("files_first", [True, False])
def test_a_path_from_another_machine_takes_the_file_with_a_warning(
    empty_project, place, files_first
):
    name, file = "/mnt/lab/v1.mp4", place("clips/v1.mp4")
    steps = [lambda: ask_about(empty_project, name), lambda: import_videos(empty_project, [file])]
    reports = [step() for step in (steps[::-1] if files_first else steps)]
    assert file_of(empty_project, name) == file
    (warning,) = reports[1].warnings
    assert name in warning
    assert str(file) in warning


def test_a_video_with_earlier_questions_keeps_its_file(empty_project, place):
    kitchen = place("kitchen/v1.mp4")
    import_videos(empty_project, [kitchen])
    ask_about(empty_project, "v1.mp4")
    assert ask_about(empty_project, "garden/v1.mp4").warnings
    import_videos(empty_project, [place("garden/v1.mp4")])
    assert file_of(empty_project, "v1.mp4") == kitchen


def test_a_bare_name_among_many_namesakes_is_refused_briefly(empty_project, cli):
    ask_about(empty_project, *(f"episode{number}/wrist.mp4" for number in range(50)))
    write_json(Path("c.json"), [{"video": "wrist", "caption": "I pour."}])
    assert "or 45 more. Give its folder too" in cli("import", "captions", "c.json", status=2).err


@pytest.mark.parametrize("spellings", list(permutations([COMPOSED, DECOMPOSED])))
def test_both_spellings_of_an_accent_are_one_video(empty_project, place, spellings):
    file = place(f"{spellings[0]}.mp4")
    ask_about(empty_project, spellings[1])
    import_videos(empty_project, [file])
    assert ask_about(empty_project, spellings[0]).unchanged == 1
    (video,) = videos.list_all(empty_project.db)
    assert (video.name, video.path_at_import) == (f"{COMPOSED}.mp4", str(file))
    assert find_videos(empty_project.db, [DECOMPOSED]) == [video]
