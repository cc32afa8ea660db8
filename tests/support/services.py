"""Real servers on loopback, each in a process group that ends with its test."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.waiting import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_whole(process):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def installed(program):
    return Path(sys.executable).with_name(program)


@contextmanager
def service(*command, **options):
    words = list(map(str, command))
    process = subprocess.Popen(words, stdin=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.returncode is None:
            kill_whole(process)


@contextmanager
def transformers_serve(model):
    port = free_port()
    serve = [installed("transformers"), "serve", model, "--host", "127.0.0.1", "--port", port]
    with service(*serve) as process:
        until(lambda: process.poll() is not None or listens(port))
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def loopback_network():
    """The words that run a command in a new network namespace."""
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("util-linux or iproute2 is not installed")
    video_claim = "ip link set lo up && echo up && exec sleep infinity"
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    with service(
        "unshare", *user, "--net", "sh", "-c", video_claim, stdout=subprocess.PIPE
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("this account may not make a network namespace")
        user = ["--user", "--preserve-credentials"] if user else []
        yield ["nsenter", f"--target={holder.pid}", *user, "--net"]
