"""The table `stored_results` must equal the view that defines it, whatever happens."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cfgtui.store.authors import Author, Source
from cfgtui.store.database.report_version import report_version
from cfgtui.store.dataset import events, items, option_orders, videos
from cfgtui.store.dataset.content import Caption, Question
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.staged_questions import NewQuestion, stage_questions
from cfgtui.store.evaluation import answers, judgments, replies, results, runs, stored_results
from cfgtui.store.evaluation.answers import Answer, Outcome, Usage
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.replies import Reading
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.evaluation.staged_runs import ImportedAnswer, stage_runs
from cfgtui.store.folder.project import sync_policy
from cfgtui.store.review import verdicts
from cfgtui.store.review.verdicts import Decision, NewVerdict
from tests.support.projects import FIRST, answer, item

KEYS = ["closed", "gated", "open", "other", "added later", "staged later"]
VIDEO_IDS = [1, 2]


class RandomChanges:
    """Each method whose name begins with `do_` makes one kind of change that may alter a result."""

    def __init__(self, project, seed):
        self.project = project
        self.db = project.db
        self.random = random.Random(seed)
        self.choose = self.random.choice
        runs.add(self.db, "engine", None, RunOrigin.ENGINE, {})

    def make_one(self):
        name = self.choose([name for name in dir(self) if name.startswith("do_")])
        getattr(self, name)()
        return name

    def run_id(self):
        return self.choose(runs.list_all(self.db)).id

    def question(self):
        return self.choose(items.questions(self.db))

    def any_item(self):
        return self.choose([*items.questions(self.db), *items.captions(self.db)])

    def judgment(self):
        return Judgment(
            gate_passed=self.choose([None, True, False]),
            correctness=self.choose([None, 3, 6, 9]),
            detailedness=5,
            failure=self.choose([None, None, None, "unusable"]),
        )

    def answer(self, key):
        question = items.find_question(self.db, key)
        basis = ""
        if question:
            fingerprint = videos.get(self.db, question.video_id).fingerprint
            basis = answers.answer_basis(question.content, fingerprint)
        mostly_answered = list(Outcome) + [Outcome.ANSWERED] * 6
        outcome = self.choose(mostly_answered)
        choice = self.choose(["My right hand.", "Both hands."])
        return Answer(key, outcome, basis, reply="A reply.", choice=choice, usage=Usage(tokens=7))

    def do_answer(self):
        run_id = self.run_id()
        for key in self.random.sample(KEYS, 3):
            answers.save(self.db, run_id, self.answer(key))

    def do_take_an_answer_back(self):
        answers.supersede(self.db, self.run_id(), self.choose(KEYS))

    def do_reparse(self):
        batch = replies.last_batch(self.db) + 1
        for stored in list(replies.of_run(self.db, self.run_id())):
            reading = Reading(Outcome.ANSWERED, self.choose(["A reply.", "Another."]), None)
            replies.replace_reading(self.db, stored, reading, batch)

    def do_judge_or_mark(self):
        author = self.choose([FIRST, Author(Source.MODEL, "one"), Author(Source.MODEL, "two")])
        for result in results.of_run(self.db, self.run_id()):
            judgments.add(self.db, result.answer_id, self.judgment(), author, result.judging_basis)

    def do_judge_any_answer_even_a_superseded_one(self):
        for (answer_id,) in self.db.rows("SELECT id FROM answers ORDER BY id LIMIT 2"):
            judgments.add(self.db, answer_id, self.judgment(), Author(Source.MODEL, "one"), "")

    def do_import_a_run(self):
        rows = [ImportedAnswer(self.answer(key), self.judgment(), "import", "", "") for key in KEYS]
        name = f"import {len(runs.list_all(self.db))}"
        with stage_runs(self.db, [rows]) as publish:
            publish(0, runs.add(self.db, name, None, RunOrigin.IMPORT, {}).id)

    def do_appoint_a_judge(self):
        runs.set_judge_of_record(self.db, self.run_id(), self.choose(["one", "two"]))

    def do_add_a_question(self):
        question = Question("FI", "What next?", "Nothing.")
        if items.find_question(self.db, "added later") is None:
            items.add_question(self.db, 2, "added later", question, FIRST)
        elif items.find_question(self.db, "staged later") is None:
            rows = [NewQuestion("staged later", "v", question)]
            with stage_questions(self.db, rows, FIRST) as staged:
                staged.publish({"v": 1}, verified=True)

    def do_edit_a_question(self):
        question = self.question()
        field = self.choose(["text", "answer", "task"])
        edited = replace(question.content, **{field: self.choose(["FI", "Both hands."])})
        items.revise(self.db, question.id, edited, FIRST)

    def do_edit_a_caption(self):
        caption = self.choose(items.captions(self.db))
        items.revise(self.db, caption.id, Caption(self.choose(["I pour.", "I spill."])), FIRST)

    def do_give_a_verdict(self):
        verdict = NewVerdict(self.choose(["first", "second"]), self.choose(list(Decision)))
        verdicts.add(self.db, self.any_item(), verdict)

    def do_filter_or_restore(self):
        kind = self.choose([EventKind.FILTERED, EventKind.RESTORED])
        events.record(self.db, self.question(), kind, FIRST)

    def do_reorder_options(self):
        question = items.find_question(self.db, "closed")
        options = tuple(self.random.sample(question.content.options, 3))
        reordered = replace(question.content, options=options)
        if reordered.position is not None:
            option_orders.save(self.db, question, reordered, seed=0)

    def do_change_a_video(self):
        video = videos.get(self.db, self.choose(VIDEO_IDS))
        change = self.choose(["name", "tags", "file"])
        if change == "name":
            videos.rename(self.db, video.id, f"x{video.name}")
        elif change == "tags":
            videos.add_tags(self.db, video.id, {"room": self.choose(["kitchen", "garden"])})
        else:
            replaced = replace(video, fingerprint=self.choose(["one", "two"]))
            videos.link_file(self.db, replaced, videos.frame_index(self.db, video.id))

    def do_hold_out(self):
        if self.random.random() < 0.5:
            runs.hold_out(self.db, self.run_id(), "read", keys=[self.choose(KEYS)])
        else:
            runs.hold_out(self.db, self.run_id(), "trained", video_ids=[self.choose(VIDEO_IDS)])

    def do_hold_nothing_out(self):
        runs.clear_held_out(self.db, self.run_id())

    def do_change_the_policy(self):
        changes = {"approvals": self.choose([1, 2]), "pass_mark": self.choose([3, 6, 8])}
        changed = replace(self.project, settings=self.project.settings.model_copy(update=changes))
        sync_policy(changed, self.choose(["one rubric", "one rubric", "another"]))


def rows_of(db, table):
    return [dict(row) for row in db.rows(f"SELECT * FROM {table} ORDER BY run_id, question_key")]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 2**32))
def test_the_table_equals_the_view_after_every_change(project, seed):
    db = project.db
    with db.write(commit=False):  # Each example starts from the same project.
        changes = RandomChanges(project, seed)
        stored = []
        for _ in range(60):
            before = stored
            version_before = report_version(db)
            change = changes.make_one()
            stored = rows_of(db, "stored_results")
            assert stored == rows_of(db, "results_to_store"), change
            assert stored == before or report_version(db) != version_before, change


def test_every_table_that_results_depend_on_has_a_trigger(project):
    tables_read = set()

    def note_reads(action, table, *_):
        if action == sqlite3.SQLITE_READ:
            tables_read.add(table)
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(project.db.path)) as connection:
        connection.set_authorizer(note_reads)
        connection.execute("SELECT * FROM results")
    schema = project.db.rows("SELECT type, name, tbl_name FROM sqlite_schema")
    tables = {name for kind, name, _ in schema if kind == "table"}
    watched = {table for _, name, table in schema if name.startswith("results_follow_")}
    # A revision never changes, and counts only once an item points to it.
    assert (tables_read & tables) - {"revisions"} == watched


def test_a_program_that_knows_nothing_of_the_table_still_keeps_it_right(project):
    answer(project, "a", "closed", choice="Both hands.")
    with closing(sqlite3.connect(project.db.path)) as connection, connection:
        connection.execute(
            "UPDATE answers SET choice = ?", [item(project, "closed").content.answer]
        )
    assert project.db.value("SELECT correct FROM stored_results") == 1


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE stored_results SET correct = 1",
        "DELETE FROM stored_results",
        "UPDATE stored_results SET answer_id = 99",
    ],
)
def test_a_stored_result_that_differs_from_its_history_is_counted(project, damage):
    answer(project, "a", "closed", choice="Both hands.")
    assert stored_results.count_inconsistent(project.db) == 0
    project.db.execute(damage)
    assert stored_results.count_inconsistent(project.db) == 1
