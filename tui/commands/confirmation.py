"""Show what a change will do, ask whether to make it, and report the outcome."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.output import print_json, print_rich, print_text

if TYPE_CHECKING:
    from cfgtui.engine.annotation.effects import ChangeReport

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Make the change without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what it would do, and stop there.")]


@dataclass
class Confirmation:
    """The dialogue of one command. With `yes`, it asks nothing."""

    yes: bool
    as_json: bool
    _was_shown: bool = False

    def ask(self, preview: "ChangeReport") -> bool:
        """Show the preview on stderr, and return whether the person wants the change."""
        from cfgtui.tui.reports.changes import change_text

        Console(stderr=True).print(change_text(preview))
        self._was_shown = True
        print("Make this change? [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline() if sys.stdin else ""
        if not answer:
            print(file=sys.stderr)
            raise UserError("Nobody answered, so nothing was changed. Add --yes to skip asking.")
        return answer.strip().casefold() in ("y", "yes")

    def finish(self, report: "ChangeReport") -> None:
        """Print the outcome. The exit status is 1 if all that was to be changed is left alone."""
        from cfgtui.tui.reports.changes import change_text, undo_hint

        if self.as_json:
            print_json(report)
        else:
            if not self._was_shown:
                print_rich(change_text(report))
            if report.change:
                print_text(undo_hint(report))
            elif report.is_empty and not report.left_alone:
                print_text("Nothing was changed, as nothing matches or all is so already.")
            else:
                print_text("Nothing was changed.")
        if report.is_empty and report.left_alone:
            raise typer.Exit(1)
