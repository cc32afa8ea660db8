"""Make a change, or try it and roll it back, and report what it does to the project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cfgtui.engine.annotation.history import FieldChange
from cfgtui.store.dataset import changes, items
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import stored_results
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class ItemDifference:
    """What a change does to one item. A caption's key is its video's name."""

    key: str
    changes: Sequence[FieldChange]


@dataclass
class ChangeReport:
    """What a change did or, in a dry run, would do."""

    description: str
    change: int | None = None
    """Its id, for `undo`. It is None if nothing was changed, as in a dry run."""
    items: int = 0
    videos: int = 0
    runs: int = 0
    lost_verification: int = 0
    """How many items were verified, and no longer are."""
    stale_results: int = 0
    """How many answers must be asked for or judged again."""
    left_alone: dict[str, str] = field(default_factory=dict)
    """Why it passed over each of these items, videos or runs."""
    differences: list[ItemDifference] = field(default_factory=list)
    """What it does to the first few items."""
    warnings: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        """Whether it changes nothing."""
        return not (self.items or self.videos or self.runs)


@dataclass(frozen=True, kw_only=True)
class ChangeOptions:
    """Whether to make a change at once."""

    dry_run: bool = False
    """Report what would happen, and change nothing."""
    confirm: Callable[[ChangeReport], bool] | None = None
    """It is given what would happen, and the change is made only if it returns True."""


def make_change(
    project: Project,
    kind: ChangeKind,
    description: str,
    write: Callable[[ChangeReport], None],
    options: ChangeOptions,
    undoes: int | None = None,
) -> ChangeReport:
    """Run `write` as one change, and have it fill in the report.

    A preview makes the same writes and rolls them back, so it cannot differ from the change. No
    lock is held while a person decides.
    """
    db = project.db

    def attempt() -> ChangeReport:
        report = ChangeReport(description)
        verified, stale = items.verified_ids(db), stored_results.stale_answer_ids(db)
        with changes.recording(db, kind, description, project.person, undoes) as change:
            write(report)
        report.change = change.id
        report.lost_verification = len(verified - items.verified_ids(db))
        report.stale_results = len(stored_results.stale_answer_ids(db) - stale)
        return report

    preview = None
    if options.dry_run or options.confirm:
        with db.write(commit=False):
            preview = replace(attempt(), change=None)
        if (
            options.dry_run
            or preview.is_empty
            or not (options.confirm and options.confirm(preview))
        ):
            return preview
    with db.write():
        report = attempt()
        if preview and replace(report, change=None) != preview:
            raise UserError(
                "The project has changed since this was shown, so nothing was done. "
                "Run the command again."
            )
    return report
