"""The implementations of the six primitive tools. `signatures` declares their parameters."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

from cfgtui.engine.agent import speech, web
from cfgtui.engine.agent.signatures import (
    MAX_FRAMES,
    PRIMITIVES,
    VERSION_1_PRIMITIVES,
    WEB_PRIMITIVES,
    Signature,
    ToolError,
)
from cfgtui.engine.models.interface import Model, Prompt, Reply, object_schema
from cfgtui.engine.models.reasoning import split_reasoning, without_reasoning
from cfgtui.engine.models.replies import parse_json_object
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.engine.prompts import Template
from cfgtui.engine.video import sampling
from cfgtui.engine.video.sampling import Frames
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.evaluation.answers import Usage, sum_usage
from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.store.folder.settings import AgentToolSettings

_MAX_OBSERVATION_LENGTH = 4000
_FRAME_PICKERS = ("extract_frames", "reason_over_frames")
"""The primitives whose frames the agent is shown. `locate_event` gives it only times."""
_TIME_SCHEMA = {"type": "number", "minimum": 0, "maximum": 100_000, "multipleOf": 0.01}
_LOCATION_SCHEMA = object_schema(
    {"found": {"type": "boolean"}, "start": _TIME_SCHEMA, "end": _TIME_SCHEMA}
)


class NoReplyError(Exception):
    """A tool's request to the model failed or was cut off, which is not a mistake of the agent."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.error or "The model's reply was cut off at the token limit.")
        self.reply = reply


@dataclass(frozen=True)
class PrimitivesConfig:
    """The project's settings, cache folder and prompt templates that the primitives use."""

    settings: AgentToolSettings
    cache: Path
    look_template: Template
    """The prompt of `reason_over_frames`."""
    locate_template: Template
    """The prompt of `locate_event`."""
    version: int
    """The version of the agent. A run that began with version 1 goes on asking what it asked."""

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """The primitives of this version, by name."""
        return VERSION_1_PRIMITIVES if self.version == 1 else PRIMITIVES


class Primitives:
    """Runs the primitives for one question, and records each call and each use of the model.

    The times that a primitive takes and returns are seconds from the start of the question's
    clip, and stay within that clip. The times in `steps` are seconds from the start of the video.
    """

    def __init__(
        self,
        config: PrimitivesConfig,
        video_input: VideoInput,
        overview: Frames,
        model: Model,
        question: Prompt,
    ) -> None:
        """The primitives' own prompts reuse the token limit, temperature and seed of `question`."""
        assert isinstance(video_input.video, VideoFile)
        self.steps: list[TraceStep] = []
        self.usages: list[Usage] = []
        self.any_cut_off = False
        """Whether any of the model's replies to a primitive was cut off."""
        self._config = config
        self._video_input = video_input
        self._video = video_input.video
        self._max_frames = min(MAX_FRAMES, video_input.settings.model.max_frames or MAX_FRAMES)
        self._overview = overview
        self._model = model
        self._question = question
        self._looked_at: tuple[float, ...] = ()
        self._reasoning = ""

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Run a primitive, and add the call to `steps`. The caller has validated the arguments."""
        started = monotonic()
        usages_before = len(self.usages)
        self._looked_at = ()
        self._reasoning = ""

        def record(observation: str, *, failed: bool) -> None:
            step = TraceStep(
                tool=name,
                reasoning=self._reasoning,
                arguments=dict(arguments),
                result=observation,
                failed=failed,
                tokens=sum_usage(self.usages[usages_before:]).tokens,
                seconds=monotonic() - started,
                looked_at=self._looked_at,
            )
            self.steps.append(step)

        try:
            # A composite tool can name a web primitive even when the agent is not offered it.
            if name in WEB_PRIMITIVES and not self._config.settings.web:
                raise ToolError("The web tools are off in this project.")
            assert name in PRIMITIVES
            # Each primitive is the method of the same name below.
            result = getattr(self, f"_{name}")(**arguments)
        except (ToolError, NoReplyError) as error:
            record(str(error), failed=True)
            raise
        record(as_observation(result), failed=False)
        return result

    def frames_given_by(self, steps: Sequence[TraceStep]) -> Frames | None:
        """Return the frames that these steps picked out, or None if they picked none."""
        times = [
            time
            for step in steps
            if step.tool in _FRAME_PICKERS and not step.failed
            for time in step.looked_at
        ]
        return self._frames_at(times) if times else None

    def _extract_frames(self, start: float, end: float, count: int) -> list[float]:
        count = min(count, self._max_frames)
        start, end = self._clamp_to_clip(start, end)
        offset = self._overview.start
        index = self._video.index
        frame_numbers = sampling.choose_frames(index, (offset + start, offset + end), count)
        self._looked_at = tuple(index.time_of(number) for number in frame_numbers)
        # The times are rounded up, so that each names its own frame and not the one before.
        return [max(0, round(time - offset + 0.0005, 3)) for time in self._looked_at]

    def _reason_over_frames(self, times: list[float], query: str, mode: str) -> str:
        _, end = self._clamp_to_clip(min(times), max(times))
        offset = self._overview.start
        frames = self._frames_at([offset + min(time, end) for time in times])
        if self._config.version == 1:
            frames = replace(frames, seconds=self._overview.seconds)
        text = self._config.look_template.render(query=query, mode=mode)
        return without_reasoning(self._ask_model(text, frames).text)

    def _locate_event(
        self, event: str, start: float = 0, end: float | None = None
    ) -> dict[str, Any]:
        """The model sees the window as a video of its own, whose times begin at 0."""
        start, end = self._clamp_to_clip(start, self._overview.seconds if end is None else end)
        window = self._sample_window(start, end)
        text = self._config.locate_template.render(event=event, seconds=window.seconds)
        reply = self._ask_model(text, window, _LOCATION_SCHEMA)
        try:
            location = parse_json_object(reply.text)
            event_found = bool(location["found"])
            times = [float(location["start"]), float(location["end"])]
        except (ValueError, LookupError, TypeError) as error:
            raise ToolError("The event could not be placed.") from error
        if not event_found:
            return {"found": False, "start": round(start, 2), "end": round(end, 2)}
        first, last = sorted(min(end, start + max(0, time)) for time in times)
        return {"found": True, "start": round(first, 2), "end": round(last, 2)}

    def _transcribe(self, start: float, end: float) -> list[speech.Segment]:
        start, end = self._clamp_to_clip(start, end)
        offset = self._overview.start
        whisper = self._config.settings.whisper
        segments = []
        for segment in speech.transcript(self._video, whisper, self._config.cache):
            if segment["end"] > offset + start and segment["start"] <= offset + end:
                times_in_clip = {
                    "start": round(max(0, segment["start"] - offset), 2),
                    "end": round(max(0, segment["end"] - offset), 2),
                }
                segments.append(segment | times_in_clip)
        return segments

    def _search_web(self, query: str) -> list[dict[str, str]]:
        endpoint = self._config.settings.search_url
        if not endpoint:
            raise ToolError("This project names no search endpoint.")
        return web.search(endpoint, query)

    def _read_page(self, url: str) -> str:
        return web.read_page(url, allow_private=self._config.settings.private_addresses)

    def _clamp_to_clip(self, start: float, end: float) -> tuple[float, float]:
        """Cut a span off at the clip's end. Refuse one that is reversed or starts after it."""
        duration = self._overview.seconds
        if start > duration or end < start:
            raise ToolError(f"Give times in order, within the video's {duration:.2f} s.")
        return start, min(end, duration)

    def _sample_window(self, start: float, end: float) -> Frames:
        """Sample a part of the clip by the run's number or rate of frames."""
        if (start, end) == (0, self._overview.seconds):
            return self._overview
        if start == end:
            raise ToolError("Give a window whose end comes after its start.")
        offset = self._overview.start
        return self._video_input.frames((offset + start, offset + end))

    def _frames_at(self, times_in_video: Sequence[float]) -> Frames:
        """Decode the frames at these times. If they are too many, keep an even selection."""
        numbers = sorted({self._video.index.frame_at(time) for time in times_in_video})
        count = min(len(numbers), self._max_frames)
        kept = [numbers[int((part + 0.5) * len(numbers) / count)] for part in range(count)]
        max_pixels = self._video_input.settings.max_pixels
        return sampling.pick_frames(self._video, kept, self._overview.start, max_pixels)

    def _ask_model(
        self, text: str, frames: Frames, schema: Mapping[str, Any] | None = None
    ) -> Reply:
        self._looked_at = frames.times_in_video
        question = self._question
        prompt = Prompt(text, question.max_tokens, question.temperature, question.seed, schema)
        [(_, reply)] = self._model.ask([prompt], frames)
        if reply.error:
            raise NoReplyError(reply)
        self.usages.append(reply.usage)
        self._reasoning, _ = split_reasoning(reply.text)
        self.any_cut_off |= reply.cut_off
        if reply.cut_off and self._config.version > 1:
            raise NoReplyError(reply)
        return reply


def as_observation(result: object) -> str:
    """Return a tool's result as the text that the agent reads, shortened if it is long."""
    if isinstance(result, str):
        text = result
    else:
        text = json.dumps(result, ensure_ascii=False, default=str)
    if len(text) > _MAX_OBSERVATION_LENGTH:
        return f"{text[:_MAX_OBSERVATION_LENGTH]} …"
    return text
