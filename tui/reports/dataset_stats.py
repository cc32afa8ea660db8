"""The tables and figures that describe a dataset."""

from collections.abc import Iterator

from cfgtui.engine.services.dataset_stats import DatasetStats, Distribution
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import format_count, format_percent
from cfgtui.tui.reports.blocks import Block, CountChart, Grid, Paragraph

_ORIGIN_LABELS = {
    "model": "Drafted by a model",
    "person": "Written by a person",
    "import": "Imported",
}


def stats_document(stats: DatasetStats, settings: Settings) -> list[Block]:
    """Lay out the dataset's tables, and then its figures."""
    scope = "live" if stats.all_states else "verified"
    blocks: list[Block] = [Paragraph(f"The dataset's {scope} questions", "title")]
    funnel = {stage.replace("_", " "): count for stage, count in stats.funnel.items()}
    funnel_chart = CountChart("From drafts to verified", "funnel", funnel, "questions")
    if not stats.questions:
        advice = "" if stats.all_states else " --all counts the others too."
        return [*blocks, Paragraph(f"There are none.{advice}"), funnel_chart]
    if stats.videos_without_file:
        text = f"Videos that have no file, and so no length: {stats.videos_without_file:,}."
        blocks.append(Paragraph(text, "warning"))
    funnel_rows = [
        [stage, f"{count:,}", format_percent(count / funnel["drafted"])]
        for stage, count in funnel.items()
    ]
    return [
        *blocks,
        _overview(stats),
        _lengths(stats),
        _tasks(stats, settings),
        Grid("The funnel", ["stage", "questions", "%"], funnel_rows),
        *_charts(stats),
        funnel_chart,
    ]


def _overview(stats: DatasetStats) -> Grid:
    counts = {
        "Videos": stats.videos,
        "Captions": stats.captions,
        "Questions": stats.questions,
        "Closed": stats.closed,
        "Open": stats.questions - stats.closed,
        "Gated": stats.gated,
        "Tasks": len(stats.tasks),
        "Vocabulary (words)": stats.vocabulary,
        **{_ORIGIN_LABELS[source]: count for source, count in stats.origins.items() if count},
        "Edited by a person": stats.edited,
    }
    rows = [[label, f"{count:,}"] for label, count in counts.items()]
    if stats.video_seconds:
        hours = stats.video_seconds.total / 3600
        unit, length = ("hours", hours) if hours >= 1 else ("minutes", hours * 60)
        known = "Known" if stats.videos_without_file else "Total"
        rows.insert(1, [f"{known} length ({unit})", f"{length:,.1f}"])
    return Grid("The dataset", ["", "count"], rows)


def _distributions(stats: DatasetStats) -> Iterator[tuple[str, str, str, Distribution]]:
    """Yield each distribution that has values, after its title, its unit and what it counts."""
    for title, unit, counted, distribution in (
        ("Video length", "seconds", "videos", stats.video_seconds),
        ("Questions per video", "questions", "videos", stats.questions_per_video),
        ("Question length", "words", "questions", stats.question_words),
        ("Answer length", "words", "questions", stats.answer_words),
        ("Caption length", "words", "captions", stats.caption_words),
    ):
        if distribution:
            yield title, unit, counted, distribution


def _lengths(stats: DatasetStats) -> Grid:
    rows = [
        [
            title if unit == "questions" else f"{title} ({unit})",
            f"{one.mean:,.1f}",
            *map(format_count, (one.median, one.minimum, one.maximum)),
        ]
        for title, unit, _, one in _distributions(stats)
    ]
    return Grid("Lengths", ["", "mean", "median", "min", "max"], rows)


def _tasks(stats: DatasetStats, settings: Settings) -> Grid:
    rows = [
        [
            f"{settings.tasks[code].name} ({code})" if code in settings.tasks else code,
            f"{task.questions:,}",
            format_percent(task.questions / stats.questions),
            *map(format_count, (task.videos, task.closed, task.gated)),
            f"{task.question_words:.1f}",
            f"{task.answer_words:.1f}",
        ]
        for code, task in stats.tasks.items()
    ]
    headings = ["task", "questions", "%", "videos", "closed", "gated", "Q words", "A words"]
    return Grid("Tasks", headings, rows)


def _charts(stats: DatasetStats) -> Iterator[CountChart]:
    by_task = {code: task.questions for code, task in stats.tasks.items()}
    yield CountChart("Questions by task", "tasks", by_task, "questions")
    for title, unit, counted, distribution in _distributions(stats):
        bins = _label_bins(distribution, whole_numbers=unit != "seconds")
        yield CountChart(title, title.lower().replace(" ", "-"), bins, counted, axis_label=unit)
    for option_count, counts in stats.positions.items():
        yield CountChart(
            f"The right one of {option_count} options",
            f"positions-{option_count}",
            dict(zip(OPTION_LETTERS, counts, strict=False)),
            "questions",
            axis_label="position",
        )


def _label_bins(distribution: Distribution, *, whole_numbers: bool) -> dict[str, int]:
    counts = {}
    for number, count in enumerate(distribution.histogram):
        start = int(distribution.first_bin + number * distribution.bin_width)
        end = int(start + distribution.bin_width) - whole_numbers
        counts[str(start) if start == end else f"{start}–{end}"] = count  # noqa: RUF001
    return counts
