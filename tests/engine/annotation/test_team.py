import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfgtui.engine import UserError, open_project
from cfgtui.engine.annotation.editing import NoteKind
from cfgtui.store.authors import make_person
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review import claims
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import FIRST, SECOND, THIRD, change_settings, decide, edit, item
from tests.support.sessions import change, current_position, open_session, verdict_on

FOURTH = make_person("fourth")


def claimants_by_video(project):
    return {claim.video: claim.person for claim in claims.list_all(project.db)}


@pytest.fixture
def advance_clock(monkeypatch):
    """Return a function that moves the clock forward by a number of minutes."""

    def advance(minutes):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 60 * minutes)

    return advance


def test_people_who_ask_at_the_same_moment_get_different_videos(project):
    barrier = threading.Barrier(2)

    def claim_video(person):
        with open_project() as own_project:
            barrier.wait()
            return open_session(own_project, person).cursor.current.video_view.video.name

    for _ in range(10):
        claims.release_all(project.db)
        with ThreadPoolExecutor() as pool:
            assert sorted(pool.map(claim_video, [FIRST, SECOND])) == ["pour.mp4", "stack.mp4"]


def test_a_person_claims_one_video_and_frees_it_when_its_work_is_done(project):
    session = open_session(project)
    claimed_videos = []
    for _ in range(6):
        claimed_videos += claimants_by_video(project)
        session.approve()
    assert claimed_videos == ["pour.mp4"] * 4 + ["stack.mp4"] * 2
    assert claimants_by_video(project) == {}


def test_when_others_have_claimed_the_last_items_it_says_who_and_until_when(project):
    open_session(project, SECOND)
    session = open_session(project)
    session.approve()
    assert re.search(r"second has claimed pour.mp4 until \d\d:\d\d", session.approve())


def test_a_video_that_someone_else_claimed_can_be_read_and_not_changed(project):
    open_session(project, SECOND)
    session = open_session(project, key="open")
    assert session.cursor.current.video_view.blocking_claim.person == "second"
    for action in (
        session.approve,
        session.begin_edit,
        session.begin_new_question,
        lambda: session.set_span((0, 1)),
    ):
        with pytest.raises(UserError, match=r"second has claimed pour\.mp4"):
            action()


def test_only_a_keystroke_renews_a_claim(project, advance_clock):
    active = open_session(project)
    idle = open_session(project, SECOND)
    for _ in range(2):
        advance_clock(15)
        active.video_claim.renew()
        idle.cursor.reload()
    assert claimants_by_video(project) == {"pour.mp4": "first"}


def test_after_a_weekend_the_claim_is_gone_and_the_text_stays(project, advance_clock):
    session = open_session(project, key="open")
    form = change(session.begin_edit(), answer="To fill")
    session.autosave(form)
    advance_clock(3 * 24 * 60)
    assert current_position(open_session(project, SECOND)) == "closed"
    session.video_claim.renew()
    assert claimants_by_video(project) == {"pour.mp4": "second"}
    session.save(form)
    assert item(project, "open").content.answer == "To fill"


def test_an_assigned_video_comes_first_and_goes_to_nobody_else(project, cli):
    cli("assign", "second", "stack")
    assert current_position(open_session(project, SECOND)) == "other"
    claims.release_all(project.db)
    session = open_session(project)
    messages = [session.approve() for _ in range(4)]
    assert "assigned to second" in messages[-1]
    assert cli("status", "--json").json["assignments"] == [
        {"person": "second", "queue": "annotate", "videos": 1, "items_left": 2}
    ]


def test_an_item_is_free_for_further_verdicts_once_its_assignee_has_decided(project, cli):
    cli("assign", "second", "*", "--queue", "verify")
    decide(project, "other", FIRST)
    assert current_position(open_session(project, THIRD, Queue.VERIFY)) == "closed"
    edit(project, "other", answer="A wall.")
    decide(project, "other", SECOND)
    assert current_position(open_session(project, THIRD, Queue.VERIFY)) == "other"


def test_assigning_by_count_takes_the_next_free_videos(project, cli):
    assert cli("assign", "first", "--count", 1, "--json").json["videos"] == ["pour.mp4"]
    assert cli("assign", "second", "--count", 5, "--json").json["videos"] == ["stack.mp4"]
    assert "No unassigned video" in cli("assign", "third", "--count", 1, status=2).err
    verifying = cli("assign", "first", "--count", 5, "--queue", "verify", "--json")
    assert verifying.json["videos"] == ["stack.mp4"]


@pytest.mark.parametrize(
    ("arguments", "remaining"),
    [
        (["--user", "first"], {"stack.mp4": "second"}),
        (["--person", "second"], {"pour.mp4": "first"}),
        (["stack.mp4"], {"pour.mp4": "first"}),
        (["--all"], {}),
    ],
)
def test_release_frees_claims_and_assignments(project, cli, arguments, remaining):
    for person, video in ((FIRST, "pour"), (SECOND, "stack")):
        cli("assign", person.name, video)
        open_session(project, person)
    freed = 2 - len(remaining)
    assert cli("release", *arguments, "--json").json == {"claims": freed, "assignments": freed}
    assert claimants_by_video(project) == remaining


def test_a_third_person_settles_a_dispute_with_a_reason(project):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND, Decision.REJECT)
    for party in (FIRST, SECOND):
        session = open_session(project, party, Queue.DISPUTES)
        with pytest.raises(UserError, match="third person"):
            session.begin_note(NoteKind.SETTLEMENT)
        session.video_claim.release()
    session = open_session(project, THIRD, Queue.DISPUTES)
    item_view, _ = session.begin_note(NoteKind.SETTLEMENT)
    with pytest.raises(UserError, match="Choose the outcome"):
        session.settle(item_view, None, "It is the right hand.")
    with pytest.raises(UserError, match="needs a reason"):
        session.settle(item_view, Decision.APPROVE, " ")
    assert "it is verified" in session.settle(item_view, Decision.APPROVE, "It is the right hand.")


def test_a_disputed_item_shows_what_changed_since_the_objection(project):
    decide(project, "open", SECOND, Decision.DISPUTE)
    edit(project, "open", answer="To fill.")
    edit(project, "open", answer="To fill the cup.")
    item_view = open_session(project, THIRD, Queue.DISPUTES).cursor.current.question
    (field_change,) = item_view.disputed_changes
    assert (field_change.before, field_change.after) == ("To pour.", "To fill the cup.")
    assert [verdict.reason for verdict in item_view.verdicts] == ["wrong hand"]


@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.parametrize("decision", [Decision.APPROVE, Decision.REJECT])
def test_a_sampled_item_gets_a_second_blind_pass_whatever_the_first(project, overlap, decision):
    change_settings(project, "overlap = 0.1", f"overlap = {overlap}")
    if decision is Decision.APPROVE:
        decide(project, "other", FIRST)

    def verify(person):
        session = open_session(project, person, Queue.VERIFY, task="GI")
        if session.cursor.view:
            session.object_to(session.cursor.current.question, decision, "")
        return session.cursor.view is not None

    had_work = [verify(person) for person in (SECOND, FIRST, THIRD, FOURTH)]
    assert had_work.count(True) == 1 + overlap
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
def test_a_filter_finds_exactly_the_matching_items(project, cli, options, keys):
    edit(project, "open", tags={"level": "élevé"})
    decide(project, "other", SECOND)
    cli("import", "videos", project.folder / "videos" / "stack.mp4", "--tag", "room=lab")
    assert [row["key"] for row in cli("items", *options, "--json").json] == keys


def test_a_filter_limits_both_the_queue_and_browsing(project):
    session = open_session(project)
    session.set_filter(ItemFilter(text="tower"))
    session.cursor.move(-1)
    assert (current_position(session), session.cursor.current.video_count) == ("other", 1)
    assert "Nothing else waits" in session.approve()
    with pytest.raises(UserError, match="No item matches text spoon"):
        session.set_filter(ItemFilter(text="spoon"))
    session.set_filter(ItemFilter())
    assert current_position(session) == "pour.mp4"


def test_a_party_that_is_done_leaves_the_dispute_free_for_a_third_person(project):
    decide(project, "open", SECOND, Decision.DISPUTE)
    assert "Nothing else waits" in open_session(project, FIRST, Queue.DISPUTES).approve()
    assert current_position(open_session(project, THIRD, Queue.DISPUTES)) == "open"


def test_assigning_to_an_unknown_name_gives_a_warning(project, cli):
    open_session(project).video_claim.release()
    assert "frist is no account" in cli("assign", "frist", "pour.mp4").err
    assert cli("assign", "first", "pour.mp4").err == ""
