"""Warn when an audit compares agents that did not work, or did not count their turns, alike."""

from collections.abc import Mapping, Sequence

import polars as pl

from cfgtui.engine.analysis.pairs import SIDES, known_costs
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.runs import Run


def agent_warnings(pairs: pl.DataFrame, runs: Sequence[Run]) -> list[str]:
    """Describe how the agents differ. `runs` are those of both sides that a project holds."""
    versions = {
        run.name: agent.get("version", 1) for run in runs if (agent := run.settings.get("agent"))
    }
    warnings = [_version_warning(versions), _turn_count_warning(pairs, versions)]
    return [warning for warning in warnings if warning]


def _version_warning(versions: Mapping[str, int]) -> str | None:
    if len(set(versions.values())) < 2:
        return None
    names = ", ".join(name for name, version in versions.items() if version == 1)
    return (
        f"The runs had different agents. Version 1, in {names}, sees no frames after its first "
        "turn and locates events without a window. Make that run anew to compare like with like."
    )


def _turn_count_warning(pairs: pl.DataFrame, versions: Mapping[str, int]) -> str | None:
    if "turns" not in known_costs(pairs):
        return None
    counts_first_turn = {}
    for side in SIDES:
        # A file does not say how it counts. Each call takes a turn and so does the answer, so
        # turns exceed calls in every answer if the first is counted, and seldom otherwise.
        by_run = (
            pairs.filter(pl.col(f"{side}.outcome") != Outcome.OUT_OF_TURNS.value)
            .group_by(f"{side}.run")
            .agg((pl.col(f"{side}.turns") - pl.col(f"{side}.tool_calls")).min())
        )
        fewest_spare_turns = dict(by_run.iter_rows())
        for name in sorted(pairs[f"{side}.run"].unique()):
            label = f"{name} ({side.upper()})"
            if name in versions:
                counts_first_turn[label] = versions[name] == 1
            elif (spare_turns := fewest_spare_turns.get(name)) is not None:
                counts_first_turn[label] = spare_turns >= 1
    if len(set(counts_first_turn.values())) < 2:
        return None
    labels = ", ".join(label for label, counts in counts_first_turn.items() if counts)
    return (
        f"Turns seem not to be counted alike: those of {labels} include the agent's first call, "
        "and the others leave it out, as SAGE does. That adds one to each answer, so compare tool "
        "calls instead."
    )
