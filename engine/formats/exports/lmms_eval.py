"""Write a task for lmms-eval, which finds it through --include_path."""

import json
import re
from pathlib import Path

from cfgtui.engine.formats.exports.export_prompts import questions_with_prompts
from cfgtui.engine.formats.exports.replacing import refuse_foreign_file
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_json_lines
from cfgtui.engine.prompts.questions import correct_reply
from cfgtui.store.errors import UserError

_TASK_YAML = """task: {name}
dataset_path: json
dataset_kwargs:
  data_files:
    test: {data}
test_split: test
output_type: generate_until
cluster_key: {cluster_key}
doc_to_visual: !function hooks.videos
doc_to_text: !function hooks.prompt
doc_to_messages: !function hooks.messages
doc_to_target: target
process_results: !function hooks.grade
generation_kwargs:
  max_new_tokens: 512
  temperature: 0
  do_sample: false
metric_list:
  - metric: closed
    aggregation: !function hooks.mean_over_tasks
    higher_is_better: true
metadata:
  version: 1
"""


def build_files(selection: Selection, out: Path) -> dict[Path, bytes]:
    """Return a task's YAML and JSON Lines for each split, and the hooks.py that they share."""
    selection.leave_out_captions()
    files = {}
    for split_name, split in selection.splits():
        docs = _task_docs(split)
        if not docs:
            continue
        task_name = _task_name(out, split_name)
        data_path = out / f"{task_name}.jsonl"
        # A JSON string is also a safely quoted YAML string.
        data = json.dumps(str(data_path.resolve()), ensure_ascii=False)
        if selection.options.with_videos:  # The folder is to work wherever it is put.
            data = f"!function hooks.data_of_{task_name}"
        task_yaml = _TASK_YAML.format(
            name=json.dumps(task_name),
            data=data,
            cluster_key="recording_name" if "recording_name" in docs[0] else "video_name",
        )
        files[data_path] = to_json_lines(docs)
        files[out / f"{task_name}.yaml"] = task_yaml.encode()
    if not files:
        raise UserError("No question with a video file is left to export. See --all.")
    refuse_foreign_file(out / "hooks.py", "a task that cfgtui exported")
    files[out / "hooks.py"] = Path(__file__).with_name("lmms_eval_hooks.py").read_bytes()
    return files


def _task_name(out: Path, split_name: str) -> str:
    """Name a task after its folder and its split, in ASCII letters, digits and underscores."""
    parts = [part for part in (out.resolve().name, split_name) if part]
    return re.sub(r"\W", "_", "_".join(parts), flags=re.ASCII)


def _task_docs(split: Selection) -> list[dict[str, object]]:
    docs = []
    for item, prompt, views in questions_with_prompts(split):
        video = split.videos[item.video_id]
        paths = list(views.values())
        doc: dict[str, object] = {
            "question_key": item.key,
            "video_name": video.name,
            "task_type": item.content.task,
            "question": item.content.text,
            "prompt": prompt,
            "path": paths[0],
            "target": correct_reply(item.content),
            "closed": item.content.closed,
        }
        if "video_views" in split.video_schema:
            doc["paths"] = paths
        if "recording_name" in split.video_schema:
            doc["recording_name"] = split.videos[video.recording_id or video.id].name
        docs.append(doc)
    return docs
