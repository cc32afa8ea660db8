from pathlib import Path

import pytest

from cfgtui.engine import UserError
from cfgtui.engine.formats.readers import text as decoding

WESTERN = ["é", "Thé", "½ × 3", "“ÉTÉ” … 5 €", "a" * 5000 + "é" + "b" * 5000]
UNICODE = ["😀", "abc漢def", "a\x1b[0m\x01\x7f é", "a\u200bb\u2028c", "charset=cp1252 é"]
TOOL = '''def look_at_the_start(detail: str):
    """Describe what Ayşe does in the first second."""
    return reason_over_frames(extract_frames(0, 1, 2), detail, mode="observe")'''


def decode(data, encoding=None):
    return decoding.decode(Path("in.csv"), data, encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_with_a_byte_order_mark_is_read_exactly(encoding):
    for text in ["", "a", *WESTERN, *UNICODE]:
        name = None if encoding == "utf-8" else encoding[:6]
        assert decode(f"\ufeff{text}".encode(encoding)) == (text, name, ())


def test_valid_utf_8_is_never_taken_for_another_encoding():
    for text in ["", "a", *WESTERN, *UNICODE]:
        assert decode(text.encode()) == (text, None, ())
        assert decode(f"id,reply\n1,{text}\n".encode()) == (f"id,reply\n1,{text}\n", None, ())


def test_windows_1252_is_read_with_a_warning():
    for text in WESTERN:
        decoded = decode(text.encode("cp1252"))
        assert decoded.text == text
        assert "read as Windows-1252" in decoded.warnings[0]


def test_the_end_of_file_mark_of_dos_is_dropped():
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
def test_bytes_that_cannot_be_read_are_refused_with_the_cause(data, cause):
    with pytest.raises(UserError, match=rf"in\.csv.*{cause}(?s:.*)--encoding"):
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
    output = cli("import", "qa", "q.csv", "a.csv")
    assert "a.csv is not valid UTF-8" in output.err
    assert "Decoded a.csv as cp1252." in output.out


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1254", "Ayşe"),
        ("gbk", "视频"),
        ("shift_jis", "動画"),
        ("utf-16-le", "é"),
        ("utf8", "\ufeffé"),
    ],
)
def test_a_named_encoding_is_used_without_a_warning(encoding, text):
    decoded = decode(text.encode(encoding), encoding)
    assert (decoded.text, decoded.warnings) == (text.lstrip("\ufeff"), ())
    assert decoded.encoding == (None if encoding == "utf8" else encoding)


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("turkish", "no such encoding"), ("zlib", "no such encoding"), ("utf-8", "position 2")],
)
def test_a_wrong_encoding_is_refused_with_the_cause(encoding, cause):
    with pytest.raises(UserError, match=f"--encoding {encoding}.*{cause}"):
        decode("Ayşe".encode("cp1254"), encoding)


def test_a_turkish_windows_csv_is_named_and_read_with_its_encoding(empty_project, cli):
    Path("tr.csv").write_text("id;video;question;answer\r\n1;v;Kim?;Ayşe Yılmaz\r\n", "cp1254")  # noqa: RUF001
    guessed = cli("import", "qa", "tr.csv", "--dry-run")
    assert "Decoded tr.csv as cp1252." in guessed.out
    assert "--encoding, such as cp1254" in guessed.err

    report = cli("import", "qa", "tr.csv", "--encoding", "windows-1254", "--json").json
    assert (report["encodings"], report["warnings"]) == ({"tr.csv": "cp1254"}, [])
    assert report["first"][0][2]["answer"] == "Ayşe Yılmaz"  # noqa: RUF001


def test_an_audit_reads_each_side_in_its_own_encoding(cli):
    for name, encoding in (("a.csv", "utf-8"), ("b.csv", "cp1254")):
        Path(name).write_text("id,correct\nAyşe,1\n", encoding)
    report = cli("audit", "a.csv", "b.csv", "--encoding", "b:cp1254", "--json").json
    assert (report["n"], report["encodings"]) == (1, {"b": "cp1254"})


def test_a_tool_that_is_not_utf_8_needs_its_encoding(empty_project, cli):
    Path("tool.py").write_text(TOOL, "cp1254")
    assert "--encoding" in cli("tools", "add", "tool.py", status=2).err
    added = cli("tools", "add", "tool.py", "--encoding", "cp1254", "--json").json
    assert added["code"] == TOOL
