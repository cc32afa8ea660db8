"""Check a project's set-up: its database, folder, videos and models."""

import grp
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from stat import S_IRGRP, S_IROTH, S_IXGRP, S_IXOTH

from cfgtui.engine import models, prompts
from cfgtui.engine.projects import network_warning, open_project
from cfgtui.engine.video.locating import open_file
from cfgtui.store import permissions
from cfgtui.store.dataset import items, sources, videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import stored_results
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project

_LOW_DISK_BYTES = 1 << 30


class CheckLevel(StrEnum):
    """How a check turned out. Only a failure makes `cfgtui doctor` fail."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Check:
    """The outcome of one check, with what was found or what to do about it."""

    name: str
    level: CheckLevel
    detail: str


def check_setup(project_folder: Path | None = None) -> Iterator[Check]:
    """Check the project and the GPU. Outcomes are yielded as they come, since some are slow."""
    yield from _check_project(project_folder)
    yield _check_gpu()


def _check_project(folder: Path | None) -> Iterator[Check]:
    try:
        with open_project(folder) as project:
            yield _check_database(project)
            yield from _check_sqlite(project)
            yield from _check_disk(project)
            yield _check_sharing(project)
            yield _check_videos(project)
            yield from _check_prompts(project)
            for name in project.settings.models:
                yield _check_model(project, name)
    except (UserError, OSError) as error:
        # Having no project at all is not a fault, but having one that does not open is.
        level = CheckLevel.FAILED if folders.locate(folder) else CheckLevel.WARNING
        yield Check("project", level, str(error))


def _check_gpu() -> Check:
    if find_spec("torch") is None:
        detail = "Not checked. Local models need the extra cfgtui[local]."
        return Check("gpu", CheckLevel.OK, detail)
    import torch

    names = [torch.cuda.get_device_name(number) for number in range(torch.cuda.device_count())]
    if not names:
        detail = "PyTorch finds no GPU, so local models use the CPU."
        return Check("gpu", CheckLevel.WARNING, detail)
    return Check("gpu", CheckLevel.OK, ", ".join(names))


def _check_database(project: Project) -> Check:
    db = project.db
    problems = db.integrity_problems()
    if not problems and (count := items.count_inconsistent_states(db)):
        problems = [f"items whose state differs from their history: {count}"]
    if not problems and (count := stored_results.count_inconsistent(db)):
        problems = [f"stored results that differ from their history: {count}"]
    if problems:
        return Check("database", CheckLevel.FAILED, f"{db.path}: {problems[0]}. Restore a backup.")
    if not (os.access(db.path, os.W_OK) and os.access(project.folder, os.W_OK)):
        return Check("database", CheckLevel.FAILED, f"You cannot write {db.path} or its folder.")
    return Check("database", CheckLevel.OK, f"{db.path} is sound.")


def _check_sqlite(project: Project) -> Iterator[Check]:
    if project.db.risks_wal_reset_bug():
        version = project.db.value("SELECT sqlite_version()")
        detail = (
            f"Python's SQLite is {version}, which has the WAL-reset bug unless its vendor has "
            "patched it. Very rarely, that corrupts a database that two processes are writing. "
            "Use a Python with SQLite 3.51.3 or later, such as conda-forge's, and until then run "
            "`cfgtui backup` regularly."
        )
        yield Check("sqlite", CheckLevel.WARNING, detail)


def _check_disk(project: Project) -> Iterator[Check]:
    free_bytes = shutil.disk_usage(project.folder).free
    level = CheckLevel.WARNING if free_bytes < _LOW_DISK_BYTES else CheckLevel.OK
    yield Check("disk", level, f"{free_bytes / 2**30:,.1f} GB free.")
    if warning := network_warning(project):
        yield Check("disk", CheckLevel.WARNING, warning)


def _check_sharing(project: Project) -> Check:
    """Check that a shared project's group can use its files, and can reach its videos."""
    folder = project.folder
    if not permissions.is_shared(folder):
        return Check("sharing", CheckLevel.OK, "Not shared. `cfgtui init --group NAME` shares it.")
    gid = folder.stat().st_gid
    group = _group_name(gid)
    for path in folders.managed_paths(folder):
        if permissions.is_closed_to_group(path, gid):
            remedy = f"Its owner mends that with `cfgtui init {folder} --group {group}`."
            return Check("sharing", CheckLevel.FAILED, f"{path} is closed to the group. {remedy}")
    for path in _paths_to_reach(project):
        if path.exists() and not _is_open_to_group(path, gid):
            detail = f"The mode of {path} keeps the group {group} out, unless an ACL lets it in."
            return Check("sharing", CheckLevel.WARNING, detail)
    return Check("sharing", CheckLevel.OK, f"Shared with the group {group}.")


def _group_name(gid: int) -> str:
    """Return the name of a Unix group, or its number if it has none."""
    return next((group.gr_name for group in grp.getgrall() if group.gr_gid == gid), str(gid))


def _paths_to_reach(project: Project) -> list[Path]:
    """List the video files, and the folders above them and above the project, once each."""
    paths = list(project.folder.parents)
    files = [video.path_at_import for video in videos.list_all(project.db) if not video.has_views]
    files += [path_at_import for _, path_at_import in sources.all_places(project.db)]
    for file in map(Path, filter(None, files)):
        paths += [file, *file.parents]
    return list(dict.fromkeys(paths))


def _is_open_to_group(path: Path, gid: int) -> bool:
    """Return whether the group's members may read this file, or pass through this folder."""
    status = path.stat()
    group_bit, others_bit = (S_IXGRP, S_IXOTH) if path.is_dir() else (S_IRGRP, S_IROTH)
    needed_bit = group_bit if status.st_gid == gid else others_bit
    return bool(status.st_mode & needed_bit)


def _check_videos(project: Project) -> Check:
    video_ids = videos.ids_in_use(project.db)
    problems = []
    for video_id in video_ids:
        try:
            open_file(project, video_id)
        except UserError as error:
            problems.append(str(error))
    if problems:
        detail = f"{len(problems):,} of {len(video_ids):,} cannot be opened. {problems[0]}"
        return Check("videos", CheckLevel.FAILED, detail)
    return Check("videos", CheckLevel.OK, f"{len(video_ids):,}, each as it was imported.")


def _check_prompts(project: Project) -> Iterator[Check]:
    """Warn of each file in the prompts folder whose name is not that of a template."""
    template_names = prompts.template_file_names()
    for path in sorted((project.folder / folders.PROMPTS_FOLDER).glob("*")):
        if path.name not in template_names:
            detail = f"{path} replaces nothing. The names are {', '.join(template_names)}."
            yield Check("prompts", CheckLevel.WARNING, detail)


def _check_model(project: Project, name: str) -> Check:
    try:
        detail = models.check_model(models.resolve_model(project, name))
    except UserError as error:
        return Check(f"model {name}", CheckLevel.FAILED, str(error))
    return Check(f"model {name}", CheckLevel.OK, detail)
