import pytest

from cfgtui.engine import UserError
from cfgtui.engine.models.serve_command import parse_command

APPENDED = ["--host", "127.0.0.1", "--port", "81"]


@pytest.mark.parametrize(
    ("command", "variables", "arguments"),
    [
        ("vllm serve m", {}, ["vllm", "serve", "m", *APPENDED]),
        ("vllm \\\n serve", {}, ["vllm", "serve", *APPENDED]),
        ("s --bind {host}:{port}", {}, ["s", "--bind", "127.0.0.1:81"]),
        ("""s --limit '{"image": 32}'""", {}, ["s", "--limit", '{"image": 32}', *APPENDED]),
        ("A=1 B='x y' s C=2", {"A": "1", "B": "x y"}, ["s", "C=2", *APPENDED]),
        ("AT={host}:{port} s", {"AT": "127.0.0.1:81"}, ["s"]),
        ("A=~/a ~/s http://a//b", {"A": "/home/me/a"}, ["/home/me/s", "http://a//b", *APPENDED]),
        ("sh -c 'a && b {port}'", {}, ["sh", "-c", "a && b 81"]),
    ],
)
def test_a_command_is_split_and_told_its_port(command, variables, arguments, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    command_line = parse_command(command, 81)
    assert (command_line.variables, command_line.arguments) == (variables, arguments)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "needs a command"),
        ("A=1", "needs a command"),
        ("s 'open", "cannot be read"),
        ("cd x && s", "cannot use &&"),
        ("s >log", "without a shell"),
        ("s &", "without a shell"),
    ],
)
def test_a_command_that_cannot_run_is_refused(command, message):
    with pytest.raises(UserError, match=message):
        parse_command(command, 81)


def test_keys_and_tokens_are_hidden_and_other_values_are_not():
    command = "HF_TOKEN=first s --api-key second --admin-key=third -e A_SECRET=fourth --tokens 4096"
    hidden = parse_command(command, 81).hide_secrets("first second third fourth 4096")
    assert hidden == "[hidden] [hidden] [hidden] [hidden] 4096"
