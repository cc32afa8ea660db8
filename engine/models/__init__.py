"""Resolve a model's name, and load it. A back end's code is imported only when it is used."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from cfgtui.engine.models import lineage
from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec

if TYPE_CHECKING:
    from cfgtui.engine.models.interface import Model


@dataclass(frozen=True)
class Capacity:
    """How much work one copy of a model can take at once. It is full when both are reached."""

    jobs: int = 2
    """With two, one video is decoded while the model works on another."""
    prompts: int = 0
    """How many prompts must be pending to keep it busy, however many jobs that takes."""


@dataclass(frozen=True)
class Backend:
    """What a back end declares about itself. Reading this imports none of its code."""

    module: str
    """Its module in this package, which has the functions `load` and `check`."""
    capacity: Callable[[ModelSpec], Capacity]
    runs_locally: bool
    """Whether it loads the weights onto the devices of this machine, or of a Ray node."""
    trainable: bool
    """Whether its models can be fine-tuned here."""
    price_setting: str
    """The model setting that gives it a price."""
    extra: str | None = None
    """The extra of cfgtui that installs `packages`."""
    packages: tuple[str, ...] = ()


_BACKENDS = {
    "hf": Backend(
        module="local",
        capacity=lambda spec: Capacity(),
        runs_locally=True,
        trainable=True,
        price_setting="usd_per_hour",
        extra="local",
        packages=("torch", "transformers", "accelerate", "llguidance"),
    ),
    "openai": Backend(
        module="served",
        # Each request in flight has another ready to follow it.
        capacity=lambda spec: Capacity(prompts=2 * spec.concurrency),
        runs_locally=False,
        trainable=False,
        price_setting="usd_per_million_tokens",
    ),
}


def backend_of(spec: ModelSpec) -> Backend:
    """What the model's back end declares about itself."""
    return _BACKENDS[spec.backend]


def resolve_model(
    project: Project, model: str | ModelSpec, **overrides: str | int | None
) -> ModelSpec:
    """Turn a model's name into its full settings, with the overrides that are not None applied.

    The name is one from cfgtui.toml, `hf:ID_OR_FOLDER`, `openai:MODEL`, or that of a tuned model.
    """
    fields = model.model_dump() if isinstance(model, ModelSpec) else _fields_for(project, model)
    changes = {option: value for option, value in overrides.items() if value is not None}
    if "base_url" in changes and changes["base_url"] != fields.get("base_url"):
        fields["api_key_env"] = None  # a key goes only to the endpoint that names it
    try:
        spec = ModelSpec.model_validate(fields | changes)
    except ValidationError as error:
        raise UserError(f"Model {fields['id']!r}: {describe_validation_error(error)}.") from error
    _check_installed(spec)
    return spec


def load_model(spec: ModelSpec, halted: Event | None = None) -> "Model":
    """Load a model, or connect to it. While `halted` is set, asking it raises HaltedError."""
    model: Model = _import_backend(spec).load(spec, halted or Event())
    return model


def check_model(spec: ModelSpec) -> str:
    """Describe a model without running it. Raise UserError if it cannot be reached."""
    description: str = _import_backend(spec).check(spec)
    return description


def require_extra(feature: str, extra: str, *packages: str) -> None:
    """Raise UserError, naming the extra to install, if one of the packages is missing."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise UserError(
            f"{feature} needs the extra cfgtui[{extra}], as {missing[0]} is missing. "
            f"In cfgtui's source folder, run: pip install '.[{extra}]'"
        )


def _import_backend(spec: ModelSpec) -> ModuleType:
    _check_installed(spec)
    return import_module(f"{__name__}.{backend_of(spec).module}")


def _check_installed(spec: ModelSpec) -> None:
    backend = backend_of(spec)
    if backend.extra:
        require_extra(spec.label, backend.extra, *backend.packages)


def _fields_for(project: Project, name: str) -> dict[str, Any]:
    backend, _, model_id = name.partition(":")
    if name in project.settings.models:
        fields = project.settings.models[name].model_dump()
        relative_to = project.folder
    elif backend in _BACKENDS and model_id:
        fields = {"backend": backend, "id": model_id}
        relative_to = Path.cwd()
    elif adapter := lineage.find_adapter(project, name):
        return {"backend": "hf", "id": str(adapter)}
    else:
        known = "".join(f"{model}, " for model in project.settings.models)
        raise UserError(
            f"Unknown model {name!r}. Use {known}hf:ID_OR_FOLDER, or openai:MODEL with --base-url, "
            f"or name it in cfgtui.toml under [models.{name}]."
        )
    if fields["backend"] == "hf":
        folder = relative_to / Path(fields["id"]).expanduser()
        if folder.is_dir():
            fields["id"] = str(folder.resolve())
    return fields
