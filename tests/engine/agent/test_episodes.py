"""What an agent's model is shown on each turn, and what becomes of replies that are not turns."""

import json
import threading
from dataclasses import replace

import pytest

from cfgtui.engine import models
from cfgtui.engine.agent.registry import add_tool_file
from cfgtui.engine.jobs.kinds import answer as answer_job
from cfgtui.engine.jobs.kinds.agent_answers import make_agent_config
from cfgtui.engine.jobs.settings import AgentSettings, AnswerSettings
from cfgtui.engine.models.interface import Prompt, Reply, with_reasoning
from cfgtui.engine.models.video_input import open_video_input
from cfgtui.store.dataset.content import Question
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.folder.settings import ModelSpec
from tests.support.agents import call, is_agent_turn
from tests.support.clips import number_in, numbers_sent
from tests.support.projects import FIRST, QUESTIONS
from tests.support.waiting import TIMEOUT_SECONDS

SPEC = ModelSpec(backend="openai", id="scripted", base_url="http://127.0.0.1/v1")
ANSWER = call("answer", text="A")
FOUND = json.dumps({"found": True, "start": 0.1, "end": 9})
COMPARE_HALVES = '''def compare(event: str):
    """Look at both halves of the video."""
    locate_event(event)
    return extract_frames(0, 0.8, 8) + extract_frames(0.8, 1.6, 8)
'''


class ScriptedModel:
    """Gives its replies in order, and records each prompt with its frames."""

    def __init__(self, *replies):
        self._replies = iter(replies)
        self.prompts = []
        self.frames = []

    def ask(self, prompts, frames):
        for position, prompt in enumerate(prompts):
            self.prompts.append(prompt)
            self.frames.append(frames)
            reply = next(self._replies)
            yield position, reply if isinstance(reply, Reply) else Reply(reply)

    @property
    def numbers_seen(self):
        """The numbers of the frames that came with each prompt."""
        return [list(map(number_in, frames.pictures)) if frames else [] for frames in self.frames]


def run_agent(project, model, *, texts=("Which?",), clip=None, spec=SPEC, **agent_settings):
    """Have the model answer questions on a video of 40 frames in 1.6 s, and return its answers."""
    defaults = {"prompt_hash": "", "whisper": "", "web": False, "version": 2}
    agent = AgentSettings(**defaults | agent_settings)
    settings = AnswerSettings(model=spec, frames=2, prompt_hash="", agent=agent)
    options = tuple(QUESTIONS[0]["options"])
    question = Question("FAU", "Which?", options[0], options, clip=clip)
    questions = [
        answer_job.PendingQuestion(text, question, Prompt(text, 512), "", settings.protocol)
        for text in texts
    ]
    video_input = open_video_input(project, 1, settings)
    inputs = answer_job.AnswerInputs(
        settings, video_input, questions, make_agent_config(project, agent)
    )
    return list(answer_job.perform(inputs, model))


@pytest.fixture
def composite(project, tmp_path):
    """Register `compare`, and return the settings of an agent that has it."""
    (tmp_path / "tool.py").write_text(COMPARE_HALVES)
    add_tool_file(project.db, tmp_path / "tool.py", FIRST)
    return {"tools": (1,)}


def test_each_turn_sees_the_latest_frames_that_a_tool_gave(project):
    model = ScriptedModel(
        call("locate_event", event="the lift"),
        FOUND,
        call("extract_frames", start=0, end=0.4, count=2),
        call("extract_frames", start=90, end=99),
        call("reason_over_frames", times=[1.2], query="What?"),
        "A jug.",
        ANSWER,
    )
    [answer] = run_agent(project, model)
    assert model.numbers_seen == [[10, 30], [10, 30], [], [2, 7], [2, 7], [30], [30]]
    assert "call to extract_frames, and are at 0.08, 0.28 s." in model.prompts[4].text
    assert answer.trace[-1].looked_at == pytest.approx((1.2,))
    assert (answer.usage.turns, answer.usage.tool_calls) == (4, 4)


def test_the_first_turn_is_not_counted(project):
    [answer] = run_agent(project, ScriptedModel(ANSWER))
    assert (answer.outcome, answer.usage.turns) == (Outcome.ANSWERED, 0)


def test_a_composite_tools_frames_are_thinned_evenly_to_eight(project, composite):
    model = ScriptedModel(call("compare", event="the lift"), FOUND, ANSWER)
    run_agent(project, model, **composite)
    assert model.numbers_seen[-1] == [3, 8, 13, 18, 23, 28, 33, 38]


def test_tools_give_no_more_frames_than_the_model_takes(project, composite):
    model = ScriptedModel(
        call("extract_frames", start=0, end=1.6, count=8),
        call("reason_over_frames", times=[0, 0.2, 0.4, 0.6, 0.8, 1], query="What?"),
        "A jug.",
        call("compare", event="the lift"),
        FOUND,
        ANSWER,
    )
    spec = SPEC.model_copy(update={"max_frames": 3})
    [answer] = run_agent(project, model, spec=spec, **composite)
    assert [len(numbers) for numbers in model.numbers_seen] == [2, 3, 3, 3, 2, 3]
    assert len(json.loads(answer.trace[1].result)) == 3


def test_a_tools_frames_have_their_times_in_the_clip_and_their_own_span(project):
    look = call("reason_over_frames", times=[0.4, 0.48, 0.56], query="What?")
    model = ScriptedModel(look, "A jug.", ANSWER)
    run_agent(project, model, clip=(0.4, 1.6))
    for frames in model.frames[1:]:
        assert frames.times == pytest.approx((0.4, 0.48, 0.56))
        assert (frames.seconds, frames.start) == pytest.approx((0.24, 0.4))


def test_locating_samples_its_window_afresh_and_answers_in_the_clips_times(project):
    model = ScriptedModel(
        call("locate_event", event="the lift", start=0.4, end=0.8),
        FOUND,
        call("locate_event", event="the drop", start=1, end=None),
        json.dumps({"found": False, "start": 0, "end": 0}),
        call("locate_event", event="the drop", start=0.5, end=0.5),
        ANSWER,
    )
    [answer] = run_agent(project, model, clip=(0.4, 1.6))
    assert model.numbers_seen[1] == [22, 27]
    assert "lasts 0.40 seconds" in model.prompts[1].text
    assert model.frames[1].times == pytest.approx((0.08, 0.28))
    _, found, missed, empty, _ = answer.trace
    assert json.loads(found.result) == {"found": True, "start": 0.5, "end": 0.8}
    assert found.looked_at == pytest.approx((0.88, 1.08))
    assert json.loads(missed.result) == {"found": False, "start": 1, "end": 1.2}
    assert empty.failed


def test_episodes_that_see_different_frames_are_asked_at_once(project, server):
    second_turns = threading.Barrier(3, timeout=TIMEOUT_SECONDS)
    seen = {}

    def reply(request):
        assert is_agent_turn(request)
        number = int(request.text.split("Question ")[1][0])
        if "You called" not in request.text:
            return call("extract_frames", start=number * 0.4, end=number * 0.4 + 0.4, count=1)
        seen[number] = numbers_sent(request)
        second_turns.wait()
        return ANSWER

    server.script = reply
    spec = SPEC.model_copy(update={"base_url": server.url, "retries": 0})
    model = models.load_model(spec, threading.Event())
    answers = run_agent(project, model, texts=[f"Question {number}" for number in range(3)])
    assert [answer.outcome for answer in answers] == [Outcome.ANSWERED] * 3
    assert seen == {0: [5], 1: [15], 2: [25]}


def test_reasoning_is_kept_and_is_never_read_as_a_turn_or_an_observation(project):
    doubt = f"Perhaps {call('answer', text='C')}"
    model = ScriptedModel(
        with_reasoning(doubt, ""),
        with_reasoning(doubt, call("reason_over_frames", times=[1], query="What?")),
        with_reasoning("Perhaps a cup.", "A jug."),
        with_reasoning("So it is not B.", ANSWER),
    )
    [answer] = run_agent(project, model)
    assert (answer.reply, answer.choice) == ("A", "My right hand.")
    assert answer.raw_reply == with_reasoning("So it is not B.", "A")
    assert [step.reasoning for step in answer.trace] == ["", doubt, doubt, "So it is not B."]
    assert answer.trace[2].inner[0].reasoning == "Perhaps a cup."
    assert "Perhaps" not in model.prompts[-1].text


@pytest.mark.parametrize(
    "earlier_replies",
    [[], [call("locate_event", event="the lift")], [call("compare", event="the lift")]],
    ids=["turn", "primitive", "composite"],
)
class TestAReplyThatIsNotWhole:
    def test_one_that_is_cut_off_ends_the_episode_as_cut_off(
        self, project, composite, earlier_replies
    ):
        model = ScriptedModel(*earlier_replies, Reply(f"<think>Perhaps {ANSWER}", cut_off=True))
        [answer] = run_agent(project, model, **composite)
        assert (answer.outcome, answer.choice) == (Outcome.CUT_OFF, None)
        last_step = answer.trace[-1]
        assert "cut off" in last_step.result
        assert [last_step, *last_step.inner][-1].reasoning == f"Perhaps {ANSWER}"

    def test_one_that_is_filtered_stays_so(self, project, composite, earlier_replies):
        model = ScriptedModel(*earlier_replies, Reply(error="Withheld.", content_filtered=True))
        [answer] = run_agent(project, model, **composite)
        assert (answer.outcome, answer.error) == (Outcome.CONTENT_FILTERED, "Withheld.")


def test_version_1_shows_frames_once_has_no_window_and_counts_every_reply(project, composite):
    model = ScriptedModel(
        Reply("{", cut_off=True),
        call("locate_event", event="the lift", start=0.4, end=0.8),
        call("compare", event="the lift"),
        FOUND,
        ANSWER,
    )
    [answer] = run_agent(project, model, version=1, **composite)
    assert model.numbers_seen == [[10, 30], [], [], [10, 30], []]
    assert "Bad arguments for locate_event(event: str) ->" in model.prompts[-1].text
    assert model.prompts[-1].text.startswith("You answer a question")
    assert (answer.outcome, answer.usage.turns) == (Outcome.ANSWERED, 4)


@pytest.mark.parametrize(
    ("cut_off", "outcome"), [(True, Outcome.CUT_OFF), (False, Outcome.OUT_OF_TURNS)]
)
def test_version_1_is_not_out_of_turns_if_it_lost_one_to_the_token_limit(project, cut_off, outcome):
    unreadable = Reply("Hm.")
    model = ScriptedModel(replace(unreadable, cut_off=cut_off), unreadable)
    [answer] = run_agent(project, model, version=1, max_turns=1)
    assert answer.outcome is outcome
