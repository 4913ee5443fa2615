"""The operator as a process on this machine, where a test can kill it at any moment."""

import contextlib
import json
import sys
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from feedrate_runner.launch.ports import free_port
from tests.support.processes import listening, serving


@dataclass(frozen=True)
class Operator:
    pid: int
    log: Path
    health_port: int
    metrics_port: int

    def get(self, path):
        port = self.health_port if path == "/healthz" else self.metrics_port
        with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as response:
            return response.read().decode()


@contextlib.contextmanager
def operator_process(kube, settings, folder):
    """Up once it has listed the cluster. It ends by SIGKILL."""
    path, log = folder / "settings.json", folder / "operator.log"
    path.write_text(json.dumps(settings))
    health, metrics = free_port(), free_port()
    with serving(
        *(sys.executable, "-m", "feedrate_operator", "--host=127.0.0.1"),
        *(f"--health-port={health}", f"--metrics-port={metrics}"),
        env=kube.env | {"FEEDRATE_SETTINGS": str(path)},
        log=log,
        ready=lambda: listening(health),
    ) as process:
        yield Operator(process.pid, log, health, metrics)


def take_over(release, folder):
    """Stops a release's operator. Returns what starts one here, with its settings and rights."""
    release.kubectl("scale", "deployment/feedrate-operator", "--replicas=0")
    release.kubectl("wait", "--for=delete", "pods", "-lapp.kubernetes.io/component=operator")
    settings = json.loads(release.get("configmap", "feedrate-operator")["data"]["settings.json"])
    account = release.as_service_account("feedrate-operator")
    return lambda: operator_process(account, settings, folder)


def condition(status, kind):
    """Its reason and message; empty if there is none."""
    found = next((each for each in status.get("conditions", []) if each["type"] == kind), {})
    return found.get("reason", ""), found.get("message", "")


def endings(status):
    return [(each["step"], each["attempt"], each["result"]) for each in status["outcomes"]]
