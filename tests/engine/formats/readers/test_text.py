import pytest

from cfgtui.engine import UserError
from cfgtui.engine.formats.readers.text import decode_file

WESTERN = ["é", "Thé", "½ × 3", "“ÉTÉ” … 5 €", "a" * 5000 + "é" + "b" * 5000]
UNICODE = ["😀", "abc漢def", "a\x1b[0m\x01\x7f é", "a\u200bb\u2028c", "charset=cp1252 é"]


@pytest.fixture
def decode(tmp_path):
    def write_and_decode(data):
        (tmp_path / "in.csv").write_bytes(data)
        return decode_file(tmp_path / "in.csv")

    return write_and_decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_with_a_byte_order_mark_is_read_exactly(decode, encoding):
    for text in ["", "a", *WESTERN, *UNICODE]:
        assert decode(f"\ufeff{text}".encode(encoding)) == (text, ())


def test_valid_utf_8_is_never_taken_for_another_encoding(decode):
    for text in ["", "a", *WESTERN, *UNICODE]:
        assert decode(text.encode()) == (text, ())
        assert decode(f"id,reply\n1,{text}\n".encode()) == (f"id,reply\n1,{text}\n", ())


def test_windows_1252_is_read_with_a_warning(decode):
    for text in WESTERN:
        decoded = decode(text.encode("cp1252"))
        assert decoded.text == text
        assert "read as Windows-1252" in decoded.warnings[0]


def test_the_end_of_file_mark_of_dos_is_dropped(decode):
    assert decode(b"id\r\n1\r\n\x1a").text == "id\r\n1\r\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id\n\x81\n", "not text in a known encoding"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "not a text file"),
        ("id\né\n".encode("utf-16")[:-1], "not a text file"),
        ("id\né\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
    ],
)
def test_bytes_that_cannot_be_read_are_refused_with_the_cause(decode, data, cause):
    with pytest.raises(UserError, match=rf"in\.csv.*{cause}"):
        decode(data)


@pytest.mark.parametrize("command", [["qa"], ["captions"], ["run", "--name", "a"]])
def test_every_import_warns_of_a_file_that_mixes_encodings(empty_project, cli, tmp_path, command):
    header = b"id,video,question,answer,caption\n"
    rows = "1,a,Why?,So.,Thé\n".encode() + "2,b,Why?,So.,Thé\n".encode("cp1252")
    (tmp_path / "in.csv").write_bytes(header + rows)
    assert "in.csv is not valid UTF-8" in cli("import", *command, "in.csv", "--dry-run").err


def test_a_joined_file_of_answers_is_warned_of_too(empty_project, cli, tmp_path):
    (tmp_path / "q.csv").write_text("id,video,question\n1,v,Why?\n")
    (tmp_path / "a.csv").write_text("id,answer\n1,Thé\n", "cp1252")
    assert "a.csv is not valid UTF-8" in cli("import", "qa", "q.csv", "a.csv").err
