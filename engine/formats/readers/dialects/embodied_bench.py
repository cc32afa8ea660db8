"""EmbodiedBench's results: a file for each episode, in EVAL_SET/results/."""

from dataclasses import replace

from cfgtui.engine.formats.readers.rows import Row, Table
from cfgtui.store.errors import UserError

_RENAMED = {
    "instruction": "question",
    "task_success": "correct",
    "planner_steps": "turns",
    "num_steps": "primitive_ops",
    "episode_elapsed_seconds": "seconds",
}


def as_rows(table: Table) -> Table:
    rows, experiments = [], set()
    for row in table.rows:
        file = (table.path / row.values["@file"]).resolve()
        eval_set, episode = file.parent.parent, file.name.split("_")[1]
        experiments.add(eval_set.parent)
        values = {_RENAMED.get(k, k): v for k, v in row.values.items() if not isinstance(v, list)}
        named = {"question_key": f"{eval_set.name}/{episode}", "task_type": eval_set.name}
        rows.append(Row(row.place, values | named))
    if len(experiments) > 1:
        raise UserError(
            f"{table.path} holds several experiments. Name one, such as {min(experiments)}."
        )
    return replace(table, rows=rows)
