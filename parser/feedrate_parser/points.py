"""Takes one point's measurement through every stage, once."""

from collections.abc import Sequence
from dataclasses import replace

from feedrate_parser import verdict
from feedrate_parser.diagnosis import analyse, transfers, weigh
from feedrate_parser.diagnosis.moves import spec_with
from feedrate_parser.diagnosis.trying import Try
from feedrate_parser.figures.points import figures_of
from feedrate_parser.measurement import Measurement
from feedrate_parser.reading.runs import Run
from feedrate_parser.report import PointReport
from feedrate_parser.report.figures import PodFigures
from feedrate_parser.wording.mlperf import with_mlperf
from feedrate_parser.wording.points import worded

Assessed = tuple[PointReport, list[PodFigures]]


def assess_run(run: Run) -> dict[int, Assessed]:
    """A point of a sweep, or a variant, that has another's advised settings has tried them."""
    measured = run.measurements
    asked_for = [n for n in measured if run.served_by(n) not in measured]
    assessed = {n: x for index in asked_for for n, x in assess_with_its_tries(run, index).items()}
    points = {index: assessed[index][0] for index in asked_for}
    sound = [(measured[n].spec, x) for n, x in points.items() if x.verdict != "invalid"]
    for index, point in points.items():
        advice, own = point.diagnosis and point.diagnosis.advice, measured[index].spec
        if own and advice and advice.works is None:
            advised = spec_with(own, advice.set)
            if tries := [Try(advice.set, each) for spec, each in sound if spec == advised]:
                assessed[index] = assess(measured[index], tries[:1])
    return assessed


def assess_with_its_tries(run: Run, index: int) -> dict[int, Assessed]:
    """A point, and then those that tried advice for it, by their indexes."""
    tries = {n: assess(run.measurements[n]) for n in run.measurements if run.served_by(n) == index}
    own = assess(run.measurements[index], [Try(run.changes(n), x) for n, (x, _) in tries.items()])
    serving = {"confirms": own[0].name}
    return {index: own} | {
        n: (point.model_copy(update=serving), pods) for n, (point, pods) in tries.items()
    }


def assess(measurement: Measurement, tries: Sequence[Try] = ()) -> Assessed:
    if measurement.main_rate == "mibPerSecond" and _has_only_samples(measurement):
        measurement = replace(measurement, main_rate="samplesPerSecond")
    figures, pods = figures_of(measurement)
    checked = verdict.check(measurement, figures)
    way = transfers.analyse if figures.transfers else analyse
    if analysis := way(measurement, figures, checked, list(tries)):
        checked = [weigh(each, analysis.cause) for each in checked]
    return with_mlperf(measurement, worded(measurement, figures, checked, analysis)), pods


def _has_only_samples(measurement: Measurement) -> bool:
    """A user's loader may read what cannot be seen. Its steps are measured all the same."""
    own = measurement.spec and measurement.spec.workload.chosen.runs_users_code
    return bool(own) and not any(span.bytes for span in measurement.spans())
