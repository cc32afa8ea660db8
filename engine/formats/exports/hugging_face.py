"""Write a folder that `datasets` loads, with a dataset card and a manifest of the videos."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath

from cfgtui.engine.formats.exports import tabular
from cfgtui.engine.formats.exports.replacing import refuse_foreign_file
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import escape_markdown, markdown_table, to_csv
from cfgtui.engine.video.locating import locate_file
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder import releases
from cfgtui.store.review import suspects, verdicts

_DEFAULT_SPLIT = "test"
_IMPORT_LABEL = "an import"
_TITLE = "# Video questions and answers"
_MAX_VIDEOS_LISTED = 5


def build_files(selection: Selection, out: Path) -> dict[Path, bytes]:
    """Return a Parquet file for each split that has questions, videos.csv and README.md."""
    splits = {
        name or _DEFAULT_SPLIT: split for name, split in selection.splits() if split.questions
    }
    if not splits:
        has_questions = bool(selection.left_out["questions"])
        remedy = "Add some with `cfgtui import qa`."
        if has_questions:
            remedy = "Only verified ones count, unless you give --all."
        raise UserError(f"There is no question to export, and a dataset cannot be empty. {remedy}")
    video_ids = {question.video_id for question in selection.questions}
    for caption in selection.captions:
        if caption.video_id not in video_ids:
            selection.left_out["captions"]["on a video with no question"] += 1

    refuse_foreign_file(out / "README.md", _TITLE)
    files = {}
    for name, split in splits.items():
        records, schema = tabular.question_table(split)
        files[out / "data" / f"{name}.parquet"] = tabular.encode_parquet(records, schema)
    files[out / "videos.csv"] = _video_manifest(selection, sorted(video_ids))
    files[out / "README.md"] = ("\n\n".join(_dataset_card(selection, splits)) + "\n").encode()
    return files


def find_warnings(selection: Selection) -> list[str]:
    """Warn of the videos that the dataset asks about, and that have no file to publish with it."""
    used = {selection.videos[question.video_id] for question in selection.questions}
    missing = sorted(video.name for video in used if not locate_file(selection.project, video))
    if not missing:
        return []
    names = ", ".join(missing[:_MAX_VIDEOS_LISTED])
    if len(missing) > _MAX_VIDEOS_LISTED:
        names += f" and {len(missing) - _MAX_VIDEOS_LISTED:,} more"
    return [
        f"The dataset has questions on videos that have no file: {names}. "
        "Add them with `cfgtui import videos`, and export again."
    ]


def _video_manifest(selection: Selection, video_ids: Iterable[int]) -> bytes:
    rows = []
    for video_id in video_ids:
        video = selection.videos[video_id]
        details = selection.video_details[video_id]
        split_name = selection.split_by_video[video_id] or _DEFAULT_SPLIT
        rows.append([video.name, split_name, details.frames, details.seconds, video.fingerprint])
    return to_csv(["video_name", "split", "frames", "seconds", "fingerprint"], rows)


def _dataset_card(selection: Selection, splits: Mapping[str, Selection]) -> Iterator[str]:
    """Yield the paragraphs of README.md."""
    settings = selection.project.settings
    verified = sum(item.state is ItemState.VERIFIED for item in selection.questions)
    yield _front_matter(settings.license, splits)
    yield _TITLE
    yield _release_line(selection)
    yield (
        f"{len(selection.questions):,} questions, of which {verified:,} are verified. "
        f"Licence: {escape_markdown(settings.license or 'not stated')}. A question with `options` "
        "is closed, and a `gated` one rests on a false premise that an answer must not accept."
    )
    yield _splits_table(splits)
    yield "## Tasks"
    yield _tasks_table(selection)
    yield "## Who wrote and verified them"
    yield _contributors_table(selection)
    yield (
        f"People are under pseudonyms. A question is verified by {settings.approvals} of them, "
        "or was imported as verified elsewhere. A model's approval never counts."
    )
    yield "## Agreement"
    yield _agreement_section(selection)
    yield "## Faults that remain"
    yield _faults_section(selection)
    yield "## Videos"
    place = "not in this folder"
    if selection.options.with_videos:
        place = "under `videos/`, and `video_files` names each question's"
    yield (
        f"The videos are {place}. [videos.csv](videos.csv) lists them, each with its "
        "length and a hash of its size and both its ends. No video is in two splits."
    )
    if "video_views" in selection.video_schema:
        yield (
            "`video_views` says which frames of which source each camera has, and for such a video "
            "the hash is of that list. The clips of one recording are in the same split."
        )


def _release_line(selection: Selection) -> str:
    if not releases.is_release(selection.project):
        return "This is no frozen release: it was exported from the working project."
    release = releases.describe(selection.project.folder)
    dated = f", of {release.date}" if release.date else ""
    return escape_markdown(f"Release {release.name}{dated}. {release.note}".strip())


def _front_matter(license_name: str | None, split_names: Iterable[str]) -> str:
    """Return the YAML metadata that `datasets` reads. Its values are JSON, which is valid YAML."""
    data_files = [{"split": name, "path": f"data/{name}.parquet"} for name in split_names]
    metadata = {
        "license": license_name or "unknown",
        "task_categories": ["video-text-to-text"],
        "configs": [{"config_name": "default", "data_files": data_files}],
    }
    lines = [f"{key}: {json.dumps(value)}" for key, value in metadata.items()]
    return "\n".join(["---", *lines, "---"])


def _splits_table(splits: Mapping[str, Selection]) -> str:
    rows = [
        [name, len({item.video_id for item in split.questions}), len(split.questions)]
        for name, split in splits.items()
    ]
    return markdown_table(["split", "videos", "questions"], rows)


def _tasks_table(selection: Selection) -> str:
    settings = selection.project.settings
    counts = Counter(item.content.task for item in selection.questions)
    names = {code: task.name for code, task in settings.tasks.items()}
    rows = [
        [code, names.get(code, ""), counts[code], f"{counts[code] / counts.total():.1%}"]
        for code in settings.sort_tasks(counts)
    ]
    return markdown_table(["task", "name", "questions", "share"], rows)


def _contributors_table(selection: Selection) -> str:
    """Count the questions that each person, model and import wrote, revised and approved."""
    project = selection.project
    first_authors = items.first_authors(project.db)
    approvers_by_item = verdicts.approvers(project.db)
    pseudonyms: dict[str, str] = {}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for item in selection.questions:
        first_author = first_authors[item.id]
        counts[_public_name(first_author, pseudonyms)]["wrote"] += 1
        if item.author != first_author:
            counts[_public_name(item.author, pseudonyms)]["revised"] += 1
        approvers = approvers_by_item.get(item.id, ())
        for name in approvers:
            counts[_public_name(Author(Source.PERSON, name), pseudonyms)]["approved"] += 1
        # A question that is verified without enough approvals was imported as verified.
        if item.state is ItemState.VERIFIED and len(approvers) < project.settings.approvals:
            counts[_IMPORT_LABEL]["approved"] += 1
    rows = [
        [name, actions["wrote"], actions["revised"], actions["approved"]]
        for name, actions in counts.items()
    ]
    return markdown_table(["", "wrote", "revised", "approved"], rows)


def _public_name(author: Author, pseudonyms: dict[str, str]) -> str:
    """Name an author without revealing a person or a local path. New people join `pseudonyms`."""
    if author.source is Source.PERSON:
        return pseudonyms.setdefault(author.name, f"person {len(pseudonyms) + 1}")
    if author.source is Source.IMPORT:
        return _IMPORT_LABEL
    backend, _, model = author.name.partition(":")
    if model.startswith("/"):
        return f"model {backend}:{PurePath(model).name}"
    return f"model {author.name}"


def _faults_section(selection: Selection) -> str:
    from cfgtui.engine.analysis.remaining_faults import describe_estimate, estimate_faults

    db = selection.project.db
    checks = suspects.checks(db)
    if not checks:
        return "No random sample of the questions has been checked for faults."
    estimate = estimate_faults(checks, suspects.count_unchecked(db))
    return (
        f"People checked {estimate.suspects.checked:,} questions that models' answers or other "
        f"signs made suspect, and found {estimate.suspects.faulty:,} faulty. Mending those favours "
        f"the models that failed them. {describe_estimate(estimate)} These figures are for the "
        "whole project from which this dataset was exported."
    )


def _agreement_section(selection: Selection) -> str:
    # This loads polars, which most other formats do not need.
    from cfgtui.engine.results import quality

    agreement = quality.agreement(selection.project)
    rows = []
    for name, measure in (("choices", agreement.choices), ("verdicts", agreement.verdicts)):
        if not measure.items:
            continue
        alpha = "undefined" if measure.alpha is None else f"{measure.alpha:.2f}"
        interval = f"{measure.ci[0]:.2f} to {measure.ci[1]:.2f}" if measure.ci else ""
        rows.append([name, measure.items, alpha, interval])
    if not rows:
        return "Not measured: no item had two independent blind passes."
    table = markdown_table(["", "items", "alpha", "95%"], rows)
    return (
        "Krippendorff's alpha over all of the project's blind passes, rejected items included."
        f"\n\n{table}"
    )
