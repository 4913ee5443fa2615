"""A run of Feedrate's among results that were filed with MLPerf Storage."""

import pytest

from feedrate_parser.formats import filed, render
from feedrate_parser.report import Report
from feedrate_parser.wording import filed as side_by_side
from tests.support.command import feedrate
from tests.support.filed import V2, checkpoint_run, write_training
from tests.support.trees import GIB, FakeRun, phase, pod, report_of, write

B200 = {"preset": "unet3d_b200", "accelerators": 2, "files": 7000}
AS_MLPERF = {"pods": 2, "topology": "Mpi", "repeats": 5, "warmUp": True}


@pytest.fixture
def theirs(tmp_path):
    for name, (preset, accelerators, hosts) in {
        "Acme": ("unet3d_b200", 8, 1),
        "Bolt": ("unet3d_b200", 3, 3),
        "Cask": ("unet3d_h100", 8, 1),
    }.items():
        run = tmp_path / f"filed/closed/{name}/results/box/training/unet3d/run"
        write_training(run, preset, accelerators=accelerators, hosts=hosts)
    return tmp_path / "filed"


def beside(theirs, workload=B200, pod_at=lambda *_: pod(11_000), **fields):
    run = FakeRun(theirs.with_name("mine"), "mine", **{"workload": {"dlio": workload}} | fields)
    run.measure(pod_at).report()
    return report_of(run.folder, theirs)


def about(report, name):
    return [line for line in side_by_side.not_comparable(report.points) if line.startswith(name)]


def test_a_run_stands_among_those_of_its_workload_by_accelerator_and_by_host(theirs):
    report = beside(theirs, **AS_MLPERF)
    b200, h100 = filed.tables(report)
    assert b200.rows == [
        ["Acme/box/unet3d", "v3.0", "1", "8", "45,913", "5,739", "45,913", "95.0%"],
        ["mine", "no", "2", "4", "22,000", "5,500", "11,000", "95.0%"],
        ["Bolt/box/unet3d", "v3.0", "3", "3", "17,217", "5,739", "5,739", "95.0%"],
    ]
    assert [row[0] for row in h100.rows] == ["Cask/box/unet3d"]
    assert "5,500 MiB/s for each accelerator and 11,000 for each host" in report.answer
    assert "5,739 to 45,913" in report.answer
    assert about(report, "mine") == []


def test_a_saved_report_stands_among_them_as_its_tree_does(theirs, tmp_path):
    from_the_tree, saved = beside(theirs, **AS_MLPERF), tmp_path / "mine.json"
    feedrate("report", tmp_path / "mine", "--output", saved)
    done = feedrate("report", saved, theirs, "--format=json")
    assert done.returncode == 0, done.stderr
    report = Report.model_validate_json(done.stdout)
    assert filed.tables(report) == filed.tables(from_the_tree)
    assert report.answer == from_the_tree.answer
    assert [each.point for each in report.pods] == [each.point for each in from_the_tree.pods]

    twice = feedrate("report", saved, tmp_path / "mine")
    assert (twice.returncode, "a point called “mine”" in twice.stderr) == (1, True)


def test_pods_that_share_a_node_are_one_host(theirs):
    report = beside(theirs, pod_at=lambda *_: pod(11_000, host={"node": "one"}), **AS_MLPERF)
    assert report.points[0].mlperf.mib_per_second["train"].per_host == 22_000


def test_what_a_run_did_otherwise_is_said_in_every_format(theirs):
    report = beside(theirs, B200 | {"files": 70}, pods=2)
    topics = ["500 steps", "hosts' memory", "MPI world", "no warm-up"]
    lines = about(report, "mine")
    assert [topic in line for topic, line in zip(topics, lines, strict=True)] == [True] * 4
    assert "not measured as they were" in report.answer
    saved = Report.model_validate_json(render(report, "json"))
    for kind in ("table", "markdown", "html"):
        page = render(saved, kind)
        assert all(text in page for text in ("Side by side", "Not comparable", "45,913", "MPI"))


def test_a_run_of_another_workload_is_in_no_table_and_is_told_why(theirs):
    report = beside(theirs, {"preset": "retinanet_b200"})
    assert all(row[0] != "mine" for table in filed.tables(report) for row in table.rows)
    (line,) = about(report, "mine")
    assert "It is retinanet_b200; those filed here are unet3d_b200 and unet3d_h100" in line


def test_invalid_figures_are_not_placed(theirs):
    cached = pod(phases=[phase(usage={"arrivedBytes": 0})])
    report = beside(theirs, pod_at=lambda *_: cached)
    assert all(row[0] != "mine" for table in filed.tables(report) for row in table.rows)
    assert "invalid" in about(report, "mine")[0]


def test_checkpoints_are_compared_as_means_of_rates_and_a_part_is_called_one(tmp_path):
    system = tmp_path / "filed/closed/Acme/results/box/checkpointing/llama3-70b"
    write(system, checkpoint_run(model="70b", hosts=8, start=V2))
    mib = 100 * GIB / 2**20
    phases = [
        phase(name, number, start=1000 * number + later, seconds=seconds, mib=mib)
        for name, later in (("save", 0), ("restore", 500))
        for number, seconds in enumerate((10, 100), 1)
    ]
    run = FakeRun(
        tmp_path / "mine",
        "mine",
        workload={"checkpoint": {"model": "llama3-70b", "checkpoints": 2}},
    )
    run.measure(lambda *_: pod(au=None, phases=phases)).report()
    report = report_of(tmp_path / "mine", tmp_path / "filed")
    saving, _ = filed.tables(report)
    assert saving.rows == [
        ["mine", "no", "1", "8", "5,632", "704", "5,632"],
        ["Acme/box/llama3-70b", "v2.0", "8", "64", "20,480", "320", "2,560"],
    ]
    said = " ".join(side_by_side.not_comparable(report.points))
    topics = ("bytes over time are 1,862", "Only 8 of", "rank 0", "v2.0 and v3.0", "10 checkpoints")
    assert [topic for topic in topics if topic not in said] == []


def test_without_filed_results_there_is_nothing_to_set_beside(tmp_path):
    report = FakeRun(tmp_path, workload={"dlio": B200}).measure().report()
    assert "Side by side" not in (page := render(report, "table"))
    assert "Not comparable" not in page
