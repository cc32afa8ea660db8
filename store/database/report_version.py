"""Notice cheaply that the project has changed in a way that reports show."""

from cfgtui.store.database.connection import Database


def report_version(db: Database) -> tuple[object, ...]:
    """Return a cheap token that changes whenever a report may change, but not as someone types."""
    (row,) = db.rows(
        """SELECT (SELECT group_concat(name || ' ' || results_version) FROM runs),
            (SELECT count(*) FROM held_out),
            (SELECT max(id) FROM preferences),
            (SELECT max(id) FROM blind_marks),
            (SELECT max(id) FROM failure_labels),
            (SELECT max(id) FROM revisions),
            (SELECT max(id) FROM verdicts),
            (SELECT max(id) FROM events),
            (SELECT max(id) FROM changes),
            (SELECT count(*) || ' ' || count(path) FROM videos),
            (SELECT group_concat(video_id || queue || person) FROM assignments),
            (SELECT group_concat(DISTINCT run_id) FROM jobs WHERE state IN ('queued', 'running')),
            * FROM policy"""
    )
    return tuple(row)
