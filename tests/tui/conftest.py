import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    nowhere_else = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, nowhere_else])
        yield browser.new_page(viewport={"width": 640, "height": 390})
        browser.close()


@pytest.fixture
def unread_keys():
    """Put keys on this process's input, and give a way to read those that are left."""
    before, (reading, writing) = os.dup(0), os.pipe()
    os.write(writing, b"keys")
    os.close(writing)
    os.dup2(reading, 0)
    yield lambda: os.read(reading, 100)
    os.dup2(before, 0)
    os.close(before)
    os.close(reading)


@pytest.fixture
def greedy(tmp_path, monkeypatch):
    """Stand in for a program with one that reads all its input, warns, and fails."""

    def install(name):
        (tmp_path / name).write_text(
            "#!/bin/sh\ncat > read\necho warning; echo warning >&2; exit 1"
        )
        (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return install
