"""A user's loader in real pods, from images that hold nothing of Feedrate's."""

import json
import os
import shutil

import pytest

from tests.support.paths import RIG, ROOT
from tests.support.processes import run

FILE_BYTES = 1 << 20
# Settings that would break the runner's own Python, if it heeded them.
TRAINER = """
FROM localhost/python
COPY factories.py /app/team/data.py
COPY ways.py /app/team/ways.py
WORKDIR /app
ENV PYTHONHOME=/usr PYTHONPATH=/app/nowhere LD_LIBRARY_PATH=/app/nowhere
"""
NO_PYTHON = """
FROM scratch
COPY factories.py /
"""


def pushed(cluster, folder, name, recipe):
    cluster.require_built_in()
    for module in ("factories.py", "ways.py"):
        shutil.copy(ROOT / "tests/support" / module, folder)
    (folder / "Dockerfile").write_text(recipe)
    image = f"{cluster.images.repository}/team/{name}:{cluster.images.tag}"
    run(RIG / "buildah", "build", "--pull-never", "--tag", image, folder)
    run(RIG / "buildah", "push", "--tls-verify=false", "--compression-level=0", image)
    run(RIG / "buildah", "rmi", image)
    return image


@pytest.fixture(scope="module")
def job(installed, cluster, tmp_path_factory):
    """Runs a loader of tests/support/factories.py on 24 files, and gives the run's status."""
    trainer = pushed(cluster, tmp_path_factory.mktemp("image"), "trainer", TRAINER)
    allowed = [f"{cluster.images.repository}/team/*"]
    installed.upgrade({"allowFactories": True, "allowedImages": allowed})
    claim = installed.new_claim()
    (claim.path / "own").mkdir()
    for number in range(24):
        (claim.path / "own" / f"{number:02}.bin").write_bytes(os.urandom(FILE_BYTES))

    def run_to_its_end(function, fields=(), image=trainer, **spec):
        loader = {"factory": f"team.data:{function}", "dataset": "own", "batchSize": 1}
        loader |= {"workers": 1, "computeSeconds": 0.05, **dict(fields)}
        spec |= {"workload": {"dataLoader": loader}, "storage": claim.storage}
        installed.start(function, spec | {"pod": {"image": image}})
        return installed.wait(function, 900)

    return run_to_its_end


def test_four_ranks_in_two_pods_train_in_step_and_save(installed, job):
    fields = {"accelerators": 2, "checkpoint": {"size": "1Mi", "everySteps": 4}}
    status = job("files", fields, pods=2, topology="Mpi")
    assert status["phase"] == "Complete", installed.describe()
    tree = installed.results("files")
    pods = [json.loads(content) for path, content in tree.items() if path.endswith("/pod.json")]
    assert len(pods) == 2
    for pod in pods:
        reads = [phase for phase in pod["phases"] if phase["name"] == "read"]
        assert sum(read["samples"] for read in reads) == 12
        assert sum(read["bytes"] for read in reads) == pytest.approx(12 * FILE_BYTES, rel=0.02)
        probes = json.loads(tree[f"trials/1/attempts/1/pods/{pod['index']}/probes.json"])["probes"]
        assert "read" in {probe["name"] for probe in probes}
    assert all(pod["saveSeconds"] > 0 for pod in json.loads(tree["report.json"])["pods"])


@pytest.mark.exclusive
def test_the_slow_line_is_found_with_no_privileges(installed, job):
    options = {"seconds": 0.02, "share": 0.7, "batches": 600}
    fields = {"factory": "team.ways:slow_line", "factoryOptions": options, "computeSeconds": 0.005}
    assert job("slow-line", fields)["phase"] == "Complete", installed.describe()
    (point,) = json.loads(installed.results("slow-line")["report.json"])["points"]
    line = point["loaderTime"]["lines"][0]
    assert (line["file"], line["percent"]) == ("team/ways.py", pytest.approx(70, abs=10))
    assert line["source"].endswith("# the slow line")
    assert point["access"]["bytesPerSample"] == FILE_BYTES
    assert point["diagnosis"]["cause"] == "Loader"
    assert "SlowLine" in [finding["code"] for finding in point["diagnosis"]["findings"]]


def test_the_users_own_line_reaches_the_status(job):
    status = job("raising")
    assert status["phase"] == "Failed"
    assert "KeyError: 'label'" in status["message"]
    assert 'File "team/data.py"' in status["message"]


def test_the_runner_needs_nothing_of_the_image_not_even_a_c_library(cluster, job, tmp_path):
    status = job("empty", image=pushed(cluster, tmp_path, "no-python", NO_PYTHON))
    assert "There is no program python or python3" in status["message"]
