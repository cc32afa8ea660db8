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
from tests.support.services import installed, kill_whole, loopback_network, service
from tests.support.waiting import until

pytest.importorskip("ray", reason="cfgtui[ray] is not installed")
tiny = pytest.importorskip("tests.support.tiny", reason="cfgtui[local] is not installed")

ADDRESS = "127.0.0.1:6379"
NODE = ["--block", "--node-ip-address=127.0.0.1", "--num-cpus=1", "--num-gpus=0"]
NODE += ["--object-store-memory=80000000", "--disable-usage-stats"]


@pytest.fixture
def cluster(monkeypatch):
    """A way to run a command beside the cluster, and the node that is not the head.

    Ray opens some ports on every interface, so it gets a network that has only loopback.
    """
    with ExitStack() as stack:
        inside = stack.enter_context(loopback_network())
        home = stack.enter_context(TemporaryDirectory())  # short, for the paths of its sockets
        # Without this file Ray asks the cloud providers' metadata services where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        monkeypatch.setenv("HOME", home)
        monkeypatch.setenv("RAY_TMPDIR", home)
        monkeypatch.setenv("RAY_AUTH_MODE", "token")
        monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        start = [*inside, installed("ray"), "start", *NODE]
        stack.enter_context(service(*start, "--head", "--include-dashboard=false"))
        until(lambda: Path(home, "ray", "ray_current_cluster").exists())
        yield inside, stack.enter_context(service(*start, f"--address={ADDRESS}"))


def test_a_run_survives_the_loss_of_a_node(project, cli, cluster, tmp_path):
    inside, second = cluster
    add_videos(project, 60)
    model = tiny.save(tmp_path / "model", "smolvlm", "llama")
    cli("run", "a", "--model", f"hf:{model}", "--frames", 1, "--max-tokens", 100, "--no-engine")
    subprocess.run([*inside, installed("cfgtui"), "engine", "start", "--ray", ADDRESS], check=True)

    def log():
        return "\n".join(control.log_tail(project, 1000))

    until(
        lambda: len(set(re.findall(r"ready in process \d+ on node (\w+)", log()))) == 2, explain=log
    )
    ours = {child.pid: child for child in psutil.Process(second.pid).children(recursive=True)}
    (actor,) = (ours[int(pid)] for pid in re.findall(r"process (\d+)", log()) if int(pid) in ours)
    until(lambda: "perform" in actor.cmdline()[0], explain=log)
    kill_whole(second)
    until(lambda: not control.running_engines(project), explain=log)

    assert "its actor died" in log()
    found = read_results(project, "a")
    assert found.height == project.db.value("SELECT count(*) FROM answers") == 244
    assert set(found["path"]) == {"shared prefix"}
