"""Read the text of `--serve` as a program, its arguments and its environment variables."""

import os
import re
import shlex
from dataclasses import dataclass
from itertools import pairwise, takewhile

from cfgtui.store.errors import UserError

HOST = "127.0.0.1"

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|[12&]?>.*|<")
_SECRET_NAME = re.compile(r"(?i)[\w-]*(key|token|secret|password)")
_MIN_SECRET_LENGTH = 4  # hiding a shorter value would garble the output


@dataclass(frozen=True)
class CommandLine:
    """A server's command, split into words as a shell would split it."""

    variables: dict[str, str]
    """The assignments, such as CUDA_VISIBLE_DEVICES=1, that stand before the program."""
    arguments: list[str]
    """The program, and then its arguments."""

    def hide_secrets(self, text: str) -> str:
        """Replace the values of the options and variables that are named like keys or tokens."""
        joined = [word.partition("=")[::2] for word in self.arguments]
        options = [pair for pair in (*pairwise(self.arguments), *joined) if pair[0][:1] == "-"]
        assignments = [pair for pair in joined if pair[0].isupper()]  # as in `docker run -e`
        for name, value in (*self.variables.items(), *options, *assignments):
            if _SECRET_NAME.fullmatch(name) and len(value) >= _MIN_SECRET_LENGTH:
                text = text.replace(value, "[hidden]")
        return text


def parse_command(command: str, port: int) -> CommandLine:
    """Split a command, and tell it where to listen. Raise UserError if it cannot be run."""
    try:
        words = shlex.split(command.replace("\\\n", ""))
    except ValueError as error:
        raise UserError(f"The command of --serve cannot be read: {error}.") from error
    if operator := next(filter(_SHELL_OPERATOR.fullmatch, words), None):
        raise UserError(
            f"The command of --serve is run without a shell, so it cannot use {operator}. Put it "
            "in a script, or write: sh -c '… --host {host} --port {port}'"
        )
    # The other braces may be JSON, so str.format will not do.
    words = [word.replace("{host}", HOST).replace("{port}", str(port)) for word in words]
    assignments = [word.partition("=") for word in takewhile(_ASSIGNMENT.match, words)]
    variables = {name: _expand_home(value) for name, _, value in assignments}
    arguments = [_expand_home(word) for word in words[len(assignments) :]]
    if not arguments:
        raise UserError("--serve needs a command that starts a server, as in 'vllm serve MODEL'.")
    if "{port}" not in command:
        arguments += ["--host", HOST, "--port", str(port)]
    return CommandLine(variables, arguments)


def _expand_home(word: str) -> str:
    return os.path.expanduser(word)  # noqa: PTH111 - a Path would also rewrite URLs
