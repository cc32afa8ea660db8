"""The whole experiment in its quick form, on a tiny model with random weights."""

import json
import os
import signal
import sys

import pytest

from cfgtui.engine import models, prompts, read_results
from cfgtui.engine.jobs.kinds import train
from cfgtui.engine.jobs.runtime import control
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
def options(empty_project, cli, tmp_path):
    """The options of `finetune` for a tiny model, in a project that is ready for it.

    It has four videos and a copy of each, with four verified questions on every one.
    """
    clips = [
        write_clip(tmp_path / "v" / f"{number}.mp4", 5, first=10 * (number % 4))
        for number in range(8)
    ]
    import_videos(empty_project, clips)
    rows = []
    for clip in clips:
        for number in range(4):
            row = {"video": clip.name, "question": f"Why {number}?", "answer": "so that it pours"}
            if number == 0:
                row["options"] = ["to spill", "so that it pours"]
            rows.append(row)
    cli("import", "qa", write_json(tmp_path / "q.json", rows), "--verified")
    model = tiny.save(tmp_path / "base", "smolvlm", "llama")
    return ["--model", f"hf:{model}", "--frames", 1, "--max-tokens", 12, "--learning-rate", 0.02]


def queued_training_inputs(project):
    queued = jobs.list_queued(project.db, unix_account(), JobKind.TRAIN, None)
    return [train.gather(project, job.spec) for job in queued]


def queued_endpoints(project, kind):
    rows = project.db.rows("SELECT settings FROM jobs WHERE kind = ? AND state = 'queued'", kind)
    specs = [json.loads(row["settings"])["model"] for row in rows]
    return {(spec["base_url"], spec["api_key_env"]) for spec in specs}


def first_reply(project, model_name):
    model = models.load_model(models.resolve_model(project, model_name))
    _, reply = next(model.ask([Prompt("Why?", 9)], None))
    return reply.text


def stored_replies(project, run):
    return read_results(project, run)["reply"].drop_nulls().to_list()


def test_no_test_video_reaches_either_arm_and_the_control_matches(empty_project, cli, options):
    cli("finetune", "t", *options, "--control", "--no-engine")
    experiment = design.find_design(empty_project.db, "t")
    for video_id in experiment.train_videos:
        experiments.save_description(
            empty_project.db, "t", video_id, f"A grey room {video_id}. It is lit."
        )
    test_videos = [videos.get(empty_project.db, video_id) for video_id in experiment.test_videos]
    test_fingerprints = {video.fingerprint for video in test_videos}
    tuned_arm, control_arm = queued_training_inputs(empty_project)
    assert len(test_videos) == 2
    for arm in (tuned_arm, control_arm):
        for example in arm.examples:
            assert arm.video_inputs[example.video_id].video.fingerprint not in test_fingerprints
    for real, generic in zip(tuned_arm.examples, control_arm.examples, strict=True):
        assert (generic.video_id, generic.form) == (real.video_id, real.form)
        assert len(generic.reply.split()) == len(real.reply.split())
        assert "pours" not in generic.prompt + generic.reply
    assert "epochs 2, not 3" in cli("finetune", "t", "--epochs", 3, status=2).err


@pytest.mark.parametrize(
    "model_types",
    [("smolvlm", "llama"), ("qwen2_5_vl", "qwen2_5_vl_text"), ("gemma3", "gemma3_text")],
)
def test_the_loss_is_on_the_answer_only_after_the_prompt_of_a_run(
    empty_project, cli, options, tmp_path, model_types
):
    cli("finetune", "t", *options, "--no-engine")
    (inputs,) = queued_training_inputs(empty_project)
    folder = tiny.save(tmp_path / "m", *model_types)
    model, chat = loading.load(models.resolve_model(empty_project, f"hf:{folder}", device="cpu"))
    example = inputs.examples[1]
    eos_token_ids = loading.eos_token_ids(model, chat)
    batch = Collator(inputs, chat, eos_token_ids)([example])
    labels = batch["labels"][0]
    assert chat.tokenizer.decode(labels[labels >= 0][:-1]) == "so that it pours"
    assert labels[-1] in eos_token_ids
    prompt = prompts.load_template(empty_project, "answer").render(question="Why 1?", options=[])
    frames = inputs.video_inputs[example.video_id].frames(clip=None)
    prompt_ids = chat.encode(prompt, frames)["input_ids"][0]
    assert batch["input_ids"][0][labels < 0].tolist() == prompt_ids.tolist()
    assert model(**batch).loss > 0


def test_a_killed_experiment_resumes_and_ends_in_two_audits(empty_project, cli, options, server):
    table = f'[models.j]\nbackend = "openai"\nid = "j"\nbase_url = "{server.url}"\n'
    with (empty_project.folder / "cfgtui.toml").open("a") as file:
        file.write(table)
    recipe = ["--epochs", 4, "--batch-size", 2]
    cli("finetune", "t", *options, *recipe, "--control", "--judge", "j", "--detach")
    folder = empty_project.folder / "models" / "t" / "tuned-1"
    until(lambda: last_checkpoint(folder)[0] >= 8)
    assert "tuned-1 loss" in cli("engine", "status").out
    os.kill(control.running_engines(empty_project)[0].pid, signal.SIGKILL)
    until(lambda: not control.running_engines(empty_project))
    _, checkpoint = last_checkpoint(folder)
    trainer_state = json.loads((checkpoint / "trainer_state.json").read_text())
    early_losses = [entry["loss"] for entry in trainer_state["log_history"]]
    assert not (folder / "losses.json").exists()

    report = cli("finetune", "t", "--json").json
    losses = report["losses"]["tuned-1"]
    assert losses[: len(early_losses)] == early_losses
    steps_per_arm = 48  # 24 examples for 4 epochs, in batches of 2
    assert len(losses) == steps_per_arm
    steps_taken = next(job["done"] for job in report["jobs"] if job["kind"] == "train")
    assert steps_taken < 2 * steps_per_arm + len(early_losses)
    assert sum(losses[-8:]) < sum(losses[:8])
    assert report["makeup"]["control"]["reply_words"] == report["makeup"]["tuned"]["reply_words"]
    assert set(report["audits"]) == {"base", "control"}
    assert report["audits"]["base"]["n"] == 8
    assert report["audits"]["base"]["left_out"]["held_out"] == 24
    assert stored_replies(empty_project, "t-base") != stored_replies(empty_project, "t-tuned")
    assert "words an open answer" in cli("finetune", "t").out

    cli("merge", "t", "merged")
    assert first_reply(empty_project, "t") == first_reply(empty_project, "hf:merged")
    output = cli("run", "r", "--model", "hf:merged", "--no-engine")
    assert "trained on their videos: 24" in output.err
    assert cli("score", "r", "--json").json["runs"]["r"]["held_out"] == 24


def test_the_trainer_reads_nothing_from_the_terminal(
    empty_project, cli, options, tmp_path, monkeypatch
):
    cli("finetune", "t", *options, "--no-engine")
    (inputs,) = queued_training_inputs(empty_project)
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\ncat > "$0.stdin"\nexit 1\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    keys = tmp_path / "keys"
    keys.write_text("q")
    with keys.open() as typed, os.fdopen(os.dup(0)) as real_stdin:
        os.dup2(typed.fileno(), 0)
        try:
            with pytest.raises(UserError, match="tuned-1 died"):
                list(train.perform(inputs, None))
        finally:
            os.dup2(real_stdin.fileno(), 0)
    assert python.with_suffix(".stdin").read_text() == ""


def test_a_resumed_experiment_takes_another_device(empty_project, cli, options):
    cli("finetune", "t", *options, "--no-engine")
    cli("finetune", "t", "--device", "cuda:1", "--no-engine")
    assert design.find_design(empty_project.db, "t").recipe.model.device == "cuda:1"


def test_too_little_verified_data_is_refused(project, cli):
    assert "there are 0 on 0" in cli("finetune", "t", "--model", "hf:any", status=2).err


def test_too_few_training_examples_are_refused(empty_project, cli, options):
    assert "there are 8." in cli("finetune", "t", *options, "--test-share", 0.75, status=2).err


def test_a_served_judge_gets_the_endpoint_and_the_tuned_model_does_not(
    empty_project, cli, options, server
):
    judge = ["--judge", "openai:x"]
    assert "--base-url" in cli("finetune", "t", *options, *judge, "--no-engine", status=2).err
    endpoint = ["--base-url", server.url, "--api-key-env", "JUDGE_KEY"]
    cli("finetune", "t", *options, *judge, *endpoint, "--no-engine")
    assert queued_endpoints(empty_project, JobKind.JUDGE) == {(server.url, "JUDGE_KEY")}
    assert queued_endpoints(empty_project, JobKind.TRAIN) == {(None, None)}
    assert queued_endpoints(empty_project, JobKind.ANSWER) == {(None, None)}


def test_a_batch_that_does_not_divide_among_the_gpus_is_warned_of(empty_project, cli, options):
    command = ["finetune", "t", *options, "--batch-size", 8, "--no-engine", "--gpus"]
    assert "each step has 6 examples, and training covers 75%" in cli(*command, 3).err
    assert "does not divide" not in cli(*command, 4).err


def test_a_resumed_experiments_judge_moves_without_its_key(empty_project, cli, options, server):
    judge = ["--judge", "openai:x", "--base-url", server.url, "--api-key-env", "JUDGE_KEY"]
    cli("finetune", "t", *options, *judge, "--no-engine")
    cli("engine", "cancel")
    cli("finetune", "t", "--base-url", f"{server.url}/moved", "--no-engine")
    assert queued_endpoints(empty_project, JobKind.JUDGE) == {(f"{server.url}/moved", None)}


def test_an_endpoint_without_a_served_judge_is_refused(empty_project, cli, options, server):
    output = cli("finetune", "t", *options, "--base-url", server.url, "--no-engine", status=2)
    assert "Give --judge" in output.err
