import http.client
import io
from contextlib import closing
from urllib.parse import urlsplit

from PIL import Image

from cfgtui.engine.video.library import import_videos
from cfgtui.engine.video.locating import open_file
from cfgtui.tui.viewers.browser import BrowserViewer
from cfgtui.tui.viewers.position import Position
from tests.support.clips import number_in, write_clip
from tests.support.terminal import RIGHT, Terminal
from tests.support.waiting import until

IS_PLAYING_WITH_SOUND = """() => {
    const video = document.querySelector("video");
    return !video.paused && !video.muted && video.currentTime > 3.1
        && video.webkitAudioDecodedByteCount;
}"""


def open_viewer(page, terminal):
    terminal.wait_for(r" 0/\d+")
    terminal.type("w")
    port = terminal.wait_for(r"ssh -N -L (\d+):127\.0\.0\.1:\1 \S+@\S+")[1]
    page.goto(terminal.wait_for(rf"http://127\.0\.0\.1:{port}/\S+/")[0])
    terminal.type("q")


def number_on_page(page, terminal):
    screenshot = page.screenshot(clip={"x": 0, "y": 0, "width": 640, "height": 320})
    terminal.read_output()  # The app stalls if nobody reads its output.
    return number_in(Image.open(io.BytesIO(screenshot)))


def test_the_page_follows_the_app_seeks_and_has_sound(empty_project, page, tmp_path):
    clips = [
        write_clip(tmp_path / "a.mp4", 250, sound="aac"),
        write_clip(tmp_path / "b.mp4", first=200),
    ]
    import_videos(empty_project, clips)
    with Terminal("annotate") as terminal:
        open_viewer(page, terminal)
        terminal.type(f">>{RIGHT}")
        until(lambda: number_on_page(page, terminal) == 21)
        page.locator("input").fill("77")
        terminal.wait_for(" 77/249")
        page.keyboard.press("ArrowLeft")
        until(lambda: number_on_page(page, terminal) == 76 and " 76/249" in terminal.text)
        page.click("button")
        until(lambda: "▶" in terminal.text and page.evaluate(IS_PLAYING_WITH_SOUND))
        terminal.type("J")
        until(lambda: number_on_page(page, terminal) == 200)
        terminal.quit()
    until(
        lambda: "has closed" in page.inner_text("#note") or "no video" in page.inner_text("#note")
    )


def test_a_file_that_the_browser_cannot_play_shows_the_apps_frames(empty_project, page, tmp_path):
    import_videos(empty_project, [write_clip(tmp_path / "<b>old.avi", 250, codec="mpeg4")])
    with Terminal("annotate") as terminal:
        open_viewer(page, terminal)
        until(lambda: "cannot play" in page.inner_text("#note"))
        assert "<b>old.avi" in page.inner_text("#position")
        terminal.type("[[ ")
        until(lambda: 3 < number_on_page(page, terminal) < 249 and "▶" in terminal.text)


def test_the_server_needs_the_token_and_serves_only_the_apps_video(project):
    shown = open_file(project, 1)
    other = open_file(project, 2)
    seek_requests = []
    with closing(BrowserViewer(seek_requests.append)) as viewer:
        viewer.follow(Position(shown, 0, False, 1, range(40)))
        assert urlsplit(viewer.url).hostname == "127.0.0.1"

        def fetch(path, method="GET", **headers):
            with closing(http.client.HTTPConnection(urlsplit(viewer.url).netloc)) as connection:
                connection.request(method, path, headers=headers)
                response = connection.getresponse()
                return response.status, response.read()

        root = f"/{viewer.token}"
        content = shown.path.read_bytes()
        video = f"{root}/{shown.fingerprint}/video"
        assert fetch(video) == (200, content)
        assert fetch(video, Range="bytes=10-19") == (206, content[10:20])
        assert fetch(video, Range="bytes=-5") == (206, content[-5:])
        assert fetch(video, Range=f"bytes={len(content)}-") == (416, b"")
        for path in [
            "/",
            "/state/0",
            f"/{shown.fingerprint}/video",
            f"{root}x/",
            f"{root[:-1]}/",
            f"{root}/{other.fingerprint}/video",
            f"{root}/{shown.fingerprint}/frame/40",
            f"{root}/../cfgtui.db",
            f"{root}/{project.db.path}",
            f"{root}/browser.py",
        ]:
            assert fetch(path) == (404, b""), path
        assert fetch(f"/wrong/{shown.fingerprint}/seek/3", "POST") == (404, b"")
        assert fetch(f"{root}/{shown.fingerprint}/seek/3", "POST")[0] == 200
    assert [request.frame for request in seek_requests] == [3]
