"""For each cause, the settings that would help, or else what the storage lacks."""

import math

from feedrate_api.records.points import Parameters
from feedrate_parser import words
from feedrate_parser.diagnosis import background
from feedrate_parser.diagnosis.evidence import Evidence
from feedrate_parser.report import Advice, Cause
from feedrate_parser.verdict import gcsfuse

Remedy = tuple[Advice | None, str | None]

FED_PERCENT = 98.0
"""What is to be expected with data to spare: handing a batch over takes some time too."""
_SPARE_READERS = 1.25
_MOST_READERS = 128
_MOST_MEMORY = 0.8
_WORTH_IT = 1.1


def remedy_for(cause: Cause, seen: Evidence) -> Remedy:
    match cause:
        case "Loader" if seen.gcsfuse_gave_out:
            return None, gcsfuse.remedy(seen.measurement)
        case "Latency" | "Loader":
            return _more_readers(seen)
        case "ClientBandwidth":
            return _more_pods(seen)
        case "Bandwidth" | "RequestRate":
            lacking = _lacking(seen)
            return None, f"No setting helps: {lacking}." if lacking else "No setting helps."
        case "Checkpoints" if background.saves_in_background(seen.point):
            return None, background.remedy(seen.point)
        case "Checkpoints":
            return None, _faster_saves(seen)
        case "Stalls":
            return None, "Find what the storage did at those moments; the timeline shows them."
        case "Straggler":
            return None, "Look at that node's network and mount, or keep the job off it."
    return None, None


def _more_readers(seen: Evidence) -> Remedy:
    """Starved readers are never idle, so the trial itself shows what each one delivers."""
    readers, workload = seen.readers, seen.spec.workload
    changes = _more_cpu(seen)
    most_by_cpu = math.inf if changes else seen.loader_on_all_cpus
    # A ceiling that was still rising with the readers promises no more than it showed.
    most = min(seen.demand or math.inf, seen.ceiling or math.inf, most_by_cpu)
    each = seen.delivered / max(1, readers.count)
    if seen.demand and not readers.count:
        each = 1 / max(1 / seen.delivered - 1 / seen.demand, 1e-30)
    count = _that_fit(seen, math.ceil(min(_SPARE_READERS * most / each, _MOST_READERS)))
    if count > readers.count:
        changes[f"workload.{workload.kind}.{readers.field}"] = count
    expected = most if changes and count <= readers.count else min(most, count * each)

    short = _still_short(seen, expected, most_by_cpu)
    reaches = expected >= (seen.needed or math.inf)
    if not (changes and (reaches or expected >= _WORTH_IT * seen.delivered)):
        return None, f"More readers would not help: {short}." if short else None
    return _advice(seen, changes, expected), f"Beyond that, {short}." if short else None


def _more_cpu(seen: Evidence) -> Parameters:
    """Where the pod's own limit is what holds the loader back."""
    limited = "pod.resources.limits.cpu" in seen.point.settings and not seen.measurement.local
    if limited and seen.needed and seen.loader_on_all_cpus < seen.needed:
        return {"pod.resources.limits.cpu": _cpus_needed(seen)}
    return {}


def _cpus_needed(seen: Evidence) -> int:
    assert seen.demand
    assert seen.loader
    return math.ceil(_SPARE_READERS * seen.loader_cpus * seen.demand / seen.loader)


def _that_fit(seen: Evidence, count: int) -> int:
    """As many of these readers as a pod has memory for."""
    hosts = [result.host for result in seen.measurement.results() if result.host]
    memory = min(host.memory_limit_bytes or _MOST_MEMORY * host.memory_bytes for host in hosts)
    workload, field = seen.spec.workload.chosen, seen.readers.field
    while count > seen.readers.count:
        larger = workload.model_validate(workload.plain() | {field: count})
        if (
            larger.bucket_needs() if seen.spec.on_bucket else larger.needs()
        ).memory_bytes <= memory:
            break
        count -= 1
    return count


def _still_short(seen: Evidence, expected: float, most_by_cpu: float) -> str | None:
    if not seen.needed or expected >= seen.needed:
        return None
    if most_by_cpu < min(seen.needed, seen.ceiling or math.inf):
        return f"each pod needs about {_cpus_needed(seen)} CPUs, or the loader less work"
    if seen.clients_gave_out:
        return "the pods need more CPUs"
    if seen.reached and (lacking := _lacking(seen)):
        return lacking
    return "it takes more readers than the pods have memory or files for"


def _more_pods(seen: Evidence) -> Remedy:
    """The same accelerators, spread over more pods."""
    workload, pods = seen.spec.workload, seen.point.pods
    each = workload.chosen.accelerators_per_pod or 0
    if not (seen.needed and seen.demand and seen.ceiling):
        return None, "More pods would get more."
    enough = (n for n in range(2, each + 1) if each % n == 0 and n * seen.ceiling >= seen.needed)
    if (times := next(enough, None)) is None:
        more = words.mib((seen.needed - seen.ceiling) / pods)
        return None, f"No setting helps: each pod's link or client has to carry {more} more."
    fields = workload.chosen.scaled_to(each // times)
    changes: Parameters = {"pods": pods * times}
    changes |= {f"workload.{workload.kind}.{name}": value for name, value in fields.items()}
    caveat = "That holds if the storage has that much in all, which these pods could not show."
    return _advice(seen, changes, times * seen.ceiling), caveat


def _advice(seen: Evidence, changes: Parameters, expected: float) -> Advice:
    percent = seen.demand and round(min(FED_PERCENT, 100 * expected / seen.demand), 1)
    rate = min(expected, seen.demand or math.inf)
    return Advice(set=changes, expected_au_percent=percent, expected_mib_per_second=rate)


def _lacking(seen: Evidence) -> str | None:
    if not (seen.needed and seen.ceiling) or seen.ceiling >= seen.needed:
        return None
    more, times = seen.needed - seen.ceiling, f"{seen.needed / seen.ceiling:.1f} times as"
    if seen.limited_by_requests:
        files = words.number(more / seen.file_mib)
        return f"the target takes {files} more files a second, {times} many, or larger files"
    return f"the target takes {words.mib(more)} more, {times} much"


def _faster_saves(seen: Evidence) -> str | None:
    busy, speed = seen.point.utilisation, seen.point.phases["checkpoint"].total["mibPerSecond"].mean
    if not (busy.overall and busy.target and busy.checkpoint_percent and speed):
        return None
    # In hundredths of the time that the run took.
    room = 100 * busy.overall / busy.target - (100 - busy.checkpoint_percent)
    if room <= 0:
        return "Save in the background; even with no checkpoints, it would only just miss."
    times = busy.checkpoint_percent / room
    return (
        f"The target takes saves at {words.mib(times * speed)}, or {times:.1f} times fewer of "
        "them, or saving in the background."
    )
