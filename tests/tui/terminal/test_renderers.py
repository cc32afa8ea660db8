import re

import numpy as np
import pyte
import pytest
from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal import sixel
from cfgtui.tui.terminal.blocks import BlockRenderer
from cfgtui.tui.terminal.capabilities import Capabilities
from cfgtui.tui.terminal.kitty import SUPPORTED, KittyRenderer
from cfgtui.tui.terminal.tmux import Tmux, ask_tmux
from tests.support.pictures import from_kitty, from_sixel

BOX = Region(2, 1, 12, 4)


def noise(seed, size=(48, 32), values=256):
    return Image.fromarray(
        np.random.default_rng(seed).integers(0, values, (*size[::-1], 3), np.uint8)
    )


def cells_after(*codes):
    pyte.Stream(screen := pyte.Screen(20, 6)).feed("".join(codes))
    cells = [screen.buffer[y][x] for y in BOX.line_range for x in BOX.column_range]
    return [(cell.data, cell.fg if cell.data != " " else None, cell.bg) for cell in cells]


def tmux(terminal="xterm-256color", *, passes=True, draws_sixel=False):
    return Tmux(terminal, draws_sixel, passes, (10, 20), (40, 1))


@pytest.mark.parametrize(
    ("true_colour", "red", "blue"), [(True, "fe0202", "0202fe"), (False, "ff0000", "0000ff")]
)
def test_an_edge_inside_a_cell_takes_the_block_that_fits_it(true_colour, red, blue):
    picture = Image.new("RGB", (48, 32), "blue")
    picture.paste("red", (0, 6, 4, 8))
    picture.paste("red", (4, 0, 5, 8))
    cells = cells_after(BlockRenderer(true_colour=true_colour).draw(picture, BOX, exact=True))
    assert cells[:3] == [("▂", red, blue), ("▎", red, blue), (" ", None, blue)]


def test_sending_only_the_changed_cells_leaves_the_same_screen():
    first, second, blocks = noise(0), noise(0), BlockRenderer(true_colour=True)
    second.paste(noise(1, (16, 16)), (8, 8))
    whole = BlockRenderer(true_colour=True).draw(second, BOX, exact=True)
    before, change = (blocks.draw(picture, BOX, exact=True) for picture in (first, second))
    assert cells_after(before, change) == cells_after(whole)
    assert len(change) < len(whole) / 4


def test_slight_changes_are_left_out_in_motion_and_made_good_when_still():
    blocks = BlockRenderer(true_colour=True)
    grey, lighter = (Image.new("RGB", (48, 32), (value,) * 3) for value in (100, 108))
    before = blocks.draw(grey, BOX, exact=False)
    assert blocks.draw(lighter, BOX, exact=False) == ""
    assert cells_after(before, blocks.draw(lighter, BOX, exact=True))[0][2] == "6e6e6e"


@pytest.mark.parametrize("values", [1, 2, 256])
@pytest.mark.parametrize("seed", range(3))
def test_sixels_hold_every_pixel(seed, values):
    picture = (
        noise(seed, (37, 18), values).point(lambda v: v * (255 // max(1, values - 1))).quantize(200)
    )
    error = np.asarray(from_sixel(sixel.encode(picture)), int) - np.asarray(picture.convert("RGB"))
    assert np.abs(error).max() <= 2  # a sixel's colours are whole percentages


def test_kitty_gets_the_exact_picture_and_the_last_one_is_removed_after_it():
    kitty, picture = KittyRenderer((10, 20), None), noise(0, (100, 70))
    first, second = (kitty.draw(picture, BOX, exact=True) for _ in range(2))
    assert from_kitty(second).tobytes() == picture.tobytes()
    shown = re.search(r"i=(\d+),c=12,r=4", first)[1]
    assert second.endswith(f"a=d,d=I,i={shown};\x1b\\")


def test_in_tmux_kittys_picture_is_passed_through_and_tied_to_placeholders():
    codes = KittyRenderer((10, 20), tmux("xterm-kitty kitty(0.35.2)")).draw(
        noise(0), BOX, exact=True
    )
    passed = "".join(re.findall(r"\x1bPtmux;((?:[^\x1b]|\x1b\x1b)*)\x1b\\", codes))
    assert from_kitty(passed.replace("\x1b\x1b", "\x1b")).size == (48, 32)
    image = re.search(r"i=(\d+),c=12,r=4,U=1", passed)[1]
    assert f"\x1b[38;5;{image}m\x1b[2;3H\U0010eeee\u0305\u0305" in codes
    assert f"\x1b[5;3H\U0010eeee\u0310\u0305{chr(0x10EEEE) * 11}" in codes


@pytest.mark.parametrize(
    ("inside", "replies", "chosen", "name"),
    [
        (None, [], None, "blocks"),
        (None, ["\x1b[?64;1;22;42c"], None, "blocks"),
        (None, ["\x1b[?63;1;4;22c"], None, "sixel"),
        (None, [SUPPORTED, "\x1b[?62;4c"], None, "kitty"),
        (None, [SUPPORTED], "blocks", "blocks"),
        (None, [], "sixel", "sixel"),
        (tmux("xterm-kitty kitty(0.35.2)"), [], None, "kitty"),
        (tmux("xterm-kitty kitty(0.26.5)"), [], None, "blocks"),
        (tmux("xterm-kitty kitty(0.35.2)", passes=False), [], "kitty", "blocks"),
        (tmux(passes=False), ["\x1b[?1;2;4c"], "sixel", "blocks"),
        (tmux(passes=False, draws_sixel=True), ["\x1b[?1;2;4c"], None, "sixel"),
        (tmux(), [], "sixel", "sixel"),
    ],
)
def test_which_renderer_a_terminal_gets(inside, replies, chosen, name):
    capabilities = Capabilities(inside)
    for reply in replies:
        capabilities = capabilities.hearing(reply)
    assert capabilities.renderer(chosen).name == name


def test_asking_tmux_takes_none_of_the_apps_input(greedy, unread_keys, monkeypatch):
    greedy("tmux")
    monkeypatch.setenv("TMUX", "unused")
    ask_tmux()
    assert unread_keys() == b"keys"
