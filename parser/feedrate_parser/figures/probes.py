"""Adds up the probes of a trial's pods."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from statistics import fmean, median

from feedrate_api.records import Probe
from feedrate_api.records.histogram import Histogram
from feedrate_api.values import MIB
from feedrate_parser.figures import cpus
from feedrate_parser.measurement import Probed, Rereading, Result, Saving, Trial, Writing

FROM_THE_STORAGE = 0.9
"""The least share of some bytes that must have come from there, or a cache served them."""
IN_MEMORY = {"tmpfs", "ramfs"}

# Some more readers may get a little more from a storage that is at its limit, by chance.
_MORE_READERS, _NO_GROWTH = 1.4, 1.15
_UNEVEN = 0.7
_MOST_IDLE = 0.05
_MOSTLY_OWN_TIME, _MOST_SYNCING = 0.5, 0.25
_PART_OF_A_PAUSE, _LEAST_LEFT, _ENOUGH_READS = 1 / 4, 1 / 3, 5


_Made = dict[tuple[str, int], list[Probe]]
"""Each pod's, by the probe's name and by how many of that name came before it."""


def probed(trial: Trial, phase: str) -> Probed | None:
    """Only a probe that every pod made counts."""
    pods = [_numbered(result.probes) for result in trial.results]
    made = {key: [pod[key] for pod in pods] for key in pods[0] if all(key in pod for pod in pods)}
    if trial.course and trial.course.pauses:
        pause = trial.course.silent_seconds or median(trial.course.pauses)
        made = {key: left for key, each in made.items() if (left := _between_pauses(each, pause))}
    if not made:
        return None
    found = Probed()
    if loader := made.get(("loader", 0)):
        found.loader_by_pod = [
            (probe.samples_per_second or 0) * _sample_mib(result, phase)
            for probe, result in zip(loader, trial.results, strict=True)
        ]
        found.loader_cpus = fmean((each.usage.cpu_seconds or 0) / each.seconds for each in loader)
    if first := made.get(("firstByte", 0)):
        waits = Histogram.merged(each.latency for each in first if each.latency)
        found.first_byte_seconds = waits.percentile(50)
    if heads := made.get(("firstByte", 1)):
        found.requests_per_second = sum(each.samples for each in heads) / _seconds(heads)
        found.small_reads_were_made = True
    if whole := made.get(("whole", 0)):
        found.whole_files = _rate(whole)
    if alone := made.get(("alone", 0)):
        found.alone = _rate(alone[:1])
    _add_reading(found, made, trial.results)
    _add_writing(found, made, trial.results)
    if again := made.get(("loadAgain", 0)):
        found.load_again = _rate(again)
    return found


def _add_writing(found: Probed, made: _Made, results: list[Result]) -> None:
    if write := made.get(("write", 0)):
        found.writing = _written_mib(write) / _seconds(write) or None
    if beside := made.get(("beside", 0)):
        found.displaced = _displaced(found, beside)
    found.saving = _saving(made, results)


def _saving(made: _Made, results: list[Result]) -> Saving | None:
    syncs = Histogram.merged(each.latency for each in made.get(("sync", 0), ()) if each.latency)
    if (sync := syncs.percentile(50)) is None:
        return None

    def writing(probes: list[Probe]) -> Writing:
        writers, seconds = sum(each.writers or 0 for each in probes), _seconds(probes)
        syncing = sync * sum(each.written_files or 0 for each in probes) / writers
        crews = (each.model_copy(update={"readers": each.writers}) for each in probes)
        return Writing(
            writers=writers,
            rate=_written_mib(probes) / seconds,
            by_pod=[_written_mib([each]) / each.seconds for each in probes],
            mib=_written_mib(probes),
            of_the_storage=syncing < _MOST_SYNCING * seconds
            and not median(map(_gave_out, crews, results)),
        )

    rungs = [each for (name, _), each in made.items() if name == "save" and _written_mib(each)]
    again, alone = (made.get((name, 0), []) for name in ("saveAgain", "saveAlone"))
    found = Saving(sync, list(map(writing, rungs)), None, None, None)
    if rungs and _written_mib(again):
        since = max(each.end for each in again) - max(each.end for each in rungs[-1])
        found.again, found.kept_up = writing(again), _written_mib(again) / since.total_seconds()
    if _written_mib(alone):
        found.alone = _written_mib(alone) / alone[0].seconds
    return found


def _between_pauses(probes: list[Probe], pause: float) -> list[Probe]:
    """Without the pauses that the job met too, which are counted apart; none if little is left."""
    silences = (
        [s for s in each.silences or () if s >= _PART_OF_A_PAUSE * pause] for each in probes
    )
    paused = min(map(sum, silences))
    few = any(each.samples < _ENOUGH_READS * each.readers for each in probes)
    if paused >= _seconds(probes) * (1 - _LEAST_LEFT if few else 1):
        return []
    return [each.model_copy(update={"end": each.end - timedelta(0, paused)}) for each in probes]


def _add_reading(found: Probed, made: _Made, results: list[Result]) -> None:
    if not (rungs := [each for (name, _), each in made.items() if name == "read" and _rate(each)]):
        return
    found.by_readers = {sum(each.readers for each in rung): _rate(rung) for rung in rungs}
    found.run_mib = rungs[0][0].run_bytes and rungs[0][0].run_bytes / MIB
    found.rereading = _rereading(rungs[0], made.get(("again", 0)), made.get(("others", 0)))
    longest = made.get(("ceiling", 0))
    longest = longest if longest and _rate(longest) else rungs[-1]
    if found.rereading and found.rereading.shows_a_cache and _on_first_reads(rungs[-1]):
        # If the unread files ran out only then, the cache served part of the longer probe.
        longest = longest if _on_first_reads(longest) else min(longest, rungs[-1], key=_rate)
    # Its own rung may have been lost to a pause.
    found.by_readers.setdefault(sum(each.readers for each in longest), _rate(longest))
    found.by_readers = dict(sorted(found.by_readers.items()))
    _find_ceiling(found, longest, results)
    if (heads := made.get(("firstByte", 1))) and not found.run_mib:
        found.levelled_off |= _opens_ran_out(found, heads, results)
        found.requests_per_second = found.requests_per_second if _queued(found, heads) else None


def _queued(found: Probed, heads: list[Probe]) -> bool:
    """If each took no longer than a lone one, their rate is set by the readers and is no limit.

    But where a lone reader gets the whole ceiling, the storage serves one request at a time.
    """
    lone = found.by_readers[min(found.by_readers)]
    if found.levelled_off and lone * _NO_GROWTH >= (found.ceiling or 0):
        return True
    under_way = (found.requests_per_second or 0) * (found.first_byte_seconds or 0)
    return under_way < _UNEVEN * sum(each.readers for each in heads)


def _opens_ran_out(found: Probed, heads: list[Probe], results: list[Result]) -> bool:
    """Many readers began files no faster than one, and the ceiling is what so many files hold."""
    rate, first, share = found.requests_per_second, found.first_byte_seconds, results[0].share
    if not (rate and first and share and found.ceiling):
        return False
    readers = sum(each.readers for each in heads)
    queued = readers > len(heads) and rate * first <= _little_more(readers / len(heads))
    return queued and found.ceiling >= _UNEVEN * rate * share.bytes / share.files / MIB


def _little_more(times: float) -> float:
    """If so many times the readers get no more than this, they queue, within a tenth of a limit."""
    return max(_NO_GROWTH, math.sqrt(times))


def _rereading(
    first: list[Probe], again: list[Probe] | None, others: list[Probe] | None
) -> Rereading | None:
    """Of two turns at first reads, one may have met a pause."""
    return Rereading(max(_rate(first), _rate(others)), _rate(again)) if again and others else None


def _displaced(found: Probed, beside: list[Probe]) -> float:
    """At most, the storage does either the one or the other."""
    alone = found.by_readers.get(sum(each.readers for each in beside))
    if not (alone and found.writing and (written := _written_mib(beside))):
        return 0
    if _rate(beside) * _NO_GROWTH > alone:
        return 0
    return min((alone - _rate(beside)) * _seconds(beside) / written, alone / found.writing)


def _written_mib(probes: list[Probe]) -> float:
    return sum(each.written_bytes or 0 for each in probes) / MIB


def _find_ceiling(found: Probed, longest: list[Probe], results: list[Result]) -> None:
    *_, (most, briefly) = found.by_readers.items()
    fewer = {n: rate for n, rate in found.by_readers.items() if n * _MORE_READERS <= most}
    found.by_readers[most] = found.ceiling = rate = _rate(longest)
    found.by_readers[sum(each.readers for each in longest)] = rate  # which may be fewer
    even = rate >= _UNEVEN * briefly
    best = max(fewer.values(), default=0)
    if even and best > _NO_GROWTH * rate:  # too many readers do it harm
        found.ceiling = best
    found.levelled_off = even and rate <= _little_more(most / max(fewer, default=most)) * best
    if found.levelled_off and found.ceiling == rate and not found.run_mib:
        # Until the first files had opened, the storage was idle but for serving that request.
        serving = 1 / found.requests_per_second if found.requests_per_second else 0
        idle = max(0, (found.first_byte_seconds or 0) - serving) / _seconds(longest)
        found.ceiling = rate / (1 - min(idle, _MOST_IDLE))
    if (bursts := min(len(each.silences or ()) for each in longest)) >= _ENOUGH_READS:
        found.cut_short = 1 / bursts
    found.by_pod = [_rate([each]) for each in longest]
    found.clients_gave_out = median(map(_gave_out, longest, results)) > 0
    found.cached = any(map(_was_cached, longest, results))
    found.counted = all(each.usage.arrived_bytes is not None for each in longest)
    found.on_first_reads = _on_first_reads(longest)


def _on_first_reads(probes: list[Probe]) -> bool:
    repeated = sum(x.bytes if x.repeated_bytes is None else x.repeated_bytes for x in probes)
    return repeated <= (1 - FROM_THE_STORAGE) * sum(x.bytes for x in probes)


def _gave_out(probe: Probe, result: Result) -> bool:
    """Its CPUs were full, or its readers spent less time waiting for the storage than on them."""
    usage, usable = probe.usage, min(probe.processes, result.host.cpus if result.host else 1)
    busy = (usage.cpu_seconds or 0) / probe.seconds
    waiting = (usage.cpu_wait_seconds or 0) / probe.seconds
    return (
        busy >= cpus.MOST_BUSY * usable
        or busy + waiting >= _MOSTLY_OWN_TIME * probe.readers
        or (usage.throttled_seconds or 0) >= cpus.MOST_THROTTLED * probe.seconds
        or cpus.gcsfuse_is_starved(usage.gcsfuse, probe.seconds, result.host)
    )


def _was_cached(probe: Probe, result: Result) -> bool:
    """Counted, or else known from the epochs, before which the same eviction had no effect."""
    if result.host and result.host.filesystem in IN_MEMORY:
        return True
    if probe.usage.arrived_bytes is not None:
        return probe.usage.arrived_bytes < FROM_THE_STORAGE * probe.bytes
    return any(
        (span.usage.cached_bytes or 0) / span.epochs > (1 - FROM_THE_STORAGE) * result.share.bytes
        for span in result.spans
        if span.evicted and span.usage and result.share
    )


def _numbered(probes: Sequence[Probe]) -> dict[tuple[str, int], Probe]:
    seen: Counter[str] = Counter()
    numbered = {}
    for probe in probes:
        if probe.seconds > 0 or not probe.readers:
            numbered[probe.name, seen[probe.name]] = probe
        seen[probe.name] += 1
    return numbered


def _seconds(probes: Sequence[Probe]) -> float:
    window = max(each.end for each in probes) - min(each.start for each in probes)
    return window.total_seconds() or 1


def _rate(probes: Sequence[Probe]) -> float:
    return sum(each.bytes for each in probes) / MIB / _seconds(probes)


def _sample_mib(result: Result, phase: str) -> float:
    spans = result.spans_of(phase)
    return sum(s.bytes or 0 for s in spans) / MIB / (sum(s.samples or 0 for s in spans) or 1)
