import csv

import pytest
from markdown_it import MarkdownIt

from tests.support.projects import write_json

AWKWARD = "<script>alert(1)</script> | 5% & $x_1$ [/] \\input{a}"


@pytest.fixture
def audit(cli, tmp_path):
    for name, every in (("a", 2), ("b", 3)):
        rows = [
            {"question_key": f"={n}", "video_name": f"v{n // 3}", "correct": n % every > 0}
            | {"task_type": AWKWARD if n < 60 else "FAU", "tool_calls": n % 4 + every % 2}
            for n in range(120)
        ]
        write_json(tmp_path / f"{name}.json", rows)
    return lambda *options: cli("audit", "a.json", "b.json", *options)


def test_the_page_needs_nothing_else_and_draws_the_three_plots(audit, page, tmp_path):
    report = audit("--html", "report.html", "--json").json
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := (tmp_path / "report.html").as_uri())
    assert (asked, page.locator("script").count()) == ([address], 0)
    assert report["summary"][0] in page.inner_text("body")
    assert page.locator("td", has_text=AWKWARD).count() == 1
    bars, scatter, intervals = page.locator("svg").all()
    widths = [rect.bounding_box()["width"] for rect in bars.locator("rect.part1").all()]
    counts = [group["n"] * group["both_right"] for group in report["groups"]]
    assert [w / max(widths) for w in widths] == pytest.approx(
        [n / max(counts) for n in counts], abs=0.01
    )
    a, b = (point.bounding_box() for point in scatter.locator("circle").all())
    assert (b["x"] > a["x"], b["y"] < a["y"]) == (True, True)
    assert intervals.locator("line.interval").count() == 3


def test_the_terminal_gets_the_plots_too(audit):
    out = audit().out
    assert AWKWARD in out
    for sign in ("█ fixed", "─●─", "b B b.json: 66.7% at 2.5"):
        assert sign in out


def test_users_text_stays_text_in_tables_for_papers_and_in_csv(audit, tmp_path):
    audit("--markdown", "r.md", "--latex", "r.tex", "--pairs", "r.csv")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "r.md").read_text())
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert [("text", AWKWARD)] in cells
    latex = (tmp_path / "r.tex").read_text()
    assert r"5\% \& \$x\_1\$ {[}/{]} \textbackslash{}input\{a\} & 60 & 50.0 & 66.7" in latex
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert len(rows) == 120
    assert [rows[0][name] for name in ("question_key", "outcome", "cost")] == [
        "'=0",
        "both_wrong",
        "more",
    ]


def test_several_runs_make_a_leaderboard_with_intervals(audit, empty, cli):
    for name in "ab":
        cli("import", "run", f"{name}.json", "--name", name)
    low, high = cli("score", "--json").json["runs"]["b"]["ci"]["closed"]
    assert (low, high) == pytest.approx((2 / 3, 2 / 3))  # every video has two of three right
    lines = cli("score").out.splitlines()
    first, second = (line for line in lines if line.startswith(("a ", "b ")))
    assert (first.split()[:2], second.split()[:2]) == (["b", "66.7"], ["a", "50.0"])
    assert "[" in second
