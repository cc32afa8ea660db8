"""The pictures that the player draws in a real pseudo-terminal."""

import random
import re
import shlex
import shutil
import subprocess

import pytest

from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import videos
from cfgtui.tui import advice_log
from cfgtui.tui.terminal import flow_control, kitty
from tests.support.clips import FRAMES, KINDS, number_in
from tests.support.pictures import THEME_BACKGROUND, from_iterm2, from_kitty, from_sixel
from tests.support.terminal import CFGTUI, ENTER, LEFT, RIGHT, Terminal
from tests.support.views import NUMBERS, import_all_kinds
from tests.support.waiting import until

ESCAPE = "\x1b[27u"  # Unlike a lone escape byte, this cannot merge with the next key.
KITTY_REPLIES = {kitty.QUERY: kitty.SUPPORTED_REPLY}
JPEG_REPLIES = {"\x1b[>0q": "\x1bP>|WezTerm 20240203\x1b\\"}
SIXEL_REPLIES = {"\x1b[c": "\x1b[?63;4c", "\x1b[16t": "\x1b[6;12;6t"}  # Features and cell size.


def wait_for_picture(terminal, condition, **options):
    def picture_matches():
        picture = terminal.picture()
        return picture is not None and condition(picture)

    until(picture_matches, explain=lambda: terminal.text, **options)


def wait_for_frame(terminal, number, last_frame=r"\d+"):
    """Wait until both the timeline and the picture show this frame."""
    terminal.wait_for(rf" {number}/{last_frame} +\d")
    wait_for_picture(terminal, lambda picture: number_in(picture) == number, timeout=20)


def number_in_last_graphic(terminal, decode):
    terminal.read_output()
    # Of all graphics commands, these are the ones that carry a picture.
    pictures = [codes for codes in terminal.graphics if re.search('a=T|q"|File=', codes)]
    return number_in(decode(pictures[-1])) if pictures else None


def colours_in(terminal, columns, rows):
    terminal.read_output()
    return set(terminal.colours(columns, rows))


def count_pictures_sent(terminal):
    """Count the status requests, one of which follows each picture."""
    return terminal.raw.count(flow_control.STATUS_REQUEST.encode())


def test_frame_n_is_the_same_picture_for_every_kind_in_any_order(empty_project, clip_folder):
    import_videos(empty_project, [clip_folder])
    rng = random.Random(0)
    with Terminal("annotate") as terminal:
        for position in range(1, len(videos.list_all(empty_project.db)) + 1):
            terminal.wait_for(f"video {position}/{len(KINDS)}")
            wait_for_frame(terminal, 0, FRAMES - 1)
            assert terminal.picture().width > 3.5 * terminal.picture().height  # Cells are tall.
            number = rng.randrange(70, FRAMES - 1)
            for keys, expected in [
                (f":{number}{ENTER}", number),
                (LEFT * 2, number - 2),
                ("<" * 6, number - 62),
            ]:
                terminal.type(keys)
                wait_for_frame(terminal, expected)
            terminal.type("J")


def test_a_dialog_or_a_resize_leaves_no_stale_picture_and_typing_resends_none(project):
    with Terminal(
        "annotate", replies={flow_control.STATUS_REQUEST: flow_control.STATUS_REPLY}
    ) as terminal:
        terminal.wait_for("question 1/3")
        terminal.type(RIGHT * 5)
        wait_for_frame(terminal, 5)
        terminal.type("?")
        terminal.wait_for("The selected item")
        until(lambda: terminal.picture() is None)
        terminal.type(f"{ESCAPE}\te")
        terminal.wait_for("Option 1")
        wait_for_frame(terminal, 5)
        sent_before_typing = count_pictures_sent(terminal)
        terminal.type("many more words")
        terminal.wait_for(r"(?s)text kept.*many more words")
        # The frame may be sent once more, exactly, when it has stood still.
        assert count_pictures_sent(terminal) <= sent_before_typing + 1
        terminal.type(f"{ESCAPE}f")
        until(lambda: "Caption" not in terminal.text)
        terminal.type("f")
        terminal.wait_for("Caption")
        wait_for_frame(terminal, 5)
        until(lambda: colours_in(terminal, range(79, 118), range(14, 30)) == {THEME_BACKGROUND})
        terminal.child.setwinsize(24, 80)
        terminal.screen.resize(24, 80)
        until(lambda: colours_in(terminal, range(46, 78), range(2, 19)) == {THEME_BACKGROUND})
        until(lambda: "fefefe" in colours_in(terminal, range(1, 39), range(2, 11)))


@pytest.mark.parametrize(
    ("replies", "decode", "keys_for_blocks"),
    [
        (JPEG_REPLIES, from_iterm2, "RRRR"),
        (KITTY_REPLIES, from_kitty, "RRR"),
        (SIXEL_REPLIES, from_sixel, "RR"),
    ],
)
def test_a_terminal_that_says_it_has_graphics_gets_them(project, replies, decode, keys_for_blocks):
    with Terminal("annotate", replies=replies) as terminal:
        terminal.wait_for("question 1/3")
        terminal.type(">>" + RIGHT)
        terminal.wait_for(" 21/39")
        until(lambda: number_in_last_graphic(terminal, decode) == 21)
        assert terminal.picture() is None
        terminal.type(keys_for_blocks)
        wait_for_frame(terminal, 21)
        terminal.quit()


def test_a_terminal_that_falls_behind_is_sent_no_more_until_it_replies(project):
    with Terminal("annotate") as terminal:
        wait_for_frame(terminal, 0)
        terminal.type(flow_control.STATUS_REPLY + RIGHT * 30 + "j")
        terminal.wait_for("question 2/3")
        assert count_pictures_sent(terminal) < 6
        terminal.type(flow_control.STATUS_REPLY * 6)
        wait_for_frame(terminal, 30)


def test_zoom_and_pan_show_part_of_the_frame(project):
    with Terminal("annotate") as terminal:
        terminal.wait_for("question 1/3")
        # Frame 15 is white in its top left quarter, and black in its top right.
        terminal.type(">" + RIGHT * 5 + "z((" + "{{")  # Go there, zoom, and pan left and up.
        terminal.wait_for("zoom 2")
        wait_for_picture(terminal, lambda picture: picture.convert("L").getextrema()[0] > 200)
        terminal.type("))))")  # Pan right.
        wait_for_picture(terminal, lambda picture: picture.convert("L").getextrema()[1] < 60)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
@pytest.mark.parametrize("passthrough", ["on", "off"])
def test_in_tmux_a_picture_always_shows(project, tmp_path, monkeypatch, passthrough):
    monkeypatch.setenv("CFGTUI_RENDERER", "sixel")
    settings = tmp_path / "tmux.conf"
    settings.write_text(
        f"set -g allow-passthrough {passthrough}\nset -g status off\n"
        "set -ga terminal-overrides ',*:Tc'\n"
    )
    tmux = ("tmux", "-u", "-S", str(tmp_path / "tmux"), "-f", str(settings))
    try:
        with Terminal("new", shlex.join([*CFGTUI, "annotate"]), program=tmux) as terminal:
            terminal.wait_for("question 1/3")
            terminal.type(">")
            if passthrough == "off":
                wait_for_frame(terminal, 10)
            else:
                until(lambda: number_in_last_graphic(terminal, from_sixel) == 10)
    finally:
        subprocess.run([*tmux, "kill-server"], check=False, capture_output=True)


def test_the_player_shows_frame_n_of_each_view_and_keeps_the_moment(empty_project, cli):
    import_all_kinds(cli)
    with Terminal("annotate", "--video", "episode_000002") as terminal:
        terminal.wait_for(" 0/22 ")
        for view in ("top", "wrist"):
            terminal.type("V")
            terminal.wait_for(f"s {view}")
            numbers = NUMBERS["episode_000002", view]
            wait_for_picture(
                terminal, lambda picture, n=numbers: number_in(picture) in (n[0], n[-1])
            )
            terminal.type(">>>")
            wait_for_picture(terminal, lambda picture, n=numbers: number_in(picture) == n[-1])


def test_a_terminal_with_only_blocks_is_told_of_better_pictures_once(project):
    with Terminal("annotate", replies={"\x1b[>0q": "\x1bP>|XTerm(379)\x1b\\"}) as terminal:
        terminal.wait_for("For sharp pictures, start it as `xterm -ti vt340`")
    assert not advice_log.is_first_time("start it as `xterm -ti vt340`")
