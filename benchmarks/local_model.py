"""Time the engine's shared prefix against one `generate` call for each question.

The goals are a speed-up of 10, and a job that takes at most 1.15 times the model's own time. It
runs on CUDA if there is a GPU, and by default on the model that `make model` fetches.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

import torch
import transformers

from cfgtui import sample_data
from cfgtui.engine import (
    ImportQuestionsRequest,
    ImportVideosRequest,
    create_project,
    import_questions,
    import_videos,
    models,
    prompts,
    read_results,
)
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.local import loading
from cfgtui.engine.models.local.batching.forward import BatchedModel
from cfgtui.engine.models.local.batching.step import Chunk
from cfgtui.engine.models.settings import DEFAULT_MAX_PIXELS
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.services.demo import LIVE_MODEL
from cfgtui.engine.services.requests import RunRequest
from cfgtui.engine.services.submission import poll, submit
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.sampling import Frames, sample_frames
from cfgtui.store.dataset import items, videos
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec

T = TypeVar("T")

_ON_GPU = torch.cuda.is_available()
_VIDEOS = 3
_BASELINE_VIDEOS = _VIDEOS if _ON_GPU else 1  # On a CPU the baseline takes minutes for a video.
_FRAMES = 8
_MAX_TOKENS = 48
_LONG_ANSWER_TOKENS = 32
_CLOSED_ANSWER_TOKENS = 4

# CFG-Bench's questions are 47% closed. Each video's closed questions come first.
_CLOSED_QUESTIONS = 7
_OPEN_QUESTIONS = 7
_QUESTION_GROUPS = {"closed": slice(_CLOSED_QUESTIONS), "open": slice(_CLOSED_QUESTIONS, None)}

# With the default instruction, so small a model ends most open answers within a few tokens.
_DEFAULT_INSTRUCTION = "Answer from what the video shows, in one to three sentences."
_LONG_INSTRUCTION = "Describe the whole video in detail, step by step, and then answer."


@dataclass(frozen=True)
class Timed(Generic[T]):
    """A function's return value, and the time that the call took."""

    value: T
    seconds: float


@dataclass(frozen=True)
class Batch:
    """The prompts about one video, and its decoded frames."""

    prompts: list[Prompt]
    frames: Frames


@dataclass(frozen=True)
class JobTime:
    """The time of a run in the engine."""

    seconds: float
    """From start to end, with loading the model, decoding the frames and storing the answers."""
    stored_seconds: float
    """The sum of the times that the engine stored with the answers."""


def timed(function: Callable[..., T], *arguments: object) -> Timed[T]:
    """Call a function and time it, including the GPU work that it leaves queued."""
    started_at = time.perf_counter()
    value = function(*arguments)
    if _ON_GPU:
        torch.cuda.synchronize()
    return Timed(value, time.perf_counter() - started_at)


def save_with_random_weights(name: str, folder: Path) -> None:
    """Save a model of the same shape, which takes the same time and needs no weights downloaded."""
    config = transformers.AutoConfig.from_pretrained(name)
    with torch.device("cuda" if _ON_GPU else "cpu"):
        model = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder)
    transformers.AutoProcessor.from_pretrained(name).save_pretrained(folder)


def make_project(folder: Path) -> Project:
    """Create a project in which a few of the sample's clips all have the same questions."""
    project = create_project(folder)
    template = prompts.load_template(project, "answer").source
    (folder / "prompts").mkdir()
    (folder / "prompts" / "answer.jinja").write_text(
        template.replace(_DEFAULT_INSTRUCTION, _LONG_INSTRUCTION)
    )
    clips = sorted((sample_data.FOLDER / "clips").glob("*.mp4"))[:_VIDEOS]
    import_videos(project, ImportVideosRequest(paths=clips))

    sample = json.loads((sample_data.FOLDER / "qa_pairs.json").read_text())
    closed_rows = [row for row in sample if row.get("options")][:_CLOSED_QUESTIONS]
    open_rows = [row for row in sample if not row.get("options")][:_OPEN_QUESTIONS]
    rows = [
        row | {"question_key": f"{video.name} {number}", "video_name": video.name}
        for video in videos.list_all(project.db)
        for number, row in enumerate(closed_rows + open_rows)
    ]
    (folder / "qa.json").write_text(json.dumps(rows))
    import_questions(project, ImportQuestionsRequest(paths=folder / "qa.json"))
    return project


def load_batches(project: Project) -> list[Batch]:
    """Render each video's prompts and decode its frames, as the engine would."""
    template = prompts.load_template(project, "answer")
    batches = []
    for video_id in videos.all_ids(project.db):
        video_prompts = [
            Prompt(render_question(template, question.content), _MAX_TOKENS)
            for question in items.questions_of(project.db, video_id)
        ]
        frames = sample_frames(open_file(project, video_id), None, _FRAMES, DEFAULT_MAX_PIXELS)
        batches.append(Batch(video_prompts, frames))
    return batches


def limit_closed_answers(batch: Batch) -> Batch:
    """Limit the closed answers to a few tokens, for a model that never ends one by itself."""
    closed_prompts = [
        replace(prompt, max_tokens=_CLOSED_ANSWER_TOKENS)
        for prompt in batch.prompts[:_CLOSED_QUESTIONS]
    ]
    return Batch(closed_prompts + batch.prompts[_CLOSED_QUESTIONS:], batch.frames)


def ask_together(model: Model, batch: Batch) -> list[Reply]:
    """Answer a batch on a shared prefix, and return the replies in the order of the prompts."""
    replies = dict(model.ask(batch.prompts, batch.frames))
    return [replies[number] for number in sorted(replies)]


def warm_up(model: Model, batches: list[Batch]) -> None:
    """Pay the costs of a first call: with all the batches on a GPU, or one prompt on a CPU."""
    if _ON_GPU:
        for batch in batches:
            ask_together(model, batch)
    else:
        ask_together(model, Batch(batches[0].prompts[:1], batches[0].frames))


def start_profiling() -> dict[str, float]:
    """Patch BatchedModel to time its forward passes, and return the running totals by stage."""
    seconds_by_stage = {"frames and prefix": 0.0, "questions": 0.0, "writing": 0.0}
    original_prefill = BatchedModel.prefill
    original_step = BatchedModel.step

    def timed_prefill(*arguments: object) -> None:
        seconds_by_stage["frames and prefix"] += timed(original_prefill, *arguments).seconds

    def timed_step(model: BatchedModel, chunks: list[Chunk]) -> torch.Tensor:
        logits = timed(original_step, model, chunks)
        # A question is read in one pass, but an answer is written one token at a time.
        stage = "questions" if any(len(chunk.tokens) > 1 for chunk in chunks) else "writing"
        seconds_by_stage[stage] += logits.seconds
        return logits.value

    BatchedModel.prefill = timed_prefill
    BatchedModel.step = timed_step
    return seconds_by_stage


def time_job(project: Project, model_name: str) -> JobTime:
    """Have the engine answer all the questions in this process, and time it."""
    request = RunRequest(name="run", model=model_name, frames=_FRAMES, max_tokens=_MAX_TOKENS)
    submission = submit(project, request, start_engine=False)
    seconds = timed(run_engine, project.folder, None).seconds
    assert poll(project, submission).done == _VIDEOS * (_CLOSED_QUESTIONS + _OPEN_QUESTIONS)
    return JobTime(seconds, stored_seconds=read_results(project, "run")["seconds"].sum())


def time_group(model: Model, batches: list[Batch], group: slice) -> float:
    """Return the seconds to answer only this group of each video's questions together."""
    return sum(
        timed(ask_together, model, Batch(batch.prompts[group], batch.frames)).seconds
        for batch in batches
    )


def time_baseline(spec: ModelSpec, batches: list[Batch]) -> list[list[Timed[str]]]:
    """Answer each prompt with its own `generate` call, and return the texts for each video.

    The frames are decoded already, which is in the baseline's favour.
    """
    model, chat = loading.load(spec)

    def generate(prompt: Prompt, frames: Frames) -> str:
        inputs = chat.encode(prompt.text, frames).to(model.device)
        output = model.generate(**inputs, max_new_tokens=prompt.max_tokens, do_sample=False)
        new_tokens = output[0, inputs["input_ids"].shape[1] :]
        return chat.tokenizer.decode(new_tokens, skip_special_tokens=True)

    if _ON_GPU:  # Warm up, as the shared prefix did.
        for prompt in batches[0].prompts:
            generate(prompt, batches[0].frames)
    return [
        [timed(generate, prompt, batch.frames) for prompt in batch.prompts] for batch in batches
    ]


def report_speedups(
    baseline: list[list[Timed[str]]], all_seconds: float, seconds_by_group: dict[str, float]
) -> None:
    """Print the seconds for a video with and without a shared prefix, by group of questions."""
    device = torch.cuda.get_device_name() if _ON_GPU else f"{torch.get_num_threads()} threads"
    print(f"{device}. Seconds a video: one by one, shared, ratio")

    def print_row(label: str, group: slice, shared_seconds: float) -> None:
        baseline_seconds = sum(text.seconds for texts in baseline for text in texts[group])
        print(
            f"{label:8} {baseline_seconds / len(baseline):7.2f} "
            f"{shared_seconds / len(baseline):7.2f} {baseline_seconds / shared_seconds:6.1f}"
        )

    print_row(f"all {_CLOSED_QUESTIONS + _OPEN_QUESTIONS}", slice(None), all_seconds)
    for label, group in _QUESTION_GROUPS.items():
        print_row(label, group, seconds_by_group[label])


def report_identical_texts(
    baseline: list[list[Timed[str]]], shared: list[Timed[list[Reply]]]
) -> None:
    """Print how many answers are the same with and without a shared prefix."""
    matches = [
        text.value == reply.text
        for texts, replies in zip(baseline, shared, strict=True)
        for text, reply in zip(texts, replies.value, strict=True)
    ]
    print(f"Identical text: {sum(matches)} of {len(matches)}")


def report_answer_lengths(shared: list[Timed[list[Reply]]]) -> None:
    """Print how many open answers were long, because short ones would flatter the speed-up."""
    lengths = [
        reply.usage.output_tokens
        for replies in shared
        for reply in replies.value[_QUESTION_GROUPS["open"]]
    ]
    long_answers = sum(length >= _LONG_ANSWER_TOKENS for length in lengths)
    print(f"Open answers of {_LONG_ANSWER_TOKENS} tokens or more: {long_answers} of {len(lengths)}")


def report_time_spent(
    model_seconds: float, seconds_by_stage: dict[str, float], job: JobTime
) -> None:
    """Print where the model's time goes, and how much the engine's job adds to it."""
    shares = (
        f"{stage} {seconds / model_seconds:.0%}" for stage, seconds in seconds_by_stage.items()
    )
    print("Batched path:", ", ".join(shares))
    print(
        f"The whole job on {_VIDEOS} videos, loading included: {job.seconds:.1f} s against "
        f"{model_seconds:.1f} s bare, a ratio of {job.seconds / model_seconds:.2f}. "
        f"Its answers' seconds add up to {job.stored_seconds:.1f}."
    )


def measure(project: Project, model_name: str, *, random_weights: bool) -> None:
    """Time the model alone, then in the engine's job, then against the baseline, and report."""
    spec = models.resolve_model(project, model_name)
    batches = load_batches(project)
    model = models.load_model(spec)
    warm_up(model, batches)

    running_totals = start_profiling()
    model_alone = [timed(ask_together, model, batch) for batch in batches]
    seconds_by_stage = dict(running_totals)  # A copy, as the later passes add to the totals.
    job = time_job(project, model_name)

    compared = batches[:_BASELINE_VIDEOS]
    shared = model_alone[:_BASELINE_VIDEOS]
    if random_weights:
        compared = [limit_closed_answers(batch) for batch in compared]
        shared = [timed(ask_together, model, batch) for batch in compared]
    seconds_by_group = {
        label: time_group(model, compared, group) for label, group in _QUESTION_GROUPS.items()
    }
    baseline = time_baseline(spec, compared)

    report_speedups(baseline, sum(replies.seconds for replies in shared), seconds_by_group)
    report_identical_texts(baseline, shared)
    report_answer_lengths(model_alone)
    report_time_spent(sum(replies.seconds for replies in model_alone), seconds_by_stage, job)


def main() -> None:
    """Measure the model that the command line names, in a temporary project."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default=LIVE_MODEL.removeprefix("hf:"), metavar="MODEL")
    parser.add_argument("--random-weights", action="store_true")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, make_project(Path(scratch)) as project:
        weights = arguments.name
        if arguments.random_weights:
            weights = Path(scratch, "model")
            save_with_random_weights(arguments.name, weights)
        measure(project, f"hf:{weights}", random_weights=arguments.random_weights)


if __name__ == "__main__":
    main()
