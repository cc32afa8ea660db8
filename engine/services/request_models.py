"""Resolve the models that a request names, and record what its flags allow them to run."""

import os
from pathlib import Path

from cfgtui.engine import models
from cfgtui.engine.jobs.planning import finetuning, run_settings
from cfgtui.engine.models import consent
from cfgtui.engine.models.serve_command import parse_command
from cfgtui.engine.services.requests import FilterRequest, FinetuneRequest, ModelRequest, RunRequest
from cfgtui.engine.training.design import find_design
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec


def main_model(
    project: Project,
    model: str | ModelSpec,
    request: ModelRequest,
    previous: ModelSpec | None = None,
) -> ModelSpec:
    """Return a model with the request's options applied. `previous` is that of a resumed run."""
    if not model:
        raise UserError("Name a model.")
    spec = models.resolve_model(
        project,
        model,
        base_url=request.base_url,
        api_key_env=request.api_key_env,
        device=request.device,
        concurrency=request.concurrency,
    )
    spec = _with_server(project, spec, request, previous)
    return _with_trust(spec, request, previous)


def answering_model(project: Project, request: RunRequest) -> ModelSpec:
    """Return the model of a new or a resumed run."""
    previous = None
    if not request.model or runs.find(project.db, request.name):
        previous = run_settings.model_of_run(project, request.name)
    model = main_model(project, request.model or previous or "", request, previous)
    return models.resolve_model(project, model, frames_as=request.frames_as)


def filter_judge(project: Project, request: FilterRequest, model: ModelSpec) -> ModelSpec:
    """Return the filter's judge. One named as "openai:NAME" shares the model's endpoint."""
    if not request.judge:
        return model
    if request.judge.startswith("openai:"):
        is_at_model = request.base_url in (None, model.base_url)
        judge = models.resolve_model(
            project,
            request.judge,
            base_url=request.base_url or model.base_url,
            api_key_env=model.api_key_env if is_at_model else request.api_key_env,
            concurrency=request.concurrency,
        )
        return _with_server(project, judge, request)
    judge = models.resolve_model(
        project, request.judge, device=request.device, concurrency=request.concurrency
    )
    if _lacks_endpoint(judge):
        if not _is_same_model(judge, model):
            raise UserError(f"The judge {request.judge!r} needs a base_url in cfgtui.toml.")
        judge = judge.model_copy(update={"base_url": model.base_url, "server_id": model.server_id})
    return _with_trust(judge, request)


def model_to_tune(project: Project, request: FinetuneRequest) -> ModelSpec | None:
    """Return the model of a new or a resumed experiment, or None if there is neither."""
    design = find_design(project.db, request.name)
    previous = design.recipe.model if design else None
    model = request.model or previous
    if not model:
        return None
    spec = models.resolve_model(project, model, device=request.device)
    return _with_trust(spec, request, previous)


def finetuning_judge(project: Project, request: FinetuneRequest) -> ModelSpec | None:
    """Return the judge that the request names, or else the experiment's, if there is either.

    The tuned model is always local, so the request's endpoint can only be the judge's.
    """
    previous = finetuning.judge_of_experiment(project, request.name)
    names_endpoint = request.base_url or request.api_key_env or request.serve is not None
    if names_endpoint and not request.judge and not (previous and previous.backend == "openai"):
        raise UserError(
            "--base-url, --api-key-env and --serve are for a served judge. Give --judge."
        )
    judge = request.judge or previous
    if not judge:
        return None
    spec = models.resolve_model(
        project, judge, base_url=request.base_url, api_key_env=request.api_key_env
    )
    spec = _with_server(project, spec, request, previous)
    return _with_trust(spec, request, previous)


def _with_server(
    project: Project,
    spec: ModelSpec,
    request: ModelRequest | FinetuneRequest,
    previous: ModelSpec | None = None,
) -> ModelSpec:
    """Apply `--serve`, or keep the server that the same model was last started with."""
    server_id = None
    if request.serve is not None:
        if spec.backend != "openai":
            raise UserError(f"--serve is for a served model, such as openai:{spec.id}.")
        if request.base_url:
            raise UserError("Give --serve or --base-url, not both. The engine chooses the port.")
        server_id = _save_command(project, spec, request.serve)
    elif previous and _is_same_model(spec, previous) and not request.base_url:
        server_id = previous.server_id
    if server_id:
        # A key goes only to the endpoint that names it.
        key = request.api_key_env or (None if spec.base_url else spec.api_key_env)
        if previous and server_id == previous.server_id:
            key = key or previous.api_key_env
        update = {"server_id": server_id, "base_url": None, "api_key_env": key}
        return spec.model_copy(update=update)
    if _lacks_endpoint(spec):
        raise UserError(
            f"Model {spec.id!r}: a served model needs base_url (--base-url), such as "
            "http://localhost:8000/v1, or a command that starts its server (--serve)."
        )
    return spec


def _save_command(project: Project, spec: ModelSpec, command: str) -> str:
    parse_command(command, port=0)  # so that one that cannot be read is refused at once
    return consent.save_server_command(
        consent.ServerCommand(
            command=command,
            model_id=spec.id,
            project_folder=str(project.folder.resolve()),
            working_folder=str(Path.cwd()),
            search_path=os.environ.get("PATH", ""),
        )
    )


def _with_trust(
    spec: ModelSpec, request: ModelRequest | FinetuneRequest, previous: ModelSpec | None = None
) -> ModelSpec:
    """Apply `--trust-remote-code`, and refuse settings that only someone else has allowed."""
    if request.trust_remote_code and spec.backend != "openai":  # a server has its own flag
        consent.trust_remote_code(spec)
        spec = spec.model_copy(update={"trust_remote_code": True})
    elif previous and previous.trust_remote_code and _is_same_model(spec, previous):
        spec = spec.model_copy(update={"trust_remote_code": True})
    consent.require_consent(spec)
    return spec


def _is_same_model(spec: ModelSpec, other: ModelSpec) -> bool:
    return (spec.backend, spec.id) == (other.backend, other.id)


def _lacks_endpoint(spec: ModelSpec) -> bool:
    return spec.backend == "openai" and not (spec.base_url or spec.server_id)
