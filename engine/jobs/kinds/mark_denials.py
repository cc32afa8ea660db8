"""The job in which a judge marks the answers that deny a premise which is true."""

from cfgtui.engine import prompts
from cfgtui.engine.jobs.kinds import inquiries
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.kinds.inquiries import SENTENCE, Inquiries, Inquiry, Response
from cfgtui.engine.jobs.settings import JudgeSettings, model_of_job
from cfgtui.engine.models.interface import Prompt, object_schema
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import denials, results
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec

_SCHEMA = object_schema({"reason": SENTENCE, "denies": {"type": "boolean"}})


def gather(project: Project, job_spec: JobSpec) -> Inquiries[int]:
    """Build a prompt for each of the job's answers that this judge has not marked."""
    assert job_spec.run_id is not None
    db = project.db
    settings = JudgeSettings.model_validate_json(job_spec.settings)
    template = prompts.load_template(project, "judge_denial")
    asked = []
    for result in results.on_true_premises(db, job_spec.run_id, job_spec.keys):
        if not denials.is_marked(db, result.answer_id, settings.model.label):
            text = template.render(
                question=result.question, reference=result.reference, candidate=result.reply
            )
            prompt = Prompt(text, settings.max_tokens, schema=_SCHEMA)
            asked.append(Inquiry(result.answer_id, prompt))
    return Inquiries(asked)


def store(db: Database, job_spec: JobSpec, response: Response[int]) -> str | None:
    """Save the mark, or return why there is none."""
    if not response.failure:
        judge = model_of_job(job_spec).label
        denials.add(db, response.subject, judge, denied=response.fields["denies"])
    return response.failure


HANDLER = JobHandler(gather, inquiries.perform, store)
