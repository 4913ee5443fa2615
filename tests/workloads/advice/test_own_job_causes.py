"""dataLoader's accelerators on the planted file system: the figure, the cause and the fix."""

import os
import sys

import pytest

from tests.support.formats import image_folder, parquet_folder, tar_shards
from tests.support.paths import ROOT
from tests.support.readers import succeed
from tests.support.storage import limited_storage

pytestmark = pytest.mark.exclusive


@pytest.fixture
def storage(tmp_path):
    with limited_storage(tmp_path) as storage:
        (tmp_path / "data").symlink_to(storage.path)
        (storage.backing / "own").mkdir()
        yield storage


def plain_files(storage, count=64):
    """A step of 0.05 s for each asks for 10 MiB/s."""
    for number in range(count):
        (storage.backing / "own" / f"{number:03}.bin").write_bytes(os.urandom(512 << 10))


def report(folder, spec=(), **fields):
    job = {"dataset": "own", "batchSize": 1, "computeSeconds": 0.05, "workers": 1} | fields
    options = ["--python", sys.executable] if "factory" in job else []
    spec = {"workload": {"dataLoader": job}, "diagnosis": "Probe"} | dict(spec)
    ended = succeed(folder, *options, env={"PYTHONPATH": str(ROOT)}, **spec)
    print(ended.report["answer"], *(pod.notes for pod in ended.pods))
    return ended.report


def point(folder, spec=(), **fields):
    return report(folder, spec, **fields)["points"][0]


def test_a_healthy_storage_feeds_them_and_saves_in_the_background_for_nothing(tmp_path, storage):
    plain_files(storage, 128)
    storage.plant(write_mib_per_second=10)
    found = point(tmp_path, checkpoint={"size": "8Mi", "everySteps": 40, "background": True})
    assert (found["diagnosis"]["cause"], found["verdict"]) == ("None", "valid")
    assert found["diagnosis"]["demandMibPerSecond"] == pytest.approx(10, rel=0.05)
    assert found["utilisation"]["overall"] > 90
    figures = {name: figure["mean"] for name, figure in found["perPod"].items()}
    assert figures["saveSeconds"] == pytest.approx(0.8, rel=0.2)
    assert figures["checkpointLostPercent"] < 2
    assert figures["lateCheckpointPercent"] == 0


def test_shards_that_are_short_of_bandwidth(tmp_path, storage):
    tar_shards(storage.backing / "own", shards=16, each=100)
    storage.plant(read_mib_per_second=2)
    found = point(tmp_path, sample="webDataset", batchSize=16, workers=2, maxBatches=60)
    diagnosis = found["diagnosis"]
    assert diagnosis["cause"] == "Bandwidth"
    assert diagnosis["loaderMibPerSecond"] > diagnosis["demandMibPerSecond"]
    expected = 100 * 2 / diagnosis["demandMibPerSecond"]
    assert found["utilisation"]["mean"] == pytest.approx(expected, rel=0.1)


def test_images_that_are_slow_to_open_are_fed_by_the_workers_that_are_advised(tmp_path, storage):
    image_folder(storage.backing / "own", classes=4, each=100, kinds=[("RGB", "jpg")])
    storage.plant(open_seconds=0.05)
    points = report(tmp_path, {"diagnosis": "Confirm"}, sample="image", batchSize=2)["points"]
    diagnosis = points[0]["diagnosis"]
    assert points[0]["utilisation"]["mean"] == pytest.approx(47, abs=5)
    assert diagnosis["cause"] == "Latency"
    assert list(diagnosis["advice"]["set"]) == ["workload.dataLoader.workers"]
    assert diagnosis["advice"]["confirmedAuPercent"] > 90


def test_parquet_in_streams_that_are_slow(tmp_path, storage):
    parquet_folder(storage.backing / "own", files=8, groups=8, rows=100, width=400)
    storage.plant(stream_mib_per_second=3)
    diagnosis = point(tmp_path, sample="parquet", batchSize=100)["diagnosis"]
    assert diagnosis["cause"] == "Latency"
    assert diagnosis["loaderMibPerSecond"] > diagnosis["demandMibPerSecond"]


def test_a_factory_that_is_slow_by_itself(tmp_path, storage):
    plain_files(storage, 320)  # the rate is from samples: ten seconds' are 4% off, and these 2%
    slow = {"factory": "tests.support.factories:files", "factoryOptions": {"waits": [0.1]}}
    diagnosis = point(tmp_path, workers=0, **slow)["diagnosis"]
    assert diagnosis["cause"] == "Loader"
    assert diagnosis["loaderMibPerSecond"] == pytest.approx(5, rel=0.1)


def test_a_factory_that_heeds_no_path_is_not_blamed_for_slow_opens(tmp_path, storage):
    plain_files(storage)
    storage.plant(open_seconds=0.1)
    options = {"place": str(storage.path / "own")}
    fields = {"factory": "tests.support.factories:elsewhere", "factoryOptions": options}
    diagnosis = point(tmp_path, workers=0, **fields)["diagnosis"]
    assert diagnosis["cause"] == "Latency"


@pytest.mark.parametrize(
    ("weakness", "saving", "lost", "says"),
    [
        ({"write_mib_per_second": 8}, {}, 50, "heckpoints at"),
        ({"write_mib_per_second": 4}, {"background": True}, 43, "had not ended when the next"),
        (
            {"read_mib_per_second": 12, "writes_share_reads": True},
            {"background": True},
            29,
            "slower meanwhile",
        ),
    ],
    ids=["blocking", "late", "slowing the reads"],
)
def test_what_checkpoints_cost(tmp_path, storage, weakness, saving, lost, says):
    plain_files(storage, 110)
    storage.plant(**weakness)
    found = point(tmp_path, workers=2, checkpoint={"size": "8Mi", "everySteps": 20} | saving)
    assert found["perPod"]["checkpointLostPercent"]["mean"] == pytest.approx(lost, abs=8)
    assert found["utilisation"]["overall"] == pytest.approx(100 - lost, abs=8)
    assert found["diagnosis"]["cause"] == "Checkpoints"
    assert says in found["diagnosis"]["evidence"]


def test_a_search_finds_the_accelerators_that_the_bandwidth_feeds(tmp_path, storage):
    storage.plant(read_mib_per_second=25)
    search = {"search": {"over": "accelerators", "max": 4, "confirmations": 1}, "diagnosis": "None"}
    found = report(tmp_path, search, dataset=None, files=60, fileSize="512Ki", workers=2)
    fed = [each["accelerators"] for each in found["points"] if each["utilisation"]["met"]]
    assert max(fed) == 2
