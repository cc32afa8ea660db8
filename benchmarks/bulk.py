"""Change all of 19,562 questions, and undo that, while another process saves.

The goals are at most 3 times the time of importing them, and no save that waits over 5 s.
"""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import projects
from benchmarks.transfer import concurrent_saves, time_call
from cfgtui.engine import (
    BulkRequest,
    ImportQuestionsRequest,
    ItemFilter,
    bulk_archive,
    bulk_reject,
    bulk_replace,
    bulk_set,
    create_project,
    import_questions,
    list_changes,
    open_project,
    undo,
)
from cfgtui.engine.services.releases import balance
from cfgtui.store.folder.project import Project

_RUN_COUNTS = (0, 4)


def time_import(folder: Path) -> float:
    """Import the questions into a new project, undo that, and return the import's seconds."""
    video_names = [f"{number}.mp4" for number in range(projects.VIDEOS)]
    file = folder / "qa.json"
    file.write_text(json.dumps(projects.questions(video_names, projects.QUESTIONS)))
    with create_project(folder / "imported") as project, concurrent_saves(project.folder):
        seconds = time_call(import_questions, project, ImportQuestionsRequest(paths=file))
        ratio = time_call(undo, project) / seconds
        print(f"The import takes {seconds:.2f} s, and its undo {ratio:.1f}×.")
    return seconds


def measure(project: Project, import_seconds: float) -> None:
    """Print the time of each change and of its undo, as ratios to the import's."""
    request = BulkRequest(item_filter=ItemFilter(text="key-"))  # This leaves the captions out.
    changes = {
        "rename the task": partial(bulk_set, project, request, ["task=other"]),
        "replace text": partial(bulk_replace, project, request, "Q", "q"),
        "reject": partial(bulk_reject, project, request),
        "archive": partial(bulk_archive, project, request),
        "balance": partial(balance, project, force=True),
    }
    for name, change in changes.items():
        with concurrent_saves(project.folder):
            seconds = time_call(change)
            count = list_changes(project)[-1].items
            ratios = seconds / import_seconds, time_call(undo, project) / import_seconds
            print(f"{name}, {count:,} items: {ratios[0]:.1f}×, and its undo {ratios[1]:.1f}×")


def main() -> None:
    """Measure without results, and with runs whose every result is then stored again."""
    with TemporaryDirectory() as scratch:
        import_seconds = time_import(Path(scratch))
        for run_count in _RUN_COUNTS:
            folder = Path(scratch, f"runs-{run_count}")
            projects.make(folder, projects.VIDEOS, projects.QUESTIONS, run_count)
            print(f"\nWith {run_count} runs:")
            with open_project(folder) as project:
                measure(project, import_seconds)


if __name__ == "__main__":
    main()
