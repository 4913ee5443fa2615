"""Why a point's accelerators were not fed, how much room there is, and what to change.

All three are read off one model, in numbers. It is a pure function of what was stored.
"""

import math
from dataclasses import dataclass, field, replace

from feedrate_api.records.points import Parameters
from feedrate_parser.diagnosis import gcsfuse, moves
from feedrate_parser.diagnosis.evidence import Evidence, gather
from feedrate_parser.diagnosis.findings import Habit, habits_of
from feedrate_parser.diagnosis.fitting import Fit, fit
from feedrate_parser.diagnosis.guesses import guesses
from feedrate_parser.diagnosis.room import Room, room_of
from feedrate_parser.diagnosis.trying import Climb, Try, climb
from feedrate_parser.diagnosis.tuning import Tuning, tuning_of
from feedrate_parser.diagnosis.undecided import Question, open_question
from feedrate_parser.figures.cpus import Load
from feedrate_parser.measurement import Measurement
from feedrate_parser.model import Limit
from feedrate_parser.report import PointReport
from feedrate_parser.report.diagnosis import Advice, Cause
from feedrate_parser.report.figures import PointFigures
from feedrate_parser.verdict.doubts import Checked, CpuBound

OF_THE_MOUNT = ("Bandwidth", "RequestRate", "ClientBandwidth", "Latency", "Stalls", "Unknown")
"""The causes that a mount's options may mend."""
_LEAST_OF_THE_EXPECTED = 0.8
_INTERRUPTIONS: tuple[Limit, ...] = (
    "Stalls",
    "Checkpoints",
    "StartUp",
    "Lockstep",
    "Bursts",
    "Handover",
    "ShortStalls",
)


@dataclass(frozen=True)
class Analysis:
    seen: Evidence
    found: Fit
    fed: bool
    causes: list[Limit]
    """The one that binds, and then any others that would still keep it from its target."""
    explained: bool
    """If not, something that the probes did not see cost more than any of those."""
    room: Room | None
    tuning: Tuning = field(default_factory=Tuning)
    climb: Climb = field(default_factory=Climb)
    gcsfuse_options: list[gcsfuse.Option] = field(default_factory=list)
    untried: list[Parameters] = field(default_factory=list)

    @property
    def cause(self) -> Cause:
        if self.fed:
            return "None"
        return cause_of(self.causes[0]) if self.explained and not self.undecided else "Unknown"

    @property
    def undecided(self) -> Question | None:
        return open_question(self.seen, self.causes[0]) if self.explained and self.causes else None

    @property
    def basis_of_advice(self) -> Fit:
        """The model takes readers' queueing for latency, which more of them would hide."""
        queued = self.undecided == "ReadersOrCeiling"
        return replace(self.found, believed=False) if queued else self.found

    @property
    def other_limits(self) -> list[Limit]:
        return self.causes[1:] if self.explained else self.causes

    @property
    def mount_may_help(self) -> bool:
        of_the_mount = self.cause in OF_THE_MOUNT or "Gcsfuse" in self.causes
        return of_the_mount and not self.seen.cache

    @property
    def habits(self) -> list[Habit]:
        return habits_of(self.seen, self.fed)


def weigh(checked: Checked, cause: Cause) -> Checked:
    """Busy CPUs cast no doubt where the cause has been found elsewhere."""
    elsewhere = cause not in ("None", "Loader", "Writer", "Straggler", "Unknown")
    if elsewhere and isinstance(checked, CpuBound) and isinstance(checked.load, Load):
        return replace(checked, severity="note")
    return checked


def cause_of(limit: Limit) -> Cause:
    match limit:
        case "PodCpus" | "Gcsfuse" | "Bursts" | "Handover":
            return "Loader"
        case "ShortStalls":
            return "Stalls"
        case "Lockstep":
            return "Straggler"
        case "Unreached":
            return "Unknown"
    return limit


def analyse(
    measurement: Measurement, point: PointFigures, checked: list[Checked], tries: list[Try]
) -> Analysis | None:
    """None without probes."""
    if (seen := gather(measurement, point, checked)) is None:
        return None
    found, tried = fit(seen), climb(point, tries)
    if point.utilisation.fed and not seen.cache:
        return Analysis(seen, found, True, [], True, room_of(seen, found, []), climb=tried)
    analysis = _starved(seen, found)
    options = _gcsfuse_options(analysis)
    untried = tried.untried(_candidates(analysis, options))
    foretold, room = analysis.tuning.advice, analysis.room
    if foretold and tries and tries[0].point.verdict != "invalid":
        if refuted := not (tried.steps[0].helped or _came_true(foretold, tries[0].point)):
            analysis = _starved(seen, replace(found, believed=False))
        if refuted or _fell_short(foretold, (tried.best or tries[0]).point):
            room = None
    causes = analysis.causes
    if room and not room.at_least and room.accelerators < found.shape.accelerators:
        causes = list(dict.fromkeys([*causes, room.limit]))
    tuning = replace(analysis.tuning, advice=tried.advice(foretold))
    if (best := tried.best) and (_is_enough(best.point) or best is not tries[0] or not foretold):
        tuning = replace(tuning, lacking=[])  # That point's own diagnosis knows better.
    return replace(
        analysis,
        causes=causes,
        room=room,
        tuning=tuning,
        climb=tried,
        gcsfuse_options=[each for each in options if not tried.has_tried(each.settings)],
        untried=untried,
    )


def _starved(seen: Evidence, found: Fit) -> Analysis:
    causes, explained = _causes(seen, found)
    analysis = Analysis(seen, found, False, causes, explained, room_of(seen, found, causes))
    tuning = tuning_of(seen, analysis.basis_of_advice, causes if explained else [])
    return replace(analysis, tuning=tuning)


def _gcsfuse_options(analysis: Analysis) -> list[gcsfuse.Option]:
    if analysis.seen.measurement.mount_client != "gcsfuse" or not analysis.mount_may_help:
        return []
    return list(gcsfuse.options(analysis.seen, analysis.found, analysis.causes))


def _candidates(analysis: Analysis, options: list[gcsfuse.Option]) -> list[Parameters]:
    """The model's advice, the mount's options, and then guesses."""
    seen, advice = analysis.seen, analysis.tuning.advice
    of_the_mount = (moves.runnable(seen, each.settings) for each in options)
    return [
        *([advice.set] if advice else []),
        *(filter(None, of_the_mount) if gcsfuse.may_set(seen.measurement) else []),
        *guesses(seen, analysis.basis_of_advice, analysis.causes),
    ]


def _causes(seen: Evidence, found: Fit) -> tuple[list[Limit], bool]:
    if seen.cache:
        return [], False
    limits = found.predict().limits
    rates = {limit: rate for limit, rate in limits.items() if limit in _INTERRUPTIONS}
    if not found.keeps_up:
        rates |= _of_reading(seen, found, {x: r for x, r in limits.items() if x not in rates})
    elif seen.reached and limits[seen.limit] < rates.get("StartUp", 0):
        # A storage with nothing to spare is also why the queues are slow to fill.
        rates |= {seen.limit: limits[seen.limit]} if seen.point.utilisation.fed is None else {}
    gravest_first = sorted(rates, key=rates.__getitem__)
    short = [limit for limit in gravest_first[1:] if seen.needed and rates[limit] < seen.needed]
    causes: list[Limit] = [x for x in gravest_first[:1] + short if x != "Unreached"]
    return causes, bool(causes) and causes[0] == gravest_first[0]


def _of_reading(seen: Evidence, found: Fit, limits: dict[Limit, float]) -> dict[Limit, float]:
    """The lowest takes the blame for all of the waiting, if the probes foretold that much."""
    measured: list[Limit] = [limit for limit in limits if limit != "Unreached"]
    has_enough = seen.needed and limits.get(seen.limit, 0) >= seen.needed
    if has_enough and (seen.never_filled or found.predict().reading < (seen.needed or 0)):
        measured = [limit for limit in measured if limit != seen.limit]  # more readers would do
    if measured[:1] == ["Loader"] and "Latency" in measured:
        # Work that comes evenly costs less than a wait as long that comes all at once.
        opening = seen.rate_between_opens or math.inf
        limits = limits | {"Latency": min(limits["Latency"], opening)}
        measured.sort(key=limits.__getitem__)
    # A job may get far less from a starved gcsfuse than a probe does, and so seem unexplained.
    if measured and (found.believed or measured[0] == "Gcsfuse"):
        limits = limits | {measured[0]: min(found.pace, *limits.values())}
        return {x: limits[x] for x in measured}
    rates: dict[Limit, float] = {"Unreached": found.pace}
    if seen.reached:
        rates[seen.limit] = limits[seen.limit]
    return rates


def _is_enough(tried: PointReport) -> bool:
    return bool(tried.busy) and tried.utilisation.fed is not False


def _came_true(foretold: Advice, tried: PointReport) -> bool:
    """The model speaks of the steps after the first. More workers may take longer to start."""
    expected, mean = foretold.expected_au_percent, tried.utilisation.mean
    starts_slowly = tried.diagnosis and tried.diagnosis.cause == "StartUp"
    return bool(starts_slowly and expected and mean and mean >= _LEAST_OF_THE_EXPECTED * expected)


def _fell_short(foretold: Advice, tried: PointReport) -> bool:
    """It starved with advice that was to feed it, so more readers are not known to be enough."""
    expected, goal = foretold.expected_au_percent, tried.utilisation.goal
    return bool(expected and goal and expected >= goal) and tried.utilisation.fed is False
