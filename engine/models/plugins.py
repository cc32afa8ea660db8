"""Find the back ends of other packages by their entry points, and hold them to the interface."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from threading import Event

from cfgtui.engine.models.backend import Backend, Capacity
from cfgtui.engine.models.interface import (
    ExecutionMode,
    HaltedError,
    Model,
    Prompt,
    Reply,
    UnavailableError,
)
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.folder.settings import ModelSpec

ENTRY_POINT_GROUP = "cfgtui.backends"

log = logging.getLogger("cfgtui.engine")


class BackendError(Exception):
    """Another package's model failed unexpectedly while it was being asked."""


def installed_names() -> set[str]:
    """The names of the back ends that other packages offer. None of them is imported."""
    return entry_points(group=ENTRY_POINT_GROUP).names


def find_backend(spec: ModelSpec) -> Backend | None:
    """Import the model's back end, if a package offers it. Raise UserError if it is broken."""
    offers = list(entry_points(group=ENTRY_POINT_GROUP, name=spec.backend))
    if not offers:
        return None
    if len({offer.value for offer in offers}) > 1:
        packages = " and ".join(sorted(map(_package_of, offers)))
        raise UserError(f"{packages} each offer a back end {spec.backend!r}. Keep only one.")
    title = f"The back end {spec.backend!r} of the package {_package_of(offers[0])}"
    with _blame(title, "could not be imported"):
        backend = offers[0].load()
    if not isinstance(backend, Backend):
        raise UserError(f"{title} is broken: its entry point {offers[0].value} is not a Backend.")
    with _blame(title, "could not give its capacity"):
        declared = backend.capacity(spec)
        capacity = Capacity(max(1, declared.jobs), int(declared.prompts))

    def load(spec: ModelSpec, halted: Event) -> Model:
        with _blame(title, f"could not load {spec.id}"):
            return _CheckedModel(title, backend.load(spec, halted), halted)

    def check(spec: ModelSpec) -> str:
        with _blame(title, f"could not check {spec.id}"):
            return backend.check(spec)

    # Fine-tuning loads its model with transformers, and not through a back end.
    return replace(backend, load=load, check=check, capacity=lambda _: capacity, trainable=False)


@dataclass
class _CheckedModel:
    """Another package's model. A reply that is lost or given twice must not pass unnoticed."""

    title: str
    model: Model
    halted: Event

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        unanswered = set(range(len(prompts)))
        if self.halted.is_set():
            raise HaltedError
        try:
            for numbered_reply in self.model.ask(prompts, frames):
                position, reply = self._validate(numbered_reply, unanswered)
                unanswered.remove(position)
                # The path is how the engine knows that a model has replied.
                yield position, replace(reply, path=reply.path or _default_path(reply))
                if unanswered and self.halted.is_set():
                    raise HaltedError
        except (UserError, HaltedError, UnavailableError):
            raise
        except (Exception, SystemExit) as error:
            # It may concern only this video, so it is no UserError, which would end the run.
            raise BackendError(f"{self.title} raised {type(error).__name__}: {error}") from error
        if unanswered:
            raise UserError(
                f"{self.title} is broken: it left {len(unanswered)} of {len(prompts)} prompts "
                "without a reply."
            )

    def close(self) -> None:
        try:
            getattr(self.model, "close", lambda: None)()
        except Exception:
            log.exception("%s could not release its model.", self.title)

    def _validate(self, numbered_reply: object, unanswered: set[int]) -> tuple[int, Reply]:
        match numbered_reply:
            case (int(position), Reply(text=str()) as reply) if position in unanswered:
                return position, reply
        raise UserError(
            f"{self.title} is broken: `ask` must yield each prompt's position once, with a Reply "
            f"that holds text. It yielded {shorten_error(repr(numbered_reply), 80)}"
        )


def _default_path(reply: Reply) -> ExecutionMode | None:
    return None if reply.error else ExecutionMode.PLAIN


def _package_of(entry_point: EntryPoint) -> str:
    return entry_point.dist.name if entry_point.dist else entry_point.module


@contextmanager
def _blame(title: str, what_failed: str) -> Iterator[None]:
    """Turn an unexpected error in another package's code into a UserError that names it."""
    try:
        yield
    except (UserError, HaltedError, UnavailableError):
        raise
    except (Exception, SystemExit) as error:
        log.info("%s %s.", title, what_failed, exc_info=error)
        raise UserError(
            f"{title} {what_failed}: {type(error).__name__}: {shorten_error(error)}"
        ) from error
