"""Word the warnings about answers that were cut off, named no choice or were content-filtered."""

import shlex
from collections.abc import Iterator

from cfgtui.store.evaluation.answers import OutcomeCounts
from cfgtui.tui.formatting import pluralize


def count_phrase(cut_off: int, no_choice: int) -> str:
    """Return a phrase such as "3 were cut off at the token limit and 1 named no choice"."""
    phrases = []
    if cut_off:
        phrases.append(f"{cut_off:,} {_was(cut_off)} cut off at the token limit")
    if no_choice:
        phrases.append(f"{no_choice:,} named no choice")
    return " and ".join(phrases)


def remedy_text(run: str, *, suggest_higher_limit: bool) -> str:
    """Name the command that shows a run's replies and, if asked, the one that redoes them."""
    name = shlex.quote(run)
    text = f"`cfgtui replies {name}` shows them."
    if suggest_higher_limit:
        command = f"cfgtui run {name} --max-tokens N"
        text += f" `{command}`, with a higher limit, redoes only the cut-off ones."
    return text


def early_warning(run: str, counts: OutcomeCounts) -> str:
    """Warn, while a run goes on, that its answers are being cut off."""
    name = shlex.quote(run)
    return (
        f"{run}: {counts.cut_off:,} of the first {counts.total:,} answers were cut off at the "
        "token limit, and count as wrong. A thinking model's reasoning counts towards that limit. "
        f"To raise it, stop with `cfgtui engine stop`; `cfgtui run {name} --max-tokens N` then "
        "goes on, and redoes only the cut-off ones."
    )


def run_warnings(run: str, counts: OutcomeCounts) -> Iterator[str]:
    """Warn of a whole run's answers that gave nothing to grade, and name the remedies."""
    if inconclusive := counts.cut_off + counts.no_choice:
        answers = counts.total - counts.content_filtered
        yield (
            f"{run}: of {pluralize(answers, 'answer')}, "
            f"{count_phrase(counts.cut_off, counts.no_choice)}. Such answers count as wrong, so "
            f"its accuracy may be up to {100 * inconclusive / answers:.3g} points too low. "
            f"{remedy_text(run, suggest_higher_limit=counts.cut_off > 0)}"
        )
    if filtered := counts.content_filtered:
        name = shlex.quote(run)
        yield (
            f"{run}: {pluralize(filtered, 'answer')} {_was(filtered)} withheld by the provider's "
            f"content filter, and {'is' if filtered == 1 else 'are'} left out of its scores. "
            f"`cfgtui replies {name}` shows why, and `cfgtui run {name} --retry-filtered` "
            "asks again."
        )


def _was(count: int) -> str:
    return "was" if count == 1 else "were"
