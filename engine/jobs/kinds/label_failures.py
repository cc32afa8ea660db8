"""The job in which a model says why each of one video's wrong answers is wrong."""

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds import inquiries
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.inquiries import SENTENCE, Inquiries, Inquiry, Response
from cfgtui.engine.jobs.settings import JudgeSettings, model_of_job
from cfgtui.engine.models.interface import Prompt, object_schema
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import items
from cfgtui.store.evaluation import failure_labels, results
from cfgtui.store.evaluation.failure_labels import FailureLabel
from cfgtui.store.evaluation.results import Result
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec

_NO_MODE = "other"


def gather(project: Project, job_spec: JobSpec) -> Inquiries[Result]:
    """Build a prompt for each of the job's wrong answers that has no label."""
    assert job_spec.run_id is not None
    db = project.db
    settings = JudgeSettings.model_validate_json(job_spec.settings)
    modes = list(dict.fromkeys([*project.settings.failure_modes, _NO_MODE]))
    schema = object_schema({"reason": SENTENCE, "mode": {"type": "string", "enum": modes}})
    template = prompts.load_template(project, "label_failure")
    caption = items.caption_text(db, job_spec.video_id) if job_spec.video_id else None
    asked = []
    for result in results.wrong_answers(db, job_spec.run_id, job_spec.keys):
        if failure_labels.of_answer(db, result.answer_id) is None:
            text = template.render(
                caption=caption,
                question=result.question,
                reference=result.reference,
                candidate=result.choice or result.reply,
                gated=result.gated,
                modes=modes,
            )
            asked.append(Inquiry(result, Prompt(text, settings.max_tokens, schema=schema)))
    return Inquiries(asked)


def store(db: Database, job_spec: JobSpec, response: Response[Result]) -> str | None:
    """Save the label, or return why there is none."""
    if not response.failure:
        model = Author(Source.MODEL, model_of_job(job_spec).label)
        label = FailureLabel(response.fields["mode"], response.fields["reason"], model)
        failure_labels.add(db, response.subject, label)
    return response.failure


HANDLER = JobHandler(gather, inquiries.perform, store)
