"""What an audit is told of its runs, besides their results."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.store.answers import Usage
from cfgtui.store.preferences import Preference


@dataclass(frozen=True)
class Background:
    provisional: bool = False
    preferences: Sequence[Preference] = ()
    one_off: Sequence[Usage | None] = ()
    """By side."""


NOTHING_KNOWN = Background()
