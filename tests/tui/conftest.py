import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

# These keep the browser from reaching anything but loopback.
CHROMIUM_OPTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def page():
    """A page in a headless Chromium."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_OPTIONS)
        yield browser.new_page(viewport={"width": 640, "height": 390})
        browser.close()


@pytest.fixture
def unread_keys():
    """Put b"keys" on this process's stdin, and yield a function that reads what is left of it."""
    original_stdin = os.dup(0)
    read_end, write_end = os.pipe()
    os.write(write_end, b"keys")
    os.close(write_end)
    os.dup2(read_end, 0)
    yield lambda: os.read(read_end, 100)
    os.dup2(original_stdin, 0)
    os.close(original_stdin)
    os.close(read_end)


@pytest.fixture
def install_stdin_reader(tmp_path, monkeypatch):
    """Return a function that replaces a program with one that reads all stdin, warns and fails."""

    def install(name):
        program = tmp_path / name
        program.write_text("#!/bin/sh\ncat > read\necho warning; echo warning >&2; exit 1")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return install
