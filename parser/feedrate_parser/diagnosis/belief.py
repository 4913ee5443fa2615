"""Whether what was measured explains a trial that starved. If not, nothing is derived from it."""

from feedrate_parser.diagnosis.evidence import SATURATED, Costs, Evidence
from feedrate_parser.model import Capacity, Shape

# A job reads less neatly than a probe. One that is further than this from what the probes
# foretell was held back by something that they did not see.
_MOST_POINTS, _LEAST_SHARE = 10, 0.65
_LEAST_SHARE_IF_WATCHED = 0.5
_LEAST_OF_THE_WAIT = 0.8


def explains(
    seen: Evidence, capacity: Capacity, shape: Shape, pace: float, foretold: float
) -> bool:
    if not (costs := seen.costs):
        return _was_foretold(seen, pace, foretold)
    if costs.storage > costs.decoding and not _probes_agree(seen, costs, capacity, shape):
        return False
    # Where readers were at work for as long as the accelerators waited, that work is the reason.
    # Without workers the two times are the same, and the readers' is only sampled.
    return costs.storage + costs.decoding >= _LEAST_OF_THE_WAIT * waiting(seen, shape, pace)


def waiting(seen: Evidence, shape: Shape, pace: float) -> float:
    """An accelerator's seconds for each MiB."""
    return shape.accelerators * (1 / pace - (1 / seen.demand if seen.demand else 0))


def _was_foretold(seen: Evidence, pace: float, foretold: float) -> bool:
    """A job that got more than was foretold is its own proof that it can."""
    if seen.demand and (
        foretold >= seen.demand or foretold - pace > _MOST_POINTS / 100 * seen.demand
    ):
        return False
    return pace >= _LEAST_SHARE * foretold


def _probes_agree(seen: Evidence, costs: Costs, capacity: Capacity, shape: Shape) -> bool:
    """They met the storage that the job met, and found its limit or that it has more to give."""
    if not (seen.ceiling and (stream := seen.lone_reader)):
        return False
    under_way = seen.delivered * costs.storage
    as_many = min(seen.ceiling, under_way * stream)
    held_back = capacity.crowding or capacity.slowest_pod or capacity.pauses
    if seen.delivered < _LEAST_SHARE_IF_WATCHED * as_many and not held_back:
        return False
    own = min(max(1, shape.readers or 0) * shape.accelerators, max(seen.by_readers))
    more = max(seen.by_readers.values()) >= min(
        SATURATED * own * stream, seen.delivered / SATURATED
    )
    return more or seen.limit != "Unreached"
