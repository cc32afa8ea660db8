"""The engine on a real Ray cluster of two nodes, all on 127.0.0.1."""

import re
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from cfgtui.engine import read_results
from cfgtui.engine.jobs.runtime import control
from tests.support.projects import add_videos
from tests.support.services import installed_program, kill_process_tree, loopback_network, service
from tests.support.waiting import until

pytest.importorskip("ray", reason="cfgtui[ray] is not installed")
tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")

ADDRESS = "127.0.0.1:6379"
NODE_OPTIONS = ["--block", "--node-ip-address=127.0.0.1", "--num-cpus=1", "--num-gpus=0"]
NODE_OPTIONS += ["--object-store-memory=80000000", "--disable-usage-stats"]


@pytest.fixture
def cluster(monkeypatch):
    """The command prefix that enters the cluster's network, and the process of its second node.

    Ray opens some ports on every interface, so it gets a network that has only loopback.
    """
    with ExitStack() as stack:
        in_network = stack.enter_context(loopback_network())
        home = stack.enter_context(TemporaryDirectory())  # short, for the paths of its sockets
        # Without this file Ray asks the cloud providers' metadata services where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        monkeypatch.setenv("HOME", home)
        monkeypatch.setenv("RAY_TMPDIR", home)
        monkeypatch.setenv("RAY_AUTH_MODE", "token")
        monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        start = [*in_network, installed_program("ray"), "start", *NODE_OPTIONS]
        stack.enter_context(service(*start, "--head", "--include-dashboard=false"))
        until(lambda: Path(home, "ray", "ray_current_cluster").exists())
        yield in_network, stack.enter_context(service(*start, f"--address={ADDRESS}"))


def test_a_run_survives_the_loss_of_a_node(project, cli, cluster, tmp_path):
    in_network, second_node = cluster
    add_videos(project, 60)
    model = tiny.save(tmp_path / "model", "smolvlm", "llama")
    cli("run", "a", "--model", f"hf:{model}", "--frames", 1, "--max-tokens", 100, "--no-engine")
    subprocess.run(
        [*in_network, installed_program("cfgtui"), "engine", "start", "--ray", ADDRESS], check=True
    )

    def log():
        return "\n".join(control.log_tail(project, 1000))

    def ready_pids():
        return [int(pid) for pid in re.findall(r"ready in process (\d+)", log())]

    # The first actor is held, or it could finish the run while the second one starts.
    first_actor = psutil.Process(until(ready_pids, explain=log)[0])
    first_actor.suspend()
    try:
        until(lambda: len(ready_pids()) == 2, explain=log)
    finally:
        first_actor.resume()
    actor_pids = ready_pids()
    node_processes = psutil.Process(second_node.pid).children(recursive=True)
    (actor,) = (process for process in node_processes if process.pid in actor_pids)
    until(lambda: "perform" in actor.cmdline()[0], explain=log)
    kill_process_tree(second_node)
    until(lambda: not control.running_engines(project), explain=log)

    assert "its actor died" in log()
    results = read_results(project, "a")
    assert results.height == project.db.value("SELECT count(*) FROM answers") == 244
    assert set(results["path"]) == {"batched"}
