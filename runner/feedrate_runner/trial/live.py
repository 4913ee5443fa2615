"""A trial's figures as it goes. Each pod tells pod 0, which says them for all in its log."""

import asyncio
import sys
import time
from dataclasses import replace
from statistics import fmean
from typing import NoReturn

from feedrate_api.records.now import Now
from feedrate_api.records.utilisation import au_percent
from feedrate_api.resource.status import Figures
from feedrate_api.values import MIB
from feedrate_api.workloads.base import Traffic, Workload
from feedrate_runner.pod.barrier.wire import Note, name_pods
from feedrate_runner.pod.pace import Pace
from feedrate_runner.trial.trial import Trial

_TELL_SECONDS = 1
# Pod 0 is being timed too, and hears them all.
_MOST_NOTES_A_SECOND = 200
_SAY_SECONDS = 1.5
# Each note must fit in a line of the channel.
_WINDOWS_IN_A_NOTE = 500
_MAY_READ_LESS = {"maxBatches", "columns", "factory"}


async def keep_telling(trial: Trial) -> NoReturn:
    pace, workload = trial.pod.pace, trial.pod.spec.workload.chosen
    demand = workload.demand()
    while True:
        await asyncio.sleep(max(_TELL_SECONDS, trial.pod.work.pods / _MOST_NOTES_A_SECOND))
        trial.barrier.tell(
            doing=trial.timekeeper.doing,
            waiting=trial.barrier.waiting,
            phase=pace.phase,
            rates=pace.rates(),
            left=pace.seconds_left(demand if demand.bytes else _of_own_files(workload, pace)),
        )


def _of_own_files(workload: Workload, pace: Pace) -> Traffic:
    """No manifest gives the size of a user's files."""
    settings = workload.plain()
    epochs = 0 if settings.keys() & _MAY_READ_LESS else settings.get("epochs", 0)
    return replace(workload.demand(), bytes=epochs * pace.share_bytes)


def tell_the_end(trial: Trial) -> None:
    main = [each for each in trial.phases if each.name == trial.pod.spec.workload.chosen.main_phase]
    windows = [(each.start.timestamp(), each.end.timestamp()) for each in main]
    for first in range(0, len(windows), _WINDOWS_IN_A_NOTE):
        trial.barrier.tell(windows=windows[first : first + _WINDOWS_IN_A_NOTE])
    trial.barrier.tell(bytes=sum(each.bytes for each in main), au=au_percent(main))


class Board:
    """What pod 0 has been told. In any other pod it stays empty, and silent."""

    def __init__(self) -> None:
        self._latest: dict[int, Note] = {}
        self._ends: list[Note] = []
        self._windows: list[list[float]] = []
        self._began = self._said = time.monotonic()
        self._waits = ["", ""]

    def hear(self, pod: int, note: Note) -> None:
        if "windows" in note:
            self._windows = _union([*self._windows, *note["windows"]])
        elif "bytes" in note:
            self._ends.append(note)
        else:
            self._latest[pod] = note
            # Only on pod 0's fresh word, or a line could follow one of its own that outdates it.
            if pod == 0 and time.monotonic() > self._said + _SAY_SECONDS:
                self._say()

    def figures(self) -> Figures | None:
        """As the report will have them: all the bytes, over the time in which any pod read."""
        seconds = sum(end - start for start, end in self._windows)
        size = sum(each["bytes"] for each in self._ends)
        busy = [each["au"] for each in self._ends if each["au"] is not None]
        if not (size and seconds):
            return None
        return Figures(
            mib_per_second=round(size / MIB / seconds, 3),
            au_percent=round(fmean(busy), 3) if busy else None,
        )

    def _say(self) -> None:
        """Not in the stored log, since the timeline has the figures."""
        now = self.now()
        wait = "" if now else self.wait()
        # A wait is worth a line once it has lasted.
        if now or (wait and wait == self._waits[-1] != self._waits[-2]):
            print(now or wait, file=sys.stderr, flush=True)
        self._waits, self._said = [self._waits[-1], wait], time.monotonic()

    def now(self) -> Now | None:
        timed = [note for note in self._latest.values() if note["phase"]]
        # Part of the pods would pass for all of them.
        if not timed or not all(note["rates"] for note in timed):
            return None
        rate = sum(note["rates"][0] for note in timed) / MIB
        figures = [f"{rate:,.{2 if rate < 10 else 1}f} MiB/s"]
        if busy := [note["rates"][1] for note in timed if note["rates"][1] is not None]:
            figures.append(f"{fmean(busy):.0%} busy")
        figures.append(f"in {timed[0]['phase']}")
        if len(timed) < len(self._latest):
            figures.append(f"with {len(timed)} of {len(self._latest)} pods at work")
        left = [note["left"] for note in self._latest.values() if note["left"] is not None]
        known = all(note["left"] is not None for note in timed)
        gone = round(time.monotonic() - self._began)
        return Now(", ".join(figures), gone, round(max(left)) if known else None)

    def wait(self) -> str:
        busy = {pod: note for pod, note in self._latest.items() if not note["waiting"]}
        if not busy:
            return ""
        first = busy[min(busy)]
        if silent := [pod for pod, note in busy.items() if note["phase"] and not note["rates"]]:
            return f"Waiting for {name_pods(silent, 5)} to end a step, {busy[silent[0]]['doing']}."
        if len(busy) < len(self._latest):
            return f"Waiting for {name_pods(busy, 5)}: {first['doing']}."
        return f"{first['doing'].capitalize()}." if first["doing"].startswith("preparing") else ""


def _union(windows: list[list[float]]) -> list[list[float]]:
    merged: list[list[float]] = []
    for start, end in sorted(windows):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged
