"""A rank's training loop, with sleep for the accelerator's work. The standard library only."""

from __future__ import annotations

import resource
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import Any

from feedrate_runner.in_engine import sampler
from feedrate_runner.in_engine.link import MAIN, Link, Tally
from feedrate_runner.in_engine.watchdog import Pulse, watch
from feedrate_runner.workloads.data_loader.in_engine.config import Job
from feedrate_runner.workloads.data_loader.in_engine.saving import Saver
from feedrate_runner.workloads.data_loader.in_engine.steps import Peers

_UNEVEN = (
    "The accelerators had unequal numbers of batches, so an epoch ended when the first ran out."
)


class Loader(ABC):
    """What the loop asks of Feedrate's loader, or of the user's."""

    group = MAIN
    """The files to evict before an epoch."""

    @abstractmethod
    def prepare(self, epoch: int) -> Iterable[Any]:
        """The epoch's batches. This is not timed, but all from `iter` on is."""

    @abstractmethod
    def samples(self, batch: Any) -> int: ...

    @abstractmethod
    def bytes(self, batch: Any) -> int:
        """Called once for each batch that is used."""

    def settle(self, tally: Tally) -> None:  # noqa: B027
        """As a phase ends, adds what has been read and is in no batch's count."""

    @abstractmethod
    def ran_out(self, steps: int, early: bool) -> None:
        """Raises DriverError if it should not have. `early` is before other ranks."""

    def whereabouts(self) -> str:
        """For the message about a stall."""
        return ""


class Training:
    def __init__(self, link: Link[Job], loader: Loader, saver: Saver | None) -> None:
        self._link, self._config, self._loader, self._saver = link, link.config, loader, saver
        self._peers = Peers(link.config["hub"])
        self._steps = 0
        self._was_saving = False
        """When the wait for this batch began. The save that held it up may have ended since."""

    def run(self) -> None:
        # Every worker, and every batch in flight, holds descriptors in this process.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        sampler.start(in_rank=True)
        for number in range(1, self._config["epochs"] + 1):
            self._epoch(number)

    def _epoch(self, number: int) -> None:
        link, loader = self._link, self._loader
        began, batches = time.monotonic(), sampler.fetching(loader.prepare(number))
        making = time.monotonic() - began
        self._tally = self._begin(number, meet=True)
        self._tally.seen["loader_seconds"] = making
        if self._saver:
            self._saver.resume()
        with watch(link, "the next batch", loader.whereabouts) as pulse:
            # The workers start here, after the barrier, so none has read ahead of the clock.
            taken = islice(batches, self._config["max_batches"])
            for batch in taken:
                pulse.beat()
                with pulse.resting():
                    if not self._step(batch, pulse):
                        break
                    self._save_if_due(number)
                    self._was_saving = bool(self._saver and self._saver.busy)
            else:
                with pulse.resting():
                    if len(pulse.waits) != self._config["max_batches"]:
                        if early := self._peers.meet(0).most > 0:
                            link.remark(_UNEVEN)
                        loader.ran_out(len(pulse.waits), early)
            if self._saver:
                self._saver.pause()
            self._end()
            if number == self._config["epochs"]:
                with pulse.resting():
                    self._conclude()
            del taken, batches  # which stops the workers

    def _conclude(self) -> None:
        """Before the loader is let go of, since its own code then runs."""
        link, saver = self._link, self._saver
        if saver:
            link.saved(saver.seconds)  # a save that failed during the epochs fails the trial
        link.timed(saving=saver is not None)
        if saver:
            saver.finish()
            link.saved(saver.seconds)

    def _begin(self, epoch: int, meet: bool) -> Tally:
        self._link.begin("read", epoch, self._loader.group, meet)
        self._ended, self._late = time.monotonic(), 0.0
        return Tally(
            "read", steps=0, compute_seconds=0 if self._config["compute_seconds"] else None
        )

    def _end(self, epoch_goes_on: bool = False) -> None:
        """There are no steps after a checkpoint that ends its epoch."""
        self._loader.settle(self._tally)
        tallies = [self._tally] if self._tally.steps else []
        self._link.end(*tallies, at=self._ended, epoch_goes_on=epoch_goes_on)

    def _step(self, batch: Any, pulse: Pulse) -> bool:
        """False if another rank has run out, which ends the epoch for all."""
        tally, samples = self._tally, self._loader.samples(batch)
        least, most, waited = self._peers.meet(samples / self._config["batch_size"])
        if not least:
            return False
        size, computed = self._loader.bytes(batch), 0.0
        if step_seconds := self._config["compute_seconds"]:
            # A short batch takes that much less time. Waking late is neither compute nor the
            # loader's fault, so the next step makes up for it.
            computed = most * step_seconds
            due = pulse.last + waited + computed - self._late
            time.sleep(max(0, due - time.monotonic()))
            self._late = min(time.monotonic() - due, step_seconds)
            tally.compute_seconds = (tally.compute_seconds or 0) + computed
        self._link.step(size, computed)
        tally.bytes, tally.samples = tally.bytes + size, tally.samples + samples
        tally.steps, self._steps = (tally.steps or 0) + 1, self._steps + 1
        since, self._ended = self._ended, time.monotonic()
        self._observe(pulse, self._ended - since, computed)
        return True

    def _observe(self, pulse: Pulse, seconds: float, computed: float) -> None:
        seen = self._tally.seen
        if len(pulse.waits) == 1:
            seen["first_batch_seconds"] = pulse.waits[0]
            seen["first_step_seconds"], seen["first_step_compute_seconds"] = seconds, computed
            return
        self._tally.latencies.append(pulse.waits[-1])
        if self._was_saving:
            seen["saving_seconds"] = seen.get("saving_seconds", 0) + seconds
            seen["saving_compute_seconds"] = seen.get("saving_compute_seconds", 0) + computed
        else:
            seen["quiet_seconds"] = seen.get("quiet_seconds", 0) + seconds
            seen["quiet_compute_seconds"] = seen.get("quiet_compute_seconds", 0) + computed

    def _save_if_due(self, epoch: int) -> None:
        """Whatever time the accelerators stand still for a checkpoint is a phase of its own."""
        link, saver, settings = self._link, self._saver, self._config["checkpoint"]
        if saver is None or settings is None or self._steps % settings["every_steps"]:
            return
        background = settings["background"]
        late = background and self._peers.meet(saver.busy).most > 0
        if late or not background:
            self._end(epoch_goes_on=True)
            written = saver.written_bytes
            link.begin("checkpoint", epoch, meet=False)
            if not background:
                saver.start()
            saver.wait()
            self._peers.meet()
            link.end(Tally("checkpoint", bytes=saver.written_bytes - written))
            self._tally = self._begin(epoch, meet=False)
        if saver.copies:
            self._end(epoch_goes_on=True)
            link.begin("checkpoint", epoch, meet=False)
            began = time.monotonic()
            saver.start()
            self._peers.meet()
            link.end(Tally("checkpoint", seen={"blocked_seconds": time.monotonic() - began}))
            self._tally = self._begin(epoch, meet=False)
        elif background:
            saver.start()
