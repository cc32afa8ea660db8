"""Decide how long a model's jobs wait while its server is away."""

import time
from dataclasses import dataclass
from datetime import datetime

from cfgtui.engine.models.interface import NeverAnsweredError, UnavailableError
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_MIN_WAIT_SECONDS = 1
_MAX_WAIT_SECONDS = 10
_GIVE_UP_SECONDS = 3600


@dataclass(frozen=True)
class Wait:
    """When to try a model again."""

    until: float
    note: str
    """What the jobs' progress shows meanwhile."""


class Outages:
    """Keeps track of which models have answered in this engine, and which are away."""

    def __init__(self) -> None:
        self._away_since: dict[tuple[str | None, str], float | None] = {}
        """Has every model that has answered, with None while it is not away."""

    def record_reply(self, model: ModelSpec) -> bool:
        """Note that a model has replied. Return whether that is its first reply, or ends a wait."""
        key = model.base_url, model.id
        is_news = key not in self._away_since or self._away_since[key] is not None
        self._away_since[key] = None
        return is_news

    def plan_wait(self, model: ModelSpec, error: UnavailableError) -> Wait:
        """Return how long to wait after an error. Raise UserError if waiting is of no use."""
        key = model.base_url, model.id
        if isinstance(error, NeverAnsweredError) and key not in self._away_since:
            raise error
        now = time.time()
        # The first pause that the server asks for does not count towards giving up.
        since = self._away_since.get(key) or now + (error.retry_after or 0)
        if now - since > _GIVE_UP_SECONDS:
            raise UserError(
                f"{error} The jobs have waited for over an hour. `cfgtui engine retry` goes on."
            )
        self._away_since[key] = since
        backoff = min(max((now - since) / 2, _MIN_WAIT_SECONDS), _MAX_WAIT_SECONDS)
        until = now + (error.retry_after or backoff)
        end = datetime.fromtimestamp(until).astimezone()
        day = "" if end.date() == datetime.now().astimezone().date() else f"{end:%A} "
        return Wait(until, f"waiting until {day}{end:%H:%M:%S}: {error}")
