"""Work out a full audit in a child process, for a screen that must stay quick meanwhile.

A thread would compete with the screen for the interpreter, and could not be ended when the person
leaves. A process can be killed at any moment, since it only reads.
"""

import asyncio
import os
import pickle
import subprocess
import sys

from cfgtui.engine.analysis.audit_records import Audit
from cfgtui.engine.review.comparison import ComparisonRequest, full_audit
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import DATABASE_FILE, Project

_NICENESS = 5  # On a small machine, keys come before the audit.


async def audit_in_background(project: Project, request: ComparisonRequest) -> Audit:
    """Return `full_audit(project, request)`. Cancelling the task ends the work at once."""
    inputs = pickle.dumps((project.folder, project.settings, request))
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        output, error_output = await asyncio.to_thread(child.communicate, inputs)
    finally:
        child.kill()
    if child.returncode != 0:
        last_lines = error_output.decode(errors="replace").strip().splitlines()
        cause = last_lines[-1] if last_lines else "it was killed, perhaps for lack of memory"
        raise UserError(f"The audit failed ({cause}). Try `cfgtui audit --debug`.")
    outcome: Audit | UserError = pickle.loads(output)
    if isinstance(outcome, UserError):
        raise outcome
    return outcome


def _serve_one_audit() -> None:
    os.nice(_NICENESS)
    folder, settings, request = pickle.load(sys.stdin.buffer)
    db = Database(folder / DATABASE_FILE)
    outcome: Audit | UserError
    with Project(folder, settings, db, network_file_system=None, host_lock=None) as project:
        try:
            outcome = full_audit(project, request)
        except UserError as error:
            outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _serve_one_audit()
