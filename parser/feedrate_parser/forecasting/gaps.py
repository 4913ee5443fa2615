"""What a small test did not show of a fleet, each with the smallest run that would show it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from feedrate_api.limits import MAX_PODS
from feedrate_api.records.points import Parameters
from feedrate_parser.forecasting.outlook import Outlook
from feedrate_parser.report import PointReport
from feedrate_parser.report.forecast import Terms

Kind = Literal[
    "NoProbes",
    "UnseenReadAhead",
    "ReusedReadAhead",
    "Unexplained",
    "Suspect",
    "OneNode",
    "NoLimit",
    "NodeRate",
    "NoWriteLimit",
    "ReadBefore",
    "SmallDataset",
    "OneMachine",
    "WhoseWaits",
    "RareWaits",
    "Burst",
]
SHORTEST_ALLOWANCE_SECONDS, LONGEST_ALLOWANCE_SECONDS = 1800, 6 * 3600
"""Cloud disks burst for half an hour, and EFS for six hours."""
_MUCH_MORE_DATA = 10
_FEW_PERCENT = 20
"""While no more of the files has been fetched, nine random samples in ten miss the page cache."""
_STEPS_OF_THE_FLEET = 100
_MOST_EPOCHS = 10_000


@dataclass(frozen=True)
class Gap:
    kind: Kind
    tested: float = 0
    wanted: float = 0
    """What the test had, and what the fleet has, of whatever is lacking."""
    next_test: Parameters = field(default_factory=dict)

    @property
    def forbids_a_yes(self) -> bool:
        """The range does not show these."""
        return self.kind in ("Suspect", "ReadBefore", "SmallDataset")


def in_the_demand(point: PointReport) -> Gap | None:
    """Why a fleet may need many times the bytes that were counted for each sample."""
    access, diagnosis = point.access, point.diagnosis
    if access is None or not access.mostly_maps:
        return None
    if access.hides_read_ahead:
        return Gap("UnseenReadAhead")
    # A fleet has more data, and more page caches, so there each sample brings its own.
    at_random = diagnosis and diagnosis.whole_files_mib_per_second
    if at_random and (percent := access.fetched_percent or 0) > _FEW_PERCENT:
        return Gap("ReusedReadAhead", percent, _FEW_PERCENT)
    return None


def without_a_model(point: PointReport) -> Gap:
    if point.diagnosis is None:
        return Gap("NoProbes", next_test={"diagnosis": "Probe"})
    return Gap("Suspect" if point.open_doubts else "Unexplained")


def gaps_of(outlook: Outlook, terms: Terms, local: bool) -> Iterator[Gap]:
    """The gravest first."""
    limits, point = outlook.limits, outlook.limits.point
    if set(point.open_doubts) - {"SharedNode"}:
        yield Gap("Suspect")
    yield from _of_limits(outlook, local)
    if tested := limits.diagnosis.dataset_bytes:
        real = terms.dataset_bytes
        if limits.diagnosis.may_be_of_a_cache and not (real and real <= tested):
            yield Gap("ReadBefore", tested, real or 0)
        elif real and real > _MUCH_MORE_DATA * tested:
            yield Gap("SmallDataset", tested, real)
    if local and limits.shared:
        yield Gap("OneMachine")
    if limits.tails.shared_seconds is None and outlook.tails_cost_the_target():
        yield Gap("WhoseWaits", next_test=_two_nodes(point, local) | _independent(point))
    batches, wanted = limits.tails.steps * limits.tails.accelerators, outlook.accelerators
    if batches < _STEPS_OF_THE_FLEET * wanted:
        longer = _longer(point, _STEPS_OF_THE_FLEET * wanted / batches)
        yield Gap("RareWaits", batches, wanted, longer)
    seconds = point.total["seconds"].mean
    if seconds and seconds < LONGEST_ALLOWANCE_SECONDS and not point.decay:
        short = seconds < SHORTEST_ALLOWANCE_SECONDS
        enough = SHORTEST_ALLOWANCE_SECONDS if short else LONGEST_ALLOWANCE_SECONDS
        yield Gap("Burst", seconds, enough, _longer(point, enough / seconds))


def _of_limits(outlook: Outlook, local: bool) -> Iterator[Gap]:
    limits, point = outlook.limits, outlook.limits.point
    needed, on_a_node = outlook.rate * outlook.target, outlook.node_rate * outlook.target
    if limits.may_be_either and limits.shown < needed:
        yield Gap("OneNode", limits.shown, needed, _two_nodes(point, local))
    elif not limits.shared and limits.shown < needed:
        yield Gap("NoLimit", limits.shown, needed, _more_pods(outlook, needed / limits.shown))
    if limits.node_shown < on_a_node and not (limits.node_limit or limits.shared):
        path = f"workload.{point.workload}.accelerators"
        yield Gap("NodeRate", limits.node_shown, on_a_node, {path: outlook.per_node})
    writes = limits.capacity.writes
    if writes and writes.most < outlook.accelerators and not (writes.reached and limits.shared):
        more = _more_pods(outlook, outlook.accelerators / writes.most)
        yield Gap("NoWriteLimit", writes.most, outlook.accelerators, more)


def _two_nodes(point: PointReport, local: bool) -> Parameters:
    return {"pods": max(2, point.pods)} | ({} if local else {"pod.onePerNode": True})


def _independent(point: PointReport) -> Parameters:
    return {"topology": "Independent"} if point.settings.get("topology") == "Mpi" else {}


def _more_pods(outlook: Outlook, times: float) -> Parameters:
    """If each gets what those of the test got, that many show the rate or a limit below it."""
    pods = outlook.limits.point.pods
    return {"pods": min(math.ceil(pods * times), max(outlook.nodes, pods + 1), MAX_PODS)}


def _longer(point: PointReport, times: float) -> Parameters:
    epochs = math.ceil(point.phases[point.main_phase].epoch_count * times)
    return {f"workload.{point.workload}.epochs": min(epochs, _MOST_EPOCHS)}
