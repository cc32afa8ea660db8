"""The `tools` commands."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import tools
from cfgtui.store.evaluation.tools import ToolStatus
from cfgtui.tui.commands.context import Context, Json, person_of, project_of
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
from cfgtui.tui.commands.job_progress import JobOptions, submit_and_wait
from cfgtui.tui.commands.output import print_result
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
    from cfgtui.engine.jobs.planning.synthesis import plan_synthesis
    from cfgtui.engine.jobs.settings import SynthesisSettings

    project = project_of(context)
    spec = resolve(project, model, base_url, api_key_env, device, None)
    settings = SynthesisSettings.from_options(
        {"model": spec, "seed": seed, "max_tokens": max_tokens}
    )
    before = len(tools.list_all(project.db))

    def fates() -> dict[str, int]:
        counts = Counter(tool.fate for tool in tools.list_all(project.db)[before:])
        return {fate.value: counts[fate] for fate in ToolStatus}

    manner = JobOptions(dry_run, budget, detach, no_engine, as_json)
    submit_and_wait(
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

    found = registry.add_tool_file(project_of(context).db, file, person_of(context))
    if found.fate is not ToolStatus.ACCEPTED:
        raise UserError(f"{file} is not registered. {found.reason}")
    print_result(as_json, found, f"Registered {found.name}. Use it with --tools dynamic.")


@cli.command("list")
def list_tools(context: Context, as_json: Json = False) -> None:
    """List every candidate with its fate."""
    from cfgtui.engine.agent import registry
    from cfgtui.tui.reports.tools import tools_table

    found = registry.list_tools(project_of(context).db)
    print_result(as_json, {"tools": found}, tools_table(found))


@cli.command("show")
def show_tool(context: Context, name: Name, as_json: Json = False) -> None:
    """Print a tool's fate, use and code."""
    from cfgtui.engine.agent import registry
    from cfgtui.tui.reports.tools import tool_text

    found = registry.find_tool(project_of(context).db, name)
    print_result(as_json, found, tool_text(found))


def _add_switch(verb: str, about: str) -> None:
    @cli.command(verb, help=about)
    def switch(context: Context, name: Name, as_json: Json = False) -> None:
        from cfgtui.engine.agent import registry

        db, enabled = project_of(context).db, verb == "enable"
        registry.set_enabled(db, tool := registry.find_tool(db, name), enabled=enabled)
        print_result(as_json, {"name": tool.name, "enabled": enabled}, f"{tool.name} is {verb}d.")


_add_switch("enable", "Offer a tool to new runs.")
_add_switch("disable", "Keep a tool from new runs.")
