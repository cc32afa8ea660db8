"""The `engine` commands, which control the background worker and its jobs."""

import os
import signal
import sys
from typing import Annotated

import typer

from cfgtui.store.job_queue.engines import EngineProcess
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.job_options import option
from cfgtui.tui.commands.json_keys import json_fields
from cfgtui.tui.commands.output import (
    print_json,
    print_result,
    print_rich,
    print_text,
    print_warning,
)
from cfgtui.tui.formatting import pluralize

cli = typer.Typer(help="Control the background worker.", no_args_is_help=True)

OptionalRun = Annotated[
    str | None,
    typer.Argument(metavar="[RUN]", help="Act only on this run's jobs. [default: all your jobs]"),
]


@cli.command()
def start(
    context: Context,
    foreground: Annotated[
        bool,
        typer.Option(
            "--foreground",
            help="Work in this process, as under Slurm. If another host has the project open, "
            "wait until it is closed there.",
        ),
    ] = False,
    ray: Annotated[
        str | None,
        option(
            "ADDRESS",
            "Run local models on this Ray cluster: an address, auto or local.",
            "the setting in cfgtui.toml, or no Ray",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Work through your queued jobs, then exit."""
    from cfgtui.engine.services import engine_control

    if foreground:
        _work_in_foreground(context, ray, as_json)
        return
    running = engine_control.start(project_of(context), ray)
    message = "The engine is running." if running else "No jobs of yours are waiting."
    print_result(as_json, {"running": running}, message)


def _work_in_foreground(context: Context, ray: str | None, as_json: bool) -> None:
    from cfgtui.engine.services import engine_control

    def print_wait(engine: EngineProcess) -> None:
        print_warning(f"Waiting for the lease of your engine on {engine.host} to run out.")

    # Until the engine runs and handles it, SIGTERM acts as ctrl+c does.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        project = project_of(context, wait=True)
        result = engine_control.work_in_foreground(project, ray, print_wait)
    except KeyboardInterrupt:
        print_warning("Stopped. Your jobs stay queued.")
        raise typer.Exit(1) from None
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    status(context, as_json)
    if result.requests_hanging:
        # A normal exit would wait for the threads of the hanging requests.
        sys.stdout.flush()
        project.close()
        os._exit(1)
    if not result.complete:
        raise typer.Exit(1)


@cli.command()
def stop(
    context: Context,
    all_accounts: Annotated[bool, typer.Option("--all", help="Stop every user's engine.")] = False,
    as_json: Json = False,
) -> None:
    """Stop your engine. Finished results stay, and the rest stays queued."""
    from cfgtui.engine.services import engine_control

    project = project_of(context)
    count = engine_control.stop(project, all_accounts=all_accounts)
    if count:
        message = f"Stopped {pluralize(count, 'engine')}."
    else:
        message = "No engine of yours was running."
    if accounts := [engine.account for engine in engine_control.running_engines(project)]:
        message += f" That of {', '.join(accounts)} goes on; --all stops it."
    print_result(as_json, {"stopped": count}, message)


@cli.command()
def status(context: Context, as_json: Json = False) -> None:
    """Show the engines and their jobs."""
    from cfgtui.engine.services.status import engine_status
    from cfgtui.tui.reports.jobs import jobs_text

    state = engine_status(project_of(context))
    if as_json:
        print_json({"running": bool(state.engines), **json_fields(state)})
        return
    for engine in state.engines:
        ray = f", with Ray at {engine.ray}" if engine.ray else ""
        print_text(
            f"The engine of {engine.account} runs as process {engine.pid} on {engine.host}{ray}."
        )
    if not state.engines:
        print_text("No engine is running.")
    print_rich(jobs_text(state))


@cli.command()
def logs(
    context: Context,
    lines: Annotated[
        int, typer.Option("--lines", "-n", min=1, metavar="N", help="Print the last N lines.")
    ] = 50,
    as_json: Json = False,
) -> None:
    """Print the end of your engine's log."""
    from cfgtui.engine.services import engine_control

    project = project_of(context)
    tail = engine_control.log_tail(project, lines)
    log = {"path": str(engine_control.log_path(project)), "lines": tail}
    print_result(as_json, log, "\n".join(tail) or "Your engine has logged nothing yet.")


@cli.command()
def pause(context: Context, run: OptionalRun = None, as_json: Json = False) -> None:
    """Pause your jobs until you resume them."""
    from cfgtui.engine.services import engine_control

    count = engine_control.pause(project_of(context), run)
    _print_job_count(as_json, "paused", count, if_none="No job of yours is under way.")


@cli.command()
def resume(context: Context, run: OptionalRun = None, as_json: Json = False) -> None:
    """Continue your paused jobs."""
    from cfgtui.engine.services import engine_control

    count = engine_control.resume(project_of(context), run)
    _print_job_count(as_json, "resumed", count, if_none="No job of yours is paused.")


@cli.command()
def cancel(context: Context, run: OptionalRun = None, as_json: Json = False) -> None:
    """Cancel your jobs, including the failed ones. Finished results stay."""
    from cfgtui.engine.services import engine_control

    count = engine_control.cancel(project_of(context), run)
    _print_job_count(as_json, "cancelled", count, if_none="No job of yours is left.")


@cli.command()
def retry(context: Context, run: OptionalRun = None, as_json: Json = False) -> None:
    """Queue your failed jobs again."""
    from cfgtui.engine.services import engine_control

    count = engine_control.retry(project_of(context), run)
    _print_job_count(as_json, "retried", count, if_none="No job of yours has failed.")


def _print_job_count(as_json: bool, verb: str, count: int, *, if_none: str) -> None:
    """Print a line such as "Paused 3 jobs.", or the count as JSON under the key `verb`."""
    message = f"{verb.capitalize()} {pluralize(count, 'job')}." if count else if_none
    print_result(as_json, {verb: count}, message)
