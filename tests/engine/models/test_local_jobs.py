"""Every kind of job on a tiny Qwen3-VL, with no flag beyond the model's entry."""

import json
import zlib

import transformers

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.local.chat import ChatEncoder
from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import items
from tests.support import tiny
from tests.support.clips import write_clip
from tests.support.local_models import script_replies
from tests.support.projects import write_json

SETTINGS = """
[tiers.action]
FAU = { name = "Action", form = "closed" }

[models.tiny]
backend = "hf"
id = "../model"
device = "cpu"
max_tokens = 16384
max_frames = 3
"""


def value_for(schema, seed):
    """A value that follows a schema, with other words for every seed."""
    if "enum" in schema:
        return schema["enum"][-1]
    if schema["type"] == "object":
        return {key: value_for(part, key + seed) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [value_for(schema["items"], f"{n}{seed}") for n in range(schema.get("minItems", 0))]
    word = f"{zlib.crc32(seed.encode()):x}"
    return {"boolean": True, "integer": 8, "string": word}[schema["type"]]


def test_drafting_filtering_running_and_judging_each_finish_with_a_thinking_model(
    empty_project, cli, tmp_path, monkeypatch
):
    folder = tiny.save(tmp_path / "model", "qwen3_vl", "qwen3_vl_text")
    tiny.extend_template(folder, "<think>\n")
    (empty_project.folder / "cfgtui.toml").write_text(SETTINGS)
    import_videos(empty_project, [write_clip(tmp_path / "pour.mp4", 40)])
    row = {"video": "pour.mp4", "question": "Why?", "answer": "To pour."}
    cli("import", "qa", write_json(tmp_path / "qa.json", [row]))

    def reply_to(prompt):
        reply = "A" if "\nA. " in prompt.text else "I lift the jug."
        if prompt.schema:
            reply = json.dumps(value_for(prompt.schema, str(prompt.seed)))
        return f"Hm.</think>{reply}<end>"

    script_replies(monkeypatch, transformers.AutoTokenizer.from_pretrained(folder), reply_to)
    frame_counts = []
    encode = ChatEncoder.encode

    def count_frames(chat, text, frames, **options):
        frame_counts.append(len(frames.times) if frames else 0)
        return encode(chat, text, frames, **options)

    monkeypatch.setattr(ChatEncoder, "encode", count_frames)

    def finish(*command):
        """Do a command's jobs, and return the numbers of frames that the model was shown."""
        frame_counts.clear()
        cli(*command, "--model", "tiny", "--no-engine")
        run_engine(empty_project.folder, None)
        jobs = empty_project.db.rows("SELECT state, failed, error FROM jobs")
        assert {tuple(job) for job in jobs} == {("done", 0, None)}
        return set(frame_counts)

    assert finish("draft", "captions") == {3}
    [caption] = items.captions(empty_project.db)
    assert caption.content.text == "I lift the jug."
    assert finish("draft", "qa", "--per-video", 2) == {0}
    assert finish("run", "a") == {3}
    assert finish("judge", "a") == {0}
    results = read_results(empty_project, "a")
    assert sorted(results["reply"]) == ["A", "I lift the jug."]
    assert results["correctness"].drop_nulls().to_list() == [8]
    assert finish("filter") == {0, 1}
