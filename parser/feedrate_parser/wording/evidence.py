"""What shows each cause, in words."""

from collections.abc import Iterator

from feedrate_api.values import format_count
from feedrate_parser import words
from feedrate_parser.diagnosis import Analysis
from feedrate_parser.diagnosis.evidence import Evidence
from feedrate_parser.diagnosis.undecided import Question
from feedrate_parser.model import Limit
from feedrate_parser.report.base import Estimate
from feedrate_parser.report.diagnosis import Nfs

_NOTICEABLE_PERCENT = 5
_QUESTIONS: dict[Question, str] = {
    "BytesOrRequests": (
        "The probes ran out of time to show whether that is a limit on bytes or on requests."
    ),
    "ReadersOrCeiling": (
        "Its readers are enough to fill the storage, and queued there at times: "
        "reading further ahead may help, and so may a higher ceiling."
    ),
    "StartOfAWholeEpoch": (
        "The trial's epochs were cut short, and whole ones may not be held back by so brief a wait."
    ),
}


def sentences(analysis: Analysis) -> Iterator[str]:
    seen, others = analysis.seen, analysis.other_limits
    if analysis.fed:
        yield _fed(seen)
    elif not analysis.explained:
        yield _unexplained(analysis)
    else:
        yield words.sentence(_binding(analysis.causes[0], seen, alone=not others))
    if analysis.undecided:
        yield _QUESTIONS[analysis.undecided]
    if others:
        yield f"Also in the way: {'; and '.join(_briefly(limit, seen) for limit in others)}."


def round_trips(nfs: Nfs) -> str:
    trips = {"a read": nfs.read_round_trip_seconds, "other requests": nfs.other_round_trip_seconds}
    took = " and ".join(f"{words.duration(s)} for {what}" for what, s in trips.items() if s)
    again = f"{nfs.retransmitted_percent:.3g}%" if nfs.retransmitted_percent else "none"
    return f"NFS round trips took {took or 'under a millisecond'}; {again} were sent again."


def requests(seen: Evidence) -> str:
    """What those are whose number sets the ceiling."""
    return "files" if seen.request_mib == seen.file_mib else "reads"


def saving_rate(seen: Evidence) -> float | None:
    if phase := seen.point.phases.get("checkpoint"):
        return phase.total.get("mibPerSecond", Estimate()).mean
    each = seen.point.mean_of("checkpointWriteMibPerSecond")
    return each and each * seen.point.pods


def _fed(seen: Evidence) -> str:
    if seen.ceiling is None:
        return "The probes could not measure the storage alone."
    return f"The storage alone {_gave(seen)}{_needs(seen)}."


def _unexplained(analysis: Analysis) -> str:
    seen = analysis.seen
    if seen.cache:
        return f"The job's reads did not all reach the storage ({seen.cache})."
    loader = f"gave {words.mib(seen.loader)}" if seen.loader else "could not be measured"
    return (
        f"What was measured does not explain why the job read {words.mib(seen.delivered)}"
        f"{_needs(seen, 'it')}: the storage alone {_gave(seen)}, and the loader alone {loader}."
    )


def _binding(limit: Limit, seen: Evidence, alone: bool) -> str:
    """With what the job needs, and what that is to be set beside."""
    said = _briefly(limit, seen)
    match limit:
        case "Bandwidth" | "PodCpus" | "Gcsfuse" | "Contention":
            return f"{said}{_needs(seen)}"
        case "RequestRate" if seen.demand and seen.request_mib:
            return f"{said}, and the job needs {words.number(seen.demand / seen.request_mib)}"
        case "ClientBandwidth" if seen.demand:
            return f"{said}, and needs {words.mib(seen.demand / seen.point.pods)}"
        case "Latency" if seen.needed and seen.ceiling and seen.ceiling >= seen.needed:
            enough = f"it {_gave(seen)}{_needs(seen)}"
            return f"the storage is not short of bandwidth ({enough}), but {said}"
        case "Latency" if alone:
            return f"with enough readers the storage {_gave(seen)}{_needs(seen)}, but {said}"
        case "Latency":
            return f"{said}, so the job read {words.mib(seen.delivered)}{_needs(seen, 'it')}"
        case "Loader":
            storage = f"; the storage alone {_gave(seen)}" if seen.ceiling and alone else ""
            return f"{said}{_needs(seen)}{storage}"
        case "Stalls" | "ShortStalls" | "Checkpoints" if not seen.saves_in_background:
            return (
                f"{said}; otherwise, the job read {words.mib(seen.delivered)}{_needs(seen, 'it')}"
            )
    return said


def _briefly(limit: Limit, seen: Evidence) -> str:
    return {
        "Latency": _latency,
        "Loader": _loader,
        "Straggler": _straggler,
        "Stalls": _stalls,
        "ShortStalls": _stalls,
        "Checkpoints": _checkpoints,
        "StartUp": _start_up,
        "Lockstep": _lockstep,
        "Contention": _contention,
        "Bursts": _bursts,
        "Handover": _handover,
    }.get(limit, _ceiling)(seen)


def _ceiling(seen: Evidence) -> str:
    assert seen.ceiling
    ceiling = words.mib(seen.ceiling)
    match seen.limit:
        case "PodCpus":
            return f"the pods' CPUs gave out at {ceiling} when they only read, with no decoding"
        case "Gcsfuse":
            return f"every byte passes through gcsfuse, whose CPU gave out at {ceiling}"
        case "ClientBandwidth" if seen.alone:
            return (
                f"each pod gets {words.mib(seen.ceiling / seen.point.pods)} beside the others and "
                f"{words.mib(seen.alone)} alone, however many readers it has"
            )
        case "RequestRate" if seen.request_mib:
            count = words.number(seen.ceiling / seen.request_mib)
            if requests(seen) == "files":
                return (
                    f"the storage alone serves {count} files a second, and hardly more when only "
                    "their first bytes are read"
                )
            return f"the storage alone serves {count} reads a second, however small they are"
    return f"the storage alone gives {ceiling}, however many readers there are"


def _latency(seen: Evidence) -> str:
    time, opening = seen.point.loader_time, seen.first_byte_seconds
    if (
        seen.costs
        and time
        and time.opening_percent is not None
        and time.reading_percent is not None
    ):
        stream = 1 / seen.costs.storage
        opens = time.opening_percent > time.reading_percent
        calls = [result.access for result in seen.measurement.results() if result.access]
        opening = sum(x.opening_seconds for x in calls) / (sum(x.opens for x in calls) or 1)
    else:
        assert seen.lone_reader, "a job that was not watched is explained by its probes"
        stream = seen.lone_reader
        opens = bool(opening and seen.file_mib and opening >= seen.file_mib / stream / 2)
    slow = f"one reader gets only {words.mib(stream)}"
    if opens and opening:
        slow = f"each file takes {words.duration(opening)} to open"
    if seen.readers.count:
        return slow
    return f"{slow}, and with no readers ahead of it the job waits for every read"


def _loader(seen: Evidence) -> str:
    assert seen.loader
    waits = "" if seen.readers.count or not seen.demand else " while the accelerator waits"
    said = f"with the storage taken away, the loader delivers only {words.mib(seen.loader)}{waits}"
    if seen.loader_cpus and seen.cpus:
        return f"{said}, on {words.number(seen.loader_cpus)} of a pod's {words.cpus(seen.cpus)}"
    return said


def _straggler(seen: Evidence) -> str:
    pod = seen.slow_pod
    assert pod
    said = (
        f"{pod.name}, on {pod.node}, read {words.mib(pod.rate)} while the others read "
        f"{words.mib(pod.others)} each"
    )
    if not pod.alone:
        return f"{said}, and were fed"
    what, own, usual = pod.alone
    return f"{said}; the {what} alone gave it {words.mib(own)}, and them {words.mib(usual)}"


def _stalls(seen: Evidence) -> str:
    stalls = seen.point.stalls
    assert stalls
    paused = words.pauses(stalls.count, stalls.longest_seconds)
    return f"reading {paused}, which took {stalls.percent_of_time:.0f}% of the time"


def _checkpoints(seen: Evidence) -> str:
    point = seen.point
    between = words.duration(seen.spec.workload.chosen.seconds_between_saves)
    effects = [f"take {words.duration(point.mean_of('saveSeconds'))} and are due every {between}"]
    if not seen.saves_in_background:
        at = f" at {words.mib(speed)}" if (speed := saving_rate(seen)) else ""
        if point.utilisation.long_run or not point.utilisation.checkpoint_percent:
            return f"checkpoints{at} {effects[0]}"
        return (
            f"saving checkpoints{at} took {point.utilisation.checkpoint_percent:.0f}% of the time"
        )
    if lost := point.mean_of("checkpointLostPercent"):
        effects.append(f"cost {lost:.0f}% of the trial's time")
    said = f"checkpoints in the background {', and '.join(effects)}"
    if (slowed := point.mean_of("readSlowdownPercent")) and slowed >= _NOTICEABLE_PERCENT:
        said += f"; reading was {slowed:.0f}% slower meanwhile"
    if late := point.mean_of("lateCheckpointPercent"):
        said += f"; {late:.0f}% of them had not ended when the next was due"
    return said


def _start_up(seen: Evidence) -> str:
    first = seen.point.mean_of("firstBatchSeconds")
    took = f", for {words.duration(first)}" if first else ""
    return f"the accelerators waited for each epoch's first batch{took}, and were then kept busy"


def _contention(seen: Evidence) -> str:
    best, most = max(seen.by_readers, key=seen.by_readers.__getitem__), max(seen.by_readers)
    return (
        f"the storage alone gives {words.mib(seen.by_readers[best])} to "
        f"{format_count(best, 'reader')}, but only {words.mib(seen.by_readers[most])} to {most}"
    )


def _bursts(seen: Evidence) -> str:
    assert seen.point.bursts
    percent = seen.point.bursts.percent_of_time
    return (
        f"the loader delivers in bursts, and the waits between them took {percent:.0f}% of the time"
    )


def _handover(seen: Evidence) -> str:
    return (
        "the loader does much of its work in the accelerator's own process, which waits meanwhile"
    )


def _lockstep(seen: Evidence) -> str:
    return "each pod keeps up by itself, but at many steps one of them is late"


def _gave(seen: Evidence) -> str:
    if seen.ceiling is None:
        return "could not be measured"
    return f"gave {'' if seen.reached else 'at least '}{words.mib(seen.ceiling)}"


def _needs(seen: Evidence, who: str = "the job") -> str:
    return f", and {who} needs {words.mib(seen.demand)}" if seen.demand else ""
