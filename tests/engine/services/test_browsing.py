import pytest

from cfgtui.engine.annotation.search_syntax import parse_search
from cfgtui.engine.services import browsing
from cfgtui.store.browsing.ordering import Sort
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from tests.support.projects import add_videos, edit, item


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        (
            'task:CIA state:draft "left hand"',
            {"task": "CIA", "state": "draft", "text": "left hand"},
        ),
        ('left  Person:"a b" hand', {"by": "a b", "text": "left hand"}),
        ('at 1:04 "task:x', {"text": "at 1:04 task:x"}),
        ("tag:", {}),
    ],
)
def test_a_search_is_read_as_a_filter(line, fields):
    assert parse_search(line) == ItemFilter(**fields)


def test_a_field_that_is_given_twice_is_refused():
    with pytest.raises(UserError, match="task: only once"):
        parse_search("task:A task:B")


@pytest.mark.parametrize(
    ("option", "search"),
    [
        ("Straße", "STRASSE"),
        ("100%_", "0%_"),
        ("a\\b", "a\\b"),
        ("ÉCRAN", "écran"),
        ("x\ty", '"x\ty"'),
    ],
)
def test_a_text_is_found_in_any_case_and_with_any_sign(project, option, search):
    edit(project, "closed", options=("My right hand.", option))
    assert browsing.item_ids(project, search, Sort()) == [item(project, "closed").id]


@pytest.mark.parametrize("column", ["", "key", "video", "task", "state", "right", "text"])
def test_every_order_lists_each_item_once_and_begins_with_its_first_rows(project, column):
    add_videos(project, 5)
    edit(project, "open", text="A new wording?")
    for sort in (Sort(column), Sort(column, descending=True)):
        ids = browsing.item_ids(project, "", sort)
        assert sorted(ids) == list(range(1, 32))
        assert browsing.item_ids(project, "", sort, limit=7) == ids[:7]


def test_an_empty_selection_matches_nothing(project):
    assert ItemFilter(ids=())
    assert str(ItemFilter(ids=(1, 2))) == "2 selected"
