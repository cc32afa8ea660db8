"""How far a project's people agree with each other, and its judges with them."""

from collections.abc import Sequence

from cfgtui.engine.analysis.agreement import Agreement, measure_agreement
from cfgtui.engine.analysis.calibration import Calibration, calibrate
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import gradings, runs
from cfgtui.store.folder.project import Project
from cfgtui.store.review import verdicts


def agreement(project: Project, seed: int = 0, *, sample_only: bool = False) -> Agreement:
    """Measure how far people's blind passes agree, on all items or on the overlap sample."""
    with project.db.read():
        passes = verdicts.blind_passes(project.db)
        seconds_by_person = verdicts.seconds_by_person(project.db)
    if sample_only:
        passes = [blind_pass for blind_pass in passes if blind_pass.sampled]
    return measure_agreement(passes, seconds_by_person, list(project.settings.tasks), seed)


def calibration(project: Project, names: Sequence[str], seed: int) -> Calibration:
    """Measure each judge of these runs against people's blind marks, and against itself."""
    db = project.db
    with db.read():
        run_ids = [runs.get(db, name).id for name in names]
        by_judges = gradings.by_judges(db, run_ids)
        by_people = gradings.by_people(db, run_ids)
    report = calibrate(by_judges, by_people, seed)
    if not report.judges:
        raise UserError(gradings.NOTHING_JUDGED_MESSAGE)
    return report
