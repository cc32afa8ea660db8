"""The `engine` commands."""

from collections import deque
from typing import Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_json, say, show
from cfgtui.tui.wording import counted

cli = typer.Typer(help="Control the background worker.", no_args_is_help=True)


@cli.command()
def start(
    context: Context,
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Work in this process, as under Slurm.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Work through your queued jobs, then exit."""
    from cfgtui.engine.jobs import control

    project = project_of(context)
    if not foreground:
        running = control.start(project)
        message = "The engine is running." if running else "No jobs of yours are waiting."
        print_json({"running": running}) if as_json else say(message)
        return

    from cfgtui.engine.jobs.worker import serve

    serve(project.folder)
    status(context, as_json)
    if any(each.failed or each.open_jobs for each in control.my_progress(project)):
        raise typer.Exit(1)


@cli.command()
def stop(
    context: Context,
    everyones: Annotated[bool, typer.Option("--all", help="Every user's engine.")] = False,
    as_json: Json = False,
) -> None:
    """Stop your engine. Finished results stay, and the rest stays queued."""
    from cfgtui.engine.jobs import control

    count = control.stop(project_of(context), everyones=everyones)
    message = f"Stopped {counted(count, 'engine')}." if count else "No engine was running."
    print_json({"stopped": count}) if as_json else say(message)


@cli.command()
def status(context: Context, as_json: Json = False) -> None:
    """Show the engines and their jobs."""
    from cfgtui.engine.status import engine_status
    from cfgtui.tui.reports.status import jobs_text

    found = engine_status(project_of(context))
    if as_json:
        print_json({"running": bool(found.engines), **vars(found)})
        return
    for engine in found.engines:
        say(f"The engine of {engine.account} runs as process {engine.pid} on {engine.host}.")
    if not found.engines:
        say("No engine is running.")
    show(jobs_text(found))


@cli.command()
def logs(
    context: Context,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, metavar="N")] = 50,
    as_json: Json = False,
) -> None:
    """Print the end of your engine's log."""
    from cfgtui.engine.jobs import control

    path = control.log_path(project_of(context))
    tail: list[str] = []
    if path.exists():
        with path.open(encoding="utf-8", errors="replace") as log:
            tail = [line.rstrip("\n") for line in deque(log, lines)]
    if as_json:
        print_json({"path": str(path), "lines": tail})
    else:
        say("\n".join(tail) or "Your engine has logged nothing yet.")


@cli.command()
def retry(context: Context, as_json: Json = False) -> None:
    """Queue your failed jobs again, and start the engine."""
    from cfgtui.engine.jobs import control

    count = control.retry(project_of(context))
    message = f"Queued {counted(count, 'job')} again." if count else "No job of yours has failed."
    print_json({"retried": count}) if as_json else say(message)
