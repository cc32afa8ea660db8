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


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_process_tree(process):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def installed_program(program):
    return Path(sys.executable).with_name(program)


@contextmanager
def service(*command, **options):
    """Run a command, and kill it with all its children on leaving."""
    arguments = list(map(str, command))
    process = subprocess.Popen(
        arguments, stdin=subprocess.DEVNULL, start_new_session=True, **options
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            kill_process_tree(process)


@contextmanager
def transformers_serve(model):
    """Serve a model with `transformers serve`, and yield its base URL."""
    port = free_port()
    serve = [
        installed_program("transformers"),
        "serve",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    with service(*serve) as process:
        until(lambda: process.poll() is not None or is_listening(port))
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def loopback_network():
    """Make a network namespace with only loopback, and yield the command prefix that enters it."""
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("util-linux or iproute2 is not installed")
    script = "ip link set lo up && echo up && exec sleep infinity"
    user_options = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = ["unshare", *user_options, "--net", "sh", "-c", script]
    with service(*unshare, stdout=subprocess.PIPE) as owner:
        if not owner.stdout.readline():
            pytest.skip("this account may not make a network namespace")
        user_options = ["--user", "--preserve-credentials"] if user_options else []
        yield ["nsenter", f"--target={owner.pid}", *user_options, "--net"]
