"""A model's answer with its judgment, in brief and in full."""

from collections.abc import Iterator, Sequence
from textwrap import shorten

from rich.text import Text

from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import Result, ResultStatus
from cfgtui.tui.formatting import UNKNOWN, format_number, plain_text

_MAX_SUMMARY_LENGTH = 110
_GATE_SYMBOLS = {True: "✓", False: "✗", None: "?"}
_GRADE_STYLES = {True: "green", False: "red", None: "dim"}


def grade_label(result: Result) -> str:
    """Summarize a grade, as in "right · gate ✓ · C8 D7" for correctness and detailedness."""
    if result.status is ResultStatus.SCORED:
        parts = ["right" if result.correct else "wrong"]
    else:
        parts = [result.status.replace("_", " ")]
    if result.gated and (result.outcome is Outcome.ANSWERED or result.gate_passed is not None):
        parts.append(f"gate {_GATE_SYMBOLS[result.gate_passed]}")
    if result.outcome not in (Outcome.ANSWERED, Outcome.ERROR):
        parts.append(result.outcome.replace("_", " "))
    if result.correctness is not None or result.detailedness is not None:
        parts.append(f"C{_format_score(result.correctness)} D{_format_score(result.detailedness)}")
    elif result.score is not None:
        parts.append(_format_score(result.score))
    if result.marked_by:
        parts.append("marked")
    return " · ".join(parts)


def costs_label(result: Result) -> str:
    """List the known costs of an answer, as in "3 calls · 812 tokens · 4 s"."""
    usage = result.usage
    calls_unit = "call" if usage.tool_calls == 1 else "calls"
    costs = {calls_unit: usage.tool_calls, "tokens": usage.tokens, "s": usage.seconds}
    return " · ".join(
        f"{format_number(amount)} {unit}" for unit, amount in costs.items() if amount is not None
    )


def answer_details(result: Result, reply: Text | None = None) -> Text:
    """Show an answer in full, with the judge's reasons. `reply` replaces the reply's own text."""
    lines = [reply or plain_text(reply_text(result))]
    if result.choice and result.choice not in (result.reply or ""):
        lines.append(plain_text(f"picks: {result.choice}", "dim"))
    if result.marked_by:
        lines.append(plain_text(f"marked by {result.marked_by}", "yellow"))
    judgment = result.judgment
    if judgment and (judgment.reason or judgment.evidence):
        lines.extend(_judgment_lines(judgment))
    return Text("\n").join(lines)


def answer_list(results: Sequence[Result], selected_run: str | None) -> Text:
    """List each run's grade, with every answer in brief or only the selected one in full."""
    lines = []
    for result in results:
        name = f"▸ {result.run}" if result.run == selected_run else result.run
        grade = plain_text(grade_label(result), _GRADE_STYLES[result.correct])
        lines.append(Text.assemble(plain_text(name, "bold"), "  ", grade))
        if selected_run is None:
            reply = result.choice or reply_text(result)
            lines.append(plain_text(shorten(reply, _MAX_SUMMARY_LENGTH, placeholder=" …")))
    for result in results:
        if result.run == selected_run:
            lines.append(Text("\n") + answer_details(result))
    return Text("\n").join(lines)


def reply_text(result: Result) -> str:
    """Return an answer's reply, or the error that it ended in."""
    if result.error:
        return f"! {result.error}"
    return result.reply or "(no reply)"


def _format_score(score: float | None) -> str:
    return UNKNOWN if score is None else f"{score:g}"


def _judgment_lines(judgment: Judgment) -> Iterator[Text]:
    # A judge that gives two scores writes one line of reasoning for each.
    reasons = judgment.reason.split("\n")
    if judgment.correctness is not None and len(reasons) == 2:
        yield plain_text(f"correctness: {reasons[0]}", "dim")
        yield plain_text(f"detailedness: {reasons[1]}", "dim")
    else:
        yield plain_text(f"judge: {judgment.reason}", "dim")
    for quote in judgment.evidence:
        warning = " (! not in the caption)" if quote in judgment.invented else ""
        yield plain_text(f"evidence{warning}: “{quote}”", "dim italic")
