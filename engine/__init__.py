"""All the work that needs no screen. The names in `__all__` are the public Python interface.

Each name is imported on first use, because polars alone takes longer to import than most commands
take to run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULE_BY_NAME = {
    "UserError": "cfgtui.store.errors",
    # Create or open a project.
    "create_project": "cfgtui.engine.services.projects",
    "open_project": "cfgtui.engine.services.projects",
    "open_release": "cfgtui.engine.services.releases",
    # Import.
    "ImportVideosRequest": "cfgtui.engine.services.video_imports",
    "import_videos": "cfgtui.engine.services.video_imports",
    "ImportQuestionsRequest": "cfgtui.engine.services.imports",
    "import_questions": "cfgtui.engine.services.imports",
    "ImportCaptionsRequest": "cfgtui.engine.services.imports",
    "import_captions": "cfgtui.engine.services.imports",
    "ImportRunRequest": "cfgtui.engine.services.run_imports",
    "import_run": "cfgtui.engine.services.run_imports",
    "ImportClipsRequest": "cfgtui.engine.services.clips",
    "import_clips": "cfgtui.engine.services.clips",
    "add_clip": "cfgtui.engine.services.clips",
    "adjust_clip": "cfgtui.engine.services.clips",
    "list_clips": "cfgtui.engine.services.clips",
    "import_lerobot": "cfgtui.engine.services.video_imports",
    # Give the engine work.
    "DraftCaptionsRequest": "cfgtui.engine.services.requests",
    "DraftQuestionsRequest": "cfgtui.engine.services.requests",
    "FilterRequest": "cfgtui.engine.services.requests",
    "RunRequest": "cfgtui.engine.services.requests",
    "JudgeRequest": "cfgtui.engine.services.requests",
    "SynthesisRequest": "cfgtui.engine.services.requests",
    "FinetuneRequest": "cfgtui.engine.services.requests",
    "estimate": "cfgtui.engine.services.submission",
    "submit": "cfgtui.engine.services.submission",
    "poll": "cfgtui.engine.services.submission",
    "wait": "cfgtui.engine.services.submission",
    "IncompleteWorkError": "cfgtui.engine.services.submission",
    "finetune_findings": "cfgtui.engine.services.tuned_models",
    # Score and audit.
    "list_runs": "cfgtui.engine.services.run_list",
    "read_results": "cfgtui.engine.services.scores",
    "score": "cfgtui.engine.services.scores",
    "ScoreRequest": "cfgtui.engine.services.scores",
    "score_runs": "cfgtui.engine.services.scores",
    "audit": "cfgtui.engine.services.audits",
    "AuditRequest": "cfgtui.engine.services.audits",
    "audit_runs_or_files": "cfgtui.engine.services.audits",
    "score_slices": "cfgtui.engine.services.scores",
    "failures": "cfgtui.engine.services.failures",
    "suspects": "cfgtui.engine.services.suspects",
    "shortcuts": "cfgtui.engine.services.shortcuts",
    "SecondOpinionRequest": "cfgtui.engine.services.requests",
    "SweepRequest": "cfgtui.engine.services.requests",
    "LabelFailuresRequest": "cfgtui.engine.services.requests",
    # Look at replies, and read them again.
    "RepliesRequest": "cfgtui.engine.services.replies",
    "list_replies": "cfgtui.engine.services.replies",
    "ReparseRequest": "cfgtui.engine.services.reparsing",
    "reparse": "cfgtui.engine.services.reparsing",
    # Lead the project.
    "BulkRequest": "cfgtui.engine.services.bulk",
    "bulk_set": "cfgtui.engine.services.bulk",
    "bulk_replace": "cfgtui.engine.services.bulk",
    "bulk_reject": "cfgtui.engine.services.bulk",
    "bulk_archive": "cfgtui.engine.services.bulk",
    "bulk_restore": "cfgtui.engine.services.bulk",
    "list_changes": "cfgtui.engine.services.changes",
    "UndoRequest": "cfgtui.engine.services.changes",
    "undo": "cfgtui.engine.services.changes",
    "rename_run": "cfgtui.engine.services.run_list",
    "archive_runs": "cfgtui.engine.services.run_list",
    "list_videos": "cfgtui.engine.services.video_list",
    "archive_videos": "cfgtui.engine.services.video_list",
    "GoldRequest": "cfgtui.engine.services.gold",
    "add_gold": "cfgtui.engine.services.gold",
    "remove_gold": "cfgtui.engine.services.gold",
    "list_gold": "cfgtui.engine.services.gold",
    "progress": "cfgtui.engine.services.progress",
    "dataset_stats": "cfgtui.engine.services.dataset_stats",
    "diff_releases": "cfgtui.engine.services.release_diff",
    # Export.
    "ItemFilter": "cfgtui.store.dataset.item_filters",
    "ExportRequest": "cfgtui.engine.services.exports",
    "export": "cfgtui.engine.services.exports",
}

if TYPE_CHECKING:
    # Type checkers and editors cannot follow the table, so a test keeps this list equal to it.
    from cfgtui.engine.services.audits import AuditRequest as AuditRequest
    from cfgtui.engine.services.audits import audit as audit
    from cfgtui.engine.services.audits import audit_runs_or_files as audit_runs_or_files
    from cfgtui.engine.services.bulk import BulkRequest as BulkRequest
    from cfgtui.engine.services.bulk import bulk_archive as bulk_archive
    from cfgtui.engine.services.bulk import bulk_reject as bulk_reject
    from cfgtui.engine.services.bulk import bulk_replace as bulk_replace
    from cfgtui.engine.services.bulk import bulk_restore as bulk_restore
    from cfgtui.engine.services.bulk import bulk_set as bulk_set
    from cfgtui.engine.services.changes import UndoRequest as UndoRequest
    from cfgtui.engine.services.changes import list_changes as list_changes
    from cfgtui.engine.services.changes import undo as undo
    from cfgtui.engine.services.clips import ImportClipsRequest as ImportClipsRequest
    from cfgtui.engine.services.clips import add_clip as add_clip
    from cfgtui.engine.services.clips import adjust_clip as adjust_clip
    from cfgtui.engine.services.clips import import_clips as import_clips
    from cfgtui.engine.services.clips import list_clips as list_clips
    from cfgtui.engine.services.dataset_stats import dataset_stats as dataset_stats
    from cfgtui.engine.services.exports import ExportRequest as ExportRequest
    from cfgtui.engine.services.exports import export as export
    from cfgtui.engine.services.failures import failures as failures
    from cfgtui.engine.services.gold import GoldRequest as GoldRequest
    from cfgtui.engine.services.gold import add_gold as add_gold
    from cfgtui.engine.services.gold import list_gold as list_gold
    from cfgtui.engine.services.gold import remove_gold as remove_gold
    from cfgtui.engine.services.imports import ImportCaptionsRequest as ImportCaptionsRequest
    from cfgtui.engine.services.imports import ImportQuestionsRequest as ImportQuestionsRequest
    from cfgtui.engine.services.imports import import_captions as import_captions
    from cfgtui.engine.services.imports import import_questions as import_questions
    from cfgtui.engine.services.progress import progress as progress
    from cfgtui.engine.services.projects import create_project as create_project
    from cfgtui.engine.services.projects import open_project as open_project
    from cfgtui.engine.services.release_diff import diff_releases as diff_releases
    from cfgtui.engine.services.releases import open_release as open_release
    from cfgtui.engine.services.reparsing import ReparseRequest as ReparseRequest
    from cfgtui.engine.services.reparsing import reparse as reparse
    from cfgtui.engine.services.replies import RepliesRequest as RepliesRequest
    from cfgtui.engine.services.replies import list_replies as list_replies
    from cfgtui.engine.services.requests import DraftCaptionsRequest as DraftCaptionsRequest
    from cfgtui.engine.services.requests import DraftQuestionsRequest as DraftQuestionsRequest
    from cfgtui.engine.services.requests import FilterRequest as FilterRequest
    from cfgtui.engine.services.requests import FinetuneRequest as FinetuneRequest
    from cfgtui.engine.services.requests import JudgeRequest as JudgeRequest
    from cfgtui.engine.services.requests import LabelFailuresRequest as LabelFailuresRequest
    from cfgtui.engine.services.requests import RunRequest as RunRequest
    from cfgtui.engine.services.requests import SecondOpinionRequest as SecondOpinionRequest
    from cfgtui.engine.services.requests import SweepRequest as SweepRequest
    from cfgtui.engine.services.requests import SynthesisRequest as SynthesisRequest
    from cfgtui.engine.services.run_imports import ImportRunRequest as ImportRunRequest
    from cfgtui.engine.services.run_imports import import_run as import_run
    from cfgtui.engine.services.run_list import archive_runs as archive_runs
    from cfgtui.engine.services.run_list import list_runs as list_runs
    from cfgtui.engine.services.run_list import rename_run as rename_run
    from cfgtui.engine.services.scores import ScoreRequest as ScoreRequest
    from cfgtui.engine.services.scores import read_results as read_results
    from cfgtui.engine.services.scores import score as score
    from cfgtui.engine.services.scores import score_runs as score_runs
    from cfgtui.engine.services.scores import score_slices as score_slices
    from cfgtui.engine.services.shortcuts import shortcuts as shortcuts
    from cfgtui.engine.services.submission import IncompleteWorkError as IncompleteWorkError
    from cfgtui.engine.services.submission import estimate as estimate
    from cfgtui.engine.services.submission import poll as poll
    from cfgtui.engine.services.submission import submit as submit
    from cfgtui.engine.services.submission import wait as wait
    from cfgtui.engine.services.suspects import suspects as suspects
    from cfgtui.engine.services.tuned_models import finetune_findings as finetune_findings
    from cfgtui.engine.services.video_imports import ImportVideosRequest as ImportVideosRequest
    from cfgtui.engine.services.video_imports import import_lerobot as import_lerobot
    from cfgtui.engine.services.video_imports import import_videos as import_videos
    from cfgtui.engine.services.video_list import archive_videos as archive_videos
    from cfgtui.engine.services.video_list import list_videos as list_videos
    from cfgtui.store.dataset.item_filters import ItemFilter as ItemFilter
    from cfgtui.store.errors import UserError as UserError
else:
    __all__ = list(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_BY_NAME[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
