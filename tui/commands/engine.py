"""The `engine` commands."""

import os
import sys
from typing import Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_json, print_result, print_rich, print_text
from cfgtui.tui.formatting import pluralize

cli = typer.Typer(help="Control the background worker.", no_args_is_help=True)


@cli.command()
def start(
    context: Context,
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Work in this process, as under Slurm.")
    ] = False,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run local models on this cluster, auto or local."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Work through your queued jobs, then exit."""
    from cfgtui.engine.jobs.runtime import control

    project = project_of(context)
    address = control.ray_address(project, ray)
    if ray and any(engine.ray != ray for engine in control.my_engines(project)):
        control.stop(project)  # the engine that a job command started hands over
    if not foreground:
        running = control.start(project, address)
        message = "The engine is running." if running else "No jobs of yours are waiting."
        print_result(as_json, {"running": running}, message)
        return

    from cfgtui.engine.jobs.runtime.process import run_engine

    ended = run_engine(project.folder, address)
    status(context, as_json)
    if not ended:
        sys.stdout.flush()
        project.close()
        os._exit(1)
    if any(each.failed or each.open_jobs or each.paused for each in control.my_progress(project)):
        raise typer.Exit(1)


@cli.command()
def stop(
    context: Context,
    everyones: Annotated[bool, typer.Option("--all", help="Every user's engine.")] = False,
    as_json: Json = False,
) -> None:
    """Stop your engine. Finished results stay, and the rest stays queued."""
    from cfgtui.engine.jobs.runtime import control

    project = project_of(context)
    count = control.stop(project, everyones=everyones)
    message = (
        f"Stopped {pluralize(count, 'engine')}." if count else "No engine of yours was running."
    )
    if others := [engine.account for engine in control.running_engines(project)]:
        message += f" That of {', '.join(others)} goes on; --all stops it."
    print_result(as_json, {"stopped": count}, message)


@cli.command()
def status(context: Context, as_json: Json = False) -> None:
    """Show the engines and their jobs."""
    from cfgtui.engine.services.status import engine_status
    from cfgtui.tui.reports.jobs import jobs_text

    found = engine_status(project_of(context))
    if as_json:
        print_json({"running": bool(found.engines), **vars(found)})
        return
    for engine in found.engines:
        ray = f", with Ray at {engine.ray}" if engine.ray else ""
        print_text(
            f"The engine of {engine.account} runs as process {engine.pid} on {engine.host}{ray}."
        )
    if not found.engines:
        print_text("No engine is running.")
    print_rich(jobs_text(found))


@cli.command()
def logs(
    context: Context,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, metavar="N")] = 50,
    as_json: Json = False,
) -> None:
    """Print the end of your engine's log."""
    from cfgtui.engine.jobs.runtime import control

    project = project_of(context)
    path, tail = control.log_path(project), control.log_tail(project, lines)
    if as_json:
        print_json({"path": str(path), "lines": tail})
    else:
        print_text("\n".join(tail) or "Your engine has logged nothing yet.")


def _add_change(name: str, done: str, about: str, none: str) -> None:
    @cli.command(name, help=about)
    def change(
        context: Context,
        run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Else all.")] = None,
        as_json: Json = False,
    ) -> None:
        from cfgtui.engine.jobs.runtime import control

        count = getattr(control, name)(project_of(context), run)
        message = f"{done.capitalize()} {pluralize(count, 'job')}."
        print_result(as_json, {done: count}, message if count else f"No job of yours {none}.")


_add_change("pause", "paused", "Hold your jobs back until you resume them.", "is under way")
_add_change("resume", "resumed", "Go on with your paused jobs.", "is paused")
_add_change(
    "cancel", "cancelled", "Drop your jobs, failed ones too. Finished results stay.", "is left"
)
_add_change("retry", "retried", "Queue your failed jobs again.", "has failed")
