import bz2
import gzip
import io
import json
import lzma
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cfgtui.engine import UserError
from cfgtui.engine.formats.readers.archives import zstd
from cfgtui.engine.formats.readers.files import read_table
from cfgtui.engine.formats.readers.nesting import unnest
from cfgtui.engine.formats.readers.rows import as_text

SAMPLES = Path(__file__).with_name("samples")
KNOWN_NAMES = ["video", "question", "answer"]
CSV = b"video,question\nv,Why?\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def zip_as_macos_does(data):
    return zipped({"qa/": b"", "qa/in.csv": data, "__MACOSX/qa/._in.csv": b"\0"})


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zip_as_macos_does]


def read(path):
    return [row.values for row in unnest(read_table(Path(path), KNOWN_NAMES), KNOWN_NAMES).rows]


def read_bytes(data):
    Path("in").write_bytes(data)
    return read("in")


def test_gzipped_questions_are_imported(empty_project, cli):
    report = cli("import", "qa", SAMPLES / "qa.jsonl.gz", "--json").json
    assert [question["answer"] for _, _, question, _ in report["first"]] == ["w", "z"]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_compressed_file_is_read_unless_it_is_cut_off_or_a_bomb(compress):
    assert read_bytes(compress(CSV)) == [{"video": "v", "question": "Why?"}]
    with pytest.raises(UserError, match="damaged"):
        read_bytes(compress(CSV)[:-6])
    with pytest.raises(UserError, match="limit of 200 times its size"):
        read_bytes(compress(b"\n" * 3 * 2**20))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), r"zip file of 2 files \(a.csv, b.csv\)"),
        (zipped({"inner.zip": zipped({"a.csv": CSV})}), "holds another zip file"),
        (zipped({"header.json": "{}"}), "Inspect log that was written without its samples"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (b"\n<!DOCTYPE html>\n<html>", "is a web page"),
        (b"PAR1 and no more", "cannot be read as Parquet"),
    ],
    ids=["two files", "nested zip", "no samples", "LFS", "HTML", "Parquet"],
)
def test_a_file_that_holds_no_table_is_refused_with_the_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        read_bytes(data)


@pytest.mark.parametrize("name", ["stray_cell.xlsx", "stray_cell2.xlsx"])
def test_a_stray_cell_in_the_last_row_costs_nothing(name):
    assert read(SAMPLES / name) == [{"video": "a", "question": "q", "answer": "a"}]


def write_null_rows():
    pq.write_table(pa.table({"question": pa.nulls(5_000_000)}), "in")


def write_compressed_page():
    pq.write_table(pa.table({"question": ["x" * 40_000_000]}), "in", compression="brotli")


def write_repeated_category():
    pq.write_table(pa.table({"a": pa.DictionaryArray.from_arrays([0] * 999, ["x" * 10**5])}), "in")


def write_diagonal_sheet():
    book = openpyxl.Workbook()
    for number in range(1, 2000):
        book.active.cell(number, number, 1)
    book.save("in")


def write_wide_header():
    Path("in").write_text(",".join(map(str, range(2000))) + "\n" + "x\n" * 2000)


def write_different_keys():
    Path("in").write_text(json.dumps([{number: 1} for number in range(2000)]))


def write_inherited_fields():
    fields = dict.fromkeys(range(2000), 1)
    Path("in").write_text(json.dumps({**fields, "rows": [{"question": "?"}] * 2000}))


@pytest.mark.parametrize(
    "write",
    [
        write_null_rows,
        write_compressed_page,
        write_repeated_category,
        write_diagonal_sheet,
        write_wide_header,
        write_different_keys,
        write_inherited_fields,
    ],
)
def test_a_small_file_with_a_huge_table_is_refused(write):
    write()
    with pytest.raises(UserError, match="limit of 1,000 times the file's size"):
        read("in")


@pytest.mark.parametrize("name", ["inflates_3GB.parquet", "stray_cell.xls"])
def test_a_sample_with_a_huge_table_is_refused(name):
    with pytest.raises(UserError, match="limit of 1,000 times the file's size"):
        read(SAMPLES / name)


def test_parquet_bytes_decimals_and_empty_rows_are_read_as_in_a_spreadsheet(tmp_path):
    columns = {"question": ["Café?".encode(), None], "end": [Decimal("1.25"), None]}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    (row,) = read(tmp_path / "in.parquet")
    assert (as_text(row["question"]), row["end"]) == ("Café?", "1.25")
