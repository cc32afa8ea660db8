"""The `tools` commands, which make and manage an agent's composite tools."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.engine.jobs.settings import DEFAULT_SYNTHESIS_QUESTIONS, SynthesisSettings
from cfgtui.engine.services.requests import SynthesisRequest
from cfgtui.tui.commands.context import Context, Json, person_of, project_of
from cfgtui.tui.commands.job_options import (
    ApiKeyEnv,
    BaseUrl,
    Budget,
    Detach,
    Device,
    DryRun,
    Model,
    NoEngine,
    Serve,
    TrustRemoteCode,
    default_of,
    max_tokens_option,
    option,
)
from cfgtui.tui.commands.job_progress import JobOptions, submit_and_report
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.commands.screens import open_app

cli = typer.Typer(
    help="Make and manage an agent's composite tools. With no command, open their screen."
)

ToolName = Annotated[
    str, typer.Argument(metavar="TOOL", help="Give the tool's name, or its number in the list.")
]


@cli.callback(invoke_without_command=True)
def _open_screen(context: Context) -> None:
    if context.invoked_subcommand is None:
        from cfgtui.tui.screens.tools import ToolsScreen

        open_app(context, project_of(context), ToolsScreen)


@cli.command()
def synthesize(
    context: Context,
    model: Model,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    questions: Annotated[
        int | None,
        option(
            "N",
            "Show the model N questions, and hold them out of runs with --tools dynamic.",
            f"{DEFAULT_SYNTHESIS_QUESTIONS}, or half of the questions if that is fewer",
            minimum=1,
        ),
    ] = None,
    seed: Annotated[
        int | None,
        option(
            "N",
            "Seed the choice of questions and the sampling of replies.",
            default_of(SynthesisSettings, "seed"),
        ),
    ] = None,
    max_tokens: Annotated[int | None, max_tokens_option(SynthesisSettings)] = None,
    device: Device = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Have a model propose tools for held-out questions, write them, and keep those that pass."""
    request = SynthesisRequest(
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        questions=questions,
        seed=seed,
        max_tokens=max_tokens,
        device=device,
        budget=budget,
    )
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    submit_and_report(project_of(context), request, options)


@cli.command("add")
def add_tool(
    context: Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Read one Python function from this file.")
    ],
    encoding: Annotated[
        str | None,
        typer.Option(
            metavar="E",
            help="Read the file in this encoding, such as cp1252. "
            "[default: UTF-8, or the one that a byte-order mark names]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Verify a function of your own as a synthesized one would be, and register it."""
    from cfgtui.engine.services import tool_registry

    tool = tool_registry.add_tool(project_of(context), file, person_of(context), encoding=encoding)
    print_result(as_json, tool, f"Registered {tool.name}. Use it with --tools dynamic.")


@cli.command("list")
def list_tools(context: Context, as_json: Json = False) -> None:
    """List every tool that was proposed, with its status."""
    from cfgtui.engine.services import tool_registry
    from cfgtui.tui.reports.tools import tools_table

    tools = tool_registry.list_tools(project_of(context))
    print_result(as_json, {"tools": tools}, tools_table(tools))


@cli.command("show")
def show_tool(context: Context, name: ToolName, as_json: Json = False) -> None:
    """Print a tool's status, its use by runs, and its code."""
    from cfgtui.engine.services import tool_registry
    from cfgtui.tui.reports.tools import tool_text

    tool = tool_registry.find_tool(project_of(context), name)
    print_result(as_json, tool, tool_text(tool))


@cli.command("enable")
def enable_tool(context: Context, name: ToolName, as_json: Json = False) -> None:
    """Offer a tool to new runs."""
    from cfgtui.engine.services import tool_registry

    tool = tool_registry.enable_tool(project_of(context), name)
    print_result(as_json, {"name": tool.name, "enabled": tool.enabled}, f"{tool.name} is enabled.")


@cli.command("disable")
def disable_tool(context: Context, name: ToolName, as_json: Json = False) -> None:
    """Stop offering a tool to new runs."""
    from cfgtui.engine.services import tool_registry

    tool = tool_registry.disable_tool(project_of(context), name)
    print_result(as_json, {"name": tool.name, "enabled": tool.enabled}, f"{tool.name} is disabled.")
