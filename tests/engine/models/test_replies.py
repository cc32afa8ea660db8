import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import choices
from cfgtui.engine.models.replies import read_choice, read_reply
from cfgtui.store.evaluation.answers import Outcome
from tests.support.projects import SHARED_DATA, needs_shared_data

OPTIONS = ["I push the cup.", "A cup is lifted.", "I tip it over.", "None", "I wait."]


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("C", "C"),
        ("**c.**", "C"),
        ("C. I tip it over.", "C"),
        ("Answer: E", "E"),
        ("Both look close, but I pick (C).", "C"),
        ("The answer is A because the cup moves.", "A"),
        ("It is not (A); it is (C).", "C"),
        ("<answer>E</answer>", "E"),
        ("A cup is lifted.", "B"),
        ("I think that I tip it over", "C"),
        ("None", "D"),
        ("What I do is C. I tip it over, so I wait for nothing.", "C"),
        ("I tip it over. There is no sign that I push the cup.", "C"),
        ("The cup falls. There is no sign at all that I push the cup.", None),
        ("It moves, and I don't think that I wait.", None),
        ("Rather than stir, as when I wait, I act: I tip it over.", "C"),
        ("No, I wait.", "E"),
        ("It might be that I wait. Then I push the cup.", None),
        ("It looks as though I wait. Actually, I push the cup.", None),
        ("The best are C. I tip it over and E. I wait.", None),
        ("Difficult to say.", None),
        ("A hand moves.", None),
        ("The answer is a guess.", None),
        ("The answer is A or C.", None),
        ("A. I push the cup.\nB. A cup is lifted.", None),
        ("F", None),
        ("", None),
    ],
)
def test_a_choice_is_read_and_never_guessed(reply, letter):
    expected = OPTIONS["ABCDE".index(letter)] if letter else None
    assert read_choice(reply, OPTIONS) == expected


def test_the_answer_is_read_after_the_reasoning():
    parsed = read_reply("<think>The answer is A. No, wait.</think>\nC", OPTIONS)
    assert parsed == (Outcome.ANSWERED, "C", OPTIONS[2])


def test_a_cut_off_reply_is_counted_as_such():
    parsed = read_reply("<think>The answer is A", OPTIONS, cut_off=True)
    assert parsed == (Outcome.CUT_OFF, "", None)


@given(st.text("ABCIa (.):\n*<>\\{}optin", max_size=40))
def test_any_reply_picks_an_option_or_none(reply):
    assert read_choice(reply, OPTIONS) in [*OPTIONS, None]


@needs_shared_data
def test_it_agrees_with_every_grade_of_tempcompass_that_a_rule_made():
    cases = list(choices.read_cases(SHARED_DATA / "paired" / "tempcompass" / "auto_eval_results"))
    assert [case for case in cases if case.by_rule and not case.agrees] == []
    assert sum(case.agrees for case in cases) >= 0.99 * len(cases) > 4000
