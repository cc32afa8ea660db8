import os
import shutil
from contextlib import contextmanager

import pytest

from cfgtui.engine.video import preview as preview_module
from cfgtui.engine.video.cache import FrameCache
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.preview import FrameRequest, Preview
from cfgtui.engine.video.video_file import VideoFile
from tests.support.clips import number_in, write_clip
from tests.support.waiting import until

JPEG = b"x" * 998 + b"\xff\xd9"  # The cache checks only for the marker that ends a JPEG.


@pytest.fixture(scope="module")
def _clip_file(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("preview") / "clip.mp4", 250, size=(1024, 512))


@pytest.fixture
def clip(_clip_file, tmp_path):
    path = shutil.copy(_clip_file, tmp_path / "clip.mp4")
    return VideoFile(path, build_index(path), "fingerprint")


@pytest.fixture
def cache(tmp_path):
    return FrameCache(tmp_path / "cache", 1e9)


@contextmanager
def open_preview(video, cache, request):
    preview = Preview(video, cache, request)
    try:
        yield preview
    finally:
        preview.close(wait=True)


def test_the_frames_on_both_sides_of_the_playhead_are_made_ready(clip, cache):
    with open_preview(clip, cache, FrameRequest(130)) as preview:
        until(lambda: all(map(preview.is_ready, range(70, 190))))
        assert [number_in(preview.picture(n)) for n in range(70, 190)] == list(range(70, 190))
        assert preview.picture(130).width < 1024


def test_a_still_frame_is_read_at_the_sources_size(clip, cache):
    with open_preview(clip, cache, FrameRequest(77, full_size=True)) as preview:
        picture = until(lambda: preview.full_size_picture(77))
    assert (picture.size, number_in(picture)) == ((1024, 512), 77)


def test_the_next_person_gets_frames_from_the_cache_without_decoding(clip, cache, tmp_path):
    with open_preview(clip, cache, FrameRequest(5, nearby_only=True)) as first:
        until(lambda: first.is_ready(7))
    clip.path.unlink()
    with open_preview(clip, FrameCache(tmp_path / "cache", 1e9), FrameRequest(6)) as second:
        assert number_in(until(lambda: second.picture(6))) == 6


def test_the_number_of_frames_in_memory_is_limited(clip, cache, monkeypatch):
    monkeypatch.setattr(preview_module, "_MAX_FRAMES_IN_MEMORY", 100)
    with open_preview(clip, cache, FrameRequest(0, playing=True)) as preview:
        for playhead in range(0, 250, 10):
            preview.request_frames(FrameRequest(playhead, playing=True))
            until(lambda playhead=playhead: preview.is_ready(playhead))
    assert 0 < sum(map(preview.is_ready, range(250))) <= 100  # A busy machine drops frames.


def test_the_cache_stays_within_its_limit_and_keeps_the_most_recently_used(tmp_path):
    folder = tmp_path / "cache"
    cache = FrameCache(folder, 100 * len(JPEG))
    for video in range(60):
        for number in range(5):
            cache.put(str(video), number, JPEG)
            assert sum(path.stat().st_size for path in folder.rglob("*.jpg")) <= 100 * len(JPEG)
        (video_folder,) = folder.glob(f"*-{video}-0")
        os.utime(video_folder, (video, video))  # Each was last used long ago, in order.
        cache.get("0", 0)
    assert [cache.get(video, 0) for video in ("0", "1", "59")] == [JPEG, None, JPEG]


def test_a_deleted_truncated_or_unwritable_cache_is_only_a_miss(cache, tmp_path):
    cache.put("a", 0, JPEG[:-1])
    assert cache.get("a", 0) is None
    shutil.rmtree(tmp_path / "cache")
    cache.put("a", 0, JPEG)
    assert cache.get("a", 0) == JPEG
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    cache.put("a", 0, JPEG)
    assert cache.get("a", 0) is None
