"""Answers, options, keys and columns that could be read in more than one way."""

import re
import shlex
import unicodedata
from pathlib import Path

import pytest

from cfgtui.store.dataset import items, videos
from tests.support.projects import write_json

HANDS = ["Left", "Right", "Both"]


def row(**fields):
    return {"video": "a.mp4", "question": "Which?", **fields}


def contents(project):
    return [question.content for question in items.questions(project.db)]


def suggested_maps(message):
    """Return each --map option that a message prints, as the shell would split it."""
    options = re.findall(r"--map (?:'[^']*'|\S+)", message)
    return [shlex.split(option) for option in options if "COLUMN" not in option]


@pytest.fixture
def add(empty_project, cli):
    """Import CSV text, or rows as JSON."""

    def run(table, *options, name="qa", status=0):
        if isinstance(table, str):
            path = Path(f"{name}.csv")
            path.write_text(table, encoding="utf-8")
        else:
            path = write_json(Path(f"{name}.json"), table)
        return cli("import", "qa", path, *options, status=status)

    return run


@pytest.mark.parametrize("name", ["answer_{}", "Option {}", "choice_{}", "{}", "opt{}"])
def test_lettered_columns_make_a_question_closed(empty_project, add, name):
    header = ",".join(name.format(letter) for letter in "abcd")
    add(f"video,question,{header},correct_answer\na.mp4,Which?,w,x,y,z,B\n")
    (question,) = contents(empty_project)
    assert (question.options, question.answer) == (("w", "x", "y", "z"), "x")


@pytest.mark.parametrize("answer", ["B", "2", "y"])
def test_options_under_unknown_names_do_not_make_an_open_question(empty_project, add, answer):
    table = f"video,question,alt1,alt2,answer\na.mp4,Which?,x,y,{answer}\n"
    as_options, _ = suggested_maps(add(table, status=2).err)
    add(table, *as_options)
    assert contents(empty_project)[0].answer == "y"


def test_a_letter_without_any_options_is_refused_unless_it_is_meant_as_text(empty_project, add):
    assert "no option has that letter" in add([row(answer="B")], status=2).err
    add([row(answer="B")], "--map", "answer_as_text=answer")
    assert contents(empty_project)[0].answer == "B"


@pytest.mark.parametrize(
    ("style", "answers"), [("answer_as_text", ["2", "0"]), ("answer_from_0", ["3", "3"])]
)
def test_a_number_that_is_both_an_option_and_an_index_asks(empty_project, add, style, answers):
    rows = [
        row(options=["2", "1", "3", "0"], answer=2),
        row(options=["3", "2", "0", "1"], answer=0),
    ]
    assert ["--map", f"{style}=answer"] in suggested_maps(add(rows, status=2).err)
    add(rows, "--map", f"{style}=answer")
    assert [question.answer for question in contents(empty_project)] == answers


def test_padding_is_remarked_on_and_can_be_dropped(empty_project, add):
    table = "video,question,option0,option1,option2,option3,answer\na,Q?,Left,Right,Both,N/A,Left\n"
    assert "--drop-option=N/A" in add(table).err
    assert "dropped as padding: 1" in add(table, "--drop-option=N/A").out
    assert [question.options for question in contents(empty_project)] == [tuple(HANDS)]


def test_an_index_counts_the_empty_options_that_are_dropped(empty_project, add):
    rows = [row(candidates=["", "Yes", "No", ""], answer="B")]
    assert "option 1 is empty" in add(rows, status=2).err
    add(rows, "--drop-option", "")
    (question,) = contents(empty_project)
    assert (question.options, question.answer) == (("Yes", "No"), "Yes")


def test_keys_that_restart_with_each_video_are_given_their_map(empty_project, add):
    table = "video_id,qid,question,a0,a1,answer\n11,1,Who waves?,x,y,x\n12,1,Who sits?,x,y,y\n"
    (option,) = suggested_maps(add(table, status=2).err)
    add(table, *option)
    assert [question.key for question in items.questions(empty_project.db)] == ["11+1", "12+1"]


@pytest.mark.parametrize("together", [True, False])
def test_keys_that_restart_with_each_file_are_given_their_map(empty_project, cli, together):
    paths = [
        write_json(Path(f"{name}.json"), {"0": row(video=f"{name}.mp4", answer="Two.")})
        for name in ("count", "direction")
    ]
    if not together:
        cli("import", "qa", paths.pop(0))
    (option,) = suggested_maps(cli("import", "qa", *paths, status=2).err)
    cli("import", "qa", *paths, *option)
    assert len(contents(empty_project)) == 2


@pytest.mark.parametrize(
    "tasks", [["people", "order"], "['order', 'people']", "['order' 'people']"]
)
def test_a_list_of_tasks_is_one_task(empty_project, add, tasks):
    assert "several tasks: 1" in add([row(type="sport", question_type=tasks, answer="x")]).err
    (question,) = contents(empty_project)
    assert (question.task, question.tags) == ("order, people", {"type": "sport"})


@pytest.mark.parametrize("rival", ["videoID", "file"])
def test_two_columns_that_could_name_the_video_ask(empty_project, add, rival):
    rows = [{"video_id": "001", rival: "abc.mp4", "question": "Which?", "answer": "x"}]
    _, option = suggested_maps(add(rows, status=2).err)
    add(rows, *option)
    assert [video.name for video in videos.list_all(empty_project.db)] == ["abc.mp4"]


def test_missing_fields_are_given_the_likely_columns(empty_project, add):
    rows = [{"clip_name": "a.mp4", "query": "Which?", "solution": "x"}]
    options = suggested_maps(add(rows, status=2).err)
    add(rows, *(word for option in options for word in option))
    assert [(each.text, each.answer) for each in contents(empty_project)] == [("Which?", "x")]


def test_both_spellings_of_an_accent_are_one_task_and_one_key(empty_project, add):
    for form in ("NFC", "NFD"):
        name = unicodedata.normalize(form, "café")
        add([row(id=name, task=name, answer="x"), row(id=form, task=name, answer="x")])
    assert [question.task for question in contents(empty_project)] == ["café"] * 3


@pytest.mark.parametrize("answer", [["A", "C"], "A,C", "AC", "[0, 2]", "Left; Both", "A and C"])
def test_several_right_options_are_refused_with_the_reason(add, answer):
    rows = [row(id=1, options=HANDS, answer="B"), row(id=2, options=HANDS, answer=answer)]
    assert "item 2: " in (error := add(rows, status=2).err)
    assert "several right options" in error
    assert add(rows, "--skip-bad-rows", "--json").json["added"] == 1


def test_measurements_are_refused_unless_they_are_meant_for_a_judge(empty_project, add):
    rows = [row(id=1, answer="2.4"), row(id=2, answer="3")]
    assert "within a tolerance" in add(rows, status=2).err
    add(rows, "--numbers-as-text")
    assert [question.answer for question in contents(empty_project)] == ["2.4", "3"]


def test_counts_are_open_questions_with_a_warning(add):
    assert "answer is a number: 1" in add([row(answer=3)]).err


@pytest.mark.parametrize(("start", "end"), [("65", "70.5"), ("1:05", "0:01:10.5")])
def test_times_are_seconds_or_clock_times(empty_project, add, start, end):
    add(f"video,question,answer,start,end\na.mp4,Which?,x,{start},{end}\n")
    assert contents(empty_project)[0].clip == (65, 70.5)


def test_groups_of_questions_in_an_array_are_all_read(empty_project, add):
    add([[row(id=1, answer="x"), row(id=2, answer="y")], [row(id=3, answer="z")]])
    assert [question.answer for question in contents(empty_project)] == ["x", "y", "z"]


def test_an_unfilled_template_is_named(add):
    rows = [row(question="Is the <Object> louder?", answer="yes"), row(answer="x")]
    assert "placeholder such as <Object>: 1." in add(rows).err


def test_a_second_question_in_each_row_is_named(add):
    rows = [{"basic": row(answer="yes"), "trap": row(answer="no"), "type": "Object"}]
    maps = [word for option in suggested_maps(add(rows, status=2).err) for word in option]
    assert "questions in trap.question became a tag" in add(rows, *maps).err


@pytest.mark.parametrize("column", ["option", "text"])
def test_results_with_replies_under_another_name_get_the_map(add, cli, column):
    add([row(id=7, options=HANDS, answer="Right")])
    command = ["import", "run", write_json(Path("r.json"), [{"id": 7, column: "B"}])]
    (option,) = suggested_maps(cli(*command, "--name", "r", status=2).err)
    assert option == ["--map", f"reply={column}"]
    assert "1 scored" in cli(*command, "--name", "r", *option).out


def test_a_stand_in_answer_is_a_text_with_a_warning(empty_project, add):
    assert "Every answer is 'a'" in add([row(answer="a")]).err
    assert contents(empty_project)[0].answer == "a"
