"""A fine-tuning experiment's findings as a document."""

from collections.abc import Iterator
from statistics import fmean

from cfgtui.engine.analysis.inference import FEW_CLUSTERS
from cfgtui.engine.training.experiment import Findings
from cfgtui.tui.documents import Block, Grid, Words
from cfgtui.tui.reports.audit import points, shares
from cfgtui.tui.wording import amount, counted

_FORMS = ("closed", "open", "caption")
_SCORES = {"score": "open score, 0 to 10", "reply_words": "words an open answer"}


def experiment_document(name: str, found: Findings) -> Iterator[Block]:
    videos = (
        f"trained on {counted(found.train_videos, 'video')}, with {found.test_videos:,} held out"
    )
    yield Words(f"{name}: {videos}", "title")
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
        rows = [["percent right", amount(audit.n), *shares(audit.accuracy)]]
        rows += [
            [label, *points(audit.scores[key])]
            for key, label in _SCORES.items()
            if key in audit.scores
        ]
        yield Grid(
            f"A {name}-{baseline} → B {name}-tuned", ["", "n", "A", "B", "B − A", "95%"], rows
        )
        yield Words(audit.summary[0])
        yield from (Words(warning, "warning") for warning in audit.warnings)
    if found.audits and found.test_videos < FEW_CLUSTERS:
        yield Words(
            f"With under {FEW_CLUSTERS} test videos, this proves nothing about the data.", "warning"
        )
    yield Words(
        f"Use it with `cfgtui run RUN --model {name}`, or `cfgtui merge {name} OUT`.", "aside"
    )
