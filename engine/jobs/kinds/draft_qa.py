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
from cfgtui.store.dataset import events, items, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item
from cfgtui.store.folder import guidelines
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import Task
from cfgtui.store.job_queue.jobs import JobSpec

_PHASES = ("beginning", "middle", "end")


@dataclass(frozen=True)
class Slot:
    """One question to write."""

    task_code: str
    task: Task
    phase: str
    """The part of the video to ask about."""
    replaces: Item[Question] | None


@dataclass(frozen=True)
class QuestionInputs:
    """A video's caption, and the questions to write from it."""

    settings: QuestionDraftSettings
    template: Template
    guidance_template: Template
    guidelines: str
    instruction: str
    caption: Caption
    known: list[Question]
    """The questions not to repeat, including those that were rejected or filtered."""
    slots: list[Slot]

    def __len__(self) -> int:
        return len(self.slots)


@dataclass(frozen=True)
class DraftedQuestion:
    """The draft for one slot, with the caption that it was written from."""

    slot: Slot
    caption: Caption
    draft: Draft[Question]


# Keys name an outcome and not a step, so that a job that is resumed does only what is left.
def key_to_add(code: str, ordinal: int) -> str:
    """The job key that asks for the video to have at least `ordinal` live questions of a task."""
    return f"add {ordinal} {code}"


def key_to_replace(item: Item[Question]) -> str:
    """The job key that asks for this revision of a question to be drafted anew."""
    return f"replace {item.revision_id} {item.content.task}"


def gather(project: Project, job_spec: JobSpec) -> QuestionInputs:
    """Make a slot for each of the job's keys that is not yet satisfied."""
    assert job_spec.video_id is not None
    db = project.db
    tasks = project.settings.tasks
    caption = items.caption_text(db, job_spec.video_id)
    questions = items.questions_of(db, job_spec.video_id)
    live_counts = Counter(item.content.task for item in questions if item.state.live)
    replaceable = {
        key_to_replace(item): item for item in questions if editing.is_untouched_draft(db, item)
    }
    slots = []
    for number, key in enumerate(job_spec.keys):
        action, ordinal, code = key.split(" ", 2)  # See `key_to_add` and `key_to_replace`.
        is_missing = action == "add" and live_counts[code] < int(ordinal)
        needed = is_missing or key in replaceable
        if needed and code in tasks and caption is not None:
            phase = _PHASES[(job_spec.video_id + number) % len(_PHASES)]
            slots.append(Slot(code, tasks[code], phase, replaceable.get(key)))
    replaced = {slot.replaces.id for slot in slots if slot.replaces}
    return QuestionInputs(
        QuestionDraftSettings.model_validate_json(job_spec.settings),
        prompts.load_template(project, "draft_question"),
        prompts.load_template(project, "draft_guidance"),
        guidelines.read(project).text,
        videos.tag_text(db, job_spec.video_id, videos.TASK_TAG),
        Caption(caption or ""),
        [item.content for item in questions if item.id not in replaced],
        slots,
    )


def perform(inputs: QuestionInputs, model: Model) -> Iterator[DraftedQuestion]:
    """Draft in batches of one question per task, so that each sees the earlier ones of its task."""
    known = list(inputs.known)
    waiting = list(inputs.slots)
    while waiting:
        batch = _first_of_each_task(waiting)
        for slot in batch:
            waiting.remove(slot)
        yield from _draft_batch(inputs, batch, known, model)


def store(db: Database, job_spec: JobSpec, drafted: DraftedQuestion) -> str | None:
    """Save a drafted question with the caption that it rests on, or return why there is none."""
    assert job_spec.video_id is not None
    question = drafted.draft.content
    old = drafted.slot.replaces
    if question is None:
        return drafted.draft.failure
    settings = QuestionDraftSettings.model_validate_json(job_spec.settings)
    author = Author(Source.MODEL, settings.model.label)
    if old is None:
        item_id = editing.add_item(db, author, job_spec.video_id, question)
    elif editing.is_untouched_draft(db, items.get(db, old.id)):
        item_id = old.id
        items.revise(db, item_id, replace(question, tags=old.content.tags), author)
    else:
        return None  # a person began on it while the model wrote
    note = drafted.caption.graded_hash
    events.record(db, items.get(db, item_id), EventKind.GROUNDED, author, note=note)
    return None


def _first_of_each_task(slots: Sequence[Slot]) -> list[Slot]:
    """Each task's first slot, with the tasks in the order of their last slots."""
    first_by_task = {slot.task_code: slot for slot in reversed(slots)}
    return list(reversed(first_by_task.values()))


def _draft_batch(
    inputs: QuestionInputs, slots: Sequence[Slot], known: list[Question], model: Model
) -> Iterator[DraftedQuestion]:
    """Draft a question for each slot, and add the usable ones to `known`."""

    def parse(position: int, reply: Reply) -> Draft[Question]:
        slot = slots[position]
        draft = draft_replies.read_question(reply, slot.task_code, slot.task.form, known)
        if draft.content:
            known.append(draft.content)
        return draft

    slot_prompts = [_make_prompt(inputs, slot, known) for slot in slots]
    for position, attempts in retry_until_valid(model, slot_prompts, None, parse):
        yield DraftedQuestion(slots[position], inputs.caption, attempts[-1])


def _make_prompt(inputs: QuestionInputs, slot: Slot, known: Sequence[Question]) -> Prompt:
    settings = inputs.settings
    text = inputs.template.render(
        caption=inputs.caption.text,
        asked=[question.text for question in known],
        task=slot.task.name,
        asks=slot.task.asks,
        form=slot.task.form.value,
        phase=slot.phase,
        wrong_options=draft_replies.WRONG_OPTION_COUNT,
    )
    text = prompts.with_guidance(
        inputs.guidance_template,
        text,
        guidelines=inputs.guidelines,
        instruction=inputs.instruction,
        definition=slot.task.definition,
    )
    seed = seed_for(settings.seed, text)
    schema = draft_replies.schema_of(slot.task.form)
    return Prompt(text, settings.max_tokens, settings.temperature, seed, schema)


HANDLER = JobHandler(gather, perform, store)
