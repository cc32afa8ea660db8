"""The engine's local path against one `generate` a question. The goals are ratios of 10 and 1.15.

It runs on CUDA if there is one, and by default on the model that `make model` fetches.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import torch
import transformers

from cfgtui import sample_data
from cfgtui.engine import models, open_project, prompts, read_results
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.engine.jobs.planning.runs import plan_run
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local import loading
from cfgtui.engine.models.local.prefix import SharedPrefix
from cfgtui.engine.models.settings import DEFAULT_MAX_PIXELS
from cfgtui.engine.prompts.questions import render_question
from cfgtui.engine.services.demo import LIVE_MODEL
from cfgtui.engine.video import sampling
from cfgtui.engine.video.library import import_videos, open_file
from cfgtui.store.dataset import items, videos
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec

T = TypeVar("T")

_FRAMES = 8
_CLOSED = _OPEN = 7  # the benchmark's mix is 47% closed
_LEAST_OPEN_TOKENS = 32
_MAX_TOKENS = 48
_CLOSED_TOKENS = 4
_ON_GPU = torch.cuda.is_available()
_VIDEOS = 3
_COMPARED_VIDEOS = _VIDEOS if _ON_GPU else 1
# With the usual prompt, so small a model ends most open answers within a few tokens.
_AT_LENGTH = "Describe the whole video in detail, step by step, and then answer."


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    result = work()
    if _ON_GPU:
        torch.cuda.synchronize()
    return result, time.perf_counter() - started


def with_random_weights(name: str, folder: Path) -> str:
    """A model of the same shape, which costs the same time and needs no download of weights."""
    config = transformers.AutoConfig.from_pretrained(name)
    with torch.device("cuda" if _ON_GPU else "cpu"):
        model = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder)
    transformers.AutoProcessor.from_pretrained(name).save_pretrained(folder)
    return str(folder)


def make(folder: Path) -> Project:
    """Each of the sample's clips gets the same 14 of its questions."""
    sample = json.loads((sample_data.FOLDER / "qa_pairs.json").read_text())
    closed = [row for row in sample if row.get("options")][:_CLOSED]
    chosen = closed + [row for row in sample if not row.get("options")][:_OPEN]
    folders.create(folder)
    project = open_project(folder)
    usual = prompts.load_template(project, "answer").source
    (folder / "prompts").mkdir()
    briefly = "Answer from what the video shows, in one to three sentences."
    (folder / "prompts" / "answer.jinja").write_text(usual.replace(briefly, _AT_LENGTH))
    import_videos(project, sorted((sample_data.FOLDER / "clips").glob("*.mp4"))[:_VIDEOS])
    rows = [
        row | {"question_key": f"{video.name} {number}", "video_name": video.name}
        for video in videos.list_all(project.db)
        for number, row in enumerate(chosen)
    ]
    (folder / "qa.json").write_text(json.dumps(rows))
    import_questions(project, [folder / "qa.json"])
    return project


class OneByOne:
    """The baseline. Its frames are decoded already, which is in its favour."""

    def __init__(self, spec: ModelSpec) -> None:
        self._model, self._chat = loading.load(spec)

    def answer(self, prompt: Prompt, frames: sampling.Frames) -> str:
        inputs = self._chat.encode(prompt.text, frames).to(self._model.device)
        output = self._model.generate(**inputs, max_new_tokens=prompt.max_tokens, do_sample=False)
        written = output[0, inputs["input_ids"].shape[1] :]
        return self._chat.tokenizer.decode(written, skip_special_tokens=True)


def profiled() -> dict[str, float]:
    """From now on, add up the time of the shared path's forward passes."""
    spent = dict.fromkeys(["frames and prefix", "questions", "writing"], 0.0)
    begin, extend = SharedPrefix.__init__, SharedPrefix.extend

    def timed_begin(*arguments):
        spent["frames and prefix"] += timed(partial(begin, *arguments))[1]

    def timed_extend(prefix, tokens):
        logits, seconds = timed(partial(extend, prefix, tokens))
        spent["questions" if max(map(len, tokens.values())) > 1 else "writing"] += seconds
        return logits

    SharedPrefix.__init__, SharedPrefix.extend = timed_begin, timed_extend
    return spent


def main(name: str, *, random_weights: bool) -> None:
    with TemporaryDirectory() as scratch, make(Path(scratch)) as project:
        if random_weights:
            name = with_random_weights(name, Path(scratch, "model"))
        spec = models.resolve_model(project, f"hf:{name}")
        template, work = prompts.load_template(project, "answer"), []
        for video_id in videos.all_ids(project.db):
            asked = items.questions_of(project.db, video_id)
            frames = sampling.sample_frames(
                open_file(project, video_id), None, _FRAMES, DEFAULT_MAX_PIXELS
            )
            work.append(
                ([Prompt(render_question(template, q.content), _MAX_TOKENS) for q in asked], frames)
            )
        model = models.load_model(spec)

        def ask(some: Sequence[Prompt], frames: sampling.Frames) -> list:
            return [reply for _, reply in sorted(model.ask(some, frames), key=lambda r: r[0])]

        warming = work if _ON_GPU else [(work[0][0][:1], work[0][1])]
        for each in warming:
            ask(*each)
        spent = profiled()
        bare = [timed(partial(ask, *each)) for each in work]
        profile = dict(spent)

        plan_run(project, "run", spec, {"frames": _FRAMES, "max_tokens": _MAX_TOKENS})
        _, whole = timed(partial(run_engine, project.folder, None))
        assert control.my_progress(project)[0].done == len(work) * (_CLOSED + _OPEN)
        stored = read_results(project, "run")["seconds"].sum()

        parts = {"closed": slice(_CLOSED), "open": slice(_CLOSED, None)}
        compared, shared = work[:_COMPARED_VIDEOS], bare[:_COMPARED_VIDEOS]
        if random_weights:  # these never end an answer by themselves
            for asked, _ in compared:
                asked[:_CLOSED] = [replace(p, max_tokens=_CLOSED_TOKENS) for p in asked[:_CLOSED]]
            shared = [timed(partial(ask, *each)) for each in compared]
        ours = {"all 14": sum(seconds for _, seconds in shared)}
        for label, part in parts.items():
            apart = (partial(ask, asked[part], frames) for asked, frames in compared)
            ours[label] = sum(timed(each)[1] for each in apart)
        baseline = OneByOne(spec)
        if _ON_GPU:
            for prompt in compared[0][0]:
                baseline.answer(prompt, compared[0][1])
        theirs = [
            [timed(partial(baseline.answer, prompt, frames)) for prompt in asked]
            for asked, frames in compared
        ]

    device = torch.cuda.get_device_name() if _ON_GPU else f"{torch.get_num_threads()} threads"
    print(f"{device}. Seconds a video: one by one, shared, ratio")
    for label, part in {"all 14": slice(None), **parts}.items():
        slow = sum(seconds for video in theirs for _, seconds in video[part])
        figures = (slow / len(theirs), ours[label] / len(theirs), slow / ours[label])
        print("{:8} {:7.2f} {:7.2f} {:6.1f}".format(label, *figures))
    pairs = [
        (text, reply)
        for video, (replies, _) in zip(theirs, shared, strict=True)
        for (text, _), reply in zip(video, replies, strict=True)
    ]
    print(f"Identical text: {sum(text == reply.text for text, reply in pairs)} of {len(pairs)}")
    lengths = [r.usage.output_tokens for replies, _ in bare for r in replies[parts["open"]]]
    long = sum(length >= _LEAST_OPEN_TOKENS for length in lengths)
    print(f"Open answers of {_LEAST_OPEN_TOKENS} tokens or more: {long} of {len(lengths)}")
    model_time = sum(seconds for _, seconds in bare)
    print("Shared path:", ", ".join(f"{k} {v / model_time:.0%}" for k, v in profile.items()))
    print(
        f"The whole job on {len(work)} videos, loading included: {whole:.1f} s against "
        f"{model_time:.1f} s bare, a ratio of {whole / model_time:.2f}. "
        f"Its answers' seconds add up to {stored:.1f}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default=LIVE_MODEL.removeprefix("hf:"), metavar="MODEL")
    parser.add_argument("--random-weights", action="store_true")
    main(**vars(parser.parse_args()))
