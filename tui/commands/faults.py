"""Commands that look for the benchmark's own faults: `suspects` and `shortcuts`."""

from typing import Annotated

import typer

from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.services.requests import DEFAULT_SUSPECTS, SecondOpinionRequest
from cfgtui.tui.commands.context import Context, Json, OnlyVerified, project_of
from cfgtui.tui.commands.job_options import (
    MODEL_FORMS,
    ApiKeyEnv,
    BaseUrl,
    Budget,
    Concurrency,
    Detach,
    Device,
    DryRun,
    Frames,
    MaxPixels,
    NoEngine,
    Serve,
    TrustRemoteCode,
    max_tokens_option,
    option,
)
from cfgtui.tui.commands.job_progress import JobOptions, work_before_report
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.commands.report_files import (
    HtmlFile,
    LatexFile,
    MarkdownFile,
    render_files,
    write_files,
)
from cfgtui.tui.commands.screens import open_app
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()


@cli.command()
def suspects(
    context: Context,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="List the N most suspect questions.")
    ] = DEFAULT_SUSPECTS,
    open_queue: Annotated[
        bool, typer.Option("--queue", help="Go through them in the app, beside their videos.")
    ] = False,
    model: Annotated[
        str | None,
        option("M", f"First get this model's second opinion on them: {MODEL_FORMS}.", "no model"),
    ] = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    frames: Frames = None,
    max_pixels: MaxPixels = None,
    max_tokens: Annotated[int | None, max_tokens_option(FrameSettings)] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Rank the questions by how likely they are to be faulty, and say why."""
    from cfgtui.engine.services import suspects as service
    from cfgtui.tui.reports.suspects import suspects_document

    project = project_of(context)
    if model:
        request = SecondOpinionRequest(
            model=model,
            limit=limit,
            base_url=base_url,
            api_key_env=api_key_env,
            serve=serve,
            trust_remote_code=trust_remote_code,
            frames=frames,
            max_pixels=max_pixels,
            max_tokens=max_tokens,
            device=device,
            concurrency=concurrency,
            budget=budget,
        )
        options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
        work_before_report(project, request, options)
    if open_queue:
        from cfgtui.tui.screens.suspects import SuspectsScreen

        open_app(context, project, SuspectsScreen)
    report = service.suspects(project, limit)
    print_result(as_json, report, TerminalDocument(suspects_document(report)))


@cli.command()
def shortcuts(
    context: Context,
    ablated: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN",
            help="Compare this run with one that saw the video. Repeat it for more. "
            "[default: every run with no frames, one frame, or frames out of order]",
        ),
    ] = None,
    full: Annotated[
        str | None,
        option("RUN", "Compare them with this run.", "the run with the same model and settings"),
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=0, help="List the N questions that give most away.")
    ] = 10,
    verified: OnlyVerified = False,
    html: HtmlFile = None,
    markdown: MarkdownFile = None,
    latex: LatexFile = None,
    as_json: Json = False,
) -> None:
    """Measure what can be scored without watching, and which tasks need the video."""
    from cfgtui.engine.services import shortcuts as service
    from cfgtui.tui.reports.shortcuts import shortcuts_document

    project = project_of(context)
    report = service.shortcuts(
        project, full=full, ablated=ablated or (), verified=verified, limit=limit
    )
    document = shortcuts_document(report)
    write_files(project, render_files(document, html, markdown, latex))
    print_result(as_json, report, TerminalDocument(document))
