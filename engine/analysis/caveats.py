"""What a reader must know before trusting an audit."""

import shlex
from collections.abc import Mapping

import polars as pl

from cfgtui.engine.analysis.agent_caveats import agent_warnings
from cfgtui.engine.analysis.audit_context import AuditContext
from cfgtui.engine.analysis.audit_records import Accuracy, Audit
from cfgtui.engine.analysis.pairs import SIDES, Pairing
from cfgtui.engine.analysis.protocol_caveats import protocol_warnings
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS, FEW_QUESTIONS
from cfgtui.engine.analysis.scores import is_inconclusive
from cfgtui.store.evaluation.answers import ExecutionMode, Outcome
from cfgtui.store.evaluation.runs import RunOrigin

_MAX_CUT_OFF_GAP = 0.05
_HOW_MEASURED: dict[str | None, str] = {
    ExecutionMode.BATCHED: "as a share of a batch that spans videos",
    ExecutionMode.SHARED_PREFIX: "as a share of one video's batch",
    ExecutionMode.PLAIN: "for each question alone",
    ExecutionMode.SERVED: "as the wait for a server",
    ExecutionMode.SERVED_VIDEO: "as the wait for a server",
}


def fairness_warnings(pairs: pl.DataFrame, accuracy: Accuracy, context: AuditContext) -> list[str]:
    """Describe the ways in which the two sides were not treated alike."""
    inconclusive = [_cut_off_warning(pairs), _inconclusive_warning(pairs, accuracy, context)]
    warnings = [
        _open_judging_warning(pairs),
        _closed_judging_warning(pairs),
        " ".join(filter(None, inconclusive)),
        _override_warning(pairs),
        _measuring_warning(pairs),
        *agent_warnings(pairs, context.runs),
        *protocol_warnings({run.name: run.protocol for run in context.runs}, context.protocol),
    ]
    return [warning for warning in warnings if warning]


def mismatch_warnings(pairing: Pairing, context: AuditContext) -> list[str]:
    """Say that some keys were not paired, because the two sides mean different questions."""
    count = pairing.left_out.mismatched
    if not count:
        return []
    warning = (
        f"The same keys hold different questions in A and B, so {count:,.0f} are left out. "
        f"{context.mismatch_description} For files that number their questions differently, pair "
        "them by video and text with --map question_key=@none."
    )
    if 0 < pairing.to_questions(pairing.pairs.height) < count:
        warning += " As most keys differ, the others may agree only by chance."
    return [warning]


def small_task_warnings(sizes: Mapping[str, float]) -> list[str]:
    """Warn of tasks that are too small to weigh as much as the others in the means over tasks."""
    small = [f"{task} ({size:g})" for task, size in sizes.items() if size < FEW_QUESTIONS]
    if not small or len(sizes) < 2:
        return []
    return [
        f"These tasks have under {FEW_QUESTIONS} scored questions: {', '.join(small)}. They get no "
        "interval, and weigh as much as any other in the means over tasks, which are far less sure "
        "than their intervals say. Go by the figure over questions."
    ]


def _name(pairs: pl.DataFrame, side: str) -> str:
    """Name a side by its letter and its runs."""
    return f"{side.upper()} ({', '.join(sorted(pairs[f'{side}.run'].unique()))})"


def reading_notes(audit: Audit, cluster: str | None) -> list[str]:
    """Describe the limits of the audit's figures. `cluster` is the column that was resampled."""
    if not audit.n:
        return []
    notes = []
    if audit.provisional:
        notes.append("The engine is still working: intervals and p-values are provisional.")
    if cluster:
        unit = f"values of {cluster}"
    elif audit.clusters < audit.videos:
        unit = "recordings"
        notes.append("The clips of one recording are resampled together.")
    elif audit.videos:
        unit = "videos"
    else:
        unit = "questions"
        notes.append("The results name no videos, so each question is resampled on its own.")
    if audit.clusters < FEW_CLUSTERS:
        notes.append(
            f"Intervals are unreliable with under {FEW_CLUSTERS} {unit}; this has {audit.clusters}."
        )
    if "tokens" in audit.costs:
        notes.append("Models split text into tokens differently, so their counts may not compare.")
    if audit.corrected:
        notes.append(
            "The corrected figure estimates what people would say, and its interval includes the "
            "judge's errors. The other figures are the judge's, and their intervals do not."
        )
    elif audit.judged:
        notes.append("To check the judge, mark the blind sample: c in `cfgtui review`.")
    elif not any(run.model for run in audit.runs.values()):
        notes.append(
            "Imported verdicts are taken as they are. If a judge gave them, this finding is the "
            "judge's, and a column human_correct with people's marks would correct it."
        )
    if audit.preferences.n:
        notes.append(
            "Reviewers chose which pairs to state a preference on, so those are no random sample."
        )
    return notes + _repeat_notes(audit)


def _repeat_notes(audit: Audit) -> list[str]:
    single_run_sides = [side for side, repeats in audit.repeats.items() if len(repeats.runs) < 2]
    if len(single_run_sides) == len(SIDES):
        return [
            "Each side has one run, so the variation from run to run was not measured. "
            "Local runs with greedy decoding have almost none in fp32, and a little in bf16."
        ]
    notes = [
        "The intervals and the clustered p-value include the variation from run to run; the "
        "unclustered interval and McNemar's test do not. Each count is an average over all the "
        "ways to pair a run of A with a run of B."
    ]
    for side in single_run_sides:
        notes.append(f"{side.upper()} has one run, so its variation was not measured.")
    return notes


def _open_judging_warning(pairs: pl.DataFrame) -> str | None:
    a, b = (_judges(pairs, side, closed=False) for side in SIDES)
    if a and b and (a != b or len(a) > 1):
        return (
            f"The runs had different judges: {', '.join(a)} for {_name(pairs, 'a')}, and "
            f"{', '.join(b)} for {_name(pairs, 'b')}."
        )
    return None


def _closed_judging_warning(pairs: pl.DataFrame) -> str | None:
    judges = {side: ", ".join(_judges(pairs, side, closed=True)) for side in SIDES}
    without_options = [side for side in SIDES if pairs[f"{side}.without_options"].any()]
    if len(without_options) == 1:
        (side,) = without_options
        by_judge = f" by {judges[side]}" if judges[side] else ""
        return (
            f"This is a format analysis: {_name(pairs, side)} had no options to choose from, so "
            f"it could not be right by luck, and its replies were judged{by_judge}."
        )
    if judges["a"] != judges["b"]:
        a, b = (judges[side] or "cfgtui's reading of the reply" for side in SIDES)
        return (
            f"Closed answers were judged differently: {a} for {_name(pairs, 'a')}, and {b} for "
            f"{_name(pairs, 'b')}."
        )
    return None


def _inconclusive_warning(
    pairs: pl.DataFrame, accuracy: Accuracy, context: AuditContext
) -> str | None:
    """Warn if the side that is behind may be so only for its cut-off and no-choice answers."""
    if not accuracy.delta:
        return None
    behind = "a" if accuracy.delta > 0 else "b"
    inconclusive = pairs.filter(is_inconclusive(f"{behind}."))
    if inconclusive.is_empty():
        return None
    share = inconclusive.height / pairs.height
    gap_in_pairs = round(abs(accuracy.delta) * pairs.height)
    low, high = accuracy.ci or (0, 0)
    distance_from_zero = max(low, -high)  # It is positive only if the interval excludes 0.
    if inconclusive.height >= gap_in_pairs:
        effect = "the whole difference"
    elif 0 < distance_from_zero <= share:
        effect = "so much of the difference that the rest could be chance"
    else:
        return None
    return (
        f"The {share:.1%} of the answers of {_name(pairs, behind)} that were cut off or named no "
        f"choice could explain {effect}.{_remedies(inconclusive, behind, context)}"
    )


def _remedies(inconclusive: pl.DataFrame, side: str, context: AuditContext) -> str:
    """Name the commands that show and redo one side's answers. A result file has none."""
    names = inconclusive[f"{side}.run"]
    affected = set(names.unique())
    cut_off = set(names.filter(inconclusive[f"{side}.outcome"] == Outcome.CUT_OFF.value).unique())
    runs = [run for run in context.runs if run.name in affected]
    if not runs:
        return ""
    text = f" `cfgtui replies {shlex.join(run.name for run in runs)}` shows them."
    for run in runs:
        if run.name in cut_off and run.origin is RunOrigin.ENGINE:
            command = f"cfgtui run {shlex.quote(run.name)} --max-tokens N"
            text += f" `{command}` redoes only the cut-off ones."
    return text


def _cut_off_warning(pairs: pl.DataFrame) -> str | None:
    def share_cut_off(side: str) -> float:
        is_cut_off = pairs[f"{side}.outcome"] == Outcome.CUT_OFF.value
        return int(is_cut_off.sum()) / max(1, pairs.height)

    a, b = share_cut_off("a"), share_cut_off("b")
    if abs(a - b) <= _MAX_CUT_OFF_GAP:
        return None
    return (
        f"The token limit cut off {a:.0%} of the answers of {_name(pairs, 'a')} and {b:.0%} of "
        f"those of {_name(pairs, 'b')}, and those count as wrong."
    )


def _override_warning(pairs: pl.DataFrame) -> str | None:
    if pairs["a.marked_by"].count() == pairs["b.marked_by"].count():
        return None
    side = max(SIDES, key=lambda side: pairs[f"{side}.marked_by"].count())
    return (
        f"People overrode more judgments of {_name(pairs, side)}, which can tilt the result. "
        'The accuracy "by the judge alone" leaves their marks out.'
    )


def _measuring_warning(pairs: pl.DataFrame) -> str | None:
    """Warn if the answers' seconds or memory do not all mean the same."""

    def ways_of(side: str) -> list[str]:
        is_measured = pl.col(f"{side}.seconds", f"{side}.peak_memory_mb").is_not_null()
        paths = pairs.filter(pl.any_horizontal(is_measured))[f"{side}.path"].unique()
        return sorted({_HOW_MEASURED.get(path, "outside this project") for path in paths})

    a, b = map(ways_of, SIDES)
    if not (a and b) or len({*a, *b}) == 1:
        return None
    return (
        "Seconds, memory and any money for GPU time do not compare. They were measured "
        f"{' or '.join(a)} for {_name(pairs, 'a')}, and {' or '.join(b)} for {_name(pairs, 'b')}."
    )


def _judges(pairs: pl.DataFrame, side: str, *, closed: bool) -> list[str]:
    """List the judges of one side's closed answers, or of its open ones."""
    judges = pairs[f"{side}.judged_by"].filter(pairs["a.closed"] == closed)
    return sorted(judges.drop_nulls().unique())
