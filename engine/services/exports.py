"""Export a project's questions and captions, or the results of its runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.annotation.search import validate_filter
from cfgtui.engine.formats import exports as export_formats
from cfgtui.engine.formats.exports import ExportReport
from cfgtui.engine.formats.exports.selection import ExportOptions, parse_splits
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

FORMAT_NAMES = tuple(export_formats.FORMATS)


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    """What to export, in which format, and where to."""

    format: str
    """One of `FORMAT_NAMES`, such as "cfg-bench", "jsonl" or "hf"."""
    out: str | Path
    """The folder to write into. A table format also accepts the name of a file."""
    all_states: bool = False
    """Export items in every state, and not only verified ones. A filter by state implies it."""
    item_filter: ItemFilter = field(default_factory=ItemFilter)
    """Export only the items that match."""
    runs: Sequence[str] = ()
    """The runs whose results to write. Only cfg-bench and the table formats can hold results."""
    split: str = ""
    """How to divide the videos between splits, as in "train=80,test=20"."""
    seed: int = 0
    """The random seed of the split."""
    with_videos: bool = False
    """Also write each video's views as files, under videos/, and refer to those."""


def export(project: Project, request: ExportRequest) -> ExportReport:
    """Write the project's verified items to files, and report what was written and left out."""
    if request.out == "":
        raise UserError("Name a folder to export into.")
    options = ExportOptions(
        all_states=request.all_states or bool(request.item_filter.state),
        item_filter=validate_filter(project, request.item_filter),
        splits=parse_splits(request.split),
        seed=request.seed,
        runs=request.runs,
        with_videos=request.with_videos,
    )
    return export_formats.export(project, request.format, Path(request.out), options)
