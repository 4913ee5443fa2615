"""The room, on planted mounts with caches and with limits that only the job's own reads meet."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.readers import succeed

pytestmark = pytest.mark.exclusive

KIB, MIB = 2**10, 2**20


def sparse(storage, sizes):
    for number, size in enumerate(sizes):
        with (storage.backing / "own" / f"{number:04}.bin").open("wb") as file:
            file.truncate(size)


def report_of(folder, spec=(), **fields):
    job = {"dataset": "own", "batchSize": 1, "computeSeconds": 0.1, "workers": 2} | fields
    job = {name: value for name, value in job.items() if value is not None}
    report = succeed(
        folder, **{"workload": {"dataLoader": job}, "diagnosis": "Probe"} | dict(spec)
    ).report
    print(report["answer"])
    return report


def point_of(folder, **fields):
    (point,) = report_of(folder, **fields)["points"]
    assert point["verdict"] == "valid"
    return point


def findings(point):
    return [finding["code"] for finding in point["diagnosis"]["findings"]]


@pytest.mark.parametrize(("rate", "cache_mib", "room"), [(5, 0, 1), (5, 200, 1), (10.5, 200, 3)])
def test_a_part_of_a_dataset_gives_the_room_of_the_whole(tmp_path, storage, rate, cache_mib, room):
    """Its first names are of small files, and the server may keep what was read."""
    sparse(storage, [64 * KIB] * 500 + [480 * KIB] * 1000)
    storage.plant(read_mib_per_second=rate, link_mib_per_second=50, cache_mib=cache_mib)
    point = point_of(tmp_path, files=300, maxBatches=100)
    diagnosis = point["diagnosis"]
    assert diagnosis["demandMibPerSecond"] == pytest.approx(10 / 3, rel=0.05)
    assert diagnosis["ceilingMibPerSecond"]["mean"] == pytest.approx(rate, rel=0.05)
    assert (diagnosis["acceleratorsFed"], diagnosis["ceilingOnFirstReads"]) == (room, True)
    assert findings(point) == ["ServerCache"] * bool(cache_mib)


# The kernel looks up one name at a time in a folder of this mount, so more readers get no more.
@pytest.mark.parametrize(
    ("slow", "told"),
    [("open_seconds", ("Latency", ["ServerCache"])), ("lookup_seconds", ("RequestRate", []))],
)
def test_files_are_as_slow_to_open_as_the_rest_of_the_dataset(tmp_path, storage, slow, told):
    """One worker has a file every 0.2 s, in every epoch, where the accelerator wants two.

    The server remembers opens but not lookups, and the kernel makes one lookup at a time.
    """
    sparse(storage, [64 * KIB] * 3000)
    storage.plant(read_mib_per_second=30, cached_files=500, **{slow: 0.2})
    point = point_of(tmp_path, files=30, epochs=2, workers=1)
    rates = [
        each["total"]["samplesPerSecond"]["mean"] for each in point["phases"]["read"]["epochs"]
    ]
    assert rates == [pytest.approx(4.9, abs=0.3)] * 2
    assert (point["diagnosis"]["cause"], findings(point)) == told


@pytest.mark.parametrize(("reads", "room"), [(130, 1), (320, 3)])
def test_small_random_reads_get_what_the_limit_on_requests_allows(tmp_path, storage, reads, room):
    sparse(storage, [256 * MIB] * 4)
    storage.plant(reads_per_second=reads)
    point = point_of(tmp_path, sample="tokens", mapped=False, batchSize=10, maxBatches=60)
    assert list(point["diagnosis"]["limits"]) == ["RequestRate"]
    assert point["diagnosis"]["acceleratorsFed"] == room


def test_a_column_costs_the_blocks_that_it_lies_in(tmp_path, storage):
    """Each row group, of 690 KiB, is a step. So an accelerator takes 6 MiB/s at its target."""
    table = pa.table({f"c{n}": [os.urandom(512) for _ in range(64 * 40)] for n in range(20)})
    pq.write_table(table, first := storage.backing / "own/0.parquet", 64, use_dictionary=False)
    for number in range(1, 60):
        first.with_stem(str(number)).hardlink_to(first)
    storage.plant(read_mib_per_second=20, block_kib=1024)
    point = point_of(tmp_path, sample="parquet", columns=["c3"], batchSize=64, maxBatches=230)
    assert point["diagnosis"]["acceleratorsFed"] == 3


@pytest.mark.parametrize(("limit", "most"), [("read_mib_per_second", 3), ("reads_per_second", 40)])
@pytest.mark.parametrize(("statistics", "width"), [(False, 512), (True, 512), (True, 16)])
def test_a_few_steps_bear_only_their_part_of_a_parquet_footer(
    tmp_path, storage, statistics, width, limit, most
):
    """Each of a file's 400 row groups is a step, and the trial takes an eighth of them.

    Statistics make the footer large. A narrow column brings several times its bytes, in pages.
    """
    widths = {f"c{n}": 512 for n in range(20)} | {"c3": width}
    group = pa.table({name: [os.urandom(each) for _ in range(64)] for name, each in widths.items()})
    options = {"use_dictionary": False, "write_statistics": statistics}
    first = storage.backing / "own/0.parquet"
    pq.write_table(pa.concat_tables([group] * 400), first, 64, **options)
    first.with_stem("1").hardlink_to(first)
    with pq.ParquetFile(storage.path / "own/0.parquet") as plain:
        for number in range(400):
            plain.read_row_group(number, ["c3"], use_threads=False)
    served = storage.counts()  # for 40 s of steps
    demand = {"read_mib_per_second": served["read_bytes"] / MIB / 40}
    demand["reads_per_second"] = served["reads"] / 40
    storage.plant(**{limit: most})
    job = {"sample": "parquet", "columns": ["c3"], "batchSize": 64, "maxBatches": 100}
    diagnosis = point_of(tmp_path, **job)["diagnosis"]
    assert diagnosis["demandMibPerSecond"] == pytest.approx(demand["read_mib_per_second"], rel=0.1)
    assert min(diagnosis["limits"].values()) == pytest.approx(most / demand[limit] / 0.9, rel=0.1)


@pytest.mark.parametrize(("background", "busy"), [(True, 50), (False, 33)])
def test_a_save_that_was_never_due_counts(tmp_path, storage, background, busy):
    sparse(storage, [64 * KIB] * 100)
    storage.plant(read_mib_per_second=20, write_mib_per_second=2)
    saving = {"size": "16Mi", "everySteps": 40, "background": background}
    point = point_of(tmp_path, maxBatches=35, checkpoint=saving)
    assert point["utilisation"]["longRun"] == pytest.approx(busy, abs=2)
    assert point["diagnosis"]["writeMibPerSecond"] == pytest.approx(2, rel=0.05)
    assert (point["diagnosis"]["cause"], point["diagnosis"]["acceleratorsFed"]) == (
        "Checkpoints",
        0,
    )


@pytest.mark.parametrize(("shared", "room"), [(False, 5), (True, 2)])
def test_saves_that_share_the_limit_of_the_reads_leave_less_room(tmp_path, storage, shared, room):
    """An accelerator reads 2.5 MiB/s, and writes as much."""
    sparse(storage, [256 * KIB] * 1500)
    storage.plant(read_mib_per_second=12.5, write_mib_per_second=12.5, writes_share_reads=shared)
    saving = {"size": "5Mi", "everySteps": 20, "background": True}
    diagnosis = point_of(tmp_path, maxBatches=70, workers=4, checkpoint=saving)["diagnosis"]
    assert diagnosis["acceleratorsFed"] == room


def test_pods_that_share_a_page_cache_are_not_added_up(tmp_path, storage):
    sparse(storage, [512 * KIB] * 200)
    storage.plant(read_mib_per_second=6)
    (point,) = report_of(tmp_path, {"pods": 2, "shares": "Same"}, maxBatches=50)["points"]
    assert "PageCache" in [reason["code"] for reason in point["reasons"]]
    assert point["verdict"] == "invalid" or point["total"]["mibPerSecond"]["mean"] <= 6 * 1.15
    assert point["diagnosis"]["ceilingMibPerSecond"]["mean"] == pytest.approx(6, rel=0.1)


def test_a_search_over_files_finds_how_much_the_cache_holds(tmp_path, storage):
    storage.plant(read_mib_per_second=4, link_mib_per_second=60, cache_mib=40)
    search = {"over": "files", "min": 80, "max": 320, "confirmations": 1}
    spec = {"search": search, "diagnosis": "None"}
    report = report_of(
        tmp_path, spec, dataset=None, fileSize="256Ki", batchSize=2, computeSeconds=0.05
    )
    (found,) = (point for point in report["points"] if point["standing"] == "best")
    assert 130 <= found["parameters"]["workload.dataLoader.files"] <= 230
    assert report["answer"].startswith("The storage keeps the job fed from")
