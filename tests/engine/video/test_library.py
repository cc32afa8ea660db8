import pytest

from cfgtui.engine import UserError
from cfgtui.engine.video.library import import_videos, open_file
from cfgtui.store import videos
from cfgtui.store.results import Status
from tests.support.clips import write_clip
from tests.support.projects import QUESTIONS, answer, item, result, write_json


def names(project):
    return [video.name for video in videos.every(project.db)]


def test_importing_twice_changes_nothing(project):
    report = import_videos(project, [project.folder / "videos"])
    assert (report.added, report.unchanged, names(project)) == (0, 2, ["pour.mp4", "stack.mp4"])


def test_an_unreadable_file_is_named_and_the_rest_go_on(empty, tmp_path, cli):
    write_clip(tmp_path / "clips" / "good.mp4")
    (tmp_path / "clips" / "void.mp4").touch()
    assert "void.mp4" in cli("import", "videos", "clips", status=1).err
    assert names(empty) == ["good.mp4"]


@pytest.mark.parametrize("name", ["-x.mp4", "a 'b' [c].mp4", "concat:a.mp4"])
def test_an_awkward_name_is_just_a_name(empty, tmp_path, name):
    import_videos(empty, [write_clip(tmp_path / name)])
    assert (names(empty), len(open_file(empty, 1).index)) == ([name], 40)


def test_the_same_base_name_in_two_folders_is_never_mixed_up(empty, tmp_path, cli):
    import_videos(empty, [write_clip(tmp_path / side / "pour.mp4") for side in ("l", "r")])
    assert names(empty) == ["l/pour.mp4", "r/pour.mp4"]
    refused = cli("import", "qa", write_json(tmp_path / "qa.json", QUESTIONS[:1]), status=2)
    assert "l/pour.mp4 or r/pour.mp4" in refused.err
    write_json(tmp_path / "qa.json", [QUESTIONS[0] | {"video_name": "r/pour.mp4"}])
    cli("import", "qa", "qa.json")
    assert item(empty, "closed").video_id == 2


def test_a_moved_file_is_named_and_then_relinked(project, tmp_path):
    (project.folder / "videos" / "pour.mp4").rename(tmp_path / "pour.mp4")
    project.db.execute("UPDATE videos SET found_at = '/gone/pour.mp4' WHERE id = 1")
    with pytest.raises(UserError, match=r"pour\.mp4 is no longer at"):
        open_file(project, 1)
    assert import_videos(project, [tmp_path / "pour.mp4"]).moved == 1
    assert open_file(project, 1).path == tmp_path / "pour.mp4"


def test_a_replaced_file_is_noticed_and_makes_its_answers_stale(project):
    answer(project, "a", "closed", choice="Both hands.")
    path = write_clip(project.folder / "videos" / "pour.mp4", 20)
    with pytest.raises(UserError, match="has changed since"):
        open_file(project, 1)
    assert import_videos(project, [path]).replaced == 1
    assert result(project, "a", "closed").status is Status.STALE
