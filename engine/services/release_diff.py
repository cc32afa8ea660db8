"""Compare the verified items of two releases."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.annotation import history
from cfgtui.engine.annotation.effects import ItemDifference
from cfgtui.engine.annotation.history import FieldChange
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.folder import releases
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.releases import Release


@dataclass(frozen=True)
class ItemChanges:
    """How the questions, or the captions, of two releases differ."""

    added: Sequence[str]
    removed: Sequence[str]
    changed: Sequence[ItemDifference]
    unchanged: int


@dataclass(frozen=True)
class ReleaseDiff:
    """What happened between two releases. A caption's key is its video's name."""

    a: Release
    b: Release | None
    """None stands for the project as it is now."""
    questions: ItemChanges
    captions: ItemChanges


@dataclass(frozen=True)
class _Published:
    """An item, with all else that an export says of it."""

    name: str
    content: Content
    other_fields: dict[str, str]


def diff_releases(
    project: Project, a: str, b: str | None = None, *, all_states: bool = False
) -> ReleaseDiff:
    """List what was added, removed and changed from release `a` to `b`, or to the project now.

    As in an export, only verified items count, unless `all_states` is set.
    """
    with releases.load(project, a) as first:
        before = _read(first, all_states)
    later = None
    if b is None:
        after = _read(project, all_states)
    else:
        with releases.load(project, b) as second:
            after, later = _read(second, all_states), releases.describe(second.folder)
    questions, captions = map(_compare, before, after)
    return ReleaseDiff(releases.describe(first.folder), later, questions, captions)


def _read(project: Project, all_states: bool) -> list[dict[str, _Published]]:
    """Return the questions and the captions by key. A caption's key outlives its video's name."""
    db = project.db
    with db.read():
        video_by_id = {video.id: video for video in videos.list_all(db)}
        details = videos.details_by_id(db)
        spans = events.all_spans(db)
        questions, captions = items.questions(db), items.captions(db)

    def publish(item: Item[Content], name: str | None) -> _Published:
        video = video_by_id[item.video_id]
        span = spans.get(item.id)
        video_tags = sorted(details[video.id].tags.items())
        fields = {
            "video": video.name,
            "video file": video.fingerprint or "",
            "video tags": ", ".join(f"{tag}={value}" for tag, value in video_tags),
            "evidence": f"{span[0]:g} to {span[1]:g} s" if span else "",
            "state": item.state.value,
        }
        return _Published(name or video.name, item.content, fields)

    def counts(item: Item[Content]) -> bool:
        return all_states or item.state is ItemState.VERIFIED

    return [
        {item.key: publish(item, item.key) for item in questions if counts(item)},
        {item.key: publish(item, None) for item in captions if counts(item)},
    ]


def _compare(before: dict[str, _Published], after: dict[str, _Published]) -> ItemChanges:
    changed = []
    shared = [key for key in after if key in before]
    for key in shared:
        old, new = before[key], after[key]
        if old == new:
            continue
        changes = history.field_changes(old.content, new.content)
        changes += [
            FieldChange(name, old.other_fields[name], text)
            for name, text in new.other_fields.items()
            if text != old.other_fields[name]
        ]
        changed.append(ItemDifference(new.name, changes))
    return ItemChanges(
        added=[item.name for key, item in after.items() if key not in before],
        removed=[item.name for key, item in before.items() if key not in after],
        changed=changed,
        unchanged=len(shared) - len(changed),
    )
