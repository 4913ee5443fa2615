"""From made-up probes to a cause, a room and advice."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedrate_api.errors import InvalidSpec
from feedrate_api.planning.conclusion import progress
from feedrate_parser.formats import render
from feedrate_parser.job import run_step
from tests.support.made_up_pods import FED, ONE_READER, probes, reading, slow_streams, stepping
from tests.support.manifests import claim, dlio, plan
from tests.support.trees import FakeRun, pod

LOADER = {"dataLoader": {"files": 100, "batchSize": 1, "computeSeconds": 0.1, "workers": 1}}


@pytest.fixture
def diagnosed(tmp_path):
    def point(*pods, **spec):
        run = FakeRun(tmp_path, pods=len(pods), **ONE_READER | spec)
        for each in (each for made in pods for each in made["phases"] if each["name"] == "train"):
            each["name"] = run.plan.points[0].spec.workload.chosen.main_phase
        return run.attempt(pods).report().points[0]

    return point


@pytest.mark.parametrize(
    ("cause", "pods"),
    [
        ("None", [reading(FED, ceiling=50)]),
        ("Bandwidth", [reading(5, ceiling=5)]),
        ("Bandwidth", [reading(5, ceiling=5, alone=10)] * 2),
        ("RequestRate", [reading(5, ceiling=5, requests=5)]),
        ("ClientBandwidth", [reading(5, ceiling=5, alone=5)] * 2),
        ("Latency", [reading(2.5, ceiling=50, stream=2.5)]),
        ("Latency", [reading(2, ceiling=7, stream=2)]),
        ("Loader", [reading(4, ceiling=50, loader=4.3)]),
        ("Loader", [reading(5, ceiling=5, cpuSeconds=39)]),
        ("Straggler", [reading(FED, ceiling=20), reading(5, ceiling=5), reading(FED, ceiling=20)]),
        ("Stalls", [stepping([0.102] * 50 + [9] + [0.102] * 50, probes=probes(50))]),
        ("Checkpoints", [stepping([0.102] * 100, saving=5, probes=probes(50))]),
        ("Unknown", [reading(5, ceiling=50)]),
        ("Unknown", [reading(1, ceiling=5)]),
        ("Unknown", [reading(5, ceiling=500, arrivedBytes=0)]),
    ],
)
def test_the_cause(diagnosed, cause, pods):
    assert diagnosed(*pods).diagnosis.cause == cause


@pytest.mark.parametrize(("first_byte", "cause"), [(0.001, "Latency"), (0.35, "Bandwidth")])
def test_a_higher_ceiling_would_not_speed_streams_that_have_a_cap(diagnosed, first_byte, cause):
    made = reading(6, ceiling=7.5, stream=2, first_byte=first_byte)
    found = diagnosed(made, workload=dlio(readThreads=3)).diagnosis
    assert (found.cause, {found.cause, *found.other_causes}) == (cause, {"Latency", "Bandwidth"})


def without(names, made):
    return made | {"probes": [probe for probe in made["probes"] if probe["name"] not in names]}


@pytest.mark.parametrize(("rate", "cause"), [(5, "Bandwidth"), (1, "Unknown")])
def test_a_loader_that_could_not_be_probed_leaves_the_storages_evidence(diagnosed, rate, cause):
    assert diagnosed(without({"loader"}, reading(rate, ceiling=5))).diagnosis.cause == cause


RATES = st.sampled_from([0, 0.5, 3, 9, 60])


@settings(max_examples=150)
@given(
    rate=st.sampled_from([0.5, 3, 8, FED]),
    found=st.fixed_dictionaries(dict.fromkeys(("ceiling", "loader", "requests", "alone"), RATES)),
    stream=RATES.filter(bool),
    lost=st.sets(st.sampled_from(["loader", "firstByte", "read", "ceiling", "alone"]), max_size=3),
    readers=st.sampled_from([0, 1, 4]),
    pods=st.integers(1, 2),
)
def test_probes_that_failed_or_got_nothing_cost_no_report_and_lay_no_blame(
    tmp_path_factory, rate, found, stream, lost, readers, pods
):
    made = without(lost, reading(rate, stream=stream, **found))
    spec = ONE_READER | {"workload": dlio(readThreads=readers), "pods": pods}
    report = FakeRun(tmp_path_factory.mktemp("run"), **spec).attempt([made] * pods).report()
    (point,) = report.points
    assert point.rate.mean == pytest.approx(rate * pods, rel=0.01)
    if point.diagnosis and ("read" in lost or not found["ceiling"]):
        assert point.diagnosis.cause in ("None", "Loader", "Unknown")


def test_there_is_no_diagnosis_without_probes_and_the_storage_is_not_blamed(tmp_path):
    report = FakeRun(tmp_path).attempt([pod(au=40)]).report()
    assert report.points[0].diagnosis is None
    assert report.answer.startswith("No: 1 accelerator was 40.0% busy")


def test_the_room_is_the_ceiling_over_what_the_target_takes(diagnosed):
    diagnosis = diagnosed(reading(FED, ceiling=50)).diagnosis
    assert diagnosis.demand_mib_per_second == pytest.approx(10)
    assert diagnosis.ceiling_mib_per_second.mean == pytest.approx(50, rel=0.001)
    assert (diagnosis.ceiling_reached, diagnosis.accelerators_fed) == (True, 5)


def test_a_target_written_as_a_fraction_gets_no_yes_and_no_room_that_is_not_there(tmp_path):
    run = FakeRun(tmp_path, **ONE_READER | {"workload": dlio(readThreads=1, auTargetPercent=0.9)})
    report = run.attempt([reading(3, ceiling=35, stream=3)]).report()
    assert report.answer.startswith("Not proven")
    diagnosis = report.points[0].diagnosis
    assert (diagnosis.cause, diagnosis.accelerators_fed) == ("Latency", 3)


@pytest.mark.parametrize("found", [{"cpuSeconds": 39}, {"throttledSeconds": 2}, {"stream": 0.1}])
def test_a_ceiling_is_at_least_where_the_clients_or_the_readers_gave_out(diagnosed, found):
    diagnosis = diagnosed(reading(FED, ceiling=50, **found)).diagnosis
    assert not diagnosis.ceiling_reached
    assert "at least" in diagnosis.evidence


def test_probes_that_a_cache_served_give_no_ceiling(diagnosed):
    point = diagnosed(reading(FED, ceiling=5000, arrivedBytes=0))
    assert point.diagnosis.ceiling_mib_per_second.mean is None
    assert any("a cache served the probes" in line for line in point.unchecked)


def test_a_busy_host_is_not_blamed_for_a_storage_at_its_limit(diagnosed):
    crowded = reading(5, ceiling=5)
    crowded["phases"][0]["usage"] |= {"cpuSeconds": 4, "cpuWaitSeconds": 18}
    point = diagnosed(crowded)
    assert [(reason.code, reason.severity) for reason in point.reasons] == [("CpuBound", "note")]
    assert (
        point.diagnosis.remedy
        == "No setting helps: the target takes 4.00 MiB/s more, 1.8 times as much."
    )


def test_advice_that_cannot_reach_the_target_says_what_is_still_lacking(diagnosed):
    diagnosis = diagnosed(reading(2, ceiling=7, stream=2)).diagnosis
    assert diagnosis.advice.expected_au_percent == pytest.approx(70, abs=0.2)
    assert "2.00 MiB/s more" in diagnosis.remedy


def test_a_loader_that_its_cpu_limit_holds_back_is_given_more_and_one_for_the_trainer(diagnosed):
    starved = reading(4, ceiling=50, loader=4.3) | {"host": pod(host={"cpus": 1})["host"]}
    starved["probes"][0]["usage"]["cpuSeconds"] = 10
    advice = diagnosed(starved, pod={"resources": {"limits": {"cpu": 1}}}).diagnosis.advice
    assert advice.set == {"pod.resources.limits.cpu": 3 + 1, "workload.dlio.readThreads": 4}


def test_confirmed_advice_follows_its_point_and_is_not_ranked_against_it(tmp_path):
    variants = [{"name": name, "storage": claim(name)} for name in ("a", "b")]
    run = FakeRun(tmp_path, **ONE_READER | {"diagnosis": "Confirm", "variants": variants})
    report = run.measure(slow_streams).report()
    assert [(p.name, p.confirms, p.rank) for p in report.points] == [
        ("a", None, 1),
        ("a, readThreads=6", "a", None),
        ("b", None, 2),
        ("b, readThreads=6", "b", None),
    ]
    advice = report.points[0].diagnosis.advice
    assert advice.set == {"workload.dlio.readThreads": 6}
    assert (advice.expected_au_percent, advice.confirmed_au_percent) == pytest.approx((98, 98))
    assert progress(run.plan, run.outcomes) == "4/4"
    assert "readThreads: 6" in render(report, "table").splitlines()[-1]


def test_status_has_the_cause_its_evidence_and_the_room(tmp_path):
    run = FakeRun(tmp_path, **ONE_READER | {"diagnosis": "Confirm"}).measure(slow_streams)
    headline = run_step(run.work()).headline
    assert (headline.cause, headline.accelerators_fed, headline.au_percent) == ("Latency", 10, 24)
    assert "one reader gets only 2.40 MiB/s" in headline.evidence
    assert headline.answer.endswith("With readThreads: 6, utilisation was 98.0%.")


def test_a_search_tries_no_advice():
    with pytest.raises(InvalidSpec, match=r"spec\.diagnosis"):
        plan(search={"max": 4}, diagnosis="Confirm")


@pytest.mark.parametrize("capacity", [1, 5, 22, 41, 63])
def test_a_search_goes_to_where_the_ceiling_points(tmp_path, capacity):
    def shared(spec, _):
        each = (9 * capacity + 4) / spec.pods
        return reading(min(FED, each), ceiling=each, alone=each * spec.pods)

    run = FakeRun(tmp_path, **ONE_READER, search={"max": 64, "confirmations": 1})
    report = run.measure(shared).report()
    assert report.leading_point.accelerators == capacity
    assert len(report.points) == 3


@pytest.mark.parametrize(
    ("made", "causes"),
    [
        (reading(4, ceiling=7, loader=4.3), ["Loader", "Bandwidth"]),
        (reading(2, ceiling=7, stream=2), ["Latency", "Bandwidth"]),
        (reading(2, ceiling=50, stream=3, loader=6), ["Latency", "Loader"]),
        (stepping([1 / 7] * 100, saving=20, probes=probes(7)), ["Checkpoints", "Bandwidth"]),
        (reading(1, ceiling=5), ["Unknown", "Bandwidth"]),
        (reading(2, ceiling=50, stream=2), ["Latency"]),
    ],
)
def test_where_two_limits_are_below_the_demand_both_are_said(diagnosed, made, causes):
    diagnosis = diagnosed(made).diagnosis
    assert [diagnosis.cause, *diagnosis.other_causes] == causes
    assert ("Also in the way" in diagnosis.evidence) == (len(causes) > 1)


@pytest.mark.parametrize(("rate", "believed"), [(6, True), (5.1, True), (4.9, False)])
def test_a_model_that_is_ten_points_out_gives_no_room_and_no_advice(diagnosed, rate, believed):
    diagnosis = diagnosed(reading(rate, ceiling=50, stream=6, loader=1e6)).diagnosis
    assert (diagnosis.cause == "Latency") == believed
    assert (diagnosis.accelerators_fed is not None, bool(diagnosis.advice)) == (believed, believed)


def test_slow_first_steps_are_the_cause_of_what_they_leave_unproven(diagnosed):
    point = diagnosed(stepping([13] + [0.102] * 99, probes=probes(50)), workload=LOADER)
    assert (point.answer, point.diagnosis.cause) == ("NotProven", "StartUp")


@pytest.mark.parametrize(
    ("saving", "fed", "at_least"),
    [(10, 0, False), (1.2, 0, False), (0.4, 2, True), (0.1, 5, False)],
)
def test_saves_that_block_are_one_of_the_limits(diagnosed, saving, fed, at_least):
    diagnosis = diagnosed(stepping([0.102] * 100, saving=saving, probes=probes(50))).diagnosis
    assert (diagnosis.accelerators_fed, diagnosis.feeds_at_least) == (fed, at_least)
    assert list(diagnosis.limits) == ["Bandwidth", "Checkpoints"]


@pytest.mark.parametrize(("seconds", "busy", "fed"), [(24, 33.3, 0), (10, 80, 0), (2, 98, 4)])
def test_saves_in_the_background_must_keep_up_in_the_long_run(diagnosed, seconds, busy, fed):
    made = stepping([0.102] * 100, probes=probes(80))
    made["metrics"]["saveSeconds"] = seconds
    saving = {"checkpoint": {"size": "96Mi", "everySteps": 80, "background": True}}
    point = diagnosed(made, workload={"dataLoader": LOADER["dataLoader"] | saving})
    assert point.busy.percent == pytest.approx(busy, abs=0.1)
    assert (point.answer, point.diagnosis.accelerators_fed) == ("Yes" if fed else "No", fed)
    assert point.diagnosis.cause == ("None" if fed else "Checkpoints")


@pytest.mark.parametrize("workers", [2, 4])
def test_too_few_files_for_the_readers_that_it_takes(diagnosed, workers):
    made = reading(5.9, ceiling=40, stream=3) | {"share": {"files": 2, "bytes": 100 << 20}}
    for probe in made["probes"]:  # No two readers share a file.
        probe["bytes"], probe["readers"] = min(probe["bytes"], 60 << 20), min(probe["readers"], 2)
    workload = {"dataLoader": LOADER["dataLoader"] | {"workers": workers}}
    diagnosis = diagnosed(made, workload=workload).diagnosis
    assert (diagnosis.cause, diagnosis.advice, diagnosis.ceiling_reached) == (
        "Latency",
        None,
        False,
    )
    assert "about 4 readers for each accelerator" in diagnosis.remedy
    assert "split a pod's 2 into 4 or more" in diagnosis.remedy


def confirmed(tmp_path, tried):
    run = FakeRun(tmp_path, **ONE_READER | {"diagnosis": "Confirm"})
    return run.attempt([reading(4, ceiling=50, stream=4)]).attempt([tried])


def test_advice_that_did_not_help_is_not_offered_and_nor_is_what_led_to_it(tmp_path):
    run = confirmed(tmp_path, reading(4.06, ceiling=50, stream=4))
    assert run_step(run.work()).headline.advice is None
    diagnosis = (report := run.report()).points[0].diagnosis
    assert (diagnosis.advice.works, diagnosis.cause, diagnosis.limits) == (False, "Unknown", {})
    assert "was tried, and did not help: utilisation was 40.6%" in report.answer
    assert "spec:" not in render(report, "table") + render(report, "markdown")


def sweeping(threads):
    return {"sweep": {"workload.dlio.readThreads": [1, threads]}}


def in_variants(threads, **more):
    other = {"name": "other", "workload": {"dlio": {"readThreads": threads}}, **more}
    return {"variants": [{"name": "as-it-is"}, other]}


@pytest.mark.parametrize(
    ("threads", "rate", "works", "percent"),
    [(4, FED, True, 98), (4, 4.06, False, 40.6), (2, 8, None, None)],
)
@pytest.mark.parametrize("by", [sweeping, in_variants])
def test_a_point_that_ran_the_advised_settings_has_tried_them(
    tmp_path, by, threads, rate, works, percent
):
    run = FakeRun(tmp_path, **ONE_READER | by(threads))
    for each in (4, rate):
        run.attempt([reading(each, ceiling=50, stream=4)])
    first, second = run.report().points
    advice = first.diagnosis.advice
    assert (advice.set, advice.works) == ({"workload.dlio.readThreads": 4}, works)
    assert advice.confirmed_au_percent == pytest.approx(percent, abs=0.1)
    assert second.confirms is None
    assert second.rank


def test_the_advised_settings_on_other_storage_have_tried_nothing(tmp_path):
    run = FakeRun(tmp_path, **ONE_READER | in_variants(4, storage=claim("other")))
    for _ in range(2):
        run.attempt([reading(4, ceiling=50, stream=4)])
    advice = run.report().points[0].diagnosis.advice
    assert (advice.set, advice.works) == ({"workload.dlio.readThreads": 4}, None)


def test_advice_is_confirmed_by_the_figure_that_its_own_answer_goes_by(tmp_path):
    report = confirmed(tmp_path, stepping([0.102] * 100, saving=10, probes=probes(50))).report()
    assert report.points[0].diagnosis.advice.confirmed_au_percent == pytest.approx(49.5, abs=0.1)
    assert "utilisation was 49.5% with checkpoints counted" in report.answer


def test_a_reasons_figures_are_given_only_for_the_point_that_had_them(tmp_path):
    def cached(spec, _):
        made = pod()
        made["phases"][0]["usage"]["arrivedBytes"] = (500 + 100 * spec.pods) * 2**20
        return made

    table = render(FakeRun(tmp_path, sweep={"pods": [1, 2]}).measure(cached).report(), "markdown")
    first, second = (line for line in table.splitlines() if line.startswith("- PageCache"))
    assert ("At pods=1:" in first, "(60%)" in first) == (True, True)
    assert ("At pods=2:" in second, "(70%)" in second) == (True, True)
