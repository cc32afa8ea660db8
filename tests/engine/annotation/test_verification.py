"""The verification rules, against a plain model of them that shares no code with the store."""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field, replace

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

NAMES = ("al", "alan", "bo", "cy")  # one name is part of another on purpose
PEOPLE = st.sampled_from(NAMES)
MODEL = Author(Source.MODEL, "al")


@dataclass
class Rules:
    revision: int = 0
    author: str | None = None
    said: dict = field(default_factory=dict)
    """Each person's verdict in force, with its revision, in the order given."""
    decided: set = field(default_factory=set)
    vouched: bool = False
    filtered: bool = False

    @property
    def approvers(self):
        return [name for name, (decision, _) in self.said.items() if decision == "approve"]

    @property
    def objections(self):
        return [said for said in self.said.values() if said[0] != "approve"]

    @property
    def state(self):
        if self.filtered:
            return "filtered"
        if self.objections:
            plain = set(self.objections) == {("reject", self.revision)}
            return "rejected" if plain and not (self.approvers or self.vouched) else "disputed"
        if self.vouched or len(self.approvers) >= 2:
            return "verified"
        return "awaiting" if self.approvers else "draft"

    def say(self, name, decision):
        self.said.pop(name, None)
        self.said[name] = (decision, self.revision)
        self.decided.add(name)

    def is_a_side(self, name):
        order = list(self.said)
        began = min(order.index(each) for each in order if each not in self.approvers)
        opposed = [each for each in self.approvers if order.index(each) < began]
        objects = name in self.said and name not in self.approvers
        return objects or name == self.author or name in (opposed or self.approvers[:1])


class Verification(RuleBasedStateMachine):
    def __init__(self, project):
        super().__init__()
        self.project, self.db, self.rules, self.last = project, project.db, Rules(), None
        self.scratch = ExitStack()
        self.scratch.enter_context(self.db.write(commit=False))

    def teardown(self):
        self.scratch.close()

    @property
    def item(self):
        return item(self.project, "open")

    def attempt(self, allowed, action):
        if allowed:
            self.last = (deepcopy(self.rules), action())
        else:
            with pytest.raises(UserError):
                action()
        return allowed

    @rule(name=PEOPLE, decision=st.sampled_from([Decision.APPROVE] * 2 + list(Decision)))
    def decide(self, name, decision):
        rules, verdict = self.rules, NewVerdict(name, decision, "why")
        refused = decision == "approve" and (name in rules.approvers or rules.filtered)
        if self.attempt(
            not refused, lambda: verification.decide(self.db, make_person(name), self.item, verdict)
        ):
            rules.say(name, decision)

    @precondition(lambda self: self.rules.objections)
    @rule(name=PEOPLE, decision=st.sampled_from([Decision.APPROVE, Decision.REJECT]))
    def settle(self, name, decision):
        rules = self.rules
        allowed = rules.state == "disputed" and not rules.is_a_side(name)
        if self.attempt(
            allowed,
            lambda: verification.settle(self.db, make_person(name), self.item, decision, "why"),
        ):
            kept = (decision, rules.revision)
            rules.said = {each: said for each, said in rules.said.items() if said == kept}
            rules.vouched &= decision == "approve"
            rules.say(name, decision)
            assert rules.state != "disputed"

    @precondition(lambda self: self.last)
    @rule()
    def undo(self):
        (self.rules, undo), self.last = self.last, None
        undo.revert()

    @rule(name=st.none() | PEOPLE)
    def edit(self, name):
        now, rules = self.item, self.rules
        changed = replace(now.content, text=f"{now.content.text}?")
        items.revise(self.db, now.id, changed, make_person(name) if name else MODEL)
        objections = {each: said for each, said in rules.said.items() if said[0] != "approve"}
        self.rules, self.last = Rules(rules.revision + 1, name, objections), None

    @precondition(lambda self: self.rules.state == "draft")
    @rule(event=st.sampled_from([EventKind.FILTERED, EventKind.IMPORTED_VERIFIED]))
    def filter_or_vouch(self, event):
        events.record(self.db, self.item, event, MODEL)
        self.rules.filtered, self.rules.vouched = event == "filtered", event != "filtered"
        self.last = None

    @precondition(lambda self: self.rules.filtered)
    @rule(name=PEOPLE)
    def restore(self, name):
        self.attempt(True, lambda: easy_questions.restore(self.db, make_person(name), self.item))
        self.rules.filtered = False

    @invariant()
    def the_state_is_that_of_the_rules(self):
        assert self.item.state == self.rules.state
        assert items.count_inconsistent_states(self.db) == 0

    @invariant()
    def it_waits_for_exactly_those_who_have_not_decided(self):
        needs, now = (Need.FIRST_VERDICT, Need.FURTHER_VERDICT, Need.OPINION), self.item
        unfinished = self.rules.state in ("draft", "awaiting", "disputed")
        for name in NAMES:
            waits = now.id in WorkSearch(self.db, name, Queue.VERIFY).items_in(needs, now.video_id)
            assert waits == (unfinished and name not in self.rules.decided)


def test_every_history_gives_the_state_that_the_rules_do(project):
    quick = settings(max_examples=80, stateful_step_count=25)
    run_state_machine_as_test(lambda: Verification(project), settings=quick)
