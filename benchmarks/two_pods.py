"""A small run on the test cluster, from `apply` to its end, beside release 0.1.0's.

make cluster-up && python -m benchmarks.two_pods

Two pods read for 5 s, with no probes. Each side has its own chart and images, in a namespace of
its own, and each run generates its dataset on a new claim.
"""

import contextlib
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tests.support import servers
from tests.support.cluster import attach
from tests.support.images import Images
from tests.support.installation import Installation
from tests.support.manifests import dlio, spec
from tests.support.release import as_the_release_knew_it, unpack_release

ROUNDS = 3
SETTLE_SECONDS = 5


def seconds_of_a_run(installed, name, adapt):
    # Each side's own definition: the newer gives defaults to fields that the release refuses.
    installed.cluster.kube.install_crd(installed.cluster.images.checkout / "charts/feedrate")
    time.sleep(SETTLE_SECONDS)
    workload = dlio(files=50, computeSeconds=0.1)
    fields = adapt(spec(workload=workload, pods=2, storage=installed.new_claim(name).storage))
    began = time.monotonic()
    installed.start(name, fields)
    status = installed.wait(name)
    assert status["phase"] == "Complete", status
    return time.monotonic() - began


def main():
    with tempfile.TemporaryDirectory() as top, contextlib.ExitStack() as stack:
        folder = Path(top)
        now, release = attach(folder), unpack_release(folder)
        now.kube.install_crd()
        gcs = stack.enter_context(servers.gcs_server(folder, now.host))
        images = Images(now.images.repository, folder / "before", now.built_in, release)
        sides = {}
        for name, cluster, adapt in (
            ("0.1.0", replace(now, images=images), as_the_release_knew_it),
            ("now", now, dict),
        ):
            cluster.images.get("dlio")
            kube = cluster.kube.new_namespace()
            installed = Installation(kube.kubeconfig, kube.namespace, cluster=cluster, gcs=gcs)
            stack.callback(installed.remove)
            installed.install()
            sides[name] = installed, adapt, []
        for number in range(ROUNDS):
            for name, (installed, adapt, times) in sides.items():
                times.append(seconds_of_a_run(installed, f"run-{number}", adapt))
                print(f"{name:5}: {times[-1]:.1f} s", flush=True)
    before, after = (statistics.median(times) for *_, times in sides.values())
    print(f"medians: {before:.1f} s, and now {after:.1f} s; ratio {after / before:.2f}")


if __name__ == "__main__":
    main()
