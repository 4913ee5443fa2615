"""What a real pod's limits do to a trial is seen, and said."""

import json

import pytest

from tests.support.manifests import dlio, spec


@pytest.mark.exclusive  # on busy CPUs the pod never reaches its limit
def test_a_pod_that_its_cpu_limit_holds_back_is_not_taken_for_slow_storage(installed):
    workload = dlio(files=32, sampleSize="4Mi", readThreads=2, epochs=3, computeSeconds=0.001)
    limits = {"resources": {"limits": {"cpu": "400m", "memory": "1Gi"}}}
    installed.start("starved", spec(workload=workload, storage={"emptyDir": {}}, pod=limits))
    assert installed.wait("starved")["phase"] == "Complete", installed.describe()

    results = installed.results("starved")
    pod = json.loads(results["trials/1/attempts/1/pods/0/pod.json"])
    assert (pod["host"]["cpus"], pod["host"]["memoryLimitBytes"]) == (0.4, 2**30)
    assert 100e6 < pod["peakMemoryBytes"] < 2**30
    assert sum(phase["usage"]["throttledSeconds"] for phase in pod["phases"]) > 0
    (point,) = json.loads(results["report.json"])["points"]
    assert point["verdict"] == "suspect"
    assert "CpuBound" in [reason["code"] for reason in point["reasons"]]


def test_a_rank_that_outgrows_the_pods_memory_is_named(installed):
    saving = {"checkpoint.checkpoint_after_epoch": 1, "checkpoint.model_size": 2_000_000_000}
    limits = {"resources": {"limits": {"memory": "600Mi"}}}
    workload = dlio(files=2, overrides=saving)
    installed.start("greedy", spec(workload=workload, storage={"emptyDir": {}}, pod=limits))
    status = installed.wait("greedy")

    (failed,) = (each for each in status["conditions"] if each["type"] == "Failed")
    assert failed["reason"] == "OutOfMemory"
