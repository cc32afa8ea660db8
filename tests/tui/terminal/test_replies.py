from hypothesis import given
from hypothesis import strategies as st

from cfgtui.tui.terminal.replies import ReplyFilter

KEYS = [
    "a",
    "c",
    "é",
    "\x1b[C",
    "\x1b[1;2D",
    "\x1b[6~",
    "\x1b[4~",
    "\x1bOP",
    "\x1b[97u",
    "\x1b[<0;3;4M",
]
REPLIES = [
    *("\x1b[?62;4;22c", "\x1b[?2026;2$y", "\x1b[>41;379;0c", "\x1b[0n", "\x1b[6;20;10t"),
    *("\x1b_Gi=1;OK\x1b\\", "\x1bP>|XTerm(379)\x1b\\", "\x1b]11;rgb:0/0/0\x07"),
]


@given(st.lists(st.sampled_from(KEYS + REPLIES)), st.integers(1, 12))
def test_keys_and_replies_are_told_apart_however_the_link_splits_them(sent, size):
    sieve, text = ReplyFilter(), "".join(sent)
    pieces = [sieve.feed(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join(keys for keys, _ in pieces) == "".join(part for part in sent if part in KEYS)
    assert [r for _, replies in pieces for r in replies] == [p for p in sent if p in REPLIES]


def test_what_never_ends_is_a_key_if_it_could_be_one():
    sieve = ReplyFilter()
    assert (sieve.feed("a\x1b"), sieve.give_up()) == (("a", []), "\x1b")
    assert (sieve.feed("\x1b[?62;"), sieve.give_up()) == (("", []), "")
