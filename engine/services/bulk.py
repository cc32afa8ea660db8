"""Make one change to all the items that match a filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from cfgtui.engine.annotation import bulk_edits, history, search
from cfgtui.engine.annotation.bulk_edits import FieldEdit
from cfgtui.engine.annotation.effects import (
    ChangeOptions,
    ChangeReport,
    ItemDifference,
    make_change,
)
from cfgtui.engine.annotation.history import FieldChange
from cfgtui.store.bulk import writes
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

_DIFFERENCES_SHOWN = 10

_Items = Sequence[Item[Content]]


@dataclass(frozen=True, kw_only=True)
class BulkRequest(ChangeOptions):
    """Which items to change. With no filter, it is all of them."""

    item_filter: ItemFilter = field(default_factory=ItemFilter)


def bulk_set(
    project: Project,
    request: BulkRequest,
    assignments: Sequence[str] = (),
    *,
    rename_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
) -> ChangeReport:
    """Set fields and tags of questions, each given as "FIELD=VALUE", and rename tags as "OLD=NEW".

    A new task or new tags keep the verdicts, and results stay fresh. A tag that is renamed or
    removed is changed on the questions' videos too.
    """
    edit = FieldEdit.parse(project.settings, assignments, rename_tags, remove_tags)

    def write(matches: _Items, report: ChangeReport) -> None:
        _edit(project, request, edit.apply, matches, report)
        if edit.new_tag_names:
            _rename_video_tags(project, edit, {item.video_id for item in matches}, report)
        task = edit.fields.get("task")
        if task and task not in project.settings.tasks:
            report.warnings.append(f"cfgtui.toml has no task {task!r}. Add it to a tier there.")

    actions = [f"set {text}" for text in assignments]
    actions += [f"rename tag {text}" for text in rename_tags]
    actions += [f"remove tag {text}" for text in remove_tags]
    return _change(project, request, ", ".join(actions), write)


def bulk_replace(project: Project, request: BulkRequest, old: str, new: str) -> ChangeReport:
    """Replace a text, letter for letter, in questions, options, answers, premises and captions."""
    if not old:
        raise UserError("The text to replace is empty.")
    write = partial(_edit, project, request, partial(bulk_edits.replace_text, old, new))
    return _change(project, request, f"replace {old!r} with {new!r}", write)


def bulk_reject(project: Project, request: BulkRequest, reason: str = "") -> ChangeReport:
    """Reject items, and set their approvals aside. `reason` may begin with one of the settings'."""
    category, text = project.settings.split_reject_reason(reason)

    def write(matches: _Items, report: ChangeReport) -> None:
        live = [item for item in matches if item.state.live]
        writes.reject(project.db, [item.id for item in live], project.person, category, text)
        _report_states(project, live, report)

    return _change(project, request, f"reject as {reason!r}" if reason else "reject", write)


def bulk_archive(project: Project, request: BulkRequest) -> ChangeReport:
    """Take items out of every queue, count, report and export. Nothing is deleted."""

    def write(matches: _Items, report: ChangeReport) -> None:
        shown = [item for item in matches if item.state is not ItemState.ARCHIVED]
        writes.record(project.db, [item.id for item in shown], EventKind.ARCHIVED, project.person)
        _report_states(project, shown, report)

    return _change(project, request, "archive", write)


def bulk_restore(project: Project, request: BulkRequest) -> ChangeReport:
    """Bring back archived items or, with the state "filtered", those set aside as too easy."""
    state = request.item_filter.state.casefold() or ItemState.ARCHIVED.value
    if state not in (ItemState.ARCHIVED, ItemState.FILTERED):
        raise UserError(
            "Only archived and filtered items can be restored. To take back a bulk rejection, use "
            "`cfgtui undo`."
        )
    kind = EventKind.UNARCHIVED if state == ItemState.ARCHIVED else EventKind.RESTORED

    def write(matches: _Items, report: ChangeReport) -> None:
        shown_ids = {video.id for video in videos.list_all(project.db)}
        restored = [item for item in matches if item.video_id in shown_ids]
        for item in matches:
            if item.video_id not in shown_ids:
                report.left_alone[_name(project, item)] = "its video is archived"
        writes.record(project.db, [item.id for item in restored], kind, project.person)
        _report_states(project, restored, report)

    request = replace(request, item_filter=replace(request.item_filter, state=state))
    return _change(project, request, "restore", write)


def _change(
    project: Project,
    request: BulkRequest,
    action: str,
    write: Callable[[_Items, ChangeReport], None],
) -> ChangeReport:
    item_filter = search.validate_filter(project, request.item_filter)

    def write_matches(report: ChangeReport) -> None:
        write(items.select(project.db, item_filter.sql, **item_filter.values), report)

    description = f"{action} ({item_filter or 'all items'})"
    return make_change(project, ChangeKind.BULK, description, write_matches, request)


def _edit(
    project: Project,
    request: BulkRequest,
    edit: Callable[[Content], Content],
    matches: _Items,
    report: ChangeReport,
) -> None:
    """Edit all the items, or none if one would become unusable."""
    revised: dict[int, Content] = {}
    relabelled: dict[int, Question] = {}
    for item in matches:
        try:
            content = edit(item.content)
            if content == item.content:
                continue
            if isinstance(content, Question) and bulk_edits.is_relabelling(item.content, content):
                relabelled[item.id] = content
            elif item.state.live or request.item_filter.state:
                bulk_edits.check_edit(item.content, content)
                revised[item.id] = content
            else:
                report.left_alone[_name(project, item)] = (
                    f"it is {item.state}, and an edit would bring it back"
                )
                continue
        except ValueError as error:
            raise _refusal(_name(project, item), error) from error
        if len(report.differences) < _DIFFERENCES_SHOWN:
            changes = history.field_changes(item.content, content)
            report.differences.append(ItemDifference(_name(project, item), changes))
    writes.relabel(project.db, relabelled, project.person)
    writes.revise(project.db, revised, project.person)
    report.items = len(relabelled) + len(revised)


def _rename_video_tags(
    project: Project, edit: FieldEdit, video_ids: set[int], report: ChangeReport
) -> None:
    for video_id, details in videos.details_by_id(project.db).items():
        if video_id not in video_ids:
            continue
        try:
            tags = edit.rename_tags(details.tags)
        except ValueError as error:
            raise _refusal(videos.get(project.db, video_id).name, error) from error
        if tags != details.tags:
            videos.add_tags(project.db, video_id, dict.fromkeys(details.tags) | tags)
            report.videos += 1


def _report_states(project: Project, changed: _Items, report: ChangeReport) -> None:
    report.items = len(changed)
    for item in changed[:_DIFFERENCES_SHOWN]:
        change = FieldChange("state", item.state, items.get(project.db, item.id).state)
        report.differences.append(ItemDifference(_name(project, item), [change]))


def _name(project: Project, item: Item[Content]) -> str:
    is_question = isinstance(item.content, Question)
    return item.key if is_question else videos.get(project.db, item.video_id).name


def _refusal(name: str, cause: ValueError) -> UserError:
    return UserError(f"{name}: {cause}, so nothing was changed. Leave it out with a filter.")
