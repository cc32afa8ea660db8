"""The six primitive tools, at work on one question's video."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from cfgtui.engine.agent import speech, web
from cfgtui.engine.agent.signatures import PRIMITIVES, WEB, ToolError
from cfgtui.engine.models.interface import Model, Prompt, Reply, object_schema
from cfgtui.engine.models.replies import parse_json_object, without_reasoning
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.engine.prompts import Template
from cfgtui.engine.video import sampling
from cfgtui.engine.video.reader import VideoFile
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.evaluation.answers import Usage, sum_usage
from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.store.folder.settings import AgentToolSettings

_LONGEST_RESULT = 4000
_TIME = {"type": "number", "minimum": 0, "maximum": 100_000, "multipleOf": 0.01}
_LOCATED = object_schema({"found": {"type": "boolean"}, "start": _TIME, "end": _TIME})


class ModelError(Exception):
    """The back end failed, which is not the agent's doing."""


@dataclass(frozen=True)
class PrimitivesConfig:
    """What the primitives need of the project."""

    settings: AgentToolSettings
    cache: Path
    look: Template
    locate: Template


class Primitives:
    """Their times are seconds from the start of the question's clip, and stay within it."""

    def __init__(
        self,
        workshop: PrimitivesConfig,
        video_input: VideoInput,
        overview: Frames,
        model: Model,
        like: Prompt,
    ) -> None:
        """Its own prompts take the temperature and the seed of `like`."""
        assert isinstance(video_input.video, VideoFile)
        self.steps: list[TraceStep] = []
        self.usages: list[Usage] = []
        self._workshop, self._model, self._like = workshop, model, like
        self._video, self._pixels = video_input.video, video_input.settings.max_pixels
        self._overview = overview
        self._looked_at: tuple[float, ...] = ()

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Carry out a call whose arguments are checked, and add it to the steps."""
        began, before, self._looked_at = monotonic(), len(self.usages), ()

        def note(result: str, *, failed: bool) -> None:
            tokens = sum_usage(self.usages[before:]).tokens
            self.steps.append(
                TraceStep(
                    tool=name,
                    arguments=dict(arguments),
                    result=result,
                    failed=failed,
                    tokens=tokens,
                    seconds=monotonic() - began,
                    looked_at=self._looked_at,
                )
            )

        try:
            if name in WEB and not self._workshop.settings.web:
                raise ToolError("The web tools are off in this project.")
            assert name in PRIMITIVES
            result = getattr(self, f"_{name}")(**arguments)
        except ToolError as error:
            note(str(error), failed=True)
            raise
        note(as_observation(result), failed=False)
        return result

    def _extract_frames(self, start: float, end: float, count: int) -> list[float]:
        offset, index = self._overview.start, self._video.index
        start, end = self._within(start, end)
        numbers = sampling.choose_frames(index, (offset + start, offset + end), count)
        self._looked_at = tuple(map(index.time_of, numbers))
        # Rounded up, so that each time names its own frame and not the one before.
        return [max(0, round(seconds - offset + 0.0005, 3)) for seconds in self._looked_at]

    def _reason_over_frames(self, times: list[float], query: str, mode: str) -> str:
        offset, seconds, index = self._overview.start, self._overview.seconds, self._video.index
        self._within(min(times), max(times))
        numbers = sorted({index.frame_at(offset + min(time, seconds)) for time in times})
        pictures = sampling.decode_frames(self._video, numbers, self._pixels)
        frames = Frames(
            pictures, tuple(max(0, index.time_of(n) - offset) for n in numbers), seconds, offset
        )
        return without_reasoning(
            self._ask(self._workshop.look.render(query=query, mode=mode), frames).text
        )

    def _locate_event(self, event: str) -> dict[str, Any]:
        seconds = self._overview.seconds
        text = self._workshop.locate.render(event=event, seconds=seconds)
        try:
            said = parse_json_object(self._ask(text, self._overview, _LOCATED).text)
            found = bool(said["found"])
            start, end = sorted(min(seconds, max(0, float(said[n]))) for n in ("start", "end"))
        except (ValueError, LookupError, TypeError) as error:
            raise ToolError("The event could not be placed.") from error
        return {
            "found": found,
            "start": round(start, 2) if found else 0,
            "end": round(end if found else seconds, 2),
        }

    def _transcribe(self, start: float, end: float) -> list[speech.Segment]:
        offset, (start, end) = self._overview.start, self._within(start, end)
        whole = speech.transcript(
            self._video, self._workshop.settings.whisper, self._workshop.cache
        )
        return [
            each | {name: round(max(0, each[name] - offset), 2) for name in ("start", "end")}
            for each in whole
            if each["end"] > offset + start and each["start"] <= offset + end
        ]

    def _search_web(self, query: str) -> list[dict[str, str]]:
        if not (endpoint := self._workshop.settings.search_url):
            raise ToolError("This project names no search endpoint.")
        return web.search(endpoint, query)

    def _read_page(self, url: str) -> str:
        return web.read_page(url, private=self._workshop.settings.private_addresses)

    def _within(self, start: float, end: float) -> tuple[float, float]:
        seconds = self._overview.seconds
        if start > seconds or end < start:
            raise ToolError(f"Give times in order, within the video's {seconds:.2f} s.")
        return start, min(end, seconds)

    def _ask(self, text: str, frames: Frames, schema: Mapping[str, Any] | None = None) -> Reply:
        like = self._like
        self._looked_at = frames.times_in_video
        prompt = Prompt(text, like.max_tokens, like.temperature, like.seed, schema)
        ((_, reply),) = self._model.ask([prompt], frames)
        if reply.error:
            raise ModelError(reply.error)
        self.usages.append(reply.usage)
        return reply


def as_observation(result: object) -> str:
    text = (
        result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    )
    return text if len(text) <= _LONGEST_RESULT else f"{text[:_LONGEST_RESULT]} …"
