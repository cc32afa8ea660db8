"""A model's answer with its judgment, in brief and in full."""

from collections.abc import Sequence
from textwrap import shorten

from rich.text import Text

from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.results import Result, ResultStatus
from cfgtui.tui.formatting import UNKNOWN, format_number, plain_text

_BRIEF = 110


def grade_label(result: Result) -> str:
    """Such as "right · gate ✓ · C8 D7", for correctness and detailedness."""
    scored = result.status is ResultStatus.SCORED
    parts = [
        ("right" if result.correct else "wrong") if scored else result.status.replace("_", " ")
    ]
    if result.gated and (result.outcome is Outcome.ANSWERED or result.gate_passed is not None):
        parts.append(f"gate {({True: '✓', False: '✗', None: '?'})[result.gate_passed]}")
    if result.outcome not in (Outcome.ANSWERED, Outcome.ERROR):
        parts.append(result.outcome.replace("_", " "))
    scores = (result.correctness, result.detailedness)
    if scores != (None, None):
        parts.append("C{} D{}".format(*(UNKNOWN if n is None else f"{n:g}" for n in scores)))
    elif result.score is not None:
        parts.append(f"{result.score:g}")
    return " · ".join(parts + ["marked"] * bool(result.marked_by))


def costs_label(result: Result) -> str:
    usage = result.usage
    calls = "call" if usage.tool_calls == 1 else "calls"
    known = {calls: usage.tool_calls, "tokens": usage.tokens, "s": usage.seconds}
    return " · ".join(f"{format_number(n)} {unit}" for unit, n in known.items() if n is not None)


def answer_details(result: Result, reply: Text | None = None) -> Text:
    lines = [reply or plain_text(reply_text(result))]
    if result.choice and result.choice not in (result.reply or ""):
        lines.append(plain_text(f"picks: {result.choice}", "dim"))
    if result.marked_by:
        lines.append(plain_text(f"marked by {result.marked_by}", "yellow"))
    if (judgment := result.judgment) and (judgment.reason or judgment.evidence):
        reasons, labels = [judgment.reason], ["judge"]
        if judgment.correctness is not None and judgment.reason.count("\n") == 1:
            reasons, labels = judgment.reason.split("\n"), ["correctness", "detailedness"]
        lines += [plain_text(f"{a}: {b}", "dim") for a, b in zip(labels, reasons, strict=True)]
        for quote in judgment.evidence:
            flag = " (! not in the caption)" if quote in judgment.invented else ""
            lines.append(plain_text(f"evidence{flag}: “{quote}”", "dim italic"))
    return Text("\n").join(lines)


def answer_list(results: Sequence[Result], selected: str | None) -> Text:
    """Every run's answer in brief, or the selected one in full below the others' grades."""
    lines = []
    for result in results:
        here = result.run == selected
        colour = {True: "green", False: "red", None: "dim"}[result.correct]
        name = plain_text(f"{'▸ ' * here}{result.run}", "bold")
        lines.append(Text.assemble(name, "  ", plain_text(grade_label(result), colour)))
        if selected is None:
            lines.append(
                plain_text(shorten(result.choice or reply_text(result), _BRIEF, placeholder=" …"))
            )
    lines += [Text("\n") + answer_details(result) for result in results if result.run == selected]
    return Text("\n").join(lines)


def reply_text(result: Result) -> str:
    return f"! {result.error}" if result.error else result.reply or "(no reply)"
