"""An upgrade makes stale the answers on videos that were shown wrongly, and no others."""

import shutil
import struct
from pathlib import Path

import pytest

from cfgtui.engine import open_project
from cfgtui.engine.annotation.easy_questions import record_probe
from cfgtui.engine.video import sampling
from cfgtui.engine.video.index import build_index, fingerprint
from cfgtui.engine.video.locating import open_file
from cfgtui.store.dataset.probes import Ablation, Probe
from cfgtui.store.evaluation import stored_results
from tests.released.saved_projects import FORMATS, query, restore
from tests.support.projects import answer, edit, item, result

SAMPLES = Path(__file__).with_name("samples")
STATUSES = "SELECT answer_id, status FROM results"


@pytest.fixture
def old_project(tmp_path, server):
    """A function that makes a project of an old format, whose first video is the given sample."""

    def make(sample, format_number="2"):
        folder = restore(FORMATS / format_number, tmp_path / "old", server)
        for video_id, name, source in ((1, "pour", sample), (2, "stack", "bt709.mp4")):
            path = Path(shutil.copy(SAMPLES / source, folder / "videos" / f"{name}.mp4"))
            ((old,),) = query(folder, f"SELECT fingerprint FROM videos WHERE id = {video_id}")
            new = fingerprint(path)
            index = build_index(path)
            times = b"".join(struct.pack("<d", time) for time in index.times).hex()
            for sql in (
                f"UPDATE videos SET fingerprint = '{new}' WHERE id = {video_id}",
                f"UPDATE answers SET basis = replace(basis, '{old}', '{new}')",
                f"""REPLACE INTO frame_indexes
                VALUES ({video_id}, {index.width}, {index.height}, 1, 1, x'{times}')""",
            ):
                query(folder, sql)
        return folder

    return make


def answers_given_the_first_video(folder):
    rows = query(
        folder,
        """SELECT answer_id FROM results JOIN answers ON answers.id = answer_id
        WHERE video_id = 1 AND basis LIKE '%:%:'""",
    )
    assert rows
    return [answer_id for (answer_id,) in rows]


@pytest.mark.parametrize(
    ("sample", "format_number"),
    [("mirrored.mp4", "1"), ("hlg.mp4", "2"), ("pq.mp4", "1"), ("bt2020.mp4", "2")],
)
def test_only_answers_that_were_given_a_wrong_picture_go_stale(
    old_project, caplog, sample, format_number
):
    folder = old_project(sample, format_number)
    before = dict(query(folder, STATUSES))
    affected = answers_given_the_first_video(folder)
    assert "stale" not in {before[answer_id] for answer_id in affected}
    with open_project(folder) as project:
        assert dict(query(folder, STATUSES)) == before | dict.fromkeys(affected, "stale")
        assert stored_results.count_inconsistent(project.db) == 0
        assert [open_file(project, video).index.plain for video in (1, 2)] == [False, True]
        answer(project, "a", "closed", choice="Both hands.")
    assert "showed wrongly: 1, such as 'pour.mp4'" in caplog.text
    assert query(folder, "SELECT id FROM videos WHERE tags LIKE '%video_corrected%'") == [(1,)]
    assert f"now stale: {len(affected)}." in caplog.text

    caplog.clear()
    with open_project(folder) as project:
        assert result(project, "a", "closed").status == "scored"
    assert caplog.text == ""


def test_answers_on_ordinary_videos_stay_fresh(old_project):
    folder = old_project("full-range.mp4")
    before = query(folder, STATUSES)
    open_project(folder).close()
    assert query(folder, STATUSES) == before
    assert query(folder, "SELECT * FROM unchecked_videos") == []


def test_a_file_that_was_missing_at_the_upgrade_is_checked_when_it_is_back(old_project):
    folder = old_project("hlg.mp4")
    (folder / "videos").rename(folder / "unmounted")
    with open_project(folder) as project:
        (folder / "unmounted").rename(folder / "videos")
        (picture,) = sampling.decode_frames(open_file(project, 1), [0], 10**6)
        assert picture.getpixel((16, 48)) == pytest.approx((200, 40, 40), abs=10)
        answer(project, "a", "closed", choice="Both hands.")
    with open_project(folder) as project:
        assert result(project, "a", "closed").status == "scored"
        assert result(project, "a", "gated").status == "stale"


def test_a_question_that_was_filtered_on_a_wrong_frame_is_a_draft_again(old_project, caplog):
    folder = old_project("mirrored.mp4")
    (folder / "videos").rename(folder / "unmounted")
    with open_project(folder) as project:
        edit(project, "open", text="Which way do you tilt the jug?")
        draft = item(project, "open")
        probe = Probe(draft.revision_id, Ablation.SINGLE_FRAME, "model", ("Left.",), easy=True)
        record_probe(project.db, draft, probe)
        assert item(project, "open").state == "filtered"
    (folder / "unmounted").rename(folder / "videos")
    with open_project(folder) as project:
        assert item(project, "open").state == "draft"
    assert "are drafts again: 1." in caplog.text


def test_a_release_keeps_its_figures(old_project, cli, tmp_path):
    folder = old_project("hlg.mp4")
    release = shutil.copytree(
        shutil.copytree(folder, tmp_path / "copy"), folder / "releases" / "v1"
    )
    before = query(release, STATUSES)
    frozen = cli("score", "--at", "v1", "--json", "--project", folder).json
    assert cli("score", "--json", "--project", release).json["runs"] == frozen["runs"]
    assert query(release, STATUSES) == before != query(folder, STATUSES)
