"""Where the model names a cause, and what was measured cannot tell it from another."""

from typing import Literal

from feedrate_parser.diagnosis.evidence import BARELY_MORE, Evidence
from feedrate_parser.figures.over_time.steps import LEAST_PAUSE_SECONDS
from feedrate_parser.model import Limit

Question = Literal["BytesOrRequests", "ReadersOrCeiling", "StartOfAWholeEpoch"]


def open_question(seen: Evidence, cause: Limit) -> Question | None:
    match cause:
        case "Bandwidth" if _may_be_requests(seen):
            return "BytesOrRequests"
        case "Latency" if _queued_at_the_ceiling(seen):
            return "ReadersOrCeiling"
        case "StartUp" if _began_briskly(seen) and _were_cut_short(seen):
            return "StartOfAWholeEpoch"
    return None


def _may_be_requests(seen: Evidence) -> bool:
    """Only a lone reader took first bytes, and no faster than the ceiling gives whole files."""
    whole = seen.run_mib or seen.file_mib
    if seen.small_reads_were_made or not (whole and seen.ceiling and seen.first_byte_seconds):
        return False
    return whole < BARELY_MORE * seen.ceiling * seen.first_byte_seconds


def _queued_at_the_ceiling(seen: Evidence) -> bool:
    """Two readers fill the storage, the job has as many, and they waited longer than one alone."""
    if not (seen.reached and seen.ceiling and seen.costs and (lone := seen.lone_reader)):
        return False
    readers = seen.busy_readers * seen.accelerators
    return readers >= 2 and 2 * lone >= seen.ceiling and seen.costs.storage * lone > 1


def _began_briskly(seen: Evidence) -> bool:
    start = seen.point.start_up
    return start is not None and start.first_batch_seconds < LEAST_PAUSE_SECONDS


def _were_cut_short(seen: Evidence) -> bool:
    """The epochs: they ended at a number of steps, or were of some of the dataset's files."""
    most = seen.spec.workload.chosen.most_steps
    if most and any((span.steps or 0) >= most for span in seen.measurement.spans()):
        return True
    shares = [result.share.bytes for result in seen.measurement.results() if result.share]
    return BARELY_MORE * max(shares, default=0) * seen.spec.share_count < (seen.dataset_bytes or 0)
