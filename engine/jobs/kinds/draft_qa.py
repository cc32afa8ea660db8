"""The job that drafts one video's questions from its caption."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cfgtui.engine import prompts
from cfgtui.engine.annotation import editing
from cfgtui.engine.jobs.kinds import draft_replies
from cfgtui.engine.jobs.kinds.draft_replies import Draft
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.engine.jobs.settings import QuestionDraftSettings
from cfgtui.engine.models.interface import Model, Prompt, Reply, seed_for
from cfgtui.engine.models.retrying import retry_until_valid
from cfgtui.engine.prompts import Template
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import Task
from cfgtui.store.job_queue.jobs import JobSpec

_PHASES = ("beginning", "middle", "end")


@dataclass(frozen=True)
class Slot:
    """One question to write."""

    code: str
    task: Task
    phase: str
    replaces: Item[Question] | None


@dataclass(frozen=True)
class QuestionInputs:
    settings: QuestionDraftSettings
    template: Template
    caption: Caption
    known: list[Question]
    """What is not to be asked again, the rejected and the filtered included."""
    slots: list[Slot]

    def __len__(self) -> int:
        return len(self.slots)


@dataclass(frozen=True)
class Drafted:
    slot: Slot
    caption: Caption
    draft: Draft[Question]


# Keys name an outcome and not a step, so that a job that is resumed does only what is left.
def key_to_add(code: str, ordinal: int) -> str:
    """The video is to have at least that many live questions of the task."""
    return f"add {ordinal} {code}"


def key_to_replace(item: Item[Question]) -> str:
    return f"replace {item.revision_id} {item.content.task}"


def gather(project: Project, job_spec: JobSpec) -> QuestionInputs:
    assert job_spec.video_id is not None
    db, tasks = project.db, project.settings.tasks
    caption, questions = (
        items.caption_of(db, job_spec.video_id),
        items.questions_of(db, job_spec.video_id),
    )
    assert caption is not None
    live = Counter(item.content.task for item in questions if item.state.live)
    replaceable = {key_to_replace(q): q for q in questions if editing.is_untouched_draft(db, q)}
    slots = []
    for number, key in enumerate(job_spec.keys):
        verb, ordinal, code = key.split(" ", 2)
        wanted = live[code] < int(ordinal) if verb == "add" else key in replaceable
        if wanted and code in tasks and caption.state is not ItemState.REJECTED:
            phase = _PHASES[(job_spec.video_id + number) % len(_PHASES)]
            slots.append(Slot(code, tasks[code], phase, replaceable.get(key)))
    replaced = {slot.replaces.id for slot in slots if slot.replaces}
    return QuestionInputs(
        QuestionDraftSettings.model_validate_json(job_spec.settings),
        prompts.load_template(project, "draft_question"),
        caption.content,
        [item.content for item in questions if item.id not in replaced],
        slots,
    )


def perform(inputs: QuestionInputs, model: Model) -> Iterator[Drafted]:
    """In rounds of one question a task, so that each sees those of its task before it."""
    known, waiting = list(inputs.known), list(inputs.slots)
    while waiting:
        round_ = list({slot.code: slot for slot in reversed(waiting)}.values())[::-1]
        for slot in round_:
            waiting.remove(slot)
        yield from _write(inputs, round_, known, model)


def store(db: Database, job_spec: JobSpec, drafted: Drafted) -> str | None:
    assert job_spec.video_id is not None
    question, old = drafted.draft.content, drafted.slot.replaces
    if question is None:
        return drafted.draft.failure
    by = Author(
        Source.MODEL, QuestionDraftSettings.model_validate_json(job_spec.settings).model.label
    )
    if old is None:
        item_id = editing.add_item(db, by, job_spec.video_id, question)
    elif editing.is_untouched_draft(db, items.get(db, old.id)):
        items.revise(db, item_id := old.id, replace(question, tags=old.content.tags), by)
    else:
        return None  # a person began on it while the model wrote
    note = drafted.caption.graded_hash
    events.record(db, items.get(db, item_id), EventKind.GROUNDED, by, note=note)
    return None


def _write(
    inputs: QuestionInputs, slots: Sequence[Slot], known: list[Question], model: Model
) -> Iterator[Drafted]:
    def read(position: int, reply: Reply) -> Draft[Question]:
        slot = slots[position]
        draft = draft_replies.read_question(reply, slot.code, slot.task.form, known)
        known.extend(filter(None, [draft.content]))
        return draft

    asked = [_prompt(inputs, slot, known) for slot in slots]
    for position, attempts in retry_until_valid(model, asked, None, read):
        yield Drafted(slots[position], inputs.caption, attempts[-1])


def _prompt(inputs: QuestionInputs, slot: Slot, known: Sequence[Question]) -> Prompt:
    settings = inputs.settings
    text = inputs.template.render(
        caption=inputs.caption.text,
        asked=[question.text for question in known],
        task=slot.task.name,
        asks=slot.task.asks,
        form=slot.task.form.value,
        phase=slot.phase,
        wrong_options=draft_replies.WRONG_OPTIONS,
    )
    seed = seed_for(settings.seed, text)
    schema = draft_replies.schema_of(slot.task.form)
    return Prompt(text, settings.max_tokens, settings.temperature, seed, schema)


HANDLER = JobHandler(gather, perform, store)
