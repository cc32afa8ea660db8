"""A transformers model in this process, on CUDA when there is one and else on the CPU."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

import transformers

from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.models.local.loading import weights_of
from cfgtui.engine.models.local.runner import Runner
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError, in_brief
from cfgtui.store.settings import ModelSpec


class LocalModel:
    """Keeps torch to one thread: each that used it would get OpenMP threads of its own."""

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._runner = self._thread.submit(Runner, spec, halted).result()

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        replies: SimpleQueue[tuple[int, Reply] | None] = SimpleQueue()
        asked = self._thread.submit(self._runner.run, prompts, frames, replies.put)
        asked.add_done_callback(lambda _: replies.put(None))
        yield from iter(replies.get, None)
        asked.result()


def load(spec: ModelSpec, halted: threading.Event) -> LocalModel:
    transformers.logging.disable_progress_bar()
    with explained(spec):
        return LocalModel(spec, halted)


def check(spec: ModelSpec) -> str:
    with explained(spec):
        config = transformers.AutoConfig.from_pretrained(weights_of(spec), trust_remote_code=False)
    return f"{spec.id} is a {config.model_type} model."


@contextmanager
def explained(spec: ModelSpec) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        raise UserError(
            f"{spec.label} could not be downloaded or loaded. Give the command again with the "
            f"right name, or check the network and the device. The cause: {in_brief(error, 120)}"
        ) from error
