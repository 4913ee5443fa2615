"""A report's forecasts, in words for whoever pays: none needs the page of concepts."""

import math
from collections.abc import Iterator

from feedrate_api.values import format_count
from feedrate_parser import words
from feedrate_parser.comparing import ranking
from feedrate_parser.forecasting.choice import Choice, choose
from feedrate_parser.forecasting.series import in_series, is_a_size
from feedrate_parser.forecasting.sizing import Sizing, size
from feedrate_parser.report import PointReport, Report
from feedrate_parser.report.base import Range
from feedrate_parser.report.forecast import FleetLimit, Forecast, Recommendation, Terms
from feedrate_parser.wording import fleet_times, unproven

LIMITS: dict[FleetLimit | None, str] = {
    "Bandwidth": "it gives too few bytes a second",
    "RequestRate": "it serves too few requests a second",
    "ClientBandwidth": "each node has a limit of its own",
    "Checkpoints": "saving checkpoints takes too long",
    "Stalls": "it pauses",
    "Tails": "some accelerator is always waiting for a slow batch",
    "Latency": "the loader has too few readers",
    "Loader": "the loader is too slow",
    "Straggler": "one node holds the rest back",
    "Contention": "more readers get less from it",
}
UNNAMED = "this storage"
_ASSUMPTION = "This assumes that speed and price both grow in step with size, so ask the vendor."


def with_forecasts(report: Report) -> Report:
    """For the terms that its runs have. It needs nothing but the report."""
    sizings, forecasts = [], dict[str, Forecast]()
    timed: list[tuple[PointReport, Forecast]] = []
    for run in (run for run in report.runs if run.terms.accelerators):
        for series in in_series(point for point in report.points if point.run == run.id):
            name = _name(series[0], report)
            if series[0].transfers:
                forecast = fleet_times.forecast_of(series, name, run.terms)
                timed += [] if series[0].confirms else [(series[-1], forecast)]
            else:
                sizing = size(series, name, run.terms, run.local)
                forecast = fleet_times.with_times(_worded(sizing), sizing.point, run.terms)
                sizings += [] if sizing.point.confirms else [sizing]
            forecasts |= dict.fromkeys(forecast.points, forecast)
    points = [p.model_copy(update={"forecast": forecasts.get(p.name)}) for p in report.points]
    recommendation = None
    if sizings:
        terms = report.terms_of(sizings[0].point)
        recommendation = _recommendation(choose(sizings), terms, _unsized(report, sizings))
    elif timed:
        recommendation = _by_times(timed, report.terms_of(timed[0][0]))
        points = ranking.by_goodput(points)
    elif any(run.terms.accelerators for run in report.runs):
        recommendation = Recommendation(
            headline="There is no forecast.",
            more="One takes valid figures from dlio, checkpoint, modelLoad, or dataLoader with "
            "computeSeconds.",
        )
    return report.model_copy(update={"points": points, "recommendation": recommendation})


def percents(busy: Range) -> str:
    """Rounded outwards, and finely enough to show what little there is."""
    digits = 0 if busy.low >= 10 else max(1, -math.floor(math.log10(busy.low)))
    low, high = math.floor(busy.low * 10**digits), math.ceil(busy.high * 10**digits)
    return f"{low / 10**digits:.{digits}f}% to {high / 10**digits:.{digits}f}%"


def amount(forecast: Forecast, point: PointReport) -> str | None:
    """Of the storage, beside what was tested."""
    if (times := forecast.storage_times) is None or times <= 1:
        return None
    cached = point.diagnosis and point.diagnosis.may_be_of_a_cache
    bound = "up to " if forecast.storage_times_at_most else "at least " if cached else ""
    return f"{bound}{words.times(math.ceil(10 * times) / 10)}"


def tuning(point: PointReport) -> str | None:
    """What the loader needs, where it would be a limit of its own."""
    forecast, goal = point.forecast, point.utilisation.goal
    if not (forecast and forecast.au_percent and forecast.tuned_au_percent and goal):
        return None
    needs = []
    if point.diagnosis and point.diagnosis.cause in ("Latency", "Loader", "Contention"):
        needs.append("better settings")
    if point.diagnosis and point.diagnosis.fitted and point.diagnosis.fitted.between_pauses:
        needs.append("a queue that outlasts the storage's pauses")
    elif forecast.batches_ahead:
        queue = format_count(forecast.batches_ahead, "step")
        needs.append(f"a queue of {queue}, to hide its slow batches")
    return f"The job's data loader needs {' and '.join(needs)}." if needs else None


def utilisation(point: PointReport, forecast: Forecast) -> str | None:
    if not (forecast.au_percent and forecast.tuned_au_percent):
        return None
    said = f"{percents(forecast.au_percent)} utilisation, in lockstep, on the storage as tested."
    if lacking := tuning(point):
        tuned = percents(forecast.tuned_au_percent)
        wins = f"Then it gets {tuned}." if tuned != percents(forecast.au_percent) else ""
        said = f"{said} {lacking} {wins}".rstrip()
    return said


def limit(forecast: Forecast) -> str | None:
    if forecast.limit is None:
        return "None was reached." if forecast.au_percent else None
    if (times := forecast.times_tested) and times <= 1:
        return f"{forecast.limit}. The target takes {times:.0%} of it."
    takes = f" The target takes {words.times(times)} as much." if times else ""
    return f"{forecast.limit}: {LIMITS[forecast.limit]}.{takes}"


def cost(point: PointReport, forecast: Forecast, currency: str | None) -> str | None:
    def pair(storage: float | None, *idle: float) -> str:
        bought = "" if storage is None else f"{words.money(currency, storage)} of storage"
        waste = f"{words.money(currency, *idle)} of idle accelerators" if idle else ""
        return " and ".join(filter(None, [bought, waste]))

    month, idle = forecast.monthly_cost, forecast.monthly_cost.idle_accelerators
    if not (as_tested := pair(month.storage, *([idle.low, idle.high] if idle else []))):
        return None
    if more := amount(forecast, point):
        then = month.idle_accelerators_then
        later = pair(month.enough_storage, *([] if then is None else [then]))
        return f"Each month, {as_tested}. With {more} the storage, {later}."
    return f"Each month, {as_tested}."


def _unsized(report: Report, sizings: list[Sizing]) -> list[str]:
    """The storages that were tested for a fleet, and of which no point has a range."""
    asked = {run.id for run in report.runs if run.terms.accelerators}
    sized = {(each.point.run, each.point.storage) for each in sizings if each.forecast.au_percent}
    tested = {(p.run, p.storage): p for p in reversed(report.points) if p.run in asked}
    return sorted(_quoted(_name(p, report)) for key, p in tested.items() if key not in sized)


def _name(point: PointReport, report: Report) -> str:
    from feedrate_api.records.points import describe

    run = next(run.name for run in report.runs if run.id == point.run) if report.runs[1:] else ""
    named = describe({path: x for path, x in point.parameters.items() if not is_a_size(path)})
    return words.printable(": ".join(filter(None, [run, named]))) or UNNAMED


def _worded(sizing: Sizing) -> Forecast:
    return sizing.forecast.model_copy(
        update={
            "how_sure": unproven.how_sure(sizing),
            "least_sure_of": unproven.least_sure_of(sizing),
            "unproven": [unproven.sentence(gap) for gap in sizing.gaps],
            "disagreements": list(map(unproven.disagreement, sizing.misses)),
            "next_test": next((gap.next_test for gap in sizing.gaps if gap.next_test), None),
        }
    )


def _by_times(timed: list[tuple[PointReport, Forecast]], terms: Terms) -> Recommendation:
    timed = fleet_times.best_first(timed)
    named = [(point, forecast, _quoted(forecast.storage)) for point, forecast in timed]
    headline, *more = fleet_times.recommendation(named, terms)
    return Recommendation(
        headline=headline,
        more=" ".join(more),
        point=timed[0][0].name,
        storages=[point.name for point, _ in timed],
    )


def _recommendation(choice: Choice, terms: Terms, unsized: list[str]) -> Recommendation:
    best = choice.best
    headline, *more = _to_buy(choice, best, terms, unsized) if best else _none_to_buy(choice)
    return Recommendation(
        headline=headline,
        more=" ".join(more),
        point=choice.best.point.name if choice.best else None,
        storages=[each.point.name for each in choice.storages],
    )


def _to_buy(choice: Choice, best: Sizing, terms: Terms, unsized: list[str]) -> Iterator[str]:
    forecast, name = best.forecast, _called(best)
    fleet = format_count(forecast.accelerators, "accelerator")
    more = amount(forecast, best.point)
    if more and forecast.storage_times_at_most:
        yield f"Test more before you buy: {fleet} may take {more} as much of {name} as was tested."
    elif more:
        yield f"For {fleet}, buy {name} at {more} the size that was tested."
    elif forecast.answer == "Yes":
        yield f"For {fleet}, {name} is enough at the size that was tested."
    else:
        yield f"For {fleet}, {name} may be enough at the size that was tested."
    if (cost := forecast.monthly_cost.enough_storage) is not None:
        about = "up to" if more and forecast.storage_times_at_most else "about"
        yield f"That would cost {about} {words.money(terms.currency, cost)} a month."
    yield from _beside_the_others(choice, unsized)
    yield unproven.in_brief(best)
    if more:
        yield _ASSUMPTION


def _beside_the_others(choice: Choice, unsized: list[str]) -> Iterator[str]:
    if choice.open_rivals:
        names = words.listed(map(_called, choice.open_rivals))
        yield f"The test did not reach the limit of {names}, which may yet do better."
    if unsized:
        yield f"The test gives no forecast for {words.listed(unsized)}, which may do better."
    if choice.open_rivals or unsized or not choice.storages[1:]:
        return
    if choice.by_cost:
        yield "No other storage that was tested feeds them for less."
    else:
        yield "No other storage that was tested goes as far; prices were not compared."


def _none_to_buy(choice: Choice) -> Iterator[str]:
    first = choice.storages[0]
    forecast, name = first.forecast, _called(first)
    fleet = format_count(forecast.accelerators, "accelerator")
    if not choice.same_job:
        yield "No storage can be recommended, since they were tested with different jobs."
    elif forecast.tuned_au_percent is None or first.has("Suspect"):
        yield f"This test cannot say what {fleet} need to buy."
        yield unproven.sentence(first.gaps[0])
    elif first.node_times:
        yield f"For {fleet}, more of {name} would not help: each node has a limit of its own."
        yield (
            f"The target takes {words.times(first.node_times)} what a node can get. Use faster "
            "nodes, or fewer accelerators in each."
        )
    elif forecast.storage_times is None:
        why = LIMITS["Checkpoints" if forecast.limit == "Checkpoints" else "Stalls"]
        yield f"For {fleet}, more of {name} would not help: {why}."
    else:
        yield "Test on more data before you buy: a cache may have held all that was read."
        yield "So each storage may need more than is given here."


def _called(sizing: Sizing) -> str:
    return _quoted(sizing.forecast.storage)


def _quoted(name: str) -> str:
    return name if name == UNNAMED else f"“{name}”"
