"""Fork each test's engine from a process that has already imported the engine's code.

The imports take far longer than a test's jobs do. The engine is still a process of its own, with
the test's arguments, environment and umask. It decodes with PyAV, since decord's workers are slow
to start too. A test that is marked `spawned_engine` starts the engine as the product does, and so
does any command that a test runs in another process.
"""

import gc
import multiprocessing
import os
import runpy
import sys
from subprocess import DEVNULL
from types import SimpleNamespace

from cfgtui.engine.jobs.runtime import control

_PRELOADED = [
    "cfgtui.engine.jobs.runtime.process",
    "cfgtui.engine.models.served",
    "genai_prices.data",
    "jinja2.sandbox",
    "openai.resources",
    "pytest",  # multiprocessing has each child import the parent's main script.
]

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(_PRELOADED)


def fork_engines(monkeypatch):
    """Make `control.start` fork its engines until the end of the test."""
    monkeypatch.setattr(control, "subprocess", SimpleNamespace(Popen=_fork, DEVNULL=DEVNULL))


def _fork(command, *, stdout, **_options):
    umask = os.umask(0o022)
    os.umask(umask)
    arguments = (command[command.index("-m") + 1 :], dict(os.environ), umask, stdout.name)
    process = _context.Process(target=_run_module, args=arguments, daemon=True)
    process.start()
    return SimpleNamespace(pid=process.pid, wait=process.join)


def _run_module(arguments, environment, umask, log_path):
    gc.freeze()  # A collection would visit, and so copy, everything that was preloaded.
    sys.modules["decord"] = None
    os.setsid()
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    log = os.open(log_path, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__")
