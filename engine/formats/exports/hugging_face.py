"""Write a folder that `datasets` loads, with its card and a manifest of the videos."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath

from cfgtui.engine.formats.exports import tabular
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import escape_markdown, markdown_table, to_csv
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.review import verdicts


def files(whole: Selection, out: Path) -> dict[Path, bytes]:
    parts = {name or "test": part for name, part in whole.splits() if part.questions}
    if not parts:
        remedy = (
            "See --all." if whole.left_out["questions"] else "Add some with `cfgtui import qa`."
        )
        raise UserError(f"There is no question to export, and a dataset cannot be empty. {remedy}")
    asked = {item.video_id for item in whole.questions}
    whole.left_out["captions"].update(
        "on a video with no question" for c in whole.captions if c.video_id not in asked
    )
    manifest = [
        [video.name, whole.split_of[id] or "test", facts.frames, facts.seconds, video.fingerprint]
        for id in sorted(asked)
        for video, facts in [(whole.videos[id], whole.facts[id])]
    ]
    listing = [{"split": name, "path": f"data/{name}.parquet"} for name in parts]
    head = {
        "license": whole.project.settings.license or "unknown",
        "task_categories": ["video-text-to-text"],
        "configs": [{"config_name": "default", "data_files": listing}],
    }
    front = ["---", *(f"{key}: {json.dumps(value)}" for key, value in head.items()), "---"]
    card = "\n".join(front) + "\n\n" + "\n\n".join(_card(whole, parts)) + "\n"
    return {
        **{
            out / "data" / f"{n}.parquet": tabular.parquet(*tabular.questions(p))
            for n, p in parts.items()
        },
        out / "videos.csv": to_csv(
            ["video_name", "split", "frames", "seconds", "fingerprint"], manifest
        ),
        out / "README.md": card.encode(),
    }


def _card(whole: Selection, parts: dict[str, Selection]) -> Iterator[str]:
    settings, questions = whole.project.settings, whole.questions
    verified = sum(item.state is ItemState.VERIFIED for item in questions)
    yield "# Video questions and answers"
    yield (
        f"{len(questions):,} questions, of which {verified:,} are verified. "
        f"Licence: {escape_markdown(settings.license or 'not stated')}. A question with `options` is "
        "closed, and a `gated` one rests on a false premise that an answer must not accept."
    )
    yield markdown_table(
        ["split", "videos", "questions"],
        ([n, len({i.video_id for i in p.questions}), len(p.questions)] for n, p in parts.items()),
    )
    yield "## Tasks"
    counts = Counter(item.content.task for item in questions)
    names = {code: task.name for code, task in settings.tasks.items()}
    yield markdown_table(
        ["task", "name", "questions", "share"],
        (
            [t, names.get(t, ""), counts[t], f"{counts[t] / len(questions):.1%}"]
            for t in settings.sort_tasks(counts)
        ),
    )
    yield "## Who wrote and verified them"
    yield from _provenance(whole)
    yield "## Agreement"
    yield _agreement(whole)
    yield "## Videos"
    yield (
        "The videos are not in this folder. [videos.csv](videos.csv) lists them, each with its "
        "length and a hash of its size and both its ends. No video is in two splits."
    )


def _provenance(whole: Selection) -> Iterator[str]:
    db, pseudonyms = whole.project.db, dict[str, str]()
    first, approvers = items.first_authors(db), verdicts.approvers(db)

    def named(author: Author) -> str:
        if author.source is Source.PERSON:
            return pseudonyms.setdefault(author.name, f"person {len(pseudonyms) + 1}")
        if author.source is Source.IMPORT:
            return "an import"
        backend, _, folder = author.name.partition(":")
        return (
            f"model {backend}:{PurePath(folder).name}"
            if folder[:1] == "/"
            else f"model {author.name}"
        )

    work = Counter[tuple[str, str]]()
    for item in whole.questions:
        work[named(first[item.id]), "wrote"] += 1
        work[named(item.author), "revised"] += item.author != first[item.id]
        people = [named(Author(Source.PERSON, name)) for name in approvers.get(item.id, ())]
        vouched = (
            item.state is ItemState.VERIFIED and len(people) < whole.project.settings.approvals
        )
        work.update((who, "approved") for who in people + ["an import"] * vouched)
    deeds = ("wrote", "revised", "approved")
    everyone = dict.fromkeys(who for who, _ in work)
    yield markdown_table(
        ["", *deeds], ([who, *(work[who, deed] for deed in deeds)] for who in everyone)
    )
    yield (
        f"People are under pseudonyms. A question is verified by {whole.project.settings.approvals}"
        " of them, or was imported as verified elsewhere. A model's approval never counts."
    )


def _agreement(whole: Selection) -> str:
    from cfgtui.engine.results import quality

    found = quality.agreement(whole.project)
    rows = [
        [
            name,
            each.items,
            "undefined" if each.alpha is None else f"{each.alpha:.2f}",
            "{:.2f} to {:.2f}".format(*each.ci) if each.ci else "",
        ]
        for name, each in (("choices", found.choices), ("verdicts", found.verdicts))
        if each.items
    ]
    if not rows:
        return "Not measured: no item had two independent blind passes."
    heading = (
        "Krippendorff's alpha over all of the project's blind passes, rejected items included."
    )
    return f"{heading}\n\n{markdown_table(['', 'items', 'alpha', '95%'], rows)}"
