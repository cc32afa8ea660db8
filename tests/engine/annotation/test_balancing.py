import json
from collections import Counter
from pathlib import Path

from cfgtui.store.dataset import events, items
from tests.support.projects import (
    FIRST,
    SECOND,
    decide,
    item,
    write_json,
)


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def questions_by_key(project):
    spans = events.all_spans(project.db)
    return {
        question.key: (question.content, spans.get(question.id))
        for question in items.questions(project.db)
    }


def test_balancing_evens_the_positions_and_undoes_no_verification(project, cli, tmp_path, server):
    rows = [
        {"id": f"q{n}", "video": "pour", "task": "TR", "question": "When?", "answer": "now"}
        | {"options": ["now", "soon", "late", "None of the above" if n == 40 else "never"]}
        for n in range(41)
    ]
    cli("import", "qa", write_json(tmp_path / "q.json", rows[:20]))
    for person in (FIRST, SECOND):
        decide(project, "closed", person)
    cli("balance")
    before = questions_by_key(project)
    cli("import", "qa", write_json(tmp_path / "q.json", rows))
    assert cli("balance", "--json").json["left_alone"] == ["q40"]
    after = questions_by_key(project)
    assert {key: after[key] for key in before} == before
    positions = Counter(
        question.position for question, _ in after.values() if question.task == "TR"
    )
    assert sorted(positions.values()) == [10, 10, 10, 11]
    assert item(project, "closed").state == "verified"

    cli("run", "a", *server.options, "--frames", 1)
    cli("export", "training", "out", "--all")
    prompts = {request.text for request in server.requests}
    assert prompts <= {
        row["messages"][0]["content"].removeprefix("<video>")
        for row in read_json_lines("out/train.jsonl")
    }
    assert "would make stale" in cli("balance", "--seed", 1, status=2).err
    stale = cli("balance", "--seed", 1, "--force", "--json").json["stale_answers"]
    assert stale == cli("score", "--json").json["runs"]["a"]["stale"]


def test_only_options_that_refer_to_others_keep_their_question_as_it_is(project, cli, tmp_path):
    referring = [
        "None of the above is true.",
        "All of these",
        "Both (a) and (b).",
        "A and C",
        "Neither of the previous answers",
        "以上都不是",
    ]
    others = ["It grips the cup from above.", "A cup and a bowl.", "All of these cups fall."]
    rows = [
        {"id": last, "video": "pour", "question": "What?", "answer": "A"}
        | {"options": ["A jug.", "A lid.", "A towel.", last]}
        for last in referring + others
    ]
    cli("import", "qa", write_json(tmp_path / "q.json", rows))
    assert sorted(cli("balance", "--json").json["left_alone"]) == sorted(referring)
