"""The background engine's entry point."""

import os
import sys
from pathlib import Path

from cfgtui.engine.jobs.runtime.process import run_engine

if __name__ == "__main__":
    os.nice(5)  # so that the app stays responsive on a small machine
    run_engine(Path(sys.argv[1]), sys.argv[2] or None)
    os._exit(0)  # a normal exit would wait for requests that a stop left in flight
