"""One storage against a fleet: what it would give, how much of it that takes, and the cost."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from feedrate_parser.forecasting import tails
from feedrate_parser.forecasting.gaps import Gap, gaps_of, in_the_demand, without_a_model
from feedrate_parser.forecasting.outlook import PRECISION, Outlook
from feedrate_parser.forecasting.series import Limits, limits_of
from feedrate_parser.report import PointReport
from feedrate_parser.report.base import Range
from feedrate_parser.report.forecast import (
    HOURS_IN_A_MONTH,
    Answer,
    Band,
    Forecast,
    MonthlyCost,
    Needs,
    Terms,
)

_MOST_POINTS_OFF = 10


class Miss(NamedTuple):
    """A point that ran, and is outside the range for its own size."""

    point: PointReport
    measured: float
    foretold: Range

    @property
    def nearest(self) -> float:
        return min(max(self.measured, self.foretold.low), self.foretold.high)


@dataclass(frozen=True)
class Sizing:
    point: PointReport
    forecast: Forecast
    """Without its sentences."""
    gaps: list[Gap]
    misses: list[Miss] = field(default_factory=list)
    node_times: float | None = None
    """How many times its own limit each node would need, where that is too low."""

    def has(self, *kinds: str) -> bool:
        return any(gap.kind in kinds for gap in self.gaps)


def size(series: list[PointReport], name: str, terms: Terms, local: bool) -> Sizing:
    limits = limits_of(series)
    point = limits.point if limits else series[-1]
    assert terms.accelerators
    assert point.accelerators
    per_node = terms.accelerators_per_node or point.accelerators // point.pods
    per_node = min(per_node, terms.accelerators)
    forecast = Forecast(
        storage=name,
        points=[each.name for each in series],
        accelerators=terms.accelerators,
        nodes=math.ceil(terms.accelerators / per_node),
        answer="NoAnswer",
        monthly_cost=MonthlyCost(storage=terms.price_of(point)),
    )
    if gap := in_the_demand(point):
        return Sizing(point, forecast, [gap])
    forecast.needs = _needs(point, terms.accelerators, terms.dataset_bytes)
    forecast.needs_per_node = _needs(point, per_node, None)
    misses = [miss for each in series if limits and (miss := _miss(limits, each))]
    own = [miss for miss in misses if miss.point is point]
    if not (limits and _explains(limits)) or any(
        abs(miss.measured - miss.nearest) > _MOST_POINTS_OFF for miss in own
    ):
        return Sizing(point, forecast, [without_a_model(point)])
    outlook = Outlook(limits, terms.accelerators, per_node)
    gaps = list(gaps_of(outlook, terms, local))
    forecast = forecast.model_copy(update=_figures(outlook, series, misses))
    forecast.answer = _answer(forecast, 100 * outlook.target, gaps, misses)
    forecast.monthly_cost = _cost(forecast, 100 * outlook.target, terms)
    node_times = _node_times(outlook)
    return Sizing(point, forecast, gaps, misses, node_times if (node_times or 0) > 1 else None)


def _explains(limits: Limits) -> bool:
    """A trial that kept up but for its long waits is explained by those."""
    waits = limits.tails
    keeps_up = waits.compute_seconds >= limits.demand.target * waits.steady_seconds
    return limits.fitted.believed or keeps_up


def _needs(point: PointReport, accelerators: int, dataset_bytes: int | None) -> Needs:
    assert point.accelerators
    assert point.demand_mib_per_second
    times, access = accelerators / point.accelerators, point.access
    rate, writes = times * point.demand_mib_per_second, point.write_demand_mib_per_second
    needs = Needs(
        mib_per_second=rate,
        write_mib_per_second=writes and times * writes,
        dataset_bytes=dataset_bytes,
    )
    samples, mib = (point.total[name].mean for name in ("samplesPerSecond", "mibPerSecond"))
    if access and samples and mib:
        samples *= rate / mib
        needs.opens_per_second = samples * access.opens_per_sample
        needs.reads_per_second = access.reads_per_sample and samples * access.reads_per_sample
    return needs


def _miss(limits: Limits, point: PointReport) -> Miss | None:
    """In a long run it would get no more than its mean, and no less than with all waits counted."""
    assert point.accelerators
    foretold = Outlook(limits, point.accelerators, point.accelerators // point.pods).busy()
    most, least = point.utilisation.mean, point.utilisation.lowest
    if most and most < foretold.low:
        return Miss(point, most, foretold)
    return Miss(point, least, foretold) if least and least > foretold.high else None


def _figures(outlook: Outlook, series: list[PointReport], misses: list[Miss]) -> dict[str, object]:
    ratios = [1, *(miss.measured / miss.nearest for miss in misses)]

    def widened(busy: Range) -> Range:
        """By as much as a point that ran was outside it."""
        return Range(low=busy.low * min(ratios), high=min(100, busy.high * max(ratios)))

    limits, goal = outlook.limits, 100 * outlook.target
    busy, times = widened(outlook.busy()), outlook.storage_times()
    for_reads = outlook.storage_times(saving=False)
    by_saves = bool(for_reads and (times is None or times > for_reads * (1 + PRECISION)))
    writes_reached = bool(limits.capacity.writes and limits.capacity.writes.reached)
    exact = limits.shared and (writes_reached or not by_saves)
    nearest = ("Checkpoints" if by_saves else limits.kind) if exact else None
    by_tails = outlook.tails_cost_the_target()
    limit = outlook.limit() if busy.high < goal else "Tails" if by_tails else nearest
    of_the_limit = {
        "Checkpoints": times if exact else None,
        "ClientBandwidth": _node_times(outlook),
    }
    tested = [each.accelerators or 1 for each in series]
    most = max(outlook.accelerators, *tested)
    sizes = {round(2 ** (n / 2)) for n in range(int(2 * math.log2(most)) + 1)}
    return {
        "au_percent": busy,
        "tuned_au_percent": widened(outlook.busy(tuned=True)),
        "limit": limit,
        "times_tested": for_reads if limit == limits.kind else of_the_limit.get(limit or ""),
        "storage_times": times,
        "storage_times_at_most": not exact,
        "batches_ahead": tails.batches_to_hide(limits.tails) if by_tails else None,
        "band": [
            Band(accelerators=n, **dict(widened(replace(outlook, accelerators=n).busy())))
            for n in sorted({*sizes, *tested, outlook.accelerators})
            if n >= min(outlook.accelerators, *tested)
        ],
    }


def _node_times(outlook: Outlook) -> float | None:
    limit = None if outlook.limits.may_be_either else outlook.limits.node_limit
    return limit and outlook.node_rate * outlook.target / limit


def _answer(forecast: Forecast, goal: float, gaps: list[Gap], misses: list[Miss]) -> Answer:
    assert forecast.tuned_au_percent
    if forecast.tuned_au_percent.high < goal and all(gap.kind != "Suspect" for gap in gaps):
        return "No"
    doubted = misses or any(gap.forbids_a_yes for gap in gaps)
    return "Yes" if forecast.tuned_au_percent.low >= goal and not doubted else "NotProven"


def _cost(forecast: Forecast, goal: float, terms: Terms) -> MonthlyCost:
    cost, busy = forecast.monthly_cost.model_copy(), forecast.tuned_au_percent
    assert busy
    if cost.storage is not None and forecast.storage_times:
        cost.enough_storage = cost.storage * max(1, forecast.storage_times)
    if (price := terms.accelerator_hourly_price) is not None:
        each_point = price * forecast.accelerators * HOURS_IN_A_MONTH / 100
        low, high = (each_point * (100 - percent) for percent in (busy.high, busy.low))
        cost.idle_accelerators = Range(low=low, high=high)
        if forecast.storage_times:
            cost.idle_accelerators_then = min(high, each_point * (100 - goal))
    return cost
