"""The shape that every kind of job has."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from typing import Generic, TypeVar

from cfgtui.engine.models.interface import Model
from cfgtui.store.database.connection import Database
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobSpec

Inputs = TypeVar("Inputs", bound=Sized)
"""A job's inputs. Their length is the number of results that are left to produce."""
Output = TypeVar("Output")
"""One result."""


@dataclass(frozen=True)
class JobHandler(Generic[Inputs, Output]):
    """The three steps of one kind of job.

    Only `gather` and `store` touch the project, so `perform` can run in any process.
    """

    gather: Callable[[Project, JobSpec], Inputs]
    """Reads from the project what is left to do, and all that doing it needs."""
    perform: Callable[[Inputs, Model], Iterator[Output]]
    """Yields each result as soon as it is ready."""
    store: Callable[[Database, JobSpec, Output], str | None]
    """Saves one result, and returns its error message if it is a failure."""
    exclusive: bool = False
    """Whether the job needs the engine's machine to itself, and loads its own model."""
