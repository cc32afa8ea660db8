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
from cfgtui.engine.video.library import open_file
from cfgtui.store import permissions
from cfgtui.store.dataset import items, videos
from cfgtui.store.errors import UserError
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project

_LOW_DISK_BYTES = 1 << 30


class CheckLevel(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Check:
    name: str
    level: CheckLevel
    detail: str


def check_project(folder: Path | None) -> Iterator[Check]:
    try:
        with open_project(folder) as project:
            yield _database(project)
            yield from _folder(project)
            yield _sharing(project)
            yield _videos(project)
            yield from _prompts(project)
            yield from (_model(project, name) for name in project.settings.models)
    except (UserError, OSError) as error:
        yield Check(
            "project",
            CheckLevel.FAILED if folders.locate(folder) else CheckLevel.WARNING,
            str(error),
        )


def check_gpu() -> Check:
    if find_spec("torch") is None:
        return Check(
            "gpu", CheckLevel.OK, "Not checked. Local models need the extra cfgtui[local]."
        )
    import torch

    names = [torch.cuda.get_device_name(number) for number in range(torch.cuda.device_count())]
    if not names:
        return Check(
            "gpu", CheckLevel.WARNING, "PyTorch finds no GPU, so local models use the CPU."
        )
    return Check("gpu", CheckLevel.OK, ", ".join(names))


def _database(project: Project) -> Check:
    db = project.db
    damage = db.integrity_problems()
    if not damage and (count := items.count_inconsistent_states(db)):
        damage = [f"items whose state differs from their history: {count}"]
    if damage:
        return Check("database", CheckLevel.FAILED, f"{db.path}: {damage[0]}. Restore a backup.")
    if not (os.access(db.path, os.W_OK) and os.access(project.folder, os.W_OK)):
        return Check("database", CheckLevel.FAILED, f"You cannot write {db.path} or its folder.")
    return Check("database", CheckLevel.OK, f"{db.path} is sound.")


def _folder(project: Project) -> Iterator[Check]:
    free = shutil.disk_usage(project.folder).free
    level = CheckLevel.WARNING if free < _LOW_DISK_BYTES else CheckLevel.OK
    yield Check("disk", level, f"{free / 2**30:,.1f} GB free.")
    if warning := network_warning(project):
        yield Check("disk", CheckLevel.WARNING, warning)


def _sharing(project: Project) -> Check:
    folder = project.folder
    if not permissions.is_shared(folder):
        return Check("sharing", CheckLevel.OK, "Not shared. `cfgtui init --group NAME` shares it.")
    gid = folder.stat().st_gid
    group = next((each.gr_name for each in grp.getgrall() if each.gr_gid == gid), None) or gid
    if closed := [
        path for path in folders.managed_paths(folder) if permissions.is_closed_to_group(path, gid)
    ]:
        remedy = f"Its owner mends that with `cfgtui init {folder} --group {group}`."
        return Check("sharing", CheckLevel.FAILED, f"{closed[0]} is closed to the group. {remedy}")
    files = [Path(video.found_at) for video in videos.list_all(project.db) if video.found_at]
    for path in dict.fromkeys([*folder.parents, *(up for f in files for up in (f, *f.parents))]):
        if path.exists() and not _reachable(path, gid):
            detail = f"The mode of {path} keeps the group {group} out, unless an ACL lets it in."
            return Check("sharing", CheckLevel.WARNING, detail)
    return Check("sharing", CheckLevel.OK, f"Shared with the group {group}.")


def _reachable(path: Path, gid: int) -> bool:
    found = path.stat()
    for_group, for_others = (S_IXGRP, S_IXOTH) if path.is_dir() else (S_IRGRP, S_IROTH)
    return bool(found.st_mode & (for_group if found.st_gid == gid else for_others))


def _videos(project: Project) -> Check:
    ids, problems = videos.ids_in_use(project.db), []
    for video_id in ids:
        try:
            open_file(project, video_id)
        except UserError as error:
            problems.append(str(error))
    if problems:
        detail = f"{len(problems):,} of {len(ids):,} cannot be opened. {problems[0]}"
        return Check("videos", CheckLevel.FAILED, detail)
    return Check("videos", CheckLevel.OK, f"{len(ids):,}, each as it was imported.")


def _prompts(project: Project) -> Iterator[Check]:
    for path in sorted((project.folder / folders.PROMPTS_FOLDER).glob("*")):
        if path.name not in prompts.template_file_names():
            detail = f"{path} replaces nothing. The names are {', '.join(prompts.template_file_names())}."
            yield Check("prompts", CheckLevel.WARNING, detail)


def _model(project: Project, name: str) -> Check:
    try:
        return Check(
            f"model {name}", CheckLevel.OK, models.check_model(models.resolve_model(project, name))
        )
    except UserError as error:
        return Check(f"model {name}", CheckLevel.FAILED, str(error))
