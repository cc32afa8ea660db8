"""All the work that needs no screen. The names in `__all__` are the public Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from cfgtui.engine.projects import open_project
from cfgtui.store.errors import UserError

if TYPE_CHECKING:
    from cfgtui.engine.results.auditing import audit
    from cfgtui.engine.results.scoring import read_results, score
else:

    def __getattr__(name: str) -> object:
        # polars takes longer to import than most commands take to run.
        if name in __all__:
            module = "auditing" if name == "audit" else "scoring"
            return getattr(import_module(f"{__name__}.results.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = ["UserError", "audit", "open_project", "read_results", "score"]
