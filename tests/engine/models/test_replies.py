import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import choices
from cfgtui.engine.models.choices import read_choice
from cfgtui.engine.models.replies import parse_json_object, read_reply
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.folder.settings import EvaluationProtocol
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
    assert sum(case.agrees for case in cases if not case.by_rule) >= 618


@needs_shared_data
def test_it_agrees_with_the_grades_of_other_harnesses():
    (sheet,) = (SHARED_DATA / "harness" / "vlmevalkit").glob("*_openai_result.xlsx")
    (samples,) = (SHARED_DATA / "harness" / "lmms-eval").glob("*.jsonl")
    assert sum(case.agrees for case in choices.read_vlmevalkit_cases(sheet)) >= 1144
    assert sum(case.agrees for case in choices.read_lmms_eval_cases(samples)) == 200


def test_json_that_is_nested_beyond_reason_is_unusable_and_no_crash():
    reply = '{"answer": ' + "[" * 5000 + "}"
    assert read_reply(reply, OPTIONS)[0] is Outcome.NO_CHOICE
    with pytest.raises(ValueError, match="not one JSON object"):
        parse_json_object(reply)


def read_as_cfg_bench(reply, options=()):
    return read_reply(reply, options, protocol=EvaluationProtocol.CFG_BENCH)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"answer": "I tip it over.", "reason": "The answer is A. I push the cup."}', OPTIONS[2]),
        ('```json\n{"Reason": "I wait.", "Answer": "i tip it over"}\n```', OPTIONS[2]),
        ("{'answer': 'I tip it over.', 'reason': 'I wait.',}", OPTIONS[2]),
        ('{"answer": "A. I tip it over."}', OPTIONS[2]),
        ('{"answer": "I tip it over.", "reason": "At first I wait. Th', OPTIONS[2]),
        ('<think>{"answer": "I wait."}</think>{"answer": "I tip it over."}', OPTIONS[2]),
        ("I think that I tip it over.", OPTIONS[2]),
        ('{"answer": "C", "reason": "I tip it over."}', None),
        ("The answer is C.", None),
        ('{"answer": "", "reason": "I tip it over."}', None),
        ('{"answer": null, "reason": "I tip it over."}', None),
        ('Here: {"reason": "I tip it over."}', None),
        ('{"reason": "I tip it over.', None),
        ('{"answer": "I wait."} or {"answer": "I tip it over."}', None),
    ],
)
def test_cfg_bench_reads_only_an_options_text_in_the_answer_field(reply, expected):
    outcome, _, choice = read_as_cfg_bench(reply, OPTIONS)
    assert (outcome, choice) == (Outcome.ANSWERED if expected else Outcome.NO_CHOICE, expected)


def test_cfg_bench_takes_a_letter_that_is_an_options_text():
    assert read_as_cfg_bench('{"answer": "A"}', ["B", "A"])[2] == "A"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('{"answer": "I lift it.", "reason": "It rises."}', "I lift it."),
        ('Sure.\n```json\n{"answer": "I say "up" twice.", "reason": ""}```', 'I say "up" twice.'),
        ('{"answer": ["I grip it.", "I lift it."]}', "I grip it.\nI lift it."),
        ('{"answer": 0.50}', "0.50"),
        ("<think>Hm.</think>I lift it.", "I lift it."),
        ('I move to {"x": 3} and stop.', 'I move to {"x": 3} and stop.'),
        ('{"answer": " ", "reason": "It rises."}', ""),
        ('{"reason": "It rises."}', ""),
        ('{"reason": "It rises.", "answer": "I li', ""),
    ],
)
def test_cfg_bench_keeps_only_the_answer_field_of_an_open_reply(reply, answer):
    outcome = Outcome.ANSWERED if answer else Outcome.NO_CHOICE
    assert read_as_cfg_bench(reply) == (outcome, answer, None)
