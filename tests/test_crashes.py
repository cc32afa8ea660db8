"""Kills annotators and the engine at random moments, and checks that no finished work is lost.

For a longer test, run `pytest tests/test_crashes.py --kills 200 -s`.
"""

import json
import multiprocessing
import os
import random
import secrets
import signal
import time
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from cfgtui.engine import open_project
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.jobs.runtime import control
from cfgtui.store.authors import make_person
from cfgtui.store.dataset import items
from cfgtui.store.review.assignments import Queue
from tests.support.projects import add_videos
from tests.support.waiting import until

ANNOTATORS = 20
VIDEOS_PER_KILL = 20


class Visit(NamedTuple):
    """A period in which one annotator had a video claimed."""

    video_id: int
    start: float
    end: float
    person: str


def annotate_until_killed(folder, person, journal_path):
    """Edit and approve items, and log each action to the journal once it has been acknowledged."""
    journal = os.open(journal_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def log(event, *details):
        # A line is a single write, so that a kill cannot leave half of it.
        os.write(journal, f"{json.dumps([person, event, *details])}\n".encode())

    try:
        session = AnnotationSession(open_project(folder), make_person(person), Queue.ANNOTATE)
        session.start()
        while True:
            video_id = session.cursor.current.video_view.video.id
            visit_start = time.monotonic()
            text = secrets.token_hex(8)
            form = session.begin_edit()
            form = form.with_fields({**form.fields, "text": text})
            session.autosave(form)
            log("autosaved", text)
            time.sleep(random.random() / 5)
            session.save(form)
            log("saved", text)
            revision_id = session.cursor.current.item_view.item.revision_id
            log("visited", video_id, visit_start, time.monotonic())
            session.approve()
            log("approved", revision_id)
    except Exception as error:  # noqa: BLE001 - The test fails on any error in the journal.
        log("error", repr(error))


def read_journal(path):
    """Return the journal's entries by event, each as a tuple of the person and the details."""
    entries = defaultdict(list)
    for line in path.read_text().splitlines():
        person, event, *details = json.loads(line)
        entries[event].append((person, *details))
    return entries


def count_answers(db):
    return db.value("SELECT count(*) FROM answers")


def kill_and_restart_engine(project):
    """Return how many engine processes were killed."""
    killed = 0
    for engine in control.running_engines(project):
        with suppress(ProcessLookupError):
            os.kill(engine.pid, signal.SIGKILL)
            killed += 1
    until(lambda: not control.running_engines(project))
    control.start(project)
    return killed


def assert_no_work_was_lost(db, journal):
    revisions = {tuple(row) for row in db.rows("SELECT author, text FROM revisions")}
    assert set(journal["saved"]) <= revisions
    verdicts = {tuple(row) for row in db.rows("SELECT person, revision_id FROM verdicts")}
    assert set(journal["approved"]) <= verdicts
    # A person's last autosaved text was saved, or is still unsaved, or was replaced by a later
    # autosave that the kill kept out of the journal.
    people_with_unsaved_edits = {row[0] for row in db.rows("SELECT person FROM unsaved_edits")}
    last_autosave = dict(journal["autosaved"])
    for person, text in last_autosave.items():
        assert person in people_with_unsaved_edits or (person, text) in revisions


def assert_no_video_was_claimed_twice(journal):
    visits = sorted(
        Visit(video_id, start, end, person) for person, video_id, start, end in journal["visited"]
    )
    for earlier, later in pairwise(visits):
        if earlier.video_id == later.video_id:
            assert earlier.end <= later.start
            assert earlier.person == later.person


def test_no_acknowledged_work_is_lost_and_no_video_is_claimed_twice(
    project, server, cli, request, tmp_path
):
    kills = request.config.getoption("--kills")
    rng = random.Random(0)
    db = project.db
    add_videos(project, 400 + VIDEOS_PER_KILL * kills)
    journal_path = tmp_path / "journal"
    journal_path.touch()
    forkserver = multiprocessing.get_context("forkserver")
    forkserver.set_forkserver_preload([__name__])

    def start_annotator(number):
        arguments = (project.folder, f"p{number}", journal_path)
        process = forkserver.Process(target=annotate_until_killed, args=arguments)
        process.start()
        return process

    cli("run", "busy", *server.options, "--frames", 1, "--detach")
    until(lambda: count_answers(db) > 0)
    answers_before = count_answers(db)
    engine_kills = 0
    annotators = [start_annotator(number) for number in range(ANNOTATORS)]
    try:
        # The kills begin once the annotators and the engine are all writing.
        until(lambda: journal_path.read_text().count("approved") >= ANNOTATORS)
        until(lambda: count_answers(db) > answers_before)
        for kill in range(kills):
            time.sleep(rng.random() / 2)
            victim = rng.randrange(ANNOTATORS)
            annotators[victim].kill()
            annotators[victim].join()
            annotators[victim] = start_annotator(victim)
            if kill % 25 == 10:
                engine_kills += kill_and_restart_engine(project)
    finally:
        for process in annotators:
            process.kill()
            process.join()
    control.stop(project)

    journal = read_journal(journal_path)
    assert journal["error"] == []
    assert "locked" not in control.log_path(project).read_text()
    assert_no_work_was_lost(db, journal)
    assert_no_video_was_claimed_twice(journal)
    assert db.integrity_problems() == []
    assert items.count_inconsistent_states(db) == 0
    counts = {event: len(entries) for event, entries in journal.items()}
    answers = count_answers(db)
    print(f"{kills} kills of people, {engine_kills} of the engine, {answers} answers, {counts}")


def test_a_killed_engine_redoes_only_what_was_in_flight(project, server, cli, request):
    kills = request.config.getoption("--kills") // 4
    rng = random.Random(0)
    db = project.db
    add_videos(project, 4 * kills)
    cli("run", "a", *server.options, "--frames", 1, "--concurrency", 4, "--no-engine")
    # For each question, how many requests had been made when its answer was first seen stored.
    requests_when_stored = {}
    for _ in range(kills):
        answers_before = count_answers(db)
        # The server sends only a few replies, so that the engine is killed in the middle of a run.
        server.hold()
        control.start(project)
        server.release(rng.randint(2, 12))
        until(lambda before=answers_before: count_answers(db) > before)
        time.sleep(rng.random() / 50)
        os.kill(control.running_engines(project)[0].pid, signal.SIGKILL)
        until(lambda: not control.running_engines(project))
        server.release()
        request_count = len(server.requests)
        for (question,) in db.rows("SELECT question FROM results"):
            requests_when_stored.setdefault(question, request_count)
    # By chance a video may have been under way at three kills in a row, which fails it. So let the
    # engine settle that first, and then resume the run.
    control.start(project)
    until(lambda: not control.running_engines(project))
    cli("run", "a")

    total = len(items.questions(db))
    assert count_answers(db) == total
    assert db.value("SELECT count(DISTINCT question_key) FROM answers") == total
    for question, request_count in requests_when_stored.items():
        later_requests = server.requests[request_count:]
        assert not any(question in later.text for later in later_requests)
    assert db.integrity_problems() == []
    print(f"{kills} kills, {total} questions, {len(server.requests) - total} requests redone")
