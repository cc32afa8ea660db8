"""What an audit needs to know about its runs, besides their results."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.evaluation.preferences import Preference
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.job_queue.model_warnings import ModelWarning


@dataclass(frozen=True)
class AuditContext:
    """Facts that only a project has. An audit of two result files does without them."""

    provisional: bool = False
    """Whether the engine is still adding to one of the runs."""
    preferences: Sequence[Preference] = ()
    one_off: Sequence[Usage | None] = ()
    """What it cost to synthesize A's tools, and then B's."""
    runs: Sequence[Run] = ()
    """The runs of both sides."""
    descriptions: Sequence[RunDescription] = (RunDescription(), RunDescription())
    """What A was, and what B was."""
    model_warnings: Sequence[ModelWarning] = ()
    mismatch_description: str = ""
    """How the questions differ under the keys that hold another one on each side."""
    protocol: str | None = None
    """The project's way of asking and judging."""


EMPTY_CONTEXT = AuditContext()
