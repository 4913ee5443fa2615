"""A job that maps a bucket's own files, which its pod may only read."""

import json
import os

import pytest

from tests.support.gcsfuse_driver import gcsfuse_driver
from tests.support.manifests import spec

JOB = {"dataset": "train", "sample": "tokens", "batchSize": 1, "workers": 1}
JOB |= {"computeSeconds": 0.1, "maxBatches": 60}


@pytest.fixture(scope="module")
def bucket(installed):
    """So large that few samples fall in what another has brought."""
    bucket = installed.gcs.client.bucket(installed.gcs.new_bucket())
    for shard in range(16):
        bucket.blob(f"train/{shard}.bin").upload_from_string(os.urandom(32 << 20))
    return bucket.name


@pytest.mark.parametrize(("kib", "ids"), [(128, {}), (256, {}), (512, {"runAsUser": 1234})])
def test_it_is_known_what_each_fault_brings(installed, bucket, tmp_path, kib, ids):
    mount = {"bucket": bucket, "mountOptions": ["implicit-dirs", f"read_ahead_kb={kib}"]}
    fields = {"pod": {"securityContext": ids}, "fleet": {"accelerators": 64}, "diagnosis": "Probe"}
    name = f"ahead-{kib}"
    with gcsfuse_driver(installed, tmp_path):
        installed.start(
            name, spec(workload={"dataLoader": JOB}, storage={"gcsFuse": mount}, **fields)
        )
        assert installed.wait(name)["phase"] == "Complete", installed.describe()
        (point,) = json.loads(installed.results(name)["report.json"])["points"]
    print(point["access"], point["forecast"], sep="\n")
    assert point["access"]["fetchedBytesPerSample"] == pytest.approx(kib << 10, rel=0.15)
    samples_per_second = 64 / JOB["computeSeconds"]
    needs = point["forecast"]["needs"]["mibPerSecond"]
    assert point["forecast"]["auPercent"]
    assert needs == pytest.approx(samples_per_second * kib / 1024, rel=0.15)
