"""Run the parts of the benchmark, and print their figures."""

import argparse
import gc
import json
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import torch
import transformers

from benchmarks import gpu
from benchmarks.gpu import baselines, limit, shaped_models, workload
from benchmarks.gpu.commands import CommandTime, time_command
from cfgtui.engine import JudgeRequest, RunRequest, models, open_project, read_results, submit
from cfgtui.engine.jobs.kinds import answer, judge
from cfgtui.engine.models.local import loading
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs

_QUESTIONS_OF_EACH_FORM = 7
_SPREAD_ANSWERS = 24
_SPREAD_REPEATS = 3


@dataclass(frozen=True)
class Setup:
    """The models' folders and the clips."""

    answerer: Path
    judge: Path
    clips: list[Path]
    cuda_kernels: bool = False

    def make_project(self, folder: Path, *, closed: int, open_ended: int) -> Project:
        """Create a project of the clips, whose models are named "answerer" and "judge"."""
        workload.make_project(folder, self.clips, closed=closed, open_ended=open_ended).close()
        with (folder / "cfgtui.toml").open("a") as settings:
            for model in (self.answerer, self.judge):
                settings.write(
                    f'\n[models.{model.name}]\nbackend = "hf"\nid = {json.dumps(str(model))}\n'
                    f"cuda_kernels = {json.dumps(self.cuda_kernels)}\n"
                )
        return open_project(folder)


def measure_run(project: Project, setup: Setup, *, with_baseline: bool) -> None:
    """Time the run, then one `generate` for each of a video's questions, and the limit."""
    submit(project, RunRequest(name="run", model="answerer"), start_engine=False)
    inputs = answer.gather(project, jobs.select(project.db, "kind = 'answer'")[0].spec)
    run = time_command(project, "run", "run")
    results = read_results(project, "run")
    assert results.height == 2 * _QUESTIONS_OF_EACH_FORM * len(setup.clips)
    seconds = run.seconds / len(setup.clips)
    print(f"\nThe run, {len(setup.clips)} videos: {describe(run)}")
    print(
        f"An answer has {results['input_tokens'].mean():,.0f} input tokens, and "
        f"{results['output_tokens'].min():.0f} to {results['output_tokens'].max():.0f} output "
        f"tokens. The answers' seconds add up to {results['seconds'].sum():.1f}."
    )
    print(f"{seconds:7.3f} s a video: the engine")
    if not with_baseline:
        return

    rates = limit.measure_rates()
    model, chat = loading.load(models.resolve_model(project, "answerer"))
    prompts = [question.prompt for question in inputs.questions]
    frames = inputs.video_input.frames(None)
    encoded = chat.encode(prompts[0].text, frames)
    operations = limit.count_operations(model, encoded)
    reads = limit.count_cache_reads(model, encoded, shaped_models.OPEN_ANSWER_TOKENS)
    least = operations / rates.operations + reads / rates.bytes
    print(
        f"{least:7.3f} s a video: the limit, which the engine takes {seconds / least:.2f} times. "
        f"It is {operations / 1e12:.3g} TFLOP at {rates.operations / 1e12:.3g} TFLOP/s, and "
        f"{reads / 1e9:.3g} GB at {rates.bytes / 1e9:.0f} GB/s."
    )
    baseline, texts = baselines.generate_each(model, chat, prompts, frames)
    replies = dict(results.select("question_key", "reply").rows())
    same = sum(
        replies[q.key] == text.strip() for q, text in zip(inputs.questions, texts, strict=True)
    )
    print(
        f"{baseline:7.3f} s a video: one generate a question, which takes {baseline / seconds:.1f} "
        f"times as long. {same} of its {len(texts)} texts are the engine's."
    )


def measure_judge(project: Project, setup: Setup, *, with_baseline: bool) -> None:
    """Time the judging of the run, and `generate_batch` on the same prompts."""
    submit(project, JudgeRequest(runs=["run"], model="judge"), start_engine=False)
    queued = jobs.select(project.db, "kind = 'judge'")
    prompts = [case.prompt for job in queued for case in judge.gather(project, job.spec).cases]
    judging = time_command(project, "judge", "run", "--model", "judge")
    replies = [row[0] for row in project.db.rows("SELECT raw_reply FROM judgments")]
    assert len(replies) == len(prompts) == _QUESTIONS_OF_EACH_FORM * len(setup.clips)
    print(f"\nThe judge, {len(prompts)} verdicts: {describe(judging)}")
    print(f"{len(prompts) / judging.seconds:7.1f} verdicts a second: the engine")
    if not with_baseline:
        return

    model, chat = loading.load(models.resolve_model(project, "judge"))
    input_tokens = mean(chat.count_tokens(prompt.text, None) for prompt in prompts)
    new_tokens = round(mean(map(len, chat.tokenizer(replies)["input_ids"])))
    baseline = baselines.generate_batch(model, chat, prompts, new_tokens)
    print(
        f"{len(prompts) / baseline:7.1f} verdicts a second: generate_batch, which takes "
        f"{baseline / judging.seconds:.2f} times as long. A verdict has {input_tokens:.0f} input "
        f"tokens and {new_tokens} output tokens."
    )


def measure_spread(folder: Path, setup: Setup) -> None:
    """Time the same number of open questions on as many videos, and on one."""
    times: dict[int, list[CommandTime]] = {_SPREAD_ANSWERS: [], 1: []}
    for repeat in range(_SPREAD_REPEATS):
        for videos, runs in times.items():
            chosen = replace(setup, clips=setup.clips[:videos])
            place = folder / f"spread-{videos}-{repeat}"
            with chosen.make_project(
                place, closed=0, open_ended=_SPREAD_ANSWERS // videos
            ) as project:
                options = ["--model", "answerer", "--frames", 8]
                runs.append(time_command(project, "run", "run", *options))
    print(f"\n{_SPREAD_ANSWERS} open questions on as many videos, and on one video:")
    for label, with_loading in (("The whole command", True), ("After loading", False)):
        many, one = (
            median(run.seconds + with_loading * run.loading_seconds for run in runs)
            for runs in times.values()
        )
        print(f"{label}: {many:.2f} s and {one:.2f} s, a ratio of {many / one:.2f}.")


def describe(command: CommandTime) -> str:
    """Say what a command took."""
    text = f"{command.loading_seconds:.1f} s to load and compile, then {command.seconds:.1f} s."
    if command.busy_share is not None:
        text += f" The GPU was busy {command.busy_share:.1%} of that, in {command.gpu_gb:.1f} GB."
    return f"{text} The engine had at most {command.host_gb:.1f} GB of main memory."


def free_gpu_memory() -> None:
    """Give back what this process's last model took, for the engine to use."""
    gc.collect()
    torch.cuda.empty_cache()


def prepare(folder: Path, videos: int, *, tiny: bool) -> Setup:
    """Write the clips and the models that the folder does not have yet."""
    folder = folder.resolve() / ("tiny" if tiny else "full")
    folder.mkdir(parents=True, exist_ok=True)
    count = max(videos, _SPREAD_ANSWERS)
    clips = workload.write_clips(folder / "clips", count, side=112 if tiny else 448)
    if not (folder / "judge" / "tokenizer.json").exists():
        shaped_models.save(folder / "answerer", folder / "judge", tiny=tiny)
    return Setup(folder / "answerer", folder / "judge", clips)


def main() -> None:
    """Measure in a temporary project."""
    parser = argparse.ArgumentParser(description=gpu.__doc__)
    parser.add_argument("--tiny", action="store_true", help="Use shapes that suit a CPU.")
    parser.add_argument("--videos", type=int, help="Use this many. The default is 96, or 8 tiny.")
    parser.add_argument("--keep", type=Path, help="Keep the models and the clips in this folder.")
    parser.add_argument("--no-baselines", action="store_true", help="Time only the engine.")
    parser.add_argument("--cuda-kernels", action="store_true", help="Set the models' cuda_kernels.")
    arguments = parser.parse_args()
    videos = arguments.videos or (8 if arguments.tiny else 96)
    transformers.logging.disable_progress_bar()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        setup = prepare(arguments.keep or scratch, videos, tiny=arguments.tiny)
        device = torch.cuda.get_device_name() if torch.cuda.is_available() else "The CPU"
        print(f"{device}, torch {torch.__version__}, transformers {transformers.__version__}")
        chosen = replace(setup, clips=setup.clips[:videos], cuda_kernels=arguments.cuda_kernels)
        counts = {"closed": _QUESTIONS_OF_EACH_FORM, "open_ended": _QUESTIONS_OF_EACH_FORM}
        with chosen.make_project(scratch / "project", **counts) as project:
            for measure in (measure_run, measure_judge):
                free_gpu_memory()
                measure(project, chosen, with_baseline=not arguments.no_baselines)
        if arguments.tiny:
            measure_spread(scratch, setup)


if __name__ == "__main__":
    main()
