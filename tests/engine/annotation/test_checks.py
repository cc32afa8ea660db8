import pytest

from cfgtui.engine.annotation.checks import warnings
from cfgtui.store.dataset.content import Question

OTHER_QUESTION = Question(
    "FI", "Why do you tilt the jug over the cup so slowly?", "To avoid a spill."
)


def closed(text, *options, answer=None):
    """Build a closed question, whose first option is right by default."""
    return Question("FAU", text, options[0] if answer is None else answer, options)


@pytest.mark.parametrize(
    ("question", "warning"),
    [
        (closed("Which hand?", "Left.", "Right.", " left"), "Two options are the same"),
        (closed("Which hand?", "Left.", "Right.", answer=""), "No option is marked"),
        (
            closed("How?", "By its handle, from above, with care.", "By its rim."),
            "much the longest",
        ),
        (
            closed("What is the red block that you lift?", "A red block.", "A cup."),
            "gives its answer",
        ),
        (Question("FI", "Why do you stop to pour?", "To pour."), "gives its answer"),
        (Question("FI", "In the caption, why?", "To pour."), "says “caption”"),
        (Question("FI", "Why?", "According to the description, to pour."), "only the video"),
        (Question("FI", "Why do you tilt the jug over a cup so slowly?", "No."), "nearly repeats"),
        (Question("CIA", "How do you fly?", "I do not.", gated=True), "No false premise"),
    ],
)
def test_a_faulty_question_gets_exactly_one_warning(question, warning):
    (message,) = warnings(question, [OTHER_QUESTION])
    assert warning in message


@pytest.mark.parametrize(
    "question",
    [
        closed("Do you use the left or the right hand?", "The left.", "The right."),
        closed("Is it open?", "Yes, it is.", "No."),
        closed("How far does it move?", "+1 m", "-1 m"),
        Question("FI", "Why do you lift the cup?", "To drink."),
        Question("FI", "", ""),
    ],
)
def test_a_sound_or_unfinished_question_gets_no_warning(question):
    assert warnings(question, [OTHER_QUESTION]) == []
