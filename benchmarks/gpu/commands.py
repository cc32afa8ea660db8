"""Time a command as a user gives it, and watch the GPU from outside meanwhile."""

import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import mean

import psutil

from cfgtui.engine.jobs.runtime import control
from cfgtui.store.folder.project import Project

_CFGTUI = [sys.executable, "-c", "from cfgtui.tui.commands import main; main()"]
_POLL_SECONDS = 0.05
_QUERY = ["--query-gpu=utilization.gpu,memory.used", "--format=csv,noheader,nounits", "-lms", "100"]


@dataclass(frozen=True)
class CommandTime:
    """What one command took."""

    loading_seconds: float
    """From its start until the model is loaded and compiled."""
    seconds: float
    """From then until the command returns."""
    busy_share: float | None
    """The part of those seconds in which a kernel ran on the GPU."""
    gpu_gb: float | None
    host_gb: float
    """The peak of the engine's own memory, without the files that it maps."""


@dataclass(frozen=True)
class _GpuSample:
    time: float
    busy_percent: int
    memory_mb: int


def time_command(project: Project, *arguments: object) -> CommandTime:
    """Run a command that starts the engine, and wait until both have ended."""
    log = control.log_path(project)
    log.unlink(missing_ok=True)
    engine, loaded_at, host_bytes = None, None, 0
    with _watch_gpu() as samples:
        started_at = time.monotonic()
        command = [*_CFGTUI, *map(str, arguments), "--json"]
        with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                time.sleep(_POLL_SECONDS)
                if not loaded_at and log.exists() and " Loaded " in log.read_text():
                    loaded_at = time.monotonic()
                with suppress(psutil.NoSuchProcess, IndexError):
                    engine = engine or psutil.Process(control.running_engines(project)[0].pid)
                    memory = engine.memory_info()
                    host_bytes = max(host_bytes, memory.rss - memory.shared)
        ended_at = time.monotonic()
    if process.returncode or not (loaded_at and engine):
        sys.exit(f"The command failed. Its log:\n{log.read_text()}")
    psutil.wait_procs([engine], timeout=60)  # It holds the GPU's memory until it is gone.
    working = [sample for sample in samples if loaded_at < sample.time < ended_at]
    return CommandTime(
        loading_seconds=loaded_at - started_at,
        seconds=ended_at - loaded_at,
        busy_share=mean(sample.busy_percent for sample in working) / 100 if working else None,
        gpu_gb=max(sample.memory_mb for sample in working) / 1024 if working else None,
        host_gb=host_bytes / 2**30,
    )


@contextmanager
def _watch_gpu() -> Iterator[list[_GpuSample]]:
    """Collect the driver's readings of the first GPU, if there is one."""
    samples: list[_GpuSample] = []
    if not shutil.which("nvidia-smi"):
        yield samples
        return
    with subprocess.Popen(["nvidia-smi", "--id=0", *_QUERY], stdout=subprocess.PIPE) as process:

        def read() -> None:
            for line in process.stdout:
                samples.append(_GpuSample(time.monotonic(), *map(int, line.split(b","))))

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield samples
        finally:
            process.terminate()
            reader.join()
