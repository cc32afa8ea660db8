import sqlite3

import pytest

from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review import verdicts
from cfgtui.store.review.verdicts import Decision, NewVerdict
from tests.support.projects import FIRST, SECOND, THIRD, change_settings, decide, edit, item


def state(project):
    """Return the state of the one question that these tests work on."""
    return item(project, "open").state


def test_two_different_people_verify_an_item(project):
    assert state(project) is ItemState.DRAFT
    decide(project, "open", FIRST)
    assert state(project) is ItemState.AWAITING
    decide(project, "open", SECOND)
    assert state(project) is ItemState.VERIFIED


def test_one_person_approving_twice_counts_once(project):
    for _ in range(2):
        verdicts.add(project.db, item(project, "open"), NewVerdict("first", Decision.APPROVE))
    assert state(project) is ItemState.AWAITING


def test_an_edit_makes_a_verified_item_a_draft_again(project):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND)
    edit(project, "open", answer="To fill the cup.")
    assert state(project) is ItemState.DRAFT


def test_a_rejection_and_an_approval_make_a_dispute(project):
    decide(project, "open", FIRST, Decision.REJECT)
    assert state(project) is ItemState.REJECTED
    decide(project, "open", SECOND)
    assert state(project) is ItemState.DISPUTED


def test_a_dispute_lasts_through_edits_and_approvals_until_its_author_approves(project):
    decide(project, "open", FIRST, Decision.DISPUTE)
    edit(project, "open", SECOND, answer="To fill the cup.")
    decide(project, "open", SECOND)
    decide(project, "open", THIRD)
    assert state(project) is ItemState.DISPUTED
    decide(project, "open", FIRST)
    assert state(project) is ItemState.VERIFIED


def test_withdrawing_a_verdict_restores_the_previous_one(project):
    decide(project, "open", FIRST)
    decide(project, "open", FIRST, Decision.REJECT).revert()
    assert state(project) is ItemState.AWAITING


def test_states_follow_the_number_of_approvals_in_the_settings(project):
    decide(project, "open", FIRST)
    change_settings(project, "approvals = 2", "approvals = 1")
    assert state(project) is ItemState.VERIFIED


@pytest.mark.parametrize("sql", ["UPDATE {} SET created_at = 0", "DELETE FROM {}"])
@pytest.mark.parametrize("table", ["revisions", "verdicts", "events"])
def test_history_cannot_be_rewritten(project, table, sql):
    decide(project, "open", FIRST).revert()
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        project.db.execute(sql.format(table))
