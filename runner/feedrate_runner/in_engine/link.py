"""A driver's line to its runner. Drivers run in an engine, so this needs only the standard library.

    class Config(TypedDict):  # in config.py, which the adapter imports too
        ...
    DRIVER = Program[Config](f"{__package__}.driver")

    def main(link: Link[Config]) -> None:
        files = link.files(epoch=1)
        with link.phase("read", epoch=1, files=MAIN) as tally:
            for path, size in files.items():
                ...
                tally.bytes += size
                link.step(size)
        link.timed()
    if __name__ == "__main__":
        DRIVER.run(main)

Where a driver has several processes, each must make the same calls to `phase`, `meet` and `timed`.
"""

from __future__ import annotations

import gc
import json
import os
import socket
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn, TypedDict, TypeVar

C = TypeVar("C")
C_co = TypeVar("C_co", covariant=True)

SOCKET_VARIABLE = "FEEDRATE_LINK"
MAIN = "main"
"""The group of files that a workload reads, unless it names several."""
_STEPS_EVERY_SECONDS = 0.5


class DriverError(Exception):
    """A failure whose cause the driver knows. `reason` is one of feedrate_api's."""

    def __init__(self, message: str, reason: str = "WorkloadFailed") -> None:
        super().__init__(message)
        self.reason = reason


class Seen(TypedDict, total=False):
    """One process's part of the record's `Observed`, which says what each is."""

    loader_seconds: float
    first_batch_seconds: float
    first_step_seconds: float
    first_step_compute_seconds: float
    saving_seconds: float
    saving_compute_seconds: float
    quiet_seconds: float
    quiet_compute_seconds: float
    blocked_seconds: float
    asked_bytes: float
    decoded_bytes: float
    own_au_percent: float
    own_samples_per_second: float


class Probed(TypedDict, total=False):
    """One process's part of the record's `Probe`, which says what each is."""

    readers: int
    processes: int
    run_bytes: int
    repeated_bytes: int
    files_begun: int
    writers: int
    written_bytes: int
    written_files: int
    samples_per_second: float


@dataclass
class Tally:
    """What one process did in a phase. The runner adds the processes' tallies up."""

    name: str
    bytes: int = 0
    samples: int = 0
    ahead_bytes: int = 0
    steps: int | None = None
    compute_seconds: float | None = None
    latencies: list[float] = field(default_factory=list)
    """In seconds."""
    silences: list[float] = field(default_factory=list)
    """Of a probe, in seconds."""
    seen: Seen = field(default_factory=lambda: Seen())
    probed: Probed = field(default_factory=lambda: Probed())
    problem: str | None = None
    """A probe that has one is not kept."""


class Link(Generic[C_co]):
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(os.environ[SOCKET_VARIABLE])
        self._replies = self._socket.makefile("rb")
        # A worker that kept the socket open would hide its parent's death.
        os.register_at_fork(after_in_child=self._forget)
        welcome = self._ask("hello")
        self.config: C_co = welcome["config"]
        self.pod: int = welcome["pod"]
        self.pods: int = welcome["pods"]
        self.processes: int = welcome["processes"]
        self.process = int(os.environ.get("MPI_LOCALRANKID") or os.environ["FEEDRATE_PROCESS"])
        self._steps: list[tuple[float, int, float]] = []
        self._started, self._steps_since, self._moved = 0.0, 0.0, 0
        os.chdir(welcome["output"])

    def files(self, epoch: int = 1, group: str = MAIN) -> dict[str, int]:
        """The size of each file that this pod is to read in an epoch, by its path or URL.

        A driver that is watched is not told every size, and passes these to `Sizes`.
        """
        files: dict[str, int] = self._ask("files", epoch=epoch, group=group)["files"]
        return files

    @contextmanager
    def phase(self, name: str, epoch: int = 1, files: str | None = None) -> Iterator[Tally]:
        """Time the block, which starts at one moment in every pod. See `begin`."""
        tally = Tally(name)
        self.begin(name, epoch, files)
        yield tally
        self.end(tally)

    def begin(self, name: str, epoch: int = 1, files: str | None = None, meet: bool = True) -> None:
        """Start the clock, once the cache is ready for the group of `files` and all pods are here.

        Without `meet`, carry on at once from the last phase, with the cache as it is.
        """
        if not self._started:
            gc.collect()  # the one that imports have made due would stall a timed step
        self._start(self._ask("begin", name=name, epoch=epoch, group=files, meet=meet)["at"])

    def begin_probe(self, name: str) -> None:
        """As `begin`, for what is stored apart from the phases."""
        self._start(self._ask("probe", name=name)["at"])

    def probe_seconds(self) -> float:
        """How much of the time for probes is left. It is 0 where there are to be none."""
        seconds: float = self._ask("budget")["seconds"]
        return seconds

    def step(self, size: int, computed: float = 0.0) -> None:
        """A step of the main phase has just ended, which took `size` bytes and computed so long.

        The rest of the time since the step before was spent waiting.
        """
        self._steps.append((now := time.monotonic(), size, computed))
        if now - self._steps_since >= _STEPS_EVERY_SECONDS:
            self._send_steps()

    def moved(self, size: int) -> None:
        """For work that has no steps: `size` more bytes are done. It serves only live figures."""
        self._moved += size
        if (seconds := time.monotonic() - self._steps_since) >= _STEPS_EVERY_SECONDS:
            self._send("moved", process=self.process, seconds=seconds, bytes=self._moved)
            self._steps_since, self._moved = self._steps_since + seconds, 0

    def end(self, *tallies: Tally, at: float | None = None, epoch_goes_on: bool = False) -> None:
        """Stop the clock, now or `at` a past time.monotonic(). Each tally becomes a phase."""
        ended = at or time.monotonic()
        self._send_steps()
        counts = [vars(each) for each in tallies]
        self._send("end", start=self._started, end=ended, tallies=counts, goes_on=epoch_goes_on)

    def timed(self, saving: bool = False) -> None:
        """The last phase has ended, and the driver's files are written: have the results stored.

        Nothing that follows can fail the trial, and it is given little time. With `saving`, that
        time runs only from the next call of `saved`.
        """
        self._ask("timed", saving=saving)

    def saved(self, seconds: list[float]) -> None:
        """What each checkpoint that this process has saved during training took."""
        self._send("saved", seconds=seconds)

    def meet(self) -> None:
        """Wait, untimed, for every process of every pod."""
        self._ask("meet")

    def total(self, amount: float) -> float:
        """As `meet`, and gives the sum of every process's amount."""
        total: float = self._ask("meet", amount=amount)["total"]
        return total

    def say(self, line: str) -> None:
        """Tell whoever is watching what is going on."""
        self._send("say", line=line)

    def remark(self, note: str) -> None:
        """Tell whoever reads the report. A note is kept once, however often it is made."""
        self._send("remark", note=note)

    def fail(self, error: DriverError) -> NoReturn:
        """End the driver from any thread. The main one need only raise the error."""
        with suppress(OSError):
            self._send("fail", reason=error.reason, message=str(error))
        os._exit(1)

    def _start(self, at: float) -> None:
        time.sleep(max(0.0, at - time.monotonic()))
        self._started = self._steps_since = time.monotonic()
        self._moved = 0

    def _send_steps(self) -> None:
        if self._steps:
            self._send("steps", process=self.process, since=self._steps_since, steps=self._steps)
            self._steps_since, self._steps = self._steps[-1][0], []

    def _ask(self, kind: str, **details: object) -> dict[str, Any]:
        self._send(kind, **details)
        reply: dict[str, Any] = json.loads(self._replies.readline())
        return reply

    def _send(self, kind: str, **details: object) -> None:
        self._socket.sendall(json.dumps({"kind": kind, **details}).encode() + b"\n")

    def _forget(self) -> None:
        if (descriptor := self._socket.detach()) >= 0:
            os.close(descriptor)


@dataclass(frozen=True)
class Program(Generic[C]):
    """A driver's module, with the type of its configuration, which is made of JSON values."""

    module: str

    def run(self, main: Callable[[Link[C]], None]) -> None:
        """In the pod's output folder: what it writes there is kept with the results."""
        link: Link[C] = Link()
        try:
            main(link)
        except BaseException as error:
            trace = traceback.format_exc()
            print(trace, file=sys.stderr, flush=True)
            if isinstance(error, DriverError):
                link.fail(error)
            with suppress(OSError):
                link._send("crash", trace=trace)
            # An orderly exit could wait for ever on workers, or on the other ranks.
            os._exit(1)
        link._ask("bye")
