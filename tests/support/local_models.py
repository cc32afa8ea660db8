"""Shortcuts for loading a tiny model, asking it, and putting words in its mouth."""

from collections import defaultdict
from operator import itemgetter
from threading import Event

import numpy as np
from PIL import Image

from cfgtui.engine import models
from cfgtui.engine.models.local import sampler
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec


def spec_of(folder, **settings):
    return ModelSpec(backend="hf", id=str(folder), device="cpu", **settings)


def load(folder, **settings):
    return models.load_model(spec_of(folder, **settings))


def ask(model, prompts, frames=None):
    """The replies, in the order of their prompts."""
    return _in_order(model.ask(prompts, frames))


def ask_at_once(model, requests):
    """The replies to each pair of prompts and frames, which all reach the model before it runs."""
    all_asked = Event()
    model._model_thread.submit(all_asked.wait)
    replies = [model.ask(prompts, frames) for prompts, frames in requests]
    all_asked.set()
    return list(map(_in_order, replies))


def _in_order(numbered_replies):
    return [reply for _, reply in sorted(numbered_replies, key=itemgetter(0))]


def frames_at(times, seconds, seed=0, size=(64, 96)):
    """Frames of noise at these times, from a clip of this length."""
    pixels = np.random.default_rng(seed).integers(0, 256, (len(times), *size, 3), np.uint8)
    return Frames(tuple(map(Image.fromarray, pixels)), tuple(times), seconds)


def even_frames(count, seconds=30):
    """The frames that `--frames` gives."""
    return frames_at([(part + 0.5) * seconds / count for part in range(count)], seconds)


def script_replies(monkeypatch, tokenizer, reply_to):
    """Make models prefer the tokens of `reply_to(prompt)`, wherever a grammar allows them."""
    choose_tokens = sampler.choose_tokens

    def choose_scripted(samplers, logits):
        logits = logits.clone()
        for row, reply in zip(logits, samplers, strict=True):
            wanted = tokenizer(reply_to(reply.prompt), add_special_tokens=False)["input_ids"]
            for token in wanted[len(reply.output_ids) :][:1]:
                row[token] += 1000
        choose_tokens(samplers, logits)

    monkeypatch.setattr(sampler, "choose_tokens", choose_scripted)


class StepRecord:
    """What every local model's tokens are chosen from, from now on."""

    def __init__(self, monkeypatch):
        self.logits = defaultdict(list)
        """By the prompt's text."""
        self.batches = []
        """The texts of the prompts in each step."""
        choose_tokens = sampler.choose_tokens

        def record(samplers, logits):
            self.batches.append([reply.prompt.text for reply in samplers])
            for text, row in zip(self.batches[-1], logits, strict=True):
                self.logits[text].append(row.float().cpu().clone())
            choose_tokens(samplers, logits)

        monkeypatch.setattr(sampler, "choose_tokens", record)
