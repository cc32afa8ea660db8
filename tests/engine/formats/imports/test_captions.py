import json

import pytest

from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Caption
from tests.support.projects import CAPTIONS, FIRST, write_json


def test_a_corrected_caption_stands_and_the_difference_is_reported(project, cli):
    items.revise(project.db, items.caption_of(project.db, 1).id, Caption("I pour."), FIRST)
    output = cli("import", "captions", project.folder / "captions.json").out
    assert "stay as people left them: pour.mp4." in output
    assert items.caption_of(project.db, 1).content.text == "I pour."


@pytest.mark.parametrize(
    ("bad_row", "cause"),
    [({"caption": "Again."}, "already has a caption"), ({"caption": ""}, "it is empty")],
)
def test_a_bad_caption_is_named_and_none_is_imported(empty_project, cli, tmp_path, bad_row, cause):
    path = write_json(tmp_path / "in.json", [CAPTIONS[0], CAPTIONS[0] | bad_row, CAPTIONS[1]])
    error = cli("import", "captions", path, status=2).err
    assert "in.json, item 2" in error
    assert cause in error
    assert (
        items.captions(empty_project.db),
        empty_project.db.value("SELECT count(*) FROM videos"),
    ) == ([], 0)


def test_captions_are_read_in_each_of_cfg_benchs_spellings(empty_project, tmp_path, cli):
    rows = [
        {"video_name": "a.mp4", "caption": "One."},
        {"video_path": "/data/b.mp4", "caption_en": "Two."},
        {"path": "c.mp4", "annotations": {"caption": "Three."}},
    ]
    (tmp_path / "caption.json").write_text("\n".join(map(json.dumps, rows)))
    cli("import", "captions", "caption.json")
    assert [caption.content.text for caption in items.captions(empty_project.db)] == [
        "One.",
        "Two.",
        "Three.",
    ]
