"""The job that drafts one video's caption from its frames."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.jobs.asking import until_usable
from cfgtui.engine.jobs.drafts import Draft, read_caption
from cfgtui.engine.jobs.kind import Kind
from cfgtui.engine.jobs.settings import Watching
from cfgtui.engine.jobs.watching import Footage, footage
from cfgtui.engine.models.interface import Model, Prompt
from cfgtui.engine.workflow import editing
from cfgtui.store import items, unsaved
from cfgtui.store.authors import Author, Source
from cfgtui.store.content import Caption
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.jobs import Work
from cfgtui.store.project import Project

MISSING = "missing"
"""A job's key is this, or the id of the revision that it is to replace."""


@dataclass(frozen=True)
class CaptionInputs:
    footage: Footage
    prompts: list[Prompt]
    """One, or none if the caption is no longer wanted."""

    def __len__(self) -> int:
        return len(self.prompts)


def key_for(db: Database, video_id: int) -> str | None:
    """What a draft would take the place of. None if that is not a model's to replace."""
    if item := items.caption_of(db, video_id):
        return str(item.revision_id) if editing.is_untouched_draft(db, item) else None
    return None if unsaved.by_anyone(db, video_id, editing.CAPTION_SLOT) else MISSING


def gather(project: Project, work: Work) -> CaptionInputs:
    assert work.video_id is not None
    settings = Watching.model_validate_json(work.settings)
    prompt = Prompt(prompts.template(project, "draft_caption").render(), settings.max_tokens)
    wanted = key_for(project.db, work.video_id) in work.keys
    return CaptionInputs(footage(project, work.video_id, settings), [prompt] * wanted)


def perform(inputs: CaptionInputs, model: Model) -> Iterator[Draft[Caption]]:
    try:
        frames = inputs.footage.frames(None)
    except UserError as error:
        yield Draft(failure=str(error))
        return
    for _, drafts in until_usable(model, inputs.prompts, frames, lambda _, r: read_caption(r)):
        yield drafts[-1]


def store(db: Database, work: Work, draft: Draft[Caption]) -> str | None:
    assert work.video_id is not None
    # A person may have begun on it while the model wrote.
    if draft.content and key_for(db, work.video_id) in work.keys:
        by = Author(Source.MODEL, Watching.model_validate_json(work.settings).model.label)
        if (item := items.caption_of(db, work.video_id)) is None:
            items.add_caption(db, work.video_id, draft.content, by)
        elif item.content != draft.content:
            items.revise(db, item.id, draft.content, by)
    return draft.failure


KIND = Kind(gather, perform, store)
