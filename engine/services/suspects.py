"""List the questions that are likeliest to be faulty."""

from dataclasses import dataclass
from itertools import islice

from cfgtui.engine.analysis.remaining_faults import FaultEstimate, estimate_faults
from cfgtui.engine.annotation.suspect_ranking import Suspect, SuspectRanking
from cfgtui.engine.services.requests import DEFAULT_SUSPECTS
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.review import suspects as stored


@dataclass(frozen=True)
class Suspects:
    """The top of the ranking, and what people's checks have found so far."""

    suspects: list[Suspect]
    questions: int
    voices: list[str]
    """The systems and the people whose answers were weighed."""
    checks: FaultEstimate


def suspects(project: Project, limit: int = DEFAULT_SUSPECTS) -> Suspects:
    """Rank the questions by the evidence against them, the most suspect first."""
    db = project.db
    ranking = SuspectRanking(db)
    if not len(ranking):
        raise UserError("The project has no questions. Add some with `cfgtui import qa`.")
    checks = estimate_faults(stored.checks(db), stored.count_unchecked(db))
    return Suspects(list(islice(ranking.ranked(), limit)), len(ranking), ranking.voices, checks)
