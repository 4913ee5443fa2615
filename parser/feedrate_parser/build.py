"""Builds a report from result trees."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC

from feedrate_api.records import RUN_FILE
from feedrate_api.resource.spec import RunSpec
from feedrate_parser import words
from feedrate_parser.comparing import ranking
from feedrate_parser.measurement import Measurement
from feedrate_parser.points import Assessed, assess, assess_run
from feedrate_parser.reading import dlio, runs, trials
from feedrate_parser.reading.listing import Folder, Progress, Unusable, lineage, list_folders
from feedrate_parser.report import MetricName, PointReport, Report, RunReport, Skipped
from feedrate_parser.report.forecast import Terms
from feedrate_parser.wording import answer, filed
from feedrate_parser.wording import runs as of_runs
from feedrate_parser.wording.forecasts import with_forecasts
from feedrate_store import Store


def read_trees(stores: Sequence[Store], progress: Progress, all_steps: bool = False) -> Report:
    folders = list_folders(stores, progress)
    tops = {path for path, folder in folders.items() if RUN_FILE in folder.sizes}
    below: dict[str, dict[str, Folder]] = defaultdict(dict)
    others = {}
    for path, folder in folders.items():
        top = next((above for above in lineage(path) if above in tops), None) if tops else None
        if top is None:
            others[path] = folder
        else:
            below[top][path.removeprefix(top).lstrip("/")] = folder
    own, skipped = _read_runs(below, others, progress, all_steps)
    measurements, left_out = dlio.read_results(others, progress, all_steps)
    return build(own, measurements, skipped + left_out)


def build(
    own: Sequence[runs.Run], others: Sequence[Measurement] = (), skipped: Sequence[Skipped] = ()
) -> Report:
    own = sorted(own, key=lambda run: run.record.created)
    if len(own) + bool(others) > 1:
        _name_after_runs(own)
    measurements = [*(each for run in own for each in run.measurements.values()), *others]
    _make_names_unique(measurements)
    concluded = list(map(_conclude, own))
    assessed = [*(each for _, points in concluded for each in points), *map(assess, others)]
    points = [point for point, _ in assessed]
    said = concluded[0][0] if len(own) == 1 and not others else _of_several(points)
    metrics = (metric for measurement in measurements for metric in measurement.metrics)
    left_out = [*skipped, *(each for run in own for each in run.skipped)]
    report = Report(
        answer=" ".join(said),
        headline=said[0],
        metrics={each.name: MetricName(label=each.label, unit=each.unit) for each in metrics},
        runs=[_run(run, said) for run, (said, _) in zip(own, concluded, strict=True)],
        points=points,
        pods=[pod for _, pods in assessed for pod in pods],
        skipped=sorted(left_out, key=lambda each: each.path),
    )
    return with_forecasts(report)


class SharedNameError(ValueError):
    """Pods and advice refer to a point by its name, so no two may share one."""


def joined(reports: Sequence[Report]) -> Report:
    """Raises SharedNameError."""
    points = [point for report in reports for point in report.points]
    names = Counter(point.name for point in points)
    if twice := [name for name, count in names.items() if count > 1]:
        raise SharedNameError(f"two of these have a point called “{twice[0]}”")
    said = _of_several(points)
    whole = Report(
        answer=" ".join(said),
        headline=said[0],
        metrics={name: each for report in reports for name, each in report.metrics.items()},
        runs=[run for report in reports for run in report.runs],
        points=points,
        pods=[pod for report in reports for pod in report.pods],
        skipped=[each for report in reports for each in report.skipped],
    )
    return with_forecasts(whole)


def _of_several(points: list[PointReport]) -> list[str]:
    if not points:
        return ["Nothing was measured."]
    return filed.sentences(points) or answer.of_unlike(points)


def _read_runs(
    trees: dict[str, dict[str, Folder]],
    others: dict[str, Folder],
    progress: Progress,
    all_steps: bool,
) -> tuple[list[runs.Run], list[Skipped]]:
    """Below a run.json that another tool wrote, folders are added to the others."""
    own, skipped, seen = [], [], set()
    for path, folders in sorted(trees.items()):
        try:
            run = runs.Run(folders[""])
            if run.record.folder in seen:
                # A copy would pass for a repeat; its name tells it from the original.
                run.record = run.record.model_copy(update={"uid": f"{run.record.uid} at {path}"})
            trials.read_trials(run, folders, progress, all_steps)
        except Unusable as problem:
            reason = problem.skipped.reason
            if any(trials.POD_FOLDER.fullmatch(inside) for inside in folders):
                reason += "; so none of this run's results can be read"
            else:
                others |= {folder.path: folder for folder in folders.values()}
            skipped.append(Skipped(path=problem.skipped.path, reason=reason))
        else:
            seen.add(run.record.folder)
            own.append(run)
    return own, skipped


def _name_after_runs(own: Sequence[runs.Run]) -> None:
    names = Counter(run.record.name for run in own)
    seen: Counter[str] = Counter()
    for run in own:
        name = run.record.name
        seen[name] += 1
        prefix = f"{name} #{seen[name]}" if names[name] > 1 else name
        for point in run.measurements.values():
            point.name = f"{prefix}: {point.name}" if point.parameters else prefix


def _make_names_unique(measurements: list[Measurement]) -> None:
    """Pods refer to their point by its name."""
    seen: Counter[str] = Counter()
    for measurement in measurements:
        seen[measurement.name] += 1
        if (times := seen[measurement.name]) > 1:
            measurement.name += f" ({times})"


def _run(run: runs.Run, said: list[str]) -> RunReport:
    return RunReport(
        id=run.record.folder,
        name=run.record.name,
        series=run.record.series,
        created_at=f"{run.record.created.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        local=run.record.local,
        partial=run.outcomes is None or run.outcomes.stop is not None,
        answer=" ".join(said),
        spec=run.spec,
        terms=_terms(run.record.spec),
    )


def _terms(spec: RunSpec) -> Terms:
    prices = {variant.name: variant.storage_monthly_price for variant in spec.variants}
    return Terms(
        accelerators=spec.fleet.accelerators if spec.fleet else None,
        accelerators_per_node=spec.fleet.accelerators_per_node if spec.fleet else None,
        dataset_bytes=spec.fleet.dataset_size if spec.fleet else None,
        hours_between_failures=spec.fleet.hours_between_failures if spec.fleet else None,
        restart_seconds=spec.fleet.restart_seconds if spec.fleet else None,
        step_seconds=spec.fleet.step_seconds if spec.fleet else None,
        accelerator_hourly_price=spec.accelerator_hourly_price,
        storage_monthly_price=spec.storage_monthly_price,
        variant_monthly_prices={name: x for name, x in prices.items() if x is not None},
        currency=spec.currency,
    )


def _conclude(run: runs.Run) -> tuple[list[str], list[Assessed]]:
    """The run's answer, and its points. One that tried advice follows the one that it serves."""
    assessed = assess_run(run)
    points = {index: point for index, (point, _) in assessed.items() if point.confirms is None}

    if search := run.record.spec.search:
        found = (points[each.fed] for each in run.decisions.searches if each.fed in points)
        places = ranking.rank_searches(found, over_files=search.over == "files")
    else:
        places = ranking.rank(list(points.values()))
    named = {point.name: point for point, _ in assessed.values()}
    advised = {
        point.name: named[name]
        for point in points.values()
        if point.diagnosis and (name := point.diagnosis.advised_point)
    }
    said = [words.printable_lines(each) for each in of_runs.sentences(run, points, places, advised)]

    more: dict[str, dict[str, object]] = {
        place.point.name: {"rank": n, "standing": place.standing, "ranked_by": place.metric}
        for n, place in enumerate(places, 1)
    }
    price = run.record.spec.accelerator_hourly_price
    return said, [
        (point.model_copy(update=more.get(point.name)).priced(price), pods)
        for point, pods in assessed.values()
    ]
