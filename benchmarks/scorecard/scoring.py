"""Marks a report against the truth, and adds up the marks."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from benchmarks.scorecard.job import TARGET
from benchmarks.scorecard.truth import MARGIN, MOST_ACCELERATORS, Truth


@dataclass(frozen=True)
class Claims:
    """What a report says of a case."""

    answer: str
    """Yes, No or Not proven."""
    busy: float | None = None
    cause: str = "Unknown"
    room: int | None = None
    bound: str = ""
    """Of the room: "at least", "at most" or neither."""
    advice: dict[str, Any] | None = None


@dataclass(frozen=True)
class Marks:
    answer: str
    cause: str
    room: str
    advice: str
    tuning: str = ""
    """Of Tune, for a job that starves: whether it found a setting that feeds it."""


def claims_of(report: dict[str, Any], name: str) -> Claims:
    """From report.json, which may hold other runs too."""
    run = next(run for run in report["runs"] if run["name"] == name)
    points = [each for each in report["points"] if each["run"] == run["id"]]
    point = next((each for each in points if not each["confirms"]), None)
    if point is None or point["verdict"] == "invalid":
        return Claims("Not proven")
    busy, diagnosis = point["utilisation"], point["diagnosis"] or {}
    # People read the sentence and programs the fields, and either can mislead.
    opening, sure = run["answer"].partition(":")[0], point["verdict"] == "valid"
    answer = {True: "Yes", False: "No"}.get(busy["fed"] if sure else None, "Not proven")
    at_most = "at most" * (diagnosis.get("ceilingOnFirstReads") is False)
    at_least = diagnosis.get("feedsAtLeast", not diagnosis.get("ceilingReached"))
    advice = diagnosis.get("advice") or {}
    return Claims(
        opening if opening in ("Yes", "No") else answer,
        busy["overall"],
        diagnosis.get("cause", "Unknown"),
        diagnosis.get("acceleratorsFed"),
        "at least" if at_least else at_most,
        advice.get("set") if advice.get("works") is not False else None,
    )


def mark(claims: Claims, truth: Truth, advised: float | None) -> Marks:
    """`advised` is the plain loop's utilisation with the advice, if that has been tried."""
    cause = "right" if claims.cause in truth.causes else "wrong"
    return Marks(
        _answer(claims.answer, truth.busy),
        "Unknown" if claims.cause == "Unknown" else cause,
        _room(claims, truth.room),
        _advice(truth.busy, advised) if claims.advice else "none",
    )


def _answer(answer: str, busy: float) -> str:
    if answer == "Not proven":
        return answer
    wrong = busy < TARGET - MARGIN if answer == "Yes" else busy > TARGET + MARGIN
    return f"wrong {answer}" if wrong else "right"


def _room(claims: Claims, true: int) -> str:
    if claims.room is None:
        return "not given"
    slack, capped = max(1, 0.15 * true), true >= MOST_ACCELERATORS
    over, under = claims.room > true + slack, claims.room < true - slack
    if over and not capped and claims.bound != "at most":
        return "too high"
    if under and claims.bound != "at least":
        return "too low"
    return "not refuted" if over or under else "right"


def _advice(before: float, after: float | None) -> str:
    if after is None:
        return "untried"
    if after < before - MARGIN:
        return "makes it slower"
    if after >= TARGET:
        return "feeds it"
    return "helps" if after > before + MARGIN else "does not help"


def line(claims: Claims, truth: Truth, advised: float | None, marks: Marks) -> str:
    """Each claim, then the truth in brackets. A star is on what is wrong."""
    busy = "" if claims.busy is None else f" {claims.busy:.0f}%"
    room = "none" if claims.room is None else f"{claims.bound} {claims.room}".strip()
    true_room = f"{truth.room}{'+' if truth.room >= MOST_ACCELERATORS else ''}"
    parts = [
        f"{'*' * marks.answer.startswith('wrong')}{claims.answer}{busy} ({truth.busy:.0f}%)",
        f"{'*' * (marks.cause == 'wrong')}{claims.cause} ({' or '.join(truth.causes)})",
        f"{'*' * marks.room.startswith('too')}room {room} ({true_room})",
    ]
    if claims.advice:
        advice = (f"{path.rpartition('.')[2]}: {value}" for path, value in claims.advice.items())
        star = "*" * (marks.advice in ("does not help", "makes it slower"))
        then = "" if advised is None else f", {advised:.0f}%"
        parts.append(f"{star}{', '.join(advice)} ({marks.advice}{then})")
    return " | ".join(parts + ["*Tune missed"] * (marks.tuning == "missed"))


_ROWS = {
    "answer": ("right", "wrong Yes", "wrong No", "Not proven"),
    "cause": ("right", "wrong", "Unknown"),
    "room": ("right", "not refuted", "too high", "too low", "not given"),
    "advice": ("feeds it", "helps", "does not help", "makes it slower", "untried", "none"),
    "tuning": ("found", "missed", "none to find"),
}


def summary(title: str, scored: list[tuple[Truth, Marks]]) -> str:
    starved = [marks for truth, marks in scored if truth.busy < TARGET]
    everything = [marks for _, marks in scored]
    lines = [f"{title}: {len(scored)}, of which {len(starved)} starve"]
    for label, field, some in (
        ("Answers", "answer", everything),
        ("Causes", "cause", everything),
        ("  if starved", "cause", starved),
        ("Room", "room", everything),
        ("Advice", "advice", everything),
        *([("Tune", "tuning", starved)] if any(marks.tuning for marks in starved) else []),
    ):
        counts = Counter(getattr(marks, field) for marks in some)
        lines.append(f"  {label:14}" + ", ".join(f"{name} {counts[name]}" for name in _ROWS[field]))
    return "\n".join(lines)
