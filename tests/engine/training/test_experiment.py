"""The whole experiment in its quick form, on a tiny model with random weights."""

import json
import os
import signal
import sys

import pytest

from cfgtui.engine import models, prompts, read_results
from cfgtui.engine.jobs.kinds import train
from cfgtui.engine.jobs.runtime import control as engine
from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.training import design
from cfgtui.engine.video.library import import_videos
from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import experiments
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind
from cfgtui.store.permissions import unix_account
from tests.support.clips import write_clip
from tests.support.projects import write_json
from tests.support.waiting import until

pytest.importorskip("peft", reason="cfgtui[train] is not installed")
from cfgtui.engine.models.local import loading
from cfgtui.engine.training.checkpoints import last_checkpoint
from cfgtui.engine.training.trainer import Collator
from tests.support import tiny


@pytest.fixture
def options(empty, cli, tmp_path):
    """Four videos and a copy of each, with four verified questions on every one."""
    clips = [write_clip(tmp_path / "v" / f"{n}.mp4", 5, first=10 * (n % 4)) for n in range(8)]
    import_videos(empty, clips)
    rows = [
        {"video": clip.name, "question": f"Why {n}?", "answer": "so that it pours"}
        | ({"options": ["to spill", "so that it pours"]} if n == 0 else {})
        for clip in clips
        for n in range(4)
    ]
    cli("import", "qa", write_json(tmp_path / "q.json", rows), "--verified")
    model = tiny.save(tmp_path / "base", "smolvlm", "llama")
    return ["--model", f"hf:{model}", "--frames", 1, "--max-tokens", 12, "--learning-rate", 0.02]


def waiting_inputs(project):
    found = jobs.list_queued(project.db, unix_account(), JobKind.TRAIN, None)
    return [train.gather(project, job.spec) for job in found]


def test_no_test_video_reaches_either_arm_and_the_control_matches(empty, cli, options):
    cli("finetune", "t", *options, "--control", "--no-engine")
    found = design.find_design(empty.db, "t")
    for id in found.train_videos:
        experiments.save_description(empty.db, "t", id, f"A grey room {id}. It is lit.")
    tested = {videos.get(empty.db, id).fingerprint for id in found.test_videos}
    tuned, generic = waiting_inputs(empty)
    assert len(found.test_videos) == 2
    for arm in (tuned, generic):
        assert not tested & {
            arm.video_input[each.video_id].video.fingerprint for each in arm.examples
        }
    for real, like in zip(tuned.examples, generic.examples, strict=True):
        assert (like.video_id, like.form, len(like.reply.split())) == (
            real.video_id,
            real.form,
            len(real.reply.split()),
        )
        assert "pours" not in like.prompt + like.reply
    assert "epochs 2, not 3" in cli("finetune", "t", "--epochs", 3, status=2).err


@pytest.mark.parametrize(
    "types", [("smolvlm", "llama"), ("qwen2_5_vl", "qwen2_5_vl_text"), ("gemma3", "gemma3_text")]
)
def test_the_loss_is_on_the_answer_only_after_the_prompt_of_a_run(
    empty, cli, options, tmp_path, types
):
    cli("finetune", "t", *options, "--no-engine")
    (inputs,) = waiting_inputs(empty)
    folder = tiny.save(tmp_path / "m", *types)
    model, chat = loading.load(models.resolve_model(empty, f"hf:{folder}", device="cpu"))
    example = inputs.examples[1]
    given = Collator(inputs, chat, ends := loading.eos_token_ids(model, chat))([example])
    labels = given["labels"][0]
    assert chat.tokenizer.decode(labels[labels >= 0][:-1]) == "so that it pours"
    assert labels[-1] in ends
    asked = prompts.load_template(empty, "answer").render(question="Why 1?", options=[])
    alone = chat.encode(asked, inputs.video_input[example.video_id].frames(None))["input_ids"][0]
    assert given["input_ids"][0][labels < 0].tolist() == alone.tolist()
    assert model(**given).loss > 0


def test_a_killed_experiment_resumes_and_ends_in_two_audits(empty, cli, options, server):
    named = f'[models.j]\nbackend = "openai"\nid = "j"\nbase_url = "{server.url}"\n'
    with (empty.folder / "cfgtui.toml").open("a") as file:
        file.write(named)
    cli(
        "finetune",
        "t",
        *options,
        "--control",
        "--judge",
        "j",
        "--epochs",
        4,
        "--batch-size",
        2,
        "--detach",
    )
    folder = empty.folder / "models" / "t" / "tuned-1"
    until(lambda: last_checkpoint(folder)[0] >= 8)
    assert "tuned-1 loss" in cli("engine", "status").out
    os.kill(engine.running_engines(empty)[0].pid, signal.SIGKILL)
    until(lambda: not engine.running_engines(empty))
    _, checkpoint = last_checkpoint(folder)
    before = [
        each["loss"]
        for each in json.loads((checkpoint / "trainer_state.json").read_text())["log_history"]
    ]
    assert not (folder / "losses.json").exists()

    found = cli("finetune", "t", "--json").json
    losses = found["losses"]["tuned-1"]
    assert (losses[: len(before)], len(losses)) == (before, 48)
    assert next(each["done"] for each in found["jobs"] if each["kind"] == "train") < 96 + len(
        before
    )
    assert sum(losses[-8:]) < sum(losses[:8])
    assert found["makeup"]["control"]["reply_words"] == found["makeup"]["tuned"]["reply_words"]
    assert set(found["audits"]) == {"base", "control"}
    assert (found["audits"]["base"]["n"], found["audits"]["base"]["left_out"]["held_out"]) == (
        8,
        24,
    )
    base, tuned = (
        read_results(empty, f"t-{arm}")["reply"].drop_nulls().to_list() for arm in ("base", "tuned")
    )
    assert base != tuned
    assert "words an open answer" in cli("finetune", "t").out

    cli("merge", "t", "whole")
    replies = [
        next(models.load_model(models.resolve_model(empty, name)).ask([Prompt("Why?", 9)], None))[
            1
        ].text
        for name in ("t", "hf:whole")
    ]
    assert replies[0] == replies[1]
    assert (
        "trained on their videos: 24" in cli("run", "r", "--model", "hf:whole", "--no-engine").err
    )
    assert cli("score", "r", "--json").json["runs"]["r"]["held_out"] == 24


def test_the_trainer_does_not_hear_the_terminal(empty, cli, options, tmp_path, monkeypatch):
    cli("finetune", "t", *options, "--no-engine")
    (inputs,) = waiting_inputs(empty)
    (python := tmp_path / "python").write_text('#!/bin/sh\ncat > "$0.heard"\nexit 1\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    (keys := tmp_path / "keys").write_text("q")
    with keys.open() as typed, os.fdopen(os.dup(0)) as own:
        os.dup2(typed.fileno(), 0)
        try:
            with pytest.raises(UserError, match="tuned-1 died"):
                list(train.perform(inputs, None))
        finally:
            os.dup2(own.fileno(), 0)
    assert python.with_suffix(".heard").read_text() == ""


def test_too_little_verified_data_is_refused(project, cli):
    assert "there are 0 on 0" in cli("finetune", "t", "--model", "hf:any", status=2).err


def test_so_are_too_few_examples(empty, cli, options):
    assert "there are 8." in cli("finetune", "t", *options, "--test-share", 0.75, status=2).err
