"""Write a task for lmms-eval, which finds it through --include_path."""

import json
import re
from pathlib import Path

from cfgtui.engine.formats.exports.export_prompts import questions_with_prompts
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_json_lines
from cfgtui.engine.prompts.questions import correct_reply
from cfgtui.store.errors import UserError

_TASK = """task: {name}
dataset_path: json
dataset_kwargs:
  data_files:
    test: {data}
test_split: test
output_type: generate_until
cluster_key: video_name
doc_to_visual: !function hooks.videos
doc_to_text: !function hooks.prompt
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


def files(whole: Selection, out: Path) -> dict[Path, bytes]:
    whole.left_out["captions"].update("not used here" for _ in whole.captions)
    found = {}
    for split, part in whole.splits():
        name = re.sub(
            r"\W", "_", "_".join(filter(None, [out.resolve().name, split])), flags=re.ASCII
        )
        rows = [
            {"question_key": item.key, "video_name": part.videos[item.video_id].name}
            | {"task_type": item.content.task, "question": item.content.text}
            | {"prompt": prompt, "path": path, "target": correct_reply(item.content)}
            | {"closed": item.content.closed}
            for item, prompt, path in questions_with_prompts(part)
        ]
        if rows:
            found[data := out / f"{name}.jsonl"] = to_json_lines(rows)
            task = _TASK.format(
                name=json.dumps(name), data=json.dumps(str(data.resolve()), ensure_ascii=False)
            )
            found[out / f"{name}.yaml"] = task.encode()
    if not found:
        raise UserError("No question with a video file is left to export. See --all.")
    return found | {out / "hooks.py": Path(__file__).with_name("lmms_eval_hooks.py").read_bytes()}
