"""The shape that every kind of job has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from cfgtui.engine.models.interface import Model
from cfgtui.store.database import Database
from cfgtui.store.jobs import Work
from cfgtui.store.project import Project
from cfgtui.store.settings import ModelSpec


class Inputs(Protocol):
    @property
    def model(self) -> ModelSpec: ...

    def __len__(self) -> int:
        """How many results are still wanted."""


In = TypeVar("In", bound=Inputs)
Out = TypeVar("Out")


@dataclass(frozen=True)
class Kind(Generic[In, Out]):
    """Only `gather` and `store` touch the project, so `perform` could run in any process."""

    gather: Callable[[Project, Work], In]
    perform: Callable[[In, Model], Iterator[Out]]
    store: Callable[[Database, Work, Out], str | None]
    """Returns the error, if the result is one."""
