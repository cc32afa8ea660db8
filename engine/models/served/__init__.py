"""A model behind an OpenAI-compatible endpoint."""

import threading

from cfgtui.engine.models.served.client import ServedModel
from cfgtui.store.folder.settings import ModelSpec


def load(spec: ModelSpec, halted: threading.Event) -> ServedModel:
    """Make a client for the model, without sending anything yet."""
    return ServedModel(spec, halted)


def check(spec: ModelSpec) -> str:
    """Confirm that the model's server offers it."""
    return ServedModel(spec, threading.Event()).check()
