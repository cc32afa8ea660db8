import shutil
from contextlib import closing, suppress

import psutil
import pytest
from PIL import Image
from python_mpv_jsonipc import MPV, MPVError

from cfgtui.engine import UserError
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.tui.viewers.mpv import Mpv, choose_terminal_output
from cfgtui.tui.viewers.position import Position
from tests.support.clips import FRAMES, number_in
from tests.support.orientations import ORIENTATIONS, quarters_of, write_quarters
from tests.support.pilot import on_first_question, running
from tests.support.terminal import Terminal
from tests.support.views import NUMBERS, import_all_kinds, open_view
from tests.support.waiting import until

needs_mpv = pytest.mark.skipif(not shutil.which("mpv"), reason="mpv is not installed")


@pytest.fixture(autouse=True)
def _mpv_without_a_screen_or_speaker(tmp_path, monkeypatch):
    monkeypatch.setenv("MPV_HOME", str(tmp_path))
    (tmp_path / "mpv.conf").write_text("vo=null\nao=null\n")


def picture_in(mpv, folder):
    mpv.command("screenshot-to-file", str(folder / "screenshot.png"), "video")
    return Image.open(folder / "screenshot.png")


def connect_to_child_mpv(process):
    """Connect to the mpv that the app has started, in order to act as the person at its window."""

    def connect():
        for child in process.children():
            with suppress(OSError, psutil.Error):  # It may have ended, or not be listening yet.
                for argument in child.cmdline():
                    option, _, value = argument.partition("=")
                    if option == "--input-ipc-server":
                        return MPV(start_mpv=False, ipc_socket=value)
        return None

    return until(connect)


def frame_in(mpv):
    with suppress(MPVError):  # mpv reports no time while it loads.
        return round(25 * (mpv.command("get_property", "time-pos") or 0))


@needs_mpv
def test_mpv_shows_frame_n_for_every_kind_in_any_order(video, tmp_path):
    order = [77, 76, FRAMES - 1, 13, 12, 11, 0, 1, 120]
    with closing(Mpv(["--no-terminal"])) as mpv:
        shown = []
        for number in order:
            mpv.go_to(Position(video, number, False, 1, range(FRAMES)))
            shown.append((number_in(picture_in(mpv, tmp_path)), mpv.frame()))
    assert shown == [(number, number) for number in order]


@needs_mpv
def test_mpv_shows_each_orientation_as_the_app_does(tmp_path):
    # Unlike a screenshot, this output holds the picture as it is finally drawn.
    options = ["--no-terminal", "--vo=image", "--vo-image-format=png"]
    with closing(Mpv([*options, f"--vo-image-outdir={tmp_path}"])) as mpv:
        for matrix, quarters in [*ORIENTATIONS.items(), ((1, 0, 0, 1), "RGBW")]:
            path = write_quarters(tmp_path / f"{quarters}.mp4", matrix)
            mpv.go_to(Position(VideoFile(path, build_index(path)), 0, False, 1, range(3)))
            drawn = Image.open(max(tmp_path.glob("*.png")))
            assert quarters_of(drawn.convert("RGB")) == quarters


@needs_mpv
def test_the_last_known_frame_is_kept_while_mpv_reports_no_time(project):
    with closing(Mpv(["--no-terminal"])) as mpv:
        mpv.go_to(Position(open_file(project, 1), 20, False, 1, range(40)))
        assert mpv.frame() == 20
        mpv.command("stop")
        until(lambda: mpv.command("get_property", "idle-active"))
        assert mpv.frame() == 20


@needs_mpv
async def test_the_window_follows_the_app_and_its_position_comes_back(
    project, monkeypatch, tmp_path
):
    monkeypatch.setenv("WAYLAND_DISPLAY", "unused")
    async with running(project, on_first_question) as user:
        await user.press("greater_than_sign", "m")
        window = connect_to_child_mpv(psutil.Process())
        pid = window.command("get_property", "pid")
        await user.until(lambda: frame_in(window) == 10)
        await user.press("left", "J", "right")
        await user.until(
            lambda: frame_in(window) == 1 and number_in(picture_in(window, tmp_path)) == 101
        )
        window.command("seek", 1.2, "absolute+exact")
        await user.wait_for("30/39")
        await user.press("home", "left_square_bracket", "left_square_bracket", "space")
        await user.until(lambda: not window.command("get_property", "pause"))
        assert window.command("get_property", "speed") == 0.25
        window.command("set_property", "pause", True)
        await user.until(lambda: "▶" not in user.text and f" {frame_in(window)}/39" in user.text)
        window.terminate()
    assert not psutil.pid_exists(pid)


@needs_mpv
def test_without_a_display_mpv_gets_the_terminal_and_gives_the_position_back(project):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        terminal.type(">m")
        with terminal.reading_in_background():
            mpv = connect_to_child_mpv(psutil.Process(terminal.child.pid))
            until(lambda: frame_in(mpv) == 10 and not mpv.command("get_property", "seeking"))
            assert mpv.command("get_property", "current-vo") == "tct"
            for frame in (11, 12):
                terminal.type(".")
                until(lambda frame=frame: frame_in(mpv) == frame)
            mpv.terminate()
        terminal.type("q")
        terminal.wait_for(r"(?s)question 1/3.* 12/39")
        until(lambda: (picture := terminal.picture()) and number_in(picture) == 12)
        terminal.quit()


async def test_without_mpv_the_key_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    async with running(project, on_first_question) as user:
        await user.press("m")
        await user.wait_for("mpv is not installed", "apt install mpv")


def test_mpv_beside_the_app_takes_none_of_its_input_and_prints_nothing(
    install_stdin_reader, unread_keys, capfd
):
    install_stdin_reader("mpv")
    assert choose_terminal_output("sixel") == "tct"
    with pytest.raises(UserError, match="mpv"):
        Mpv([])
    assert unread_keys() == b"keys"
    assert capfd.readouterr() == ("", "")


@needs_mpv
def test_mpv_shows_frame_n_of_each_view_and_cannot_leave_it(empty_project, cli, tmp_path):
    import_all_kinds(cli)
    with closing(Mpv(["--no-terminal"])) as mpv:
        for (name, view), numbers in NUMBERS.items():
            video = open_view(empty_project, name, view)
            for frame in (3, len(numbers) - 1, 0, 1):
                mpv.go_to(Position(video, frame, False, 1, range(len(numbers))))
                assert (number_in(picture_in(mpv, tmp_path)), mpv.frame()) == (
                    numbers[frame],
                    frame,
                )
            mpv.command_and_wait("seek", -10, "relative+exact")
            assert number_in(picture_in(mpv, tmp_path)) == numbers[0]
