"""Which storage to buy."""

import math
from collections import defaultdict
from dataclasses import dataclass

from feedrate_parser.forecasting.sizing import Sizing

_SAME_JOB = 0.1


@dataclass(frozen=True)
class Choice:
    storages: list[Sizing]
    """The best first."""
    best: Sizing | None
    """None where the test cannot choose."""
    by_cost: bool
    """If not, by how little must be added to what was tested."""
    open_rivals: list[Sizing]
    """Those whose limit was not reached, and that may yet do better."""
    same_job: bool


def choose(sizings: list[Sizing]) -> Choice:
    of_storages = defaultdict(list)
    for each in sizings:
        of_storages[each.point.run, each.point.storage].append(each)
    storages = [max(each, key=_worth_of_its_test) for each in of_storages.values()]
    feasible = [each for each in storages if each.forecast.storage_times and not each.node_times]
    by_cost = all(each.forecast.monthly_cost.storage is not None for each in feasible)

    def burden(each: Sizing, hoped: bool = False) -> tuple[float, float]:
        cost, times = each.forecast.monthly_cost, each.forecast.storage_times
        if each not in feasible or times is None:
            return math.inf, 0
        if not by_cost:
            return 1 if hoped else max(1, times), times
        storage = cost.storage if hoped else cost.enough_storage
        return (storage or 0) + (cost.idle_accelerators_then or 0), times

    storages.sort(key=burden)
    rates = [needs.mib_per_second for each in storages if (needs := each.forecast.needs)]
    same_job = not rates or math.isclose(min(rates), max(rates), rel_tol=_SAME_JOB)
    first, *others = storages
    # On data that a cache may hold, the larger cache would win.
    sound = not first.has("Suspect") and not (others and first.has("ReadBefore"))
    rivals = [
        each
        for each in others
        if each.forecast.storage_times_at_most and burden(each, hoped=True)[0] < burden(first)[0]
    ]
    best = first if first in feasible and sound and same_job else None
    return Choice(storages, best, by_cost, rivals, same_job)


def _worth_of_its_test(each: Sizing) -> tuple[bool, bool, float, float]:
    """Of the ways in which a storage was tried: a sound one, on most data, with the best loader."""
    busy, diagnosis = each.forecast.au_percent, each.point.diagnosis
    data = (diagnosis.dataset_bytes or 0) / (each.point.accelerators or 1) if diagnosis else 0
    return bool(busy), not each.has("Suspect"), float(f"{data:.1g}"), busy.low if busy else 0
