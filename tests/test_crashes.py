"""People annotate and the engine answers, and all of them are killed at random moments.

The long form is `pytest tests/test_crashes.py --kills 200 -s`.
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

from cfgtui.engine import open_project
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.jobs.runtime import control
from cfgtui.store.authors import make_person
from cfgtui.store.dataset import items
from cfgtui.store.review.assignments import Queue
from tests.support.projects import add_videos
from tests.support.waiting import until

PEOPLE = 20
VIDEOS_A_KILL = 20


def annotate(folder, name, journal):
    """Write down each thing that the desk acknowledges, with one write that a kill cannot tear."""
    file = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def note(*what):
        os.write(file, f"{json.dumps([name, *what])}\n".encode())

    try:
        session = AnnotationSession(open_project(folder), make_person(name), Queue.ANNOTATE)
        session.start()
        while True:
            video, arrived = session.cursor.current.video_view.video.id, time.monotonic()
            form = session.begin_edit()
            form = form.with_fields({**form.fields, "text": secrets.token_hex(8)})
            session.keep(form)
            note("kept", form.fields["text"], video)
            time.sleep(random.random() / 5)
            session.save(form)
            note("saved", form.fields["text"])
            revision = session.cursor.current.item_view.item.revision_id
            note("held", video, arrived, time.monotonic())
            session.approve()
            note("approved", revision)
    except Exception as error:  # noqa: BLE001
        note("error", repr(error))


def test_no_acknowledged_work_is_lost_and_no_video_is_held_twice(
    project, server, cli, request, tmp_path
):
    kills, chance = request.config.getoption("--kills"), random.Random(0)
    add_videos(project, 400 + VIDEOS_A_KILL * kills)
    journal, db = tmp_path / "journal", project.db
    journal.touch()
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])

    def start(number):
        child = processes.Process(target=annotate, args=(project.folder, f"p{number}", journal))
        child.start()
        return child

    def answers():
        return db.value("SELECT count(*) FROM answers")

    cli("run", "busy", *server.options, "--frames", 1, "--detach")
    until(answers)
    answers_before, engine_kills = answers(), 0
    people = [start(number) for number in range(PEOPLE)]
    try:
        until(lambda: journal.read_text().count("approved") >= PEOPLE)
        until(lambda: answers() > answers_before)
        for kill in range(kills):
            time.sleep(chance.random() / 2)
            victim = chance.randrange(PEOPLE)
            people[victim].kill()
            people[victim].join()
            people[victim] = start(victim)
            if kill % 25 == 10:
                for engine in control.running_engines(project):
                    with suppress(ProcessLookupError):
                        os.kill(engine.pid, signal.SIGKILL)
                        engine_kills += 1
                until(lambda: not control.running_engines(project))
                control.start(project)
    finally:
        for child in people:
            child.kill()
            child.join()
    control.stop(project)

    noted = defaultdict(list)
    for name, what, *details in map(json.loads, journal.read_text().splitlines()):
        noted[what].append((name, *details))
    assert noted["error"] == []
    assert "locked" not in control.log_path(project).read_text()

    revisions = {tuple(row) for row in db.rows("SELECT author, text FROM revisions")}
    assert set(noted["saved"]) <= revisions
    verdicts = {tuple(row) for row in db.rows("SELECT person, revision_id FROM verdicts")}
    assert set(noted["approved"]) <= verdicts
    # A person's last kept text was saved, or waits, or gave way to a later one that they typed.
    waiting = {row[0] for row in db.rows("SELECT person FROM unsaved_edits")}
    last_kept = {name: text for name, text, _ in noted["kept"]}
    assert all(name in waiting or (name, text) in revisions for name, text in last_kept.items())

    spells = sorted((video, begun, ended, name) for name, video, begun, ended in noted["held"])
    assert not [(a, b) for a, b in pairwise(spells) if a[0] == b[0] and b[1] < a[2]]
    assert len({(video, name) for video, _, _, name in spells}) == len({s[0] for s in spells})
    assert (db.integrity_problems(), items.count_inconsistent_states(db)) == ([], 0)
    counts = {what: len(each) for what, each in noted.items()}
    print(f"{kills} kills of people, {engine_kills} of the engine, {answers()} answers, {counts}")


def test_a_killed_engine_redoes_only_what_was_in_flight(project, server, cli, request):
    kills, chance, db = request.config.getoption("--kills") // 4, random.Random(0), project.db
    add_videos(project, 4 * kills)
    cli("run", "a", *server.options, "--frames", 1, "--concurrency", 4, "--no-engine")
    stored_at = {}
    for _ in range(kills):
        stored = db.value("SELECT count(*) FROM answers")
        server.video_claim()
        control.start(project)
        server.release(chance.randint(2, 12))
        until(lambda least=stored: db.value("SELECT count(*) FROM answers") > least)
        time.sleep(chance.random() / 50)
        os.kill(control.running_engines(project)[0].pid, signal.SIGKILL)
        until(lambda: not control.running_engines(project))
        server.release()
        asked = len(server.requests)
        for (question,) in db.rows("SELECT question FROM results"):
            stored_at.setdefault(question, asked)
    cli("run", "a")

    total = len(items.questions(db))
    assert (
        tuple(db.row("SELECT count(*), count(DISTINCT question_key) FROM answers")) == (total,) * 2
    )
    for question, asked in stored_at.items():
        assert not any(question in later.text for later in server.requests[asked:])
    assert db.integrity_problems() == []
    print(f"{kills} kills, {total} questions, {len(server.requests) - total} requests redone")
