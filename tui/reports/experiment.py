"""A fine-tuning experiment's findings as a document."""

from collections.abc import Iterator
from statistics import fmean

from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.engine.training.findings import Findings
from cfgtui.tui.formatting import format_count, pluralize
from cfgtui.tui.reports.audit import points, shares
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph

_FORMS = ("closed", "open", "caption")
_SCORES = {"score": "open score, 0 to 10", "reply_words": "words an open answer"}


def experiment_document(name: str, found: Findings) -> Iterator[Block]:
    videos = (
        f"trained on {pluralize(found.train_videos, 'video')}, with {found.test_videos:,} held out"
    )
    yield Paragraph(f"{name}: {videos}", "title")
    rows = [
        [
            arm,
            *(str(each.forms.get(form, 0)) for form in _FORMS),
            f"{each.prompt_words:.1f}",
            f"{each.reply_words:.1f}",
            f"{each.distinct_replies:.0%}",
        ]
        for arm, each in found.makeup.items()
    ]
    yield Grid("Examples", ["", *_FORMS, "prompt words", "reply words", "distinct replies"], rows)
    rows = [
        [adapter, str(len(its)), f"{fmean(its[:part]):.2f}", f"{fmean(its[-part:]):.2f}"]
        for adapter, its in found.losses.items()
        for part in [max(1, len(its) // 4)]
    ]
    yield Grid("Training loss", ["", "steps", "first quarter", "last quarter"], rows)
    for baseline, audit in found.audits.items():
        rows = [["percent right", format_count(audit.n), *shares(audit.accuracy)]]
        rows += [
            [label, *points(audit.scores[key])]
            for key, label in _SCORES.items()
            if key in audit.scores
        ]
        yield Grid(
            f"A {name}-{baseline} → B {name}-tuned", ["", "n", "A", "B", "B − A", "95%"], rows
        )
        yield Paragraph(audit.summary[0])
        yield from (Paragraph(warning, "warning") for warning in audit.warnings)
    if found.audits and found.test_videos < FEW_CLUSTERS:
        yield Paragraph(
            f"With under {FEW_CLUSTERS} test videos, this proves nothing about the data.", "warning"
        )
    yield Paragraph(
        f"Use it with `cfgtui run RUN --model {name}`, or `cfgtui merge {name} OUT`.", "aside"
    )
