"""Lets a test wait for a condition instead of sleeping for a fixed time."""

import time

TIMEOUT_SECONDS = 90
"""The default timeout in seconds. It is long, so that a busy machine does not fail a test."""


def until(condition, timeout=TIMEOUT_SECONDS, explain=lambda: ""):
    """Poll `condition` until its value is true, and return that value.

    On a timeout, the test fails with the text that `explain` returns.
    """
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"The condition was not met in time.\n{explain()}"
        time.sleep(0.02)
    return value
