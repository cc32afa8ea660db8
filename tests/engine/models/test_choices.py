import re
from pathlib import Path

# ruff: noqa: RUF001 - characters of other scripts are meant here.
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfgtui.engine.models.choices import read_choice

OPTIONS = ["The arm lifts a cup", "The arm opens a drawer", "The arm folds a towel"]

WRAPPED = [
    "<|begin_of_box|>B<|end_of_box|>",
    "The answer is <|begin_of_box|>B<|end_of_box|>.",
    "<answer>It is <|begin_of_box|>B<|end_of_box|>, not A.</answer>",
    "<answer>\nB\n</answer>",
    "<ANSWER>B",
    "<SUMMARY>I look at (A).</SUMMARY><CONCLUSION>B</CONCLUSION>",
    r"\boxed{\textbf{B}}",
    r"$\boxed{\text{(B) The arm opens a drawer}}$",
    r"\[ \boxed{\mathrm{B}} \]",
    r"\boxed{B: The arm opens a drawer}",
    r"The final answer is $\boxed{B}$. I hope that it is correct.",
    r"The distance is \boxed{d \ll E}. **Answer: B**",
    r"\textbf{Answer:} B",
    r"\(B\)",
    "ANSWER: $B$",
    "[[B]]",
    '"B"',
    "<B>",
    "<b>B</b>",
    "```\nB\n```",
    "B<|im_end|>",
    "B</s>",
    "B<end_of_turn>",
    "Ｂ",
    "（Ｂ）",
    "【B】",
    "B。",
    "\u200bB\r\n",
]
JSON = [
    '{"answer": "B"}',
    '```json\n{\n  "reasoning": "The answer is A.",\n  "final_answer": "B"\n}\n```',
    '{"Choice": "b", "confidence": 0.9}',
    '{"selected_option": "(B)", "rejected": ["A", "C"]}',
    '{"option": "B", "answer": "The arm opens a drawer"}',
    '{"result": {"answer": ["B"]}}',
    '[{"answer": "B"}]',
    "{'answer': 'B', 'why': 'not A',}",
    "{answer: B}",
    '<answer>{"answer": "B"}</answer>',
    '{"bbox_2d": [1, 2, 3, 4], "label": "handle"}\nThe answer is B.',
    '{"reason": "The arm lifts a cup"}\nB',
]
ANNOUNCED = [
    "The correct answer is b.",
    "ANSWER: b",
    "**Final Answer**\nB",
    "### Answer\n**B.** It slides out.",
    "**Answer:** (B)",
    "The best option is:\n\nB. The arm opens a drawer",
    "The answer to the question is most likely option B.",
    "The answer is B because a cup is missing.",
    "The answer is B, not A.",
    "The answer is B, and A is wrong.",
    "The answer is B, I think.",
    "The answer is B. Note that A is a common distractor.",
    "The answer is B. If a cup rose, the answer would be A.",
    "The answer is B. A tempting answer is A.",
    "The answer is B. One might pick A.",
    "The answer is A. Wait, a drawer moves. The answer is B.",
    "I don't think the answer is A. It is B.",
    "Since no cup is seen, the answer is B.",
    "If we look closely, the answer is B.",
    "I would pick B — a safe choice.",
    "I considered (A), but it is incorrect. Final answer: B.",
    "The arm lifts a cup? No. Final answer: the arm opens a drawer.",
    "A handle is pulled and something slides out.\n\nB",
    "(A) needs a cup and (C) a towel.\n\n**B**",
    "A. The arm lifts a cup\nB. The arm opens a drawer\nC. The arm folds a towel\n\nB",
    "A. The arm lifts a cup: hardly\nB. The arm opens a drawer: seen\n\nB. The arm opens a drawer",
    "Option A is wrong. Option B is correct. Option C is wrong.",
    "Option A needs a cup, and option C a towel, so B is the best answer.",
    "- A. The arm lifts a cup - incorrect\n- B. The arm opens a drawer - correct\n- C. Hardly.",
    "Something slides out. Therefore, B.",
]
OTHER_LANGUAGES = [
    "答案是B",
    "答案：Ｂ。",
    "正确答案为选项B，因为抽屉被打开了。",
    "不选A，故选B",
    "答えはBです。",
    "정답은 B입니다.",
    "La respuesta es B.",
    "La respuesta correcta es la opción B.",
    "La bonne réponse est la B.",
    "Réponse : B",
    "Antwort:\n\nAntwort: B",
    "Die richtige Antwort lautet B.",
    "A resposta correta é B.",
    "La risposta è B.",
    "Правильный ответ: B",
    "Jawabannya adalah B.",
    "Đáp án là B",
]
LEADING = [
    "B, because a drawer slides out.",
    "B because a drawer slides out.",
    "B—a drawer slides out.",
    "b) the arm opens a drawer",
    "B.The arm opens a drawer",
    "B The arm opens a drawer",
    "B (The arm opens a drawer)",
    "B. A drawer slides out.",
    "B. The arm opens a drawer.\nOne might pick A at first, but no cup is seen.",
    "B. The arm opens a drawer\n\nWhy the others fail:\n\nA. No cup is in view.\n\nC. No towel.",
    "B\n\nA. A cup would have to rise.\nC. The towel stays flat.",
    "B\n\nOther options:\nA. The arm lifts a cup\nC. The arm folds a towel",
    "B. The arm opens a drawer\n\nA. The arm lifts a cup: no.\nC. The arm folds a towel: no.",
    "**B**\nAnalysis:\nA. The arm lifts a cup\nB. The arm opens a drawer\nC. The arm folds a towel",
    "The arm opens a drawer.\n\nWhy not the others?\n(A) A cup is missing.\n(C) So is a towel.",
    "The arm opens a drawer (B), unlike option A.",
    "(A) is wrong. The arm opens a drawer.",
    "One might pick A at first, but the arm opens a drawer.",
]
AMBIGUOUS = [
    "B. The arm lifts a cup",
    "The answer is B: The arm lifts a cup.",
    r"\boxed{B. The arm lifts a cup}",
    '{"option": "B", "answer": "The arm lifts a cup"}',
    '{"answer": "B"}\nThe answer is C.',
    '{"answer": ["A", "B"]}',
    '{"answer": "A" or "B"}',
    '{"answer": 1}',
    '{"answer": "", "reasoning": "The answer is B."}',
    r"\boxed{A} or \boxed{B}",
    "A, B",
    "A\nB",
    "(A) or (B)",
    "A/B",
    "AB",
    "Answer: A, B, and C",
    "The answer is B or maybe C.",
    "The answer is b or c.",
    "Either A or B is correct.",
    "A is correct. C is correct.",
    "答案是A或B",
    "答案不是B",
    "La respuesta no es B.",
    "Antwort A ist falsch.",
    "The answer is not B.",
    "Neither A nor B is correct.",
    "Option A is incorrect.",
    "I can't tell whether the answer is B.",
    "The wrong answer is A.",
    "We can rule out option A.",
    "Maybe the answer is A, but I see no cup.",
    "A. The arm lifts a cup B. The arm opens a drawer C. The arm folds a towel",
    "A. No cup is in view.\nB. No drawer is in view.\nC. No towel is in view.",
    "A. The arm lifts a cup\nThat is not seen.\nB. The arm opens a drawer\nThat is hard to see.",
    "B. The arm opens a drawer\nC. The arm folds a towel",
    "The arm opens a drawer. Option A mentions a cup.",
    "ANSWER: None of the above",
    "ANSWER: Can't tell",
    "Answer: I don't know",
    "Answer: a.k.a. nothing",
    "Based on the video, nothing happens.",
    "The answer is D.",
    "It picks up block B and stops.",
]


@pytest.mark.parametrize("reply", WRAPPED + JSON + ANNOUNCED + OTHER_LANGUAGES + LEADING)
def test_a_plain_choice_is_read_however_it_is_written(reply):
    assert read_choice(reply, OPTIONS) == OPTIONS[1]


@pytest.mark.parametrize("reply", AMBIGUOUS)
def test_an_ambiguous_reply_is_no_choice(reply):
    assert read_choice(reply, OPTIONS) is None


@pytest.mark.parametrize(
    "reply",
    [
        "A. The arm lifts a cup\n\nWhy the others fail:\n\nB. The drawer stays shut.\nC. No towel.",
        "A. The arm lifts a cup\n\nB. No drawer is in view.\nC. No towel is in view.",
        "A, because it rises.",
        "The answer is a.",
    ],
)
def test_the_first_letter_can_be_chosen_though_it_also_begins_lists_and_is_a_word(reply):
    assert read_choice(reply, OPTIONS) == OPTIONS[0]


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        ("2|3|4|5", "2.5 times", None),
        ("90|-90|45|180", "It turns -45, not 90", None),
        ("5|15|25|35", "0.5", None),
        ("+90|-90|0|180", "-90", "-90"),
        ("+90|-90|0|180", "It turns by −90°.", "-90"),
        ("+90|-90|0|180", "minus 90 degrees", "-90"),
        ("+90|-90|0|180", "转了-90度", "-90"),
        ("+90|-90|0|180", "90", "+90"),
        ("+90|-90|0|180", "±90", None),
        ("+90|-90|0|180", "- 90", None),
        ("+90|-90|0|180", "A. -90", None),
        ("+90|-90|0|180", "B. -90", "-90"),
        ("+90|-90|0|180", '{"answer": -90}', "-90"),
        ("90°|45°", r"\boxed{90^\circ}", "90°"),
        ("0.5|5|50", "About .50 of it.", "0.5"),
        ("0.5|5|50", "It is 5.", "5"),
        ("0.5|5|50", "5.0", "5"),
        ("0.5|5|50", "50%", None),
        ("50%|5%", "50 percent", "50%"),
        ("1|100|1000", "1,000", "1000"),
        ("1|100|1000", "1 million", None),
        ("1|2|1/2", r"$\frac{1}{2}$", "1/2"),
        ("1/2|-1/2", r"$-\frac{1}{2}$", "-1/2"),
        ("1|2|1/2", "1½", None),
        ("1|2|1/2", r"\sqrt{2}", None),
        ("1|2|2-3", "2 to 3 times", "2-3"),
        ("1|2|5", "between 2 and 3", None),
        ("1|2|5", "2 or 3", None),
        ("1|2|5", "more than 2", None),
        ("1|2|more than 2", "It is more than 2.", "more than 2"),
        ("1|2|5", "In frame 2 it stacks seven.", None),
        ("1|2|5", "The 2nd one.", None),
        ("1|2|5", "Two.", "2"),
        ("1|2|5", "The one on the left.", None),
        ("1|2|5", "First 1, then 2 more, then 2. The answer is 5.", "5"),
        ("1|2|5", "I see 2 at first. The answer is 7.", None),
        ("1|2|5", '{"answer": 2 or 3}', None),
        ("1|30|90", '{"answer": 1:30}', None),
        ("1|30|90", '{"answer": 1:1}', None),
        ("1|30|90", '{"answer": 1 or 30, "confidence": 1}', None),
        ("1|30|90", "{'Final answer': 30, confidence: 1}", "30"),
        ("1|30|1:30", "At 1:30.", "1:30"),
        ("5 s|15 s", "It takes 5s.", "5 s"),
        ("two|three", "twenty-two", None),
        ("two|three", "two and a half", None),
        ("1, 2, 3|3, 2, 1", "3,2,1", "3, 2, 1"),
        ("x > 5|x < 5", "Here x < 5.", "x < 5"),
        ("x > 5|x < 7", "x < 5", None),
        ("↑|↓", "It points ↓.", "↓"),
        ("+|-|*", "*", "*"),
        ("C|C++|C#", "It is written in C++.", "C++"),
        ("A+|A-|B+", "A-", "A-"),
        ("clockwise|still", "It turns counter-clockwise.", None),
        ("clockwise|counter-clockwise", "It turns counter-clockwise.", "counter-clockwise"),
        ("Yes|No", "Yes, I notice it.", "Yes"),
        ("Yes|No", "A. No", None),
        ("True|False", '{"answer": false}', "False"),
        ("left|right", "B. Left hand first, and then it goes on.", "right"),
        ("拿起杯子|打开抽屉", "机械臂没有拿起杯子，而是打开抽屉。", "打开抽屉"),
        ("c|a|b", "A", "c"),
        ("c|a|b", "a", "a"),
        ("B|A", "A", None),
        ("B|A", "A. B", "B"),
        ("Point B|Point A", "The answer is Point A.", "Point A"),
    ],
)
def test_numbers_signs_and_symbols_are_matched_whole(options, reply, expected):
    assert read_choice(reply, options.split("|")) == expected


LONGER_NUMBERS = [
    *("-{n}", "−{n}", "–{n}", "minus {n}", "±{n}", "{n}%", "{n} percent", "{n}k", "{n} thousand"),
    *("{n}{m}", "{m}{n}", "{n}.{m}", "{m}.{n}", ".{n}", "{m},{n}", "{n},000", "{n} 000"),
    *("{n}/{m}", "{m}/{n}", "{n} {m}/7", "{n}½", r"\frac{{{n}}}{{{m}}}", "{n}:{m}", "{m}:{n}"),
    *("{n}-{m}", "{m}–{n}", "{m} to {n}", "{n}e{m}", "{m}e-{n}", "{m}^{n}", "{n}²", "{n}*{m}"),
]
SENTENCES = [
    *("{}", "{}.", "It is {} in all.", "The answer is {}", "**{}** times", "({})", "共{}次"),
    *(r"\boxed{{{}}}", "<answer>{}</answer>", '{{"answer": "{}"}}', '{{"answer": {}}}'),
]


@settings(max_examples=500)
@given(
    n=st.integers(1, 99),
    m=st.integers(1, 99),
    number=st.sampled_from(LONGER_NUMBERS),
    sentence=st.sampled_from(SENTENCES),
    lettered=st.booleans(),
)
def test_no_choice_comes_from_part_of_a_number(n, m, number, sentence, lettered):
    options = [str(n), "none at all"]
    assert read_choice(sentence.format(n), options, lettered=lettered) == str(n)
    reply = sentence.format(number.format(n=n, m=m))
    assert read_choice(reply, options, lettered=lettered) is None


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, matches that wrongly. Use an atomic group."""
    root = Path(__file__).parents[3]
    sources = [path for name in ("engine", "store", "tui") for path in root.glob(f"{name}/**/*.py")]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert possessive.search("(?:ab)*+") and sources
    assert [path.name for path in sources if possessive.search(path.read_text())] == []
