"""Make the sample project, and queue its live run."""

import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from cfgtui import sample_data
from cfgtui.engine.agent import registry
from cfgtui.engine.formats.imports.captions import import_captions
from cfgtui.engine.formats.imports.questions import import_questions
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.projects import open_project
from cfgtui.engine.services.requests import JudgeRequest, RunRequest
from cfgtui.engine.services.submission import submit
from cfgtui.engine.video.library import import_videos
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project

DEFAULT_FOLDER = Path("cfgtui-demo")
RECORDED_RUNS = ("smol-256m", "smol-500m")
COST_AXIS = "output_tokens"
"""Both runs read the same input, so only their output sets their costs apart."""
_DYNAMIC_AGENT = "agent-dynamic"
RECORDED_AGENTS = ("agent-static", _DYNAMIC_AGENT)
LIVE_RUN = "live"
LIVE_MODEL = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"

_README_FILE = "cfgtui-demo.md"  # Its presence tells the demo from a folder with real work.


def make_demo(folder: str | Path = DEFAULT_FOLDER) -> Project:
    """Create the sample project and open it. If it exists already, open it as it was left."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / _README_FILE).exists():
        raise UserError(f"{folder} holds other files. Give the demo a new or empty folder.")
    if not (folder / folders.DATABASE_FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sample_data.FOLDER / "README.md", folder / _README_FILE)
        (folder / "videos").mkdir(exist_ok=True)
        for clip in (sample_data.FOLDER / "clips").glob("*.mp4"):
            side = sample_data.FOLDER / "side_camera" / clip.name
            if side.exists():
                episode = folder / "episodes" / clip.stem
                episode.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(clip, episode / "front.mp4")
                shutil.copyfile(side, episode / "side.mp4")
            else:
                shutil.copyfile(clip, folder / "videos" / clip.name)
        folders.create(folder)
    project = open_project(folder)
    with project.db.write():
        if not runs.list_all(project.db):
            _import_sample_data(project)
    return project


def start_live_run(project: Project) -> None:
    """Have a small local model answer and judge the demo's questions in the background.

    The work is queued video by video, so that the first judgments arrive early.
    """
    run = RunRequest(name=LIVE_RUN, model=LIVE_MODEL, frames=2, max_tokens=160)
    judging = JudgeRequest(runs=LIVE_RUN, model=LIVE_MODEL)
    questions = [item for item in items.questions(project.db) if item.state.live]
    limit = 0
    for _, video_questions in groupby(questions, lambda item: item.video_id):
        limit += len(list(video_questions))
        submit(project, replace(run, limit=limit), start_engine=False)
        submit(project, judging, start_engine=False)
    control.start(project)


def _import_sample_data(project: Project) -> None:
    drafter = Author(Source.MODEL, sample_data.DRAFTED_BY)
    import_questions(project, [sample_data.FOLDER / "qa_pairs.json"], author=drafter)
    import_captions(project, sample_data.FOLDER / "caption.json", author=drafter)
    import_videos(project, [project.folder / "videos"])
    import_videos(project, [project.folder / "episodes"], offsets={})
    for name in (*RECORDED_RUNS, *RECORDED_AGENTS):
        import_run(project, sample_data.FOLDER / "runs" / f"{name}.jsonl", name)
    registry.add_tool_file(project.db, sample_data.FOLDER / "look_closely.py.txt", drafter)
    dynamic_agent = runs.get(project.db, _DYNAMIC_AGENT)
    runs.hold_out(project.db, dynamic_agent.id, "tool synthesis read them", sample_data.HELD_OUT)
