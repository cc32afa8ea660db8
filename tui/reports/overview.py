"""The panels of the Overview tab: the next step, the queues, and progress towards the goal."""

from collections.abc import Mapping
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from cfgtui.engine.services.next_step import Step
from cfgtui.engine.services.progress import Progress
from cfgtui.engine.services.status import ProjectStatus, StateCounts
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.folder.settings import Settings
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.formatting import format_counts, one_line, plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports.progress import forecast_paragraphs
from cfgtui.tui.reports.status import QUEUE_LABELS, position_lines, progress_bar, share_text

_LABEL_WIDTH = 9
_FIGURES_WIDTH = 25


def step_text(step: Step, settings: Settings) -> Text:
    """Say what the project needs, and which keys do it."""
    enter, new = key_label("table.open"), key_label("dashboard.new")
    need, how = {
        Step.IMPORT_VIDEOS: ("Import videos.", f"Press {enter}, and name their folder."),
        Step.WRITE_QUESTIONS: (
            "Get the first questions.",
            f"{enter} opens the first video, where {key_label('item.new')} writes one and "
            f"{key_label('item.approve')} approves it. Or {key_label('dashboard.draft')} has a "
            f"model draft them, and {new} imports a file.",
        ),
        Step.ANNOTATE: ("Correct the drafts.", f"{enter} opens the first, beside its video."),
        Step.VERIFY: ("Verify others' work.", f"{enter} opens the first item, blind."),
        Step.SETTLE: ("Settle the disputes.", f"{enter} opens the first."),
        Step.WAIT_FOR_APPROVAL: (
            "Get a second opinion.",
            f"An item is verified by {settings.approvals} people. A colleague opens this project "
            f"and presses {key_label('dashboard.verify')}; on a shared account, they start it "
            "with `cfgtui --user NAME`. If you work alone, set `approvals = 1` in cfgtui.toml and "
            "start again.",
        ),
        Step.RUN: ("Run a model.", f"{enter} starts a run, and {new} imports another tool's."),
        Step.REVIEW: (
            "Compare two runs.",
            f"{enter} sets their answers side by side, and {key_label('dashboard.export')} "
            "exports the verified questions.",
        ),
    }[step]
    return Text.assemble((need, "bold"), " ", plain_text(how))


def queue_lines(sizes: Mapping[Queue, int]) -> list[Text]:
    """Give each queue's size beside the key that opens it."""
    lines = [
        Text.assemble(
            plain_text(key_label(f"dashboard.{queue}"), "bold"),
            (f"  {sizes[queue]:,} {label}", "" if sizes[queue] else "dim"),
        )
        for queue, label in QUEUE_LABELS.items()
    ]
    suspects_key = plain_text(key_label("dashboard.suspects"), "bold")
    return [*lines, Text.assemble(suspects_key, ("  questions that may be faulty", "dim"))]


@dataclass(frozen=True)
class ProgressBars:
    """A bar for the goal, with the finish date once that is known, and a bar for each task."""

    status: ProjectStatus
    progress: Progress | None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        status, progress = self.status, self.progress
        width = max(5, options.max_width - _LABEL_WIDTH - _FIGURES_WIDTH)
        yield Text("".ljust(_LABEL_WIDTH + width) + f"{'verified':>15}", "bold")
        yield _bar_line("questions", status.questions, width, progress.goal if progress else None)
        yield _bar_line("captions", status.captions, width, status.videos)
        counts = {state: count for state, count in status.questions.items() if state != "total"}
        if states := format_counts({**counts, "flagged": status.flagged}):
            yield Text(f"Questions: {states}.", "dim")
        for paragraph in forecast_paragraphs(progress) if progress else ():
            yield plain_text(paragraph.text, "yellow" if paragraph.tone == "warning" else "")
        if status.tasks:
            yield ""
            yield Text("task".ljust(_LABEL_WIDTH + width) + f"{'verified':>15}  mix", "bold")
            for task, share in status.mix.items():
                yield _bar_line(task, status.tasks.get(task, {}), width, None) + share_text(
                    " ", share
                )
            yield ""
            yield from position_lines(status)


def _bar_line(label: str, counts: StateCounts, width: int, goal: int | None) -> Text:
    total = goal or sum(counts.get(state, 0) for state in ItemState if state.live)
    verified = counts.get(ItemState.VERIFIED, 0)
    name = plain_text(one_line(label))
    name.truncate(_LABEL_WIDTH, overflow="ellipsis", pad=True)
    bar = progress_bar([verified, counts.get(ItemState.AWAITING, 0)], total, width - 1)
    return Text.assemble(name, " ", bar, f"{f'{verified:,}/{total:,}':>15}", no_wrap=True)
