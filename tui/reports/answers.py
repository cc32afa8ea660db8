"""A model's answer with its judgment, in brief and in full."""

from collections.abc import Sequence
from textwrap import shorten

from rich.text import Text

from cfgtui.store.answers import Outcome
from cfgtui.store.results import Result, Status
from cfgtui.tui.wording import UNKNOWN, figure, plain

_BRIEF = 110


def grade(result: Result) -> str:
    """Such as "right · gate ✓ · C8 D7", for correctness and detailedness."""
    scored = result.status is Status.SCORED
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


def costs(result: Result) -> str:
    usage = result.usage
    calls = "call" if usage.tool_calls == 1 else "calls"
    known = {calls: usage.tool_calls, "tokens": usage.tokens, "s": usage.seconds}
    return " · ".join(f"{figure(n)} {unit}" for unit, n in known.items() if n is not None)


def in_full(result: Result, reply: Text | None = None) -> Text:
    lines = [reply or plain(said(result))]
    if result.choice and result.choice not in (result.reply or ""):
        lines.append(plain(f"picks: {result.choice}", "dim"))
    if result.marked_by:
        lines.append(plain(f"marked by {result.marked_by}", "yellow"))
    if (judgment := result.judgment) and (judgment.reason or judgment.evidence):
        reasons, labels = [judgment.reason], ["judge"]
        if judgment.correctness is not None and judgment.reason.count("\n") == 1:
            reasons, labels = judgment.reason.split("\n"), ["correctness", "detailedness"]
        lines += [plain(f"{a}: {b}", "dim") for a, b in zip(labels, reasons, strict=True)]
        for quote in judgment.evidence:
            flag = " (! not in the caption)" if quote in judgment.invented else ""
            lines.append(plain(f"evidence{flag}: “{quote}”", "dim italic"))
    return Text("\n").join(lines)


def listing(results: Sequence[Result], selected: str | None) -> Text:
    """Every run's answer in brief, or the selected one in full below the others' grades."""
    lines = []
    for result in results:
        here = result.run == selected
        colour = {True: "green", False: "red", None: "dim"}[result.correct]
        name = plain(f"{'▸ ' * here}{result.run}", "bold")
        lines.append(Text.assemble(name, "  ", plain(grade(result), colour)))
        if selected is None:
            lines.append(plain(shorten(result.choice or said(result), _BRIEF, placeholder=" …")))
    lines += [Text("\n") + in_full(result) for result in results if result.run == selected]
    return Text("\n").join(lines)


def said(result: Result) -> str:
    return f"! {result.error}" if result.error else result.reply or "(no reply)"
