"""Living with runs on the real cluster: a schedule, a storage that slows, and `watch`."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest

from tests.support import limited_fs
from tests.support.command import COMMAND, feedrate
from tests.support.installation import OPERATOR
from tests.support.manifests import dlio, manifest, spec
from tests.support.operating import condition
from tests.support.paths import RIG
from tests.support.processes import serving
from tests.support.relay import Relay
from tests.support.storage import LimitedStorage

pytestmark = pytest.mark.exclusive


@contextlib.contextmanager
def limited_claim(installed, folder):
    """A claim that is the planted file system, on node1."""
    claim, cluster = installed.new_claim("limited"), installed.cluster
    (backing := folder / "backing").mkdir()
    backing.chmod(0o777)
    LimitedStorage(claim.path, backing, None).plant()
    command = (RIG / "cluster", "on", "node1", sys.executable, "-P", limited_fs.__file__)

    def mounted():
        return str(claim.path) in cluster.on("node1", "cat", "/proc/mounts")

    with serving(
        *command, backing, claim.path, folder, log=folder / "log", ready=mounted
    ) as server:
        try:
            yield claim, LimitedStorage(claim.path, backing, server)
        finally:
            cluster.on("node1", "umount", "--lazy", claim.path)


def command(installed, *arguments):
    done = feedrate(*arguments, "--format=json", env=installed.env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_schedule_notices_the_night_on_which_the_storage_slows(installed, tmp_path):
    def night(count):
        """Lets the CronJob start one more run, after `count` earlier ones."""

        pause(False)
        installed.until(lambda: len(installed.list("benchmarkruns")) > count)
        name = command(installed, "list", "nightly")[0]["name"]
        pause(True)
        installed.wait(name, 600)
        return name

    def pause(paused):
        patch = json.dumps({"spec": {"suspend": paused}})
        installed.kubectl("patch", "cronjob/feedrate-nightly", "--patch", patch)

    installed.cluster.images.get("dlio")
    with limited_claim(installed, tmp_path) as (claim, storage):
        storage.plant(read_mib_per_second=1)
        nightly = spec(
            workload=dlio(files=32, computeSeconds=0.01, readThreads=2),
            storage=claim.storage,
            results=installed.new_claim("results").storage,
            pod={"nodeSelector": {"kubernetes.io/hostname": "node1"}},
            baseline={"failBelowPercent": 10},
        )
        installed.upgrade({"schedules": {"nightly": {"schedule": "* * * * *", "spec": nightly}}})
        names = [night(count) for count in range(4)]
        storage.plant(read_mib_per_second=0.5)
        names.append(night(4))

    found = [condition(installed.status(name), "Regressed") for name in names]
    print(*found, sep="\n")
    assert [reason for reason, _ in found] == [
        "NoBaseline",
        "Inconclusive",
        "WithinBaseline",
        "WithinBaseline",
        "Regressed",
    ]
    warned = [each for each in installed.list("events") if each["reason"] == "Regressed"]
    assert [(e["type"], e["involvedObject"]["name"]) for e in warned] == [("Warning", names[-1])]
    pod = installed.list("pods", OPERATOR)[0]["metadata"]["name"]
    path = f"/api/v1/namespaces/{installed.namespace}/pods/{pod}:9090/proxy/metrics"
    metric = f'feedrate_series_regressed{{run_namespace="{installed.namespace}",series="nightly"}}'
    assert f"{metric} 1.0" in installed.kubectl("get", "--raw", path)

    (series,) = command(installed, "history", "nightly")["series"]
    print([run["mibPerSecond"] for run in series["runs"]])
    assert [(run["name"], run["changed"]) for run in series["runs"]] == [
        (name, name == names[-1]) for name in names
    ]
    assert feedrate("watch", "nightly", env=installed.env).returncode == 1

    # The results are on a claim, and the report's pod goes, as it would with its node.
    logged = command(installed, "report", "nightly")
    installed.kubectl("delete", "pods", "--selector=feedrate.dev/role=report")
    assert command(installed, "report", "nightly") == logged


def test_watch_ends_as_run_does_whatever_happens_on_the_way(installed, tmp_path):
    def start(name, *arguments, env):
        with (tmp_path / f"{name}.log").open("w") as log:
            following[name] = subprocess.Popen(
                [*COMMAND, *arguments, "--format=json"],
                env=os.environ | env,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def has_said(name, pattern):
        return installed.until(lambda: re.search(pattern, (tmp_path / f"{name}.log").read_text()))

    installed.cluster.images.get("dlio")
    workload = dlio(files=120, computeSeconds=0.5)  # 30 s, for a second line of figures
    run = manifest("watched", workload=workload, pods=2, storage=installed.new_claim().storage)
    (tmp_path / "run.json").write_text(json.dumps(run))
    following = {}
    with contextlib.closing(Relay(installed)) as relay:
        try:
            start("run", "run", tmp_path / "run.json", env=installed.env)
            has_said("run", "Trial 1")
            start("watch", "watch", "watched", env=relay.env)
            has_said("watch", r"now [\d.]+ MiB/s, \d+% busy, in train 1; about \d+ s left")

            pod = installed.list("pods", "feedrate.dev/role=trial")[0]["metadata"]["name"]
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
            path = f"/api/v1/namespaces/{installed.namespace}/pods/{pod}/eviction"
            installed.kubectl("create", "--raw", path, "-f-", stdin=json.dumps(eviction))
            has_said("watch", "Trial 1, attempt 2")
            installed.kubectl("delete", "pods", f"--selector={OPERATOR}")
            with relay.cut():
                has_said("watch", "Waiting for the cluster")
                installed.cluster.restart_api_server()
            ends = {n: (p.communicate(timeout=400)[0], p.returncode) for n, p in following.items()}
        finally:
            for process in following.values():
                process.kill()
            print((tmp_path / "watch.log").read_text())
    assert ends["watch"] == ends["run"]
    assert (json.loads(ends["run"][0])["points"][0]["pods"], ends["run"][1]) == (2, 0)
