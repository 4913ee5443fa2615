"""What the pods' steps show: pauses, and how long they would take in lockstep."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median

import numpy as np

from feedrate_api.records.timeline import Timeline
from feedrate_parser.figures.over_time.clock import Series, Window
from feedrate_parser.measurement import Result

LEAST_PAUSE_SECONDS = 1
LEAST_PAUSE_STEPS = 10
AT_ONCE_SECONDS = 0.05
_STILL_GOING = 0.75
_NOTICEABLE = 0.05


def pauses(
    timeline: Timeline, result: Result, phase: str, starts: Series, starts_readers: bool
) -> Iterator[tuple[Window, bool]]:
    """Waits far longer than a pod's loader needs to fill its queue.

    Each comes with whether it was the storage's, as it is taken to be where nothing else was seen.
    """
    spans, ahead = result.spans_of(phase), result.prefetch_steps or 0
    zero, seconds = timeline.start.timestamp(), sum(span.seconds for span in spans)
    computing = sum(span.compute_seconds or 0 for span in spans) / max(1, timeline.steps)
    slowest = {number: took for number, _, took in timeline.slowest_steps}
    began = {number: zero + at for number, at, _ in timeline.slowest_steps}
    waits = {number: took - computing for number, took in slowest.items()}
    if starts_readers:  # which the quickest of the epochs' first steps is taken to show
        first = [n for n in waits if np.abs(starts - began[n]).min() < AT_ONCE_SECONDS]
        start_up = min((waits[number] for number in first), default=0)
        waits |= {number: waits[number] - start_up for number in first}

    # Pauses would inflate the mean step, so they are sought from the shortest that could be one.
    long = sorted((n for n in waits if waits[n] >= LEAST_PAUSE_SECONDS), key=waits.__getitem__)
    served = {number: (size, waited) for number, size, waited in timeline.served}
    # In a wait that came seldom, and in which nobody asked the storage, the loader had stopped.
    unasked = [n for n in long if n in served and served[n][1] < waits[n] / 2]
    seldom = len(unasked) * (2 * ahead + 4) <= timeline.steps
    unasked = [n for n in unasked if seldom and waits[n] >= LEAST_PAUSE_STEPS * computing > 0]
    yield from (((began[n], began[n] + waits[n]), False) for n in unasked)
    while long:
        others = timeline.steps - len(long)
        usual = (seconds - sum(slowest[n] for n in long)) / others if others else seconds
        if waits[long[0]] >= max(LEAST_PAUSE_STEPS, 2 * ahead + 4) * usual:
            break
        del long[0]
    rate, call = sum(timeline.bytes) / seconds, _longest_call(result)
    for number in long:
        # Several in a row are slow storage, and no pause.
        near = [n for n in long if abs(n - number) <= ahead + 2 and waits[n] > waits[number] / 2]
        if len(near) < 3 and number not in unasked and waits[number] > call:
            window = began[number], began[number] + waits[number]
            yield window, number not in served or _held_up(*served[number], slowest[number], rate)


def hidden_pauses(timeline: Timeline, result: Result, phase: str, starts: Series) -> list[Window]:
    """Waits that are short, since the loader's queue hid the rest of a silence of the storage's.

    A silence is a pause only if it is rare. Otherwise it is what a file or a request takes there.
    """
    spans, calls = result.spans_of(phase), result.access
    if not (calls and timeline.silences and timeline.waited_seconds):
        return []
    runs, requests = _runs_and_requests(result)
    if calls.silences > min(runs / 2, requests / LEAST_PAUSE_STEPS):
        return []
    call = _longest_call(result)
    silences = [(start, seconds) for start, seconds in timeline.silences if seconds > call]
    zero, seconds = timeline.start.timestamp(), sum(span.seconds for span in spans)
    computing = sum(span.compute_seconds or 0 for span in spans) / max(1, timeline.steps)
    usual, rate = median(timeline.sampled_steps or [computing]), sum(timeline.bytes) / seconds
    slow = {
        number: (at, took)
        for number, at, took in timeline.slowest_steps
        if took > usual and np.abs(starts - zero - at).min() >= AT_ONCE_SECONDS
    }
    paused = {
        number
        for number, (at, took) in slow.items()
        for start, lasted in silences
        if min(at + took - computing, start + lasted) - max(at, start) > computing
    }
    # Bytes that are counted late cut a silence into pieces, so a like wait may have none left.
    longest = max((slow[number][1] for number in paused), default=math.inf)
    paused |= {
        number
        for number, size, waited in timeline.served
        if number in slow and (took := slow[number][1]) > longest / 2
        if _held_up(size, waited, took, rate)
    }
    waits = sorted(slow[number] for number in paused)
    windows = [(zero + at, zero + at + took - usual) for at, took in waits]
    lost = sum(end - start for start, end in windows)
    return windows if lost > _NOTICEABLE * seconds else []


def _runs_and_requests(result: Result) -> tuple[float, float]:
    """The job's stretches of reading in order, and about how many requests they made."""
    calls, time = result.access, result.readers_time
    assert calls
    runs = calls.runs + (time.faults if time and calls.mapped_bytes else 0)
    ahead = result.host and result.host.read_ahead_bytes
    request = max(calls.read_bytes / (calls.reads or 1), ahead or 1)
    return runs, max(runs, calls.read_bytes / request)


def _longest_call(result: Result) -> float:
    """Readers that keep in step all wait at once for an open or a request, which is no pause."""
    if not (calls := result.access):
        return 0
    time = result.readers_time
    reading = calls.reading_seconds + (time.faulting_seconds if time and calls.mapped_bytes else 0)
    each_request = reading / (_runs_and_requests(result)[1] or 1)
    return 2 * max(calls.opening_seconds / (calls.opens or 1), each_request)


def _held_up(size: int, storage_seconds: float, seconds: float, usual_rate: float) -> bool:
    """The readers were waiting for the storage, and it gave them less than it usually did."""
    return storage_seconds >= seconds / 2 and size < _STILL_GOING * usual_rate * seconds


def lockstep_seconds(
    timelines: Iterable[Timeline], seconds: Sequence[float], slow: set[int]
) -> float:
    """The time of all the steps, if each lasted as long as in the slowest pod.

    `seconds` are what they took in each pod. The `slow` steps, which were among some pod's
    slowest, count as they were, and the rest as the sampled ones were.
    """
    longest: dict[int, float] = defaultdict(float)
    sampled: dict[int, list[float]] = defaultdict(list)
    rests, usuals = [], []
    for timeline, total in zip(timelines, seconds, strict=True):
        known = {place * timeline.stride: took for place, took in enumerate(timeline.sampled_steps)}
        for number in known.keys() - slow:
            sampled[number].append(known[number])
        known |= {number: took for number, _, took in timeline.slowest_steps}
        unknown = timeline.steps - len(known)
        usuals.append((total - sum(known.values())) / unknown if unknown else 0)
        among = known.keys() & slow
        for number in among:
            longest[number] = max(longest[number], known[number])
        rests.append(total - sum(known[n] for n in among) - usuals[-1] * (len(slow) - len(among)))
    as_they_were = sum(map(fmean, sampled.values()))
    stretch = sum(map(max, sampled.values())) / as_they_were if as_they_were else 1
    usual = max(usuals)
    estimate = sum(max(took, usual) for took in longest.values()) + stretch * fmean(rests)
    return max(estimate, *seconds) if len(seconds) > 1 else seconds[0]
