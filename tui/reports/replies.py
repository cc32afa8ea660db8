"""Stored replies, and what reading them again changes."""

import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.services.replies import ListedReply, RunReplies
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.evaluation.replies import Reading
from cfgtui.tui.formatting import format_counts, one_line, plain_text, pluralize
from cfgtui.tui.reports.tables import labelled_rows

if TYPE_CHECKING:
    from cfgtui.engine.services.reparsing import ReadingChange, RunReparse

_END_CHARACTERS = 400
_EXAMPLE_CHARACTERS = 68
_EXAMPLES_OF_EACH_KIND = 3
_SKIP_LABELS = {
    "by_a_person": "given by people",
    "no_reply": "with no reply to read",
    "imported_verdict": "graded by their imported file",
    "options_unknown": "imported without their options (import the file again, under a new name)",
}


def replies_report(replies_by_run: Mapping[str, RunReplies], *, raw: bool) -> RenderableType:
    """Show each reply below its question. With `raw` it is whole, and has its reasoning."""
    parts: list[RenderableType] = []
    for name, run in replies_by_run.items():
        if parts:
            parts.append(Text())
        counts = format_counts({str(outcome): count for outcome, count in run.counts.items()})
        outcomes = ", ".join(run.counts)
        parts.append(
            plain_text(f"{name}: {counts or f'no answer with outcome {outcomes}'}", "bold")
        )
        for reply in run.replies:
            heading = f"{reply.question_key} · {reply.outcome.replace('_', ' ')}"
            parts += [Text(), plain_text(heading, "bold"), _reply_rows(reply, raw=raw)]
        if hidden := sum(run.counts.values()) - len(run.replies):
            parts += [Text(), Text(f"{hidden:,} more. A higher --limit shows them.", "dim")]
    return Group(*parts)


def reparse_lines(reports: "Mapping[str, RunReparse]") -> Iterator[str]:
    """Yield each run's changes: their counts, its figures before and after, and some examples."""
    from cfgtui.tui.reports.scores import format_figure

    for name, run in reports.items():
        counts = format_counts({str(kind): count for kind, count in run.changed.items()})
        kinds = f" ({counts})" if counts else ""
        yield f"{name}: {len(run.changes):,} read differently{kinds}, {run.unchanged:,} the same."
        for reason, count in run.left_alone.items():
            if count:
                yield f"  Left alone: {count:,} {_SKIP_LABELS.get(reason, reason)}."
        if not run.changes:
            continue
        figures = [
            f"{figure} {format_figure(figure, before)} → {format_figure(figure, after)}"
            for (figure, before), after in zip(
                vars(run.before).items(), vars(run.after).values(), strict=True
            )
            if before is not None or after is not None
        ]
        if figures:
            yield f"  Score: {', '.join(figures)}."
        if run.to_judge:
            yield (
                f"  With a new text, and out of the score until judged: {run.to_judge:,}. "
                f"Run `cfgtui judge {shlex.quote(name)} --model M`."
            )
        if run.marked:
            yield f"  Marked by people, whose marks still count: {pluralize(run.marked, 'answer')}."
        for kind in run.changed:
            of_kind = [change for change in run.changes if change.kind is kind]
            for change in of_kind[:_EXAMPLES_OF_EACH_KIND]:
                yield from _example_lines(change)


def _reply_rows(reply: ListedReply, *, raw: bool) -> RenderableType:
    rows = [("question", reply.question)]
    rows += zip(OPTION_LETTERS, reply.options, strict=False)
    rows += [("reference", reply.reference), ("picks", reply.choice), ("error", reply.error)]
    if reply.outcome.has_reply:
        if raw:
            rows.append(("raw reply", reply.raw_reply or "(empty)"))
        elif reply.reply or not (reply.raw_reply or "").strip():
            rows.append(("reply", _end_of(reply.reply or "(empty)", _END_CHARACTERS)))
        else:
            rows.append(("reply", "(empty; the raw reply follows)"))
            rows.append(("raw reply", _end_of(reply.raw_reply or "", _END_CHARACTERS)))
    return labelled_rows([(label, plain_text(text)) for label, text in rows if text])


def _example_lines(change: "ReadingChange") -> Iterator[str]:
    before, after = change.before, change.after
    heading = f"  {change.question_key}, {change.kind.replace('_', ' ')}"
    if before.choice == after.choice:
        yield heading
        yield f"    was    {_text_of(before)}"
        yield f"    is     {_text_of(after)}"
    else:
        yield f"{heading}: {before.choice or '(none)'} → {after.choice or '(none)'}"
        yield f"    reply  {_text_of(after)}"


def _text_of(reading: Reading) -> str:
    """Return both ends of a reading's text, since a change may be at either."""
    text = one_line(reading.reply or "(empty)")
    half = _EXAMPLE_CHARACTERS // 2
    return text if len(text) <= _EXAMPLE_CHARACTERS else f"{text[:half]}…{text[-half:]}"


def _end_of(text: str, length: int) -> str:
    return text if len(text) <= length else f"…{text[-length:]}"
