"""List a project's changes, and undo one."""

from dataclasses import dataclass

from cfgtui.engine.annotation.effects import ChangeOptions, ChangeReport, make_change
from cfgtui.store.bulk import undo_items, undo_runs, undo_videos
from cfgtui.store.dataset import changes
from cfgtui.store.dataset.changes import Change, ChangeKind
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs


@dataclass(frozen=True, kw_only=True)
class UndoRequest(ChangeOptions):
    """Which change to take back."""

    change: int | None = None
    """Its id. The default is the caller's latest change that has not been undone."""


def list_changes(project: Project) -> list[Change]:
    """Return every import, bulk edit, drafting request, balance and undo, the oldest first."""
    with project.db.read():
        return changes.list_all(project.db)


def undo(project: Project, request: UndoRequest | None = None) -> ChangeReport:
    """Take a change back. What someone has worked on since is left alone, and listed.

    Undoing it again takes back the rest, once the later changes have been undone.
    """
    db = project.db
    request = request or UndoRequest()
    change = _latest_own(project) if request.change is None else changes.get(db, request.change)
    if change.kind is ChangeKind.UNDO:
        raise UserError(
            f"Change {change.id} is an undo, which cannot be undone. Make change {change.undoes} "
            "again."
        )

    def write(report: ChangeReport) -> None:
        if jobs.change_has_work_left(db, change.id):
            raise UserError(
                f"The engine is still drafting for change {change.id}. Wait for it, or end it with "
                "`cfgtui engine cancel`."
            )
        report.items, items_left = undo_items.undo(db, change, project.person)
        report.videos, videos_left = undo_videos.undo(db, change)
        report.runs, runs_left = undo_runs.undo(db, change)
        report.left_alone = runs_left | videos_left | items_left
        if report.is_empty and not report.left_alone:
            cause = "has been undone already" if change.undone_by else "has written nothing"
            raise UserError(f"Change {change.id} {cause}.")
        jobs.drop_ended(db)

    description = f"undo change {change.id}: {change.description}"
    return make_change(project, ChangeKind.UNDO, description, write, request, undoes=change.id)


def _latest_own(project: Project) -> Change:
    name = project.person.name
    for change in reversed(list_changes(project)):
        if change.person != name or change.kind is ChangeKind.UNDO or change.undone_by:
            continue
        has_rows = change.items or change.videos or change.runs
        if has_rows or jobs.change_has_work_left(project.db, change.id):
            return change
    raise UserError(f"{name} has no change to undo. `cfgtui changes` lists everyone's.")
