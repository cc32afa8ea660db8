"""Write chats about videos for LLaMA-Factory and ms-swift, to fine-tune on or as preferences."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from cfgtui.engine import prompts
from cfgtui.engine.formats.exports.export_prompts import (
    Views,
    items_with_video_paths,
    name_views,
    questions_with_prompts,
)
from cfgtui.engine.formats.exports.replacing import refuse_foreign_file
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_json_file, to_json_lines
from cfgtui.engine.prompts.questions import correct_reply
from cfgtui.store.evaluation import preferences, results
from cfgtui.store.evaluation.results import Result

# These three go into dataset_info.json, which tells LLaMA-Factory how to read the rows.
_MESSAGE_TAGS = {
    "role_tag": "role",
    "content_tag": "content",
    "user_tag": "user",
    "assistant_tag": "assistant",
}
_TRAINING_LAYOUT = {"columns": {"messages": "messages", "videos": "videos"}}
_PREFERENCE_LAYOUT = {
    "ranking": True,
    "columns": {
        "messages": "context",
        "chosen": "chosen",
        "rejected": "rejected",
        "videos": "videos",
    },
}
_INFO_SIGNATURE = r'\A{\s+"(\w+)": {\s+"file_name": "\1.jsonl",\s+"formatting": "sharegpt"'
"""How an export's dataset_info.json starts. LLaMA-Factory's own has the same name."""


def build_training_files(selection: Selection, out: Path) -> dict[Path, bytes]:
    """Return a dataset for supervised fine-tuning, with a chat for each question and caption."""
    caption_prompt = prompts.load_template(selection.project, "draft_caption").render()
    rows_by_split = {}
    for split_name, split in selection.splits():
        rows = []
        for question, prompt, views in questions_with_prompts(split):
            rows.append(_training_row(prompt, correct_reply(question.content), views))
        for caption, views in items_with_video_paths(split, "captions", split.captions):
            rows.append(
                _training_row(name_views(caption_prompt, views), caption.content.text, views)
            )
        rows_by_split[split_name or "train"] = rows
    return _dataset_files(out, rows_by_split, _TRAINING_LAYOUT)


def build_preference_files(selection: Selection, out: Path) -> dict[Path, bytes]:
    """Return a dataset of chosen and rejected answers, from the reviewers' preferences."""
    pairs_by_key = _preferred_pairs(selection)
    selection.leave_out_captions()
    rows_by_split = {}
    for split_name, split in selection.splits():
        rows = []
        for question, prompt, views in questions_with_prompts(split):
            pairs = pairs_by_key.get(question.key, [])
            if not pairs:
                selection.left_out["questions"]["with no clear preference"] += 1
            for better, worse in pairs:
                rows.append(_preference_row(prompt, better, worse, views))
        rows_by_split[split_name or "train"] = rows
    return _dataset_files(out, rows_by_split, _PREFERENCE_LAYOUT)


def _training_row(prompt: str, reply: str, views: Views) -> dict[str, Any]:
    return {
        "messages": [_user_message(prompt, views), _assistant_message(reply)],
        "videos": list(views.values()),
    }


def _preference_row(prompt: str, better: Result, worse: Result, views: Views) -> dict[str, Any]:
    question = _user_message(prompt, views)
    chosen = _assistant_message(better.reply or "")
    rejected = _assistant_message(worse.reply or "")
    # LLaMA-Factory reads the first three fields, and ms-swift the last two.
    return {
        "context": [question],
        "chosen": chosen,
        "rejected": rejected,
        "videos": list(views.values()),
        "messages": [question, chosen],
        "rejected_response": rejected["content"],
    }


def _preferred_pairs(selection: Selection) -> dict[str, list[tuple[Result, Result]]]:
    """Return each question's pairs of a better and a worse answer, by the reviewers' majority."""
    db = selection.project.db
    votes_for_b = defaultdict(list)
    for preference in preferences.list_current(db):
        votes_for_b[preference.a, preference.b].append(preference.for_b or 0)

    left_out: Counter[str] = Counter()
    pairs_by_key = defaultdict(list)
    for (a_id, b_id), votes in sorted(votes_for_b.items()):
        a = results.get(db, a_id)
        b = results.get(db, b_id)
        share_for_b = fmean(votes)
        if a is None or b is None or a.answer_stale or b.answer_stale:
            left_out["stale"] += 1
        elif a.reply == b.reply:
            left_out["between identical replies"] += 1
        elif share_for_b == 0.5:
            left_out["tied"] += 1
        else:
            pairs_by_key[a.question_key].append((b, a) if share_for_b > 0.5 else (a, b))
    selection.left_out["preferences"] = left_out
    return pairs_by_key


def _dataset_files(
    out: Path, rows_by_split: Mapping[str, list[dict[str, Any]]], layout: Mapping[str, object]
) -> dict[Path, bytes]:
    refuse_foreign_file(out / "dataset_info.json", _INFO_SIGNATURE)
    files = {out / f"{name}.jsonl": to_json_lines(rows) for name, rows in rows_by_split.items()}
    info = {
        name: {
            "file_name": f"{name}.jsonl",
            "formatting": "sharegpt",
            **layout,
            "tags": _MESSAGE_TAGS,
        }
        for name in rows_by_split
    }
    files[out / "dataset_info.json"] = to_json_file(info)
    return files


def _user_message(prompt: str, views: Views) -> dict[str, str]:
    return {"role": "user", "content": "<video>" * len(views) + _escape_placeholders(prompt)}


def _assistant_message(reply: str) -> dict[str, str]:
    return {"role": "assistant", "content": _escape_placeholders(reply)}


def _escape_placeholders(text: str) -> str:
    """Break up a "<video>" in users' text, since both trainers expect a file for each one."""
    return re.sub(r"<(?=(?:video|image|audio)>)", "< ", text)
