import io
import re
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from cfgtui.engine import UserError
from cfgtui.engine.formats.readers.file_options import FileOptions
from cfgtui.engine.formats.readers.files import read_table
from cfgtui.engine.formats.readers.workbooks.number_formats import format_number
from cfgtui.engine.services.audit_inputs import open_for_review
from cfgtui.store.dataset import items

SAMPLES = Path(__file__).with_name("samples")
HEADER = ["video", "question", "answer"]
EPOCH = datetime(1899, 12, 30)


def read(path="in.xlsx", sheet=None):
    return read_table(Path(path), HEADER, FileOptions(sheet=sheet))


def values(table):
    return [list(row.values.values()) for row in table.rows]


def write_workbook(rows_by_sheet, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in rows_by_sheet.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save("in.xlsx")
    return book


def rewrite_members(edit):
    with zipfile.ZipFile(io.BytesIO(Path("in.xlsx").read_bytes())) as original:
        members = {name: edit(name, original.read(name)) for name in original.namelist()}
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def test_several_sheets_of_questions_are_named_and_each_can_be_chosen(empty_project, cli):
    path = SAMPLES / "sheets.xlsx"
    assert "--sheet one of 'Temporal', 'Causal'" in cli("import", "qa", path, status=2).err
    assert "has no sheet 'Spatial'" in cli("import", "qa", path, "--sheet", "Spatial", status=2).err
    assert "Read the sheet 'Temporal'" in cli("import", "qa", path, "--sheet", "Temporal").out
    report = cli("import", "qa", path, "--sheet", "causal", "--json").json
    assert (report["added"], report["sheets"]) == (3, {str(path): "Causal"})
    assert len(items.questions(empty_project.db)) == 5


def test_a_hidden_sheet_is_read_only_on_request():
    old, final = [HEADER, ["v", "Old?", "x"]], [HEADER, ["v", "Final?", "y"]]
    write_workbook(
        {"Old": old, "Notes": [["question"], ["What is asked"]], "Final": final}, ["Old"]
    )
    table = read()
    assert (table.sheet, values(table)) == ("Final", final[1:])
    assert "and not 'Old' (hidden), 'Notes'. Choose another with --sheet" in table.warnings[0]
    assert values(read(sheet="Old")) == old[1:]

    write_workbook({"Old": old, "Notes": [["Nothing here"]]}, ["Old"])
    with pytest.raises(UserError, match=r"hidden sheet. Give --sheet one of 'Old' \(hidden\)"):
        read()


def test_an_audit_and_a_review_compare_two_sheets_of_one_workbook(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    header = ["id", "correct"]
    write_workbook(
        {"Base": [header, [1, False], [2, True]], "Ours": [header, [1, True], [2, True]]}
    )
    choices = ["--sheet", "Base", "--sheet", "b:Ours"]
    report = cli("audit", "in.xlsx", "in.xlsx", *choices, "--json").json
    assert (report["outcomes"]["fixed"], report["sheets"]) == (1, {"a": "Base", "b": "Ours"})
    assert "A and B are one and the same." not in report["notes"]

    folders = set()
    for sheets in (["Base", "b:Ours"], ["Ours", "b:Base"]):
        project, _ = open_for_review(None, "in.xlsx", "in.xlsx", (), sheets)
        with project:
            folders.add(project.folder)
    assert len(folders) == 2


def test_a_sheet_named_for_another_kind_of_file_is_warned_of():
    Path("in.csv").write_text("video,question\nv,Why?\n")
    assert "--sheet does not apply to in.csv" in read("in.csv", "Final").warnings[0]


def test_options_are_what_the_sheet_shows(empty_project, cli):
    cli("import", "qa", SAMPLES / "dates.xlsx")
    assert {
        item.content.text: item.content.options for item in items.questions(empty_project.db)
    } == {
        "When?": ("00:05", "00:12", "00:30", "01:05"),
        "How full?": ("25%", "50%", "75%", "100%"),
        "How many?": ("1-2", "3-4", "5", "TRUE"),
        "Frac": ("1/3", "1/2", "1234567.5", "0.3"),
    }


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (1234.5678, "#,##0.00;[Red]-#,##0.00", "1234.5678"),
        (7, "000", "007"),
        (7, '"clip_"000', "clip_007"),
        (12345, "0.00E+00", "12345"),
        (0.125, "0%", "13%"),
        (-0.075, "0.00%", "-7.50%"),
        (2.5, '0.0#" s"', "2.5 s"),
        (1234.5, "[$€-407]\\ #,##0.00", "€ 1,234.50"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (0, '"Yes";;"No"', "No"),
        (1.5, "#\\ ?/?", "1 1/2"),
        (1.5, "?/8", "12/8"),
        (5 / 1440, "h:mm", "0:05"),
        (3905 / 86400, "mm:ss", "65:05"),
        (65.5 / 86400, "mm:ss.0", "01:05.5"),
        (1.0625, "[h]:mm:ss", "25:30:00"),
        (0.55, "h:mm\\ AM/PM", "1:12 PM"),
        (46024, "d\\-mmm", "2-Jan"),
        (46024.5, "[$-409]dddd, DD/MM/YY hh:mm;@", "Friday, 02/01/26 12:00"),
        (46024, 'm"月"d"日"', "1月2日"),
    ],
)
def test_a_number_is_shown_by_its_format(number, number_format, shown):
    assert format_number(number, number_format, EPOCH) == shown


def test_a_numeric_field_gets_the_exact_number_behind_its_format(empty_project, cli):
    book = write_workbook({"s": [["id", "correct", "cost_usd"], [1, 1, 0.0149]]})
    book.active["C2"].number_format = '"$"0.00'
    book.save("in.xlsx")
    report = cli("import", "run", "in.xlsx", "--name", "r", "--json").json
    assert report["first"][0]["answer"]["usage"]["cost_usd"] == 0.0149


def test_dates_of_both_epochs_and_escaped_characters_are_read():
    for date_1904 in (False, True):
        with xlsxwriter.Workbook("in.xlsx", {"date_1904": date_1904}) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, HEADER)
            sheet.write_row(1, 0, ["a\rb", "_x000D_"])
            sheet.write_datetime(1, 2, datetime(2026, 1, 2), book.add_format({"num_format": 14}))
        assert values(read()) == [["a\rb", "_x000D_", "2026-01-02"]]


def test_an_error_cell_is_named_and_its_row_can_be_skipped(empty_project, cli):
    path = SAMPLES / "errcell.xlsx"
    assert "the cell F2 holds the error #NAME?" in cli("import", "qa", path, status=2).err
    assert cli("import", "qa", path, "--skip-bad-rows", "--json").json["added"] == 1


def test_a_formula_is_its_value_or_is_named_if_a_script_left_it_without_one():
    rows = [HEADER, ["v", "Sum?", "=1+1"], ["v", "Why?", "So."]]
    write_workbook({"s": rows})
    assert "the cell C2 holds a formula that was never calculated" in read().bad_rows[0].cause
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
        sheet.write_formula("C3", "=2+2", value=4)
    table = read()
    assert ([row.location for row in table.bad_rows], values(table)[0][2]) == (["row 2"], "4")


def test_merged_cells_fill_their_rows_and_what_is_hidden_or_unnamed_is_warned_of():
    book = write_workbook({"s": [["Title"], HEADER, ["v", "A?", "a"], [None, "B?", "b", "check"]]})
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A3:A4")
    book.active.row_dimensions[4].hidden = True
    book.save("in.xlsx")
    table = read()
    assert values(table) == [["v", "A?", "a"], ["v", "B?", "b"]]
    hidden, unnamed = table.warnings
    assert "read too: 1, the first being row 4" in hidden
    assert "under no column name, which were left out. The first is 'check', in row 4" in unnamed


def test_an_xls_file_is_read_with_a_warning_about_formats():
    table = read(SAMPLES / "hidden_first.xls")
    assert (table.sheet, table.rows[0].location) == ("Final", "row 4")
    assert values(table) == [["7", "v", "Final?", "0.25"]]
    assert "read without their formats" in table.warnings[1]


def test_a_strict_workbook_is_read():
    def make_strict(_, data):
        old = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
        return re.sub(old, rb"http://purl.oclc.org/ooxml/\1/", data)

    write_workbook({"s": [HEADER, ["v", "Why?", 5]]})
    rewrite_members(make_strict)
    assert values(read()) == [["v", "Why?", "5"]]


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        ("sheet1.xml", "the sheet 's' is damaged"),
        ("workbook.xml", "cannot be read as a spreadsheet"),
    ],
)
def test_a_damaged_workbook_is_refused_with_the_cause(member, cause):
    write_workbook({"s": [HEADER, ["v", "Why?", "So."]]})
    rewrite_members(lambda name, data: data[:150] if name.endswith(member) else data)
    with pytest.raises(UserError, match=cause):
        read()
