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
"""Where a step is in a trace: (3,) is the third step, and (3, 1) the first operation inside it."""

_MAX_SUMMARY_LENGTH = 90


def visible_steps(
    steps: Sequence[TraceStep], unfolded: Collection[StepPath], parent: StepPath = ()
) -> dict[StepPath, TraceStep]:
    """Flatten a trace in display order, including the operations inside the unfolded steps."""
    visible = {}
    for number, step in enumerate(steps, 1):
        path = (*parent, number)
        visible[path] = step
        if path in unfolded:
            visible |= visible_steps(step.inner, unfolded, path)
    return visible


def trace_text(
    steps: Sequence[TraceStep], unfolded: Collection[StepPath], selected: StepPath | None
) -> Group:
    """Show a trace's visible steps, indented by their depth."""
    if not steps:
        return Group(plain_text("This answer has no trace.", "dim"))
    blocks = []
    for path, step in visible_steps(steps, unfolded).items():
        text = _step_text(path, step, unfolded=path in unfolded, selected=path == selected)
        blocks.append(Padding.indent(text, 2 * (len(path) - 1)))
    return Group(*blocks)


def _step_text(path: StepPath, step: TraceStep, *, unfolded: bool, selected: bool) -> Text:
    def detail(text: str, style: str) -> Text:
        if not selected:
            text = shorten(text, _MAX_SUMMARY_LENGTH, placeholder=" …")
        return plain_text(text, style)

    lines = [_step_heading(path, step, unfolded=unfolded, selected=selected)]
    if selected and step.reasoning:
        lines.append(detail(f"Reasoning: {step.reasoning}", "dim italic"))
    if selected and step.thought:
        lines.append(detail(step.thought, "italic"))
    if step.arguments:
        arguments = ", ".join(
            f"{name}={json.dumps(value, ensure_ascii=False)}"
            for name, value in step.arguments.items()
        )
        lines.append(detail(arguments, "dim"))
    if step.result and step.failed:
        lines.append(detail(f"! {step.result}", "red"))
    elif step.result:
        lines.append(detail(f"→ {step.result}", ""))
    return Text("\n").join(lines)


def _step_heading(path: StepPath, step: TraceStep, *, unfolded: bool, selected: bool) -> Text:
    number = ".".join(map(str, path))
    name = plain_text(f"{number} {step.tool}", "bold reverse" if selected else "bold")
    fold_marker = ""
    if step.inner:
        arrow = "▾" if unfolded else "▸"
        fold_marker = f" {arrow} {len(step.inner)} inside"
    costs = {"tokens": step.tokens, "s": step.seconds}
    costs_text = "".join(
        f" · {format_number(amount)} {unit}" for unit, amount in costs.items() if amount
    )
    return Text.assemble(name, fold_marker, (costs_text, "dim"))
