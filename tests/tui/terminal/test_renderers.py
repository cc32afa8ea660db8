import re
import unicodedata

import numpy as np
import pyte
import pytest
from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal import sixel
from cfgtui.tui.terminal.blocks import BlockRenderer
from cfgtui.tui.terminal.capabilities import Capabilities
from cfgtui.tui.terminal.kitty import SUPPORTED_REPLY, KittyRenderer
from cfgtui.tui.terminal.tmux import Tmux, ask_tmux
from tests.support.pictures import from_kitty, from_sixel

BOX = Region(2, 1, 12, 4)

# Replies that list a terminal's features, among which 4 is sixel.
FEATURES_WITH_SIXEL = "\x1b[?63;1;4;22c"
FEATURES_ENDING_IN_SIXEL = "\x1b[?62;4c"
FEATURES_WITHOUT_SIXEL = "\x1b[?64;1;22;42c"
TMUX_FEATURES_WITH_SIXEL = "\x1b[?1;2;4c"


def named(name):
    return f"\x1bP>|{name}\x1b\\"


def noise(seed, size=(48, 32), levels=256):
    width, height = size
    pixels = np.random.default_rng(seed).integers(0, levels, (height, width, 3), np.uint8)
    return Image.fromarray(pixels)


def cells_after(*codes):
    """Return the character, foreground and background of each cell in BOX after these codes."""
    screen = pyte.Screen(20, 6)
    pyte.Stream(screen).feed("".join(codes))
    cells = [screen.buffer[y][x] for y in BOX.line_range for x in BOX.column_range]
    return [(cell.data, cell.fg if cell.data != " " else None, cell.bg) for cell in cells]


def tmux_in(terminal="xterm-256color", *, passes_through=True, has_sixel=False):
    return Tmux(terminal, has_sixel, passes_through, cell_size=(10, 20), pane_origin=(40, 1))


@pytest.mark.parametrize(
    ("true_colour", "red", "blue"), [(True, "fe0202", "0202fe"), (False, "ff0000", "0000ff")]
)
def test_an_edge_inside_a_cell_takes_the_block_that_fits_it(true_colour, red, blue):
    picture = Image.new("RGB", (48, 32), "blue")
    picture.paste("red", (0, 6, 4, 8))
    picture.paste("red", (4, 0, 5, 8))
    cells = cells_after(BlockRenderer(true_colour=true_colour).draw(picture, BOX, exact=True))
    assert cells[:3] == [("▂", red, blue), ("▎", red, blue), (" ", None, blue)]


@pytest.mark.parametrize("parts", ["1", "23", "145", "2345", "1345"])
def test_a_sextant_is_the_character_that_unicode_names_for_its_parts(parts):
    picture = Image.new("RGB", (24, 12), "blue")
    for part in parts:
        row, column = divmod(int(part) - 1, 2)
        picture.putpixel((column, row), (255, 0, 0))
    codes = BlockRenderer(true_colour=True, sextants=True).draw(
        picture.resize((96, 96), 0), BOX, exact=True
    )
    glyph, foreground, _ = cells_after(codes)[0]
    assert (unicodedata.name(glyph), foreground) == (f"BLOCK SEXTANT-{parts}", "fe0202")


def test_in_tmux_the_clients_cell_size_is_trusted_before_the_kernels(monkeypatch):
    monkeypatch.setattr("cfgtui.tui.terminal.capabilities._cell_size_from_kernel", lambda: (16, 32))
    assert Capabilities(tmux_in()).cell_size == (10, 20)
    assert Capabilities().cell_size == (16, 32)


def test_sending_only_the_changed_cells_leaves_the_same_screen():
    first = noise(0)
    second = first.copy()
    second.paste(noise(1, (16, 16)), (8, 8))
    full_redraw = BlockRenderer(true_colour=True).draw(second, BOX, exact=True)
    blocks = BlockRenderer(true_colour=True)
    before = blocks.draw(first, BOX, exact=True)
    change = blocks.draw(second, BOX, exact=True)
    assert cells_after(before, change) == cells_after(full_redraw)
    assert len(change) < len(full_redraw) / 4


def test_slight_changes_are_left_out_in_motion_and_sent_when_still():
    blocks = BlockRenderer(true_colour=True)
    grey = Image.new("RGB", (48, 32), (100, 100, 100))
    lighter = Image.new("RGB", (48, 32), (108, 108, 108))
    before = blocks.draw(grey, BOX, exact=False)
    assert blocks.draw(lighter, BOX, exact=False) == ""
    assert cells_after(before, blocks.draw(lighter, BOX, exact=True))[0][2] == "6e6e6e"


@pytest.mark.parametrize("levels", [1, 2, 256])
@pytest.mark.parametrize("seed", range(3))
def test_sixel_encoding_preserves_every_pixel(seed, levels):
    contrast = 255 // max(1, levels - 1)
    picture = noise(seed, (37, 18), levels).point(lambda value: value * contrast).quantize(200)
    error = np.asarray(from_sixel(sixel.encode(picture)), int) - np.asarray(picture.convert("RGB"))
    assert np.abs(error).max() <= 2  # Sixel rounds colours to percentages.


def test_kitty_gets_the_exact_picture_and_the_previous_one_is_removed_after_it():
    kitty = KittyRenderer((10, 20), tmux=None)
    picture = noise(0, (100, 70))
    first = kitty.draw(picture, BOX, exact=True)
    second = kitty.draw(picture, BOX, exact=True)
    assert from_kitty(second).tobytes() == picture.tobytes()
    first_id = re.search(r"i=(\d+),c=12,r=4", first)[1]
    assert second.endswith(f"a=d,d=I,i={first_id};\x1b\\")


def test_in_tmux_kittys_picture_is_passed_through_and_tied_to_placeholders():
    kitty = KittyRenderer((10, 20), tmux_in("xterm-kitty kitty(0.35.2)"))
    codes = kitty.draw(noise(0), BOX, exact=True)
    wrapped = "".join(re.findall(r"\x1bPtmux;((?:[^\x1b]|\x1b\x1b)*)\x1b\\", codes))
    assert from_kitty(wrapped.replace("\x1b\x1b", "\x1b")).size == (48, 32)
    image_id = re.search(r"i=(\d+),c=12,r=4,U=1", wrapped)[1]
    # The colour names the image. The marks after a placeholder give its row and column.
    assert f"\x1b[38;5;{image_id}m\x1b[2;3H\U0010eeee\u0305\u0305" in codes
    assert f"\x1b[5;3H\U0010eeee\u0310\u0305{chr(0x10EEEE) * 11}" in codes


@pytest.mark.parametrize(
    ("tmux", "replies", "choice", "expected"),
    [
        (None, [], None, "blocks"),
        (None, [FEATURES_WITHOUT_SIXEL], None, "blocks"),
        (None, [FEATURES_WITH_SIXEL], None, "sixel"),
        (None, [SUPPORTED_REPLY, FEATURES_ENDING_IN_SIXEL], None, "kitty"),
        (None, [SUPPORTED_REPLY], "blocks", "blocks"),
        (None, [], "sixel", "sixel"),
        (tmux_in("xterm-kitty kitty(0.35.2)"), [], None, "kitty"),
        (tmux_in("xterm-kitty kitty(0.26.5)"), [], None, "sextants"),
        (tmux_in("xterm-kitty kitty(0.35.2)", passes_through=False), [], "kitty", "sextants"),
        (None, [named("iTerm2 3.5.0"), SUPPORTED_REPLY], None, "iterm2"),
        (None, [named("xterm.js(5.5.0)"), FEATURES_ENDING_IN_SIXEL], None, "iterm2"),
        (None, [named("xterm.js(5.5.0)"), FEATURES_WITHOUT_SIXEL], None, "blocks"),
        (None, ["\x1b[?62;4;9;22c"], None, "iterm2"),
        (None, [named("VTE(7600)")], None, "sextants"),
        (None, [named("VTE(7600)")], "blocks", "blocks"),
        (tmux_in("xterm-256color wezterm 2024"), [], None, "iterm2"),
        (tmux_in("xterm-256color wezterm 2024", passes_through=False), [], None, "sextants"),
        (tmux_in(passes_through=False), [TMUX_FEATURES_WITH_SIXEL], "sixel", "blocks"),
        (tmux_in(passes_through=False, has_sixel=True), [TMUX_FEATURES_WITH_SIXEL], None, "sixel"),
        (tmux_in(), [], "sixel", "sixel"),
    ],
)
def test_the_renderer_follows_from_the_replies_and_the_choice(tmux, replies, choice, expected):
    capabilities = Capabilities(tmux)
    for reply in replies:
        capabilities = capabilities.with_reply(reply)
    assert capabilities.make_renderer(choice).name == expected


def test_asking_tmux_takes_none_of_the_apps_input(install_stdin_reader, unread_keys, monkeypatch):
    install_stdin_reader("tmux")
    monkeypatch.setenv("TMUX", "unused")
    ask_tmux()
    assert unread_keys() == b"keys"
