"""No pod has an fsGroup unasked, unless it can change only what the run made."""

from datetime import UTC, datetime

import pytest

from feedrate_api.records import RunRecord
from feedrate_api.resource.settings import Settings
from feedrate_api.resource.storage import Results, Storage
from feedrate_podspecs import housekeeping_objects, reading_objects, step_objects
from tests.support.command import feedrate
from tests.support.manifests import claim, manifest, new_claim, plan, saved

BUCKET, KEPT = {"url": "gs://results"}, claim("results")
CACHED = {"gcsFuse": {"bucket": "data", "fileCache": {"capacity": "1Gi", "storageClassName": "a"}}}
CHECKPOINT = {"checkpoint": {"shardSize": "1Mi"}}


def pods(results, settings=(), **fields):
    """Of every step, in order, each with its role."""
    planned, created = plan(**fields), datetime(2030, 1, 1, tzinfo=UTC)
    run = RunRecord(name="a", namespace="team", uid="uid", created=created, spec=planned.spec)
    where, steps = Results.model_validate(results), planned.forecast()
    chart = Settings.model_validate(dict(settings))
    return specs(*(step_objects(step, planned, run, chart, where) for step in steps))


def specs(*objects):
    jobs = (each for group in objects for each in group if each["kind"] == "Job")
    return [job["spec"]["template"]["spec"] for job in jobs]


def role(pod):
    return pod["containers"][0]["name"]


def groups(pods):
    contexts = {role(pod): pod["securityContext"] for pod in pods}
    return {name: each["fsGroup"] for name, each in contexts.items() if "fsGroup" in each}


@pytest.mark.parametrize("results", [BUCKET, KEPT])
@pytest.mark.parametrize(
    "storage",
    [claim(), {"csi": {"driver": "a.test"}}, {"gcsFuse": {"bucket": "data"}}, {"emptyDir": {}}],
)
def test_a_run_on_what_exists_has_none(storage, results):
    fields = {"storage": storage, "pod": {"securityContext": {"runAsGroup": 7}}}
    assert groups(pods(results, **fields) + pods(results, **fields, workload=CHECKPOINT)) == {}


def test_nor_have_the_commands_jobs():
    storage, results = Storage.model_validate(claim()), Results.model_validate(KEPT)
    tidying = housekeeping_objects("a", "team", storage, Settings(), delete=["all"])
    reading = reading_objects(
        "a", "team", Settings(), plan().spec, results, what="report", folder=""
    )
    assert groups(specs(tidying, reading)) == {}


@pytest.mark.parametrize("storage", [new_claim(), CACHED])
def test_a_claim_that_the_run_makes_is_given_to_its_pods(storage):
    assert groups(pods(BUCKET, storage=storage)) == {"dataset": 65532, "trial": 65532}


@pytest.mark.parametrize(
    ("fields", "writer"), [({}, "dataset"), ({"workload": CHECKPOINT}, "trial")]
)
def test_beside_a_claim_for_results_a_pod_that_mounts_it_alone_does_that(fields, writer):
    pod = {"securityContext": {"runAsGroup": 7}, "nodeSelector": {"zone": "a"}}
    _, opening, first, *_ = every = pods(KEPT, storage=new_claim(), pod=pod, **fields)
    assert groups(every) == {"opening": 7}
    assert [each["name"] for each in opening["volumes"]] == ["tmp", "shm", "data"]
    assert (role(first), opening["volumes"][-1]) == (writer, first["volumes"][-1])
    assert opening["nodeSelector"] == first["nodeSelector"]
    assert opening["containers"][0]["resources"] == first["containers"][0]["resources"]


@pytest.mark.parametrize(
    ("asked", "assigned", "owner"),
    [({}, False, ["uid=65532"]), ({"runAsUser": 7}, True, ["uid=7"]), ({}, True, [])],
)
def test_a_buckets_files_are_shown_as_the_pods_own(asked, assigned, owner):
    fields = {"storage": {"gcsFuse": {"bucket": "data"}}, "pod": {"securityContext": asked}}
    every = pods(BUCKET, {"clusterAssignsUsers": assigned}, **fields)
    (trial,) = (pod for pod in every if role(pod) == "trial")
    (volume,) = (each["csi"] for each in trial["volumes"] if "csi" in each)
    options = volume["volumeAttributes"]["mountOptions"].split(",")
    assert [option for option in options if option.startswith("uid")] == owner


def test_one_that_is_asked_for_goes_to_every_pod():
    every = pods(KEPT, storage=new_claim(), pod={"securityContext": {"fsGroup": 0}})
    assert groups(every) == dict.fromkeys(["start", "dataset", "trial", "report"], 0)


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"results": KEPT}, "every file on the claim data and on the claim results to group 7"),
        ({"storage": new_claim()}, "on the chart's claim for results, if it has one, to group 7"),
        ({"storage": new_claim(), "results": BUCKET}, "fsGroup 7 changes no file"),
    ],
)
def test_render_says_what_it_will_do(tmp_path, fields, says):
    asking = manifest(pod={"securityContext": {"fsGroup": 7}}, **fields)
    assert says in feedrate("render", saved(tmp_path, asking)).stderr


def test_render_finds_one_in_a_variant_and_is_otherwise_silent(tmp_path):
    variants = [{"name": "a"}, {"name": "b", "pod": {"securityContext": {"fsGroup": 7}}}]
    assert "fsGroup 7" in feedrate("render", saved(tmp_path, manifest(variants=variants))).stderr
    assert "fsGroup" not in feedrate("render", saved(tmp_path, manifest())).stderr
