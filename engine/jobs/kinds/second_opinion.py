"""The job in which a model looks at one video's suspect questions, with the video and the caption.

It answers a closed question without seeing the key, so that it cannot just agree.
"""

from typing import Any

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds import inquiries
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.inquiries import SENTENCE, Inquiries, Inquiry, Response
from cfgtui.engine.jobs.settings import model_of_job
from cfgtui.engine.models.interface import Prompt, object_schema
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.models.video_input import open_video_input
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import OPTION_LETTERS, Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec
from cfgtui.store.review import suspects
from cfgtui.store.review.suspects import SecondOpinion


def lacks_opinion(db: Database, item: Item[Question], model: str) -> bool:
    """Say whether this model has yet to look at the question as it is now."""
    return all(opinion.model != model for opinion in suspects.opinions_on(db, item))


def gather(project: Project, job_spec: JobSpec) -> Inquiries[Item[Question]]:
    """Build a prompt for each of the job's questions that lacks this model's opinion."""
    assert job_spec.video_id is not None
    db = project.db
    settings = FrameSettings.model_validate_json(job_spec.settings)
    template = prompts.load_template(project, "second_opinion")
    caption = items.caption_text(db, job_spec.video_id)
    asked = []
    for item in items.questions_of(db, job_spec.video_id):
        if item.key in job_spec.keys and lacks_opinion(db, item, settings.model.label):
            question = item.content
            text = template.render(caption=caption, question=question, options=_lettered(question))
            prompt = Prompt(text, settings.max_tokens, schema=_schema(question))
            asked.append(Inquiry(item, prompt, question.clip))
    return Inquiries(asked, open_video_input(project, job_spec.video_id, settings))


def store(db: Database, job_spec: JobSpec, response: Response[Item[Question]]) -> str | None:
    """Save the opinion, or return why there is none."""
    if response.failure:
        return response.failure
    item, fields = response.subject, response.fields
    question = item.content
    if question.closed:
        answer = _lettered(question).get(fields["answer"])
        faulty = answer != question.answer
    else:
        answer, faulty = fields["answer"] or None, not fields["reference_is_right"]
    model = model_of_job(job_spec).label
    opinion = SecondOpinion(
        item.id,
        model,
        suspects.hash_question(question),
        faulty,
        answer if faulty else None,
        fields["reason"],
    )
    suspects.save_opinion(db, opinion)
    return None


def _lettered(question: Question) -> dict[str, str]:
    return dict(zip(OPTION_LETTERS, question.options, strict=False))


def _schema(question: Question) -> dict[str, Any]:
    if question.closed:
        answer = {"type": "string", "enum": [*_lettered(question), "none", "several"]}
        return object_schema({"reason": SENTENCE, "answer": answer})
    return object_schema(
        {"reason": SENTENCE, "answer": SENTENCE, "reference_is_right": {"type": "boolean"}}
    )


HANDLER = JobHandler(gather, inquiries.perform, store)
