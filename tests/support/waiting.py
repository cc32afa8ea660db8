"""Wait for a condition, never for a clock."""

import time

PATIENCE = 90


def until(condition, patience=PATIENCE, explain=lambda: ""):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, f"It never came to pass.\n{explain()}"
        time.sleep(0.02)
    return found
