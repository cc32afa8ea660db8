"""Random histories of bulk changes, undos and archiving, among people who go on working."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cfgtui import engine
from cfgtui.engine import BulkRequest, ItemFilter, UndoRequest, UserError
from cfgtui.engine.annotation import verification
from cfgtui.engine.annotation.balancing import balance
from cfgtui.store.authors import make_person
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.evaluation import stored_results
from cfgtui.store.review import verdicts
from cfgtui.store.review.verdicts import Decision, NewVerdict
from tests.support.projects import answer, item, judge

PEOPLE = st.sampled_from(["al", "bo", "cy"])
ITEM_IDS = range(1, 7)  # These are four questions and two captions.
FILTERS = st.sampled_from(
    [ItemFilter(), ItemFilter(video="pour"), ItemFilter(text="jug"), ItemFilter(state="draft")]
)
BULK_ACTIONS = {
    "relabel": lambda project, request, n: engine.bulk_set(project, request, [f"task=T{n}", "a=1"]),
    "rename a tag": lambda project, request, _: engine.bulk_set(
        project, request, rename_tags=["a=b"]
    ),
    "replace": lambda project, request, n: engine.bulk_replace(project, request, "t", f"t{n}"),
    "reject": lambda project, request, _: engine.bulk_reject(project, request, "ambiguous"),
    "archive": lambda project, request, _: engine.bulk_archive(project, request),
    "restore": lambda project, request, _: engine.bulk_restore(project, request),
}


class TeamMachine(RuleBasedStateMachine):
    """Remembers what each item was before each change, and who has worked on it since."""

    def __init__(self, project):
        super().__init__()
        self.project, self.db = project, project.db
        self.transaction = ExitStack()
        self.transaction.enter_context(self.db.write(commit=False))
        self.before_by_change = {}
        """For each change, what the items that it altered were before it."""
        self.worked_on_since = {}
        self.steps = 0

    def teardown(self):
        self.transaction.close()

    def snapshot(self):
        """Return all that a person has made of each item. A balance is not a part of that."""
        snapshot = {}
        for item_id in ITEM_IDS:
            current = items.get(self.db, item_id)
            archiving = (EventKind.ARCHIVED, EventKind.UNARCHIVED)
            kinds = [one.kind for one in events.of_item(self.db, item_id) if one.kind in archiving]
            snapshot[item_id] = (
                items.revisions(self.db, item_id)[-1].content,
                current.revision_id,
                current.author,
                verdicts.in_force(self.db, item_id),
                kinds[-1:] == [EventKind.ARCHIVED],
            )
        return snapshot

    def note_work(self, item_id):
        for item_ids in self.worked_on_since.values():
            item_ids.add(item_id)

    @rule(name=PEOPLE, item_id=st.sampled_from(ITEM_IDS), approves=st.sampled_from([1, 1, 1, 0]))
    def decide(self, name, item_id, approves):
        verdict = NewVerdict(name, Decision.APPROVE if approves else Decision.REJECT)
        with suppress(UserError):
            verification.decide(self.db, make_person(name), items.get(self.db, item_id), verdict)
            self.note_work(item_id)

    @rule(name=PEOPLE, item_id=st.sampled_from(ITEM_IDS))
    def edit(self, name, item_id):
        current = items.get(self.db, item_id)
        content = replace(current.content, text=f"{current.content.text} {name}")
        items.revise(self.db, item_id, content, make_person(name))
        self.note_work(item_id)

    @rule(name=PEOPLE, action=st.sampled_from(sorted(BULK_ACTIONS)), item_filter=FILTERS)
    def change_in_bulk(self, name, action, item_filter):
        before = self.snapshot()
        self.steps += 1
        project = replace(self.project, user=name)
        try:
            report = BULK_ACTIONS[action](project, BulkRequest(item_filter=item_filter), self.steps)
        except UserError:
            report = None
        after = self.snapshot()
        altered = {one: before[one] for one in ITEM_IDS if before[one] != after[one]}
        assert len(altered) == (report.items if report else 0)
        if action in ("relabel", "rename a tag", "archive", "restore"):
            assert all(before[one][1:4] == after[one][1:4] for one in ITEM_IDS)
        if altered:
            self.before_by_change[report.change] = altered
            self.worked_on_since[report.change] = set()

    @rule(seed=st.integers(0, 2), undone=st.booleans())
    def balance_options(self, seed, undone):
        before = item(self.project, "closed") if self.is_shown("closed") else None
        report = balance(self.project, seed, force=True)
        if report.change and undone:
            engine.undo(self.project, UndoRequest(change=report.change))
            assert item(self.project, "closed") == before

    @rule(restore=st.booleans(), kind=st.sampled_from(["videos", "runs"]))
    def archive_a_video_or_a_run(self, restore, kind):
        before = self.snapshot()
        if kind == "videos":
            engine.archive_videos(self.project, ["stack.mp4"], restore=restore)
            assert restore or not self.is_shown("other")
        else:
            engine.archive_runs(self.project, ["run"], restore=restore)
        assert self.snapshot() == before

    @precondition(lambda self: self.before_by_change)
    @rule(name=PEOPLE, data=st.data())
    def undo(self, name, data):
        change = data.draw(st.sampled_from(sorted(self.before_by_change, reverse=True)))
        expected = self.snapshot()
        altered = self.before_by_change[change]
        changed_later = {
            one for later, ids in self.before_by_change.items() if later > change for one in ids
        }
        free_ids = altered.keys() - self.worked_on_since[change] - changed_later
        report = engine.undo(replace(self.project, user=name), UndoRequest(change=change))
        assert (report.items, len(report.left_alone)) == (
            len(free_ids),
            len(altered) - len(free_ids),
        )
        assert self.snapshot() == expected | {one: altered.pop(one) for one in free_ids}
        if not altered:
            del self.before_by_change[change]

    def is_shown(self, key):
        return any(question.key == key for question in items.questions(self.db))

    @invariant()
    def stored_states_and_results_equal_their_views(self):
        assert items.count_inconsistent_states(self.db) == 0
        assert stored_results.count_inconsistent(self.db) == 0


def test_undo_takes_back_just_what_nobody_has_worked_on_since(project):
    for key in ("closed", "open", "other"):
        answer(project, "run", key)
    judge(project, "run", "open", correctness=8, detailedness=8)
    limits = settings(max_examples=60, stateful_step_count=20)
    run_state_machine_as_test(lambda: TeamMachine(project), settings=limits)
