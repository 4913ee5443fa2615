"""Around each timed phase: the cache, the barrier, the counters, and the record of it."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from statistics import fmean
from typing import cast

from feedrate_api.records import Observed, Phase, Probe, Usage
from feedrate_api.records.histogram import Histogram
from feedrate_api.records.timeline import Timeline
from feedrate_api.values import MIB
from feedrate_runner.host.usage import Counters, Meter, Mount
from feedrate_runner.in_engine.link import Tally
from feedrate_runner.pod.barrier.client import Barrier
from feedrate_runner.pod.context import PodContext
from feedrate_runner.pod.drivers import Note
from feedrate_runner.storage.datasets.sharding import Dealer, Files, total_bytes
from feedrate_runner.trial.caching import CachePreparer, Prepared
from feedrate_runner.trial.timeline import TimelineRecorder
from feedrate_runner.watching.watch import Watch

# Probes may add this share of a trial's time, or this many seconds if that is more.
PROBE_SHARE, PROBE_SECONDS = 0.2, 20
_LEAST_PROBE_SECONDS = 5
BETWEEN_PHASES = "between phases"


@dataclass(frozen=True)
class _Begun:
    name: str
    epoch: int
    reads_files: bool
    evicted: bool | None
    cached_bytes: int | None
    counters: Counters
    probe: bool = False


class Phases:
    def __init__(self, pod: PodContext, barrier: Barrier) -> None:
        self.barrier = barrier
        self.shardings: dict[str, Dealer] = {}
        self.done: list[Phase] = []
        self.probes: list[Probe] = []
        self.problems: list[str] = []
        """What went wrong after the timed phases, such as why a probe was given up."""
        self.remarks: list[str] = []
        self.save_seconds: list[float] = []
        self.doing = "setting up"
        self.recorder = TimelineRecorder()
        self.watch: Watch | None = None
        self.before_the_first: Callable[[], Awaitable[None]] | None = None
        self.lightly = False
        """Whether the main phase's files are left alone until the job opens them."""
        self.used_before = False
        """Whether the run had read or written them before this trial."""
        self._opened: Files = {}
        self._dealt: Files = {}
        self._pod = pod
        self._main_phase = pod.spec.workload.chosen.main_phase
        self._watched_phase = pod.spec.workload.chosen.reading_phase or self._main_phase
        self._times_out = time.monotonic() + pod.work.timeout_seconds
        self._probes_end: float | None = None
        self.read_from(None)
        self._cache = CachePreparer(pod)
        self._counters: Counters | None = None

    def read_from(self, mount: Mount | None) -> None:
        """Says where the files are, before the first phase. None is a bucket, or a server."""
        self.mount = mount
        self.meter = Meter(self._pod.cgroup, mount, own_pod=not self._pod.site.local)

    async def files(self, group: str, epoch: int) -> Files:
        return await asyncio.to_thread(self.shardings[group].files, epoch)

    def opened(self) -> Files:
        """The main phase's files that this pod has read, the one that it read longest ago first."""
        latest = self.watch.opened() if self.watch else None
        for path, size in (self._dealt if latest is None else latest).items():
            self._opened[path] = self._opened.pop(path, 0) or size
        return self._opened

    def dealt_bytes(self) -> int:
        """Of this epoch's files."""
        return total_bytes(self._dealt, self.opened()) if self._dealt else 0

    async def begin(self, name: str, epoch: int, group: str | None, meet: bool) -> float:
        """When to start, on this pod's steady clock."""
        evicted = cached = None
        if prepare := self.before_the_first:
            self.before_the_first = None
            await prepare()
        if meet and group:
            # No pod may still be reading, or it would be disturbed, and refill a shared cache.
            await self.barrier.meet()
            self.doing = f"preparing the cache for {name} {epoch}"
            files = await self.files(group, epoch)
            evicted, cached = await asyncio.to_thread(self._prepare, name, epoch, group, files)
        if meet and epoch <= 2:  # a trial may be too short for the watch to see it
            await asyncio.to_thread(self.meter.sample_memory)
        if meet and self.watch and name == self._watched_phase:
            await self.watch.begin_epoch()
            self.recorder.served = None if self.watch.problem else self._served
        if meet or self._counters is None:
            self._counters = await asyncio.to_thread(self.meter.read)
        self._begun = _Begun(name, epoch, bool(group), evicted, cached, self._counters)
        self.doing = f"in {name} {epoch}"
        if not meet:
            return 0
        start = await self.barrier.meet()
        self._pod.say(f"Timing {name} {epoch}.")
        return start.at

    def _prepare(self, name: str, epoch: int, group: str, files: Files) -> Prepared:
        if name == self._main_phase:
            opened, self._dealt = self.opened(), files
            if self.lightly:
                # A user's loader is dealt no files.
                again = {path: size for path, size in opened.items() if path in files or not files}
                earlier = files if self.used_before and epoch == 1 else {}
                return self._cache.prepare_lightly(again, earlier)
        read = sum(p.bytes for p in self.done if (p.name, p.epoch) == (name, epoch - 1))
        return self._cache.prepare(self.mount, self.meter, group, files, read)

    def saved(self, seconds: list[list[float]]) -> None:
        """A checkpoint is whole when its slowest process is done."""
        self.save_seconds = [max(each) for each in zip(*seconds, strict=False)]

    def remark(self, note: str) -> None:
        if note not in self.remarks:
            self.remarks.append(note)

    def give_up(self, problem: str) -> None:
        self.problems.append(f"While {self.doing}, a pod gave up: {problem.rstrip('.'):.300}.")
        self._pod.say(self.problems[-1])

    def probe_budget(self) -> float:
        """The time for probes that begin now. They are to end well before the trial times out."""
        timed = sum(phase.seconds for phase in self.done)
        left = self._times_out - time.monotonic()
        return min(max(PROBE_SECONDS, PROBE_SHARE * timed), left / 2)

    def renew_probe_budget(self) -> None:
        self._probes_end = None

    async def probe_seconds(self) -> float:
        """What is left for probes, by pod 0's count. The time runs from the first call."""
        if not self._pod.work.probes:
            return 0
        self.doing = "setting up a probe"
        await self.barrier.meet()
        now = time.monotonic()
        if self._probes_end is None:
            self.meter.freeze_memory()
            self._probes_end = now + self.probe_budget()
        left: float = (await self.barrier.meet(left=self._probes_end - now)).news.get("left", 0)
        return left if left >= _LEAST_PROBE_SECONDS else 0

    async def begin_probe(self, name: str) -> float:
        loader = name == "loader"
        if (doing := f"probing the {'loader' if loader else 'storage'} alone") != self.doing:
            self.doing = doing
            self._pod.say(f"{doing.capitalize()}.")
        counters = await asyncio.to_thread(self.meter.read)
        self._begun = _Begun(name, 1, not loader, None, None, counters, probe=True)
        return (await self.barrier.meet()).at

    def steps(self, note: Note, processes: int) -> int:
        """Gives about how many bytes they took."""
        steps, utc = note["steps"], self.barrier.utc
        size: int = sum(size for _, size, _ in steps)
        if self._begun.name != self._main_phase:
            return size
        if self.watch and self.watch.wanted.package:
            # A user's loader counts no bytes. The phase's are shared out evenly among its steps.
            size = self.watch.between(note["since"], steps[-1][0])[0] // processes
            steps = [(end, 1, computed) for end, _, computed in steps]
            if note["process"] == 0:  # the others keep step with it
                self.watch.stepped(len(steps))
        steps = [(utc(end), each, computed) for end, each, computed in steps]
        self.recorder.add_steps(note["process"], processes, utc(note["since"]), steps)
        return size

    async def end(self, reports: list[Note]) -> None:
        tallies = [Tally(**tally) for report in reports for tally in report["tallies"]]
        read = sum(tally.bytes for tally in tallies) if self._begun.reads_files else None
        watch = self.watch if self._begun.name == self._watched_phase else None
        ahead = sum(tally.ahead_bytes for tally in tallies)
        if watch:
            epoch_ends = not reports[0]["goes_on"]
            await watch.observe(epoch_ends)
            read, ahead = watch.credit(read or 0, ahead, epoch_ends)
        self._counters = await asyncio.to_thread(self.meter.read)
        usage = self.meter.between(self._begun.counters, self._counters, (read or 0) + ahead)
        cached = watch.found_cached() if watch and self.lightly else self._begun.cached_bytes
        usage = usage.model_copy(update={"cached_bytes": cached})
        start, end = min(each["start"] for each in reports), max(each["end"] for each in reports)
        if self._begun.probe:
            self._keep_probe(tallies, self._phase(tallies, start, end, usage))
            return
        for name in dict.fromkeys(tally.name for tally in tallies):
            phase = self._phase([each for each in tallies if each.name == name], start, end, usage)
            if watch and watch.wanted.sampled:
                credit = watch.settle(read or 0, ahead, usage)
                phase = phase.model_copy(update={"bytes": credit, "ahead_bytes": ahead or None})
            self.done.append(phase)
            if name == self._main_phase:
                window = phase.start.timestamp(), phase.end.timestamp()
                self.recorder.end_phase(*window, phase.bytes, by_steps=watch is not None)
            rate = f", {phase.bytes / MIB / (end - start):,.1f} MiB/s" if phase.bytes else ""
            self._pod.say(f"Finished {name} {phase.epoch} in {end - start:.1f} s{rate}.")
        self.doing = BETWEEN_PHASES

    def timeline(self) -> Timeline | None:
        silences = self.watch.serving.silences if self.watch else []
        return self.recorder.timeline((self.barrier.utc(at), seconds) for seconds, at in silences)

    def _served(self, start: float, end: float) -> tuple[int, float]:
        assert self.watch
        ahead = self.barrier.utc(0)
        return self.watch.between(start - ahead, end - ahead)

    def _keep_probe(self, tallies: list[Tally], phase: Phase) -> None:
        if problem := next((tally.problem for tally in tallies if tally.problem), None):
            self.give_up(problem)
            return
        sums: Counter[str] = Counter()
        for tally in tallies:
            sums.update(tally.probed)
        silences = [seconds for tally in tallies for seconds in tally.silences]
        self.probes.append(Probe(**dict(phase) | sums, silences=silences or None))

    def _phase(self, parts: list[Tally], start: float, end: float, usage: Usage) -> Phase:
        steps = [part.steps for part in parts if part.steps is not None]
        computed = [part.compute_seconds for part in parts if part.compute_seconds is not None]
        latency = Histogram.of(chain.from_iterable(part.latencies for part in parts))
        return Phase(
            name=parts[0].name,
            epoch=self._begun.epoch,
            start=datetime.fromtimestamp(self.barrier.utc(start), UTC),
            end=datetime.fromtimestamp(self.barrier.utc(end), UTC),
            bytes=sum(part.bytes for part in parts),
            ahead_bytes=sum(part.ahead_bytes for part in parts) or None,
            samples=sum(part.samples for part in parts),
            steps=min(steps, default=None),
            compute_seconds=fmean(computed) if computed else None,
            evicted=self._begun.evicted,
            usage=usage,
            latency=latency if latency.count else None,
            observed=_observed(parts),
        )


def _observed(parts: list[Tally]) -> Observed | None:
    sums: dict[str, float] = defaultdict(float)
    for name, value in chain.from_iterable(part.seen.items() for part in parts):
        sums[name] += cast(float, value)
    return Observed(**{name: each / len(parts) for name, each in sums.items()}) if sums else None
