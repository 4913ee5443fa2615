"""Where a trial's ranks meet, to form a process group of torch's."""

from typing import Any

from feedrate_runner.launch.ports import free_port
from feedrate_runner.pod.mpi import interface_of
from feedrate_runner.trial.trial import Trial


async def rendezvous(trial: Trial, alone: bool) -> tuple[str, dict[str, str]]:
    """Its URL, and the ranks' variables. Only ranks on several machines use the network."""
    pod, address = trial.pod, trial.pod.identity.address
    port = free_port(address)
    file = str(pod.temporary / f"process-group-{port}")
    own: dict[str, Any] = {"host": address, "port": port, "file": file}
    first = own if alone else (await trial.barrier.meet(**own)).news
    env = {"MASTER_ADDR": str(first["host"]), "MASTER_PORT": str(first["port"])}
    if alone or pod.work.pods == 1 or pod.site.local:
        return f"file://{first['file']}", env | {"GLOO_SOCKET_IFNAME": "lo"}
    host = f"[{first['host']}]" if ":" in address else first["host"]
    return f"tcp://{host}:{first['port']}", env | interface_of(address, "GLOO_SOCKET_IFNAME")
