"""The job that writes new wrong options for one video's closed questions that were too easy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfgtui.engine import prompts
from cfgtui.engine.annotation import checks
from cfgtui.engine.jobs.kinds import inquiries
from cfgtui.engine.jobs.kinds.draft_replies import without_label
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.inquiries import SENTENCE, Inquiries, Inquiry, Response
from cfgtui.engine.jobs.settings import QuestionDraftSettings, model_of_job
from cfgtui.engine.models.interface import Prompt, object_schema, seed_for
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec


def can_mend(db: Database, item: Item[Question]) -> bool:
    """Say whether it is a closed question that a filter set aside, and nobody has worked on."""
    return (
        item.state is ItemState.FILTERED
        and item.content.position is not None
        and not items.touched_by_people(db, item.id)
    )


def gather(project: Project, job_spec: JobSpec) -> Inquiries[Item[Question]]:
    """Build a prompt for each of the job's questions that can still be mended."""
    assert job_spec.video_id is not None
    db = project.db
    settings = QuestionDraftSettings.model_validate_json(job_spec.settings)
    template = prompts.load_template(project, "mend_options")
    caption = items.caption_text(db, job_spec.video_id)
    asked = []
    for item in items.questions_of(db, job_spec.video_id):
        if caption and item.key in job_spec.keys and can_mend(db, item):
            question = item.content
            old = [option for option in question.options if option != question.answer]
            text = template.render(caption=caption, question=question, old_options=old)
            texts = {"type": "array", "items": SENTENCE, "minItems": len(old), "maxItems": len(old)}
            schema = object_schema({"wrong_options": texts})
            seed = seed_for(settings.seed, text)
            prompt = Prompt(text, settings.max_tokens, settings.temperature, seed, schema)
            asked.append(Inquiry(item, prompt))
    return Inquiries(asked, check=_mended)


def store(db: Database, job_spec: JobSpec, response: Response[Item[Question]]) -> str | None:
    """Save the question as a new draft, unless someone has begun on it meanwhile."""
    item = response.subject
    if not response.failure and items.find_question(db, item.key) == item and can_mend(db, item):
        model = model_of_job(job_spec).label
        items.revise(db, item.id, _mended(item, response.fields), Author(Source.MODEL, model))
    return response.failure


def _mended(item: Item[Question], fields: Mapping[str, Any]) -> Question:
    """Put the new options around the right one, which keeps its place."""
    old = item.content
    assert old.position is not None
    options = [without_label(str(option).strip()) for option in fields["wrong_options"]]
    options.insert(old.position, old.answer)
    if len(options) != len(old.options) or not all(options):
        raise ValueError(f"it does not have {len(old.options) - 1} wrong options")
    if set(options) == set(old.options):
        raise ValueError("it repeats the old options")
    question = replace(old, options=tuple(options))
    old_flaws = checks.warnings(old)
    if flaws := [text for text in checks.warnings(question) if text not in old_flaws]:
        raise ValueError(flaws[0][0].lower() + flaws[0][1:].rstrip("."))
    return question


HANDLER = JobHandler(gather, inquiries.perform, store)
