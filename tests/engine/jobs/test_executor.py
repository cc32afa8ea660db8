import threading

import pytest

from cfgtui.engine import models, read_results
from cfgtui.engine.jobs.runtime.executor import LocalExecutor
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import ExecutionMode, Reply
from cfgtui.engine.video import sampling
from cfgtui.store.folder.settings import ModelSpec


def test_each_video_is_decoded_once_and_the_next_while_the_model_works(
    project, server, cli, monkeypatch
):
    decoded = []
    both_decoded = threading.Event()
    sample = sampling.sample_frames

    def record_and_sample(video, *arguments):
        decoded.append(video.path.name)
        if len(decoded) == 2:
            both_decoded.set()
        return sample(video, *arguments)

    class WaitingModel:
        def ask(self, prompts, frames):
            # The second video waits for the first reply, which shows that the frames fit.
            yield 0, Reply("first", path=ExecutionMode.PLAIN)
            for position in range(1, len(prompts)):
                yield position, Reply(f"overlapped: {both_decoded.wait(30)}")

    monkeypatch.setattr(sampling, "sample_frames", record_and_sample)
    monkeypatch.setattr(models, "load_model", lambda *_: WaitingModel())
    cli("run", "a", *server.options, "--no-engine")
    run_engine(project.folder, None)
    assert sorted(decoded) == ["pour.mp4", "stack.mp4"]
    assert set(read_results(project, "a")["reply"]) == {"first", "overlapped: True"}


@pytest.mark.parametrize(
    ("backend", "remaining", "has_room"),
    [
        ("hf", [100], True),
        ("hf", [1, 1], False),
        ("openai", [100], True),
        ("openai", [2, 2, 3], True),
        ("openai", [4, 4], False),
    ],
)
def test_an_executor_takes_jobs_up_to_its_back_ends_capacity(backend, remaining, has_room):
    spec = ModelSpec(backend=backend, id="any", base_url="http://127.0.0.1:1/v1", concurrency=4)
    assert LocalExecutor(spec).has_room(remaining) is has_room
