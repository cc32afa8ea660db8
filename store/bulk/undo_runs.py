"""Take back a change that added, renamed, archived or restored runs."""

from cfgtui.store.database.connection import Database, Row
from cfgtui.store.dataset.changes import Change
from cfgtui.store.evaluation.gradings import IMPORTED_MARKER
from cfgtui.store.job_queue import jobs

_PERSON_WHO_MARKED = f"""WITH own AS (SELECT id FROM answers WHERE run_id = ?)
    SELECT author FROM judgments WHERE source = 'person' AND answer_id IN own
    UNION ALL SELECT person FROM blind_marks
        WHERE person <> '{IMPORTED_MARKER}' AND answer_id IN own
    UNION ALL SELECT person FROM preferences WHERE first_id IN own OR second_id IN own
    LIMIT 1"""


def undo(db: Database, change: Change) -> tuple[int, dict[str, str]]:
    """Put the change's runs back as they were, and count them.

    Also return why each of the others was left alone, by its name.
    """
    undone, left_alone = 0, {}
    for earlier in db.rows(
        """SELECT e.*, runs.name AS name_now,
            (SELECT max(change_id) FROM lasting_run_changes WHERE run_id = e.run_id) AS latest
        FROM lasting_run_changes e JOIN runs ON runs.id = e.run_id WHERE change_id = ?""",
        change.id,
    ):
        if reason := _reason_to_leave(db, earlier):
            left_alone[earlier["name_now"]] = reason
            continue
        undone += 1
        if earlier["name"] is None:
            sql = "UPDATE runs SET archived = 2, name = name || ? WHERE id = ?"
            db.execute(sql, f" (undone {change.id})", earlier["run_id"])
        else:
            sql = "UPDATE runs SET name = ?, system = ?, archived = ? WHERE id = ?"
            db.execute(sql, *(earlier[name] for name in ("name", "system", "archived", "run_id")))
    return undone, left_alone


def _reason_to_leave(db: Database, earlier: Row) -> str | None:
    run_id = earlier["run_id"]
    if earlier["latest"] != earlier["change_id"]:
        return f"change {earlier['latest']} has changed it since"
    if jobs.run_has_work_left(db, run_id):
        return "the engine has work left on it"
    if earlier["name"] is None and (person := db.value(_PERSON_WHO_MARKED, run_id)):
        return f"{person} has marked its answers"
    if db.row("SELECT 1 FROM runs WHERE name = ? AND id <> ?", earlier["name"], run_id):
        return f"another run is now named {earlier['name']}"
    return None
