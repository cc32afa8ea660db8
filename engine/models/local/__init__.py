"""A transformers model in this process, on CUDA when there is one and else on the CPU."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

import transformers

from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.models.local.loading import load_config
from cfgtui.engine.models.local.own_code import own_code_error
from cfgtui.engine.models.local.runner import ModelRunner
from cfgtui.engine.models.local.template_variables import template_variables
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.folder.settings import ModelSpec


class LocalModel:
    """A model that runs on a thread of its own, whichever threads ask it.

    Every thread that called torch would otherwise get its own pool of OpenMP threads.
    """

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._runner = self._thread.submit(ModelRunner, spec, halted).result()

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Yield each prompt's position with its reply, as soon as the model has written it."""
        replies: SimpleQueue[tuple[int, Reply] | None] = SimpleQueue()
        future = self._thread.submit(self._runner.run, prompts, frames, replies.put)
        future.add_done_callback(lambda _: replies.put(None))
        yield from iter(replies.get, None)
        future.result()  # raises the runner's error, if it had one


def load(spec: ModelSpec, halted: threading.Event) -> LocalModel:
    """Load the model, downloading it if need be."""
    transformers.logging.disable_progress_bar()
    with explain_load_errors(spec):
        return LocalModel(spec, halted)


def check(spec: ModelSpec) -> str:
    """Describe the model from its configuration, without loading its weights."""
    with explain_load_errors(spec):
        template_variables(spec)
        config = load_config(spec)
    return f"{spec.id} is a {config.model_type} model."


@contextmanager
def explain_load_errors(spec: ModelSpec) -> Iterator[None]:
    """Turn the errors of downloading or loading a model into a UserError."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if spec.trust_remote_code:  # A checkpoint's own code can raise anything.
            raise own_code_error(spec, error) from error
        if not isinstance(error, OSError | ValueError | RuntimeError | ImportError):
            raise
        if "trust_remote_code" in str(error):
            raise UserError(
                f"{spec.label} needs to run its own code. If you have read that code and trust "
                "it, give the command again with --trust-remote-code."
            ) from error
        raise UserError(
            f"{spec.label} could not be downloaded or loaded. Give the command again with the "
            "right name, or check the network and the device. "
            f"The cause: {shorten_error(error, 120)}"
        ) from error
