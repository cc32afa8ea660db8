"""Turn a folder of tests/formats back into the project that it was saved from."""

import os
import pwd
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from cfgtui import sample_data

FORMATS = Path(__file__).parents[1] / "formats"
IN_PROGRESS = FORMATS / "1-in-progress"

SAVED_ACCOUNT = "lab"
SAVED_URL = "http://127.0.0.1:8000/v1"


def with_current_account(text):
    """Put the current Unix account into SQL or JSON text, as an engine runs only its own jobs."""
    try:
        account = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        account = f"uid{os.getuid()}"
    for quote in "'\"":
        text = text.replace(f"{quote}{SAVED_ACCOUNT}{quote}", f"{quote}{account}{quote}")
    return text


def restore(saved, folder, server):
    """Write the project and its releases in their saved format, pointed at the test's server."""
    shutil.copytree(saved, folder)
    for settings in folder.rglob("cfgtui.toml"):
        settings.write_text(settings.read_text().replace(SAVED_URL, server.url))
    for dump in folder.rglob("project.sql"):
        with closing(sqlite3.connect(dump.with_name("cfgtui.db"))) as db:
            db.executescript(with_current_account(dump.read_text()).replace(SAVED_URL, server.url))
    shutil.copytree(sample_data.FOLDER / "clips", folder / "videos")
    return folder


def query(folder, sql):
    """Run one statement on a project's database with plain sqlite3, and return its rows."""
    with closing(sqlite3.connect(folder / "cfgtui.db")) as db, db:
        return db.execute(sql).fetchall()
