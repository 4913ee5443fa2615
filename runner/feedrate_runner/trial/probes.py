"""What the storage's probes are to do: the job's way of reading, and what they may use of a pod."""

import math
from collections.abc import Sequence
from statistics import fmean

from feedrate_api.records import Phase
from feedrate_api.values import MIB
from feedrate_runner.in_engine.probing.config import (
    BLOCK_BYTES,
    PAGE_BYTES,
    PROBING,
    RANGE_BYTES,
    Probing,
    Saves,
    Scatter,
)
from feedrate_runner.pod.context import PodContext
from feedrate_runner.pod.drivers import Driver
from feedrate_runner.trial.wear import Wear
from feedrate_runner.watching.watch import Watch

_MOST_READERS = 256
_PROCESSES_FOR_EACH_CPU, _MOST_PROCESSES = 8, 128
_LARGEST_RUN = 2 * MIB
"""A job that reads more at a time is probed with whole files."""
_IN_FLIGHT_BYTES = 64 * MIB
"""For each process that holds what it fetches."""
_SHARED_BYTES, _LARGEST_EXTENT = 8 * MIB, 64 * MIB
"""Readers share no file that is smaller than the first."""


def scatter_of(watch: Watch, phases: Sequence[Phase], opened: Sequence[int]) -> Scatter | None:
    """How the job reads files of these sizes, in what reaches the storage, unless that is whole."""
    if watch.sweeps() or not ((access := watch.access()) and any(opened)):
        return None
    time, mean = watch.readers_time(), fmean(filter(None, opened))
    faults = time.faults if time and access.mapped_bytes > access.read_bytes else 0
    jumps = access.jumps + faults
    # Each reader's last file is left unfinished in any case.
    heads = access.opens > 4 * access.epochs * max(1, access.workers or access.opens)
    if not (heads or (jumps and 3 * jumps >= access.runs)):
        return None
    credited = sum(p.bytes for p in phases if p.steps)
    ahead = sum(p.ahead_bytes or 0 for p in phases)
    needed = access.fetched_bytes or credited + ahead or access.read_bytes
    # A run that finds its pages in the cache asks the storage for nothing.
    runs = (access.runs * min(1, needed / (access.read_bytes or 1)) + faults) or 1
    # The demand leaves out what was read ahead. Large footers would else swell the ceiling alone.
    size = _in_pages(needed * (credited / (credited + ahead) if ahead else 1) / runs)
    if size > min(_LARGEST_RUN, mean / 2):
        return None
    each_open = max(1, round(runs / access.opens)) if access.opens else None
    if faults or access.skips <= 2 * access.rewinds:
        return Scatter(bytes=size, stride=None, each_open=each_open)
    stride = access.skipped_bytes / access.skips + access.read_bytes / access.runs
    stride = min(stride, mean / (each_open or 1))  # with the reads of a footer or an index
    return Scatter(bytes=size, stride=max(size, _in_pages(stride)), each_open=None)


def block_of(watch: Watch | None, mean_bytes: float) -> int:
    """A job that takes its files in small reads gets less read ahead, in more requests."""
    access = watch and watch.access()
    each = access.read_bytes / access.reads if access and access.reads else BLOCK_BYTES
    small = 4 * each < min(mean_bytes, BLOCK_BYTES)
    return (
        PAGE_BYTES << max(1, round(math.log2(max(1, each / PAGE_BYTES)))) if small else BLOCK_BYTES
    )


def driver(
    pod: PodContext,
    wear: Wear,
    mean_bytes: float,
    block_bytes: int,
    route: dict[str, str],
    scatter: Scatter | None,
    saves: Saves | None,
) -> Driver[Probing] | None:
    """None where this pod has no file to read. `route` is the variables of one that is no mount."""
    workload, files = pod.spec.workload.chosen, wear.targets(scatter)
    if not (files and (loading := workload.readers())):
        return None
    region = (pod.index, pod.spec.pods) if wear.same_files else (0, 1)
    own_bytes, least = mean_bytes / region[1], RANGE_BYTES if route else MIB
    extent = len(files) * own_bytes / (4 * _MOST_READERS)
    extent = least * max(1, int(min(extent, _LARGEST_EXTENT) / least))
    sharers = max(1, int(own_bytes / extent / 2)) if own_bytes >= _SHARED_BYTES else 1
    at_random = scatter and not scatter["stride"]
    readers = _MOST_READERS if at_random else min(len(files) * sharers, _MOST_READERS)
    cpus = math.ceil(pod.cgroup.usable_cpus())
    processes = min(_PROCESSES_FOR_EACH_CPU * cpus, _MOST_PROCESSES)
    if route:  # A pod has memory for as many clients as its loaders have workers.
        processes = min(cpus, max(1, loading.count) * (workload.accelerators_per_pod or 1) + 1)
        block = scatter["bytes"] if scatter else min(RANGE_BYTES, max(1, mean_bytes))
        readers = min(readers, int(processes * _IN_FLIGHT_BYTES / block))
    config = Probing(
        files=files,
        mean_bytes=mean_bytes,
        block_bytes=block_bytes,
        extent_bytes=extent,
        region=region,
        most_readers=readers,
        processes=min(processes, readers),
        direct=loading.direct,
        scatter=scatter,
        saves=saves,
    )
    return Driver(PROBING, config, env=route)


def _in_pages(size: float) -> int:
    return PAGE_BYTES * max(1, round(size / PAGE_BYTES))
