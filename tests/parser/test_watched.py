"""From what was seen of a made-up job to its cause and its findings."""

import pytest

from feedrate_api.records.histogram import Histogram
from feedrate_parser.formats import render
from tests.support.made_up_pods import probes, reading, stepping, watched
from tests.support.manifests import dlio
from tests.support.trees import MIB, FakeRun

JOB = {"factory": "team.data:make", "dataset": "own", "batchSize": 1, "computeSeconds": 0.1}
FED, STEP = 9.8, 0.102


@pytest.fixture
def reported(tmp_path):
    def report(made, workers=1, fleet=None, **fields):
        job = {"dataLoader": JOB | {"workers": workers} | fields}
        for each in made["phases"]:
            each["name"] = "read"
        run = FakeRun(tmp_path, workload=job, diagnosis="Probe", fleet=fleet)
        return run.attempt([made]).report()

    return report


def told(report):
    diagnosis = report.points[0].diagnosis
    return diagnosis.cause, [finding.code for finding in diagnosis.findings]


def starved(**seen):
    return watched(reading(4, ceiling=50, stream=4), **seen)


SCATTERED = {"reads": 12800, "runs": 12800, "jumps": 12800, "medianReadBytes": 8192}
SLOW_LINE = [("blur()", 0.2, 0), ("read()", 0.05, 0.05)]


@pytest.mark.parametrize(
    ("made", "cause", "findings"),
    [
        (watched(reading(FED, ceiling=50), waiting=0.02, **SCATTERED), "None", []),
        (starved(waiting=0.25, lines=[("read()", 0.25, 0.25)]), "Latency", []),
        (starved(waiting=0.25, **SCATTERED), "Latency", ["SmallRandomReads"]),
        (starved(opening=0.25), "Latency", []),
        (starved(opening=0.25, opens=12800), "Latency", ["Reopening"]),
        (starved(waiting=0.05, computing=0.2, lines=SLOW_LINE), "Loader", ["SlowLine"]),
        (starved(waiting=0.01, computing=0.01), "Unknown", []),
        (watched(reading(4, ceiling=50), waiting=0.25), "Unknown", []),
        (
            watched(reading(4, ceiling=4), waiting=0.25, readBytes=MIB, distinctBytes=MIB),
            "Bandwidth",
            ["ReadAmplification"],
        ),
        (
            watched(reading(FED, ceiling=50), waiting=0.02, readBytes=400 * MIB),
            "None",
            ["RepeatedReads"],
        ),
    ],
)
def test_the_cause_and_the_findings(reported, made, cause, findings):
    assert told(reported(made)) == (cause, findings)


@pytest.mark.parametrize("seen", [0.19, 0.2, 0.21])
def test_a_loader_without_workers_explains_its_waits_whichever_way_its_samples_err(reported, seen):
    made = watched(stepping([0.3] * 100, probes=probes(400)), workers=0, computing=seen)
    assert told(reported(made, workers=0))[0] == "Loader"


def test_the_loader_alone_is_known_though_one_pods_was_never_caught_at_work(tmp_path):
    pods = [watched(reading(5, ceiling=50), waiting=0.01, computing=s) for s in (0.38, 0)]
    run = FakeRun(tmp_path, workload=dlio(readThreads=1), diagnosis="Probe", pods=2)
    diagnosis = run.attempt(pods).report().points[0].diagnosis
    assert diagnosis.cause == "Loader"
    assert diagnosis.loader_mib_per_second == pytest.approx(2 / 0.19)


def test_workers_without_a_shard_are_not_advised_more_workers(reported):
    report = reported(watched(reading(4, ceiling=50, stream=2), workers=2, waiting=0.5), workers=4)
    assert told(report) == ("Latency", ["IdleWorkers"])
    assert "2 of 4 workers had no shard" in report.answer
    assert report.points[0].diagnosis.advice is None


def test_where_more_readers_get_less_fewer_are_advised(reported):
    made = watched(reading(6, ceiling=12, stream=4), workers=16, waiting=16 / 6)
    for probe in made["probes"]:
        if probe["readers"] == 16 and probe["name"] != "firstByte":
            probe["bytes"] //= 2
    diagnosis = reported(made, workers=16).points[0].diagnosis
    assert diagnosis.cause == "Contention"
    assert diagnosis.advice.set == {"workload.dataLoader.workers": 4}


@pytest.mark.parametrize(
    ("mib_per_second", "waiting", "cause", "findings"),
    [(0, 1, "Stalls", []), (10, 1, "Loader", ["BurstyLoader"]), (0, 0, "Loader", ["BurstyLoader"])],
    ids=["the storage stopped", "it went on", "nobody asked it"],
)
def test_whose_pause_it_was(reported, mib_per_second, waiting, cause, findings):
    def served(start, end):
        return round(mib_per_second * MIB * (end - start)), waiting * (end - start)

    made = stepping([STEP] * 50 + [6] + [STEP] * 50, served=served, probes=probes(50))
    report = reported(watched(made, waiting=0.02))
    assert told(report) == (cause, findings)
    assert (report.points[0].stalls is not None) == (cause == "Stalls")


@pytest.mark.parametrize(("silences", "cause"), [(5, "Stalls"), (100, "Latency")])
def test_rare_silences_are_pauses_though_the_queue_hides_most_of_each(reported, silences, cause):
    steps = ([STEP] * 19 + [0.7]) * 5
    longest = [(sum(steps[:number]) - 0.4, 1) for number in range(19, 100, 20)]
    made = stepping(steps, silences=longest, probes=probes(50, stream=9))
    assert told(reported(watched(made, waiting=0.12, silences=silences)))[0] == cause


@pytest.mark.parametrize(("opens", "paused"), [(5, False), (100, True)])
def test_a_wait_that_every_open_takes_is_no_pause(reported, opens, paused):
    made = stepping(([STEP] * 19 + [4]) * 5, served=lambda a, b: (0, b - a), probes=probes(50))
    (point,) = reported(watched(made, opening=0.2, opens=opens)).points
    assert (point.stalls is not None) == paused


def test_large_reads_at_the_start_are_no_pause(reported):
    made = stepping([4] + [STEP] * 99, silences=[(0.1, 3.8)], probes=probes(50))
    assert reported(watched(made, waiting=0.05, silences=1)).points[0].stalls is None


def test_a_slow_start_is_no_pause_in_an_epoch_that_saves_divide(reported):
    steps = [2.6] + [STEP] * 59, [STEP] * 60
    made = stepping(*steps, served=lambda *_: (0, 0), probes=probes(50))
    made["phases"][1]["epoch"] = 1
    (point,) = reported(watched(made, waiting=0.02)).points
    assert (point.bursts, point.diagnosis.cause) == (None, "StartUp")


def test_a_wait_in_which_the_storage_is_not_asked_is_the_loaders_however_far_it_reads_ahead(
    reported,
):
    made = stepping([STEP] * 120 + [3] + [STEP] * 9, served=lambda *_: (0, 0), probes=probes(50))
    report = reported(watched(made, workers=8, waiting=0.3) | {"prefetchSteps": 16}, workers=8)
    assert told(report) == ("Loader", ["BurstyLoader"])
    assert report.points[0].diagnosis.advice is None


@pytest.mark.parametrize(("stream", "cause"), [(3, "Bandwidth"), (2, "Unknown")])
def test_slow_reads_are_not_called_latency_where_more_readers_got_no_more(reported, stream, cause):
    made = watched(reading(4, ceiling=4.4, stream=stream), workers=4, waiting=1)
    made["probes"] = [probe for probe in made["probes"] if probe["readers"] <= 4]
    assert told(reported(made, workers=4))[0] == cause


def test_a_ceiling_that_the_job_was_far_from_is_not_why_it_waited(reported):
    """Its readers could deliver enough, but not evenly."""
    made = watched(reading(8.5, ceiling=16, stream=2.3), workers=12, waiting=0.6)
    diagnosis = reported(made, workers=12).points[0].diagnosis
    assert (diagnosis.cause, diagnosis.accelerators_fed) == ("Latency", 1)
    assert {"workload.dataLoader.workers": 24} in diagnosis.untried


def test_a_limit_on_opens_is_seen_though_few_readers_reach_it(reported):
    made = watched(reading(1.2, ceiling=1.3, stream=0.6, requests=1.3), opening=0.8)
    made["probes"] = [probe for probe in made["probes"] if probe["readers"] <= 4]
    made["probes"][0]["latency"] = Histogram.of([0.77])
    made["probes"].append(made["probes"][-1] | {"name": "firstByte", "samples": 13})
    assert told(reported(made))[0] == "RequestRate"


@pytest.mark.parametrize(("requests", "cause"), [(4, "RequestRate"), (400, "Bandwidth")])
def test_a_limit_on_requests_is_seen_though_one_reader_reaches_it(reported, requests, cause):
    made = watched(reading(4, ceiling=4, requests=requests), waiting=0.25)
    made["probes"][0]["latency"] = Histogram.of([1 / requests])
    made["probes"][-1]["readers"] = 1
    assert told(reported(made))[0] == cause


@pytest.mark.parametrize(("first_byte", "cause"), [(0.25, "Unknown"), (0.002, "Bandwidth")])
def test_without_the_probe_of_small_reads_only_a_quick_first_byte_rules_out_requests(
    reported, first_byte, cause
):
    made = watched(reading(4, ceiling=4, first_byte=first_byte), waiting=0.25)
    del made["probes"][-1]
    report = reported(made)
    assert told(report)[0] == cause
    assert ("on bytes or on requests" in render(report, "markdown")) == (cause == "Unknown")
    opening = "No setting is enough:" if cause == "Unknown" else "No setting helps:"
    assert report.points[0].diagnosis.remedy.startswith(opening)


def test_probes_that_sat_out_the_storages_pauses_still_found_its_limit(reported):
    steps = ([0.2] * 19 + [1.2]) * 5
    pauses = [(sum(steps[:number]) + 0.1, 1) for number in range(19, 100, 20)]
    made = stepping(steps, silences=pauses, probes=probes(4))
    for probe in made["probes"][1:]:
        probe["silences"] = [1, 1]
    diagnosis = reported(watched(made, waiting=0.25, silences=5)).points[0].diagnosis
    assert diagnosis.cause == "Bandwidth"
    assert diagnosis.ceiling_mib_per_second.mean == pytest.approx(5, rel=0.02)


def test_a_rung_that_a_pause_took_leaves_the_longer_probe_its_readers(reported):
    made = stepping(([STEP] * 49 + [8]) * 2, probes=probes(30))
    made["probes"][3] |= {"silences": [8], "samples": 4}
    diagnosis = reported(watched(made, waiting=0.2)).points[0].diagnosis
    assert [each.readers for each in diagnosis.by_readers] == [1, 4]
    assert diagnosis.ceiling_reached


def test_readers_that_keep_up_between_pauses_are_not_taken_to_be_at_their_limit(reported):
    made = stepping(([STEP] * 49 + [3]) * 2, probes=probes(5000, stream=20, cpuSeconds=40))
    fitted = reported(watched(made, waiting=0.11)).points[0].diagnosis.fitted
    assert fitted.capacity.latency_seconds == pytest.approx(1 / 20, rel=0.1)


def test_a_factory_has_room_though_no_field_gives_it_the_queue_for_the_pauses(reported):
    made = stepping(([STEP] * 49 + [5]) * 2, probes=probes(100))
    diagnosis = reported(watched(made, waiting=0.11)).points[0].diagnosis
    assert (diagnosis.cause, diagnosis.accelerators_fed) == ("Stalls", 5)


@pytest.mark.parametrize(("pause", "cause"), [(6, "Loader"), (14, "Stalls")])
def test_pauses_are_a_share_of_the_time_and_no_slow_reads(reported, pause, cause):
    """Without its pauses the job would be half busy; with a quick loader, as the pauses allow."""
    steps = ([0.2] * 49 + [0.2 + pause]) * 2
    made = watched(stepping(steps, probes=probes(50)), waiting=0.02 + pause / 50, computing=0.18)
    diagnosis = reported(made).points[0].diagnosis
    assert {diagnosis.cause, *diagnosis.other_causes} == {"Loader", "Stalls"}
    assert diagnosis.cause == cause
    assert diagnosis.advice.expected_au_percent == pytest.approx(980 / (10 + pause), abs=2)


@pytest.mark.parametrize("of_the_storage", [True, False])
def test_whose_fall_it_was(reported, of_the_storage):
    def served(start, end):
        late = start > 100 * STEP - 0.01
        return MIB, 0.25 if late and of_the_storage else 0.02

    made = stepping([STEP] * 100 + [0.25] * 60, served=served, probes=probes(50))
    report = reported(watched(made, waiting=0.02, computing=0.1))
    (point,) = report.points
    assert (bool(point.decay), bool(point.slowdown)) == (of_the_storage, not of_the_storage)
    assert ("what the storage sustains" in report.answer) == of_the_storage
    assert point.utilisation.sustained == pytest.approx(40, abs=3)


def test_mappings_whose_read_ahead_was_not_seen_are_given_no_room(reported):
    mapped = {"reads": 0, "readBytes": 0, "mappedBytes": 100 * MIB, "fetchedBytes": None}
    made = watched(reading(FED, ceiling=50), computing=0.01, **mapped)
    made["phases"][0]["usage"]["arrivedBytes"] = None
    (point,) = reported(made, fleet={"accelerators": 64}).points
    assert (point.answer, point.diagnosis.accelerators_fed) == ("Yes", None)
    assert (point.forecast.answer, point.forecast.needs) == ("NoAnswer", None)
    assert "mappings fetched is not known" in point.forecast.unproven[0]
    assert any("What the job's mappings fetched" in line for line in point.unchecked)


def test_a_line_of_source_stays_text(reported):
    source = "x = '<script>[bold]\x1b[31m|*'"
    report = reported(starved(computing=0.25, lines=[(source, 0.25, 0)]))
    assert "<script>[bold]" in render(report, "table")
    assert "\x1b" not in render(report, "table")
    assert "<script>" not in render(report, "html")
    assert "Where the readers&#39; time goes" in render(report, "html")


@pytest.mark.parametrize(
    ("first_batch", "most", "cause"),
    [(0.7, None, "StartUp"), (0.7, 40, "Unknown"), (2, 40, "StartUp")],
)
def test_a_brief_start_is_no_cause_in_epochs_cut_short(reported, first_batch, most, cause):
    made = stepping([first_batch] + [STEP] * 39, served=lambda *_: (0, 0), probes=probes(50))
    made["metrics"]["firstBatchSeconds"] = first_batch - 0.1
    report = reported(watched(made, waiting=0.02), maxBatches=most)
    assert told(report)[0] == cause
    assert ("were cut short" in render(report, "markdown")) == (cause == "Unknown")


@pytest.mark.parametrize(("stream", "cause"), [(8, "Unknown"), (2.8, "Latency")])
def test_readers_that_queued_at_the_ceiling_are_not_said_to_be_too_few(reported, stream, cause):
    made = watched(reading(8, ceiling=14, stream=stream), workers=3, waiting=3 / 8)
    report = reported(made, workers=3)
    assert told(report)[0] == cause
    assert ("queued there" in render(report, "markdown")) == (cause == "Unknown")
    diagnosis = report.points[0].diagnosis
    assert (diagnosis.advice is None) == (cause == "Unknown")
    assert diagnosis.untried[0]["workload.dataLoader.workers"] > 3


@pytest.mark.parametrize(("opens", "cause"), [(100, "Loader"), (4, "Latency")])
def test_opens_that_outlast_the_queue_cost_more_than_even_work_as_long(reported, opens, cause):
    made = reading(7.5, ceiling=50, stream=14, first_byte=6 / opens)
    made = watched(made, opening=0.06, computing=0.073, opens=opens) | {"prefetchSteps": 2}
    assert told(reported(made))[0] == cause


def test_a_wait_like_those_in_silences_is_a_pause_though_its_own_silence_was_not_seen(reported):
    steps = ([STEP] * 19 + [0.7]) * 5
    two = [(sum(steps[:number]) - 0.4, 1) for number in (19, 39)]
    made = stepping(steps, silences=two, served=lambda a, b: (0, b - a), probes=probes(50, 9))
    (point,) = reported(watched(made, waiting=0.12, silences=2)).points
    lost = 100 * 5 * (0.7 - STEP) / sum(steps)
    assert (point.stalls.count, point.stalls.percent_of_time) == (5, pytest.approx(lost, rel=0.02))
