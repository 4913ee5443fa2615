"""A cluster that runs an earlier release is upgraded to this checkout, in the middle of a sweep."""

import json
import sys

import pytest

from tests.support.command import feedrate
from tests.support.images import Images
from tests.support.manifests import dlio, manifest, spec
from tests.support.paths import CHART
from tests.support.processes import run
from tests.support.release import COMMITS, importing_from, unpack_release

# It replaces the definition, which the whole cluster shares.
pytestmark = pytest.mark.exclusive


@pytest.fixture(params=COMMITS)
def version(request):
    return request.param


@pytest.fixture
def release(tmp_path, version):
    return unpack_release(tmp_path, version)


@pytest.fixture
def on_the_release(installed, release, tmp_path):
    """Its chart, with its own definition and images, in place of the checkout's."""
    cluster = installed.cluster
    images = Images(cluster.images.repository, tmp_path / "context", cluster.built_in, release)
    images.get("dlio")
    cluster.images.get("dlio")
    values = json.loads(installed.helm("get", "values", "feedrate", "--output=json"))
    values |= {"image": values["image"] | {"tag": images.tag}, "crd": {"install": True}}
    installed.helm("uninstall", "feedrate", "--wait")
    installed.kubectl("delete", "crd", "benchmarkruns.feedrate.dev")
    try:
        installed.helm("install", "feedrate", release / "charts/feedrate", "--wait", values=values)
        yield installed
    finally:
        installed.kubectl("delete", "crd", "benchmarkruns.feedrate.dev", "--ignore-not-found")
        cluster.kube.install_crd()
        images.take_off_the_nodes()


def old_manifest(name, **fields):
    """Release 0.1.0 had no probes, and refuses the field that turns them off."""
    return manifest(name) | {"spec": {k: v for k, v in spec(**fields).items() if k != "diagnosis"}}


def test_runs_outlive_the_upgrade_and_the_old_command_still_follows_one(
    on_the_release, release, version
):
    installed = on_the_release
    fields = {
        "storage": installed.new_claim(f"data-{version[2]}").storage,
        "workload": dlio(computeSeconds=0.3),
    }
    installed.apply(old_manifest("finished", **fields))
    assert installed.wait("finished")["phase"] == "Complete"
    before = json.loads(installed.results("finished")["report.json"])
    installed.apply(old_manifest("midway", sweep={"pods": [1, 2]}, repeats=2, **fields))
    installed.until(lambda: installed.list("pods", "feedrate.dev/step=trial-2"))

    tag = f"image.tag={installed.cluster.images.tag}"
    installed.helm(
        "upgrade", "feedrate", CHART, "--reset-then-reuse-values", "--wait", "--set", tag
    )

    assert "completionTime" not in installed.status("midway")
    assert installed.wait("midway", seconds=600)["phase"] == "Complete"

    def report(name):
        done = feedrate("report", name, "--format=json", env=installed.env | installed.gcs.env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert report("finished")["points"][0]["total"] == before["points"][0]["total"]
    midway = report("midway")["points"]
    assert [(point["pods"], len(point["trials"])) for point in midway] == [(1, 2), (2, 2)]
    assert any(point["diagnosis"] for point in midway)

    old = importing_from(release)
    assert run(sys.executable, "-m", "feedrate", "--version", env=old).split()[-1] == version
    text = json.dumps(old_manifest("followed", **fields))
    done = feedrate("run", "-", "--format=json", stdin=text, env=installed.env | old)
    assert done.returncode == 0, done.stderr
    assert "Trial 1" in done.stderr
    assert json.loads(done.stdout)["points"][0]["total"]["mibPerSecond"]["mean"] > 0
