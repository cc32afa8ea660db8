"""Name a model, and load it. A back end is imported only when it is used."""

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
class _Backend:
    module: str
    extra: str | None = None
    needs: tuple[str, ...] = ()


_BACKENDS = {
    "hf": _Backend("local", "local", ("torch", "transformers", "accelerate", "llguidance")),
    "openai": _Backend("served"),
}


def resolve_model(
    project: Project, model: str | ModelSpec, **overrides: str | int | None
) -> ModelSpec:
    """A model of cfgtui.toml, `hf:ID_OR_FOLDER` or `openai:MODEL`, with options laid over it."""
    fields = model.model_dump() if isinstance(model, ModelSpec) else _named(project, model)
    given = {option: value for option, value in overrides.items() if value is not None}
    if "base_url" in given and given["base_url"] != fields.get("base_url"):
        fields["api_key_env"] = None  # a key goes only to the endpoint that names it
    try:
        spec = ModelSpec.model_validate(fields | given)
    except ValidationError as error:
        raise UserError(f"Model {fields['id']!r}: {describe_validation_error(error)}.") from error
    _check_installed(spec)
    return spec


def load_model(spec: ModelSpec, halted: Event | None = None) -> "Model":
    model: Model = _backend_of(spec).load(spec, halted or Event())
    return model


def check_model(spec: ModelSpec) -> str:
    """Say that the model can be reached, without running it. Raises UserError if not."""
    found: str = _backend_of(spec).check(spec)
    return found


def require_extra(what: str, extra: str, *packages: str) -> None:
    if missing := [package for package in packages if find_spec(package) is None]:
        raise UserError(
            f"{what} needs the extra cfgtui[{extra}], as {missing[0]} is missing. "
            f"In cfgtui's source folder, run: pip install '.[{extra}]'"
        )


def _backend_of(spec: ModelSpec) -> ModuleType:
    _check_installed(spec)
    return import_module(f"{__name__}.{_BACKENDS[spec.backend].module}")


def _check_installed(spec: ModelSpec) -> None:
    if (backend := _BACKENDS[spec.backend]).extra:
        require_extra(spec.label, backend.extra, *backend.needs)


def _named(project: Project, name: str) -> dict[str, Any]:
    backend, _, model_id = name.partition(":")
    if name in project.settings.models:
        fields, base = project.settings.models[name].model_dump(), project.folder
    elif backend in _BACKENDS and model_id:
        fields, base = {"backend": backend, "id": model_id}, Path.cwd()
    elif adapter := lineage.find_adapter(project, name):
        return {"backend": "hf", "id": str(adapter)}
    else:
        named = "".join(f"{known}, " for known in project.settings.models)
        raise UserError(
            f"Unknown model {name!r}. Use {named}hf:ID_OR_FOLDER, or openai:MODEL with --base-url, "
            f"or name it in cfgtui.toml under [models.{name}]."
        )
    if fields["backend"] == "hf" and (folder := base / Path(fields["id"]).expanduser()).is_dir():
        fields["id"] = str(folder.resolve())
    return fields
