import pytest

from cfgtui.store.dataset import items

TABLE = """id,video,question,a,b,answer,start,end,caption,reply,correct
1,a,Why?,x,y,A,,,One.,A,yes
2,b,,x,y,A,,,Two.,A,maybe
3,c,Why?,x,y,Z,,,Three.,A,perhaps
4,d,Why, then?,x,y,A,,,Four.,A,yes
5,,Why?,x,y,A,,,Five.,A,yes
6,f,Why?,x,y,B,9,2,Six.,A,no
1,g,How?,x,y,B,,,Seven.,A,no
8,h,,x,y,B,,,Eight.,A,no
"""


@pytest.mark.parametrize(
    ("kind", "bad_lines"),
    [
        (["qa"], {3, 4, 5, 6, 7, 8, 9}),
        (["captions"], {5, 6}),
        (["run", "--name", "a"], {3, 4, 5, 8}),
    ],
)
def test_all_bad_rows_are_listed_at_once_or_skipped(empty_project, cli, tmp_path, kind, bad_lines):
    (tmp_path / "in.csv").write_text(TABLE)
    error = cli("import", *kind, "in.csv", status=2).err
    assert all(f"line {line}" in error for line in bad_lines)
    assert "--skip-bad-rows" in error
    assert empty_project.db.value("SELECT count(*) FROM videos") == 0

    summary = cli("import", *kind, "in.csv", "--skip-bad-rows", "--dry-run").out
    assert f"Skipped {len(bad_lines)} bad rows" in summary
    report = cli("import", *kind, "in.csv", "--skip-bad-rows", "--json").json
    assert {row["location"] for row in report["skipped_rows"]} == {f"line {n}" for n in bad_lines}
    assert report["added"] == 8 - len(bad_lines)


def test_the_rows_that_are_left_keep_their_options(empty_project, cli, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    cli("import", "qa", "in.csv", "--skip-bad-rows")
    (question,) = items.questions(empty_project.db)
    assert (question.content.options, question.content.answer) == (("x", "y"), "x")


def test_a_file_with_no_good_row_is_refused_even_when_skipping(empty_project, cli, tmp_path):
    (tmp_path / "in.csv").write_text("video,question,answer\na,,So.\nb,,So.\n")
    error = cli("import", "qa", "in.csv", "--skip-bad-rows", status=2).err
    assert "in.csv, line 2; line 3: question: it is empty." in error
    assert "No row of in.csv can be imported." in error
