"""tensorStore on servers that it did not start, and that may not do as it expects."""

import contextlib
import re

from feedrate_runner.launch.ports import free_port
from tests.support.clients import closed_address, failure_of, tensor_store, valkey
from tests.support.command import run_locally
from tests.support.processes import wait_for


def test_a_wrong_password_is_named(tmp_path):
    with valkey(tmp_path, "--requirepass", "right") as (address, _):
        existing = {"addresses": [address], "credentialsSecret": "valkey"}
        said = failure_of(
            tmp_path, tensor_store({"existing": existing}), {"VALKEY_PASSWORD": "wrong"}
        )
    assert f"AccessDenied: {address} refused" in said


def test_a_cache_that_evicts_tensors_fails_the_trial_and_is_left_empty(tmp_path):
    evicting = ("--maxmemory", "4mb", "--maxmemory-policy", "allkeys-random")
    with valkey(tmp_path, *evicting) as (address, ask):
        fields = {"existing": {"addresses": [address]}, "sizes": ["500Ki"]}
        assert "bytes) was gone" in failure_of(tmp_path, tensor_store(fields))
        assert ask("DBSIZE").strip() == "0"


def test_one_node_of_a_cluster_leads_to_the_others(tmp_path):
    with contextlib.ExitStack() as stack:
        nodes = []
        for name, slots in (("a", (0, 8191)), ("b", (8192, 16383))):
            (tmp_path / name).mkdir()
            bus = free_port()
            mode = ("--cluster-enabled", "yes", "--cluster-port", bus)
            address, ask = stack.enter_context(valkey(tmp_path / name, *mode))
            ask("CLUSTER", "ADDSLOTSRANGE", *slots)
            nodes.append(ask)
        nodes[0]("CLUSTER", "MEET", *address.split(":"), bus)
        wait_for(lambda: all("state:ok" in ask("CLUSTER", "INFO") for ask in nodes))
        run_locally(tmp_path, tensor_store({"existing": {"addresses": [address]}}))
        gets = [re.search(r"_get:calls=(\d+)", ask("INFO", "commandstats")) for ask in nodes]
    assert sum(int(each[1]) for each in gets) == 100


def test_an_address_where_nothing_listens_is_named(tmp_path):
    with closed_address() as address:
        said = failure_of(tmp_path, tensor_store({"existing": {"addresses": [address]}}))
    assert f"ServerFailed: The server at {address} failed" in said
    assert "Connection refused" in said
