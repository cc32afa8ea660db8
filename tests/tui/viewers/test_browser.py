import http.client
import io
from contextlib import closing
from urllib.parse import urlsplit

from PIL import Image

from cfgtui.engine.video.library import import_videos, open_file
from cfgtui.tui.viewers.browser import BrowserViewer
from cfgtui.tui.viewers.position import Position
from tests.support.clips import number_in, write_clip
from tests.support.terminal import RIGHT, Terminal
from tests.support.waiting import until


def visit(page, terminal):
    terminal.sees(r" 0/\d+")
    terminal.type("w")
    port = terminal.sees(r"ssh -N -L (\d+):127\.0\.0\.1:\1 \S+@\S+")[1]
    page.goto(terminal.sees(rf"http://127\.0\.0\.1:{port}/\S+/")[0])
    terminal.type("q")


def on_page(page, terminal):
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": 640, "height": 320})
    return terminal.text and number_in(Image.open(io.BytesIO(shot)))


def test_the_page_follows_the_app_seeks_and_has_sound(empty, page, tmp_path):
    clips = [
        write_clip(tmp_path / "a.mp4", 250, sound="aac"),
        write_clip(tmp_path / "b.mp4", first=200),
    ]
    import_videos(empty, clips)
    with Terminal("annotate") as terminal:
        visit(page, terminal)
        terminal.type(f">>{RIGHT}")
        until(lambda: on_page(page, terminal) == 21)
        page.locator("input").fill("77")
        terminal.sees(" 77/249")
        page.keyboard.press("ArrowLeft")
        until(lambda: on_page(page, terminal) == 76 and " 76/249" in terminal.text)
        page.click("button")
        playing = """() => { const v = document.querySelector("video");
            return !v.paused && !v.muted && v.currentTime > 3.1
                && v.webkitAudioDecodedByteCount }"""
        until(lambda: "▶" in terminal.text and page.evaluate(playing))
        terminal.type("J")
        until(lambda: on_page(page, terminal) == 200)
        terminal.quit()
    until(
        lambda: "has closed" in page.inner_text("#note") or "no video" in page.inner_text("#note")
    )


def test_a_file_that_the_browser_cannot_play_shows_the_apps_frames(empty, page, tmp_path):
    import_videos(empty, [write_clip(tmp_path / "<b>old.avi", 250, codec="mpeg4")])
    with Terminal("annotate") as terminal:
        visit(page, terminal)
        until(lambda: "cannot play" in page.inner_text("#note"))
        assert "<b>old.avi" in page.inner_text("#place")
        terminal.type("[[ ")
        until(lambda: 3 < on_page(page, terminal) < 249 and "▶" in terminal.text)


def test_only_the_token_and_only_the_apps_video_get_anything(project):
    shown, other = (open_file(project, number) for number in (1, 2))
    asked = []
    with closing(BrowserViewer(asked.append)) as viewer:
        viewer.follow(Position(shown, 0, False, 1, range(40)))
        assert urlsplit(viewer.url).hostname == "127.0.0.1"

        def fetch(path, method="GET", **headers):
            with closing(http.client.HTTPConnection(urlsplit(viewer.url).netloc)) as connection:
                connection.request(method, path, headers=headers)
                response = connection.getresponse()
                return response.status, response.read()

        root, whole = f"/{viewer.token}", shown.path.read_bytes()
        video = f"{root}/{shown.fingerprint}/video"
        assert fetch(video) == (200, whole)
        assert fetch(video, Range="bytes=10-19") == (206, whole[10:20])
        assert fetch(video, Range="bytes=-5") == (206, whole[-5:])
        assert fetch(video, Range=f"bytes={len(whole)}-") == (416, b"")
        for path in [
            *("/", "/state/0", f"/{shown.fingerprint}/video", f"{root}x/", f"{root[:-1]}/"),
            *(f"{root}/{other.fingerprint}/video", f"{root}/{shown.fingerprint}/frame/40"),
            *(f"{root}/../cfgtui.db", f"{root}/{project.db.path}", f"{root}/browser.py"),
        ]:
            assert fetch(path) == (404, b""), path
        assert fetch(f"/wrong/{shown.fingerprint}/seek/3", "POST") == (404, b"")
        assert fetch(f"{root}/{shown.fingerprint}/seek/3", "POST")[0] == 200
    assert [request.frame for request in asked] == [3]
