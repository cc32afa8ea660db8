import csv
import re

import matplotlib
import pytest
from markdown_it import MarkdownIt

from cfgtui.tui.reports.blocks import BarChart, Grid, IntervalPlot, PlotPoint, ScatterPlot
from cfgtui.tui.reports.renderers.html_page import to_html
from cfgtui.tui.reports.renderers.markup import to_latex
from tests.support.projects import write_json

AWKWARD = "<script>alert(1)</script> | 5% & $x_1$ [/] \\input{a}"


def single_spaced(text):
    return " ".join(text.split())


@pytest.fixture
def audit(cli, tmp_path):
    """Audit two files. A is wrong on one question in two, and B on one in three."""
    for name, period, extra_calls in (("a", 2, 0), ("b", 3, 1)):
        rows = [
            {"question_key": f"={n}", "video_name": f"v{n // 3}", "correct": n % period > 0}
            | {"task_type": AWKWARD if n < 60 else "FAU", "tool_calls": n % 4 + extra_calls}
            for n in range(120)
        ]
        write_json(tmp_path / f"{name}.json", rows)
    return lambda *options: cli("audit", "a.json", "b.json", *options)


def test_the_page_needs_nothing_else_and_draws_the_three_plots(audit, page, tmp_path):
    report = audit("--html", "report.html", "--json").json
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    address = (tmp_path / "report.html").as_uri()
    page.goto(address)
    assert (requested, page.locator("script").count()) == ([address], 0)
    assert report["summary"][0] in page.inner_text("body")
    assert page.locator("td", has_text=AWKWARD).count() == 1
    intervals, bars, scatter = page.locator("svg").all()

    # The first segment of every bar is drawn first, and it counts the pairs that are both right.
    counts = [group["n"] if group["both_right"] else 0 for group in report["groups"]]
    segments = bars.locator(".segment path").all()[: len(counts)]
    widths = [segment.bounding_box()["width"] for segment in segments]
    assert [width / max(widths) for width in widths] == pytest.approx(
        [count / max(counts) for count in counts], abs=0.01
    )
    a, b = (point.bounding_box() for point in scatter.locator(".axes_1 .point use").all())
    assert b["x"] > a["x"]
    assert b["y"] < a["y"]
    assert intervals.locator(".interval").count() == 3


def plots_labelled(label):
    points = [PlotPoint(label, 5, (2, 8), cost=1), PlotPoint("other", 3, (4, 6), cost=2)]
    segments = {"both right": 3, "fixed": 2, "broken": 1, "both wrong": 0}
    return [
        BarChart(label, {label: segments}),
        IntervalPlot(label, points),
        ScatterPlot(label, points, "mean tokens"),
    ]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("label", [r"$x_1$ or $\nope{$", "<b>a & b</b>", "倒水 물 पानी", "_first"])
def test_users_text_stays_text_in_the_plots(page, label):
    page.set_content(to_html(plots_labelled(label)))
    assert [label in svg.text_content() for svg in page.locator("svg").all()] == [True] * 3


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_text_of_a_plot_has_the_colour_of_the_page(page, scheme):
    page.emulate_media(color_scheme=scheme)
    page.set_content(to_html(plots_labelled("FAU")))
    fills = page.locator("svg text").evaluate_all("all => all.map(t => getComputedStyle(t).fill)")
    assert set(fills) == {page.evaluate("getComputedStyle(document.body).color")}


def test_the_page_is_the_same_each_time_whatever_the_users_matplotlib_settings():
    blocks = plots_labelled("FAU") + plots_labelled("FAU")
    html = to_html(blocks)
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9}):
        assert to_html(blocks) == html
    ids = re.findall(r' id="(.*?)"', html)
    assert len(ids) == len(set(ids)) > 0


def test_latex_keeps_figures_as_they_are_formatted():
    grid = Grid("B − A, 5%", ["task", "score", "95%"], [["007", "5.40", "[-1.0, +2.0]"]])
    assert single_spaced(to_latex([grid])).endswith(
        r"\caption{B $-$ A, 5\%} \begin{tabular}{lrr} \toprule task & score & 95\% \\ \midrule "
        r"007 & 5.40 & {[}$-$1.0, +2.0{]} \\ \bottomrule \end{tabular} \end{table}"
    )


def test_the_terminal_gets_the_plots_too(audit):
    out = audit().out
    assert AWKWARD in out
    for sign in ("█ fixed", "─●─", "b B b.json: 66.7% at 2.5"):
        assert sign in out


def test_users_text_stays_text_in_tables_for_papers_and_in_csv(audit, tmp_path):
    audit("--markdown", "r.md", "--latex", "r.tex", "--pairs", "r.csv")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "r.md").read_text())
    cells = [
        [(child.type, child.content) for child in token.children]
        for token in tokens
        if token.children
    ]
    assert [("text", AWKWARD)] in cells
    latex = single_spaced((tmp_path / "r.tex").read_text())
    assert r"5\% \& \$x\_1\$ {[}/{]} \textbackslash{}input\{a\} & 60 & 50.0 & 66.7" in latex
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert len(rows) == 120
    assert [rows[0][name] for name in ("question_key", "outcome", "cost")] == [
        "'=0",
        "both_wrong",
        "more",
    ]


def test_several_runs_make_a_leaderboard_with_intervals(audit, empty_project, cli):
    for name in "ab":
        cli("import", "run", f"{name}.json", "--name", name)
    low, high = cli("score", "--json").json["runs"]["b"]["ci"]["closed"]
    assert (low, high) == pytest.approx((2 / 3, 2 / 3))  # Every video has two of three right.
    lines = cli("score").out.splitlines()
    first, second, *_ = (line for line in lines if line.startswith(("a ", "b ")))
    assert (first.split()[:2], second.split()[:2]) == (["b", "66.7"], ["a", "50.0"])
    assert "[" in second
