"""What a revision holds, and the hashes by which results notice that it changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase

from cfgtui.store.hashing import digest


@dataclass(frozen=True)
class Caption:
    """A description of a whole video, against which open answers are judged."""

    text: str

    @property
    def graded_hash(self) -> str:
        """The hash of what a judge sees. Judgments go stale when it changes."""
        return digest(self.text)


@dataclass(frozen=True)
class Question:
    """A question with its reference answer. It is closed if it has options, and else open.

    A gated question rests on a `false_premise`, which an answer must not accept, and `really` says
    what happens instead.
    """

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
        """Whether it is answered by choosing one of its options."""
        return bool(self.options)

    @property
    def position(self) -> int | None:
        """The index of the right option, or None if no option is the answer."""
        return self.options.index(self.answer) if self.answer in self.options else None

    @property
    def asked_hash(self) -> str:
        """The hash of what an answering model sees. Answers go stale when it changes."""
        return digest(self.text, self.options, self.clip)

    @property
    def graded_hash(self) -> str:
        """The hash of what a judge sees. Judgments go stale when it changes."""
        return digest(
            self.task, self.text, self.answer, self.gated, self.false_premise, self.really
        )


Content = Caption | Question


NO_TASK = "other"

OPTION_LETTERS = ascii_uppercase
