"""Pods that cannot start: what is hopeless ends soon, and the rest is shown and waited out."""

from datetime import timedelta

import pytest

from feedrate_operator.observed import Refusal
from tests.support import children
from tests.support.scene import Scene

SET_UP = 'MountVolume.SetUp failed for volume "data" : rpc error: code = '
NO_BUCKET = SET_UP + 'NotFound desc = failed to get GCS bucket "x": storage: bucket doesn\'t exist'
NO_ROLE = SET_UP + "PermissionDenied desc = Error 403: Caller does not have storage.objects.list"
NO_DRIVER = "driver name gcsfuse.csi.storage.gke.io not found in the list of registered CSI drivers"


def mount_fails(said, lasting=0):
    scene = Scene("trial-1")
    scene.warn(scene.pods[0], "FailedMount", said, lasting)
    scene.decide()
    return scene


def unschedulable(said):
    scene = Scene("trial-1", pods=2)
    children.start(scene.pods[0], scene.now)
    children.condition(scene.pods[1], "PodScheduled", scene.now, "False", "Unschedulable", said)
    scene.decide()
    return scene


def pull_fails(said):
    scene = Scene("trial-1")
    children.container(scene.pods[0], {"waiting": {"reason": "ErrImagePull", "message": said}})
    scene.decide()
    return scene


@pytest.mark.parametrize(
    ("said", "lasting", "reason", "fix"),
    [
        (NO_BUCKET, 0, "BucketNotFound", "storage.gcsFuse.bucket"),
        (NO_ROLE, 300, "AccessDenied", "roles/storage.objectUser"),
        ("failed to prepare storage service", 300, "AccessDenied", "Workload Identity"),
        ("Workload Identity Federation is not enabled", 8, "AccessDenied", "GKE_METADATA"),
        ("failed to find the sidecar container in Pod spec", 8, "MountFailed", "add-on"),
        (NO_DRIVER, 300, "MountFailed", "add-on"),
        ("gcsfuse failed with error: unknown flag: --x", 0, "MountFailed", "mountOptions"),
        ("gcsfuse failed with error: invalid protocol value: x", 0, "MountFailed", "mountOptions"),
        ("gcsfuse failed with error: 'read' has invalid keys: x", 0, "MountFailed", "mountOptions"),
        ("gcsfuse failed with error: error parsing write config", 0, "MountFailed", "mountOptions"),
        ('volume mode "Ephemeral" not supported by driver x', 0, "MountFailed", "volumeClaim"),
        ("the sidecar container terminated due to OOMKilled", 0, "OutOfMemory", "sidecar.limits"),
        ('secret "keys" not found', 8, "MissingSecret", "Create the Secret"),
    ],
)
def test_a_mount_that_cannot_succeed_fails_the_step_with_the_fix(said, lasting, reason, fix):
    cause = mount_fails(said, lasting).outcome().cause
    assert cause.reason == reason
    assert said in cause.message
    assert fix in cause.message


@pytest.mark.parametrize("said", [NO_ROLE, NO_DRIVER, "Multi-Attach error for volume", "nfs: no"])
def test_a_mount_that_may_yet_succeed_is_shown_and_given_until_the_time_out(said):
    scene = mount_fails(said, lasting=120)
    assert scene.outcome() is None
    assert scene.progressing.status == "False"
    assert said in scene.status.message
    reason = scene.progressing.reason
    assert scene.decision.wake_at == scene.now + timedelta(seconds=900)
    scene.decide(after=900)
    assert scene.outcome().cause.reason == reason


def test_a_trouble_that_was_told_once_and_has_passed_is_not_held_against_the_pod():
    scene = mount_fails('secret "keys" not found')
    scene.decide(after=60)
    assert scene.outcome() is None
    children.condition(scene.pods[0], "PodReadyToStartContainers", scene.now)
    assert scene.decide().status.message == "Trial 1: waiting for its pods"


@pytest.mark.parametrize("said", ['configmap "x" not found', SET_UP + "Aborted desc = rate limit"])
def test_what_is_said_in_the_ordinary_course_is_not_shown(said):
    assert mount_fails(said, lasting=10).progressing.status == "True"


def test_a_long_error_leaves_room_for_the_fix():
    message = mount_fails("x " * 2000 + NO_BUCKET).outcome().cause.message
    assert message.endswith(
        "bucket doesn't exist. Correct storage.gcsFuse.bucket, or create the bucket."
    )


def test_a_pod_waits_for_a_node_while_its_peer_runs():
    scene = unschedulable("0/2 nodes are available: 2 Insufficient cpu. preemption: no victims")
    assert scene.status.message.startswith(
        "Trial 1: Pod 1 cannot be scheduled: 0/2 nodes are available: 2 Insufficient cpu. Add"
    )
    assert scene.decide(after=899).remove == []
    assert scene.decide(after=1).remove
    assert scene.outcome().cause.reason == "Unschedulable"


def test_a_claim_has_a_moment_to_follow_its_run():
    scene = unschedulable('0/2 nodes are available: persistentvolumeclaim "data" not found.')
    assert (scene.outcome(), scene.decision.wake_at) == (None, scene.now + timedelta(seconds=5))
    scene.decide(after=5)
    assert scene.outcome().cause.reason == "MissingClaim"


def test_an_image_that_is_not_there_fails_at_once_but_a_registry_that_is_down_is_awaited():
    assert pull_fails('failed to resolve "a:1": a:1: not found').outcome().result == "Failed"
    scene = pull_fails("dial tcp: i/o timeout")
    assert (scene.outcome(), scene.progressing.reason) == (None, "ImagePullFailed")


def test_a_missing_engine_image_comes_with_the_command_that_builds_it():
    image = "host:5000/team/feedrate-ray-data:1.2"
    cause = pull_fails(f'failed to resolve reference "{image}": {image}: not found').outcome().cause
    assert "`make push ENGINES=ray-data REPOSITORY=host:5000/team TAG=1.2`" in cause.message


def test_a_pull_that_is_refused_is_known_by_its_events_while_it_backs_off():
    scene = Scene("trial-1")
    children.container(scene.pods[0], {"waiting": {"reason": "ImagePullBackOff", "message": ""}})
    scene.warn(scene.pods[0], "Failed", "Failed to pull image: 403 Forbidden", lasting=12)
    scene.decide()
    assert "imagePullSecrets" in scene.outcome().cause.message


@pytest.mark.parametrize(
    ("said", "reason", "ends"),
    [
        ('is forbidden: serviceaccount "a" not found', "MissingServiceAccount", True),
        ("is forbidden: failed quota: q: must specify limits.cpu", "QuotaExceeded", True),
        ("is forbidden: exceeded quota: q, requested: cpu=1, used: cpu=4", "QuotaExceeded", False),
        ('is forbidden: violates PodSecurity "restricted"', "PodRefused", True),
        ("Internal error occurred: failed calling webhook", "PodRefused", False),
    ],
)
def test_pods_that_cannot_be_created_are_known_by_their_jobs_events(said, reason, ends):
    scene = Scene("trial-1")
    scene.vanish(*scene.pods)
    scene.warn(scene.job, "FailedCreate", f'Error creating: pods "a" {said}')
    scene.now += timedelta(seconds=7)
    scene.warn(scene.job, "FailedCreate", f'Error creating: pods "b" {said}')
    scene.decide()
    assert (scene.outcome().cause.reason if ends else scene.progressing.reason) == reason
    assert (scene.outcome() is not None) == ends


def test_a_job_that_the_api_server_keeps_failing_to_create_is_tried_until_the_time_out():
    scene = Scene()
    job, first = scene.decide().launch.job, scene.now

    def decide(after):
        last = scene.now + timedelta(seconds=after)
        return scene.decide(
            after, refusal=Refusal(job, "etcdserver: too many requests", first, last)
        )

    assert decide(after=899).launch.job == job
    assert "too many requests" in scene.status.message
    assert decide(after=1).status.message.startswith("PodRefused")


def test_a_pod_that_never_starts_and_gives_no_reason_is_named():
    scene = Scene("trial-1", pods=2, timeouts={"startSeconds": 30})
    children.start(scene.pods[0], scene.now)
    scene.decide(after=30)
    assert str(scene.outcome().cause).startswith("StartTimedOut: Pod 1 was not ready after 30 s")


SCALE_UP = (
    "Node scale up in zones us-central1-a associated with this pod failed: {}. "
    "Pod is at risk of not being scheduled."
)


def no_new_node(why, lasting):
    scene = unschedulable("0/1 nodes are available: 1 Insufficient cpu.")
    scene.warn(scene.pods[1], "FailedScaleUp", SCALE_UP.format(why), lasting)
    scene.decide()
    return scene


def test_a_clouds_quota_is_shown_at_once_and_fails_the_step_when_it_recurs():
    waiting = no_new_node("GCE quota exceeded", lasting=0)
    assert (waiting.outcome(), waiting.progressing.reason) == (None, "QuotaExceeded")
    cause = no_new_node("GCE quota exceeded", lasting=300).outcome().cause
    assert cause.reason == "QuotaExceeded"
    assert "GCE quota exceeded" in cause.message


def test_a_stock_out_is_shown_and_waited_for_until_the_pod_has_a_node():
    scene = no_new_node("GCE out of resources", lasting=600)
    assert scene.outcome() is None
    assert "GCE out of resources" in scene.progressing.message
    scene.pods[1]["spec"]["nodeName"] = "node2"
    children.condition(scene.pods[1], "PodScheduled", scene.now)
    scene.decide()
    assert scene.progressing.reason == "Starting"


def test_a_trouble_that_has_passed_gives_way_to_the_one_that_followed():
    scene = mount_fails("failed to fetch PVC from API server: no relationship found")
    scene.now += timedelta(seconds=20)
    scene.warn(scene.pods[0], "FailedMount", "/absent is not a directory", lasting=15)
    scene.decide()
    assert "/absent is not a directory" in scene.status.message
    scene.now += timedelta(seconds=10)
    scene.warn(scene.pods[0], "FailedMount", "Unable to attach or mount volumes: timed out")
    scene.decide()
    assert "/absent is not a directory" in scene.status.message
