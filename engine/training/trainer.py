"""The process that trains one adapter, alone or as one of several under accelerate.

It tells the engine of each step on stdout, and ends when the engine does.
"""

import json
import os
import pickle
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import psutil
import torch
import transformers

from cfgtui.engine.formats.writing import to_json_file, write_atomically
from cfgtui.engine.models import lineage
from cfgtui.engine.models.local import explain_load_errors, loading
from cfgtui.engine.models.local.memory import is_out_of_memory
from cfgtui.engine.training.checkpoints import REPORT_PREFIX, TrainInputs, last_checkpoint
from cfgtui.engine.training.design import Example
from cfgtui.store.errors import UserError

_IGNORED = -100
_CHECKPOINTS = 10
_CHECKPOINT_SECONDS = 600


class Collator:
    """An example's inputs are those that `run` would give the model, followed by the reply."""

    def __init__(self, inputs: TrainInputs, chat: Any, ends: Sequence[int]) -> None:
        self._video_input, self._chat, self._ends = inputs.video_input, chat, ends

    def __call__(self, examples: list[Example]) -> dict[str, Any]:
        (example,) = examples
        frames = self._video_input[example.video_id].frames(example.clip)
        given = dict(self._chat.encode(example.prompt, frames))
        reply = torch.tensor([self._chat.reply_ids(example.reply, self._ends)])
        given["labels"] = torch.full_like(given["input_ids"], _IGNORED)
        tails = {"input_ids": reply, "labels": reply, "attention_mask": torch.ones_like(reply)}
        tails |= dict.fromkeys(("token_type_ids", "mm_token_type_ids"), torch.zeros_like(reply))
        return {k: torch.cat([v, tails[k]], dim=1) if k in tails else v for k, v in given.items()}


class _Reporter(transformers.TrainerCallback):
    def __init__(self) -> None:
        self._saved = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if state.is_world_process_zero and "loss" in given["logs"]:
            _report(step=state.global_step, loss=float(given["logs"]["loss"]))

    def on_step_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        # Several processes must all save at once, and their clocks would disagree.
        if args.world_size == 1 and time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            control.should_save, self._saved = True, time.monotonic()


def train(inputs: TrainInputs) -> None:
    recipe, seed = inputs.recipe, inputs.recipe.seed + inputs.seed
    on_gpu = torch.cuda.is_available() and recipe.model.device != "cpu"
    processes = int(os.environ.get("WORLD_SIZE", 1))
    arguments = transformers.TrainingArguments(
        str(inputs.folder),
        per_device_train_batch_size=1,  # videos differ in length, and nothing is padded
        gradient_accumulation_steps=max(1, recipe.batch_size // processes),
        max_steps=inputs.steps,
        learning_rate=recipe.learning_rate,
        warmup_steps=inputs.steps // 20,
        seed=seed,
        use_cpu=not on_gpu,
        bf16=on_gpu and torch.cuda.is_bf16_supported(),
        logging_steps=1,
        save_steps=min(200, max(1, inputs.steps // _CHECKPOINTS)),
        save_total_limit=2,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        ddp_find_unused_parameters=False,
        disable_tqdm=True,
        report_to=[],
    )
    with explain_load_errors(recipe.model):
        model, chat = loading.load(
            recipe.model.model_copy(update={"device": str(arguments.device)})
        )
    if not chat.multimodal:
        raise UserError(f"{recipe.model.label} reads only text, and this job shows it frames.")
    collator, text = Collator(inputs, chat, loading.eos_token_ids(model, chat)), model.get_decoder()
    if on_gpu:
        text.gradient_checkpointing_enable({"use_reentrant": False})
    linear = {module for module in text.modules() if isinstance(module, torch.nn.Linear)}
    targets = [name for name, module in model.named_modules() if module in linear]
    transformers.set_seed(seed)
    model = peft.get_peft_model(
        model, peft.LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules=targets)
    )
    examples: Any = inputs.examples
    trainer = transformers.Trainer(model, arguments, collator, examples, callbacks=[_Reporter()])
    trainer.remove_callback(transformers.PrinterCallback)
    step, checkpoint = last_checkpoint(inputs.folder)
    trainer.train(resume_from_checkpoint=str(checkpoint) if step else None)
    trainer.save_model()
    if trainer.is_world_process_zero():
        losses = [float(each["loss"]) for each in trainer.state.log_history if "loss" in each]
        write_atomically({inputs.folder / lineage.LOSSES_FILE: to_json_file(losses)})


def _report(**news: object) -> None:
    print(f"\n{REPORT_PREFIX}{json.dumps(news)}", flush=True)


def _end_with(engine: psutil.Process) -> None:
    try:
        while engine.is_running() and engine.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(1)


if __name__ == "__main__":
    threading.Thread(
        target=_end_with, args=(psutil.Process(int(sys.argv[2])),), daemon=True
    ).start()
    transformers.logging.disable_progress_bar()
    try:
        train(pickle.loads(Path(sys.argv[1]).read_bytes()))  # from the engine's private folder
    except (UserError, RuntimeError, MemoryError) as error:
        if not (isinstance(error, UserError) or is_out_of_memory(error)):
            raise
        _report(
            error="Out of memory. Use fewer --frames or --max-pixels."
            if is_out_of_memory(error)
            else str(error)
        )
        sys.exit(1)
