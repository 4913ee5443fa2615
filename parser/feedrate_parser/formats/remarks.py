"""Reasons, notes, what was not checked, and what was left out."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from feedrate_parser import words
from feedrate_parser.formats.tables import in_order
from feedrate_parser.report import PointReport, Report
from feedrate_parser.report.base import Severity, VerdictReason
from feedrate_parser.wording import explanation, filed, findings

LINES, VOLUME = "Set", "Paste"
YAML = (LINES, VOLUME)
"""The labels of the lines of a manifest, and of those for the training job's own pod."""

_MOST_ALIKE = 3
_MOST_DIAGNOSES = 4


@dataclass(frozen=True)
class Concern:
    """One reason, and the points that gave it word for word."""

    reason: VerdictReason
    where: str


def concerns(report: Report) -> list[Concern]:
    alike: dict[tuple[Severity, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for point in in_order(report):
        for reason in point.reasons:
            if point.trials or reason.message not in report.answer:  # a failure is told once
                alike[reason.severity, reason.code][reason.message].append(point.name)
    found = []
    for (severity, code), messages in alike.items():
        said = list(messages.items())
        if rest := [name for _, names in said[_MOST_ALIKE:] for name in names]:
            said[_MOST_ALIKE:] = [("The page and the JSON have each one's own figures.", rest)]
        for message, names in said:
            where = f"At {words.listed(names, 3, '; ')}" if len(report.points) > 1 else ""
            found.append(
                Concern(VerdictReason(code=code, severity=severity, message=message), where)
            )
    return sorted(found, key=lambda c: ("invalid", "suspect", "note").index(c.reason.severity))


def diagnoses(report: Report, of: list[PointReport] | None = None) -> dict[str, dict[str, str]]:
    """By their titles, each part by its label. By default for a few points, or else the best."""
    points = [p for p in of or in_order(report) if p.diagnosis and not p.confirms]
    many = len(points) > _MOST_DIAGNOSES or any(run.spec.get("search") for run in report.runs)
    if many and not of:
        points = [point for point in points if point is report.leading_point]
    alone = is_alone(report)
    return {
        "Diagnosis" if alone else f"Diagnosis of {point.name}": _parts(
            point, report.trial_of_advice(point), alone
        )
        for point in points
    }


def is_alone(report: Report) -> bool:
    """Whether one point was asked for."""
    return sum(not point.confirms for point in report.points) == 1


def in_brief(report: Report, point: PointReport) -> dict[str, str]:
    """A point's diagnosis where no table is shown, with the line of its loader that costs most."""
    parts = _parts(point, report.trial_of_advice(point), in_the_answer=False)
    if point.answer == "Yes" or not (point.loader_time and point.loader_time.lines):
        return parts
    line = point.loader_time.lines[0]
    costliest = f"{line.percent:.0f}% at {findings.place(line)}: {line.source}"
    return {"Cause": parts["Cause"], "Line": costliest} | parts


def _parts(point: PointReport, tried: PointReport | None, in_the_answer: bool) -> dict[str, str]:
    diagnosis = point.diagnosis
    assert diagnosis
    cause = explanation.named_causes(diagnosis)
    joint = "\n" if diagnosis.phases else " "
    parts = {
        "Cause": cause if in_the_answer else f"{cause}{joint}{diagnosis.evidence}",
        "Found": "\n".join(f"{each.code}: {each.message}" for each in diagnosis.findings),
        "Room": explanation.room(diagnosis),
        "Tried": "\n".join(explanation.steps(diagnosis)),
        "Change": explanation.change(diagnosis, tried),
        "CPUs": diagnosis.cpus,
        **diagnosis.flags,
        "Not tried": "\n".join(option.message for option in diagnosis.mount_options),
        LINES: explanation.lines_to_change(diagnosis),
        VOLUME: diagnosis.volume,
    }
    return {label: text for label, text in parts.items() if text}


def lists(report: Report) -> dict[str, list[str]]:
    """Lists by their titles."""
    lists = {
        "Not comparable": list(filed.not_comparable(report.points)),
        "Runs": [f"{r.id}: {r.answer}" for r in report.runs] if len(report.runs) > 1 else [],
        "Partial": [
            f"{run.name} did not come to its end, so trials or whole points may be missing."
            for run in report.runs
            if run.partial
        ],
        "Measured": _shared(report, _storages),
        "Notes": _shared(report, lambda point: point.notes),
        "Not checked": _shared(report, lambda point: point.unchecked),
    }
    return {title: items for title, items in lists.items() if items}


def skipped(report: Report, most: int) -> list[str]:
    """Each path; or, where they are many, a line for each reason."""
    if len(report.skipped) <= most:
        return [f"{each.path}: {each.reason}" for each in report.skipped]
    paths = defaultdict(list)
    for each in report.skipped:
        paths[each.reason].append(each.path)
    lines = [f"{words.listed(alike, 2)}: {reason}" for reason, alike in paths.items()]
    return [*lines[:most], f"The JSON lists all {len(report.skipped):,}."]


def _storages(point: PointReport) -> list[str]:
    folder, mount, kind = (
        words.listed(point.provenance.get(what, []))
        for what in ("folder", "mount point", "file system")
    )
    if not (folder and mount):
        return [folder] if folder else []
    # A pod may read the same volume through a second mount, whose path tells nobody anything.
    at = f" at {mount}" if mount in folder else ""
    if any(path.startswith("storage.emptyDir") for path in point.settings):
        folder = "An emptyDir"
    return [f"{folder}, on the {kind} file system{at}"]


def _shared(report: Report, of: Callable[[PointReport], Iterable[str]]) -> list[str]:
    names = defaultdict(list)
    for point in report.points:
        for line in of(point):
            names[line].append(point.name)
    measured = sum(bool(point.trials) for point in report.points)
    return [
        line if len(at) >= measured else f"At {words.listed(at, 3, '; ')}: {line}"
        for line, at in names.items()
    ]
