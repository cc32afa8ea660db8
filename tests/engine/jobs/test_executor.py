import threading

from cfgtui.engine import models, read_results
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import Reply
from cfgtui.engine.video import sampling


def test_each_video_is_decoded_once_and_the_next_while_the_model_works(
    project, server, cli, monkeypatch
):
    decoded, both = [], threading.Event()
    sample = sampling.sample_frames

    def counted(video, *arguments):
        decoded.append(video.path.name)
        if len(decoded) == 2:
            both.set()
        return sample(video, *arguments)

    class Waiting:
        def ask(self, prompts, frames):
            return enumerate([Reply(f"overlapped: {both.wait(30)}")] * len(prompts))

    monkeypatch.setattr(sampling, "sample_frames", counted)
    monkeypatch.setattr(models, "load_model", lambda *_: Waiting())
    cli("run", "a", *server.options, "--no-engine")
    run_engine(project.folder, None)
    assert sorted(decoded) == ["pour.mp4", "stack.mp4"]
    assert set(read_results(project, "a")["reply"]) == {"overlapped: True"}
