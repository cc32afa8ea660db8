"""Read the verdicts and scores of a result file, on whichever scale it has."""

from collections.abc import Sequence

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.rows import as_text, to_json_value
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.judgments import TOP_SCORE, Judgment

SCALE_FIELDS = {f"score_out_of_{top}": top for top in (1, 2, 3, 4, 5, 10, 100)}
"""The fields by which a map names a column of scores together with the best possible score."""

_TOP_OF_SHORTER_SCALES = 5

Numbers = list[float | None]


def read_judgments(
    columns: Columns, pass_mark: float, *, all_closed: bool, warnings: list[str]
) -> list[Judgment | None]:
    """Read each row's judgment, or None for a row that has no grade."""
    correct = columns.booleans("correct")
    gates = columns.booleans("gate_passed")
    correctness = columns.numbers("correctness", maximum=TOP_SCORE)
    detailedness = columns.numbers("detailedness", maximum=TOP_SCORE)
    if 0 < _highest(correctness + detailedness) <= _TOP_OF_SHORTER_SCALES:
        warnings.append(
            "No correctness or detailedness is above 5, and they were read as out of 10. "
            "For another scale, use a map such as --map score_out_of_5=COLUMN."
        )

    if scale_field := next((field for field in SCALE_FIELDS if field in columns), None):
        scores = _rescaled_scores(columns, scale_field, warnings)
    elif set(correctness + gates) != {None}:  # These belong to the rubric that runs to 10.
        scores = columns.numbers("score", maximum=TOP_SCORE)
    else:
        scores = columns.numbers("score")
        if _are_verdicts(scores, correct):
            warnings.append("Every score is 0 or 1, so they were read as wrong and right.")
            correct = _as_verdicts(scores, correct)
            scores = [None] * len(scores)
        else:
            _require_scale_of_ten(columns, scores, correct, pass_mark, all_closed=all_closed)

    evidence = columns.map_rows(_parse_evidence, columns.cells("evidence"), label="evidence")
    reasons = columns.texts("judge_reason")
    judgments: list[Judgment | None] = []
    for row, gate_passed in enumerate(gates):
        grades = {gate_passed, correct[row], correctness[row], detailedness[row], scores[row]}
        if grades == {None}:
            judgments.append(None)
            continue
        judgment = Judgment(
            gate_passed=gate_passed,
            correct=correct[row],
            correctness=correctness[row],
            detailedness=detailedness[row],
            score=scores[row],
            evidence=evidence[row],
            reason=reasons[row],
        )
        judgments.append(judgment)
    return judgments


def read_human_marks(
    columns: Columns, warnings: list[str]
) -> list[tuple[bool | None, float | None]]:
    """Read each row's verdict and score by a person. The score is on the scale of the judge's."""
    correct = columns.booleans("human_correct")
    top = next((top for field, top in SCALE_FIELDS.items() if field in columns), None)
    scores = columns.numbers("human_score", maximum=top or TOP_SCORE)
    if top:
        scores = _out_of_ten(scores, top)
    elif _are_verdicts(scores, correct):
        correct = _as_verdicts(scores, correct)
        scores = [None] * len(scores)
    elif 0 < _highest(scores) <= _TOP_OF_SHORTER_SCALES:
        warnings.append("No human_score is above 5, and they were read as out of 10.")
    marks = list(zip(correct, scores, strict=True))
    if count := sum(mark != (None, None) for mark in marks):
        warnings.append(
            f"Answers with a person's mark: {count:,}. The corrected figures hold only if these "
            "were chosen at random, and marked without seeing the judge's verdict."
        )
    return marks


def _highest(numbers: Numbers) -> float:
    return max((number for number in numbers if number is not None), default=0)


def _rescaled_scores(columns: Columns, field: str, warnings: list[str]) -> Numbers:
    top = SCALE_FIELDS[field]
    if top != TOP_SCORE:
        warnings.append(
            f"Scores out of {top} were multiplied by {TOP_SCORE / top:.3g}, to run to 10."
        )
    return _out_of_ten(columns.numbers(field, maximum=top), top)


def _out_of_ten(scores: Numbers, top: int) -> Numbers:
    return [None if score is None else score * TOP_SCORE / top for score in scores]


def _are_verdicts(scores: Numbers, correct: Sequence[bool | None]) -> bool:
    """Harnesses write right and wrong as scores of 1 and 0, which would all fail out of 10."""
    scored = [pair for pair in zip(scores, correct, strict=True) if pair[0] is not None]
    return bool(scored) and all(
        score in (0, 1) and verdict in (None, bool(score)) for score, verdict in scored
    )


def _as_verdicts(scores: Numbers, correct: Sequence[bool | None]) -> list[bool | None]:
    return [
        verdict if score is None else bool(score)
        for score, verdict in zip(scores, correct, strict=True)
    ]


def _require_scale_of_ten(
    columns: Columns,
    scores: Numbers,
    correct: Sequence[bool | None],
    pass_mark: float,
    *,
    all_closed: bool,
) -> None:
    """Ask for the scale, unless the scores plainly run from 0 to 10."""
    scored = {row: score for row, score in enumerate(scores) if score is not None}
    if not scored:
        return
    column = columns.describe_sources()["score"]
    highest = _highest(scores)
    likely_top = next((top for top in (1, 5, 10) if highest <= top), 100)
    remedy = (
        f"Give their scale, as in --map score_out_of_{likely_top}={column}; the scales end at "
        f"{', '.join(map(str, SCALE_FIELDS.values()))}. If they do not grade the answers, use "
        "--map score=@none"
    )
    too_high = {
        row: f"score: {score:g} is not between 0 and 10"
        for row, score in scored.items()
        if score > TOP_SCORE
    }
    if len(too_high) > len(scored) / 10:
        # The few rows that fit 10 are on the same scale, so they are no good rows to import.
        row, cause = next(iter(too_high.items()))
        raise UserError(f"{columns.row_error(row, cause)} {remedy}.")
    columns.reject_rows(too_high)

    if all(correct[row] is (score >= pass_mark) for row, score in scored.items()):
        return
    if highest <= _TOP_OF_SHORTER_SCALES:
        doubt = f"no score is above {highest:g}, so they may not be out of 10"
    elif all_closed and set(correct) == {None}:
        doubt = "its multiple-choice questions have scores other than 0 and 1"
    else:
        return
    raise UserError(f"{columns.table.path}: {doubt}. {remedy}.")


def _parse_evidence(cell: object) -> tuple[str, ...]:
    """Read a judge's quotations from a list, or from text with one on each line."""
    if isinstance(cell, list):
        return tuple(map(str, to_json_value(cell)))
    return tuple(as_text(cell).splitlines())
