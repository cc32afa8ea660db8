"""Gold items in the verify queue, and the qualifying round."""

import random

import pytest

from cfgtui.engine import UserError, open_project
from cfgtui.engine.analysis.team_statistics import is_singled_out
from cfgtui.engine.annotation.gold import PLANTED_SHARE
from cfgtui.store.authors import make_person
from cfgtui.store.dataset import items
from cfgtui.store.review import gold
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import SECOND, change_settings, edit, write_json
from tests.support.sessions import change, open_session

NEWCOMER = make_person("newcomer")


def rows(prefix, videos):
    return [
        {
            "question_key": f"{prefix}-{video}-{number}",
            "video_name": f"{prefix}{video}.mp4",
            "question": f"What do you do at step {number}?",
            "correct_answer": f"Right {prefix} {video} {number}.",
            "options": [f"Right {prefix} {video} {number}.", "Wrong."] if number else None,
        }
        for video in range(videos)
        for number in range(2)
    ]


@pytest.fixture
def with_gold(empty_project, cli, tmp_path):
    """A function that opens a project of 40 gold items and 120 drafts, with these settings."""
    cli("import", "qa", write_json(tmp_path / "gold.json", rows("gold", 20)), "--verified")
    cli("import", "qa", write_json(tmp_path / "work.json", rows("work", 60)))
    assert len(cli("gold", "add", "--count", 50, "--json").json["added"]) == 40

    def reopen(settings):
        change_settings(empty_project, "# [gold]", f"[gold]\n{settings}")
        return open_project()

    return reopen


def is_sound(view):
    return view.item.content.answer == "Right {} {} {}.".format(*view.item.key.split("-"))


def work(project, steps, *, careful, person=NEWCOMER):
    """Give verdicts in the verify queue, and return the keys of the items that were shown."""
    session = open_session(project, person, Queue.VERIFY)
    keys = []
    for _ in range(steps):
        session.pick(1)
        view = session.cursor.current.question
        assert view.is_blind
        keys.append(view.item.key)
        if is_sound(view) or not careful:
            session.approve()
        else:
            session.object_to(view, Decision.REJECT, "")
    return keys


def test_gold_is_served_at_its_rate_and_changes_no_item_or_export(with_gold, cli, tmp_path):
    def exported():
        cli("export", "jsonl", "out.jsonl")
        return (tmp_path / "out.jsonl").read_text()

    before = exported()
    with with_gold("rate = 0.2") as project:
        served = [key for key in work(project, 100, careful=True) if key.startswith("gold")]
        planted = sum(answer.planted_answer is not None for answer in gold.answers(project.db))
    assert 18 <= len(set(served)) == len(served) <= 22
    assert 5 <= planted <= 15
    assert exported() == before
    score = cli("progress", "--json").json["people"]["newcomer"]["gold"]
    assert (score["n"], score["accuracy"], score["singled_out"]) == (len(served), 1, False)


def test_someone_who_approves_everything_is_singled_out(with_gold, cli):
    with with_gold("rate = 0.5") as project:
        work(project, 60, careful=False)
    assert "newcomer does no better on gold items" in cli("progress").out


def test_a_newcomer_qualifies_before_their_verdicts_count(with_gold):
    with with_gold("qualifying = 6\npass_share = 1.0") as project:
        with pytest.raises(UserError, match="once you have 100% of 6 gold items"):
            open_session(project, NEWCOMER, key="work-0-0").approve()
        kinds = [key[:4] for key in work(project, 8, careful=True)]
        assert kinds == ["gold"] * 6 + ["work"] * 2
        assert {key[:4] for key in work(project, 12, careful=False, person=SECOND)} == {"gold"}


def test_editing_a_gold_item_objects_to_it_and_saves_nothing(with_gold):
    with with_gold("qualifying = 6") as project:
        before = items.questions(project.db)
        session = open_session(project, NEWCOMER, Queue.VERIFY)
        session.save(change(session.begin_edit(), text="Better?"))
        session.pick(1)
        assert "That was gold" in session.approve()
        first = gold.answers(project.db)[0]
        assert (first.approved, first.note) == (False, "Edited to: Better?")
        assert items.questions(project.db) == before


def test_only_a_verified_and_unchanged_question_is_gold(with_gold, empty_project, cli):
    assert "is draft" in cli("gold", "add", "work-0-0", status=2).err
    edit(empty_project, "gold-0-0", answer="Another.")
    assert cli("gold", "remove", "gold-0-1", "--json").json == {"removed": 1}
    listed = cli("gold", "list", "--json").json
    assert (len(listed), [one["key"] for one in listed if not one["usable"]]) == (39, ["gold-0-0"])


def test_the_careless_are_singled_out_within_30_items_and_the_careful_are_not():
    draws = random.Random(0)

    def share_singled_out(chance_of_right, looks):
        trials = [[draws.random() < chance_of_right for _ in range(30)] for _ in range(4000)]
        hits = (any(is_singled_out(sum(right[:n]), n) for n in looks) for right in trials)
        return sum(hits) / len(trials)

    assert share_singled_out(1 - PLANTED_SHARE, looks=[30]) >= 0.95
    assert share_singled_out(0.9, looks=range(1, 31)) < 0.05
