import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfgtui.engine import UserError, open_project
from cfgtui.engine.workflow.editing import Note
from cfgtui.store import claims
from cfgtui.store.assignments import Queue
from cfgtui.store.authors import person
from cfgtui.store.narrowing import Narrowing
from cfgtui.store.verdicts import Decision
from tests.support.desks import change, sit, verdict_on, where
from tests.support.projects import FIRST, SECOND, THIRD, change_settings, decide, edit, item

FOURTH = person("fourth")


def holders(project):
    return {claim.video: claim.person for claim in claims.every(project.db)}


@pytest.fixture
def wait(monkeypatch):
    """Put the clock on by some minutes."""

    def put_on(minutes):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 60 * minutes)

    return put_on


def test_people_who_ask_at_the_same_moment_get_different_videos(project):
    together = threading.Barrier(2)

    def ask(by):
        with open_project() as own:
            together.wait()
            return sit(own, by).cursor.here.sheet.video.name

    for _ in range(10):
        claims.free_all(project.db)
        with ThreadPoolExecutor() as pool:
            assert sorted(pool.map(ask, [FIRST, SECOND])) == ["pour.mp4", "stack.mp4"]


def test_a_person_holds_one_video_and_frees_it_when_its_work_is_done(project):
    desk, held = sit(project), []
    for _ in range(6):
        held += holders(project)
        desk.approve()
    assert (held, holders(project)) == (["pour.mp4"] * 4 + ["stack.mp4"] * 2, {})


def test_when_others_hold_the_last_items_it_says_who_and_until_when(project):
    sit(project, SECOND)
    desk = sit(project)
    desk.approve()
    assert re.search(r"second holds pour.mp4 until \d\d:\d\d", desk.approve())


def test_a_held_video_can_be_read_and_not_changed(project):
    sit(project, SECOND)
    desk = sit(project, at="open")
    assert desk.cursor.here.sheet.held.person == "second"
    for action in (desk.approve, desk.begin_edit, desk.begin_new, lambda: desk.set_span((0, 1))):
        with pytest.raises(UserError, match=r"second holds pour\.mp4"):
            action()


def test_only_a_keystroke_renews_a_claim(project, wait):
    typing, away = sit(project), sit(project, SECOND)
    for _ in range(2):
        wait(15)
        typing.hold.renew()
        away.cursor.reload()
    assert holders(project) == {"pour.mp4": "first"}


def test_after_a_weekend_the_claim_is_gone_and_the_text_stays(project, wait):
    desk = sit(project, at="open")
    desk.keep(typed := change(desk.begin_edit(), answer="To fill"))
    wait(3 * 24 * 60)
    assert where(sit(project, SECOND)) == "closed"
    desk.hold.renew()
    assert holders(project) == {"pour.mp4": "second"}
    desk.save(typed)
    assert item(project, "open").content.answer == "To fill"


def test_an_assigned_video_comes_first_and_goes_to_nobody_else(project, cli):
    cli("assign", "second", "stack")
    assert where(sit(project, SECOND)) == "other"
    claims.free_all(project.db)
    desk = sit(project)
    said = [desk.approve() for _ in range(4)]
    assert "assigned to second" in said[-1]
    assert cli("status", "--json").json["assignments"] == [
        {"person": "second", "queue": "annotate", "videos": 1, "items_left": 2}
    ]


def test_an_item_is_free_for_further_verdicts_once_its_assignee_has_decided(project, cli):
    cli("assign", "second", "*", "--queue", "verify")
    decide(project, "other", FIRST)
    assert where(sit(project, THIRD, Queue.VERIFY)) == "closed"
    edit(project, "other", answer="A wall.")
    decide(project, "other", SECOND)
    assert where(sit(project, THIRD, Queue.VERIFY)) == "other"


def test_assigning_by_count_takes_the_next_free_videos(project, cli):
    assert cli("assign", "first", "--count", 1, "--json").json["videos"] == ["pour.mp4"]
    assert cli("assign", "second", "--count", 5, "--json").json["videos"] == ["stack.mp4"]
    assert "No unassigned video" in cli("assign", "third", "--count", 1, status=2).err
    verifying = cli("assign", "first", "--count", 5, "--queue", "verify", "--json")
    assert verifying.json["videos"] == ["stack.mp4"]


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (["--user", "first"], {"stack.mp4": "second"}),
        (["--person", "second"], {"pour.mp4": "first"}),
        (["stack.mp4"], {"pour.mp4": "first"}),
        (["--all"], {}),
    ],
)
def test_release_frees_claims_and_assignments(project, cli, arguments, left):
    for by, video in ((FIRST, "pour"), (SECOND, "stack")):
        cli("assign", by.name, video)
        sit(project, by)
    freed = 2 - len(left)
    assert cli("release", *arguments, "--json").json == {"claims": freed, "assignments": freed}
    assert holders(project) == left


def test_a_third_person_settles_a_dispute_with_a_reason(project):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND, Decision.REJECT)
    for side in (FIRST, SECOND):
        desk = sit(project, side, Queue.DISPUTES)
        with pytest.raises(UserError, match="third person"):
            desk.begin_note(Note.SETTLEMENT)
        desk.hold.release()
    desk = sit(project, THIRD, Queue.DISPUTES)
    card, _ = desk.begin_note(Note.SETTLEMENT)
    with pytest.raises(UserError, match="needs a reason"):
        desk.settle(card, Decision.APPROVE, " ")
    assert "it is verified" in desk.settle(card, Decision.APPROVE, "It is the right hand.")


def test_a_disputed_item_shows_what_changed_since_the_objection(project):
    decide(project, "open", SECOND, Decision.DISPUTE)
    edit(project, "open", answer="To fill.")
    edit(project, "open", answer="To fill the cup.")
    card = sit(project, THIRD, Queue.DISPUTES).cursor.here.question
    assert [(c.before, c.after) for c in card.disputed_changes] == [
        ("To pour.", "To fill the cup.")
    ]
    assert [verdict.reason for verdict in card.verdicts] == ["wrong hand"]


@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.parametrize("decision", [Decision.APPROVE, Decision.REJECT])
def test_a_sampled_item_gets_a_second_blind_pass_whatever_the_first(project, overlap, decision):
    change_settings(project, "overlap = 0.1", f"overlap = {overlap}")
    if decision is Decision.APPROVE:
        decide(project, "other", FIRST)

    def verify(by):
        desk = sit(project, by, Queue.VERIFY, task="GI")
        if desk.cursor.view:
            desk.object_to(desk.cursor.here.question, decision, "")
        return desk.cursor.view is not None

    assert [verify(by) for by in (SECOND, FIRST, THIRD, FOURTH)].count(True) == 1 + overlap
    assert verdict_on(project, "other").blind
    assert item(project, "other").state in ("verified", "rejected")


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        (["--task", "counterfactual interaction"], ["gated"]),
        (["--task", "caption"], ["pour.mp4", "stack.mp4"]),
        (["--state", "awaiting"], ["other"]),
        (["--tag", "level"], ["open"]),
        (["--tag", "level=ÉLEVÉ"], ["open"]),
        (["--tag", "level=low"], []),
        (["--tag", "room=lab"], ["other", "stack.mp4"]),
        (["--person", "second"], ["other"]),
        (["--video", "stack", "--state", "draft"], ["stack.mp4"]),
        (["--text", "BOTH hands"], ["closed"]),
        (["--text", "%' OR 1 --"], []),
    ],
)
def test_narrowing_finds_exactly_the_matching_items(project, cli, options, keys):
    edit(project, "open", tags={"level": "élevé"})
    decide(project, "other", SECOND)
    cli("import", "videos", project.folder / "videos" / "stack.mp4", "--tag", "room=lab")
    assert [each["key"] for each in cli("items", *options, "--json").json] == keys


def test_a_narrowed_queue_and_browsing_keep_to_what_matches(project):
    desk = sit(project)
    desk.narrow(Narrowing(text="tower"))
    desk.cursor.move(-1)
    assert (where(desk), desk.cursor.here.video_count) == ("other", 1)
    assert "Nothing else waits" in desk.approve()
    with pytest.raises(UserError, match="No item matches text spoon"):
        desk.narrow(Narrowing(text="spoon"))
    desk.narrow(Narrowing())
    assert where(desk) == "closed"


def test_a_side_that_is_done_leaves_the_dispute_free_for_a_third_person(project):
    decide(project, "open", SECOND, Decision.DISPUTE)
    assert "Nothing else waits" in sit(project, FIRST, Queue.DISPUTES).approve()
    assert where(sit(project, THIRD, Queue.DISPUTES)) == "open"


def test_assigning_to_a_name_that_nobody_has_is_warned_of(project, cli):
    sit(project).hold.release()
    assert "frist is no account" in cli("assign", "frist", "pour.mp4").err
    assert cli("assign", "first", "pour.mp4").err == ""
