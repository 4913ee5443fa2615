"""A user's own loader feeding simulated accelerators, in real runner processes."""

import json
import os
import sys
from pathlib import Path

import pytest

from feedrate_api.values import MIB
from tests.support.paths import ROOT
from tests.support.programs import program

ENV = {"FEEDRATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
FILE_BYTES = MIB // 2


@pytest.fixture
def job(bench, disk):
    """Makes runs of a loader in tests/support/factories.py, on 24 files."""
    (folder := disk / "data" / "own").mkdir(parents=True)
    for number in range(24):
        (folder / f"{number:02}.bin").write_bytes(os.urandom(FILE_BYTES))

    def make(factory, spec=(), **fields):
        name = factory if ":" in factory else f"tests.support.factories:{factory}"
        own = {"factory": name, "dataset": "own", "batchSize": 4, "computeSeconds": 0.01}
        return bench(workload={"dataLoader": own | {"workers": 1} | fields}, **dict(spec))

    return make


def measured(run):
    run.step("trial", env=ENV)
    return run.records()


def phases(record, name="read"):
    return [phase for phase in record.phases if phase.name == name]


def test_a_factory_is_told_its_place_and_its_files_are_evicted_for_each_epoch(job, disk):
    options = {"notes": str(disk)}
    run = job("Noting", {"pods": 2}, accelerators=2, epochs=2, factoryOptions=options)
    for record in measured(run):
        assert [(read.steps, read.samples) for read in phases(record)] == [(6, 48)] * 2
        for read in phases(record):
            assert read.bytes == pytest.approx(12 * FILE_BYTES, rel=0.02)
            # The kernel keeps a page that is busy as it is evicted, and the record then says so.
            assert read.usage.cached_bytes < 0.01 * read.bytes
            assert read.usage.arrived_bytes + read.usage.cached_bytes >= 12 * FILE_BYTES
        assert sum(record.timeline.bytes) == sum(read.bytes for read in phases(record))
    assert json.loads((disk / "3.json").read_bytes()) == {
        "path": str(disk / "data" / "own"),
        "rank": 3,
        "world_size": 4,
        "batch_size": 4,
        "workers": 1,
        "environment": ["3", "4", "1"],
        "folder": str(Path.cwd()),
        "epochs": [0, 1],
    }


@pytest.mark.parametrize(
    ("factory", "fields", "each"),
    [
        ("piped", {}, FILE_BYTES),
        ("mapped", {}, FILE_BYTES),
        ("importing", {}, FILE_BYTES),
        ("files", {"factoryOptions": {"part": FILE_BYTES // 8}}, FILE_BYTES // 8),
    ],
)
def test_a_loader_is_credited_with_what_it_reads_and_no_more(job, factory, fields, each):
    # Warm for the last, or the kernel's read-ahead would be counted, as it should be.
    spec = {"cache": "Warm"} if fields else {}
    (record,) = measured(run := job(factory, spec, epochs=2, computeSeconds=None, **fields))
    assert [read.bytes for read in phases(record)] == pytest.approx([24 * each] * 2, rel=0.02)
    assert run.metrics()[0]["auPercent"] is None


@pytest.mark.parametrize(
    ("spec", "accelerators", "held_back"),
    [({}, 2, True), ({"pods": 2}, 1, False), ({"pods": 2, "topology": "Mpi"}, 1, True)],
)
def test_ranks_wait_for_the_slowest_in_a_pod_or_in_one_world(job, spec, accelerators, held_back):
    fields = {"computeSeconds": 0.1, "maxBatches": 4, "factoryOptions": {"waits": [0, 0.3]}}
    measured(run := job("files", spec, accelerators=accelerators, **fields))
    assert run.metrics()[0]["auPercent"] == pytest.approx(25 if held_back else 95, abs=10)


def test_a_checkpoint_that_blocks_is_a_phase_of_its_own_and_is_not_taken_for_reading(job, disk):
    checkpoint = {"size": "5Mi", "everySteps": 8}
    (record,) = measured(run := job("files", accelerators=2, epochs=2, checkpoint=checkpoint))
    assert [(phase.name, phase.epoch, phase.steps) for phase in record.phases] == [
        *(("read", 1, 8), ("checkpoint", 1, None), ("read", 1, 4)),
        *(("read", 2, 4), ("checkpoint", 2, None), ("read", 2, 8), ("checkpoint", 2, None)),
    ]
    assert [phase.bytes for phase in phases(record, "checkpoint")] == [10 * MIB] * 3
    assert sum(read.bytes for read in phases(record)) == pytest.approx(48 * FILE_BYTES, rel=0.02)
    blocked = sum(phase.seconds for phase in phases(record, "checkpoint"))
    (metrics,) = run.metrics()
    lost = 100 * blocked / metrics["elapsedSeconds"]
    assert metrics["checkpointLostPercent"] == pytest.approx(lost)
    assert not list((disk / "data" / "feedrate").rglob("*checkpoint*"))


def test_checkpoints_in_the_background_are_all_timed_and_the_pod_stores_no_metric(job, disk):
    checkpoint = {"size": "5Mi", "everySteps": 4, "background": True}
    (record,) = measured(run := job("files", accelerators=2, epochs=2, checkpoint=checkpoint))
    # The sixth is begun with the last step, and so ends after the record is stored.
    saves = record.save_seconds + (run.later().save_seconds if len(record.save_seconds) < 6 else [])
    assert (len(saves), record.metrics) == (6, {})
    assert sum(read.bytes for read in phases(record)) == pytest.approx(48 * FILE_BYTES, rel=0.02)
    (metrics,) = run.metrics()
    assert metrics["saveSeconds"] == pytest.approx(sum(saves) / 6)
    assert metrics["checkpointWriteMibPerSecond"] == pytest.approx(10 / metrics["saveSeconds"])
    late = len(phases(record, "checkpoint")) + (saves[-1] > 0.04)
    assert metrics["lateCheckpointPercent"] == pytest.approx(100 * late / 6)
    assert 0 <= metrics["checkpointLostPercent"] < 100
    assert not list((disk / "data" / "feedrate").rglob("*checkpoint*"))


def test_the_oldest_python_is_watched_saves_and_probes_as_a_new_one_does(job):
    checkpoint = {"size": "1Mi", "everySteps": 8, "background": True}
    run = job("piped", {"diagnosis": "Probe"}, accelerators=2, checkpoint=checkpoint)
    run.step("trial", env=ENV | {"FEEDRATE_PYTHON": program("python")})
    (record,) = run.records()
    assert sum(read.bytes for read in phases(record)) == pytest.approx(24 * FILE_BYTES, rel=0.02)
    assert len(record.save_seconds) + len(run.later().save_seconds) >= 1
    assert {"firstByte", "read", "write"} <= {probe.name for probe in run.later().probes}
    assert run.later().notes == []


def test_a_secrets_keys_reach_the_factory_as_variables_and_its_values_reach_no_result(job, disk):
    (disk / "secrets/hub").mkdir(parents=True)
    (disk / "secrets/hub/HUB_TOKEN").write_text("hunter2hunter2\n")
    run = job("logging_in", factorySecret="hub")
    run.site = run.site.model_copy(update={"secrets": str(disk / "secrets")})
    (pod,) = run.start_all("trial", env=ENV)
    assert "KeyError: 'the hub refused <[secret]>'" in pod.failure().message
    stored = [file.read_text() for file in run.output().iterdir()]
    assert "logging in with <[secret]>" in "".join(stored)
    assert "hunter2" not in "".join([pod.log, *stored])


FAILURES = [
    ("files", {"factorySecret": "hub"}, ["There is no Secret hub"]),
    ("no_such_package.data:make", {}, ["could not be imported by", "No module named"]),
    ("narrow", {}, ["failed to make a loader: TypeError", "unexpected keyword argument 'rank'"]),
    ("forgetful", {}, ["returned None"]),
    ("raising", {}, ["failed in epoch 1: KeyError: 'label'", 'in _label\n    return row["label"]']),
    ("hanging", {"stallSeconds": 1}, ["within 1 s", "in _fetch\n    time.sleep(3600)"]),
    ("empty", {}, ["gave no batch in epoch 1"]),
    ("unequal", {"accelerators": 2}, ["rank 0 of 2", "after 3 batches", "maxBatches to 3"]),
]


@pytest.mark.parametrize(("factory", "fields", "says"), FAILURES, ids=[f[0] for f in FAILURES])
def test_a_loader_that_goes_wrong_is_named_with_its_own_lines(job, factory, fields, says):
    (pod,) = job(factory, **fields).start_all("trial", env=ENV)
    message = pod.failure().message
    assert [words for words in says if words not in message] == [], message
    assert "feedrate_runner" not in message
    assert not message.endswith("…")
