"""From made-up pods to advice, and to the points that try it."""

import pytest
import yaml

from feedrate_api.planning.conclusion import progress
from feedrate_api.reasons import Explanation
from feedrate_parser.formats import render
from tests.support.made_up_pods import probes, reading, stepping, watched
from tests.support.manifests import claim, plan
from tests.support.trees import MIB, FakeRun

FED = 9.8
GIB = 1024 * MIB
PATH = "workload.dataLoader."


def loader(**fields):
    usual = {"files": 100, "batchSize": 1, "computeSeconds": 0.1, "workers": 1}
    return {"dataLoader": usual | fields}


def as_a_loader(made, **host):
    for phase in made["phases"]:
        phase["name"] = phase["name"].replace("train", "read")
    return made | {"host": made["host"] | host}


def run(tmp_path, pod_at, workload=None, diagnosis="Tune", **spec):
    made = FakeRun(tmp_path, workload=workload or loader(), diagnosis=diagnosis, **spec)

    def measured(spec, _):
        each = pod_at(spec)
        return each if isinstance(each, Explanation) else as_a_loader(each)

    return made.measure(measured)


def diagnosis_of(tmp_path, made, workload=None, **spec):
    return run(tmp_path, lambda _: made, workload, "Probe", **spec).report().points[0].diagnosis


def saving(seconds, background=False):
    made = stepping([0.102] * 100, saving=0 if background else seconds, probes=probes(80))
    made["metrics"]["saveSeconds"] = seconds
    checkpoint = {"size": "96Mi", "everySteps": 100, "background": background}
    return made, loader(checkpoint=checkpoint)


def test_saves_that_fit_between_two_are_moved_to_the_background(tmp_path):
    advice = diagnosis_of(tmp_path, *saving(5)).advice
    assert advice.set == {f"{PATH}checkpoint.background": True}
    assert advice.expected_au_percent > 97


@pytest.mark.parametrize("background", [False, True])
def test_saves_that_outlast_their_interval_get_a_longer_one(tmp_path, background):
    settings = diagnosis_of(tmp_path, *saving(30, background)).advice.set
    assert settings.get(f"{PATH}checkpoint.background", background)
    assert 300 <= settings[f"{PATH}checkpoint.everySteps"] <= 450


@pytest.mark.parametrize("seconds", [2, 5, 9])
def test_a_queue_is_advised_that_outlasts_the_storages_pauses(tmp_path, seconds):
    made = stepping([0.102] * 50 + [seconds] + [0.102] * 50, probes=probes(50))
    (prefetch,) = diagnosis_of(tmp_path, made).advice.set.items()
    assert prefetch[0] == f"{PATH}prefetch"
    assert seconds <= 0.1 * prefetch[1] <= 1.5 * seconds


@pytest.mark.parametrize(("seconds", "room"), [(2, 4), (9, 2)])
def test_the_room_is_then_what_the_storage_gives_between_its_pauses(tmp_path, seconds, room):
    made = stepping([0.102] * 50 + [seconds] + [0.102] * 50, probes=probes(50))
    assert diagnosis_of(tmp_path, made).accelerators_fed == room


def test_no_queue_hides_pauses_that_the_storage_cannot_make_up_for(tmp_path):
    made = stepping([0.102] * 50 + [9] + [0.102] * 50, probes=probes(10))
    assert diagnosis_of(tmp_path, made).advice is None


def test_a_memory_limit_of_the_manifests_is_raised_with_the_readers(tmp_path):
    made = reading(1, ceiling=50, stream=1)
    made["host"] |= {"memoryLimitBytes": GIB, "memoryBytes": 64 * GIB}
    limited = {"resources": {"limits": {"memory": "1Gi"}}}
    advice = diagnosis_of(tmp_path, made, pod=limited).advice
    assert advice.set == {f"{PATH}workers": 13, "pod.resources.limits.memory": "2Gi"}


@pytest.mark.parametrize(("cpus", "cramped"), [(8, False), (2.5, True)])
def test_the_advice_says_what_it_leaves_for_the_trainer(tmp_path, cpus, cramped):
    made = watched(reading(5, ceiling=50), computing=0.2)
    made["host"] |= {"cpus": cpus}
    diagnosis = diagnosis_of(tmp_path, made)
    assert diagnosis.advice.cpus_per_accelerator == pytest.approx(3, abs=0.1)
    assert ("a real trainer would be slowed" in diagnosis.cpus) == cramped


def test_where_cpus_cannot_feed_it_no_workers_are_advised_onto_the_trainers(tmp_path):
    made = watched(reading(2, ceiling=50), computing=0.5)
    made["host"] |= {"cpus": 2}
    diagnosis = diagnosis_of(tmp_path, made)
    assert diagnosis.advice is None
    assert "each pod needs about 8 CPUs" in diagnosis.remedy


@pytest.mark.parametrize(("memory", "blamed"), [(64 * GIB, False), (GIB, True)])
def test_memory_is_blamed_for_too_few_readers_only_where_it_is_short(tmp_path, memory, blamed):
    made = watched(reading(1.6, ceiling=50, stream=8), waiting=0.125, computing=0.5)
    made["host"] |= {"cpus": 1, "memoryBytes": memory}
    remedy = diagnosis_of(tmp_path, made).remedy
    assert "it takes about 6 readers for each accelerator" in remedy
    assert ("memory" in remedy) == blamed


@pytest.mark.parametrize(("waiting", "cause"), [(0.45, "Loader"), (0, "Bandwidth")])
def test_readers_that_queue_for_a_cpu_are_given_no_more_and_blame_no_storage(
    tmp_path, waiting, cause
):
    rate = 5 if waiting else 7
    made = watched(reading(rate, ceiling=7), 4, waiting=0.5 - waiting, computing=0.1 + waiting)
    made["readersTime"] |= {"cpuSeconds": 10, "cpuWaitSeconds": 100 * waiting}
    diagnosis = diagnosis_of(tmp_path, made, loader(workers=4))
    assert (diagnosis.cause, diagnosis.untried) == (cause, [])


def test_a_gain_that_only_leaves_out_a_longer_first_step_is_none(tmp_path):
    def flattered(spec):
        if spec.workload.data_loader.workers == 1:
            return reading(4, ceiling=50, stream=4)
        return stepping([10] + [0.15] * 99, probes=probes(50, stream=4))

    (step,) = run(tmp_path, flattered, diagnosis="Confirm").report().points[0].diagnosis.steps
    assert (step.au_percent > 60, step.helped) == (True, False)


def slow_streams_that_then_pause(spec):
    job = spec.workload.data_loader
    if job.workers == 1:
        return reading(2.4, ceiling=96, stream=2.4)
    pause = 0.102 if job.workers * job.prefetch >= 40 else 4
    return stepping([0.102] * 50 + [pause] + [0.102] * 50, probes=probes(96, stream=4))


def test_tune_diagnoses_each_point_that_it_tries_and_goes_on_until_the_job_is_fed(tmp_path):
    tuned = run(tmp_path, slow_streams_that_then_pause)
    base, *tried = (report := tuned.report()).points
    assert [point.confirms for point in tried] == [base.name] * 2
    first, second = base.diagnosis.steps
    assert (first.set, list(second.set)) == ({f"{PATH}workers": 6}, [f"{PATH}prefetch"])
    assert first.won_points + second.won_points == pytest.approx(98 - 24, abs=0.1)
    advice = base.diagnosis.advice
    assert (advice.set, advice.works) == (first.set | second.set, True)
    assert report.trial_of_advice(base) is tried[1]
    assert report.answer.endswith("utilisation was 98.0%.")
    assert "2. prefetch: " in render(report, "table")
    assert progress(tuned.plan, tuned.outcomes) == "3/3"


def test_confirm_stops_after_one(tmp_path):
    assert (
        len(run(tmp_path, slow_streams_that_then_pause, diagnosis="Confirm").report().points) == 2
    )


def test_tune_stops_after_five_points(tmp_path):
    def unexplained(spec):
        return reading(1 + spec.workload.data_loader.workers**0.3, ceiling=500)

    report = run(tmp_path, unexplained).report()
    assert [step.set for step in report.points[0].diagnosis.steps] == [
        {f"{PATH}workers": count} for count in (2, 4, 8, 16, 32)
    ]
    assert "Tuning stopped after 5 points" in report.answer


def test_what_was_tried_in_vain_is_neither_offered_nor_tried_again(tmp_path):
    report = run(tmp_path, lambda _: reading(4, ceiling=50, stream=4)).report()
    diagnosis = report.points[0].diagnosis
    assert (len(report.points), diagnosis.offered, diagnosis.untried) == (2, None, [])
    assert "Nothing else is expected to help" in report.answer
    assert "spec:" not in render(report, "table")


def test_advice_that_only_a_slower_start_undoes_leaves_the_cause_standing(tmp_path):
    def slow_to_start_workers(spec):
        if spec.workload.data_loader.workers == 1:
            return reading(7, ceiling=50, stream=7)
        return stepping([6] + [0.102] * 99, probes=probes(50, stream=7))

    diagnosis = (
        run(tmp_path, slow_to_start_workers, diagnosis="Confirm").report().points[0].diagnosis
    )
    assert (diagnosis.cause, diagnosis.offered, diagnosis.accelerators_fed) == ("Latency", None, 5)


def test_a_try_that_fails_costs_only_itself(tmp_path):
    def too_large_with_more_workers(spec):
        if (workers := spec.workload.data_loader.workers) > 4:
            return Explanation(reason="OutOfMemory", message="It was killed.")
        return reading(FED if workers == 2 else 5, ceiling=500)

    diagnosis = (
        run(tmp_path, too_large_with_more_workers, loader(workers=4)).report().points[0].diagnosis
    )
    assert [step.helped for step in diagnosis.steps] == [False, True]
    assert diagnosis.offered.set == {f"{PATH}workers": 2}


@pytest.mark.parametrize("diagnosis", ["Confirm", "Tune"])
@pytest.mark.parametrize(
    ("rate", "why"), [(FED, "the job is fed"), (5, "no setting is expected to help")]
)
def test_where_there_is_nothing_to_try_the_report_says_why(tmp_path, diagnosis, rate, why):
    report = run(tmp_path, lambda _: reading(rate, ceiling=rate), diagnosis=diagnosis).report()
    assert len(report.points) == 1
    assert f"Nothing was tried, since {why}." in report.answer


def test_a_workload_that_is_not_probed_is_told_so_at_the_start():
    (note,) = plan(workload={"tensorStore": {}}, diagnosis="Tune").notes()
    assert "Tune has nothing to try for tensorStore" in note


def test_each_variant_is_tuned_by_itself(tmp_path):
    def on(spec):
        far = spec.storage.volume_claim.claim_name == "far"
        return slow_streams_that_then_pause(spec) if far else reading(FED, ceiling=50)

    variants = [{"name": name, "storage": claim(name)} for name in ("near", "far")]
    points = run(tmp_path, on, variants=variants).report().points
    assert [point.confirms for point in points] == [None, None, "far", "far"]


def test_other_client_libraries_are_tried_and_are_offered_only_if_they_help(tmp_path):
    def by_library(spec):
        rate = FED if spec.storage.object_store.library == "s3torchconnector" else 5
        return reading(rate, ceiling=rate)

    bucket = {"objectStore": {"url": "s3://data"}}
    assert diagnosis_of(tmp_path / "a", reading(5, ceiling=5), storage=bucket).advice is None
    diagnosis = run(tmp_path / "b", by_library, storage=bucket).report().points[0].diagnosis
    assert diagnosis.offered.set == {"storage.objectStore.library": "s3torchconnector"}


@pytest.mark.parametrize(
    ("fields", "tried"),
    [
        ({"epochs": 2}, {"persistentWorkers": True}),
        ({"startMethod": "spawn"}, {"startMethod": "fork"}),
    ],
)
def test_a_slow_start_is_tried_with_workers_that_stay_or_are_forked(tmp_path, fields, tried):
    made = stepping([13] + [0.102] * 99, probes=probes(50))
    untried = diagnosis_of(tmp_path, made, loader(**fields)).untried
    assert untried == [{PATH + name: value for name, value in tried.items()}]


def on_a_mount(pattern, rate=5, filesystem="fuse.gcsfuse", **host):
    made = watched(reading(rate, ceiling=rate), opening=0.6 / rate, waiting=0.4 / rate)
    files = 100 if pattern == "small files" else 2
    made["share"] = {"files": files, "bytes": 100 * MIB}
    for probe in made["probes"] if pattern == "at random" else []:
        probe["runBytes"] = 8192
    made["host"] |= {"filesystem": filesystem, "memoryBytes": 64 * GIB} | host
    return made


GCSFUSE = {"gcsFuse": {"bucket": "data", "mountOptions": ["implicit-dirs"]}}


def fields_of(options):
    return [
        {path.removeprefix("storage.gcsFuse."): x for path, x in o.set.items()} for o in options
    ]


def test_gcsfuses_options_follow_from_how_the_job_reads(tmp_path):
    def advised(pattern):
        made = on_a_mount(pattern)
        return fields_of(diagnosis_of(tmp_path / pattern, made, storage=GCSFUSE).mount_options)

    cache = {"fileCache.capacity": "111Mi", "fileCache.medium": "Memory"}
    chunks = ["file-cache:enable-parallel-downloads:true", "file-cache:download-chunk-size-mb:4"]
    parallel = {"mountOptions": ["implicit-dirs", *chunks]}
    ahead = ["implicit-dirs", "read_ahead_kb=1024", "read:enable-buffered-read:true"]
    assert advised("small files") == [{"metadataCache.ttlSeconds": -1}, cache]
    assert advised("in order") == [{"mountOptions": ahead}, cache | parallel]
    assert advised("at random") == [cache | parallel | {"fileCache.forRangeRead": True}]


@pytest.mark.parametrize(("accelerators", "fits"), [(1, False), (64, True)])
def test_caches_are_sized_for_a_pods_share_of_the_real_dataset(tmp_path, accelerators, fits):
    fleet = {"accelerators": accelerators, "datasetSize": "1Ti"}
    made = on_a_mount("small files")
    metadata, files = diagnosis_of(tmp_path, made, storage=GCSFUSE, fleet=fleet).mount_options
    assert fields_of([metadata])[0].get("metadataCache.capacity") == (None if fits else "2048Mi")
    assert fields_of([files])[0].get("fileCache.capacity") == ("18Gi" if fits else None)
    wins = (files.first_epoch_au_percent, files.later_epochs_au_percent)
    assert wins == (pytest.approx((50, 98)) if fits else (None, None))


def test_the_report_ends_with_the_options_that_helped_as_gkes_driver_takes_them(tmp_path):
    def helped_by_buffering(spec):
        buffered = "read:enable-buffered-read:true" in spec.storage.gcs_fuse.mount_options
        return on_a_mount("in order", FED if buffered else 5)

    report = run(tmp_path, helped_by_buffering, storage=GCSFUSE).report()
    pasted = yaml.safe_load((diagnosis := report.points[0].diagnosis).volume)
    options = "implicit-dirs,read_ahead_kb=1024,read:enable-buffered-read:true"
    assert pasted["volumeAttributes"] == {"mountOptions": options}
    assert pasted["annotations"]["gke-gcsfuse/cpu-limit"] == "0"
    assert diagnosis.mount_options == []
    assert diagnosis.volume.splitlines()[-1].strip() in render(report, "table").splitlines()[-1]


def test_a_mount_option_that_did_not_help_is_offered_nowhere(tmp_path):
    report = run(tmp_path, lambda _: on_a_mount("small files"), storage=GCSFUSE).report()
    diagnosis = report.points[0].diagnosis
    assert [step.helped for step in diagnosis.steps] == [False, False]
    assert (diagnosis.offered, diagnosis.mount_options, diagnosis.volume) == (None, [], None)


@pytest.mark.parametrize(
    ("host", "pattern", "said"),
    [
        ({"filesystem": "fuse", "fuseClient": "mountpoint-s3"}, "small files", "metadata-ttl"),
        ({"filesystem": "fuse", "fuseClient": "blobfuse2"}, "in order", "--block-cache-prefetch"),
        ({"filesystem": "lustre"}, "in order", "max_read_ahead_per_file_mb"),
        ({"filesystem": "fuse.juicefs"}, "at random", "prefetch=0"),
        ({"filesystem": "fuse.gcsfuse"}, "in order", "enable-buffered-read"),
    ],
)
def test_options_that_a_manifest_cannot_set_are_named_and_not_tried(tmp_path, host, pattern, said):
    report = run(tmp_path, lambda _: on_a_mount(pattern, **host)).report()
    (point,) = report.points
    assert said in point.diagnosis.mount_options[0].message
    assert not any(option.set for option in point.diagnosis.mount_options)
    assert "Not tried" in render(report, "table")


def test_a_job_that_is_fed_is_told_of_no_option(tmp_path):
    diagnosis = diagnosis_of(tmp_path, on_a_mount("small files", FED), storage=GCSFUSE)
    assert (diagnosis.mount_options, diagnosis.volume) == ([], None)
