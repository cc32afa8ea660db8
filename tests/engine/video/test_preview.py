import os
import shutil
from contextlib import contextmanager

import pytest

from cfgtui.engine.video import preview as previews
from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.preview import Focus, Preview
from cfgtui.engine.video.reader import VideoFile
from tests.support.clips import number_in, write_clip
from tests.support.waiting import until

JPEG = b"x" * 998 + b"\xff\xd9"


@pytest.fixture
def clip(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", 250, size=(1024, 512))
    return VideoFile(path, build_index(path), "mark")


@pytest.fixture
def cache(tmp_path):
    return FrameCache(tmp_path / "cache", 1e9)


@contextmanager
def previewing(video, cache, focus):
    preview = Preview(video, cache, focus)
    try:
        yield preview
    finally:
        preview.close(wait=True)


def test_the_frames_on_both_sides_of_the_playhead_are_made_ready(clip, cache):
    with previewing(clip, cache, Focus(130)) as preview:
        until(lambda: all(map(preview.has, range(70, 190))))
        assert [number_in(preview.picture(n)) for n in range(70, 190)] == list(range(70, 190))
        assert preview.picture(130).width < 1024


def test_a_still_frame_is_read_at_the_sources_size(clip, cache):
    with previewing(clip, cache, Focus(77, sharp=True)) as preview:
        sharp = until(lambda: preview.sharp(77))
    assert (sharp.size, number_in(sharp)) == ((1024, 512), 77)


def test_the_next_person_gets_frames_from_the_cache_without_decoding(clip, cache, tmp_path):
    with previewing(clip, cache, Focus(5, only_near=True)) as first:
        until(lambda: first.has(7))
    clip.path.unlink()
    with previewing(clip, FrameCache(tmp_path / "cache", 1e9), Focus(6)) as second:
        assert number_in(until(lambda: second.picture(6))) == 6


def test_memory_holds_only_so_many_frames(clip, cache, monkeypatch):
    monkeypatch.setattr(previews, "_KEPT", 100)
    with previewing(clip, cache, Focus(0, playing=True)) as preview:
        for playhead in range(0, 250, 10):
            preview.look_at(Focus(playhead, playing=True))
            until(lambda playhead=playhead: preview.has(playhead))
    assert 0 < sum(map(preview.has, range(250))) <= 100  # a busy machine drops some


def test_the_cache_keeps_to_its_limit_and_to_what_was_used_last(tmp_path):
    cache = FrameCache(folder := tmp_path / "cache", 100 * len(JPEG))
    for video in range(60):
        for number in range(5):
            cache.put(str(video), number, JPEG)
            assert sum(path.stat().st_size for path in folder.rglob("*.jpg")) <= 100 * len(JPEG)
        os.utime(folder / f"{video}-0", (video, video))
        cache.get("0", 0)
    assert [cache.get(video, 0) for video in ("0", "1", "59")] == [JPEG, None, JPEG]


def test_a_deleted_torn_or_unwritable_cache_is_only_a_miss(cache, tmp_path):
    cache.put("a", 0, JPEG[:-1])
    assert cache.get("a", 0) is None
    shutil.rmtree(tmp_path / "cache")
    cache.put("a", 0, JPEG)
    assert cache.get("a", 0) == JPEG
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    cache.put("a", 0, JPEG)
    assert cache.get("a", 0) is None
