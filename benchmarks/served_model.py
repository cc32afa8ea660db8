"""The engine against a server with a fixed delay: its rate, and its memory over 1,000 videos.

The goals are 90% of the ideal rate at a concurrency of 64, and memory that stays flat.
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
from cfgtui.engine.jobs.planning.runs import plan_run
from cfgtui.engine.jobs.runtime import control
from cfgtui.store.folder.settings import ModelSpec

_CONCURRENCY = 64
_FRAMES = 8
_REPLY = json.dumps({"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]}).encode()
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


@dataclass
class Server:
    """It parses no request, so that it leaves the cores to the engine."""

    delay: float
    replied: list[float] = field(default_factory=list)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                await asyncio.sleep(self.delay)
                writer.write(_HEAD % len(_REPLY) + _REPLY)
                self.replied.append(time.monotonic())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


async def run(videos: int, questions: int, delay: float) -> tuple[float, list[tuple[int, float]]]:
    """The share of the ideal rate, and the engine's megabytes by the number of replies."""
    server, memory = Server(delay), []
    listening = await asyncio.start_server(server.serve, "127.0.0.1", 0, limit=2**22)
    url = f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}/v1"
    spec = ModelSpec(backend="openai", id="fixed", base_url=url, concurrency=_CONCURRENCY)
    with TemporaryDirectory() as scratch:
        projects.make(Path(scratch), videos, questions)
        with open_project(scratch) as project:
            plan_run(project, "run", spec, {"frames": _FRAMES})
            control.start(project)
            engine = psutil.Process(control.my_engines(project)[0].pid)
            while len(server.replied) < questions and control.my_engines(project):
                memory.append((len(server.replied), engine.memory_info().rss / 2**20))
                await asyncio.sleep(0.5)
            control.stop(project)
            assert control.my_progress(project)[0].done == questions
    listening.close()
    return questions * delay / _CONCURRENCY / (
        server.replied[-1] - server.replied[0] + delay
    ), memory


def main() -> None:
    for videos, delay in ((300, 2.0), (400, 1.0)):
        share, _ = asyncio.run(run(videos, 14 * videos, delay))
        print(f"Replies of {delay:g} s: {share:.1%} of the ideal {_CONCURRENCY / delay:g} a second")
    _, memory = asyncio.run(run(1000, 4000, 0))
    early, late = (
        median(mb for replies, mb in memory if start <= replies / 4 < start + 100)
        for start in (100, 900)
    )
    print(f"Videos 100 to 200: {early:.0f} MB. 900 to 1,000: {late:.0f} MB, {late / early:.2f}×")


if __name__ == "__main__":
    main()
