from rich.console import Console

from cfgtui.store.evaluation.traces import TraceStep
from cfgtui.tui.reports.traces import trace_text


def test_only_the_selected_step_shows_its_reasoning():
    steps = [TraceStep(tool="transcribe", reasoning=text) for text in ("[b]Listen.", "Again.")]
    console = Console(width=80)
    with console.capture() as capture:
        console.print(trace_text(steps, unfolded=(), selected=(1,)))
    assert "Reasoning: [b]Listen." in capture.get()
    assert "Again." not in capture.get()
