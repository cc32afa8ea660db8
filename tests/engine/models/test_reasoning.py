import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfgtui.engine.models.interface import with_reasoning
from cfgtui.engine.models.reasoning import split_reasoning
from cfgtui.engine.models.replies import parse_json_object, read_reply
from cfgtui.store.folder.settings import EvaluationProtocol

OPTIONS = ["The arm lifts a cup", "The arm opens a drawer"]
THINKING_TAGS = [
    ("<think>", "</think>"),
    ("<THINKING>", "</THINKING>"),
    ("<thought>", "</thought>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]
TAGS = [*THINKING_TAGS, ("<reasoning>", "</reasoning>"), ("<analysis>", "</analysis>")]
WRONG_ANSWERS = [
    *("The answer is A.", "(A)", "\nA\n", r"\boxed{A}", "<answer>A</answer>", OPTIONS[0]),
    '{"answer": "The arm lifts a cup", "score": 1}',
]
RIGHT_ANSWER = '{"answer": "The arm opens a drawer", "score": 9}'


@pytest.mark.parametrize(("opening", "closing"), TAGS)
def test_reasoning_is_split_from_the_reply_whichever_tag_is_missing(opening, closing):
    assert split_reasoning(f"{opening}\nMaybe (A).\n{closing}\n\nB") == ("Maybe (A).", "B")
    assert split_reasoning(f"Maybe (A).{closing}B") == ("Maybe (A).", "B")
    assert split_reasoning(f"{opening}Maybe (A).") == ("Maybe (A).", "")
    assert split_reasoning(f"B {opening}Maybe (A).") == ("Maybe (A).", "B")


@pytest.mark.parametrize(
    ("raw", "reasoning", "reply"),
    [
        (" I think so. ", "", "I think so."),
        ("<think>\n\n</think>\n\nB", "", "B"),
        ("analysisWe see (A).assistantfinalB", "We see (A).", "B"),
        ("analysis shows a cup", "", "analysis shows a cup"),
        ("<answer>B</answer><reasoning>Not (A).</reasoning>", "Not (A).", "<answer>B</answer>"),
        ("<think>End with </think>. (A)</think>B", "End with </think>. (A)", "B"),
        ("[THINK]End with </think>. (A)", "End with </think>. (A)", ""),
    ],
)
def test_reasoning_is_found_wherever_it_stands(raw, reasoning, reply):
    assert split_reasoning(raw) == (reasoning, reply)


@st.composite
def reasoning_that_ends(draw):
    """Reasoning that argues for the wrong option and quotes any tags, marked in any way."""
    pieces = st.sampled_from(WRONG_ANSWERS) | st.sampled_from([t for pair in TAGS for t in pair])
    text = " ".join(["Hm.", *draw(st.lists(pieces, min_size=1, max_size=6))])
    opening, closing = draw(st.sampled_from(THINKING_TAGS))
    return draw(
        st.sampled_from([with_reasoning(text, ""), opening + text + closing, text + closing])
    )


@st.composite
def reasoning_that_never_ends(draw):
    opening, _ = draw(st.sampled_from(TAGS))
    pieces = st.sampled_from([*WRONG_ANSWERS, *(opening for opening, _ in TAGS)])
    return opening + " ".join(draw(st.lists(pieces, min_size=1, max_size=4)))


@settings(max_examples=300)
@given(
    before=reasoning_that_ends() | st.just(""),
    after=reasoning_that_never_ends() | st.just(""),
    protocol=st.sampled_from(EvaluationProtocol),
)
def test_no_choice_and_no_json_comes_from_reasoning(before, after, protocol):
    assert read_reply(before + after, OPTIONS, protocol=protocol)[2] is None
    with pytest.raises(ValueError, match="not one JSON object"):
        parse_json_object(before + after)
    answered = before + RIGHT_ANSWER + after
    assert read_reply(answered, OPTIONS, protocol=protocol)[2] == OPTIONS[1]
    assert parse_json_object(answered)["score"] == 9
