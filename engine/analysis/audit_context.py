"""What an audit is told of its runs, besides their results."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.preferences import Preference


@dataclass(frozen=True)
class AuditContext:
    provisional: bool = False
    preferences: Sequence[Preference] = ()
    one_off: Sequence[Usage | None] = ()
    """By side."""


EMPTY_CONTEXT = AuditContext()
