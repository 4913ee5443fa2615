"""inference on real Triton with real ResNet-50, locally and on the cluster."""

import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from feedrate_runner.launch import engines
from feedrate_runner.launch.ports import free_port
from feedrate_runner.workloads.inference.in_engine import launcher
from tests.support.clients import (
    closed_address,
    failure_of,
    in_trial,
    local_tree,
    percentile_errors,
)
from tests.support.command import run_locally
from tests.support.manifests import claim, manifest
from tests.support.processes import listening, run, serving

DOWNLOAD = """
import huggingface_hub
files = ["config.json", "model.safetensors", "preprocessor_config.json"]
print(huggingface_hub.snapshot_download("microsoft/resnet-50", allow_patterns=files))
"""
# With no Triton, and with the model's own preprocessing in place of Feedrate's.
RUN_DIRECTLY = """
import json, sys, PIL.Image, transformers
folder, *photos = sys.argv[1:]
processor = transformers.ConvNextImageProcessorPil.from_pretrained(folder)
model = transformers.ResNetForImageClassification.from_pretrained(folder).eval()
batch = processor([PIL.Image.open(photo) for photo in photos], return_tensors="pt")
print(json.dumps(model(**batch).logits.tolist()))
"""
SAY_USER_AGENT = """
from geventhttpclient import HTTPClient
print(HTTPClient.DEFAULT_HEADERS["User-Agent"])
"""


def inference(fields, **spec):
    return manifest(workload={"inference": {"requests": 5} | fields}, **{"storage": None} | spec)


def in_the_engine(script, *arguments):
    return run(engines.ensure("triton").python, "-I", "-c", script, *arguments)


@pytest.fixture(scope="module")
def model():
    return Path(in_the_engine(DOWNLOAD).strip())


def assert_two_pods_got_the_models_own_answers(tree, model, folder):
    photos = [folder / f"{pod}.jpg" for pod in (0, 1)]
    for pod, photo in enumerate(photos):
        photo.write_bytes(in_trial(tree, 1, f"pods/{pod}/sample.jpg"))
    direct = np.array(json.loads(in_the_engine(RUN_DIRECTLY, model, *photos)))
    served = [json.loads(in_trial(tree, 1, f"pods/{pod}/sample-scores.json")) for pod in (0, 1)]
    print("largest difference", np.abs(direct - served).max())
    np.testing.assert_allclose(served, direct, atol=1e-3)
    assert np.abs(direct[0] - direct[1]).max() > 0.1  # so the answers do depend on the photo

    (point,) = json.loads(tree["report.json"])["points"]
    assert point["phases"]["request"]["latency"]["count"] == 2 * 5
    assert max(percentile_errors(tree, [1], point)) < 0.01
    assert point["provenance"]["server"] == ["Triton 2.51.0"]
    assert b"successfully loaded" in in_trial(tree, 1, "servers/0/server.log")


def test_two_clients_get_what_the_model_gives_when_run_directly(tmp_path, model):
    run_locally(tmp_path, inference({"batchSize": 2, "serverBatchSize": 4}, pods=2))
    tree = local_tree(tmp_path)
    assert_two_pods_got_the_models_own_answers(tree, model, tmp_path)
    counted = json.loads(in_trial(tree, 1, "pods/0/server.json"))["statistics"]
    assert counted["inference_count"] == (2 * 5 + 2) * 2  # two batches warmed it up


def test_on_the_cluster_the_model_comes_from_a_volume(installed, tmp_path, model):
    volume = installed.new_claim("models")
    shutil.copytree(model, volume.path / "resnet 50")
    spec = inference({"modelPath": "resnet 50"}, pods=2, storage=volume.storage)
    installed.start("resnet", spec["spec"])
    assert installed.wait("resnet", 900)["phase"] == "Complete"
    assert_two_pods_got_the_models_own_answers(installed.results("resnet"), model, tmp_path)


def test_a_server_beside_its_clients_keeps_its_log_in_their_pod(tmp_path, model):
    shutil.copytree(model, tmp_path / "feedrate-data/model")
    fields = {"placement": "Beside", "clients": 2, "devices": 2, "modelPath": "model"}
    (point,) = run_locally(tmp_path, inference(fields, storage=claim()))["points"]
    assert point["phases"]["request"]["latency"]["count"] == 2 * 5
    assert b"resnet_0_1 (CPU" in in_trial(local_tree(tmp_path), 1, "pods/0/server.log")


@pytest.mark.parametrize(
    ("files", "placement", "said"),
    [
        ({"model.safetensors": None}, "Separate", "has no model.safetensors"),
        ({"model.safetensors": "cut short"}, "Separate", "SafetensorError"),
        (
            {"config.json": '{"model_type": "own", "auto_map": {"AutoModel": "own.Model"}}'},
            "Beside",
            "is not that of a ResNet",
        ),
    ],
)
def test_a_folder_that_holds_no_resnet_is_named(tmp_path, model, files, placement, said):
    folder = shutil.copytree(model, tmp_path / "feedrate-data/model")
    for name, text in files.items():
        (folder / name).unlink()
        if text:
            (folder / name).write_text(text)
    document = inference({"modelPath": "model", "placement": placement}, storage=claim())
    failure = failure_of(tmp_path, document)
    assert "ServerFailed: Server 0 (Triton) exited with 1" in failure
    assert said in failure


def test_with_no_route_to_hugging_face_it_says_to_use_a_volume(tmp_path):
    with closed_address() as address:
        nowhere = {"HF_ENDPOINT": f"http://{address}", "HF_HOME": str(tmp_path / "hub")}
        assert "set modelPath" in failure_of(tmp_path, inference({}), nowhere)


@contextlib.contextmanager
def someone_elses_triton(model, header, value):
    """Admits requests with this header. Gives a manifest that points at it."""
    port = free_port()
    job = {"name": "theirs", "folder": str(model), "copies": 1, "gpus": [], "threads": 1}
    job |= {"batch_size": 1, "server_batch_size": None, "host": "127.0.0.1", "port": port}
    Path("job").write_text(json.dumps(job | {"token_header": header, "token": value}))
    command = (engines.ensure("triton").python, "-I", launcher.__file__, "job")
    with serving(*command, log=Path("log"), ready=lambda: listening(port)):
        yield inference({"existing": {"addresses": [f"127.0.0.1:{port}"], "name": "theirs"}})


def test_an_existing_server_is_used_as_it_is(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent = in_the_engine(SAY_USER_AGENT).strip()  # which every client sends
    with someone_elses_triton(model, "user-agent", agent) as document:
        (point,) = run_locally(tmp_path, document)["points"]
    assert point["phases"]["request"]["latency"]["count"] == 5


def test_another_runs_server_refuses(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with someone_elses_triton(model, "feedrate-token", "unknown-here") as document:
        assert "This API is restricted" in failure_of(tmp_path, document)
