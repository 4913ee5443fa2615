"""Each habit of a real PyTorch loader, on the planted mount: its finding, and then its fix."""

import io
import os
import tarfile

import pytest

from feedrate_runner.launch import engines
from tests.support.formats import parquet_folder
from tests.support.paths import ROOT
from tests.support.readers import succeed

pytestmark = pytest.mark.exclusive

KIB, MIB = 2**10, 2**20
MAPPED = {"mapped": True}


def sparse(storage, count, size):
    for number in range(count):
        with (storage.backing / "own" / f"{number:04}.bin").open("wb") as file:
            file.truncate(size)


def shards(storage, count, samples):
    for number in range(count):
        with tarfile.open(storage.backing / "own" / f"{number}.tar", "w") as shard:
            for sample in range(samples):
                (member := tarfile.TarInfo(f"{number}-{sample}.bin")).size = 64 * KIB
                shard.addfile(member, io.BytesIO(os.urandom(member.size)))


def point(folder, factory=None, options=None, fleet=None, **fields):
    job = {"dataset": "own", "batchSize": 16, "computeSeconds": 0.1, "workers": 2, "maxBatches": 60}
    if factory:
        job |= {"factory": f"tests.support.habits:{factory}", "factoryOptions": options or {}}
    python = ["--python", engines.ensure("data-loader").python] if factory else []
    spec = {"workload": {"dataLoader": job | fields}, "diagnosis": "Probe", "fleet": fleet}
    report = succeed(folder, *python, env={"PYTHONPATH": str(ROOT)}, **spec).report
    print(report["answer"])
    return report["points"][0]


def told(point):
    diagnosis = point["diagnosis"]
    return diagnosis["cause"], [finding["code"] for finding in diagnosis["findings"]]


@pytest.mark.parametrize(
    ("weakness", "habit", "fix", "cause", "finding"),
    [
        (
            {"read_seconds": 0.025},
            {},
            {"shuffle": False, "together": True},
            "Latency",
            "SmallRandomReads",
        ),
        ({"open_seconds": 0.025}, {"reopen": True}, {}, "Latency", "Reopening"),
        (
            {"read_mib_per_second": 10},
            {"mapped": True},
            {"mapped": True, "shuffle": False},
            "Bandwidth",
            "ReadAmplification",
        ),
        ({}, {"seconds": 0.02}, {}, "Loader", "SlowLine"),
    ],
)
def test_a_habit_and_its_fix(tmp_path, storage, weakness, habit, fix, cause, finding):
    sparse(storage, 4, 128 * MIB)
    storage.plant(**{"read_mib_per_second": 40} | weakness)
    assert told(point(tmp_path, "records", habit)) == (cause, [finding])
    assert told(point(tmp_path, "records", fix)) == ("None", [])


@pytest.mark.parametrize("job", [{"sample": "tokens"}, {"factory": "records", "options": MAPPED}])
@pytest.mark.parametrize(("mib", "enough"), [(512, True), (64, False), (8, False)])
def test_a_fleet_is_sized_only_on_data_that_mappings_do_not_cover(
    tmp_path, storage, job, mib, enough
):
    """Each fault reads 128 KiB. On little data, most samples then find theirs in memory."""
    sparse(storage, 4, mib * MIB)
    storage.plant(read_mib_per_second=40)
    forecast = point(tmp_path, **job, fleet={"accelerators": 64})["forecast"]
    print(forecast["needs"], forecast["storageTimes"], forecast["unproven"][0])
    if enough:
        true_need = 64 * 160 * 128 * KIB / MIB
        assert forecast["storageTimes"] == pytest.approx(0.9 * true_need / 40, rel=0.15)
    else:
        assert (forecast["storageTimes"], forecast["needs"]) == (None, None)
        assert "where later samples found them" in forecast["unproven"][0]


def test_mappings_that_are_read_in_order_may_cover_their_data(tmp_path, storage):
    sparse(storage, 4, 8 * MIB)
    storage.plant(read_mib_per_second=40)
    job = {"batchSize": 32, "workers": 1, "maxBatches": None, "fleet": {"accelerators": 64}}
    found = point(tmp_path, "records", MAPPED | {"shuffle": False}, **job)
    assert found["access"]["fetchedPercent"] == pytest.approx(100, abs=1)
    true_need = 64 * 320 * 8 * KIB / MIB
    assert found["forecast"]["storageTimes"] == pytest.approx(0.9 * true_need / 40, rel=0.15)


def test_workers_that_each_read_everything(tmp_path, storage):
    sparse(storage, 400, 64 * KIB)
    storage.plant(read_mib_per_second=8)
    found = point(tmp_path, "stream", {"split": False}, workers=3, maxBatches=None)
    assert "RepeatedReads" in told(found)[1]
    assert found["access"]["passes"] == pytest.approx(3)
    assert found["diagnosis"]["ceilingMibPerSecond"]["mean"] == pytest.approx(8, rel=0.05)


def test_workers_that_have_no_shard(tmp_path, storage):
    shards(storage, 2, 480)
    storage.plant(read_mib_per_second=40, stream_mib_per_second=3)
    found = point(tmp_path, "buffered", {"buffer": 1}, workers=4)
    assert told(found) == ("Latency", ["IdleWorkers"])
    message = "2 of 4 workers had no shard. Split the data into at least 4."
    assert found["diagnosis"]["findings"][0]["message"] == message


def test_a_buffer_that_fills_is_a_slow_start_and_no_fall(tmp_path, storage):
    shards(storage, 4, 240)
    storage.plant(read_mib_per_second=12)
    found = point(tmp_path, "buffered", {"buffer": 400})
    assert (told(found), found["decay"]) == (("StartUp", ["SlowStart"]), None)
    assert found["startUp"]["firstBatchSeconds"] == pytest.approx(800 * 64 / 1024 / 12, rel=0.2)


@pytest.mark.parametrize(
    ("buffer", "weakness", "cause", "room"),
    [
        (1, {"read_mib_per_second": 35}, "None", 3),
        (500, {"read_mib_per_second": 35}, "StartUp", 3),
        (1000, {"read_mib_per_second": 35}, "StartUp", 3),
        (1000, {"read_mib_per_second": 7}, "Bandwidth", 0),
        (500, {"read_mib_per_second": 35, "stream_mib_per_second": 3}, "Latency", 3),
    ],
)
def test_what_is_left_in_a_shuffle_buffer_is_no_demand(
    tmp_path, storage, buffer, weakness, cause, room
):
    """The steps take 1,280 samples, and each of two workers holds `buffer` more."""
    shards(storage, 16, 480)
    storage.plant(**weakness)
    diagnosis = point(tmp_path, "buffered", {"buffer": buffer}, maxBatches=80)["diagnosis"]
    each = (storage.backing / "own/0.tar").stat().st_size / 480
    assert diagnosis["demandMibPerSecond"] == pytest.approx(160 * each / MIB, rel=0.05)
    assert (diagnosis["cause"], diagnosis["acceleratorsFed"]) == (cause, room)


def test_nor_is_it_where_saves_cut_the_epoch_into_phases(tmp_path, storage):
    shards(storage, 16, 480)
    storage.plant(read_mib_per_second=35)
    saving = {"size": "1Mi", "everySteps": 10}
    found = point(tmp_path, "buffered", {"buffer": 200}, maxBatches=80, checkpoint=saving)
    each = (storage.backing / "own/0.tar").stat().st_size / 480
    assert found["demandMibPerSecond"] == pytest.approx(160 * each / MIB, rel=0.05)
    assert (found["verdict"], found["decay"]) == ("valid", None)


def test_an_index_is_left_out_and_what_small_reads_fetch_is_not(tmp_path, storage):
    sparse(storage, 2000, 256 * KIB)
    (storage.backing / "own/index").write_bytes(bytes(40 * MIB))
    with (storage.path / "own/1999.bin").open("rb", 0) as plain:
        plain.read(100)
    each = storage.counts()["read_bytes"]
    found = point(tmp_path, "indexed")
    assert found["demandMibPerSecond"] == pytest.approx(160 * each / MIB, rel=0.1)


def test_a_loader_that_reads_all_as_it_starts_is_given_no_rate(tmp_path, storage):
    shards(storage, 2, 960)
    found = point(tmp_path, "buffered", {"buffer": 960})
    assert any("the demand may be too high" in note for note in found["notes"])
    assert found["demandMibPerSecond"] == pytest.approx(20, rel=0.05)


def test_large_row_groups_are_no_pause_of_the_storage(tmp_path, storage):
    parquet_folder(storage.backing / "own", files=6, groups=1, rows=640, width=6400)
    storage.plant(read_mib_per_second=20)
    found = point(tmp_path, sample="parquet", maxBatches=None)
    assert (told(found)[0], found["stalls"]) == ("Loader", None)
    assert "BurstyLoader" in told(found)[1]


def test_a_loader_that_examines_every_file_starts_slowly(tmp_path, storage):
    sparse(storage, 1000, 16 * KIB)
    storage.plant(lookup_seconds=0.005, name_cache_seconds=600)
    found = point(tmp_path, "examining")
    assert told(found) == ("None", ["SlowStart"])
    assert found["startUp"]["loaderSeconds"] == pytest.approx(5.5, abs=1)


@pytest.mark.parametrize("makes_one", [False, True])
@pytest.mark.parametrize("pods", [1, 2])
def test_a_trainers_loader_has_a_process_group(tmp_path, storage, makes_one, pods):
    sparse(storage, 64, 16 * KIB)
    job = {"factory": "tests.support.habits:trainers", "factoryOptions": {"makes_one": makes_one}}
    job |= {
        "dataset": "own",
        "accelerators": 2,
        "batchSize": 4,
        "computeSeconds": 0.01,
        "workers": 1,
    }
    python, env = engines.ensure("data-loader").python, {"PYTHONPATH": str(ROOT)}
    ended = succeed(tmp_path, "--python", python, env=env, workload={"dataLoader": job}, pods=pods)
    assert sum(read.samples for read in ended.phases("read")) == 64
