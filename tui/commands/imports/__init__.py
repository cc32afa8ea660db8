"""The `import` commands."""

import typer

from cfgtui.tui.commands.imports import items, runs, videos

cli = typer.Typer(help="Add videos, clips, questions, captions or results.", no_args_is_help=True)
for command in (videos.videos, videos.lerobot, items.clips, items.qa, items.captions, runs.run):
    cli.command()(command)
