"""What an import did, and how it read its files."""

from collections.abc import Iterator
from textwrap import shorten

from cfgtui.engine.formats.imports.merging import ImportReport, ItemImport
from cfgtui.engine.formats.imports.runs import RunImport
from cfgtui.tui.formatting import format_counts, join_names

_BRIEF = 150
_WOULD = "Dry run. "
_DRY_RUN = "This was a dry run; nothing was changed."


def columns_summary(report: ImportReport) -> str:
    lines = []
    for file, columns in report.columns.items():
        fields = (f if f == column else f"{f} (from {column})" for f, column in columns.items())
        tags = f" Tags: {join_names(report.tags[file], 8)}." if report.tags[file] else ""
        lines.append(f"Read {file} as {report.formats[file]}: {', '.join(fields)}.{tags}")
    return "\n".join(lines)


def items_summary(noun: str, report: ItemImport, *, dry_run: bool) -> Iterator[str]:
    counts = {"added": report.added, "updated": report.updated, "unchanged": report.unchanged}
    yield f"{_WOULD * dry_run}{noun}: {format_counts(counts | {'kept': len(report.kept)})}."
    yield columns_summary(report)
    if report.kept:
        yield f"These differ from the file, and stay as people left them: {join_names(report.kept)}."
    if report.unmatched:
        yield f"Skipped, as they lack their question or their answer: {join_names(report.unmatched)}."
    if report.missing_videos:
        yield f"Videos to add with `cfgtui import videos`: {join_names(report.missing_videos)}."
    for key, video, question, _ in report.first if dry_run else ():
        clip = " · {:g} to {:g} s".format(*question.clip) if question.clip else ""
        yield f"\n{_brief(key)} · {video} · {question.task}{' · gated' * question.gated}{clip}"
        yield f"  {_brief(question.text)}"
        for option in question.options or [question.answer]:
            yield f"  {'✓' if option == question.answer else ' '} {_brief(option)}"
    yield from [f"\n{_DRY_RUN}"] * dry_run


def run_summary(report: RunImport, *, dry_run: bool) -> Iterator[str]:
    counts = format_counts({"added": report.added, "unchanged": report.unchanged})
    yield f"{_WOULD * dry_run}Answers of {join_names(report.runs)}: {counts}."
    yield columns_summary(report)
    if report.unmatched:
        yield f"These are kept, but match no question of the project: {join_names(report.unmatched)}."
    for entry in report.first if dry_run else ():
        answer, said = entry.answer, vars(entry.judgment) if entry.judgment else {}
        yield f"\n{_brief(answer.question_key)}"
        fields = (
            vars(answer.subject)
            | {"reply": answer.reply, "error": answer.error}
            | said
            | vars(answer.usage)
        )
        for name, value in fields.items():
            if value not in (None, "", ()):
                yield f"  {name}: {_brief(str(value))}"
    yield from [f"\n{_DRY_RUN}"] * dry_run


def _brief(text: str) -> str:
    return shorten(text, _BRIEF, placeholder=" …")
