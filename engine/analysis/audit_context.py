"""What an audit needs to know about its runs, besides their results."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.preferences import Preference


@dataclass(frozen=True)
class AuditContext:
    """Facts that only a project has. An audit of two result files does without them."""

    provisional: bool = False
    """Whether the engine is still adding to one of the runs."""
    preferences: Sequence[Preference] = ()
    one_off: Sequence[Usage | None] = ()
    """What it cost to synthesize A's tools, and then B's."""


EMPTY_CONTEXT = AuditContext()
