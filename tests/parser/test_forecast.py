"""Forecasts from made-up tests of two pods, each of whose accelerators asks for 10 MiB/s."""

import csv
import html
import io
import json
import random
import re
from collections import Counter, deque

import numpy as np
import pytest

from feedrate_api.reasons import Explanation
from feedrate_parser.forecasting import tails
from feedrate_parser.formats import render
from feedrate_parser.report.figures import Tails
from tests.support.command import feedrate
from tests.support.made_up_pods import COMPUTE, probes, reading, stepping, watched
from tests.support.manifests import claim, dlio
from tests.support.trees import MIB, FakeRun

FED = 9.9
JOB = {"workload": dlio(readThreads=1), "diagnosis": "Probe", "pods": 2}
LOADER = {"dataset": "own", "batchSize": 1, "computeSeconds": COMPUTE, "workers": 1}


def shared(limit, pods=2, **more):
    return reading(min(FED, limit / pods), ceiling=limit / pods, alone=limit, **more)


def each_pods(limit):
    return reading(min(FED, limit), ceiling=limit, alone=limit)


def unreached(rate):
    return reading(FED, ceiling=rate / 2, alone=rate / 2, cpuSeconds=39)


def report_of(folder, made, accelerators=512, fleet=(), **spec):
    run = FakeRun(folder, **JOB | {"fleet": {"accelerators": accelerators, **dict(fleet)}} | spec)
    return run.measure(made if callable(made) else lambda *_: made).report()


def forecast_of(*arguments, **options):
    return report_of(*arguments, **options).points[0].forecast


def vendors(folder, pods, prices=(), **spec):
    variants = [
        {"name": name, "storage": claim(name), "storageMonthlyPrice": dict(prices).get(name)}
        for name in pods
    ]

    def made(point, _):
        return pods[point.storage.volume_claim.claim_name]

    return report_of(folder, made, variants=variants, **spec)


@pytest.mark.parametrize("limit", [12, 60, 700])
def test_a_shared_limit_is_divided_among_the_fleet(tmp_path, limit):
    forecast = forecast_of(tmp_path, shared(limit))
    busy, true = forecast.au_percent, 100 * limit / 5120
    assert 0.89 * true < busy.low < true < busy.high < 1.04 * true
    assert (forecast.answer, forecast.limit) == ("No", "Bandwidth")
    assert forecast.times_tested == forecast.storage_times == pytest.approx(4608 / limit, rel=0.01)
    assert forecast.needs.mib_per_second == pytest.approx(5120)
    assert forecast.needs_per_node.mib_per_second == pytest.approx(10)


def test_a_limit_that_covers_the_fleet_is_a_yes_and_one_that_barely_does_is_not(tmp_path):
    report = report_of(tmp_path / "ample", shared(700), 32)
    assert (report.points[0].forecast.answer, report.points[0].forecast.limit) == (
        "Yes",
        "Bandwidth",
    )
    assert "this storage is enough" in report.recommendation.headline
    assert forecast_of(tmp_path / "close", shared(300), 32).answer == "NotProven"


def test_no_limit_reached_is_no_yes_and_names_the_run_that_would_decide(tmp_path):
    report = report_of(tmp_path, unreached(400))
    forecast = report.points[0].forecast
    assert (forecast.answer, forecast.limit, forecast.times_tested) == ("NotProven", None, None)
    assert forecast.au_percent.low < 100 * 400 / 5120 < 95 < forecast.au_percent.high
    assert forecast.next_test == {"pods": 24}
    assert report.recommendation.headline.startswith("Test more before you buy")


@pytest.mark.parametrize(("per_node", "most"), [(1, 100), (4, 50), (8, 25)])
def test_a_limit_of_each_pods_binds_by_the_accelerators_in_a_node(tmp_path, per_node, most):
    report = report_of(tmp_path, each_pods(20), fleet={"acceleratorsPerNode": per_node})
    forecast = report.points[0].forecast
    assert forecast.au_percent.high == pytest.approx(most, rel=0.04)
    assert forecast.au_percent.low < 1, "no more than 40 MiB/s in all was ever seen"
    if per_node > 1:
        assert (forecast.answer, forecast.limit) == ("No", "ClientBandwidth")
        assert forecast.times_tested == pytest.approx(per_node * 9 / 20, rel=0.01)
        assert "would not help" in report.recommendation.headline


@pytest.mark.parametrize("pods", [1, 2])
def test_one_node_cannot_tell_whose_limit_it_found(tmp_path, pods):
    made = shared(60, pods)
    forecast = forecast_of(tmp_path, made | {"host": made["host"] | {"node": "one"}}, pods=pods)
    assert forecast.au_percent.low < 2 < 95 < forecast.au_percent.high
    assert forecast.answer == "NotProven"
    assert forecast.next_test == {"pods": 2, "pod.onePerNode": True}


def test_data_that_a_cache_may_hold_or_a_tiny_part_of_the_real_data_is_no_yes(tmp_path):
    again = forecast_of(tmp_path / "again", shared(700, first=False), 32)
    small = forecast_of(tmp_path / "small", shared(700), 32, {"datasetSize": "200Ti"})
    assert (again.answer, small.answer) == ("NotProven", "NotProven")
    assert "a cache may have held it" in again.unproven[0]
    assert "1,000,000 times the test's 200 MiB" in small.unproven[0]
    assert any("burst" in each for each in small.unproven)


def test_without_probes_or_an_explanation_there_are_only_needs(tmp_path):
    bare = forecast_of(tmp_path / "bare", stepping([0.101] * 100), diagnosis="None")
    odd = forecast_of(tmp_path / "odd", reading(4, ceiling=300, alone=600))
    for forecast in (bare, odd):
        assert (forecast.answer, forecast.au_percent) == ("NoAnswer", None)
        assert forecast.needs.mib_per_second == pytest.approx(5120)
    assert bare.next_test == {"diagnosis": "Probe"}


def mapping(covered, at_random=True):
    """A pod that maps its files, and fetches this share of them."""
    made = watched(shared(700), computing=0.01, reads=0, readBytes=0, mappedBytes=50 * MIB)
    if at_random:
        whole = [each | {"name": "whole"} for each in made["probes"] if each["name"] == "ceiling"]
        made["probes"] += whole
    return made | {"share": {"files": 4, "bytes": round(100 * MIB / covered)}}


@pytest.mark.parametrize(
    ("covered", "at_random", "sized"),
    [
        (0.05, True, True),
        (0.15, True, True),
        (0.3, True, False),
        (1, True, False),
        (1, False, True),
    ],
)
def test_no_amount_is_given_where_samples_lived_on_what_others_read_ahead(
    tmp_path, covered, at_random, sized
):
    """On more data each would bring its own, which for 8 KiB of tokens is 16 times the bytes."""
    report = report_of(tmp_path, mapping(covered, at_random))
    (point,) = report.points
    assert point.access.fetched_percent == pytest.approx(100 * covered)
    assert [bool(point.forecast.storage_times), bool(point.forecast.needs)] == [sized] * 2
    assert ("Forecast for" in feedrate("report", tmp_path).stdout) == sized
    assert (f"brought {covered:.0%} of" in report.recommendation.more) != sized


def test_needs_are_in_a_vendors_figures_and_saves_count(tmp_path):
    made = watched(shared(700), waiting=0.01, opens=50, reads=300)
    made["phases"][0]["name"] = "read"
    made["metrics"]["saveSeconds"] = 0.5
    job = LOADER | {"checkpoint": {"size": "100Mi", "everySteps": 200}}
    fleet = {"acceleratorsPerNode": 8, "datasetSize": "1Ti"}
    forecast = forecast_of(tmp_path, made, 64, fleet, workload={"dataLoader": job})
    assert forecast.needs.model_dump() == pytest.approx(
        {"mibPerSecond": 640, "opensPerSecond": 320, "readsPerSecond": 1920}
        | {"writeMibPerSecond": 320, "datasetBytes": 2**20 * MIB}
    )
    assert (forecast.nodes, forecast.needs_per_node.write_mib_per_second) == (8, pytest.approx(40))
    # If two saves at once are all that it takes, 64 last 16 s, after every 20 s of steps.
    assert forecast.au_percent.low == pytest.approx(100 * 20 / 36, abs=3)
    assert forecast.answer == "NotProven"


def plain_steps(ranks, share, seconds, workers, steps, seed):
    """The times of steps in lockstep, where that share of the batches takes that long to fetch."""
    chance, free, now = np.random.default_rng(seed), np.zeros((max(1, workers), ranks)), 0.0
    queue, took = deque(), []

    def ask(number, at):
        fetch = seconds * (chance.random(ranks) < share)
        free[number % len(free)] = np.maximum(free[number % len(free)], at) + fetch
        queue.append(free[number % len(free)].copy())

    for number in range(2 * workers):
        ask(number, now)
    for number in range(2 * workers, 2 * workers + steps):
        if not workers:
            ask(number, now)
        got = np.maximum(queue.popleft(), now)
        if workers:
            ask(number, got)
        took.append(got.max() + COMPUTE - now)
        now += took[-1]
    return took


def with_tails(share, seconds, seeds=(1, 2), steps=2000, limit=20_000):
    def made(_, index):
        times = plain_steps(1, share, seconds, 1, steps, seeds[index])
        return stepping(times, probes=probes(limit / 2, alone=limit))

    return made


@pytest.mark.parametrize(("share", "seconds"), [(0, 1), (0.004, 3), (0.01, 0.6), (0.04, 1)])
@pytest.mark.parametrize("accelerators", [8, 512])
def test_tails_cost_a_fleet_what_they_cost_a_simulated_one(tmp_path, share, seconds, accelerators):
    forecast = forecast_of(tmp_path, with_tails(share, seconds), accelerators)
    took = plain_steps(accelerators, share, seconds, 1, 4000, seed=3)
    true, busy = 100 * COMPUTE * len(took) / sum(took), forecast.au_percent
    assert busy.low <= true <= busy.high + 1e-6
    assert busy.high - busy.low < 30
    assert (forecast.limit == "Tails") == bool(share)
    if share:
        assert forecast.tuned_au_percent.high > 95
        assert forecast.batches_ahead == pytest.approx(seconds / COMPUTE, rel=0.7)


@pytest.mark.parametrize("workers", [0, 1, 4])
@pytest.mark.parametrize("accelerators", [8, 512, 16384])
def test_the_formula_for_tails_is_within_its_margin_of_a_simulation(workers, accelerators):
    alone = np.array(plain_steps(1, 0.03, 1.2, workers, 20_000, seed=1)) - COMPUTE
    waits = Counter(alone[alone > 1e-6].round(3).tolist() * 1000)
    seen = Tails(
        steps=20_000 * 1000,
        accelerators=1,
        batches_ahead=2 * workers,
        compute_seconds=COMPUTE,
        steady_seconds=COMPUTE,
        waits=sorted(waits.items(), reverse=True),
    )
    took = plain_steps(accelerators, 0.03, 1.2, workers, max(2000, 80_000 // accelerators), seed=2)
    lost = tails.lost_seconds(seen, accelerators, workers, "low", 0)
    assert 0.85 * lost <= np.mean(took) - COMPUTE <= 1.05 * lost


def test_one_batch_in_a_thousand_holds_up_two_steps_in_five_at_512():
    seen = Tails(
        steps=10**8,
        accelerators=1,
        batches_ahead=0,
        compute_seconds=1,
        steady_seconds=1,
        waits=[(1, 10**5)],
    )
    assert tails.lost_seconds(seen, 512, 0, "low", 0) == pytest.approx(0.4, abs=0.01)


def test_pauses_that_all_pods_meet_at_once_do_not_multiply(tmp_path):
    together = forecast_of(tmp_path / "together", with_tails(0.002, 3, seeds=(1, 1)))
    apart = forecast_of(tmp_path / "apart", with_tails(0.002, 3))
    assert apart.au_percent.high < 35 < 85 < together.au_percent.low


def test_a_sweep_over_pods_is_one_forecast_that_uses_every_point(tmp_path):
    def made(spec, _):
        each = min(30, 80 / spec.pods)
        return reading(FED, ceiling=each, alone=30)

    report = report_of(tmp_path, made, 64, sweep={"pods": [1, 2, 4]})
    forecast, *others = (point.forecast for point in report.points)
    assert others == [forecast, forecast]
    assert forecast.points == ["pods=1", "pods=2", "pods=4"]
    assert forecast.au_percent.low < 12.5 < forecast.au_percent.high < 13
    assert (forecast.limit, forecast.disagreements) == ("Bandwidth", [])


def test_a_point_that_disagrees_is_named_and_widens_the_range(tmp_path):
    def made(spec, _):
        return reading(6 if spec.pods == 2 else FED, ceiling=800 / spec.pods, alone=800)

    forecast = forecast_of(tmp_path, made, 32, sweep={"pods": [2, 4]})
    assert "“pods=2” ran at 60.0%" in forecast.disagreements[0]
    assert forecast.answer == "NotProven"
    assert forecast.au_percent.low == pytest.approx(60, abs=1)


FAILED = Explanation(reason="EngineFailed", message="It crashed.")
PAIR = {"fast": shared(1152), "cheap": shared(576)}


@pytest.mark.parametrize(("cheap", "best", "times"), [(3000, "cheap", 8), (5000, "fast", 4)])
def test_the_storage_that_costs_least_at_the_size_needed_is_recommended(
    tmp_path, cheap, best, times
):
    prices = {"fast": 9000, "cheap": cheap}
    report = vendors(tmp_path, PAIR, prices, acceleratorHourlyPrice=2, currency="USD")
    (_, forecast), _ = report.forecasts
    assert f"buy “{best}” at {times}.0 times the size" in report.recommendation.headline
    assert "This assumes" in report.recommendation.more
    cost, month = forecast.monthly_cost, 512 * 2 * 730
    assert cost.enough_storage == pytest.approx(times * prices[best], rel=0.01)
    assert cost.idle_accelerators.low < month * (1 - 0.9 / times) < cost.idle_accelerators.high
    assert cost.idle_accelerators_then == pytest.approx(month / 10)


def test_no_storage_is_recommended_on_cached_data_nor_surely_over_one_with_no_limit(tmp_path):
    cached = {name: shared(limit, first=False) for name, limit in (("a", 900), ("b", 500))}
    assert vendors(tmp_path / "cached", cached).recommendation.point is None
    advised = vendors(tmp_path / "open", {"a": shared(900), "b": unreached(500)}).recommendation
    assert "did not reach the limit of “b”, which may yet do better" in advised.more


@pytest.mark.parametrize("other", [reading(4, ceiling=300, alone=600), FAILED])
def test_nothing_is_claimed_over_a_storage_that_has_no_forecast(tmp_path, other):
    prices = {"fast": 9000, "cheap": 3000, "other": 1000}
    advised = vendors(tmp_path, PAIR | {"other": other}, prices).recommendation
    assert advised.point == "cheap"
    assert "no forecast for “other”, which may do better." in advised.more
    assert "No other storage" not in advised.more


def test_the_top_of_the_page_has_no_codes_and_every_format_has_the_forecast(tmp_path):
    report = vendors(tmp_path, PAIR, {"fast": 9000, "cheap": 3000}, currency="<b>")
    page = render(report, "html")
    top = re.sub("(?s)<svg.*?</svg>", "", page.partition("<header")[2].partition("</header>")[0])
    assert not re.search(r"<pre|Bandwidth|Cause|\bpods?\b|lockstep|24,000 <b>", top)
    assert [card.count("% to ") for card in top.split("<article")[1:]] == [1, 1]
    assert "24,000 <b>" in html.unescape(top)
    for kind in ("html", "table", "markdown"):
        assert report.recommendation.headline in " ".join(render(report, kind).split())
    rows = [
        r for r in csv.DictReader(io.StringIO(render(report, "csv"))) if r["scope"] == "forecast"
    ]
    times = {row["point"]: float(row["value"]) for row in rows if row["metric"] == "timesTested"}
    assert times == pytest.approx({"fast": 4, "cheap": 8}, rel=0.01)


def test_stored_results_and_a_saved_report_answer_a_new_question_alike(tmp_path):
    wanted = vendors(
        tmp_path / "asked",
        PAIR,
        {"fast": 9000, "cheap": 3000},
        accelerators=16384,
        fleet={"datasetSize": "200Ti", "acceleratorsPerNode": 8},
        acceleratorHourlyPrice=2,
        currency="€",
    )
    saved = tmp_path / "report.json"
    saved.write_text(render(vendors(tmp_path / "tree", PAIR, accelerators=4), "json"))
    options = ["--accelerators=16384", "--accelerators-per-node=8", "--dataset-size=200Ti"]
    options += ["--storage-monthly-price=3000", "--storage-monthly-price=fast=9000"]
    options += ["--accelerator-hourly-price=2", "--currency=€", "--format=json"]
    for source in (tmp_path / "tree", saved):
        found = json.loads(feedrate("report", source, *options).stdout)
        assert found["recommendation"] == wanted.recommendation.model_dump()
        forecasts = [point.forecast.model_dump(mode="json") for point in wanted.points]
        assert [point["forecast"] for point in found["points"]] == forecasts


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--dataset-size=200TB", "--dataset-size: '200TB' is not a quantity"),
        ("--dataset-size=1Ti", "needs --accelerators"),
        ("--storage-monthly-price=9,000", "should be a plain number"),
        ("--storage-monthly-price=other=1", "no variant or run is called other"),
        ("--storage-monthly-price=nan", "should be a plain number"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, option, said):
    FakeRun(tmp_path, **JOB).measure(lambda *_: shared(60)).report()
    ended = feedrate("report", tmp_path, option)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert said in ended.stderr


def test_every_range_is_in_order_and_never_grows_with_the_fleet(tmp_path):
    for seed in range(20):
        chance = random.Random(seed)
        made = chance.choice([shared, each_pods, unreached])(chance.uniform(21, 3000))
        forecast = forecast_of(tmp_path / str(seed), made, chance.randint(1, 5000))
        for ends in ([each.low for each in forecast.band], [each.high for each in forecast.band]):
            assert ends == pytest.approx(sorted(ends, reverse=True))
        assert all(0 < each.low <= each.high <= 100 for each in forecast.band)
        assert forecast.tuned_au_percent.low >= forecast.au_percent.low


@pytest.mark.parametrize(("share", "seconds"), [(0.01, 0.35), (0.04, 0.4), (0.04, 1)])
@pytest.mark.parametrize("limit", [150, 600])
def test_a_fleet_that_also_fills_the_storage_is_no_better_off_for_it(
    tmp_path, share, seconds, limit
):
    band = forecast_of(tmp_path, with_tails(share, seconds, limit=limit)).band
    lows = [each.low for each in band]
    assert lows == pytest.approx(sorted(lows, reverse=True))
