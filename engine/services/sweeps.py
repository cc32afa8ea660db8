"""Name the runs of a sweep, one for each combination of a model, frames and pixels."""

from collections import Counter
from dataclasses import fields
from itertools import product

from cfgtui.engine.services.requests import ModelRequest, RunRequest, SweepRequest, as_names
from cfgtui.store.errors import UserError


def sweep_runs(request: SweepRequest) -> list[RunRequest]:
    """Return the request of each run. Its name is the sweep's, with its own settings after it."""
    models = as_names(request.models)
    sizes: list[int | None] = [*dict.fromkeys(request.max_pixels)] or [None]
    runs = []
    for model, pixels, frames in product(dict.fromkeys(models), sizes, sorted(set(request.frames))):
        short_name = (
            model.rstrip("/").rpartition("/")[2].removeprefix("openai:").removeprefix("hf:")
        )
        name = f"{request.name}-{short_name}-{frames}f" + (f"-{pixels}px" if pixels else "")
        own = request.for_one_of(models, model)
        shared = {field.name: getattr(own, field.name) for field in fields(ModelRequest)}
        runs.append(
            RunRequest(
                name=name,
                model=model,
                frames=frames,
                max_pixels=pixels,
                max_tokens=request.max_tokens,
                limit=request.limit,
                verified=request.verified,
                **shared,
            )
        )
    if repeated := [name for name, count in Counter(run.name for run in runs).items() if count > 1]:
        raise UserError(
            f"Two models would both make the run {repeated[0]}. Name them in cfgtui.toml."
        )
    return runs
