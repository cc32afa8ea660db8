"""Shared batches, guidelines, progress, releases and the dataset's statistics."""

import time
from datetime import date, timedelta
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from cfgtui.engine import open_project, progress
from cfgtui.engine.analysis.team_statistics import forecast, score_gold
from cfgtui.engine.annotation import verification
from cfgtui.engine.jobs.kinds.draft_replies import read_caption
from cfgtui.engine.models.interface import Reply
from cfgtui.engine.services.guidelines import guidelines_news, read_guidelines
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import (
    FIRST,
    SECOND,
    THIRD,
    add_videos,
    change_settings,
    decide,
    edit,
    item,
)
from tests.support.sessions import current_position, open_session

TODAY = date(2027, 1, 15)
CAPTION = "I lift the jug: it is full. Here is where I pour."


def verify(project, *keys):
    for key in keys:
        decide(project, key, FIRST)
        decide(project, key, SECOND)


def test_assign_says_whom_it_takes_videos_from(project, cli):
    cli("assign", "first", "*.mp4")
    assert "Took 1 video from first: pour.mp4." in cli("assign", "second", "pour.mp4").out
    assignments = cli("status", "--json").json["assignments"]
    assert [(one["person"], one["videos"]) for one in assignments] == [("first", 1), ("second", 1)]


def test_everyone_in_a_shared_batch_gets_every_item_even_once_it_is_verified(project, cli):
    cli("assign", "first", "stack.mp4", "--queue", "verify", "--with", "second", "--with", "third")
    for person in (FIRST, SECOND, THIRD):
        session = open_session(project, person, Queue.VERIFY)
        for expected in ("other", "stack.mp4"):
            assert current_position(session) == expected
            assert session.cursor.current.item_view.is_blind
            session.approve()
        session.video_claim.release()
    assert cli("agreement", "--json").json["people"]["third"]["verdicts"]["items"] == 2


def test_people_are_told_of_new_guidelines_and_definitions_until_they_read_them(project):
    assert guidelines_news(project, FIRST) == ""
    (project.folder / "guidelines.md").write_text("# Rules")
    assert guidelines_news(project, FIRST) == "This project has guidelines."
    assert read_guidelines(project, FIRST).text == "# Rules"
    assert (guidelines_news(project, FIRST), bool(guidelines_news(project, SECOND))) == ("", True)
    change_settings(project, "share = 21,", 'share = 21, definition = "Only what is seen.",')
    assert guidelines_news(project, FIRST) == "The guidelines have changed."


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "Sure! Here is a description of the video:\n\n{}",
        "Sure, here's the caption: {}",
        "Certainly. Here is a first-person description of what I do in the video. {}",
        "Of course! I'd be happy to help.\n\n**Caption:** {}",
        "Okay, here is what happens:\n\n---\n\n“{}”",
        "Based on the video frames, here’s a paragraph describing the actions:\n{}",
        "## Description\n{}\n\nLet me know if you would like more detail!",
    ],
)
def test_a_drafted_caption_loses_what_the_model_says_around_it(reply):
    assert read_caption(Reply(reply.format(CAPTION))).content.text == CAPTION


@pytest.mark.parametrize(
    "text", ["Here is my cup, and I fill it.", "Sure of my grip, I lift it.", '"Go," I say. "Go."']
)
def test_a_caption_that_only_resembles_a_preamble_is_kept(text):
    assert read_caption(Reply(text)).content.text == text


def test_progress_gives_paces_and_a_finish_date(project, cli, monkeypatch):
    add_videos(project, 3)
    keys = [row["key"] for row in cli("items", "--json").json if row["task_type"] != "caption"]
    noon = time.mktime((2027, 1, 15, 12, 0, 0, 0, 0, -1))
    for days_ago, count in ((4, 1), (3, 3), (1, 4), (0, 1)):
        monkeypatch.setattr(time, "time", lambda days=days_ago: noon - 86400 * days)
        verify(project, *(keys.pop() for _ in range(count)))
    change_settings(project, "# [goal]", "[goal]\nquestions = 29\ndeadline = 2027-01-20")
    with open_project() as reopened:
        report = progress(reopened, today=TODAY)
    assert (report.verified, report.days, report.items_per_day) == (9, 4, 4)
    assert (report.forecast.per_day, report.forecast.finish) == (2, TODAY + timedelta(10))
    assert report.forecast.earliest < report.forecast.finish
    first = report.people["first"]
    assert (first.items, first.today, first.per_day) == (9, 1, pytest.approx(8 / 3))


def test_the_finish_lies_in_its_range_95_times_in_100():
    draws = np.random.default_rng(0)
    hits = 0
    for _ in range(400):
        days = draws.negative_binomial(4, 0.1, 400)
        predicted = forecast(days[:14].tolist(), 1500, TODAY)
        finish = TODAY + timedelta(int(np.searchsorted(days[14:].cumsum(), 1500)) + 1)
        hits += predicted.earliest <= finish <= (predicted.latest or date.max)
    assert 0.92 <= hits / 400 <= 0.98


def test_a_gold_score_has_wilsons_interval():
    assert score_gold(8, 10).ci == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_progress_counts_overturned_work_and_reasons(project, cli):
    decide(project, "open", FIRST)
    decide(project, "open", SECOND, Decision.REJECT)
    verification.settle(project.db, THIRD, item(project, "open"), Decision.REJECT, "It is.")
    decide(project, "other", FIRST)
    edit(project, "other", SECOND, answer="A wall.")
    cli("bulk", "reject", "--task", "FAU", "--reason", "duplicate", "--yes")
    report = cli("progress", "--json").json
    overturned = {name: person["overturned"] for name, person in report["people"].items()}
    assert overturned == {"first": 2, "second": 0, "third": 0}
    assert report["reasons_by_task"] == {"FAU": {"duplicate": 1}, "FI": {"other": 1}}


def test_releases_have_dates_notes_a_changelog_and_a_card(project, cli):
    verify(project, "open", "closed", "gated")
    cli("freeze", "v1")
    cli("bulk", "set", "task=GI", "--task", "FI", "--yes")
    cli("bulk", "archive", "--task", "FAU", "--yes")
    verify(project, "other")
    cli("freeze", "v2", "--note", "Merges *two* tasks.")
    today = time.strftime("%Y-%m-%d")
    listed = [(one["name"], one["date"], one["note"]) for one in cli("releases", "--json").json]
    assert listed == [("v1", today, ""), ("v2", today, "Merges *two* tasks.")]
    diff = cli("releases", "diff", "v1", "v2", "--changelog", "log.md", "--json").json
    assert diff["questions"] == {
        "added": ["other"],
        "removed": ["closed"],
        "changed": [{"key": "open", "changes": [{"field": "task", "before": "FI", "after": "GI"}]}],
        "unchanged": 1,
    }
    assert f"## v2 ({today})\n\nMerges \\*two\\* tasks." in Path("log.md").read_text()
    cli("export", "hf", "out", "--at", "v2")
    assert f"Release v2, of {today}." in Path("out/README.md").read_text()


def test_stats_describe_the_verified_questions(project, cli):
    verify(project, "open", "closed")
    decide(project, "other", FIRST, Decision.REJECT)
    options = ["--pdf", "a.pdf", "--svg", "a.svg", "--latex", "a.tex", "--figures", "figures"]
    stats = cli("stats", *options, "--json").json
    assert (stats["videos"], stats["questions"], stats["closed"]) == (1, 2, 1)
    assert (stats["question_words"]["mean"], stats["question_words"]["histogram"]) == (5.5, [1, 1])
    assert (stats["vocabulary"], stats["positions"]) == (16, {"3": [1, 0, 0]})
    assert list(stats["funnel"].values()) == [4, 4, 3, 2, 2]
    assert Path("figures/funnel.pdf").read_bytes().startswith(b"%PDF")
    assert "From drafts to verified" in "".join(ElementTree.parse("a.svg").getroot().itertext())
    assert "Vocabulary (words)" in Path("a.tex").read_text()
    assert cli("stats", "--all", "--json").json["questions"] == 3
