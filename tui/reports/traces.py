"""An agent's steps as lines, with the selected one in full."""

import json
from collections.abc import Collection, Sequence
from textwrap import shorten

from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.tui.formatting import format_number, plain_text

StepPath = tuple[int, ...]
"""A step's number, and for an operation inside it, that one's too."""

_BRIEF = 90


def visible_steps(
    steps: Sequence[TraceStep], unfolded: Collection[StepPath], at: StepPath = ()
) -> dict[StepPath, TraceStep]:
    found = {}
    for number, step in enumerate(steps, 1):
        found[place := (*at, number)] = step
        found |= visible_steps(step.inner, unfolded, place) if place in unfolded else {}
    return found


def trace_text(
    steps: Sequence[TraceStep], unfolded: Collection[StepPath], selected: StepPath | None
) -> Group:
    if not steps:
        return Group(plain_text("This answer has no trace.", "dim"))
    return Group(
        *(
            Padding.indent(
                _step(place, step, place in unfolded, place == selected), 2 * len(place) - 2
            )
            for place, step in visible_steps(steps, unfolded).items()
        )
    )


def _step(place: StepPath, step: TraceStep, unfolded: bool, selected: bool) -> Text:
    fold = f" {'▾' if unfolded else '▸'} {len(step.inner)} inside" if step.inner else ""
    known = {"tokens": step.tokens, "s": step.seconds}
    costs = "".join(f" · {format_number(n)} {unit}" for unit, n in known.items() if n)
    name = plain_text(
        f"{'.'.join(map(str, place))} {step.tool}", "bold reverse" if selected else "bold"
    )
    given = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in step.arguments.items())
    lines = [Text.assemble(name, fold, (costs, "dim"))]
    outcome = f"{'!' if step.failed else '→'} {step.result}" * bool(step.result)
    for text, style in (
        (step.thought * selected, "italic"),
        (given, "dim"),
        (outcome, "red" * step.failed),
    ):
        if text:
            lines.append(
                plain_text(text if selected else shorten(text, _BRIEF, placeholder=" …"), style)
            )
    return Text("\n").join(lines)
