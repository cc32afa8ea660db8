"""List the replies of runs by how they ended, such as those that were cut off."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.results.run_lookup import select_runs
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import replies, stored_results
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.replies import StoredReply
from cfgtui.store.folder.project import Project

DEFAULT_OUTCOMES = (Outcome.CUT_OFF, Outcome.NO_CHOICE, Outcome.CONTENT_FILTERED)


@dataclass(frozen=True, kw_only=True)
class RepliesRequest:
    """Whose replies to list, and which of them."""

    runs: Sequence[str] = ()
    """The names of runs, or of systems for all their runs. With no names, every run is listed."""
    outcomes: Sequence[str] = DEFAULT_OUTCOMES
    """Keep the answers that ended in one of these ways."""
    limit: int | None = None
    """List at most this many of each run."""


@dataclass(frozen=True)
class ListedReply:
    """A question as it was asked, and what the model wrote."""

    question_key: str
    outcome: Outcome
    question: str | None
    options: tuple[str, ...]
    """They are in the order of their letters. It is empty if none were shown, or none are known."""
    reference: str | None
    choice: str | None
    reply: str | None
    """The reply without its reasoning."""
    raw_reply: str | None
    """All that the model wrote."""
    error: str | None
    """The provider's message, for an answer that failed or was content-filtered."""


@dataclass(frozen=True)
class RunReplies:
    """One run's listed replies."""

    counts: dict[Outcome, int]
    """How many answers have each of the outcomes that were asked for, whatever the limit."""
    replies: list[ListedReply]


def list_replies(project: Project, request: RepliesRequest) -> dict[str, RunReplies]:
    """Return replies by the name of their run, in the order of the questions' keys.

    As in a score, answers that are stale or held out, or whose question was rejected, are left out.
    """
    outcomes = [_parse_outcome(name) for name in request.outcomes]
    if request.limit is not None and request.limit < 0:
        raise UserError("The limit cannot be negative.")
    db = project.db
    listed = {}
    with db.read():
        for run in select_runs(project, request.runs):
            counts = stored_results.count_outcomes(db, run.id)
            stored = replies.with_outcomes(db, run.id, outcomes, request.limit)
            listed[run.name] = RunReplies(
                {outcome: counts[outcome] for outcome in outcomes}, list(map(_to_listed, stored))
            )
    return listed


def _parse_outcome(name: str) -> Outcome:
    try:
        return Outcome(name.replace("-", "_"))
    except ValueError:
        raise UserError(f"There is no outcome {name!r}. Use {', '.join(Outcome)}.") from None


def _to_listed(stored: StoredReply) -> ListedReply:
    # An imported row that lists no options is read against the bare letters.
    only_letters = stored.options == tuple(OPTION_LETTERS)
    return ListedReply(
        question_key=stored.question_key,
        outcome=stored.reading.outcome,
        question=stored.question,
        options=() if only_letters else stored.options or (),
        reference=stored.reference,
        choice=stored.reading.choice,
        reply=stored.reading.reply,
        raw_reply=stored.raw_reply,
        error=stored.error,
    )
