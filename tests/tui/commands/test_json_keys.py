import json
from dataclasses import dataclass, is_dataclass
from typing import NamedTuple, get_args, get_type_hints

import pytest

from cfgtui.engine.agent.registry import ToolWithUsage
from cfgtui.engine.analysis.agreement import Agreement
from cfgtui.engine.analysis.calibration import Calibration
from cfgtui.engine.analysis.score_records import RunScore
from cfgtui.engine.annotation.balancing import BalanceReport
from cfgtui.engine.annotation.effects import ChangeReport
from cfgtui.engine.annotation.history import RevisionHistory
from cfgtui.engine.annotation.search import ItemSummary
from cfgtui.engine.annotation.team import ReleaseCounts
from cfgtui.engine.formats.exports import ExportReport
from cfgtui.engine.formats.imports.clips import ClipImport
from cfgtui.engine.formats.imports.merging import ItemImport
from cfgtui.engine.formats.imports.runs import RunImport
from cfgtui.engine.jobs.planning.dry_run import WorkEstimate
from cfgtui.engine.services.clips import Clip
from cfgtui.engine.services.dataset_stats import DatasetStats
from cfgtui.engine.services.doctor import Check
from cfgtui.engine.services.failures import Failures
from cfgtui.engine.services.frames import FramesReport
from cfgtui.engine.services.progress import Progress
from cfgtui.engine.services.release_diff import ReleaseDiff
from cfgtui.engine.services.reparsing import RunReparse
from cfgtui.engine.services.replies import RunReplies
from cfgtui.engine.services.run_list import RunSummary
from cfgtui.engine.services.shortcuts import Shortcuts
from cfgtui.engine.services.status import ProjectStatus
from cfgtui.engine.services.suspects import Suspects
from cfgtui.engine.services.team import AssignReport
from cfgtui.engine.services.video_list import VideoSummary
from cfgtui.engine.training.findings import Findings
from cfgtui.engine.video.library import VideoImport
from cfgtui.store.dataset.changes import Change
from cfgtui.store.evaluation.tools import ToolCandidate
from cfgtui.store.review.gold import GoldItem
from cfgtui.tui.commands.json_keys import KEYS_BY_CLASS, attributes_by_key
from cfgtui.tui.commands.output import print_json

# The records that commands print. All others are reached through the fields of these.
PRINTED_RECORDS = [
    Agreement,
    AssignReport,
    BalanceReport,
    Calibration,
    Change,
    ChangeReport,
    Check,
    Clip,
    ClipImport,
    DatasetStats,
    ExportReport,
    Failures,
    Shortcuts,
    Suspects,
    Findings,
    FramesReport,
    GoldItem,
    ItemImport,
    ItemSummary,
    Progress,
    ProjectStatus,
    ReleaseCounts,
    ReleaseDiff,
    RevisionHistory,
    RunImport,
    RunReparse,
    RunReplies,
    RunScore,
    RunSummary,
    ToolCandidate,
    ToolWithUsage,
    VideoImport,
    VideoSummary,
    WorkEstimate,
]


@dataclass
class Example:
    size: int
    label: str
    added_later: bool = True


class ExamplePair(NamedTuple):
    left: int
    right: int


def is_record_class(hint):
    if not isinstance(hint, type):
        return False
    return is_dataclass(hint) or hasattr(hint, "_fields") or hasattr(hint, "model_fields")


def test_every_printable_record_is_declared_with_fields_that_it_has():
    reached = set()
    hints = list(PRINTED_RECORDS)
    while hints:
        hint = hints.pop()
        if not is_record_class(hint):
            hints.extend(get_args(hint))
        elif hint not in reached:
            reached.add(hint)
            fields = get_type_hints(hint)
            for attribute in attributes_by_key(hint.__name__).values():
                assert attribute in fields, f"{hint.__name__} has no field {attribute}"
                hints.append(fields[attribute])
    # Comparing lists also catches two classes that share a name, and an entry that is never used.
    assert sorted(record.__name__ for record in reached) == sorted(KEYS_BY_CLASS)


def test_only_the_declared_keys_are_printed_under_their_declared_names(monkeypatch, capsys):
    monkeypatch.setitem(KEYS_BY_CLASS, "Example", "name=label size")
    print_json({"examples": [Example(3, "three")]})
    (printed,) = json.loads(capsys.readouterr().out)["examples"]
    assert list(printed.items()) == [("name", "three"), ("size", 3)]


def test_an_undeclared_record_is_an_error_and_nothing_is_printed(capsys):
    with pytest.raises(TypeError, match="ExamplePair are not declared"):
        print_json({"pairs": [ExamplePair(1, 2)]})
    assert capsys.readouterr().out == ""
