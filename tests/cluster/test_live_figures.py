"""A local run's figures as it goes, on a mount whose rate is known. Mounting it takes root."""

import json
import re

import pytest

from tests.support.command import feedrate
from tests.support.manifests import dlio, manifest
from tests.support.storage import limited_storage


@pytest.mark.exclusive
def test_the_figures_as_it_goes_are_those_of_the_storage_and_of_the_report(tmp_path):
    # Each of two pods asks for 2.5 MiB/s and gets 1, so its 24 MiB take 24 s.
    workload = dlio(files=96, sampleSize="256Ki", computeSeconds=0.1, readThreads=1)
    run = json.dumps(manifest(workload=workload, pods=2))
    with limited_storage(tmp_path, read_mib_per_second=2) as storage:
        options = ("--local", f"--data={storage.path}", "--format=json")
        done = feedrate("run", "-", *options, cwd=tmp_path, stdin=run)
    print(done.stderr)
    # A log has a line of figures every 10 s. The first is too early to know the pace.
    first, second, *_ = re.findall(r"now .*", done.stderr)
    assert "at least" in first
    now = re.fullmatch(r"now ([\d.]+) MiB/s, (\d+)% busy, in train 1; about (\d+) s left", second)
    assert float(now[1]) == pytest.approx(2, rel=0.1)
    assert int(now[2]) == pytest.approx(40, rel=0.1)
    # It comes 11 to 15 s in, and goes by steps that ended up to 2 s before.
    assert 24 - 15 <= int(now[3]) <= 24 - 9

    (point,) = json.loads(done.stdout)["points"]
    so_far = re.search(r"So far, ([\d.]+) MiB/s, ([\d.]+)% busy", done.stderr)
    assert float(so_far[1]) == pytest.approx(point["total"]["mibPerSecond"]["mean"], abs=0.01)
    assert float(so_far[2]) == pytest.approx(point["utilisation"]["mean"], abs=0.11)
