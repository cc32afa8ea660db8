"""Write chats with their videos, for LLaMA-Factory and ms-swift: to imitate, or to prefer."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.export_prompts import questions_with_prompts, with_files
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_json_file, to_json_lines
from cfgtui.engine.prompts.questions import correct_reply
from cfgtui.store.evaluation import preferences, results
from cfgtui.store.evaluation.results import Result

_ROLES = {
    "role_tag": "role",
    "content_tag": "content",
    "user_tag": "user",
    "assistant_tag": "assistant",
}


def files(whole: Selection, out: Path) -> dict[Path, bytes]:
    describe, sets = prompts.load_template(whole.project, "draft_caption").render(), {}
    for split, part in whole.splits():
        chats = [
            (prompt, correct_reply(item.content), path)
            for item, prompt, path in questions_with_prompts(part)
        ]
        captions = with_files(part, "captions", part.captions)
        chats += [(describe, item.content.text, path) for item, path in captions]
        sets[split or "train"] = [
            {"messages": [_asking(prompt), _saying(reply)], "videos": [path]}
            for prompt, reply, path in chats
        ]
    return _folder(out, sets, {"columns": {"messages": "messages", "videos": "videos"}})


def preference_files(whole: Selection, out: Path) -> dict[Path, bytes]:
    """LLaMA-Factory reads `context`, `chosen` and `rejected`, and ms-swift the other two."""
    by_key, sets = _preferred(whole), {}
    whole.left_out["captions"].update("not used here" for _ in whole.captions)
    for split, part in whole.splits():
        sets[split or "train"] = rows = list[dict[str, Any]]()
        for item, prompt, path in questions_with_prompts(part):
            if item.key not in by_key:
                whole.left_out["questions"]["with no clear preference"] += 1
            for better, worse in by_key.get(item.key, ()):
                asked, chosen, rejected = (
                    _asking(prompt),
                    _saying(better.reply),
                    _saying(worse.reply),
                )
                rows.append(
                    {"context": [asked], "chosen": chosen, "rejected": rejected, "videos": [path]}
                    | {"messages": [asked, chosen], "rejected_response": rejected["content"]}
                )
    columns = {
        "messages": "context",
        "chosen": "chosen",
        "rejected": "rejected",
        "videos": "videos",
    }
    return _folder(out, sets, {"ranking": True, "columns": columns})


def _preferred(whole: Selection) -> dict[str, list[tuple[Result, Result]]]:
    """By question, each pair's better and worse answer, as most of its reviewers have it."""
    db, votes, found = whole.project.db, defaultdict(list), defaultdict(list)
    for each in preferences.list_current(db):
        votes[each.a, each.b].append(each.for_b or 0)
    skipped = whole.left_out["preferences"] = Counter()
    for ids, given in sorted(votes.items()):
        a, b = (results.get(db, answer_id) for answer_id in ids)
        if a is None or b is None or a.answer_stale or b.answer_stale:
            skipped["stale"] += 1
        elif a.reply == b.reply:
            skipped["between identical replies"] += 1
        elif fmean(given) == 0.5:
            skipped["tied"] += 1
        else:
            found[a.question_key].append((b, a) if fmean(given) > 0.5 else (a, b))
    return found


def _folder(
    out: Path, sets: Mapping[str, list[dict[str, Any]]], layout: Mapping[str, object]
) -> dict[Path, bytes]:
    info = {
        name: {"file_name": f"{name}.jsonl", "formatting": "sharegpt", **layout, "tags": _ROLES}
        for name in sets
    }
    written = {out / f"{name}.jsonl": to_json_lines(rows) for name, rows in sets.items()}
    return written | {out / "dataset_info.json": to_json_file(info)}


def _asking(prompt: str) -> dict[str, str]:
    return {"role": "user", "content": f"<video>{_inert(prompt)}"}


def _saying(reply: str | None) -> dict[str, str]:
    return {"role": "assistant", "content": _inert(reply or "")}


def _inert(text: str) -> str:
    """Both trainers count these placeholders against the files."""
    return re.sub(r"<(?=(?:video|image|audio)>)", "< ", text)
