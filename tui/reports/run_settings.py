"""Say what each run was, for every report that gives its figures."""

from collections.abc import Iterator, Mapping
from dataclasses import fields

from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.tui.formatting import UNKNOWN
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph


def settings_blocks(runs: Mapping[str, RunDescription]) -> Iterator[Block]:
    """Give the settings that all runs share in a sentence, and the others in a table."""
    values = {
        field.name: [getattr(run, field.name) for run in runs.values()]
        for field in fields(RunDescription)
    }
    shared = {name: of_runs[0] for name, of_runs in values.items() if len(set(of_runs)) == 1}
    if differing := [name for name in values if name not in shared]:
        rows = [
            [name, *(getattr(run, one) or UNKNOWN for one in differing)]
            for name, run in runs.items()
        ]
        yield Grid("What each run was", ["run", *differing], rows, label_columns=1 + len(differing))
    if known := [f"{name} {value}" for name, value in shared.items() if value]:
        subject = "Every run has" if len(runs) > 1 else "The run has"
        yield Paragraph(f"{subject}: {'; '.join(known)}.", "aside")
    if any(run.source for run in runs.values()):
        yield Paragraph(
            "The project does not know the settings of a run that it did not make.", "aside"
        )
