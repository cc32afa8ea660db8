"""Find the questions whose clip or evidence does not fit in their video."""

from collections.abc import Collection

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import spans

# Benchmarks round their times, so an end that is a little late is no mistake.
_END_TOLERANCE_SECONDS = 1.0
_MAX_EXAMPLES = 5


def describe_overruns(db: Database, video_ids: Collection[int]) -> list[str]:
    """Return warnings that name the questions on these videos whose times are past the end."""
    examples_by_heading: dict[str, list[str]] = {}
    for span in spans.past_the_end(db):
        if span.video_id not in video_ids:
            continue
        if span.is_clip and span.start >= span.video_seconds:
            heading = "clip starts after their video ends, so that they cannot be asked"
        elif span.end > span.video_seconds + _END_TOLERANCE_SECONDS:
            heading = f"{'clip' if span.is_clip else 'evidence'} ends after their video does"
        else:
            continue
        examples_by_heading.setdefault(heading, []).append(
            f"{span.key!r} ({span.start:g} to {span.end:g} s of {span.video_seconds:.1f} s)"
        )
    return [
        f"Questions whose {heading}: {len(examples):,}, such as "
        f"{', '.join(examples[:_MAX_EXAMPLES])}. Times are seconds from the start of the file, "
        "and not frames or milliseconds. Mend them, and import the questions again."
        for heading, examples in examples_by_heading.items()
    ]
