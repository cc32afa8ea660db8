"""Check the verification rules against a reference model that shares no code with the store."""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cfgtui.engine import UserError
from cfgtui.engine.annotation import easy_questions, verification
from cfgtui.store.authors import Author, Source, make_person
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.pending_work import Need, WorkSearch
from cfgtui.store.review.verdicts import Decision, NewVerdict
from tests.support.projects import item

NAMES = ("al", "alan", "bo", "cy")  # One name is part of another on purpose.
PEOPLE = st.sampled_from(NAMES)
MODEL = Author(Source.MODEL, "al")


@dataclass
class ReferenceItem:
    """One item's history and state, as the rules define them."""

    revision: int = 0
    author: str | None = None
    verdicts: dict = field(default_factory=dict)
    """Each person's decision in force and its revision, in the order of the verdicts."""
    deciders: set = field(default_factory=set)
    """Everyone who has given a verdict on the current revision."""
    imported_verified: bool = False
    filtered: bool = False

    @property
    def approvers(self):
        return [name for name, (decision, _) in self.verdicts.items() if decision == "approve"]

    @property
    def objections(self):
        return {
            name: verdict for name, verdict in self.verdicts.items() if name not in self.approvers
        }

    @property
    def state(self):
        if self.filtered:
            return "filtered"
        if self.objections:
            all_reject = set(self.objections.values()) == {("reject", self.revision)}
            has_support = self.approvers or self.imported_verified
            return "rejected" if all_reject and not has_support else "disputed"
        if self.imported_verified or len(self.approvers) >= 2:
            return "verified"
        return "awaiting" if self.approvers else "draft"

    def add_verdict(self, name, decision):
        self.verdicts.pop(name, None)
        self.verdicts[name] = (decision, self.revision)
        self.deciders.add(name)

    def is_party_to_dispute(self, name):
        """The parties are the author, the objectors, and those who approved before any objection.

        If nobody approved that early, the first to approve later is one.
        """
        if name == self.author or name in self.objections:
            return True
        names = list(self.verdicts)
        first_objection = min(names.index(objector) for objector in self.objections)
        earlier_approvers = names[:first_objection]
        return name in (earlier_approvers or self.approvers[:1])


class VerificationMachine(RuleBasedStateMachine):
    """Applies random actions to both a real item and the reference, and compares them."""

    def __init__(self, project):
        super().__init__()
        self.project = project
        self.db = project.db
        self.reference = ReferenceItem()
        self.last_undo = None
        self.previous_reference = None
        # Each example runs in a transaction that is rolled back, so all start from the same item.
        self.transaction = ExitStack()
        self.transaction.enter_context(self.db.write(commit=False))

    def teardown(self):
        self.transaction.close()

    @property
    def item(self):
        return item(self.project, "open")

    def run_undoable(self, action):
        self.previous_reference = deepcopy(self.reference)
        self.last_undo = action()

    # Approval is drawn more often, so that enough items get verified.
    @rule(name=PEOPLE, decision=st.sampled_from([Decision.APPROVE] * 2 + list(Decision)))
    def decide(self, name, decision):
        reference = self.reference
        verdict = NewVerdict(name, decision, "why")
        action = partial(verification.decide, self.db, make_person(name), self.item, verdict)
        if decision == "approve" and (name in reference.approvers or reference.filtered):
            with pytest.raises(UserError):
                action()
            return
        self.run_undoable(action)
        reference.add_verdict(name, decision)

    @precondition(lambda self: self.reference.objections)
    @rule(name=PEOPLE, decision=st.sampled_from([Decision.APPROVE, Decision.REJECT]))
    def settle(self, name, decision):
        reference = self.reference
        person = make_person(name)
        action = partial(verification.settle, self.db, person, self.item, decision, "why")
        if reference.state != "disputed" or reference.is_party_to_dispute(name):
            with pytest.raises(UserError):
                action()
            return
        self.run_undoable(action)
        reference.verdicts = {
            decider: verdict
            for decider, verdict in reference.verdicts.items()
            if verdict == (decision, reference.revision)
        }
        if decision != "approve":
            reference.imported_verified = False
        reference.add_verdict(name, decision)
        assert reference.state != "disputed"

    @precondition(lambda self: self.last_undo)
    @rule()
    def undo(self):
        self.last_undo.revert()
        self.reference = self.previous_reference
        self.last_undo = None

    @rule(name=st.none() | PEOPLE)
    def edit(self, name):
        current = self.item
        content = replace(current.content, text=f"{current.content.text}?")
        items.revise(self.db, current.id, content, make_person(name) if name else MODEL)
        self.reference = ReferenceItem(
            revision=self.reference.revision + 1, author=name, verdicts=self.reference.objections
        )
        self.last_undo = None

    @precondition(lambda self: self.reference.state == "draft")
    @rule(event=st.sampled_from([EventKind.FILTERED, EventKind.IMPORTED_VERIFIED]))
    def filter_out_or_import_as_verified(self, event):
        events.record(self.db, self.item, event, MODEL)
        self.reference.filtered = event is EventKind.FILTERED
        self.reference.imported_verified = event is EventKind.IMPORTED_VERIFIED
        self.last_undo = None

    @precondition(lambda self: self.reference.filtered)
    @rule(name=PEOPLE)
    def restore(self, name):
        self.run_undoable(partial(easy_questions.restore, self.db, make_person(name), self.item))
        self.reference.filtered = False

    @invariant()
    def the_state_matches_the_reference(self):
        assert self.item.state == self.reference.state
        assert items.count_inconsistent_states(self.db) == 0

    @invariant()
    def the_item_waits_for_exactly_those_who_have_not_decided(self):
        current = self.item
        needs = (Need.FIRST_VERDICT, Need.FURTHER_VERDICT, Need.OPINION)
        unfinished = self.reference.state in ("draft", "awaiting", "disputed")
        for name in NAMES:
            waiting_ids = WorkSearch(self.db, name, Queue.VERIFY).items_in(needs, current.video_id)
            should_wait = unfinished and name not in self.reference.deciders
            assert (current.id in waiting_ids) == should_wait


def test_any_history_gives_the_state_that_the_rules_define(project):
    limits = settings(max_examples=80, stateful_step_count=25)
    run_state_machine_as_test(lambda: VerificationMachine(project), settings=limits)
