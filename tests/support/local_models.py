"""Shortcuts for loading a tiny model, asking it, and putting words in its mouth."""

from operator import itemgetter

import numpy as np
from PIL import Image

from cfgtui.engine import models
from cfgtui.engine.models.local.sampler import Sampler
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec


def spec_of(folder, **settings):
    return ModelSpec(backend="hf", id=str(folder), device="cpu", **settings)


def load(folder, **settings):
    return models.load_model(spec_of(folder, **settings))


def ask(model, prompts, frames=None):
    """The replies, in the order of their prompts."""
    return [reply for _, reply in sorted(model.ask(prompts, frames), key=itemgetter(0))]


def frames_at(times, seconds, seed=0):
    """Frames of noise at these times, from a clip of this length."""
    pixels = np.random.default_rng(seed).integers(0, 256, (len(times), 64, 96, 3), np.uint8)
    return Frames(tuple(map(Image.fromarray, pixels)), tuple(times), seconds)


def even_frames(count, seconds=30):
    """The frames that `--frames` gives."""
    return frames_at([(part + 0.5) * seconds / count for part in range(count)], seconds)


def script_replies(monkeypatch, tokenizer, reply_to):
    """Make models prefer the tokens of `reply_to(prompt)`, wherever a grammar allows them."""
    choose = Sampler.choose

    def choose_scripted(sampler, logits):
        wanted = tokenizer(reply_to(sampler.prompt), add_special_tokens=False)["input_ids"]
        logits = logits.clone()
        for token in wanted[len(sampler.output_ids) :][:1]:
            logits[token] += 1000
        return choose(sampler, logits)

    monkeypatch.setattr(Sampler, "choose", choose_scripted)
