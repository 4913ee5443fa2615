"""A driver that makes the probes, one after another and in all pods at once."""

from __future__ import annotations

import math
import time
from concurrent.futures import Future, wait
from typing import Any

from feedrate_runner.in_engine.link import Link, Tally
from feedrate_runner.in_engine.probing.config import (
    BLOCK_BYTES,
    PAGE_BYTES,
    PROBING,
    Probing,
    Saves,
)
from feedrate_runner.in_engine.probing.crew import Crew, Reads
from feedrate_runner.in_engine.probing.readers import Done, Visit
from feedrate_runner.in_engine.probing.writers import MORE_WRITERS, Writes
from feedrate_runner.in_engine.route import Route

_MORE_READERS = _FAR_QUICKER = 4
_GROWTH = 1.1
_LITTLE_GROWTH = _MORE_READERS ** (1 / 3)
_LEAST_SHARE = 0.9
# Of time. Those to spare are for the reads that are under way as each probe ends.
_UNITS, _SPARE_UNITS, _WRITING_UNITS = 11.5, 4.5, 1.5
_WRITING_RUNGS, _SAVING_UNITS, _MOST_WRITERS = 3, 3, 64
_NO_READS = Reads("job", 0)
_LONGEST_UNIT = 10
_LEAST_SILENCE_SECONDS = 0.2
# Few files are given up to time a first byte: the later probes need them unread.
_FIRST_BYTES_SHARE, _FEWEST_FIRST_BYTES, _MOST_FIRST_BYTES = 0.02, 3, 50


def main(link: Link[Probing]) -> None:
    config, crew = link.config, Crew(link.config, Route.given())
    if not (seconds := link.probe_seconds()):
        return
    probes, saves = _Probes(link, crew, seconds), config["saves"]
    if saves and saves["beside"] == "nothing":
        _probe_saving(link, probes, saves["writers"])
    few = min(_MOST_FIRST_BYTES, _FIRST_BYTES_SHARE * len(config["files"]))
    probes.measure("firstByte", Reads("heads", 1, most_visits=max(_FEWEST_FIRST_BYTES, few)), 0.5)
    rates = {1: probes.measure("read", Reads("job", 1))}
    probes.measure("again", Reads("job", 1, again=probes.visits), 0.5)
    probes.measure("others", Reads("job", 1), 0.5)
    readers, best = 1, 0.0
    while rates[readers] > best * _GROWTH and link.total(readers < config["most_readers"]):
        readers, best = readers * _MORE_READERS, rates[readers]
        rates[readers] = probes.measure("read", Reads("job", readers))
        if link.total(probes.overran) and rates[readers] < best * _LITTLE_GROWTH:
            # Requests queue, so more readers would only use up the time of the later probes.
            if best < rates[readers] * _GROWTH < best * _GROWTH**2:
                readers //= _MORE_READERS
            break
    if (ceiling := probes.measure("ceiling", Reads("job", readers), 3)) * _GROWTH < best:
        # More readers did harm, or else a cache or an allowance has run out since.
        probes.measure("read", Reads("job", readers // _MORE_READERS))
    # It stops once small requests have proved far quicker, for the sake of later trials' files.
    requests = ceiling / link.pods * probes.unit / max(1, min(config["mean_bytes"], BLOCK_BYTES))
    enough = math.inf if config["scatter"] else max(2, _FAR_QUICKER * requests / readers)
    probes.measure("firstByte", Reads("small", readers, most_visits=enough))
    if config["scatter"]:
        probes.measure("whole", Reads("whole", readers))
    if link.pods > 1:
        probes.measure("alone", Reads("job", readers if link.pod == 0 else 0), 2)
    if saves and saves["beside"] != "nothing":
        _probe_writing(probes, saves, rates)


def _probe_writing(probes: _Probes, saves: Saves, rates: dict[int, float]) -> None:
    """For a job that trains, whose reads got these rates."""
    writes = Writes(MORE_WRITERS * saves["writers"])
    probes.measure("write", _NO_READS, _WRITING_UNITS, writes)
    if saves["beside"] == "reads":
        fewest = min(n for n, rate in rates.items() if rate * _GROWTH >= max(rates.values()))
        probes.measure("beside", Reads("job", fewest), _WRITING_UNITS, writes)


def _probe_saving(link: Link[Probing], probes: _Probes, writers: int) -> None:
    """Before the reads: a cache that the saves filled is still full, and this pushes them out."""
    probes.measure("sync", _NO_READS, 1, Writes(writers, empty=True))
    more, best, most = writers, 0.0, writers
    for _ in range(_WRITING_RUNGS):
        rate = probes.measure("save", _NO_READS, _SAVING_UNITS, Writes(more))
        if rate <= best * _GROWTH or (more >= _MOST_WRITERS and more > writers):
            break
        more, best, most = more * MORE_WRITERS, rate, more
    probes.measure("saveAgain", _NO_READS, _SAVING_UNITS, Writes(writers))
    if link.pods > 1:
        probes.measure(
            "saveAlone", _NO_READS, _SAVING_UNITS, Writes(MORE_WRITERS * most * (link.pod == 0))
        )


class _Probes:
    def __init__(self, link: Link[Probing], crew: Crew, seconds: float) -> None:
        self._link, self._crew, config = link, crew, link.config
        units = _UNITS + _SPARE_UNITS + bool(config["scatter"]) + 2 * (link.pods > 1)
        if saves := config["saves"]:
            of_the_saves = 1 + _SAVING_UNITS * (_WRITING_RUNGS + (link.pods > 1))
            more = {"nothing": of_the_saves, "pauses": _WRITING_UNITS, "reads": 2 * _WRITING_UNITS}
            units += more[saves["beside"]]
        self.unit, self._end = min(seconds / units, _LONGEST_UNIT), time.monotonic() + seconds
        self._spoilt = False
        self.overran = False
        """Whether the last probe's last requests took much of a probe's time."""
        self.visits: list[Visit] = []
        """Of the last probe, if it had one reader."""

    def measure(
        self, name: str, reads: Reads, units: float = 1, writes: Writes | None = None
    ) -> float:
        """The bytes a second that all pods read, or else wrote; 0 if the probe was not made."""
        link, crew, seconds = self._link, self._crew, units * self.unit
        writers = writes.writers if writes else 0
        if link.total(self._spoilt or time.monotonic() + seconds + self.unit > self._end):
            return 0
        reads = reads._replace(readers=min(reads.readers, link.config["most_readers"]))
        link.begin_probe(name)
        start, turn, give_up = time.monotonic(), crew.turn[0], self._end - self.unit / 2
        # Beside writers, the readers go on for as long as those do.
        crew.until[0] = int(1e9 * (give_up if writers else start + seconds))
        reading, writing = crew.read(reads), crew.write(writes, seconds) if writes else []
        problem = _problem(writing, give_up)
        if writers:
            crew.until[0] = time.monotonic_ns()
        if problem := problem or _problem(reading, give_up):
            self._spoilt = True
            link.end(Tally(name, problem=problem))
            return link.total(0)
        self.overran = time.monotonic() > start + seconds + self.unit / 2
        done = [each for process in reading for each in process.result()]
        wrote = [each for process in writing for each in process.result()]
        tally = self._tally(name, reads, done)
        tally.probed["processes"] = len(reading) or len(writing)
        tally.probed["files_begun"] = crew.turn[0] - turn
        if writers:
            tally.probed["writers"] = writers
            tally.probed["written_bytes"] = sum(each.bytes for each in wrote)
            tally.probed["written_files"] = sum(len(each.seconds) for each in wrote)
        if writes and writes.empty:
            tally.latencies = [seconds for each in wrote for seconds in each.seconds]
        # The wait for a block that came too late is left out, unless it was long.
        ends = [*(each.end for each in done), *(each.end for each in wrote)]
        end = min(max([start + _LEAST_SHARE * seconds * (not writers), *ends]), time.monotonic())
        if reads.way != "heads" and not writers and done:
            tally.silences = _silences(done, start, end)
        link.end(tally, at=end)
        self.visits = done[0].visits if done else []
        moved = tally.bytes or tally.probed.get("written_bytes", 0)
        return link.total(moved / max(seconds, end - start))

    def _tally(self, name: str, reads: Reads, done: list[Done]) -> Tally:
        tally = Tally(
            name, bytes=sum(each.bytes for each in done), samples=sum(each.reads for each in done)
        )
        repeated = round(sum(each.repeated_bytes for each in done))
        tally.probed = {"readers": reads.readers, "repeated_bytes": repeated}
        if (scatter := self._link.config["scatter"]) and reads.way in ("job", "small"):
            tally.probed["run_bytes"] = scatter["bytes"] if reads.way == "job" else PAGE_BYTES
        if reads.way == "heads":
            tally.latencies = done[0].waits
        return tally


def _silences(done: list[Done], start: float, end: float) -> list[float]:
    """The times for which no reader got anything."""
    moments = (at / 1e9 for each in done for at in each.arrivals)
    edges = [start, *sorted(at for at in moments if start < at < end), end]
    # A user's Python may be 3.9, which has no itertools.pairwise.
    gaps = (edges[n] - edges[n - 1] for n in range(1, len(edges)))
    return [round(gap, 3) for gap in gaps if gap >= _LEAST_SILENCE_SECONDS]


def _problem(work: list[Future[Any]], give_up: float) -> str | None:
    ended, hung = wait(work, max(0, give_up - time.monotonic()))
    problems = [f"{error}" for each in ended if (error := each.exception())]
    return problems[0] if problems else "a read or a write took too long" if hung else None


if __name__ == "__main__":
    PROBING.run(main)
