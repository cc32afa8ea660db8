import wave

import pytest

from cfgtui.engine import UserError
from cfgtui.engine.video import sampling
from cfgtui.engine.video.library import import_videos
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset import videos
from cfgtui.store.evaluation.results import ResultStatus
from tests.support.clips import number_in, write_clip
from tests.support.projects import QUESTIONS, answer, item, result, write_json
from tests.support.sessions import open_session


def video_names(project):
    return [video.name for video in videos.list_all(project.db)]


def test_importing_twice_changes_nothing(project):
    report = import_videos(project, [project.folder / "videos"])
    assert (report.added, report.unchanged, video_names(project)) == (
        0,
        2,
        ["pour.mp4", "stack.mp4"],
    )


def test_an_unreadable_file_is_reported_and_other_files_are_imported(empty_project, tmp_path, cli):
    write_clip(tmp_path / "clips" / "good.mp4")
    (tmp_path / "clips" / "empty.mp4").touch()
    assert "empty.mp4" in cli("import", "videos", "clips", status=1).err
    assert video_names(empty_project) == ["good.mp4"]


@pytest.mark.parametrize("message", ["cannot be read as video", "has no video stream"])
def test_an_empty_or_audio_only_file_is_reported_and_its_questions_stay_usable(
    empty_project, tmp_path, cli, message
):
    cli("import", "qa", write_json(tmp_path / "qa.json", QUESTIONS[:1]))
    (tmp_path / "pour.mp4").touch()
    if "stream" in message:
        with wave.open("pour.mp4", "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(1600))
    assert f"pour.mp4 {message}" in cli("import", "videos", "pour.mp4", status=2).err
    open_session(empty_project).approve()
    assert item(empty_project, "closed").state == "awaiting"


@pytest.mark.parametrize("name", ["-x.mp4", "a 'b' [c].mp4", "concat:a.mp4"])
def test_special_characters_in_a_file_name_have_no_effect(empty_project, tmp_path, name):
    import_videos(empty_project, [write_clip(tmp_path / name)])
    assert (video_names(empty_project), len(open_file(empty_project, 1).index)) == ([name], 40)


def test_the_same_base_name_in_two_folders_is_never_mixed_up(empty_project, tmp_path, cli):
    left = write_clip(tmp_path / "l" / "pour.mp4", first=0)
    right = write_clip(tmp_path / "r" / "pour.mp4", first=100)
    import_videos(empty_project, [left, right])
    assert video_names(empty_project) == ["l/pour.mp4", "r/pour.mp4"]
    refused = cli("import", "qa", write_json(tmp_path / "qa.json", QUESTIONS[:1]), status=2)
    assert "l/pour.mp4 or r/pour.mp4" in refused.err
    write_json(tmp_path / "qa.json", [QUESTIONS[0] | {"video_name": "r/pour.mp4"}])
    cli("import", "qa", "qa.json")
    assert item(empty_project, "closed").video_id == 2
    files = [open_file(empty_project, video) for video in (1, 2)]
    assert [number_in(*sampling.decode_frames(file, [0], 10**6)) for file in files] == [0, 100]
    assert files[0].fingerprint != files[1].fingerprint  # The frame cache is keyed by them.


def test_a_moved_file_is_reported_and_then_relinked(project, tmp_path):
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
    assert result(project, "a", "closed").status is ResultStatus.STALE
