"""Watching one driver through its timed epochs."""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from feedrate_api.records import Usage
from feedrate_api.records.watching import Access, ReadersTime
from feedrate_runner.in_engine import sampler
from feedrate_runner.pod.context import PodContext
from feedrate_runner.watching import library
from feedrate_runner.watching.credit import Credit
from feedrate_runner.watching.ledger import Bytes, Counts, Ledger
from feedrate_runner.watching.sampling import Sampling
from feedrate_runner.watching.serving import POLL_SECONDS, Serving, SoFar

_SAMPLES_A_SECOND_FOR_EACH_CPU, _MOST_SAMPLES_A_SECOND = 25, 200
_CROWDED = 4
"""Readers for each CPU. With more, each sample also costs a switch to a process that is cold."""


@dataclass(frozen=True)
class Watching:
    """What a workload asks for."""

    sampled: bool = False
    """Whether its driver runs the sampler, and is credited with what the storage had to give."""
    package: str | None = None
    """That of the user's own code."""
    most_steps: int | None = None
    """After which an epoch ends, whatever the loader has read."""


class Watch:
    def __init__(
        self, pod: PodContext, roots: Sequence[str], wanted: Watching, evicts: bool
    ) -> None:
        """With `evicts`, each file leaves the page cache as an epoch first opens it."""
        self.wanted = wanted
        self.env: dict[str, str] = {}
        self.problem: str | None = None
        """Why the job's calls cannot be counted."""
        self._pod, self._ledger, self._sampling = pod, Ledger(roots, evicts), Sampling()
        self._earlier, self._now, self._epochs, self._workers = Counts(), Counts(), 0, 0
        self._root, self._real_root = roots[0], f"{roots[1]}/"
        self._credit, self._held = Credit(wanted.most_steps), 0
        self.serving = Serving()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            await self._preload()
            if self.wanted.sampled:
                path = str(self._pod.temporary / "samples")
                stack.enter_context(self._sampling.listening(path))
                self.env[sampler.VARIABLE] = json.dumps(self._sampler_settings(path))
            self._poll()
            stack.callback(lambda: self._next_poll.cancel())
            yield

    async def begin_epoch(self) -> None:
        self._earlier, self._now = _sum(self._earlier, self._now), Counts()
        self._epochs += 1
        self._credit, self._held = Credit(self.wanted.most_steps), 0
        self._ledger.begin_epoch()
        await self._sampling.look()  # what is mapped already was not fetched in this epoch
        self.serving.begin_epoch(self._so_far())
        self._sampling.timing = True

    def stepped(self, steps: int) -> None:
        """Each accelerator has just ended so many more, fed by a user's loader."""
        self._credit.consumption.note(steps, self._ledger.total("read_bytes"))

    async def observe(self, epoch_ends: bool) -> None:
        """Take the counts of this epoch so far. Later calls count only if this is done again."""
        self._sampling.hear()
        if epoch_ends:
            self._sampling.timing = False
            await self._sampling.look()
        self._now = self._ledger.counts()
        self._workers = max(self._workers, self._now.totals["workers"])

    def credit(self, counted: int, ahead: int, epoch_ends: bool) -> tuple[int, int]:
        if not self.wanted.sampled:
            return counted, ahead
        return self._credit.due(self._now.bytes, counted, ahead, epoch_ends)

    def settle(self, credit: int, ahead: int, usage: Usage) -> int:
        return self._credit.settle(self._now.bytes, credit, ahead, usage)

    def found_cached(self) -> int | None:
        """Of the files that were opened since this was last asked. None if the kernel won't say."""
        size, before = self._now.bytes, self._held
        self._held = round(size.held)
        return None if size.matter(size.blind) else max(0, self._held - before)

    def opened(self) -> dict[str, int] | None:
        """This epoch's files so far, in order, with their sizes; or None, if they are not known."""
        if self.problem or (files := self._ledger.opened()) is None:
            return None
        root, real = f"{self._root}/", self._real_root
        return {
            root + path.removeprefix(real) if path.startswith(real) else path: size
            for path, size in files.items()
        }

    def note(self) -> str | None:
        """What the report should say of the job's bytes."""
        if self.problem:
            return (
                "The job's calls on its files could not be counted, since the library for that "
                f"could not be compiled ({self.problem}). Install a C compiler."
            )
        if self.wanted.package and not self.access():
            return (
                f"The loader was not seen to read any file in {self._root}, so its bytes are not "
                "known. Does it read from elsewhere, or from a copy that it made?"
            )
        if self._credit.may_be_too_high():
            return (
                "The loader read most of its bytes as it started, and too unevenly afterwards to "
                "give a rate. All of them count, so the demand may be too high. Raise maxBatches."
            )
        return None

    def between(self, start: float, end: float) -> tuple[int, float]:
        self.serving.note(self._so_far())
        return self.serving.between(start, end)

    def access(self) -> Access | None:
        """None if no call on the dataset's files was seen."""
        counts = _sum(self._earlier, self._now)
        totals, size = counts.totals, counts.bytes
        if not size.needed:
            return None
        return Access(
            epochs=self._epochs,
            opens=totals["opens"],
            opening_seconds=totals["opening_ns"] / 1e9,
            reads=totals["reads"],
            reading_seconds=totals["reading_ns"] / 1e9,
            cpu_seconds=totals["cpu_ns"] / 1e9,
            read_bytes=totals["read_bytes"],
            median_read_bytes=_median_read_bytes(counts),
            silences=self.serving.silence_count,
            runs=totals["runs"],
            jumps=totals["jumps"],
            skips=totals["skips"],
            skipped_bytes=totals["skipped_bytes"],
            rewinds=totals["rewinds"],
            distinct_bytes=round(size.distinct),
            mapped_bytes=round(size.mapped),
            fetched_bytes=None if size.matter(size.blind) else round(size.fetched),
            unseen_reads=size.matter(size.unseen),
            workers=self._workers if self.wanted.sampled else None,
        )

    def sweeps(self) -> bool:
        """Whether most bytes come in one pass over each file, whatever looks at its index."""
        counts = _sum(self._earlier, self._now)
        return 2 * counts.totals["swept_bytes"] > counts.totals["read_bytes"] + counts.bytes.mapped

    def readers_time(self) -> ReadersTime | None:
        return self._sampling.record(self._pod.secrets.hide)

    async def _preload(self) -> None:
        try:
            built = await asyncio.to_thread(library.ensure)
        except library.NoLibraryError as error:
            self.problem = str(error)
            return
        # The loader would split a path at any space or colon.
        (link := self._pod.temporary / "calls.so").symlink_to(built)
        preloaded = " ".join(filter(None, [str(link), os.environ.get("LD_PRELOAD")]))
        self.env |= {"LD_PRELOAD": preloaded, "FEEDRATE_LEDGER": self._ledger.path}

    def _sampler_settings(self, path: str) -> sampler.Settings:
        """The pod's samples cost the same share of its CPUs, however many readers it has."""
        workload, cpus = self._pod.spec.workload.chosen, self._pod.cgroup.usable_cpus()
        each = readers.count if (readers := workload.readers()) else 0
        processes = workload.loaders_per_pod * (each + 1)
        rate = min(_SAMPLES_A_SECOND_FOR_EACH_CPU * min(cpus, processes), _MOST_SAMPLES_A_SECOND)
        crowding = max(1, processes / cpus)
        return sampler.Settings(
            socket=path,
            seconds=processes / rate * max(1, crowding / _CROWDED),
            crowding=crowding,
            package=self.wanted.package,
        )

    def _poll(self) -> None:
        """A callback takes one turn of the event loop, where a task that sleeps takes two."""
        self._next_poll = asyncio.get_running_loop().call_later(POLL_SECONDS, self._poll)
        so_far = self._so_far()
        if self._sampling.timing:
            self.serving.note(so_far)

    def _so_far(self) -> SoFar:
        self._sampling.hear()
        total, sampled = self._ledger.total, self._sampling.sums
        return SoFar(
            at=time.monotonic(),
            reads=total("reads") + int(sampled["faults"]),
            read_bytes=total("read_bytes"),
            fetched_bytes=total("fetched"),
            reading_seconds=total("reading_ns") / 1e9 + sampled["faulting_seconds"],
            opening_seconds=total("opening_ns") / 1e9,
        )


def _sum(first: Counts, second: Counts) -> Counts:
    size = Bytes()
    for each in (first, second):
        size.add(each.bytes, 1)
    return Counts(
        first.totals + second.totals,
        first.reads_by_size + second.reads_by_size,
        first.bytes_by_size + second.bytes_by_size,
        size,
    )


def _median_read_bytes(counts: Counts) -> int | None:
    """The mean of the reads within the same power of two."""
    left = counts.reads_by_size.total() / 2
    for power, reads in sorted(counts.reads_by_size.items()):
        if (left := left - reads) <= 0:
            return round(counts.bytes_by_size[power] / reads)
    return None
