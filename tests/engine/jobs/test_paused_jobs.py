"""Paused work survives the jobs that are queued after it."""

from cfgtui.engine.jobs.kinds.catalog import HANDLERS
from cfgtui.engine.jobs.kinds.train import TrainSettings
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.models.interface import Reply
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind, JobSpec
from cfgtui.store.permissions import unix_account


class ConstantModel:
    def ask(self, prompts, frames):
        return enumerate([Reply("I never touch it.")] * len(prompts))


def test_filter_replies_that_arrive_after_a_pause_are_all_judged(project, server, cli):
    cli("filter", *server.options, "--no-engine")
    handler = HANDLERS[JobKind.FILTER]
    for job in jobs.list_queued(project.db, unix_account(), JobKind.FILTER, None):
        for result in handler.perform(handler.gather(project, job.spec), ConstantModel()):
            handler.store(project.db, job.spec, result)
            jobs.pause(project.db, unix_account())
    jobs.resume(project.db, unix_account())
    run_engine(project.folder, None)
    # Three open questions, each asked blind and on one frame.
    assert sum(request.is_judging for request in server.requests) == 6


def test_a_new_request_replaces_only_the_paused_training_of_its_own_experiment(project):
    def queue_training(experiment):
        model = ModelSpec(backend="hf", id="any")
        settings = TrainSettings(model=model, tuning=experiment, arm="tuned", seed=1, gpus=1)
        spec = JobSpec(JobKind.TRAIN, None, None, settings.model_dump_json(), ["0"])
        jobs.add(project.db, unix_account(), spec)

    for experiment in ("first", "second", "second"):
        queue_training(experiment)
        jobs.pause(project.db, unix_account())
    assert jobs.resume(project.db, unix_account()) == 2
