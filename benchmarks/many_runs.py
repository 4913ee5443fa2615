"""The operator on a real API server, beside a minimal kopf operator.

python -m benchmarks.many_runs [RUNS]

Each operator starts with the runs already waiting, each on a storage of its own. It is timed from
its launch until every run has its first Job and, in Feedrate's case, that Job's ConfigMap. No pod
really runs: this script plays the kubelet.
"""

import asyncio
import contextlib
import json
import re
import ssl
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import psutil
import yaml

from feedrate_operator.controller import RESYNC_SECONDS
from feedrate_operator.kube import RESOURCES
from feedrate_runner.launch.ports import free_port
from tests.support import children
from tests.support.api_server import api_server
from tests.support.manifests import claim, manifest
from tests.support.processes import serving

SAMPLES = 60
METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
WRITES = re.compile(
    r'^apiserver_request_total.*resource="(?:benchmarkruns|jobs|configmaps|events|services)"'
    r'.*verb="(?:POST|PUT|PATCH|DELETE)".* (\d+)$',
    re.MULTILINE,
)
SERVER_CPU = re.compile(r"^process_cpu_seconds_total (.+)$", re.MULTILINE)


class Namespace:
    def __init__(self, session, kube):
        self.session, self.kube = session, kube

    def path(self, kind):
        version, plural = RESOURCES[kind]
        root = "apis" if "/" in version else "api"
        return f"/{root}/{version}/namespaces/{self.kube.namespace}/{plural}"

    async def call(self, method, path, body=None):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        async with self.session.request(method, path, json=body, headers=headers) as response:
            return await response.text()

    async def apply(self, name):
        await self.call("POST", self.path("BenchmarkRun"), manifest(name, storage=claim(name)))

    @contextlib.asynccontextmanager
    async def additions(self, kind):
        """Yields a function that gives the name of the next new object."""
        listing = json.loads(await self.call("GET", f"{self.path(kind)}?limit=1"))
        query = {"watch": "true", "resourceVersion": listing["metadata"]["resourceVersion"]}
        async with self.session.get(self.path(kind), params=query, headers=METADATA_ONLY) as watch:

            async def next_name():
                while (event := json.loads(await watch.content.readline()))["type"] != "ADDED":
                    pass
                return event["object"]["metadata"]["name"]

            yield next_name

    async def writes(self):
        return sum(map(int, WRITES.findall(await self.call("GET", "/metrics"))))

    async def server_cpu(self):
        return float(SERVER_CPU.search(await self.call("GET", "/metrics"))[1])


def launch(who, kube, folder):
    settings = folder / "settings.json"
    settings.write_text(
        json.dumps({"namespace": kube.namespace, "results": {"url": "gs://results"}})
    )
    ports = (f"--health-port={free_port()}", f"--metrics-port={free_port()}")
    arguments = {
        "minimal": ["benchmarks.minimal_operator"],
        "feedrate": ["feedrate_operator", "--host=127.0.0.1", *ports],
    }[who]
    env = kube.env | {"FEEDRATE_SETTINGS": str(settings), "NAMESPACE": kube.namespace}
    log = folder / f"{who}.log"
    return serving(sys.executable, "-m", *arguments, env=env, log=log, ready=lambda: True)


@contextlib.asynccontextmanager
async def converged(who, runs, namespace, folder):
    """Yields its seconds and its peak MiB, with the operator still running."""
    await asyncio.gather(*(namespace.apply(f"run-{number}") for number in range(runs)))
    async with namespace.additions("ConfigMap" if who == "feedrate" else "Job") as next_name:
        before, began = await namespace.server_cpu(), time.monotonic()
        with launch(who, namespace.kube, folder) as process:
            for _ in range(runs):
                await next_name()
            seconds = time.monotonic() - began
            cpu = sum(psutil.Process(process.pid).cpu_times()[:2])
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
            print(
                f"{who:8} {runs:5} runs: {seconds:5.1f} s, {peak:4.0f} MiB; CPU: {cpu:.1f} s, "
                f"and {await namespace.server_cpu() - before:.1f} s in the API server"
            )
            yield seconds, peak


async def latencies(namespace):
    """From apply to Job, and from the end of that Job's pod to the next Job."""
    first, following = [], []
    async with namespace.additions("Job") as next_job:
        for number in range(SAMPLES):
            began = time.monotonic()
            await namespace.apply(f"late-{number}")
            name = await next_job()
            first.append(time.monotonic() - began)

            job = json.loads(await namespace.call("GET", f"{namespace.path('Job')}/{name}"))
            pod = children.pod_of(job, 0)
            await namespace.call("POST", namespace.path("Pod"), pod)
            children.end(pod, datetime.now(UTC), message=children.says())
            path = f"{namespace.path('Pod')}/{pod['metadata']['name']}/status"
            await asyncio.sleep(0.05)
            began = time.monotonic()
            await namespace.call("PATCH", path, {"status": pod["status"]})
            await next_job()
            following.append(time.monotonic() - began)
            await asyncio.sleep(0.05)
    for label, times in (("apply to Job", first), ("one Job's end to the next", following)):
        median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{label}: median {median * 1000:.0f} ms, 95th percentile {p95 * 1000:.0f} ms")


async def idle(namespace):
    await asyncio.sleep(2)
    before = await namespace.writes()
    assert before, "the API server's metrics were not understood"
    await asyncio.sleep(RESYNC_SECONDS + 5)
    print(f"writes in {RESYNC_SECONDS + 5} idle seconds: {await namespace.writes() - before}")


async def measure(kube, folder, runs):
    config = yaml.safe_load(kube.kubeconfig.read_text())
    cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
    trust = ssl.create_default_context(cafile=cluster["certificate-authority"])
    async with aiohttp.ClientSession(
        cluster["server"],
        connector=aiohttp.TCPConnector(ssl=trust, limit=8),
        headers={"Authorization": f"Bearer {token}"},
        raise_for_status=True,
    ) as session:
        found = {}
        for count in (runs // 10, runs):
            for who in ("minimal", "feedrate"):
                namespace = Namespace(session, kube.new_namespace())
                async with converged(who, count, namespace, folder) as found[who, count]:
                    if (who, count) == ("feedrate", runs):
                        await latencies(namespace)
                        await idle(namespace)
    (seconds, peak), (their_seconds, their_peak) = found["feedrate", runs], found["minimal", runs]
    print(f"ours over theirs: time {seconds / their_seconds:.2f}, memory {peak / their_peak:.2f}")
    print(f"ten times the runs take {seconds / found['feedrate', runs // 10][0]:.1f} times as long")


def main():
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as name, api_server(Path(name)) as kube:
        kube.install_crd()
        asyncio.run(measure(kube, Path(name), runs))


if __name__ == "__main__":
    main()
