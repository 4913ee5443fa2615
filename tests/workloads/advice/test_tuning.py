"""Tune, with real loaders on planted mounts."""

import pytest

from tests.support.readers import succeed
from tests.support.storage import limited_storage

pytestmark = pytest.mark.exclusive


@pytest.mark.parametrize(
    ("weaknesses", "job", "changed"),
    [
        ({"read_mib_per_second": 4, "streams_at_full_rate": 3}, {"workers": 12}, {"workers"}),
        (
            {"write_mib_per_second": 4},
            {"checkpoint": {"size": "12Mi", "everySteps": 15}},
            {"checkpoint.background", "checkpoint.everySteps"},
        ),
        # No queue hides a stall at the first step, so it must be under a tenth of the epoch.
        ({"stall_every_seconds": 4, "stall_seconds": 1.5}, {"files": 240}, {"prefetch"}),
        ({}, {}, set()),
    ],
)
def test_it_ends_fed(tmp_path, weaknesses, job, changed):
    with limited_storage(tmp_path) as storage:
        (tmp_path / "data").symlink_to(storage.path)
        (own := storage.backing / "own").mkdir()
        for number in range(3000):
            with (own / f"{number:04}.bin").open("wb") as file:
                file.truncate(256 * 1024)
        storage.plant(**{"link_mib_per_second": 20} | weaknesses)
        usual = {"dataset": "own", "files": 120, "batchSize": 1, "computeSeconds": 0.1}
        workload = {"dataLoader": usual | {"workers": 2} | job}
        report = succeed(tmp_path, workload=workload, diagnosis="Tune").report
    print(report["answer"])
    base, last = report["points"][0], report["points"][-1]
    assert (base["utilisation"]["fed"], last["utilisation"]["fed"]) == (not changed, True)
    assert {path.removeprefix("workload.dataLoader.") for path in last["parameters"]} == changed
