"""The process that trains one adapter, alone or as one of several under accelerate.

Its arguments are the path of the pickled `TrainInputs` and the engine's process id. It reports
each step to the engine on stdout, and exits if the engine does.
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
from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.local import explain_load_errors, loading, own_code
from cfgtui.engine.models.local.context import refuse_too_long
from cfgtui.engine.models.local.memory import is_out_of_memory
from cfgtui.engine.models.local.template_variables import TRAINED_WITH_FILE
from cfgtui.engine.training.checkpoints import REPORT_PREFIX, TrainInputs, last_checkpoint
from cfgtui.engine.training.design import Example
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.errors import UserError

_IGNORE_INDEX = -100
"""The label of a token that does not count towards the loss."""
_CHECKPOINTS_PER_RUN = 10
_MAX_STEPS_BETWEEN_CHECKPOINTS = 200
_MAX_SECONDS_BETWEEN_CHECKPOINTS = 600


class Collator:
    """Encodes one example exactly as `cfgtui run` would encode its prompt, and appends the reply.

    Only the reply's tokens count towards the loss.
    """

    def __init__(self, inputs: TrainInputs, chat: Any, eos_token_ids: Sequence[int]) -> None:
        self._video_inputs = inputs.video_inputs
        self._max_tokens = inputs.recipe.max_tokens
        self._chat = chat
        self._eos_token_ids = eos_token_ids

    def __call__(self, examples: list[Example]) -> dict[str, Any]:
        """Return the model's inputs for a batch, which always has exactly one example.

        Raise UserError if the example is longer than the model's context.
        """
        [example] = examples
        frames = self._video_inputs[example.video_id].frames(example.clip)
        batch = dict(self._chat.encode(example.prompt, frames))
        batch["labels"] = torch.full_like(batch["input_ids"], _IGNORE_INDEX)
        reply_ids = torch.tensor([self._chat.reply_ids(example.reply, self._eos_token_ids)])
        suffixes = {
            "input_ids": reply_ids,
            "labels": reply_ids,
            "attention_mask": torch.ones_like(reply_ids),
            # Only some models have these two. Zero marks a token as text.
            "token_type_ids": torch.zeros_like(reply_ids),
            "mm_token_type_ids": torch.zeros_like(reply_ids),
        }
        for key, suffix in suffixes.items():
            if key in batch:
                batch[key] = torch.cat([batch[key], suffix], dim=1)
        length = batch["input_ids"].shape[1]
        if length > self._chat.context_length:
            # The frames that fit must also leave room for the replies of the evaluation.
            prompt = Prompt(example.prompt, max(reply_ids.shape[1], self._max_tokens or 0))
            [refusal] = refuse_too_long(self._chat, [prompt], [length], frames).values()
            raise UserError(f"A training example is too long. {refusal.error}")
        return batch


class _ProgressCallback(transformers.TrainerCallback):
    """Reports each step's loss, and saves extra checkpoints when the steps are slow."""

    def __init__(self) -> None:
        self._last_timed_save = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Report the step's loss to the engine, from the main process only."""
        if state.is_world_process_zero and "loss" in kwargs["logs"]:
            _report(step=state.global_step, loss=float(kwargs["logs"]["loss"]))

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Ask for a checkpoint if one is due by the clock."""
        # Several processes must all save at the same step, and their clocks would disagree.
        if args.world_size != 1:
            return
        if time.monotonic() - self._last_timed_save > _MAX_SECONDS_BETWEEN_CHECKPOINTS:
            control.should_save = True
            self._last_timed_save = time.monotonic()


def train(inputs: TrainInputs) -> None:
    """Train an adapter, resuming from its last checkpoint, and save it with its losses."""
    recipe = inputs.recipe
    seed = recipe.seed + inputs.seed_offset
    on_gpu = torch.cuda.is_available() and recipe.model.device != "cpu"
    arguments = _training_arguments(inputs, seed, on_gpu=on_gpu)
    spec = recipe.model.model_copy(update={"device": str(arguments.device)})
    with explain_load_errors(recipe.model):
        model, chat = loading.load(spec)
    loading.require_vision(recipe.model, model, chat)
    collator = Collator(inputs, chat, loading.eos_token_ids(model, chat))
    collator([_longest_example(inputs)])  # refuses too many frames before the first step
    if on_gpu:
        model.get_decoder().gradient_checkpointing_enable({"use_reentrant": False})
    model = _add_lora(model, recipe.rank, seed)

    dataset: Any = inputs.examples  # A list works, though the Trainer's annotation excludes it.
    trainer = transformers.Trainer(
        model, arguments, collator, dataset, callbacks=[_ProgressCallback()]
    )
    trainer.remove_callback(transformers.PrinterCallback)
    step, checkpoint = last_checkpoint(inputs.folder)
    trainer.train(resume_from_checkpoint=str(checkpoint) if step else None)
    trainer.save_model()
    # The losses are written last, because their file marks the adapter as finished.
    if trainer.is_world_process_zero():
        losses = [float(entry["loss"]) for entry in trainer.state.log_history if "loss" in entry]
        if chat.template_variables:
            variables = to_json_file(chat.template_variables)
            write_atomically({inputs.folder / TRAINED_WITH_FILE: variables})
        write_atomically({inputs.folder / lineage.LOSSES_FILE: to_json_file(losses)})


def _longest_example(inputs: TrainInputs) -> Example:
    """The example with the longest clip, which has the most frames, and then the longest text."""

    def size(example: Example) -> tuple[float, int]:
        video = inputs.video_inputs[example.video_id].video
        assert isinstance(video, VideoFile)
        start, end = example.clip or (0, video.index.seconds)
        return min(end, video.index.seconds) - start, len(example.prompt + example.reply)

    return max(inputs.examples, key=size)


def _training_arguments(
    inputs: TrainInputs, seed: int, *, on_gpu: bool
) -> transformers.TrainingArguments:
    processes = int(os.environ.get("WORLD_SIZE", 1))
    save_steps = max(1, inputs.steps // _CHECKPOINTS_PER_RUN)
    return transformers.TrainingArguments(
        str(inputs.folder),
        # Videos differ in length and nothing is padded, so a batch is made by accumulation.
        per_device_train_batch_size=1,
        gradient_accumulation_steps=max(1, inputs.recipe.batch_size // processes),
        max_steps=inputs.steps,
        learning_rate=inputs.recipe.learning_rate,
        warmup_steps=inputs.steps // 20,
        seed=seed,
        use_cpu=not on_gpu,
        bf16=on_gpu and torch.cuda.is_bf16_supported(),
        logging_steps=1,
        save_steps=min(_MAX_STEPS_BETWEEN_CHECKPOINTS, save_steps),
        save_total_limit=2,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        ddp_find_unused_parameters=False,
        disable_tqdm=True,
        report_to=[],
    )


def _add_lora(model: Any, rank: int, seed: int) -> Any:
    """Add LoRA to every linear layer of the text decoder. The vision encoder stays frozen."""
    decoder = model.get_decoder()
    if own_code.is_own_code(model):
        decoder = getattr(decoder, "layers", decoder)  # VideoLLaMA3's holds its vision encoder too.
    linear_layers = {module for module in decoder.modules() if isinstance(module, torch.nn.Linear)}
    targets = [name for name, module in model.named_modules() if module in linear_layers]
    transformers.set_seed(seed)  # The adapter's initial weights are random.
    config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
    return peft.get_peft_model(model, config)


def _report(**fields: object) -> None:
    # The newline ends any line that a library has left unfinished.
    print(f"\n{REPORT_PREFIX}{json.dumps(fields)}", flush=True)


def _exit_with_engine(engine: psutil.Process) -> None:
    """Wait for the engine to end and then exit, so that no orphan goes on using the GPU."""
    try:
        while engine.is_running() and engine.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(1)


def _main() -> None:
    inputs_file = Path(sys.argv[1])
    engine = psutil.Process(int(sys.argv[2]))
    threading.Thread(target=_exit_with_engine, args=(engine,), daemon=True).start()
    transformers.logging.disable_progress_bar()
    try:
        # The pickle can be trusted, because the engine wrote it in a private folder.
        train(pickle.loads(inputs_file.read_bytes()))
    except (UserError, RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            _report(error="Out of memory. Use fewer --frames or --max-pixels.")
        elif isinstance(error, UserError):
            _report(error=str(error))
        else:
            raise
        sys.exit(1)


if __name__ == "__main__":
    _main()
