"""Measure the engine's request rate and memory, against a server that replies after a fixed delay.

The goals are 90% of the ideal rate at a concurrency of 64, and flat memory over 1,000 videos.
"""

import asyncio
import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import projects
from cfgtui.engine import open_project
from cfgtui.engine.services import engine_control
from cfgtui.engine.services.requests import RunRequest
from cfgtui.engine.services.submission import poll, submit
from cfgtui.store.folder.project import Project

_CONCURRENCY = 64
_FRAMES = 8
_BODY = json.dumps({"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]}).encode()
_HEADERS = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
_RESPONSE = _HEADERS % len(_BODY) + _BODY


@dataclass
class FixedDelayServer:
    """A chat completions server that always gives the same reply, after the same delay.

    It does not parse the body of a request, so that it leaves the cores to the engine.
    """

    delay_seconds: float
    reply_times: list[float] = field(default_factory=list)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer the requests on one connection, until the client or the benchmark ends it."""
        try:
            while True:
                headers = (await reader.readuntil(b"\r\n\r\n")).lower()
                content_length = int(headers.split(b"content-length:")[1].split()[0])
                await reader.readexactly(content_length)
                await asyncio.sleep(self.delay_seconds)
                writer.write(_RESPONSE)
                self.reply_times.append(time.monotonic())
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            writer.close()


@dataclass(frozen=True)
class Measurement:
    """The speed and the memory of one run."""

    share_of_ideal_rate: float
    """The ideal is for `_CONCURRENCY` requests to be at the server at all times."""
    memory_samples: list[tuple[int, float]]
    """The number of replies so far and the engine's megabytes, twice a second."""

    def median_mb(self, first_reply: int, end_reply: int) -> float:
        """Return the engine's median memory while the number of replies was in this range."""
        return median(
            mb for replies, mb in self.memory_samples if first_reply <= replies < end_reply
        )


async def watch_memory(
    project: Project, server: FixedDelayServer, questions: int
) -> list[tuple[int, float]]:
    """Sample the engine's memory until the server has answered all questions."""
    engine = psutil.Process(engine_control.my_engines(project)[0].pid)
    samples = []
    while len(server.reply_times) < questions and engine_control.my_engines(project):
        samples.append((len(server.reply_times), engine.memory_info().rss / 2**20))
        await asyncio.sleep(0.5)
    return samples


async def measure(videos: int, questions: int, delay_seconds: float) -> Measurement:
    """Have the background engine answer a synthetic project's questions through the server."""
    server = FixedDelayServer(delay_seconds)
    listener = await asyncio.start_server(server.serve, "127.0.0.1", 0, limit=2**22)
    port = listener.sockets[0].getsockname()[1]
    request = RunRequest(
        name="run",
        model="openai:fixed",
        base_url=f"http://127.0.0.1:{port}/v1",
        concurrency=_CONCURRENCY,
        frames=_FRAMES,
    )
    with TemporaryDirectory() as scratch:
        projects.make(Path(scratch), videos, questions)
        with open_project(scratch) as project:
            submission = submit(project, request)
            memory_samples = await watch_memory(project, server, questions)
            engine_control.stop(project)
            assert poll(project, submission).done == questions
    listener.close()

    ideal_seconds = questions * delay_seconds / _CONCURRENCY
    first_request_at = server.reply_times[0] - delay_seconds
    actual_seconds = server.reply_times[-1] - first_request_at
    return Measurement(ideal_seconds / actual_seconds, memory_samples)


def report_rate(videos: int, delay_seconds: float) -> None:
    """Print the share of the ideal rate, with CFG-Bench's 14 questions for each video."""
    measurement = asyncio.run(measure(videos, 14 * videos, delay_seconds))
    print(
        f"Replies of {delay_seconds:g} s: {measurement.share_of_ideal_rate:.1%} "
        f"of the ideal {_CONCURRENCY / delay_seconds:g} a second"
    )


def report_memory() -> None:
    """Print the engine's memory early and late in a run over 1,000 videos."""
    per_video = 4
    measurement = asyncio.run(measure(1000, 1000 * per_video, delay_seconds=0))
    early = measurement.median_mb(100 * per_video, 200 * per_video)
    late = measurement.median_mb(900 * per_video, 1000 * per_video)
    print(f"Videos 100 to 200: {early:.0f} MB. 900 to 1,000: {late:.0f} MB, {late / early:.2f}×")


def main() -> None:
    """Measure the rate at two delays, and then the memory."""
    report_rate(videos=300, delay_seconds=2.0)
    report_rate(videos=400, delay_seconds=1.0)
    report_memory()


if __name__ == "__main__":
    main()
