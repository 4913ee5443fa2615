"""Runs of a server's clients, and what they left. A tree is each file's bytes, by its path."""

import contextlib
import csv
import gzip
import json
import socket
from collections import defaultdict

import numpy as np

from feedrate_runner.launch import engines
from feedrate_runner.launch.ports import free_port
from tests.support.command import feedrate
from tests.support.manifests import manifest, saved
from tests.support.processes import listening, run, serving


def tensor_store(fields, **spec):
    small = {"sizes": ["1Ki", "100Ki"], "operations": 50}
    return manifest(workload={"tensorStore": small | fields}, **{"storage": None} | spec)


def failure_of(folder, document, env=None):
    done = feedrate("run", saved(folder, document), "--local", cwd=folder, env=env)
    assert done.returncode == 1
    return " ".join(done.stderr.split())


@contextlib.contextmanager
def valkey(folder, *options):
    """A server that the run does not own: its address, and a way to send it commands."""
    programs, port = engines.ensure("valkey").conda / "bin", free_port()
    command = [programs / "valkey-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder]
    with serving(*command, *options, log=folder / "valkey.log", ready=lambda: listening(port)):
        yield f"127.0.0.1:{port}", lambda *words: run(programs / "valkey-cli", "-p", port, *words)


@contextlib.contextmanager
def closed_address():
    """Held by this process, which refuses every connection to it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def local_tree(folder):
    """The tree of the only local run below a folder."""
    (top,) = folder.glob("feedrate-results/*/*/*")
    files = (file for file in top.rglob("*") if file.is_file())
    return {file.relative_to(top).as_posix(): file.read_bytes() for file in files}


def in_trial(tree, trial, path):
    return tree[f"trials/{trial}/attempts/1/{path}"]


def counted_by_shards(tree, trial, command):
    """How often each shard says that it ran a command."""
    shards = json.loads(in_trial(tree, trial, "pods/0/servers.json"))
    return [shard["calls"].get(command, 0) for shard in shards]


def reported(point, operation):
    """The operations of one kind that a report's point holds, over all sizes."""
    phases = point["phases"].items()
    return sum(phase["latency"]["count"] for name, phase in phases if name.startswith(operation))


def percentile_errors(tree, trials, point):
    """How far each percentile of a report's point is from that of its clients' raw samples."""
    raw = defaultdict(list)
    for path, content in tree.items():
        if "/latencies/" in path and int(path.split("/")[1]) in trials:
            for row in csv.DictReader(gzip.decompress(content).decode().splitlines()):
                raw[row["phase"]].append(float(row["seconds"]))
    assert raw.keys() == point["phases"].keys()
    errors = []
    for name, seconds in raw.items():
        latency = point["phases"][name]["latency"]
        assert latency["count"] == len(seconds)
        for label, merged in latency["percentileSeconds"].items():
            exact = np.percentile(seconds, float(label.removeprefix("p")), method="inverted_cdf")
            errors.append(abs(merged / exact - 1))
    return errors
