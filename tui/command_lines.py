"""Describe a command so that the app can offer it as a form, and write the form back as a line."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from glob import glob

from cfgtui.store.errors import UserError


@dataclass(frozen=True)
class Parameter:
    """An argument or an option of a command."""

    name: str
    label: str
    """As `--help` writes it: `FILE...` for an argument, or a flag such as `--model`."""
    help: str
    required: bool
    is_switch: bool
    repeats: bool
    is_path: bool
    choices: Sequence[str] = ()

    @property
    def is_option(self) -> bool:
        """Whether its label is a flag."""
        return self.label.startswith("-")

    def parse(self, text: str) -> list[str]:
        """Read a field's text as this parameter's values. Paths are expanded as by a shell."""
        text = text.strip()
        if not text:
            if self.required:
                raise UserError(f"{self.label} is needed.")
            return []
        if self.is_path and (not self.repeats or os.path.lexists(_expand_home(text))):
            return [_expand_home(text)]  # Even if it has spaces.
        try:
            values = shlex.split(text) if self.repeats else [text]
        except ValueError:
            raise UserError(f"{self.label} has a quotation mark that is not closed.") from None
        if not self.is_path:
            return values
        paths = map(_expand_home, values)
        return [match for path in paths for match in sorted(glob(path)) or [path]]  # noqa: PTH207


@dataclass(frozen=True)
class Command:
    """A command that works on a project without a screen of its own."""

    name: str
    """Its words, as in "import qa"."""
    summary: str
    parameters: Sequence[Parameter]

    def arguments(self, values: Mapping[str, Sequence[str]]) -> list[str]:
        """Write the words that follow `cfgtui`. No value can be taken for a flag."""
        options, positional = [], []
        for parameter in self.parameters:
            for value in values.get(parameter.name, ()):
                if not parameter.is_option:
                    positional.append(value)
                elif parameter.is_switch:
                    options.append(parameter.label)
                else:
                    options.append(f"{parameter.label}={value}")
        if any(value.startswith("-") for value in positional):
            options.append("--")
            return [*self.name.split(), *options, *positional]
        return [*self.name.split(), *positional, *options]


def _expand_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (Path's method fails for an unknown user)
