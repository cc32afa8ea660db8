"""Resolve the videos and settings of a request, and choose the planner that queues it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.jobs.planning import finetuning, inquiries, run_settings
from cfgtui.engine.jobs.planning.drafting import (
    plan_captions,
    plan_filtering,
    plan_mending,
    plan_questions,
)
from cfgtui.engine.jobs.planning.plan import Plan, Planner
from cfgtui.engine.jobs.planning.run_settings import AnswerOverrides
from cfgtui.engine.jobs.planning.runs import plan_judging, plan_repeats
from cfgtui.engine.jobs.settings import (
    DEFAULT_QUESTIONS_PER_VIDEO,
    AgentSettings,
    FilterSettings,
    JudgeSettings,
    QuestionDraftSettings,
    SynthesisSettings,
)
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.engine.services import request_models
from cfgtui.engine.services.requests import (
    DraftCaptionsRequest,
    DraftQuestionsRequest,
    FilterRequest,
    FinetuneRequest,
    JudgeRequest,
    LabelFailuresRequest,
    Request,
    RunRequest,
    SecondOpinionRequest,
    SweepRequest,
    SynthesisRequest,
    VideoSelection,
    as_names,
)
from cfgtui.engine.services.sweeps import sweep_runs
from cfgtui.engine.video.names import find_videos
from cfgtui.store.dataset import videos
from cfgtui.store.dataset.probes import Ablation, Panel
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import ModelSpec


@dataclass(frozen=True)
class PreparedRequest:
    """A request that is ready to be queued or estimated."""

    planner: Planner
    paid_models: Sequence[ModelSpec]
    """The models that a budget would pay for, each of which then needs a price."""


def prepare_request(project: Project, request: Request) -> PreparedRequest:
    """Check a request against the project, and return its planner. Nothing is queued yet."""
    match request:
        case RunRequest():
            return _prepare_run(project, request)
        case SweepRequest():
            return _prepare_sweep(project, request)
        case LabelFailuresRequest():
            return _prepare_failure_labels(project, request)
        case SecondOpinionRequest():
            return _prepare_second_opinions(project, request)
        case JudgeRequest():
            return _prepare_judging(project, request)
        case DraftCaptionsRequest():
            return _prepare_captions(project, request)
        case DraftQuestionsRequest():
            return _prepare_questions(project, request)
        case FilterRequest():
            return _prepare_filtering(project, request)
        case SynthesisRequest():
            return _prepare_synthesis(project, request)
        case FinetuneRequest():
            return _prepare_finetuning(project, request)
    raise TypeError(f"Expected a request such as a RunRequest, not a {type(request).__name__}.")


def _prepare_run(project: Project, request: RunRequest) -> PreparedRequest:
    model = request_models.answering_model(project, request)
    views = as_names(request.views)
    overrides = AnswerOverrides(
        frames=request.frames,
        fps=request.fps,
        frame_order=request.frame_order,
        max_pixels=request.max_pixels,
        views=tuple(dict.fromkeys(views)) or None,
        max_tokens=request.max_tokens,
        temperature=request.temperature,
        seed=request.seed,
        # False only means that the flag was left out, so a resumed run keeps its own value.
        without_options=request.without_options or None,
        agent=_agent_settings(project, request),
    )

    def planner(target: Project) -> list[Plan]:
        return plan_repeats(
            target,
            request.name,
            model,
            overrides,
            request.repeats,
            system=request.system,
            limit=request.limit,
            verified=request.verified,
            retry_filtered=request.retry_filtered,
        )

    return PreparedRequest(planner, [model])


def _prepare_sweep(project: Project, request: SweepRequest) -> PreparedRequest:
    prepared = [_prepare_run(project, run) for run in sweep_runs(request)]

    def planner(target: Project) -> list[Plan]:
        with target.db.write():  # If one run is refused, none may be queued.
            return [plan for run in prepared for plan in run.planner(target)]

    return PreparedRequest(planner, [model for run in prepared for model in run.paid_models])


def _prepare_failure_labels(project: Project, request: LabelFailuresRequest) -> PreparedRequest:
    model = request_models.main_model(project, request.model, request)
    settings = JudgeSettings.from_options({"model": model, "max_tokens": request.max_tokens})
    to_label = _resolve_runs(project, request.runs)

    def planner(target: Project) -> list[Plan]:
        return [inquiries.plan_failure_labels(target, run, settings) for run in to_label]

    return PreparedRequest(planner, [model])


def _prepare_second_opinions(project: Project, request: SecondOpinionRequest) -> PreparedRequest:
    model = request_models.main_model(project, request.model, request)
    settings = FrameSettings.from_options(
        {
            "model": model,
            "frames": request.frames,
            "max_pixels": request.max_pixels,
            "max_tokens": request.max_tokens,
        }
    )

    def planner(target: Project) -> list[Plan]:
        return [inquiries.plan_second_opinions(target, settings, request.limit)]

    return PreparedRequest(planner, [model])


def _agent_settings(project: Project, request: RunRequest) -> AgentSettings | None:
    """Return the agent's settings, or None if the request says nothing about an agent."""
    agent_options = (request.tools, request.max_turns, request.min_calls)
    if not request.agent and all(option is None for option in agent_options):
        return None
    return run_settings.agent_settings_for(
        project,
        request.name,
        dynamic=None if request.tools is None else request.tools == "dynamic",
        max_turns=request.max_turns,
        min_calls=request.min_calls,
    )


def _prepare_judging(project: Project, request: JudgeRequest) -> PreparedRequest:
    model = request_models.main_model(project, request.model, request)
    runs_to_judge = _resolve_runs(project, request.runs)
    settings = JudgeSettings.from_options(
        {
            "model": model,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "protocol": project.settings.protocol,
        }
    )

    def planner(target: Project) -> list[Plan]:
        plans = [
            plan_judging(target, run.name, settings, record=request.record, repeats=request.repeats)
            for run in runs_to_judge
        ]
        if request.denials:
            plans += [inquiries.plan_denials(target, run, settings) for run in runs_to_judge]
        return plans

    return PreparedRequest(planner, [model])


def _prepare_captions(project: Project, request: DraftCaptionsRequest) -> PreparedRequest:
    model = request_models.main_model(project, request.model, request)
    settings = FrameSettings.from_options(
        {
            "model": model,
            "frames": request.frames,
            "fps": request.fps,
            "max_pixels": request.max_pixels,
            "max_tokens": request.max_tokens,
        }
    )
    video_ids = _resolve_videos(project, request.videos)

    def planner(target: Project) -> list[Plan]:
        return [plan_captions(target, settings, video_ids, redo=request.redo)]

    return PreparedRequest(planner, [model])


def _prepare_questions(project: Project, request: DraftQuestionsRequest) -> PreparedRequest:
    model = request_models.main_model(project, request.model, request)
    settings = QuestionDraftSettings.from_options(
        {
            "model": model,
            "temperature": request.temperature,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
        }
    )
    video_ids = _resolve_videos(project, request.videos)

    def planner(target: Project) -> list[Plan]:
        if request.mend_options:
            return [plan_mending(target, settings, video_ids)]
        plan = plan_questions(
            target,
            settings,
            video_ids,
            per_video=request.per_video or DEFAULT_QUESTIONS_PER_VIDEO,
            redo=request.redo,
            verified=request.verified,
        )
        return [plan]

    return PreparedRequest(planner, [model])


def _prepare_filtering(project: Project, request: FilterRequest) -> PreparedRequest:
    names = as_names(request.model)
    specs = (
        request_models.main_model(project, name, request.for_one_of(names, name))
        for name in names or [""]
    )
    models = {spec.label: spec for spec in specs}
    votes = len(models) // 2 + 1 if request.votes is None else request.votes
    if not 1 <= votes <= len(models):
        raise UserError(f"--votes must be from 1 to the number of models, which is {len(models)}.")
    judge = JudgeSettings(
        model=request_models.filter_judge(project, request, next(iter(models.values()))),
        protocol=project.settings.protocol,
        panel=Panel(tuple(models), votes) if len(models) > 1 else None,
    )
    options = {name: getattr(request, name) for name in ("orders", "max_pixels", "max_tokens")}
    voters = [
        FilterSettings.from_options({"model": model, "judge": judge, **options})
        for model in models.values()
    ]
    video_ids = _resolve_videos(project, request.videos)
    ablations = [Ablation(request.only)] if request.only else list(Ablation)

    def planner(target: Project) -> list[Plan]:
        return plan_filtering(target, voters, video_ids, ablations)

    return PreparedRequest(planner, [*models.values(), judge.model])


def _prepare_synthesis(project: Project, request: SynthesisRequest) -> PreparedRequest:
    from cfgtui.engine.jobs.planning.synthesis import plan_synthesis  # It loads the sandbox.

    model = request_models.main_model(project, request.model, request)
    settings = SynthesisSettings.from_options(
        {"model": model, "seed": request.seed, "max_tokens": request.max_tokens}
    )

    def planner(target: Project) -> list[Plan]:
        return [plan_synthesis(target, settings, request.questions)]

    return PreparedRequest(planner, [model])


def _prepare_finetuning(project: Project, request: FinetuneRequest) -> PreparedRequest:
    overrides = finetuning.RecipeOverrides(
        model=request_models.model_to_tune(project, request),
        test_share=request.test_share,
        seed=request.seed,
        epochs=request.epochs,
        batch_size=request.batch_size,
        learning_rate=request.learning_rate,
        rank=request.rank,
        frames=request.frames,
        fps=request.fps,
        max_pixels=request.max_pixels,
        max_tokens=request.max_tokens,
    )
    scope = finetuning.ExperimentScope(
        seeds=request.seeds,
        control=request.control,
        judge=request_models.finetuning_judge(project, request),
        gpus=request.gpus,
    )

    def planner(target: Project) -> list[Plan]:
        return finetuning.plan_experiment(target, request.name, overrides, scope)

    return PreparedRequest(planner, [])


def _resolve_runs(project: Project, names: str | Sequence[str]) -> list[Run]:
    """Look every name up before any planning, so that a misspelt one leaves nothing queued."""
    return [runs.get(project.db, name) for name in dict.fromkeys(as_names(names))]


def _resolve_videos(project: Project, selection: VideoSelection | None) -> set[int] | None:
    """Return the ids of the selected videos, or None for all videos."""
    if selection is None:
        return None
    entries = [selection] if isinstance(selection, str) else selection
    if not entries:
        raise UserError("The list of videos is empty. Leave it out to work on every video.")
    video_ids = {entry for entry in entries if not isinstance(entry, str)}
    if unknown := video_ids.difference(videos.all_ids(project.db)):
        raise UserError(f"The project has no video with the id {min(unknown)}.")
    if names := [entry for entry in entries if isinstance(entry, str)]:
        video_ids.update(video.id for video in find_videos(project.db, names))
    return video_ids
