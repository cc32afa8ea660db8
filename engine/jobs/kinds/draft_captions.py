"""The job that drafts one video's caption from its frames."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfgtui.engine import prompts
from cfgtui.engine.annotation import editing
from cfgtui.engine.jobs.kinds.draft_replies import Draft, read_caption
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.models.interface import Model, Prompt
from cfgtui.engine.models.retrying import retry_until_valid
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.models.video_input import VideoInput, open_video_input
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Caption
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder import guidelines
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec
from cfgtui.store.review import unsaved_edits, verdicts

MISSING = "missing"
"""The job key for a video with no caption. Any other is the id of the revision to replace."""


@dataclass(frozen=True)
class CaptionInputs:
    """One video, and the prompt that asks for its caption."""

    video_input: VideoInput
    prompts: list[Prompt]
    """One, or none if the caption is no longer needed."""

    def __len__(self) -> int:
        return len(self.prompts)


def job_key(db: Database, video_id: int) -> str | None:
    """The job key for drafting a video's caption, or None if a person's work on it stands."""
    is_being_edited = unsaved_edits.is_being_edited(db, video_id, editing.CAPTION_SLOT)
    if is_being_edited or videos.get(db, video_id).archived:
        return None
    item = items.caption_of(db, video_id)
    if item is None:
        return MISSING
    is_replaceable = item.state is ItemState.REJECTED or editing.is_untouched_draft(db, item)
    return str(item.revision_id) if is_replaceable else None


def gather(project: Project, job_spec: JobSpec) -> CaptionInputs:
    """Build the prompt, unless the caption has changed since the job was queued."""
    assert job_spec.video_id is not None
    settings = FrameSettings.model_validate_json(job_spec.settings)
    prompt = Prompt(_prompt_text(project, job_spec.video_id), settings.max_tokens)
    video_input = open_video_input(project, job_spec.video_id, settings)
    if job_key(project.db, job_spec.video_id) not in job_spec.keys:
        return CaptionInputs(video_input, [])
    return CaptionInputs(video_input, [prompt])


def perform(inputs: CaptionInputs, model: Model) -> Iterator[Draft[Caption]]:
    """Ask for the caption, and again if the reply is unusable."""
    try:
        frames = inputs.video_input.frames(clip=None)
    except UserError as error:
        yield Draft(failure=str(error))
        return
    results = retry_until_valid(model, inputs.prompts, frames, lambda _, reply: read_caption(reply))
    for _, attempts in results:
        yield attempts[-1]


def store(db: Database, job_spec: JobSpec, draft: Draft[Caption]) -> str | None:
    """Save the draft as the video's caption, or return why there is none."""
    assert job_spec.video_id is not None
    # A person may have begun on it while the model wrote.
    if draft.content and job_key(db, job_spec.video_id) in job_spec.keys:
        settings = FrameSettings.model_validate_json(job_spec.settings)
        author = Author(Source.MODEL, settings.model.label)
        item = items.caption_of(db, job_spec.video_id)
        if item is None:
            items.add_caption(db, job_spec.video_id, draft.content, author)
        elif item.content != draft.content:
            # An objection outlives an edit, and would make the new draft a disputed one.
            for verdict in verdicts.in_force(db, item.id):
                note = "It was drafted again."
                events.record(db, item, EventKind.SETTLED, author, verdict_id=verdict.id, note=note)
            items.revise(db, item.id, draft.content, author)
        elif item.state is ItemState.REJECTED:
            return "The model wrote the rejected caption again. Use another model, or more frames."
    return draft.failure


def _prompt_text(project: Project, video_id: int) -> str:
    guidance: dict[str, object] = {
        "guidelines": guidelines.read(project).text,
        "instruction": videos.tag_text(project.db, video_id, videos.TASK_TAG),
    }
    item = items.caption_of(project.db, video_id)
    if item and item.state is ItemState.REJECTED:
        reasons = (verdict.full_reason for verdict in verdicts.in_force(project.db, item.id))
        guidance |= {"rejected": item.content.text, "reasons": list(filter(None, reasons))}
    text = prompts.load_template(project, "draft_caption").render()
    return prompts.with_guidance(prompts.load_template(project, "draft_guidance"), text, **guidance)


HANDLER = JobHandler(gather, perform, store)
