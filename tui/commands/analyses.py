"""Commands that look for causes: `sweep` and `failures`."""

from typing import Annotated

import typer

from cfgtui.engine.jobs.settings import AnswerSettings, JudgeSettings
from cfgtui.engine.services.requests import LabelFailuresRequest, SweepRequest
from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, OnlyVerified, ResamplingSeed, project_of
from cfgtui.tui.commands.job_options import (
    MODEL_FORMS,
    ApiKeyEnv,
    BaseUrl,
    Budget,
    Concurrency,
    Detach,
    Device,
    DryRun,
    NoEngine,
    Serve,
    TrustRemoteCode,
    max_tokens_option,
    option,
)
from cfgtui.tui.commands.job_progress import JobOptions, work_before_report
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.commands.report_files import (
    FiguresFolder,
    HtmlFile,
    LatexFile,
    MarkdownFile,
    figure_files,
    render_files,
    write_files,
)
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()


@cli.command()
def sweep(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Begin each run's name with this.")],
    models: Annotated[
        list[str],
        typer.Option(
            "--model",
            metavar="M",
            help=f"Answer with this model: {MODEL_FORMS}. Repeat it for more.",
        ),
    ],
    frames: Annotated[
        str, typer.Option(metavar="N,N…", help="Try these numbers of frames, such as 2,8,32.")
    ],
    max_pixels: Annotated[
        str | None, option("N,N…", "Try these sizes of a frame, in pixels.", "the one of `run`")
    ] = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    max_tokens: Annotated[int | None, max_tokens_option(AnswerSettings)] = None,
    limit: Annotated[
        int | None, option("N", "Ask only the first N questions.", "all", minimum=1)
    ] = None,
    verified: OnlyVerified = False,
    device: Device = None,
    concurrency: Concurrency = None,
    html: HtmlFile = None,
    figures: FiguresFolder = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Make a run for each model, number of frames and size, and plot their scores.

    Giving the command again resumes the runs, and reports on them.
    """
    from cfgtui.engine.results.run_lookup import RUN_PREFIX
    from cfgtui.engine.services.scores import ScoreRequest, score_runs
    from cfgtui.engine.services.sweeps import sweep_runs
    from cfgtui.tui.reports.sweeps import sweep_document

    request = SweepRequest(
        name=name,
        models=models,
        frames=_numbers(frames, "--frames"),
        max_pixels=_numbers(max_pixels or "", "--max-pixels"),
        base_url=base_url,
        api_key_env=api_key_env,
        serve=serve,
        trust_remote_code=trust_remote_code,
        max_tokens=max_tokens,
        limit=limit,
        verified=verified,
        device=device,
        concurrency=concurrency,
        budget=budget,
    )
    project = project_of(context)
    options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
    work_before_report(project, request, options)
    runs = sweep_runs(request)
    scores = score_runs(
        project, ScoreRequest(runs=[RUN_PREFIX + run.name for run in runs], verified=verified)
    )
    document = sweep_document(name, runs, scores, project.settings)
    write_files(project, render_files(document, html, None, None) + figure_files(document, figures))
    print_result(as_json, {"runs": scores}, TerminalDocument(document))


@cli.command()
def failures(
    context: Context,
    run: Annotated[str, typer.Argument(metavar="RUN", help="Search this run's failures.")],
    other: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN]",
            help="Search where this run loses ground against the first. [default: one run]",
        ),
    ] = None,
    verified: OnlyVerified = False,
    seed: ResamplingSeed = 0,
    model: Annotated[
        str | None,
        option(
            "M",
            f"First have this model give each wrong answer a failure mode: {MODEL_FORMS}.",
            "no model",
        ),
    ] = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    serve: Serve = None,
    trust_remote_code: TrustRemoteCode = False,
    max_tokens: Annotated[int | None, max_tokens_option(JudgeSettings)] = None,
    device: Device = None,
    concurrency: Concurrency = None,
    html: HtmlFile = None,
    markdown: MarkdownFile = None,
    latex: LatexFile = None,
    figures: FiguresFolder = None,
    dry_run: DryRun = False,
    budget: Budget = None,
    detach: Detach = False,
    no_engine: NoEngine = False,
    as_json: Json = False,
) -> None:
    """Find the words, tags and tasks on which a run fails, and chart its failure modes."""
    from cfgtui.engine.services import failures as service
    from cfgtui.engine.services.run_list import describe_runs
    from cfgtui.tui.commands.json_keys import json_fields
    from cfgtui.tui.reports.failures import failures_document

    project = project_of(context)
    if model:
        request = LabelFailuresRequest(
            runs=[run, other or run],
            model=model,
            base_url=base_url,
            api_key_env=api_key_env,
            serve=serve,
            trust_remote_code=trust_remote_code,
            max_tokens=max_tokens,
            device=device,
            concurrency=concurrency,
            budget=budget,
        )
        options = JobOptions(dry_run=dry_run, detach=detach, no_engine=no_engine, as_json=as_json)
        work_before_report(project, request, options)
    report = service.failures(project, run, other, verified=verified, seed=seed)
    descriptions = describe_runs(project, report.runs)
    document = failures_document(report, descriptions)
    write_files(
        project, render_files(document, html, markdown, latex) + figure_files(document, figures)
    )
    print_result(
        as_json, json_fields(report) | {"descriptions": descriptions}, TerminalDocument(document)
    )


def _numbers(text: str, flag: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not all(word.isascii() and word.isdecimal() for word in words):
        raise UserError(
            f"{flag} takes whole numbers with commas between, such as 2,8,32, not {text!r}."
        )
    return [int(word) for word in words]
