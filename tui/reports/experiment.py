"""Lay out a fine-tuning experiment's findings as a document."""

from collections.abc import Iterator
from statistics import fmean

from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.engine.training.findings import Findings
from cfgtui.tui.formatting import format_count, pluralize
from cfgtui.tui.reports.audit import percent_cells, score_cells
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph

_EXAMPLE_FORMS = ("closed", "open", "caption")
_SCORE_LABELS = {"score": "open score, 0 to 10", "reply_words": "words an open answer"}


def experiment_document(name: str, findings: Findings) -> Iterator[Block]:
    """Yield the training data, the losses, and the tuned model's audit against each baseline."""
    train_videos = pluralize(findings.train_videos, "video")
    yield Paragraph(
        f"{name}: trained on {train_videos}, with {findings.test_videos:,} held out", "title"
    )
    yield _examples_grid(findings)
    yield _loss_grid(findings)
    for baseline, audit in findings.audits.items():
        yield _audit_grid(f"A {name}-{baseline} → B {name}-tuned", audit)
        yield Paragraph(audit.summary[0])
        for warning in audit.warnings:
            yield Paragraph(warning, "warning")
    if findings.audits and findings.test_videos < FEW_CLUSTERS:
        yield Paragraph(
            f"With under {FEW_CLUSTERS} test videos, this proves nothing about the data.", "warning"
        )
    yield Paragraph(
        f"Use it with `cfgtui run RUN --model {name}`, or `cfgtui merge {name} OUT`.", "aside"
    )


def _examples_grid(findings: Findings) -> Grid:
    rows = [
        [
            arm,
            *(str(profile.forms.get(form, 0)) for form in _EXAMPLE_FORMS),
            f"{profile.prompt_words:.1f}",
            f"{profile.reply_words:.1f}",
            f"{profile.distinct_replies:.0%}",
        ]
        for arm, profile in findings.makeup.items()
    ]
    header = ["", *_EXAMPLE_FORMS, "prompt words", "reply words", "distinct replies"]
    return Grid("Examples", header, rows)


def _loss_grid(findings: Findings) -> Grid:
    rows = []
    for adapter, losses in findings.losses.items():
        quarter = max(1, len(losses) // 4)
        first_loss = fmean(losses[:quarter])
        last_loss = fmean(losses[-quarter:])
        rows.append([adapter, str(len(losses)), f"{first_loss:.2f}", f"{last_loss:.2f}"])
    return Grid("Training loss", ["", "steps", "first quarter", "last quarter"], rows)


def _audit_grid(title: str, audit: Audit) -> Grid:
    rows = [["percent right", format_count(audit.n), *percent_cells(audit.accuracy)]]
    for key, label in _SCORE_LABELS.items():
        if key in audit.scores:
            rows.append([label, *score_cells(audit.scores[key])])
    return Grid(title, ["", "n", "A", "B", "B − A", "95%"], rows)
