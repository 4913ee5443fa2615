"""What is seen of a user's loader on a local disk, and what the report makes of it."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from feedrate_runner.watching import library
from feedrate_runner.watching.credit import Credit
from feedrate_runner.watching.ledger import Ledger
from feedrate_runner.workloads.data_loader.in_engine.lengths import Lengths
from tests.support.paths import ROOT
from tests.support.runner import reasons

ENV = {"FEEDRATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
FILES, FILE_BYTES = 24, 512 << 10


@pytest.fixture
def judged(bench, disk):
    (folder := disk / "data" / "own").mkdir(parents=True)
    for number in range(FILES):
        (folder / f"{number:02}.bin").write_bytes(os.urandom(FILE_BYTES))

    def judge(factory, options=(), spec=(), env=(), **fields):
        job = {"factory": f"tests.support.{factory}", "factoryOptions": dict(options)}
        job |= {"dataset": "own", "batchSize": 1, "workers": 2, "computeSeconds": 0.01} | fields
        run = bench(workload={"dataLoader": job}, **dict(spec)).prepare()
        run.step("trial", env=ENV | dict(env))
        return run.judged()

    return judge


def test_only_the_datasets_files_count(judged):
    options = {"way": "whole", "kind": "spawn", "beside": sys.executable}
    point = judged("ways:Loader", options, epochs=2)
    assert point.access.model_dump() == {
        "bytesPerSample": FILE_BYTES,
        "fetchedBytesPerSample": FILE_BYTES,
        "opensPerSample": 1,
        "readsPerSample": 1,
        "medianReadBytes": FILE_BYTES,
        "sequentialPercent": 100,
        "mappedPercent": 0,
        "passes": 1,
        "datasetPercent": 100,
        "fetchedPercent": 100,
    }
    assert point.demand_mib_per_second == pytest.approx(50)


def test_nothing_is_fetched_of_warm_files_and_their_bytes_still_count(judged):
    point = judged("factories:files", spec={"cache": "Warm"})
    assert (point.access.fetched_bytes_per_sample, point.demand_mib_per_second) == (
        0,
        pytest.approx(50),
    )
    assert "PageCache" in reasons(point)


@pytest.mark.parametrize("spec", [{"accelerators": 2}, {"pods": 2}], ids=["ranks", "pods"])
def test_ranks_that_each_read_everything_make_two_passes(judged, spec):
    pods = {"pods": spec.pop("pods", 1)}
    assert judged("factories:undealt", spec=pods, **spec).access.passes == pytest.approx(2)


@pytest.mark.parametrize("share", [0.6, 0.85])
def test_the_slow_line_comes_first_with_its_share(judged, share):
    # Enough for 500 samples, of which chance alone moves the share by about 2.5 points.
    options = {"seconds": 0.02, "share": share, "batches": 1000}
    time = judged("ways:slow_line", options, workers=1).loader_time
    first = time.lines[0]
    assert (first.file, first.function) == ("tests/support/ways.py", "_sample")
    assert first.source.endswith("# the slow line")
    assert first.percent == pytest.approx(100 * share, abs=10)
    assert time.computing_percent > 85
    assert time.busy_workers == 1


def test_an_epoch_that_kept_its_mappings_warm_is_called(judged):
    doubt = reasons(judged("ways:KeptMapped", epochs=3))["PageCache"]
    assert doubt.severity == "invalid"
    assert "keeps its files mapped" in doubt.message


def test_a_loader_that_reads_elsewhere_has_steps_and_no_bytes(judged, disk):
    (elsewhere := disk / "elsewhere").mkdir()
    for number in range(FILES):
        (elsewhere / f"{number}.bin").write_bytes(b"x" * FILE_BYTES)
    point = judged("factories:elsewhere", {"place": str(elsewhere)}, computeSeconds=0.05)
    assert (point.access, point.demand_mib_per_second) == (None, None)
    assert (point.total["mibPerSecond"].mean, point.answer) == (None, "Yes")
    assert any("not seen to read any file" in note for note in point.notes)


def test_with_no_compiler_the_trial_stands_and_says_what_it_could_not_see(judged, disk):
    env = {"PATH": str(disk), "FEEDRATE_ENGINES": str(disk / "engines")}
    point = judged("factories:files", {"waits": [0.05]}, env=env)
    assert (point.access, point.answer) == (None, "No")
    assert any("Install a C compiler" in note for note in point.notes)
    assert "time.sleep" in point.loader_time.lines[0].source


def test_a_short_last_batch_counts_as_what_it_is(judged):
    point = judged("ways:ragged", {"samples": 43}, batchSize=8)
    seconds = point.total["seconds"].mean
    assert point.total["samplesPerSecond"].mean * seconds == pytest.approx(43)


class Array:
    def __init__(self, *shape):
        self.shape = shape


@pytest.mark.parametrize(
    ("full", "short", "size", "counted"),
    [
        (Array(8, 3), Array(5, 3), 8, 5),
        ([Array(8, 3), Array(8)], [Array(5, 3), Array(5)], 8, 5),
        ([Array(2, 3), Array(2)], [Array(1, 3), Array(1)], 2, 1),
        ({"text": ["a"] * 8}, {"text": ["a"] * 5}, 8, 5),
        ([b"a"] * 8, [b"a"] * 5, 8, 5),
        ([Array(30)] * 8, [Array(4)] * 8, 8, 8),
        (Array(4096), Array(100), 8, 8),
        (7, 3, 8, 8),
    ],
)
def test_where_a_batch_has_its_length(full, short, size, counted):
    lengths = Lengths(size)
    assert (lengths.of(full), lengths.of(short)) == (size, counted)


def test_of_many_files_a_sample_stands_for_all(disk):
    """Each small file is read twice, and the large one once."""
    for number in range(4000):
        (disk / f"{number}.small").write_bytes(b"x" * 4096)
    (disk / "large").write_bytes(b"x" * 4000 * 4096)
    ledger = Ledger([str(disk)])
    env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path, "PATH": os.defpath}
    command = "cat *.small large *.small | wc -c"
    said = subprocess.run(command, shell=True, cwd=disk, env=env, capture_output=True, check=True)
    counts = ledger.counts()
    assert (counts.totals["opens"], counts.totals["read_bytes"]) == (8001, int(said.stdout))
    assert counts.totals["slots_used"] < 1500
    assert counts.bytes.distinct == pytest.approx(2 * 4000 * 4096, rel=0.05)


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_descriptor_that_was_inherited_counts_if_it_is_of_the_dataset(disk, in_memory):
    with TemporaryDirectory(dir="/dev/shm") as memory:
        own, other = (Path(memory), disk) if in_memory else (disk, Path(memory))
        (own / "file").write_bytes(bytes(3000))
        (other / "file").write_bytes(bytes(500))
        ledger = Ledger([str(own)])
        env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path}
        for folder in (own, other):
            with (folder / "file").open() as file:
                subprocess.run("cat", stdin=file, env=os.environ | env, capture_output=True)
    assert ledger.counts().totals["read_bytes"] == 3000


@pytest.mark.parametrize(
    ("reads", "swept"),
    [
        ([(0, 4), (1020, 4), (1016, 8), *((at, 256) for at in range(0, 1024, 256))], 1024),
        ([(0, 600)], 600),
        ([(at, 8) for at in reversed(range(0, 1024, 8))], 0),
        ([(at, 64) for at in range(0, 1024, 128)], 0),
    ],
    ids=["an archive's index and then all of it", "most of it", "all of it backwards", "a column"],
)
def test_a_file_is_swept_only_by_a_run_that_covers_most_of_it(disk, reads, swept):
    """Places and sizes are in KiB."""
    (disk / "file").write_bytes(bytes(1 << 20))
    ledger = Ledger([str(disk)])
    env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path}
    code = (
        f"from os import *; f = open('file', 0); [pread(f, n << 10, i << 10) for i, n in {reads}]"
    )
    subprocess.run([sys.executable, "-c", code], cwd=disk, env=os.environ | env, check=True)
    assert ledger.counts().totals["swept_bytes"] == swept << 10


WHILE_LOOKED_AT = """
import ctypes, mmap, os, sys, threading
def look(library):
    while True:
        library.feedrate_look(True)
for _ in range(4):
    threading.Thread(target=look, args=[ctypes.CDLL(None)], daemon=True).start()
for name in ("unused", "used") * 5000:
    file = os.open(name, os.O_RDONLY)
    if sys.argv[1] == "mapping":
        with mmap.mmap(file, 0, prot=mmap.PROT_READ) as mapping:
            name == "used" and mapping[:]
    os.close(file)
"""


@pytest.mark.parametrize(("entry", "mapped"), [("descriptor", 0), ("mapping", 1 << 16)])
def test_a_file_is_not_taken_for_the_next_that_gets_its_place_during_a_look(disk, entry, mapped):
    (disk / "used").write_bytes(os.urandom(1 << 16))
    with (disk / "unused").open("wb") as hole:
        hole.truncate(1 << 16)
    (ledger := Ledger([str(disk)], evicts=False)).begin_epoch()
    env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path}
    subprocess.run([sys.executable, "-c", WHILE_LOOKED_AT, entry], cwd=disk, env=env, check=True)
    seen = ledger.counts().bytes
    assert (seen.mapped, seen.blind, ledger.total("fetched")) == (mapped, 0, 0)


READS_WHILE_LOOKED_AT = """
import ctypes, os, threading
def look(library):
    while True:
        library.feedrate_look(True)
def read():
    for name in sorted(os.listdir()):
        with open(name, "rb", 0) as file:
            file.read()
threading.Thread(target=look, args=[ctypes.CDLL(None)], daemon=True).start()
for _ in range(3):
    threading.Thread(target=read).start()
"""


def test_what_a_job_reads_during_the_first_look_at_a_file_was_not_cached(disk):
    for number in range(1000):
        with (disk / str(number)).open("wb") as hole:
            hole.truncate(1 << 16)
    (ledger := Ledger([str(disk)], evicts=False)).begin_epoch()
    env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path}
    subprocess.run([sys.executable, "-c", READS_WHILE_LOOKED_AT], cwd=disk, env=env, check=True)
    seen = ledger.counts().bytes
    assert (seen.read, seen.held) == (pytest.approx(3000 << 16), 0)


# Nothing reads the socket, so the call fetches the file and then never returns.
ENDS_DURING_A_READ = """
import os, select, socket, threading
near, far = socket.socketpair()
sending = [near.fileno(), os.open("slow", os.O_RDONLY), 0, 8 << 20]
threading.Thread(target=os.sendfile, args=sending).start()
select.select([far], [], [])
with open("quick", "rb", 0) as file:
    file.read()
os._exit(0)
"""


def test_a_read_that_is_under_way_as_an_epoch_ends_adds_nothing_to_its_steps(disk):
    for name, size in (("slow", 8 << 20), ("quick", 1 << 16)):
        with (disk / name).open("wb") as hole:
            hole.truncate(size)
    (ledger := Ledger([str(disk)])).begin_epoch()
    env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path}
    subprocess.run([sys.executable, "-c", ENDS_DURING_A_READ], cwd=disk, env=env, check=True)
    seen = ledger.counts().bytes
    assert seen.fetched > seen.read == 1 << 16
    assert (Credit(1).due(seen, 1 << 16, 0, epoch_ends=True), seen.unseen) == ((1 << 16, 0), 0)


def test_what_is_fetched_with_no_read_call_is_needed_all_the_same(disk):
    with (disk / "file").open("wb") as hole:
        hole.truncate(1 << 16)
    (ledger := Ledger([str(disk)])).begin_epoch()
    env = {"LD_PRELOAD": str(library.ensure()), "FEEDRATE_LEDGER": ledger.path}
    code = "from os import *; posix_fadvise(open('file', 0), 0, 0, POSIX_FADV_WILLNEED)"
    subprocess.run([sys.executable, "-c", code], cwd=disk, env=env, check=True)
    seen = ledger.counts().bytes
    assert (seen.read, seen.unseen, seen.needed) == (0, 1 << 16, 1 << 16)
