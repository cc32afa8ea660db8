"""Tell the runs that saw the video from those that saw none of it, one frame, or no order."""

from collections.abc import Sequence

from cfgtui.store.evaluation.runs import Run

_SHARED_SETTINGS = ("prompt_hash", "without_options", "agent", "temperature", "protocol")


def ablation_of(run: Run) -> str | None:
    """Say what was kept from a run, or return None if nothing is known to have been."""
    frames, order = run.settings.get("frames"), run.settings.get("frame_order")
    if frames in (0, 1):
        return "one frame" if frames else "no frames"
    return f"{order} frames" if order else None


def full_run_for(ablated: Run, runs: Sequence[Run]) -> Run | None:
    """Find the run that differs only in having seen the video. Of several, it has most frames."""
    shared, of_model = [*_SHARED_SETTINGS], ["backend", "id", "extra_body"]
    if ablated.settings.get("frames") != 0:
        shared += ["max_pixels", "views"]
        of_model.append("frames_as")
    if ablated.settings.get("frame_order"):
        shared += ["frames", "fps"]
        of_model.append("max_frames")

    def setup(run: Run) -> list[object]:
        model = run.settings.get("model", {})
        return [*map(model.get, of_model), *map(run.settings.get, shared)]

    alike = [run for run in runs if not ablation_of(run) and setup(run) == setup(ablated)]
    return max(alike, key=lambda run: run.settings.get("frames") or float("inf"), default=None)
