"""The picture that a real pseudo-terminal gets."""

import random
import shlex
import shutil
import subprocess

import pytest

from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import videos
from cfgtui.tui.terminal import flow_control, kitty
from tests.support.clips import FRAMES, KINDS, number_in
from tests.support.pictures import from_kitty, from_sixel
from tests.support.terminal import CFGTUI, ENTER, LEFT, RIGHT, Terminal
from tests.support.waiting import until

ESCAPE = "\x1b[27u"


def shows(terminal, number, of=r"\d+"):
    terminal.sees(rf" {number}/{of} +\d")
    until(
        lambda: (seen := terminal.picture()) and number_in(seen) == number,
        20,
        lambda: terminal.text,
    )


def last_graphic(terminal, read):
    drawn = terminal.text and [c for c in terminal.graphics if "a=T" in c or 'q"' in c]
    return drawn and number_in(read(drawn[-1]))


def test_frame_n_is_the_same_picture_for_every_kind_in_any_order(empty, kinds):
    import_videos(empty, [kinds])
    chance = random.Random(0)
    with Terminal("annotate") as terminal:
        for place, _ in enumerate(videos.list_all(empty.db), 1):
            terminal.sees(f"video {place}/{len(KINDS)}")
            shows(terminal, 0, FRAMES - 1)
            assert terminal.picture().width > 3.5 * terminal.picture().height  # cells are tall
            number = chance.randrange(70, FRAMES - 1)
            for keys, expected in [
                (f":{number}{ENTER}", number),
                (LEFT * 2, number - 2),
                ("<" * 6, number - 62),
            ]:
                terminal.type(keys)
                shows(terminal, expected)
            terminal.type("J")


def test_a_dialog_or_a_resize_leaves_no_stale_picture_and_typing_resends_none(project):
    with Terminal("annotate", answers={flow_control.REQUEST: flow_control.REPLY}) as terminal:
        terminal.sees("question 1/3")
        terminal.type(RIGHT * 5)
        shows(terminal, 5)
        terminal.type("?")
        terminal.sees("The selected item")
        until(lambda: terminal.picture() is None)
        terminal.type(f"{ESCAPE}e")
        terminal.sees("Option 1")
        shows(terminal, 5)
        pictures = terminal.raw.count(flow_control.REQUEST.encode())
        terminal.type("many more words")
        terminal.sees(r"(?s)text kept.*many more words")
        assert (
            terminal.raw.count(flow_control.REQUEST.encode()) <= pictures + 1
        )  # at most its exact form
        terminal.type(f"{ESCAPE}f")
        until(lambda: "Caption" not in terminal.text)
        terminal.type("f")
        terminal.sees("Caption")
        shows(terminal, 5)
        until(lambda: set(terminal.colours(range(62, 118), range(10, 18))) == {"121212"})
        terminal.child.setwinsize(24, 80)
        terminal.screen.resize(24, 80)
        until(
            lambda: (
                terminal.text and set(terminal.colours(range(42, 78), range(2, 11))) == {"121212"}
            )
        )
        until(lambda: terminal.text and "fefefe" in terminal.colours(range(1, 39), range(2, 11)))


@pytest.mark.parametrize(
    ("answers", "read"),
    [
        ({kitty.QUERY: kitty.SUPPORTED}, from_kitty),
        ({"\x1b[c": "\x1b[?63;4c", "\x1b[16t": "\x1b[6;12;6t"}, from_sixel),
    ],
)
def test_a_terminal_that_says_it_has_graphics_gets_them(project, answers, read):
    with Terminal("annotate", answers=answers) as terminal:
        terminal.sees("question 1/3")
        terminal.type(">>" + RIGHT)
        terminal.sees(" 21/39")
        until(lambda: last_graphic(terminal, read) == 21)
        assert terminal.picture() is None
        terminal.type("R" if read is from_sixel else "RR")
        shows(terminal, 21)
        terminal.quit()


def test_a_terminal_that_falls_behind_is_sent_no_more_until_it_replies(project):
    with Terminal("annotate") as terminal:
        shows(terminal, 0)
        terminal.type(flow_control.REPLY + RIGHT * 30 + "j")
        terminal.sees("question 2/3")
        assert terminal.raw.count(flow_control.REQUEST.encode()) < 6
        terminal.type(flow_control.REPLY * 6)
        shows(terminal, 30)


def test_zoom_and_pan_show_part_of_the_frame(project):
    with Terminal("annotate") as terminal:
        terminal.sees("question 1/3")
        terminal.type(">" + RIGHT * 5 + "z((" + "{{")  # the bars of 15 fill the top left
        terminal.sees("zoom 2")
        until(lambda: (seen := terminal.picture()) and seen.convert("L").getextrema()[0] > 200)
        terminal.type("))))")
        until(lambda: (seen := terminal.picture()) and seen.convert("L").getextrema()[1] < 60)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
@pytest.mark.parametrize("passthrough", ["on", "off"])
def test_in_tmux_a_picture_always_shows(project, tmp_path, monkeypatch, passthrough):
    monkeypatch.setenv("CFGTUI_RENDERER", "sixel")
    (settings := tmp_path / "tmux.conf").write_text(
        f"set -g allow-passthrough {passthrough}\nset -g status off\n"
        "set -ga terminal-overrides ',*:Tc'\n"
    )
    tmux = ("tmux", "-u", "-S", str(tmp_path / "tmux"), "-f", str(settings))
    try:
        with Terminal("new", shlex.join([*CFGTUI, "annotate"]), program=tmux) as terminal:
            terminal.sees("question 1/3")
            terminal.type(">")
            if passthrough == "off":
                shows(terminal, 10)
            else:
                until(lambda: last_graphic(terminal, from_sixel) == 10)
    finally:
        subprocess.run([*tmux, "kill-server"], check=False, capture_output=True)
