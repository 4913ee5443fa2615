"""What no advised setting can do, in words: what the storage lacks, or where to look."""

from collections.abc import Iterator, Sized

from feedrate_parser import words
from feedrate_parser.diagnosis import Analysis
from feedrate_parser.diagnosis.evidence import Evidence
from feedrate_parser.diagnosis.findings import ServerCache
from feedrate_parser.diagnosis.moves import CPU_LIMIT, TRAINER_CPUS, can_have_readers
from feedrate_parser.diagnosis.trying import Climb
from feedrate_parser.model import Limit
from feedrate_parser.wording.doubts import more_cpu_for_gcsfuse
from feedrate_parser.wording.evidence import requests, saving_rate

_BARELY_MORE = 1.01
_WHERE_TO_LOOK: dict[Limit, str] = {
    "Stalls": "Find what the storage did at those moments; the timeline shows them.",
    "Straggler": "Look at that node's network and mount, or keep the job off it.",
    "StartUp": "If real epochs are longer than these, that wait counts for less: try more data.",
    "Handover": "Move that work into the dataset or its collate_fn, where the workers do it.",
    "Contention": "Use fewer readers, each with larger reads.",
    "Lockstep": "Loaders that read further ahead would hide more of those waits.",
}


def sentences(analysis: Analysis) -> Iterator[str]:
    tuning, seen = analysis.tuning, analysis.seen
    advice = tuning.advice if tuning.advice and tuning.advice.works is not False else None
    if advice and "pods" in advice.set and advice.works is None:
        yield "That holds if the storage has that much in all, which these pods could not show."
    lacks = [_lack(limit, analysis) for limit in tuning.lacking]
    if known := list(dict.fromkeys(filter(None, lacks))):
        opening = "Beyond that," if advice else _no_setting(analysis, only_reads=not all(lacks))
        yield f"{opening} {'; and '.join(known)}."
    for limit in tuning.lacking:
        if limit == "Checkpoints":
            yield _saves(seen, tuning.fewer_saves)
        elif limit == "ShortStalls" and seen.point.stalls:
            silent = words.duration(seen.point.stalls.silent_seconds)
            yield f"The storage falls silent for up to {silent}: more prefetch would hide that."
        elif limit == "Gcsfuse":
            yield more_cpu_for_gcsfuse(in_a_sidecar=not seen.measurement.local)
        elif limit in _WHERE_TO_LOOK:
            yield _WHERE_TO_LOOK[limit]


def cpus(analysis: Analysis) -> str | None:
    advice, seen = analysis.tuning.advice, analysis.seen
    if not (advice and advice.works is not False and (each := advice.cpus_per_accelerator)):
        return None
    loaders = f"{each - TRAINER_CPUS:.1f}" if each > TRAINER_CPUS else "under 0.1"
    said = (
        f"For each accelerator, allow {loaders} for the loader and {TRAINER_CPUS} for the trainer."
    )
    pods = advice.set.get("pods", seen.point.pods)
    assert isinstance(pods, int)
    has = seen.cpus and seen.cpus * pods / analysis.found.shape.accelerators
    if has and has < each and CPU_LIMIT not in advice.set:
        said += f" These pods have {has:.2g} for each, so a real trainer would be slowed."
    return said


def why_it_stopped(
    most: int, tried: Climb, untried: Sized, enough: bool, cached: bool
) -> str | None:
    """Confirm or Tune. A run that was cut short says so itself."""
    if not most or (tried.best and (tried.best.point.utilisation.fed or tried.best.point.in_time)):
        return None
    if untried:
        spent = 1 < most <= len(tried.steps)
        return f"Tuning stopped after {most} points, with more left to try." if spent else None
    if tried.steps:
        return "Nothing else is expected to help." if most > 1 else None
    why = "no setting is expected to help"
    if enough:
        why = "the job is fed"
    elif cached:
        why = "these figures are not the storage's, and cannot show what would help"
    return f"Nothing was tried, since {why}."


def _no_setting(analysis: Analysis, only_reads: bool) -> str:
    if analysis.gcsfuse_options:
        return "As the mount is now,"
    if analysis.undecided:
        return "No setting is enough:"
    if not all(isinstance(habit, ServerCache) for habit in analysis.habits):
        return "As the loader is now, no setting helps:"
    return "For the reads, no setting helps:" if only_reads else "No setting helps:"


def _lack(limit: Limit, analysis: Analysis) -> str | None:
    seen = analysis.seen
    match limit:
        case "Loader" if analysis.tuning.cpus:
            return f"each pod needs about {analysis.tuning.cpus} CPUs, or the loader less work"
        case "Latency" | "Loader" | "Unreached" if readers := analysis.tuning.readers:
            return _of_readers(readers, seen)
        case "Unreached":
            return "the probes ran out of readers before they found the storage's limit"
        case "PodCpus":
            return "the pods need more CPUs"
        case "Bandwidth" | "RequestRate" | "ClientBandwidth":
            return _of_the_storage(limit, seen)
    return None


def _of_readers(readers: int, seen: Evidence) -> str:
    takes = f"it takes about {readers} readers for each accelerator"
    if seen.most_readers and seen.most_readers < readers and not seen.readers.take_whole_files:
        return f"{takes}, each with a shard of its own"
    if seen.files and seen.most_readers and seen.most_readers < readers:
        files = round(seen.files * readers / seen.most_readers)
        split = f"split a pod's {seen.files} into {files} or more"
        return f"{takes}, each with a file of its own, so {split}"
    if can_have_readers(seen, readers):  # they were not advised, since another limit binds first
        return takes
    return f"{takes}, which is more than the pods have memory or files for"


def _of_the_storage(limit: Limit, seen: Evidence) -> str:
    if not (seen.needed and seen.ceiling) or _BARELY_MORE * seen.ceiling >= seen.needed:
        return "the job already gets nearly all that the storage gives"
    more, times = seen.needed - seen.ceiling, f"{words.times(seen.needed / seen.ceiling)} as"
    if limit == "ClientBandwidth":
        return f"each pod's link or client has to carry {words.mib(more / seen.point.pods)} more"
    if limit == "RequestRate" and seen.request_mib:
        count, what = words.number(more / seen.request_mib), requests(seen)
        return f"the target takes {count} more {what} a second, {times} many, or larger {what}"
    return f"the target takes {words.mib(more)} more, {times} much"


def _saves(seen: Evidence, fewer: float | None) -> str:
    if seen.saves_in_background:
        less = f"{words.times(fewer)} less often" if fewer else "less often"
        return f"Save {less}, or to a faster storage that the job does not read from."
    if not (fewer and (speed := saving_rate(seen))):
        return "Save less often, or in the background; that alone would not reach the target."
    return (
        f"The target takes saves at {words.mib(fewer * speed)}, or {words.times(fewer)} fewer of "
        "them, or saving in the background."
    )
