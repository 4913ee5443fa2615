"""Ports for servers that will start a little later."""

import socket
from contextlib import ExitStack, suppress
from random import SystemRandom

_LOOPBACK = "127.0.0.1"
# Below the kernel's own range, in which any connection could take one meanwhile.
_PORTS = range(10_000, 30_000)


def _free_ports(count: int, host: str) -> list[int]:
    found: list[int] = []
    family = socket.getaddrinfo(host, 0)[0][0]
    with ExitStack() as stack:
        for port in SystemRandom().sample(_PORTS, len(_PORTS)):
            if len(found) == count:
                return found
            with suppress(OSError):
                stack.enter_context(socket.create_server((host, port), family=family))
                found.append(port)
    raise OSError(f"Too few ports of {host} from {_PORTS[0]} to {_PORTS[-1]} are free.")


def free_port(host: str = _LOOPBACK) -> int:
    return _free_ports(1, host)[0]


def free_addresses(count: int) -> list[str]:
    return [f"{_LOOPBACK}:{port}" for port in _free_ports(count, _LOOPBACK)]
