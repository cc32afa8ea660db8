"""How far a project's people agree with each other, and its judges with them."""

from collections.abc import Sequence

from cfgtui.engine.analysis.agreement import Agreement, measure_agreement
from cfgtui.engine.analysis.calibration import Calibration, calibrate
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import gradings, runs
from cfgtui.store.folder.project import Project
from cfgtui.store.review import verdicts


def agreement(project: Project, seed: int = 0, *, only_the_sample: bool = False) -> Agreement:
    with project.db.read():
        passes, seconds = verdicts.blind_passes(project.db), verdicts.seconds_by_person(project.db)
    chosen = [each for each in passes if each.sampled or not only_the_sample]
    return measure_agreement(chosen, seconds, list(project.settings.tasks), seed)


def calibration(project: Project, names: Sequence[str], seed: int) -> Calibration:
    db = project.db
    with db.read():
        ids = [runs.get(db, name).id for name in names]
        judged, marked = gradings.by_judges(db, ids), gradings.by_people(db, ids)
    if not (report := calibrate(judged, marked, seed)).judges:
        raise UserError(gradings.NOTHING_JUDGED_MESSAGE)
    return report
