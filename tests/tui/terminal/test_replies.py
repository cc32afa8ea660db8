from hypothesis import given
from hypothesis import strategies as st

from cfgtui.tui.terminal.replies import ReplyFilter

KEYS = [
    "a",
    "c",
    "é",
    "\x1b[C",  # right
    "\x1b[1;2D",  # shift+left
    "\x1b[6~",  # page down
    "\x1b[4~",  # end
    "\x1bOP",  # F1
    "\x1b[97u",  # "a" in the kitty keyboard protocol
    "\x1b[<0;3;4M",  # a mouse click
]
REPLIES = [
    "\x1b[?62;4;22c",  # features
    "\x1b[?2026;2$y",  # a mode report
    "\x1b[>41;379;0c",  # type and version
    "\x1b[0n",  # status
    "\x1b[6;20;10t",  # cell size
    "\x1b_Gi=1;OK\x1b\\",  # kitty graphics
    "\x1bP>|XTerm(379)\x1b\\",  # name
    "\x1b]11;rgb:0/0/0\x07",  # background colour
]


@given(st.lists(st.sampled_from(KEYS + REPLIES)), st.integers(1, 12))
def test_keys_and_replies_are_told_apart_however_the_link_splits_them(sequences, chunk_size):
    text = "".join(sequences)
    reply_filter = ReplyFilter()
    all_keys = ""
    all_replies = []
    for start in range(0, len(text), chunk_size):
        keys, replies = reply_filter.feed(text[start : start + chunk_size])
        all_keys += keys
        all_replies += replies
    assert all_keys == "".join(sequence for sequence in sequences if sequence in KEYS)
    assert all_replies == [sequence for sequence in sequences if sequence in REPLIES]


def test_a_lone_escape_becomes_a_key_and_a_broken_reply_is_dropped():
    reply_filter = ReplyFilter()
    assert reply_filter.feed("a\x1b") == ("a", [])
    assert reply_filter.flush() == "\x1b"
    assert reply_filter.feed("\x1b[?62;") == ("", [])
    assert reply_filter.flush() == ""
