"""What every member can write never makes another person's engine run a command or remote code."""

import json
import stat
from pathlib import Path

import pytest

from cfgtui.engine import FilterRequest, RunRequest, UserError, models, open_project, submit
from cfgtui.engine.jobs.kinds import train
from cfgtui.engine.jobs.runtime import control
from cfgtui.engine.jobs.runtime.process import run_engine
from cfgtui.engine.jobs.settings import model_of_job
from cfgtui.engine.models import consent, lineage
from cfgtui.engine.models.interface import ExecutionMode, Reply
from cfgtui.engine.services.request_planning import prepare_request
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue import leases
from cfgtui.store.job_queue.jobs import JobKind, JobSpec
from cfgtui.store.permissions import unix_account

TRUSTED = ModelSpec(backend="hf", id="org/model", trust_remote_code=True)


@pytest.fixture(autouse=True)
def become(tmp_path, monkeypatch):
    """A function that switches to another person's state folder."""

    def switch(person):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / person))

    switch("ana")
    return switch


@pytest.fixture
def loaded(monkeypatch):
    """The settings of each model that is loaded. A scripted model takes its place."""
    specs = []

    class ScriptedModel:
        def __init__(self, spec, halted):
            specs.append(spec)

        def ask(self, prompts, frames):
            return enumerate([Reply("A", path=ExecutionMode.PLAIN)] * len(prompts))

    monkeypatch.setattr(models, "load_model", ScriptedModel)
    monkeypatch.setattr(models, "require_extra", lambda *_: None)
    return specs


def errors_of(project):
    return " ".join(progress.error or "" for progress in control.my_progress(project))


def next_model(project):
    return model_of_job(leases.next_job(project.db, unix_account(), running=()).spec)


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ('serve = "touch x"', "--serve"),
        ('server_id = "ab"', "--serve"),
        ("trust_remote_code = true", "--trust-remote-code"),
    ],
)
def test_the_projects_settings_hold_no_command_and_no_trust(project, line, option):
    with (project.folder / "cfgtui.toml").open("a") as settings:
        settings.write(f'[models.m]\nbackend = "openai"\nid = "m"\n{line}\n')
    with pytest.raises(UserError, match=f"models.m.*every member.*give {option} on the command"):
        open_project(project.folder)


@pytest.mark.parametrize(
    ("model", "flag"),
    [("openai:m", ["--serve", "my-server"]), ("hf:org/model", ["--trust-remote-code"])],
)
def test_someone_else_must_give_the_flag_too(project, cli, become, loaded, model, flag):
    cli("run", "a", "--model", model, *flag, "--frames", 1, "--limit", 1, "--no-engine")
    run_engine(project.folder, None)
    cli("run", "a", "--model", model, "--no-engine")
    assert [next_model(project)] == loaded

    become("ben")
    run_engine(project.folder, None)
    assert (len(loaded), flag[0] in errors_of(project)) == (1, True)
    assert flag[0] in cli("run", "a", "--no-engine", status=2).err

    cli("run", "a", *flag, "--no-engine")
    run_engine(project.folder, None)
    assert (len(loaded), errors_of(project)) == (2, "")


def test_a_run_moves_between_its_own_server_and_an_endpoint(project, cli, server):
    cli("run", "a", *server.options, "--frames", 1, "--limit", 1, "--no-engine")
    run_engine(project.folder, None)
    cli("run", "a", "--serve", "my-server", "--no-engine")
    assert next_model(project).base_url is None
    cli("run", "a", "--base-url", server.url, "--no-engine")
    assert (next_model(project).base_url, next_model(project).server_id) == (server.url, None)


def test_an_entry_needs_no_base_url_and_its_key_goes_only_where_it_is_meant_to(project, cli):
    entry = 'backend = "openai"\nid = "m"\napi_key_env = "KEY"\n'
    with (project.folder / "cfgtui.toml").open("a") as settings:
        settings.write(f'[models.own]\n{entry}[models.far]\n{entry}base_url = "http://far/v1"\n')
    assert "--serve" in cli("run", "a", "--model", "own", status=2).err
    for name, key in {"own": "KEY", "far": None}.items():
        cli("run", name, "--model", name, "--serve", "my-server", "--no-engine")
        assert next_model(project).api_key_env == key
        cli("engine", "cancel")


@pytest.mark.parametrize(
    "command",
    [
        ["judge", "a"],
        ["draft", "captions", "--redo"],
        ["draft", "qa"],
        ["filter"],
        ["tools", "synthesize"],
    ],
)
def test_every_job_command_takes_both_flags(project, cli, loaded, command, monkeypatch):
    allowed = []
    cli("run", "a", "--model", "hf:m", "--no-engine")
    monkeypatch.setattr(consent, "require_consent", allowed.append)
    cli(*command, "--model", "openai:m", "--serve", "my-server", "--no-engine")
    assert consent.server_command(allowed[0]).command == "my-server"
    allowed.clear()
    cli(*command, "--model", "hf:m", "--trust-remote-code", "--no-engine")
    assert allowed[0].trust_remote_code


def test_a_filters_judge_shares_the_command_of_its_model(project):
    request = FilterRequest(model="openai:m", judge="openai:other", serve="my-server")
    specs = prepare_request(project, request).paid_models
    assert [consent.server_command(spec).command for spec in specs] == ["my-server"] * 2


def test_a_command_is_private_and_holds_for_one_model(project):
    request = RunRequest(name="a", model="openai:m", serve="my-server")
    submit(project, request, start_engine=False)
    spec = next_model(project)
    (path,) = consent.state_folder().rglob("*.json")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    consent.require_consent(spec)
    with pytest.raises(UserError, match="--serve"):
        consent.require_consent(spec.model_copy(update={"id": "other"}))


def test_trust_holds_for_the_checkpoint_whose_code_would_run():
    def adapter_of(base):
        Path("adapter").mkdir(exist_ok=True)
        Path("adapter", lineage.LINEAGE_FILE).write_text(
            json.dumps({"base": base, "fingerprints": []})
        )
        return TRUSTED.model_copy(update={"id": "adapter"})

    consent.trust_remote_code(TRUSTED)
    consent.require_consent(adapter_of("org/model"))
    with pytest.raises(UserError, match="org/other"):
        consent.require_consent(adapter_of("org/other"))
    Path("org/model").mkdir(parents=True)  # which transformers would load instead
    with pytest.raises(UserError, match="--trust-remote-code"):
        consent.require_consent(TRUSTED)


def test_checking_and_training_need_the_trust_too(project):
    with pytest.raises(UserError, match="not allowed"):
        models.check_model(TRUSTED)
    settings = train.TrainSettings(model=TRUSTED, tuning="t", arm="tuned", seed=1, gpus=1)
    with pytest.raises(UserError, match="not allowed"):
        train.gather(project, JobSpec(JobKind.TRAIN, None, None, settings.model_dump_json(), ["0"]))


def test_no_ray_actor_is_started_without_the_trust(monkeypatch):
    ray_executor = pytest.importorskip("cfgtui.engine.jobs.runtime.ray_executor")
    connections = []
    monkeypatch.setattr(ray_executor, "_connect", connections.append)
    with pytest.raises(UserError, match="not allowed"):
        next(ray_executor.RayExecutor(TRUSTED, "local").perform(JobKind.ANSWER, []))
    assert connections == []
