"""The utilisation of any number of accelerators in lockstep, as a range.

Its low end counts on no more than the test was given. Its high end is held only by limits that the
test reached. Times are in steps that never wait, so 2 is half the pace.
"""

import math
from dataclasses import dataclass, replace

from feedrate_parser import model
from feedrate_parser.forecasting import tails
from feedrate_parser.forecasting.series import Limits
from feedrate_parser.model import Capacity, Demand, Limit, Shape
from feedrate_parser.report.base import Range
from feedrate_parser.report.forecast import FleetLimit

PRECISION = 0.03
"""Of a probe or a trial."""
_LEAST_OF_A_LIMIT = 0.9
"""A job reads less neatly than a probe."""
_ERROR_OF_TAILS = {"low": 1.05, "high": 0.85}
"""Of the formula, beside a simulation of every reader."""
_MOST_TIMES = 1e7
_CAUSES: dict[Limit, FleetLimit] = {
    "Bandwidth": "Bandwidth",
    "RequestRate": "RequestRate",
    "Latency": "Latency",
    "Loader": "Loader",
    "Straggler": "Straggler",
    "Contention": "Contention",
    "Checkpoints": "Checkpoints",
}


@dataclass(frozen=True)
class Outlook:
    limits: Limits
    accelerators: int
    per_node: int

    @property
    def nodes(self) -> int:
        return math.ceil(self.accelerators / self.per_node)

    @property
    def rate(self) -> float:
        return self.accelerators * self.limits.rate_each

    @property
    def node_rate(self) -> float:
        return min(self.per_node, self.accelerators) * self.limits.rate_each

    @property
    def target(self) -> float:
        return self.limits.demand.target

    def busy(self, tuned: bool = False) -> Range:
        """A tuned loader has readers and CPUs enough, and a queue that hides its own waits."""
        times, saving = self._at_best(tuned)
        high = 100 / (max(times.values()) + saving)
        return Range(low=min(high, 100 / self._at_worst(tuned)), high=high)

    def limit(self, tuned: bool = False) -> FleetLimit | None:
        """The one that costs most, of those that were measured."""
        times, saving = self._at_best(tuned)
        limit = max(times, key=times.__getitem__)
        if saving > times[limit] - 1:
            return "Checkpoints"
        return None if limit == "None" else limit

    def storage_times(self, saving: bool = True) -> float | None:
        """How many times its measured rates would feed the fleet; None if none would."""
        capacity = replace(self.limits.capacity, crowding=None, slowest_pod=None)

        def feeds(times: float) -> bool:
            writes = capacity.writes if saving else None
            writes = writes and replace(writes, most=times * writes.most)
            larger = replace(capacity, rate=times * self._kept_up(tuned=True), writes=writes)
            reading, saves, _ = self._predict(larger, None)
            return (reading * (1 + self._pauses(tuned=True)) + saves) * self.target <= 1

        return model.boundary(feeds, _MOST_TIMES, 0) if feeds(_MOST_TIMES) else None

    def tails_cost_the_target(self) -> bool:
        return bool(self.limits.tails.waits) and (1 + self._tails("low")) * self.target > 1

    def _at_best(self, tuned: bool) -> tuple[dict[FleetLimit, float], float]:
        """The time that each limit would take by itself, and then what saving adds."""
        limits, capacity = self.limits, self.limits.capacity
        if (writes := capacity.writes) and not (writes.reached and limits.shared):
            writes = replace(writes, most=math.inf)
        rate = limits.shown * (1 + PRECISION) if limits.shared else None
        capacity = replace(capacity, rate=rate, writes=writes, crowding=None)
        as_it_ran = limits.fitted.believed and not tuned
        capacity = capacity if as_it_ran else replace(capacity, slowest_pod=None)
        readers = limits.fitted.shape.readers if as_it_ran else None
        reading, saving, limit = self._predict(capacity, readers, 1 + PRECISION)
        times: dict[FleetLimit, float] = {"None": 1, "Stalls": 1 + self._pauses(tuned, "high")}
        times |= {_CAUSES[limit]: reading} if limit in _CAUSES else {}
        if limits.node_limit:
            times["ClientBandwidth"] = self.node_rate / limits.node_limit / (1 + PRECISION)
        if not tuned:
            times["Tails"] = 1 + self._tails("high")
        return times, saving

    def _at_worst(self, tuned: bool) -> float:
        limits, waits = self.limits, self.limits.tails
        capacity = replace(
            limits.capacity,
            rate=_LEAST_OF_A_LIMIT * self._kept_up(tuned),
            serving_seconds=None,
            latency_seconds=None,
            slowest_pod=None,
        )
        readers = 1 if tuned else limits.fitted.shape.readers
        demand = Demand(limits.rate_each)
        reading, saving, _ = self._predict(capacity, readers, demand=demand)
        steady = (1 if tuned else waits.steady_seconds / waits.compute_seconds) * (1 + PRECISION)
        on_a_node = self.node_rate / (_LEAST_OF_A_LIMIT * limits.node_shown)
        time = max(reading, on_a_node, steady)
        if not tuned:  # At a slower pace the queue lasts longer, but no limit speeds a job up.
            held = waits.batches_ahead + 1
            time = max(pace + self._tails("low", held * (pace - 1)) for pace in (steady, time))
        return time * (1 + self._pauses(tuned)) + saving * (1 + PRECISION)

    def _predict(
        self,
        capacity: Capacity,
        readers: float | None,
        haste: float = 1,
        demand: Demand | None = None,
    ) -> tuple[float, float, Limit | None]:
        """The time for reading, that for saving, and the lowest limit on reading."""
        ran = self.limits.fitted.shape
        # Each accelerator has the CPUs that it had in the test.
        pods = self.accelerators * ran.pods / ran.accelerators
        shape = Shape(pods, self.accelerators, readers, None if readers is None else ran.cpus)
        found = model.predict(capacity, demand or self.limits.demand, shape)
        assert found, "the demand sets a pace"
        limit = next((each for each in found.limits if each != "Checkpoints"), None)
        reading = self.rate / found.reading
        if capacity.rate is None or found.reading < capacity.rate * (1 - 1e-9):
            reading /= haste
        return max(1, reading), self.rate / found.rate - self.rate / found.reading, limit

    def _tails(self, end: tails.End, slack: float = 0) -> float:
        waits, accelerators = self.limits.tails, self.accelerators
        if end == "high" and waits.shared_seconds is None:  # they may be the same for all
            accelerators = min(accelerators, waits.accelerators)
        readers, step = self.limits.fitted.shape.readers or 0, waits.compute_seconds
        lost = tails.lost_seconds(waits, accelerators, readers, end, slack * step)
        return _ERROR_OF_TAILS[end] * lost / step

    def _kept_up(self, tuned: bool) -> float:
        """A queue hides pauses only from the accelerators. The storage still loses that time."""
        return self.limits.shown * ((tuned and self.limits.fitted.between_pauses) or 1)

    def _pauses(self, tuned: bool, end: tails.End = "low") -> float:
        """Those that all pods met together. Some outlast any queue that a pod has memory for."""
        waits, fitted = self.limits.tails, self.limits.fitted
        if tuned and (fitted.between_pauses or "Stalls" not in fitted.capacity.pauses):
            return 0
        seconds = waits.shared_seconds
        if seconds is None and tuned and end == "low":
            seconds = sum(each * count for each, count in waits.waits) / waits.steps
        return (seconds or 0) / waits.compute_seconds
