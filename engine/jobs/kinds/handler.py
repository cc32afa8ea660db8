"""The shape that every kind of job has."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from typing import Generic, TypeVar

from cfgtui.engine.models.interface import Model
from cfgtui.store.database.connection import Database
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec

In = TypeVar("In", bound=Sized)
"""Its length is how many results are still wanted."""
Out = TypeVar("Out")


@dataclass(frozen=True)
class JobHandler(Generic[In, Out]):
    """Only `gather` and `store` touch the project, so `perform` can run in any process."""

    gather: Callable[[Project, JobSpec], In]
    perform: Callable[[In, Model], Iterator[Out]]
    store: Callable[[Database, JobSpec, Out], str | None]
    """Returns the error, if the result is one."""
    alone: bool = False
    """It has the engine's machine to itself, and is halted between its results."""
