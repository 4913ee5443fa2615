"""How fast a pod is going now, and how long it has to go."""

import time
from collections import defaultdict, deque
from statistics import fmean
from typing import NamedTuple

from feedrate_api.workloads.base import Traffic

WINDOW_SECONDS = 5
# A process tells of its work twice a second, and only as a step ends.
_LATE_SECONDS = 1


class Stretch(NamedTuple):
    """Whole steps of one process, so that no rate depends on where a second happens to fall."""

    seconds: float
    bytes: int = 0
    computed: float = 0


class Rates(NamedTuple):
    bytes_per_second: float
    busy: float | None
    """The share of the time in which the accelerators computed, if there are any."""


class Pace:
    """Times are on this pod's steady clock."""

    def __init__(self) -> None:
        self.phase: str | None = None
        """The one that is being timed."""
        self.share_bytes = 0
        """The size of the files of its first epoch."""
        self._name = ""
        self._recent: dict[int, deque[Stretch]] = defaultdict(deque)
        self._heard: dict[int, float] = {}
        self._began = 0.0
        self._done: dict[int, Stretch] = {}
        self._steady: dict[int, Stretch] = {}
        """Without a process's first stretch, which tells how long it took to start."""

    def begin(self, name: str, epoch: int) -> None:
        if name != self._name:
            self._recent.clear()
        self._name, self.phase, self._began = name, f"{name} {epoch}", time.monotonic()
        self._heard = {}

    def add(self, process: int, stretch: Stretch) -> None:
        if self.phase is None or stretch.seconds <= 0:
            return
        self._heard[process] = time.monotonic()
        if process in self._done:
            self._done[process] = _total(self._done[process], stretch)
            self._steady[process] = _total(self._steady[process], stretch)
        else:
            self._done[process], self._steady[process] = stretch, Stretch(0)
        self._recent[process].appendleft(stretch)
        self._recent[process] = deque(_latest(self._recent[process]))

    def end(self) -> None:
        self._steady |= {process: self._so_far(process) for process in self._heard}
        self.phase = None

    def rates(self) -> Rates | None:
        """None between phases, and until a step has ended."""
        if self.phase is None or not self._recent:
            return None
        windows = [self._window(process) for process in self._recent]
        busy = fmean(min(1, each.computed / each.seconds) for each in windows)
        return Rates(
            sum(each.bytes / each.seconds for each in windows),
            busy if any(each.computed for each in self._done.values()) else None,
        )

    def seconds_left(self, demand: Traffic) -> float | None:
        """At the mean pace so far. None until each process has kept one up for a window."""
        paces = {process: self._so_far(process) for process in self._done}
        if min((each.seconds for each in paces.values()), default=0) < WINDOW_SECONDS:
            return None
        # Compute time is the surer measure, where there is any.
        if demand.least_seconds and all(each.computed for each in paces.values()):
            left = max(
                (demand.least_seconds - self._done[process].computed) * each.seconds / each.computed
                for process, each in paces.items()
            )
        elif demand.bytes and (rate := sum(each.bytes / each.seconds for each in paces.values())):
            left = (demand.bytes - _total(*self._done.values()).bytes) / rate
        else:
            return None
        return left if left >= 0 else None

    def _so_far(self, process: int) -> Stretch:
        return _total(self._steady[process], self._overdue(process))

    def _window(self, process: int) -> Stretch:
        return _total(*_latest(deque([self._overdue(process), *self._recent[process]])))

    def _overdue(self, process: int) -> Stretch:
        """The time by which its step is late. Until it is, a step under way says nothing."""
        if self.phase is None or process not in self._recent:
            return Stretch(0)
        silence = time.monotonic() - self._heard.get(process, self._began)
        usual = max(each.seconds for each in self._recent[process])
        return Stretch(max(0, silence - usual - _LATE_SECONDS))


def _total(*stretches: Stretch) -> Stretch:
    return Stretch(*map(sum, zip(*stretches, strict=True)))


def _latest(newest_first: deque[Stretch]) -> list[Stretch]:
    kept: list[Stretch] = []
    for stretch in newest_first:
        if sum(each.seconds for each in kept) >= WINDOW_SECONDS:
            break
        kept.append(stretch)
    return kept
