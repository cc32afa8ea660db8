"""Resolve a model's name, and load it. A back end's code is imported only when it is used."""

import gc
import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from cfgtui.engine.models import consent, lineage
from cfgtui.engine.models.backend import Backend, Capacity
from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec

if TYPE_CHECKING:
    from cfgtui.engine.models.interface import Model


def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")


_BACKENDS = {
    "hf": Backend(
        load=lambda spec, halted: _module("local").load(spec, halted),
        check=lambda spec: _module("local").check(spec),
        capacity=lambda spec: Capacity(),
        runs_locally=True,
        loading_note="loading the model",
        trainable=True,
        price_setting="usd_per_hour",
        extra="local",
        packages=("torch", "transformers", "accelerate", "llguidance"),
    ),
    "openai": Backend(
        load=lambda spec, halted: _module("served").load(spec, halted),
        check=lambda spec: _module("served").check(spec),
        # Each request in flight has another ready to follow it.
        capacity=lambda spec: Capacity(prompts=2 * spec.concurrency),
    ),
}
_OWN_SERVER = replace(
    _BACKENDS["openai"],
    load=lambda spec, halted: _module("own_server").load(spec, halted),
    check=lambda spec: f"{spec.id} has no base_url, so its server is started with --serve.",
    loading_note="starting the server",
)


def backend_of(spec: ModelSpec) -> Backend:
    """What the model's back end declares about itself.

    One that is missing or broken raises its error only on loading or checking a model, so that it
    fails that model's jobs and not the engine.
    """
    try:
        return _find_backend(spec)
    except UserError:
        return Backend(load=load_model, check=check_model)


def resolve_model(
    project: Project, model: str | ModelSpec, **overrides: str | int | None
) -> ModelSpec:
    """Turn a model's name into its full settings, with the overrides that are not None applied.

    The name is one from cfgtui.toml, that of a tuned model, or BACKEND:ID, such as
    `hf:ID_OR_FOLDER` or `openai:MODEL`.
    """
    fields = model.model_dump() if isinstance(model, ModelSpec) else _fields_for(project, model)
    changes = {option: value for option, value in overrides.items() if value is not None}
    if "base_url" in changes and changes["base_url"] != fields.get("base_url"):
        fields["api_key_env"] = None  # a key goes only to the endpoint that names it
        fields["server_id"] = None
    try:
        spec = ModelSpec.model_validate(fields | changes)
    except ValidationError as error:
        raise UserError(f"Model {fields['id']!r}: {describe_validation_error(error)}.") from error
    _installed_backend(spec)
    return spec


def load_model(spec: ModelSpec, halted: Event | None = None) -> "Model":
    """Load a model, or connect to it. While `halted` is set, asking it raises HaltedError.

    Settings from the database must first pass `consent.require_consent`.
    """
    return _installed_backend(spec).load(spec, halted or Event())


def close_model(model: "Model") -> None:
    """End what a model has started, such as a server. A model needs no method `close`."""
    if close := getattr(model, "close", None):
        close()


def free_gpu_memory() -> None:
    """Give the memory of dropped models back to the GPU, so that another process can have it."""
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def check_model(spec: ModelSpec) -> str:
    """Describe a model without running it. Raise UserError if it cannot be reached."""
    consent.require_consent(spec)
    return _installed_backend(spec).check(spec)


def require_extra(feature: str, extra: str, *packages: str) -> None:
    """Raise UserError, naming the extra to install, if one of the packages is missing."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise UserError(
            f"{feature} needs the extra cfgtui[{extra}], as {missing[0]} is missing. "
            f"In cfgtui's source folder, run: pip install '.[{extra}]'"
        )


def _find_backend(spec: ModelSpec) -> Backend:
    if spec.backend == "openai" and spec.base_url is None:
        return _OWN_SERVER
    backend: Backend | None = _BACKENDS.get(spec.backend) or _module("plugins").find_backend(spec)
    if backend is None:
        raise UserError(
            f"{spec.label} needs the back end {spec.backend!r}. Install the package that offers "
            f"it, or use one that is installed: {', '.join(_installed_names())}."
        )
    return backend


def _installed_backend(spec: ModelSpec) -> Backend:
    backend = _find_backend(spec)
    if backend.extra:
        require_extra(spec.label, backend.extra, *backend.packages)
    return backend


def _installed_names() -> list[str]:
    return [*_BACKENDS, *sorted(_module("plugins").installed_names() - _BACKENDS.keys())]


def _fields_for(project: Project, name: str) -> dict[str, Any]:
    backend, _, model_id = name.partition(":")
    if name in project.settings.models:
        fields = project.settings.models[name].model_dump()
        relative_to = project.folder
    elif model_id and (backend in _BACKENDS or backend in _installed_names()):
        fields = {"backend": backend, "id": model_id}
        relative_to = Path.cwd()
    elif adapter := lineage.find_adapter(project, name):
        return {"backend": "hf", "id": str(adapter)}
    else:
        known = "".join(f"{model}, " for model in project.settings.models)
        raise UserError(
            f"Unknown model {name!r}. Use {known}hf:ID_OR_FOLDER, or openai:MODEL with --base-url, "
            f"or name it in cfgtui.toml under [models.{name}]. "
            f"The installed back ends are {', '.join(_installed_names())}."
        )
    if fields["backend"] == "hf":
        folder = relative_to / Path(fields["id"]).expanduser()
        if folder.is_dir():
            fields["id"] = str(folder.resolve())
    return fields
