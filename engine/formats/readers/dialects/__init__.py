"""What sets each producer's files apart from a plain table, and reading a file through that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cfgtui.engine.formats.readers.columns import Aliases, Columns, expected_names
from cfgtui.engine.formats.readers.dialects import (
    cfg_bench,
    dynamic_sage,
    embodied_bench,
    inspect_logs,
    label_studio,
    lmms_eval,
    vlmevalkit,
)
from cfgtui.engine.formats.readers.files import read_table
from cfgtui.engine.formats.readers.nesting import unnested
from cfgtui.engine.formats.readers.rows import Table, plain_name
from cfgtui.store.errors import UserError

PLAIN = "table"


@dataclass(frozen=True)
class Dialect:
    signs: Sequence[str] = ()
    """The columns by which it is recognised."""
    maps: Mapping[str, str] = field(default_factory=dict)
    reshape: Callable[[Table], Table] | None = None
    """For the rows as the file has them, before any nesting is undone."""
    recognises: Callable[[Table], bool] | None = None

    def fits(self, table: Table) -> bool:
        if self.recognises:
            return self.recognises(table)
        return bool(self.signs) and set(map(plain_name, self.signs)) <= set(
            map(plain_name, table.columns)
        )


QUESTION_DIALECTS = {
    "label-studio": Dialect(reshape=label_studio.as_rows, recognises=label_studio.recognises),
    "nextqa": Dialect(("video", "qid", "a0"), {"question_key": "video+qid"}),
    "cfg-bench": Dialect(("video_name", "task_type", "correct_answer")),
    "mvbench": Dialect(("video", "candidates", "answer")),
    "activitynet-qa": Dialect(("question_id", "video_name", "question")),
    "openeqa": Dialect(("question_id", "episode_history")),
    "tempcompass": Dialect(("@key2", "question", "answer")),
    PLAIN: Dialect(),
}


def result_dialects(models: Sequence[str]) -> dict[str, Dialect]:
    """Of a file with several models' results, the first of `models` that it holds is read."""
    tempcompass = {"reference": "gt-answer", "reply": "video-llm-prediction", "correct": "rating"}
    return {
        "cfg-bench": Dialect(
            reshape=partial(cfg_bench.as_rows, wanted=models), recognises=cfg_bench.recognises
        ),
        "dynamic-sage": Dialect(("raw_question", "video_id"), reshape=dynamic_sage.as_rows),
        "lmms-eval": Dialect(("doc_id", "filtered_resps"), reshape=lmms_eval.as_rows),
        "inspect": Dialect(reshape=inspect_logs.as_rows, recognises=inspect_logs.recognises),
        "vlmevalkit": Dialect(reshape=vlmevalkit.as_rows, recognises=vlmevalkit.recognises),
        "embodiedbench": Dialect(("@file", "task_success"), reshape=embodied_bench.as_rows),
        "tempcompass": Dialect(tuple(tempcompass.values()), tempcompass),
        PLAIN: Dialect(),
    }


def read_columns(
    path: Path,
    aliases: Aliases,
    mapping: Mapping[str, str],
    dialects: Mapping[str, Dialect],
    name: str | None = None,
    *,
    lenient: bool = False,
) -> Columns:
    """Without a name, the dialect is detected. A person's maps come before the dialect's.

    With `lenient`, maps of columns that the file lacks are passed over.
    """
    if name is not None and name not in dialects:
        raise UserError(f"There is no format {name!r}. Use one of {', '.join(dialects)}.")
    expected = expected_names(aliases, mapping)
    table = read_table(path, expected)
    name = name or next((n for n, d in dialects.items() if d.reshape and d.fits(table)), None)
    if name and (reshape := dialects[name].reshape):
        if not dialects[name].fits(table):
            raise UserError(f"{path} is not in the format {name}. Leave --format out to detect it.")
        try:
            table = reshape(table)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise UserError(f"{path} looks like {name}, but is damaged ({cause}).") from error
    table = unnested(table, expected)
    if not table.rows:
        raise UserError(f"{path} holds no rows.")
    name = name or next((n for n, dialect in dialects.items() if dialect.fits(table)), PLAIN)
    if lenient:
        held = {*map(plain_name, table.columns), "@index"}
        mapping = {f: c for f, c in mapping.items() if set(map(plain_name, c.split("+"))) <= held}
    usual = _from_levels(Columns(table, aliases, mapping), aliases) | dict(dialects[name].maps)
    return Columns(table, aliases, usual | dict(mapping), name)


def _from_levels(columns: Columns, aliases: Aliases) -> dict[str, str]:
    """Nested keys name the question and, with levels below them, its video and its task."""
    levels = [name for name in columns.table.columns if name.startswith(("@key", "@index"))]
    if "@key1" not in levels:
        return {}
    found = {"question_key": "+".join(levels)}
    if len(levels) > 1 or "question_key" not in aliases:
        found["video_name"] = "@key1"
    if "@key2" in levels and len(levels) > 2:
        found["task_type"] = "@key2"
    return {name: each for name, each in found.items() if name in aliases and name not in columns}
