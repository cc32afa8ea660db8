"""The `tools` commands."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store import tools
from cfgtui.store.errors import UserError
from cfgtui.store.tools import Fate
from cfgtui.tui.commands.context import Context, Json, person_of, project_of
from cfgtui.tui.commands.following import Manner, carry_out
from cfgtui.tui.commands.job_options import (
    MODEL,
    BaseUrl,
    Budget,
    Detach,
    Device,
    DryRun,
    KeyEnv,
    LongReply,
    NoEngine,
    Seed,
    resolve,
)
from cfgtui.tui.commands.output import tell
from cfgtui.tui.commands.screens import open_app

cli = typer.Typer(help="Make and keep an agent's composite tools. Alone, open their screen.")

Name = Annotated[str, typer.Argument(metavar="TOOL", help="Its name or its number.")]


@cli.callback(invoke_without_command=True)
def _open(context: Context) -> None:
    if context.invoked_subcommand is None:
        from cfgtui.tui.screens.tools import ToolsScreen

        open_app(context, project_of(context), ToolsScreen)


@cli.command()
def synthesize(
    context: Context,
    model: Annotated[str, MODEL],
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    questions: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="To hold out (50, and at most half).")
    ] = None,
    seed: Seed = None,
    max_tokens: LongReply = None,
    device: Device = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Have a model propose tools for held-out questions, write them, and keep those that pass."""
    from cfgtui.engine.jobs.settings import SynthesisSettings
    from cfgtui.engine.jobs.synthesize import plan_synthesis

    project = project_of(context)
    spec = resolve(project, model, base_url, api_key_env, device, None)
    settings = SynthesisSettings.given({"model": spec, "seed": seed, "max_tokens": max_tokens})
    before = len(tools.every(project.db))

    def fates() -> dict[str, int]:
        counts = Counter(tool.fate for tool in tools.every(project.db)[before:])
        return {fate.value: counts[fate] for fate in Fate}

    manner = Manner(dry_run, budget, detach, no_engine, as_json)
    carry_out(
        project, lambda within: [plan_synthesis(within, settings, questions)], [spec], manner, fates
    )


@cli.command()
def add(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One Python function.")],
    as_json: Json = False,
) -> None:
    """Put your own function through the same verification."""
    from cfgtui.engine.agent import registry

    found = registry.add(project_of(context).db, file, person_of(context))
    if found.fate is not Fate.ACCEPTED:
        raise UserError(f"{file} is not registered. {found.reason}")
    tell(as_json, found, f"Registered {found.name}. Use it with --tools dynamic.")


@cli.command("list")
def list_tools(context: Context, as_json: Json = False) -> None:
    """List every candidate with its fate."""
    from cfgtui.engine.agent import registry
    from cfgtui.tui.reports.tools import tools_table

    found = registry.entries(project_of(context).db)
    tell(as_json, {"tools": found}, tools_table(found))


@cli.command("show")
def show_tool(context: Context, name: Name, as_json: Json = False) -> None:
    """Print a tool's fate, use and code."""
    from cfgtui.engine.agent import registry
    from cfgtui.tui.reports.tools import tool_text

    found = registry.find(project_of(context).db, name)
    tell(as_json, found, tool_text(found))


def _add_switch(verb: str, about: str) -> None:
    @cli.command(verb, help=about)
    def switch(context: Context, name: Name, as_json: Json = False) -> None:
        from cfgtui.engine.agent import registry

        db, enabled = project_of(context).db, verb == "enable"
        registry.switch(db, tool := registry.find(db, name), enabled=enabled)
        tell(as_json, {"name": tool.name, "enabled": enabled}, f"{tool.name} is {verb}d.")


_add_switch("enable", "Offer a tool to new runs.")
_add_switch("disable", "Keep a tool from new runs.")
