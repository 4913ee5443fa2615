"""From the evidence to the model's inputs, and whether the model then explains the trial."""

import math
from dataclasses import dataclass, replace
from typing import Self

from feedrate_parser import model
from feedrate_parser.diagnosis import belief
from feedrate_parser.diagnosis.evidence import SATURATED, Evidence
from feedrate_parser.figures import cpus, utilisation
from feedrate_parser.model import (
    Capacity,
    Crowding,
    Demand,
    Limit,
    Prediction,
    Shape,
    Writes,
)

_FULLEST = 0.98
_MORE_WRITERS = 4
"""Than the job has, in the probe of writing."""


@dataclass(frozen=True)
class Fit:
    capacity: Capacity
    demand: Demand
    shape: Shape
    """The one that ran."""
    pace: float
    """At which the job read while nothing else held it up."""
    keeps_up: bool
    """Whether that alone meets the target."""
    believed: bool

    def predict(self, shape: Shape | None = None) -> Prediction:
        prediction = model.predict(self.capacity, self.demand, shape or self.shape)
        assert prediction, "a capacity is at least what the job got"
        return prediction

    def needed(self, shape: Shape) -> float | None:
        return self.demand.rate and shape.accelerators * self.demand.rate * self.demand.target

    def feeds(self, shape: Shape) -> bool:
        needed = self.needed(shape)
        return needed is not None and self.predict(shape).rate >= needed

    def with_capacity(self, **changes: object) -> Self:
        return replace(self, capacity=replace(self.capacity, **changes))  # type: ignore[arg-type]

    def without(self, *hidden: Limit) -> Self:
        lasting = {limit: s for limit, s in self.capacity.waits.items() if limit not in hidden}
        pauses = {limit: x for limit, x in self.capacity.pauses.items() if limit not in hidden}
        return self.with_capacity(waits=lasting, pauses=pauses)

    def in_the_long_run(self) -> Self:
        """Without the waits that longer epochs and reading ahead would hide."""
        return self.without("StartUp", "Lockstep")


def fit(seen: Evidence) -> Fit:
    point, goal = seen.point, seen.point.utilisation.goal
    pod_cpus = seen.cpus_to_be_had or seen.cpus
    shape = Shape(point.pods, seen.accelerators, seen.busy_readers, pod_cpus)
    waits, writes = _waits(seen, shape), _writes(seen, shape)
    pace = _pace(seen, shape, writes, waits)
    keeps_up = seen.needed is not None and pace >= seen.needed
    demand = _demand(seen, shape, pace)
    if seen.demand and goal:
        fullest = pace / seen.demand if keeps_up else max(_FULLEST, goal / 100)
        demand = replace(demand, target=goal / 100, fullest=fullest)
    capacity = replace(
        _capacity(seen, shape, pace), waits=waits, pauses=_pauses(seen), writes=writes
    )
    # That the probes ran out of readers is no reason for the job to get no more.
    limits = replace(capacity, rate=None) if seen.limit == "Unreached" else capacity
    foretold = model.predict(limits, replace(demand, fullest=1), shape)
    measured = seen.ceiling or (seen.loader and not keeps_up)
    explained = foretold and (
        keeps_up or belief.explains(seen, capacity, shape, pace, foretold.reading)
    )
    believed = bool(measured and explained)
    if capacity.rate is None:
        capacity = replace(capacity, rate=seen.delivered, limit="Unreached")
    found = Fit(capacity, demand, shape, pace, keeps_up, believed and not seen.cache)
    return _with_the_trials_readers(found, seen.delivered) if found.believed else found


def _with_the_trials_readers(found: Fit, delivered: float) -> Fit:
    """Starved readers are never idle, so the trial itself shows what each one delivers."""
    capacity, demand, shape = found.capacity, found.demand, found.shape
    rate, seconds = (
        model.readers_rate(capacity, demand, shape),
        model.reader_seconds(capacity, demand),
    )
    may_be_idle = found.keeps_up or capacity.limit != "Unreached"
    if not (rate and seconds) or (may_be_idle and rate > max(found.predict().reading, delivered)):
        return found
    took = max(1, shape.readers or 0) * shape.accelerators / delivered
    if demand.rate and not shape.readers:
        took -= 1 / demand.rate
    if took <= 0:
        return found

    def scaled(part: float | None) -> float | None:
        return part and part * took / seconds

    found = replace(found, demand=replace(demand, decoding_seconds=scaled(demand.decoding_seconds)))
    return found.with_capacity(
        serving_seconds=scaled(capacity.serving_seconds),
        latency_seconds=scaled(capacity.latency_seconds),
    )


def _pace(seen: Evidence, shape: Shape, writes: Writes | None, waits: dict[Limit, float]) -> float:
    """`delivered` has each epoch's first step in it. The mean has the pauses that came after."""
    busy, pace = seen.point.utilisation, seen.delivered
    if seen.demand and busy.mean and not seen.point.decay:
        mean = min(busy.mean, busy.slowest_pod or busy.mean)
        if (stalls := seen.point.stalls) and stalls.silent_seconds and busy.overall:
            mean /= max(mean / 100, 1 - stalls.percent_of_time / 100 * busy.mean / busy.overall)
        pace = max(pace, seen.demand * mean / 100)
    slowed = sum(seconds for limit, seconds in waits.items() if limit in ("Bursts", "Handover"))
    if writes and writes.behind:  # which slowed the reads
        lost = (seen.point.mean_of("checkpointLostPercent") or 0) - (busy.checkpoint_percent or 0)
        slowed += _seconds_for(max(0, lost), seen, shape)
    if seen.demand and slowed:
        pace = 1 / max(1 / pace - slowed / shape.accelerators, 1 / seen.demand)
    return min(pace, seen.demand) if seen.demand else pace


def _demand(seen: Evidence, shape: Shape, pace: float) -> Demand:
    rate = seen.demand and seen.demand / shape.accelerators
    if seen.costs:
        return Demand(rate, decoding_seconds=seen.costs.decoding, cpu_seconds=seen.costs.cpu)
    if not seen.loader:
        return Demand(rate)
    readers, cpu_seconds = shape.accelerators * max(1, seen.readers.count), None
    if seen.loader_cpus and seen.cpus:
        used = min(seen.loader_cpus / cpus.MOST_BUSY, seen.cpus)
        cpu_seconds = shape.pods * min(used / seen.loader, seen.cpus / pace)
    return Demand(rate, decoding_seconds=readers / seen.loader, cpu_seconds=cpu_seconds)


def _capacity(seen: Evidence, shape: Shape, pace: float) -> Capacity:
    slow = seen.slow_pod
    capacity = Capacity(None, seen.limit, slowest_pod=slow.rate if slow else None)
    if not (seen.ceiling and seen.lone_reader):
        return replace(capacity, latency_seconds=seen.costs.storage if seen.costs else None)
    wait = 1 / seen.lone_reader / seen.readers.streams_each
    crowding = _crowding(seen, shape, pace)
    if seen.costs:  # A storage that is full makes each reader wait longer than it would alone.
        full = crowding or seen.delivered >= SATURATED * seen.ceiling
        own = _between_pauses(seen.costs.storage, min(wait, 1 / seen.ceiling), seen, shape)
        wait = min(wait, own) if full else own
    # Part of the wait is the storage's being at its limit, if that limit is too low for the job.
    serving = None
    in_turn = seen.limit != "Unreached" and not seen.streams_are_capped
    if in_turn and not (seen.needed and seen.ceiling >= seen.needed):
        serving = wait if seen.first_fill >= SATURATED else wait * seen.first_fill
    elif in_turn:  # If not, only the larger part is set beside the loader's time.
        transfer = min(wait, 1 / seen.ceiling)
        serving = min(transfer, wait - transfer)
    ceiling = max(seen.ceiling, seen.delivered)
    return replace(
        capacity,
        rate=ceiling / seen.point.pods if seen.limit == "ClientBandwidth" else ceiling,
        crowding=crowding,
        serving_seconds=serving,
        latency_seconds=wait - serving if serving else wait,
    )


def _between_pauses(waited: float, least: float, seen: Evidence, shape: Shape) -> float:
    """Of the readers' wait for each MiB. They all sit out each pause, which is counted apart."""
    if not (stalls := seen.point.stalls):
        return waited
    with_the_hidden = max(1, (stalls.silent_seconds or 0) / stalls.longest_seconds)
    paused = _seconds_for(stalls.percent_of_time * with_the_hidden, seen, shape)
    return max(min(waited, least), waited - paused * max(1, shape.readers or 0))


def _crowding(seen: Evidence, shape: Shape, pace: float) -> Crowding | None:
    """The probes got less with more readers, and so did the job, which has more than is best."""
    best, most = max(seen.by_readers, key=seen.by_readers.__getitem__), max(seen.by_readers)
    peak, own = seen.by_readers[best], (shape.readers or 0) * shape.accelerators
    if seen.point.stalls:  # A probe that met a pause got less too.
        return None
    if not (seen.reached and own > best and max(pace, seen.by_readers[most]) < SATURATED * peak):
        return None
    power = math.log(peak / seen.by_readers[most], most / best)
    starved = seen.needed is None or pace < seen.needed
    return Crowding(best, math.log(peak / pace, own / best) if starved else power)


def _pauses(seen: Evidence) -> dict[Limit, float]:
    if not (stalls := seen.point.stalls):
        return {}
    return {"ShortStalls" if stalls.silent_seconds else "Stalls": stalls.percent_of_time / 100}


def _waits(seen: Evidence, shape: Shape) -> dict[Limit, float]:
    busy, stalls = seen.point.utilisation, seen.point.stalls
    waits: dict[Limit, float] = {}
    if seen.demand and (bursts := seen.point.bursts):
        waits["Bursts"] = _seconds_for(bursts.percent_of_time, seen, shape)
    # Every loader takes a little in the accelerator's process, which is no cause.
    handover = seen.costs.handover if seen.costs and seen.demand and busy.met is False else 0
    if handover > max(0, belief.waiting(seen, shape, seen.delivered)) / 2:
        waits["Handover"] = handover
    # Where reading is slow, the first steps are slow for the same reason.
    if busy.mean and busy.overall and busy.goal and busy.mean >= busy.goal:
        first = 100 - 100 * busy.overall / busy.mean - utilisation.interrupted_percent(busy, stalls)
        waits["StartUp"] = _seconds_for(max(first, 0), seen, shape)
        if busy.lockstep and busy.lockstep < busy.overall:
            waits["Lockstep"] = _seconds_for(100 * busy.overall / busy.lockstep - 100, seen, shape)
    return waits


def _writes(seen: Evidence, shape: Shape) -> Writes | None:
    point, load = seen.point, utilisation.saving_load(seen.measurement)
    percents = [point.utilisation.checkpoint_percent, point.mean_of("checkpointLostPercent")]
    if not (seen.demand and point.accelerators and (any(percents) or load)):
        return None
    lost = _seconds_for(max(filter(None, percents), default=None), seen, shape)
    saving, behind = load and load * shape.accelerators / seen.demand, seen.saves_in_background
    if saving and not behind:  # a trial has fewer saves than it has intervals
        lost = saving
    if behind and load and load > 1:  # The model works out the wait for saves that are late.
        lost -= _seconds_for(point.utilisation.checkpoint_percent, seen, shape)
    writes = Writes(point.accelerators, lost, saving if behind else None, point.accelerators)
    if not (seen.writing and (each := point.mean_of("checkpointWriteMibPerSecond"))):
        return writes
    own = each * point.pods
    times = seen.writing / own if seen.writing * SATURATED > own else 1
    written = own * load / seen.demand if behind and load else 0
    return replace(
        writes,
        most=times * point.accelerators,
        reached=times < SATURATED * _MORE_WRITERS,
        displaced=seen.displaced * written,
    )


def _seconds_for(percent: float | None, seen: Evidence, shape: Shape) -> float:
    """A share of all the timed windows, as an accelerator's seconds for each MiB that it read."""
    overall = seen.point.utilisation.overall
    rate = seen.demand * overall / 100 if seen.demand and overall else None
    rate = rate or seen.point.total["mibPerSecond"].mean
    return percent / 100 * shape.accelerators / rate if percent and rate else 0
