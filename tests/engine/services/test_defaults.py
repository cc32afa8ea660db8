"""The rules and defaults that the services apply for commands, screens and Python alike."""

import grp
import os

import pytest

from cfgtui.engine import ExportRequest, ItemFilter, UserError, export
from cfgtui.engine.services import team
from cfgtui.engine.services.frames import FramesRequest, write_frames
from cfgtui.engine.services.items import list_items
from cfgtui.engine.services.projects import InitReport, InitRequest, init_project
from cfgtui.engine.services.quality import calibration
from cfgtui.engine.services.status import project_status
from cfgtui.engine.services.team import AssignRequest, ReleaseClaimsRequest
from tests.support.projects import FIRST, answer


def test_an_export_has_only_verified_items_unless_it_is_filtered_by_state(project):
    assert export(project, ExportRequest(format="cfg-bench", out="verified")).questions == 0
    drafts = ExportRequest(format="cfg-bench", out="drafts", item_filter=ItemFilter(state="draft"))
    assert export(project, drafts).questions == 4


def test_an_export_needs_a_destination(project):
    with pytest.raises(UserError, match="Name a folder"):
        export(project, ExportRequest(format="cfg-bench", out=""))


def test_init_uses_the_current_folder_and_only_shares_a_project_that_exists(tmp_path):
    assert init_project(InitRequest()) == InitReport(tmp_path, created=True)
    group = grp.getgrgid(os.getgid()).gr_name
    assert init_project(InitRequest(group=group)) == InitReport(tmp_path, created=False)
    with pytest.raises(UserError, match="already holds a project"):
        init_project(InitRequest(group=group, solo=True))


@pytest.mark.parametrize(
    ("release_request", "still_assigned"),
    [
        (ReleaseClaimsRequest(), ["second"]),
        (ReleaseClaimsRequest(person="second"), ["first"]),
        (ReleaseClaimsRequest(videos=["stack.mp4"]), ["first"]),
        (ReleaseClaimsRequest(everyone=True), []),
    ],
)
def test_releasing_frees_the_callers_own_videos_by_default(
    project, release_request, still_assigned
):
    team.assign(project, AssignRequest(person="first", videos=["pour.mp4"]))
    team.assign(project, AssignRequest(person="second", videos=["stack.mp4"]))
    team.release_claims(project, FIRST, release_request)
    assert [workload.person for workload in project_status(project).assignments] == still_assigned


def test_assigning_reports_an_unknown_person_and_refuses_a_count_below_one(project):
    with pytest.raises(UserError, match="at least 1"):
        team.assign(project, AssignRequest(person="no such person", count=-1))
    report = team.assign(project, AssignRequest(person="no such person", count=1))
    assert report.videos == ["pour.mp4"]
    assert report.unknown_people == ["no such person"]


def test_calibration_uses_every_run_when_none_is_named(project):
    answer(project, "a", "open", name="one judge", correctness=1, detailedness=1)
    answer(project, "b", "open", name="another judge", correctness=9, detailedness=9)
    assert len(calibration(project).judges) == 2
    assert len(calibration(project, ["a"]).judges) == 1


def test_all_items_are_listed_when_there_is_no_filter(project):
    assert len(list_items(project)) == 6
    assert [item.key for item in list_items(project, ItemFilter(task="GI"))] == ["other"]


def test_frames_are_sampled_only_when_none_is_asked_for_by_index(project):
    one_frame = write_frames(FramesRequest(video="pour.mp4", out="one", indices=[3]))
    assert [still.index for still in one_frame.frames] == [3]
    default = write_frames(FramesRequest(video="pour.mp4", out="sampled"))
    assert default == write_frames(FramesRequest(video="pour.mp4", out="sampled", fps=4))
