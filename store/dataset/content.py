"""What a revision holds, and the hashes by which results notice that it changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase

from cfgtui.store.hashing import digest


@dataclass(frozen=True)
class Caption:
    text: str

    @property
    def graded_hash(self) -> str:
        return digest(self.text)


@dataclass(frozen=True)
class Question:
    task: str
    text: str
    answer: str
    options: tuple[str, ...] = ()
    gated: bool = False
    false_premise: str = ""
    really: str = ""
    clip: tuple[float, float] | None = None
    """The seconds between which people and models see the video."""
    tags: Mapping[str, object] = field(default_factory=dict)

    @property
    def closed(self) -> bool:
        return bool(self.options)

    @property
    def position(self) -> int | None:
        """Which option is right, from 0."""
        return self.options.index(self.answer) if self.answer in self.options else None

    @property
    def asked_hash(self) -> str:
        return digest(self.text, self.options, self.clip)

    @property
    def graded_hash(self) -> str:
        return digest(
            self.task, self.text, self.answer, self.gated, self.false_premise, self.really
        )


Content = Caption | Question


NO_TASK = "other"

OPTION_LETTERS = ascii_uppercase
