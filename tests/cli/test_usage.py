"""What the command says before anything runs."""

import json
import subprocess
import sys

import pytest
import yaml

from feedrate_api import VERSION
from feedrate_runner.launch.ports import free_port
from tests.support.command import feedrate
from tests.support.manifests import claim, dlio, manifest, saved


def test_it_prints_its_version():
    assert feedrate("--version").stdout == f"feedrate {VERSION}\n"


@pytest.mark.parametrize("command", ["init", "run", "render", "report", "compare", "datasets"])
def test_each_command_has_an_example(command):
    assert f"Example: feedrate {command} " in feedrate(command, "--help").stdout


def test_help_imports_no_heavy_library():
    program = "import sys, feedrate.main; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"pydantic", "pandas", "kubernetes", "google", "boto3"} & set(imported)


def test_render_prints_the_jobs_in_order_and_the_cost_apart():
    workload = dlio(accelerators=2, files=101, sampleSize="10Mi", computeSeconds=0.5, epochs=2)
    run = manifest(workload=workload, sweep={"pods": [1, 4]}, repeats=2)
    done = feedrate("render", "-", stdin=json.dumps(run))
    jobs = [each for each in yaml.safe_load_all(done.stdout) if each["kind"] == "Job"]
    assert [job["spec"]["completions"] for job in jobs] == [1, 4, 1, 4, 1, 4, 1]
    assert "4 (2 of each of 2 points)" in done.stderr
    assert "3.906 GiB, generated unless" in done.stderr  # 4 pods, 100 files, 10 MiB
    assert "40 MiB/s for each pod, 40 MiB/s to 160 MiB/s in all" in done.stderr
    assert "at least 3 min" in done.stderr  # 4 trials, 2 epochs, 50 steps, 0.5 s
    assert "reads 100 of its 101 files" in done.stderr


def test_kubectl_reads_rendered_text_as_text(kube):
    labels = {"a": "1e3", "b": "0o7", "c": "y", "d": "12e4567"}
    run = json.dumps(manifest("1e3", pod={"labels": labels}))
    objects = feedrate("render", "-", "--namespace", kube.namespace, stdin=run).stdout
    kube.kubectl("create", "-f-", stdin=objects)
    assert labels.items() <= kube.list("jobs")[0]["metadata"]["labels"].items()


TWO_CLAIMS = manifest(variants=[{"name": "a"}, {"name": "b", "storage": claim("lustre")}])
FACTORY = manifest(workload={"dataLoader": {"factory": "team.data:make", "dataset": "train"}})
MISTAKES = {
    "has a factory, which runs code as you": (FACTORY, ["--local"]),
    "--python: There is no program nowhere/python": (
        FACTORY,
        ["--local", "--python=nowhere/python"],
    ),
    "run.yaml: spec.repeat: unknown field; did you mean repeats?": (
        manifest(repeat=2),
        ["--local"],
    ),
    "--data and --results go with --local": (manifest(), ["--data=here"]),
    "is inside the storage under test": (manifest(), ["--local", "--data=d", "--results=d/out"]),
    "gs://data is the storage under test": (
        manifest(storage={"gcsFuse": {"bucket": "data"}}),
        ["--local", "--results=gs://data/out"],
    ),
    "should be gs://BUCKET/PREFIX": (manifest(), ["--local", "--results=gcs://bucket"]),
    "did you mean lustre?": (TWO_CLAIMS, ["--local", "--data=luster=/mnt"]),
    "cannot write in the folder": (manifest(), ["--local", "--output=absent/report.txt"]),
}


@pytest.mark.parametrize(("says", "mistake"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_is_exit_2_and_leaves_nothing_behind(tmp_path, says, mistake):
    run, options = mistake
    done = feedrate("run", saved(tmp_path, run), *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run.yaml"]


def test_a_missing_file_is_named():
    done = feedrate("render", "absent.yaml")
    assert (done.returncode, done.stderr) == (2, "error: absent.yaml: No such file or directory\n")


def test_a_run_too_big_for_this_machine_says_what_it_needs(tmp_path):
    run = manifest(pods=2, pod={"resources": {"requests": {"memory": "512Ti"}}})
    done = feedrate("run", saved(tmp_path, run), "--local", cwd=tmp_path)
    assert done.returncode == 1
    assert (
        "InsufficientCapacity: 2 pods would need 1 PiB of memory, and this machine" in done.stderr
    )


def test_with_no_cluster_it_suggests_a_local_run(tmp_path):
    done = feedrate("run", saved(tmp_path, manifest()), env={"KUBECONFIG": str(tmp_path / "none")})
    assert done.returncode == 1
    assert "add --local" in done.stderr


def test_a_cluster_that_is_down_is_named(tmp_path):
    config = {
        "current-context": "mine",
        "contexts": [{"name": "mine", "context": {"cluster": "down"}}],
        "clusters": [{"name": "down", "cluster": {"server": f"https://127.0.0.1:{free_port()}"}}],
    }
    (tmp_path / "config").write_text(json.dumps(config))
    done = feedrate(
        "run", saved(tmp_path, manifest()), env={"KUBECONFIG": str(tmp_path / "config")}
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: cannot reach the cluster mine: ")
