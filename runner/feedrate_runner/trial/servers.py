"""Running a workload's server, in a pod of its own or beside its clients, and reaching one."""

import asyncio
import re
import signal
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Protocol, cast

from feedrate_api.reasons import Failure, Reason
from feedrate_runner.launch.ports import free_port
from feedrate_runner.launch.processes import tail
from feedrate_runner.pod.context import PodContext
from feedrate_runner.pod.waiting import first
from feedrate_runner.trial.adapters import adapter_for

SERVER_LOG = "server.log"

# A server that is ready has only its name in DNS still to come.
_REACH_SECONDS = 120
# Clients notice a server's death a moment before its runner does.
_LAST_WORDS_SECONDS = 2


@dataclass(frozen=True)
class Server:
    name: str
    command: Sequence[str | Path]
    """Opens its port only once it is ready, and admits only those who know Site.token."""
    error: str | None = None
    """A pattern whose group finds, in its log, why it exited. Failing that, the last line does."""


class ServingAdapter(Protocol):
    """The adapter of a workload that starts servers."""

    def server(self, workload: object, pod: PodContext, host: str, port: int) -> Server: ...


async def serve(pod: PodContext, host: str, port: int) -> NoReturn:
    """Run the workload's server until this is cancelled. If it exits, raise the cause."""
    await pod.await_storage()
    adapter = cast(ServingAdapter, adapter_for(pod.spec))
    server = adapter.server(pod.spec.workload.chosen, pod, host, port)
    oom_kills = pod.cgroup.oom_kills()
    pod.say(f"Starting {server.name}.")
    async with pod.start(server.command, log=SERVER_LOG) as process:
        status = await process.wait()
    who = f"Server {pod.index} ({server.name})"
    if status == 128 + signal.SIGKILL and pod.cgroup.oom_kills() > oom_kills:
        settings = "serverPod" if pod.work.kind == "server" else "pod"
        raise Failure(
            Reason.OUT_OF_MEMORY, f"{who} ran out of memory. Raise spec.{settings}.resources."
        )
    raise Failure(Reason.SERVER_FAILED, f"{who} {_ending(server, status, pod.output / SERVER_LOG)}")


async def beside(pod: PodContext, work: Callable[[list[str]], Awaitable[None]]) -> None:
    """Do the work, given the address of a server that runs in this pod meanwhile."""
    host, port = "127.0.0.1", free_port()

    async def once_ready() -> None:
        seconds = pod.work.start_seconds
        if not await _accepts(f"{host}:{port}", seconds):
            late = f"The server beside pod {pod.index} was not ready within {seconds} s."
            raise Failure(Reason.START_TIMED_OUT, f"{late} Raise spec.timeouts.startSeconds.")
        try:
            await work([f"{host}:{port}"])
        except Failure as failure:
            if failure.cause.reason == Reason.SERVER_FAILED:
                await asyncio.sleep(_LAST_WORDS_SECONDS)
            raise

    await first(serve(pod, host, port), once_ready())


async def reach(pod: PodContext) -> list[str]:
    """The addresses of the trial's own servers, once this pod can connect to each."""
    for address in pod.site.servers:
        if not await _accepts(address, _REACH_SECONDS):
            raise Failure(
                Reason.SERVER_FAILED,
                f"Pod {pod.index} could not connect to {address} in {_REACH_SECONDS} s. "
                "See whether a network policy keeps the pods apart.",
            )
    return pod.site.servers


async def _accepts(address: str, seconds: float) -> bool:
    host, _, port = address.rpartition(":")
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                with suppress(OSError):
                    _, writer = await asyncio.open_connection(host, int(port))
                    writer.close()
                    return True
                await asyncio.sleep(0.2)
    return False


def _ending(server: Server, status: int, log: Path) -> str:
    if status - 128 in signal.valid_signals():
        return f"died: {signal.strsignal(status - 128)} (signal {status - 128})."
    text = tail(log, 1 << 16).strip()
    found = re.search(server.error, text) if server.error else None
    said = found[1] if found else text.rpartition("\n")[2]
    return f"exited with {status}: {said or 'it said nothing.'}"
