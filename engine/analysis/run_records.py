"""The record of what a run was, which every report gives beside its figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class RunDescription:
    """A run's settings in words. None is what the project does not know, as of an imported run."""

    model: str | None = None
    frames: str | None = None
    pixels: str | None = None
    views: str | None = None
    prompt: str | None = None
    """The start of the hash of the prompt's template."""
    protocol: str | None = None
    decoding: str | None = None
    agent: str | None = None
    judge: str | None = None
    source: str | None = None
    """Where answers came from that the engine did not make."""

    @property
    def is_sampled(self) -> bool | None:
        """Whether its replies were drawn at a temperature, or None if that is not known."""
        return None if self.decoding is None else "temperature" in self.decoding

    def judged_by(self, judges: Sequence[str]) -> Self:
        """Name the judges whose judgments count, who may have come with an import."""
        return replace(self, judge=", ".join(judges) or None)


def differing_settings(a: RunDescription, b: RunDescription) -> list[str]:
    """Name the settings that are known of both runs, and differ."""
    return [
        name
        for name, value in vars(a).items()
        if name != "source" and value and vars(b)[name] not in (None, value)
    ]
