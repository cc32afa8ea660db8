"""EmbodiedBench's results, in files named EXPERIMENT/EVAL_SET/results/episode_N_*res.json."""

from dataclasses import replace

from cfgtui.engine.formats.readers.rows import Row, Table
from cfgtui.store.errors import UserError

_RENAMED_COLUMNS = {
    "instruction": "question",
    "task_success": "correct",
    "planner_steps": "turns",
    "num_steps": "primitive_ops",
    "episode_elapsed_seconds": "seconds",
}


def reshape(table: Table) -> Table:
    """Make a result row of each episode, with the key EVAL_SET/N and the eval set as its task."""
    rows = []
    experiments = set()
    for row in table.rows:
        path = (table.path / row.values["@file"]).resolve()
        eval_set = path.parent.parent
        episode_number = path.name.split("_")[1]
        experiments.add(eval_set.parent)
        fields = {
            _RENAMED_COLUMNS.get(name, name): value
            for name, value in row.values.items()
            if not isinstance(value, list)
        }
        fields["question_key"] = f"{eval_set.name}/{episode_number}"
        fields["task_type"] = eval_set.name
        rows.append(Row(row.location, fields))
    if len(experiments) > 1:
        raise UserError(
            f"{table.path} holds several experiments. Name one, such as {min(experiments)}."
        )
    return replace(table, rows=rows)
