"""Local thinking models: their templates' variables, their reasoning, and the JSON after it."""

import json
from dataclasses import replace

import pytest
import transformers

from cfgtui.engine import models
from cfgtui.engine.models.interface import Prompt, object_schema
from cfgtui.engine.models.local import loading
from cfgtui.engine.models.replies import without_reasoning
from cfgtui.store.errors import UserError
from tests.support import tiny
from tests.support.local_models import ask, even_frames, load, script_replies, spec_of

OPENED = "<think>\n"
"""How the templates of Qwen3-VL-Thinking and DeepSeek-R1 end."""
HYBRID = "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"
"""How that of Qwen3 ends."""
GRADE = Prompt("Grade it.", 80, schema=object_schema({"n": {"enum": [1, 2]}}))
THINKING_OFF = {"chat_template_kwargs": {"enable_thinking": False}}
KINDS_OF_TAG = pytest.mark.parametrize("tags", ["plain text", "added tokens", "special tokens"])


@pytest.fixture
def thinker(tmp_path, monkeypatch):
    """A function that makes a model with this end of its template, which tries to write this."""

    def make(ending, reply, tags="plain text", tokens=("<think>", "</think>"), **settings):
        folder = tiny.extend_template(tiny.save(tmp_path / "model", "qwen3", "qwen3"), ending)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        if tags != "plain text":
            tokenizer.add_tokens(list(tokens), special_tokens=tags == "special tokens")
            tokenizer.save_pretrained(folder)
        script_replies(monkeypatch, tokenizer, lambda prompt: reply)
        return load(folder, **settings)

    return make


@KINDS_OF_TAG
@pytest.mark.parametrize(("ending", "opening"), [(OPENED, ""), (HYBRID, "<think>")])
def test_reasoning_is_kept_in_its_tags_and_is_never_the_reply(thinker, ending, opening, tags):
    model = thinker(ending, f"{opening}It is A, or else not.</think>B<end>", tags)
    whole, cut_off = ask(model, [Prompt("Which?", 80), Prompt("Which?", 16)])
    assert (whole.text, whole.cut_off) == ("<think>It is A, or else not.</think>B", False)
    assert cut_off.text.startswith("<think>It is A")
    assert (without_reasoning(cut_off.text), cut_off.cut_off) == ("", True)


def test_reasoning_that_ends_without_its_closing_tag_is_no_reply(thinker):
    [reply] = ask(thinker(OPENED, "A<end>"), [Prompt("Which?", 80)])
    assert (reply.text, reply.cut_off) == ("<think>A", False)


@pytest.mark.parametrize(
    ("ending", "tokens", "reply"),
    [
        ("{# [THINK] #}", ["[THINK]", "[/THINK]"], "[THINK]A?[/THINK]B<end>"),
        ("<thought>\n", ["<thought>", "</thought>"], "A?</thought>B<end>"),
        ("", ["<|channel>", "<channel|>"], "<|channel>thought\nA?<channel|>B<end>"),
    ],
)
def test_other_special_tokens_for_reasoning_become_think_tags(thinker, ending, tokens, reply):
    model = thinker(ending, reply, "special tokens", tokens)
    assert ask(model, [Prompt("Which?", 80)])[0].text == "<think>A?</think>B"


@KINDS_OF_TAG
@pytest.mark.parametrize(("ending", "opening"), [(OPENED, ""), (HYBRID, "<think>")])
def test_a_judge_reasons_freely_and_is_then_held_to_its_schema(thinker, ending, opening, tags):
    model = thinker(ending, f"{opening}Maybe {{3}}.</think>\n\nIt earns a 3.", tags)
    reasoning, verdict = ask(model, [GRADE])[0].text.split("</think>\n\n")
    assert reasoning == "<think>Maybe {3}."
    assert json.loads(verdict)["n"] in (1, 2)


def test_the_plain_path_lets_a_judge_reason_too(thinker):
    text = 'Hm.</think>{"n": 2}'
    assert ask(thinker(OPENED, text, shared_prefix=False), [GRADE])[0].text == f"<think>{text}"


def test_a_token_that_ends_the_tag_and_begins_the_json_counts_for_both(thinker):
    text = 'Hm.</think>{"n": 2}'
    model = thinker(OPENED, text, "added tokens", [">{"])
    assert ask(model, [GRADE])[0].text == f"<think>{text}"


def test_a_thinking_model_may_also_begin_with_its_json(thinker):
    assert ask(thinker(HYBRID, '{"n": 2}'), [GRADE])[0].text == '{"n": 2}'


@pytest.mark.parametrize(("ending", "extra_body"), [("", {}), (HYBRID, THINKING_OFF)])
def test_a_model_that_does_not_think_is_held_from_its_first_token(thinker, ending, extra_body):
    model = thinker(ending, "<think>Hm.</think>", "added tokens", extra_body=extra_body)
    assert json.loads(ask(model, [GRADE])[0].text)["n"] in (1, 2)


def test_a_model_may_reason_when_the_prompt_asks_for_think_tags(thinker):
    text = '<think>Hm.</think>{"n": 2}'
    prompt = replace(GRADE, text="Reason in <think> tags, and grade it.")
    assert ask(thinker("", text), [prompt])[0].text == text


@pytest.mark.parametrize("types", [("qwen3", "qwen3"), ("qwen3_vl", "qwen3_vl_text")])
def test_extra_body_reaches_the_template_and_a_variable_that_it_lacks_is_warned_of(types, tmp_path):
    ending = "effort {{ reasoning_effort }}" + HYBRID
    folder = tiny.extend_template(tiny.save(tmp_path, *types), ending)
    variables = {"enable_thinking": False, "thinking_budget": 9}
    extra_body = {"reasoning_effort": "low", "chat_template_kwargs": variables}
    frames = even_frames(2) if tiny.is_multimodal(types[0]) else None
    _, chat = loading.load(spec_of(folder, extra_body=extra_body))
    prompt = chat.tokenizer.decode(chat.encode("Why?", frames)["input_ids"][0])
    assert prompt.endswith("effort low<think>\n\n</think>\n\n")
    [reply] = ask(load(folder, extra_body=extra_body), [Prompt("Why?", 1)], frames)
    assert reply.usage.input_tokens == chat.count_tokens("Why?", frames)
    assert ["thinking_budget" in warning for warning in reply.warnings] == [True]


@pytest.mark.parametrize("use", [models.load_model, models.check_model])
@pytest.mark.parametrize(
    ("extra_body", "cause"),
    [
        ({"top_k": 20, "reasoning_effort": "low"}, "Remove top_k,"),
        ({"chat_template_kwargs": "fast"}, "must be a table"),
        ({"chat_template_kwargs": {"add_generation_prompt": False}}, "sets add_generation_prompt"),
    ],
)
def test_a_field_that_a_local_model_cannot_use_is_refused(use, extra_body, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        use(spec_of(tmp_path, extra_body=extra_body))


@pytest.mark.parametrize(
    ("ending", "extra_body", "expected"),
    [(OPENED, {}, "\n</think>\n\nB<end>"), (HYBRID, THINKING_OFF, "B<end>")],
)
def test_a_reply_to_train_on_stands_outside_the_reasoning(ending, extra_body, expected, tmp_path):
    folder = tiny.extend_template(tiny.save(tmp_path, "qwen3", "qwen3"), ending)
    model, chat = loading.load(spec_of(folder, extra_body=extra_body))
    ids = chat.reply_ids("B", loading.eos_token_ids(model, chat))
    assert chat.tokenizer.decode(ids) == expected
