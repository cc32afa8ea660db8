"""Commands that look after a project: `doctor` and `backup`."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, globals_of, project_of
from cfgtui.tui.commands.output import print_json, say

if TYPE_CHECKING:
    from cfgtui.engine.doctor import Check

cli = typer.Typer()

_SMALLEST = os.terminal_size((80, 24))


@cli.command()
def backup(
    context: Context,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder, or a NAME.db file.")],
    as_json: Json = False,
) -> None:
    """Copy the project, without its videos, even while people work."""
    from cfgtui.store.backup import back_up

    back_up(project_of(context), out)
    print_json({"backup": str(out.resolve())}) if as_json else say(f"Backed up to {out}.")


@cli.command()
def doctor(context: Context, as_json: Json = False) -> None:
    """Check the terminal, mpv, the project, its videos, its models and the GPU."""
    from cfgtui.engine.doctor import Level, check_gpu, check_project

    def every_check() -> Iterator["Check"]:
        yield from _check_terminal()
        yield from _check_video()
        yield _check_keys()
        yield from check_project(globals_of(context).folder)
        yield check_gpu()

    checks = []
    for check in every_check():
        checks.append(check)
        if not as_json:
            say(f"{check.level:8} {check.name}: {check.detail}")
    failed = any(check.level is Level.FAILED for check in checks)
    if as_json:
        print_json({"ok": not failed, "checks": checks})
    raise typer.Exit(int(failed))


def _check_terminal() -> Iterator["Check"]:
    from cfgtui.engine.doctor import Check, Level

    size = shutil.get_terminal_size()
    worries = {
        "This is no terminal. Over SSH, the app needs `ssh -t`.": not sys.stdin.isatty(),
        f"It is {size.columns}×{size.lines}, and the app needs 80×24.": (
            size.columns < _SMALLEST.columns or size.lines < _SMALLEST.lines
        ),
        "Video may show in few colours. If your terminal has more, set COLORTERM=truecolor.": (
            os.environ.get("COLORTERM") not in ("truecolor", "24bit")
        ),
        "Its encoding is not UTF-8. Set LANG=C.UTF-8.": sys.getfilesystemencoding() != "utf-8",
    }
    found = [Check("terminal", Level.WARNING, worry) for worry, holds in worries.items() if holds]
    yield from found or [Check("terminal", Level.OK, f"{size.columns}×{size.lines}, full colour.")]


def _check_video() -> Iterator["Check"]:
    from cfgtui.engine.doctor import Check, Level
    from cfgtui.tui.terminal.abilities import chosen_renderer
    from cfgtui.tui.terminal.link import stated_rate
    from cfgtui.tui.terminal.tmux import ask_tmux
    from cfgtui.tui.viewers import mpv

    try:
        chosen_renderer()
        stated_rate()
    except UserError as error:
        yield Check("video", Level.FAILED, str(error))
    if (tmux := ask_tmux()) and not tmux.passes_through:
        advice = "For kitty or sixel pictures in tmux, `set -g allow-passthrough on`."
        yield Check("tmux", Level.WARNING, advice)
    try:
        yield Check("mpv", Level.OK, mpv.program())
    except UserError as error:
        yield Check("mpv", Level.WARNING, str(error))


def _check_keys() -> "Check":
    from cfgtui.engine.doctor import Check, Level
    from cfgtui.tui import keys

    try:
        changed = len(keys.load())
    except UserError as error:
        return Check("keys", Level.FAILED, str(error))
    return Check("keys", Level.OK, f"{changed or 'None'} changed in {keys.keys_path()}.")
