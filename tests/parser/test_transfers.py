"""Checkpoints and model loads: recorded runs on planted storage, and what a fleet would get."""

import json
import shutil
from functools import reduce
from operator import getitem

import pytest

from feedrate_parser.formats import render
from feedrate_parser.report.base import Range
from feedrate_parser.report.forecast import Forecast
from feedrate_parser.wording.fleet_times import best_first
from tests.support.command import feedrate
from tests.support.recordings import RECORDED
from tests.support.transfers import CASES, check
from tests.support.trees import report_of


def forecast_of(name, *options):
    done = feedrate("report", RECORDED / name, "--format=json", *options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["points"][0]["forecast"]


@pytest.mark.parametrize("name", CASES)
def test_the_cause_the_seconds_and_the_advice(name):
    check(name, report := report_of(RECORDED / name))
    assert all(render(report, kind) for kind in ("table", "markdown", "html", "csv"))


def as_a_sweep(name, folder):
    """A recorded run, with the point that tried its advice asked for by the manifest."""
    shutil.copytree(RECORDED / name, folder)
    run, outcomes = (json.loads((folder / f"{x}.json").read_text()) for x in ("run", "outcomes"))
    (tried,) = outcomes["decisions"].pop("addedPoints")
    ((path, advised),) = tried["settings"].items()
    run["spec"]["sweep"] = {path: [reduce(getitem, path.split("."), run["spec"]), advised]}
    (folder / "run.json").write_text(json.dumps(run))
    (folder / "outcomes.json").write_text(json.dumps(outcomes))
    (folder / "points.json").unlink()
    return folder


@pytest.mark.parametrize("name", ["load-mapped", "save-streams"])
def test_a_point_of_a_sweep_tries_advice_as_an_added_one_does(name, tmp_path):
    first, second = report_of(as_a_sweep(name, tmp_path / "run")).points
    assert (second.confirms, first.diagnosis.advice.works) == (None, True)
    assert first.diagnosis.advice == report_of(RECORDED / name).points[0].diagnosis.advice


def test_a_write_cache_is_not_given_as_the_storages_rate():
    report = report_of(RECORDED / "write-cache")
    assert report.points[0].decay.sustained_mib_per_second == pytest.approx(5, rel=0.05)
    assert report.headline.startswith("1 pod would take 1")


def test_a_load_that_an_earlier_one_warmed_the_server_for_is_called():
    first, second = (report := report_of(RECORDED / "load-and-then-from-a-cache")).points
    assert report.headline.startswith("None can be called fastest")
    assert second.standing is None
    assert [finding.code for finding in first.diagnosis.findings] == ["ServerCache"]
    assert (first.answer, second.answer, second.open_doubts) == ("No", "NotProven", ["ServerCache"])
    assert second.diagnosis.replicas_in_time is None


@pytest.mark.parametrize(("name", "replicas"), [("load-healthy", 2), ("load-bandwidth", 0)])
def test_the_replicas_that_can_start_at_once(name, replicas):
    assert report_of(RECORDED / name).points[0].diagnosis.replicas_in_time == replicas


def test_the_flags_are_those_of_the_advised_loader():
    flags = report_of(RECORDED / "load-for-each-rank").points[0].diagnosis.flags
    assert flags["vLLM"].startswith("--safetensors-load-strategy prefetch ")
    assert flags["SGLang"].startswith("--weight-loader-prefetch-checkpoints ")


def test_one_node_cannot_say_whether_a_fleet_shares_its_limit():
    seconds = forecast_of("save-bandwidth", "--accelerators=64")["seconds"]
    assert seconds["save"] == pytest.approx({"low": 4, "high": 32 * 4}, rel=0.1)
    assert seconds["restore"] == pytest.approx({"low": 2, "high": 32 * 2}, rel=0.1)


def test_a_shared_limit_grows_the_time_with_the_fleet_and_a_pods_own_need_not():
    seconds = forecast_of("save-each-pod", "--accelerators=64")["seconds"]
    assert seconds["save"]["low"] == pytest.approx(16 / 6, rel=0.1)
    shared = 64 * 16 / 30
    assert seconds["restore"] == pytest.approx({"low": shared, "high": shared}, rel=0.1)


def test_a_fleet_of_replicas_is_held_to_the_target():
    forecast = forecast_of("load-bandwidth", "--accelerators=20")
    assert forecast["seconds"]["load"]["high"] == pytest.approx(10 * 64 / 12, rel=0.1)
    assert forecast["answer"] == "No"
    assert forecast["storageTimes"] == pytest.approx(10 * 64 / 3 / 12, rel=0.1)


def test_loaders_that_one_limit_holds_alike_are_ordered_by_what_they_may_get():
    measured = Forecast.model_validate(forecast_of("load-bandwidth", "--accelerators=20"))
    ranges = {"mapped": (6, 327), "streamed": (1.3, 330), "elsewhere": (1, 500)}
    timed = [
        (name, measured.model_copy(update={"seconds": {"load": Range(low=low, high=high)}}))
        for name, (low, high) in ranges.items()
    ]
    assert [name for name, _ in best_first(timed)] == ["streamed", "mapped", "elsewhere"]


def test_goodput_is_in_steps_hours_and_money():
    terms = ("--hours-between-failures=8", "--restart-seconds=200", "--step-seconds=2")
    forecast = forecast_of(
        "save-bandwidth", "--accelerators=64", "--accelerator-hourly-price=4", *terms
    )
    goodput, save = forecast["goodput"], forecast["seconds"]["save"]["high"]
    assert goodput["bestEverySeconds"] == pytest.approx(
        (2 * save * 8 * 3600) ** 0.5 - 2 * save / 3, rel=0.01
    )
    assert goodput["everySteps"] == round(goodput["bestEverySeconds"] / 2)
    lost = goodput["lost"]
    assert goodput["percent"] + sum(each["percent"] for each in lost.values()) == pytest.approx(100)
    assert lost["restarting"]["costPerMonth"] == pytest.approx(
        200 / (8 * 3600) * 64 * 730 * 4, rel=0.01
    )


def test_a_job_that_trains_is_told_what_its_own_interval_costs():
    goodput = forecast_of("checkpoints", "--accelerators=8", "--hours-between-failures=8")[
        "goodput"
    ]
    assert goodput["percentAsSet"] < 60 < 95 < goodput["percent"]
    assert goodput["everySteps"] == round(goodput["bestEverySeconds"] / 0.1)


@pytest.mark.parametrize("value", ["0", "nan", "-1"])
def test_hours_that_cannot_be_are_refused(value):
    done = feedrate("report", RECORDED / "save-bandwidth", f"--hours-between-failures={value}")
    assert (done.returncode, "--hours-between-failures" in done.stderr) == (2, True)


def two_storages(*options):
    done = feedrate("report", RECORDED / "two-for-checkpoints", "--format=json", *options)
    return json.loads(done.stdout)


def test_a_storage_that_saves_a_little_sooner_and_restores_far_later_is_not_fastest():
    report = two_storages()
    assert [point["rank"] for point in report["points"]] == [2, 1]
    assert "Fastest" not in report["answer"]
    assert report["headline"].count(" to save and ") == report["headline"].count(" to restore") == 2


@pytest.mark.parametrize(("hours", "ranks"), [(0.01, [2, 1]), (1000, [1, 2])])
def test_how_often_the_job_fails_decides_between_them(hours, ranks):
    report = two_storages(
        "--accelerators=2", "--restart-seconds=0", f"--hours-between-failures={hours}"
    )
    assert [(p["rank"], p["rankedBy"]) for p in report["points"]] == [(n, "goodput") for n in ranks]
    assert report["recommendation"]["point"] == report["points"][ranks.index(1)]["name"]
