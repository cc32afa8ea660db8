"""The Python interface is what its page says."""

import re
from pathlib import Path

from cfgtui import engine

PAGE = (Path(__file__).parents[1] / "docs" / "python.md").read_text()


def test_the_example_runs_and_agrees_with_the_commands(server, cli, monkeypatch, capsys):
    monkeypatch.setenv("MODEL_URL", server.url)
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    variables = {}
    exec(example, variables)

    assert capsys.readouterr().out.startswith("60 scored: closed ")
    assert variables["table"]["status"].to_list() == ["scored"] * 60
    assert len(Path("qa.csv").read_text().splitlines()) == 1 + 60
    by_command = cli("score", "many", "--json", "--project", "bench").json["runs"]["many"]
    score = variables["score"]
    assert (score.closed, score.open) == (by_command["closed"], by_command["open"])
    assert score.open == 7  # The scripted judge gives 8 and 6.


def test_the_page_names_everything_that_is_public():
    assert [name for name in engine.__all__ if f"`{name}`" not in PAGE] == []
