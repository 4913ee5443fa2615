"""The smallest change that the model expects to feed the job, and what is lacking even then."""

import math
from dataclasses import dataclass, field

from feedrate_api.records.points import Parameters
from feedrate_parser import model
from feedrate_parser.diagnosis import moves
from feedrate_parser.diagnosis.evidence import Evidence
from feedrate_parser.diagnosis.fitting import Fit
from feedrate_parser.diagnosis.moves import Setup
from feedrate_parser.model import Limit
from feedrate_parser.report.diagnosis import Advice

WORTH_IT = 1.1
_AS_GOOD = 0.97
"""Of the best rate. A smaller change that comes this near is preferred."""


@dataclass(frozen=True)
class Tuning:
    advice: Advice | None = None
    lacking: list[Limit] = field(default_factory=list)
    """What keeps the job below its target even then, the gravest first."""
    readers: int | None = None
    """That each accelerator needs, where the advice gives it fewer."""
    cpus: int | None = None
    """That each pod needs, where it has too few."""
    fewer_saves: float | None = None
    """How many times fewer would do, if any would."""


def tuning_of(seen: Evidence, found: Fit, causes: list[Limit]) -> Tuning:
    if not found.believed or "Straggler" in causes:
        return Tuning(lacking=[limit for limit in causes if limit not in ("Latency", "Loader")])
    found = found.in_the_long_run()
    better, settings = smallest_change(seen, found)
    now, busy = found.predict().rate, seen.point.utilisation
    mends = better.feeds and not (found.keeps_up and found.feeds(found.shape))
    if seen.demand and busy.mean and not (busy.checkpoint_percent or busy.long_run):
        now = max(now, seen.demand * (busy.lowest or busy.mean) / 100)
    advice = None
    if settings and (mends or better.rate >= WORTH_IT * now):
        advice = _advice(seen, better, settings)
    lacking = _short(better.found)
    return Tuning(
        advice,
        lacking if advice else lacking or causes,
        readers=_readers_lacking(better.found),
        cpus=moves.cpus_lacking(better.found),
        fewer_saves=moves.fewer_saves(better.found if advice else found),
    )


def smallest_change(seen: Evidence, found: Fit) -> tuple[Setup, Parameters]:
    """It takes the trainer's CPUs only if nothing else feeds the job, and the report says so."""
    roomy = _search(seen, moves.leaving_the_trainers_cpus(found))
    cramped = roomy if roomy[0].feeds else _search(seen, found)
    return cramped if cramped[0].feeds else roomy


def _search(seen: Evidence, found: Fit) -> tuple[Setup, Parameters]:
    """Of every combination of the moves."""
    setups = [Setup(found)]
    for move in moves.MOVES:
        setups += [moved for setup in setups if (moved := move(seen, setup))]
    changes = [(setup, moves.settings_of(seen, setup)) for setup in setups[1:]]
    choices = [(setups[0], Parameters()), *(each for each in changes if each[1])]
    best = max((setup for setup, _ in choices), key=lambda setup: setup.rate)
    good = (
        (setup, settings)
        for setup, settings in choices
        if setup.rate >= _AS_GOOD * best.rate and setup.feeds == best.feeds
    )
    # A longer interval costs work after each failure, so it is the last resort.
    return min(good, key=lambda each: (each[0].found.shape.save_interval > 1, len(each[1])))


def _advice(seen: Evidence, setup: Setup, settings: Parameters) -> Advice:
    rate, found = setup.rate, setup.found
    loaders = found.demand.cpu_seconds and found.demand.cpu_seconds * rate
    return Advice(
        set=settings,
        expected_au_percent=round(100 * rate / seen.demand, 1) if seen.demand else None,
        expected_mib_per_second=rate,
        cpus_per_accelerator=round(moves.TRAINER_CPUS + loaders / found.shape.accelerators, 1)
        if loaders and seen.demand
        else None,
    )


def _short(found: Fit) -> list[Limit]:
    needed = found.needed(found.shape)
    if needed is None or found.feeds(found.shape):
        return []
    limits = found.predict().limits
    return [limit for limit, rate in limits.items() if rate < needed] or list(limits)[:1]


def _readers_lacking(found: Fit) -> int | None:
    shape, seconds = found.shape, model.reader_seconds(found.capacity, found.demand)
    if not ((needed := found.needed(shape)) and seconds and shape.readers):
        return None
    count = math.ceil(needed * seconds / shape.accelerators)
    return count if count > shape.readers else None
