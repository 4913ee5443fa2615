"""What a manifest can change: as the model sees it, and as the fields that do it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import JsonValue, ValidationError

from feedrate_api.errors import FieldError
from feedrate_api.records.points import Parameters, changed
from feedrate_api.resource.spec import PointSpec
from feedrate_api.values import GIB, MIB
from feedrate_parser import model
from feedrate_parser.diagnosis.evidence import Evidence
from feedrate_parser.diagnosis.fitting import Fit
from feedrate_parser.model import boundary

TRAINER_CPUS = 1
"""For each accelerator. A real one's process launches kernels all the time."""
MOST_READERS = 128
_SPARE = 1.25
_MOST_MEMORY = 0.8
_LONGEST_INTERVAL = 1e6
_TORCHS_PREFETCH = 2
_MOST_WORKERS_FOR_A_QUEUE = 16
"""Beyond that, the factory should read further ahead itself."""
CPU_LIMIT, _MEMORY_LIMIT = "pod.resources.limits.cpu", "pod.resources.limits.memory"


@dataclass(frozen=True)
class Setup:
    """The job as it would be. The fit has its shape, and what is left of its waits."""

    found: Fit
    pod_cpus: int | None = None
    batches_ahead: int | None = None
    background: bool = False

    @property
    def rate(self) -> float:
        return self.found.predict().rate

    @property
    def feeds(self) -> bool:
        return self.found.feeds(self.found.shape)

    def shaped(self, **changes: float) -> "Setup":
        return replace(self, found=replace(self.found, shape=replace(self.found.shape, **changes)))


def leaving_the_trainers_cpus(found: Fit) -> Fit:
    """In a pod too small for both, the loader gets half."""
    shape = found.shape
    left = shape.cpus and max(shape.cpus - _trainers_cpus(found), shape.cpus / 2)
    return replace(found, shape=replace(shape, cpus=left))


def cpus_lacking(found: Fit) -> int | None:
    """What each pod needs, the trainers' included, where the loader has too few."""
    shape, seconds = found.shape, found.demand.cpu_seconds
    needed = found.needed(shape)
    if not (needed and seconds and shape.cpus) or needed * seconds <= shape.pods * shape.cpus:
        return None
    loaders = _SPARE * needed / found.demand.target * seconds / shape.pods
    return math.ceil(loaders + _trainers_cpus(found))


def fewer_saves(found: Fit) -> float | None:
    """How many times fewer would feed the job, if it takes fewer and any would."""

    def feeds(interval: float) -> bool:
        return found.feeds(replace(found.shape, save_interval=interval))

    if feeds(1) or not feeds(_LONGEST_INTERVAL):
        return None
    return boundary(feeds, _LONGEST_INTERVAL, 1)


def between_pauses(seen: Evidence, found: Fit) -> float | None:
    """The share of the storage's rate that is left, where a queue could hide its long pauses."""
    if "Stalls" not in found.capacity.pauses or not (setup := _outlasting(seen, Setup(found))):
        return None
    seconds = (setup.batches_ahead or 0) * (seen.step_seconds or 0)
    held = seconds * (seen.demand or 0) * MIB / seen.point.pods
    rate, then = found.capacity.rate, setup.found.capacity.rate
    return then / rate if rate and then and held <= _nodes_memory(seen) else None


def _trainers_cpus(found: Fit) -> float:
    return TRAINER_CPUS * found.shape.accelerators / found.shape.pods if found.demand.rate else 0


def _more_pods(seen: Evidence, setup: Setup) -> Setup | None:
    """For the same accelerators, where each pod has a limit that is too low."""
    found, each = setup.found, seen.spec.workload.chosen.accelerators_per_pod
    rate, needed = found.capacity.rate, found.needed(found.shape)
    if not (found.capacity.limit == "ClientBandwidth" and rate and needed and each):
        return None
    counts = (found.shape.pods * times for times in range(1, each + 1) if each % times == 0)
    pods = next((count for count in counts if count * rate >= needed), found.shape.pods)
    return setup.shaped(pods=pods) if pods > found.shape.pods else None


def _more_cpus(seen: Evidence, setup: Setup) -> Setup | None:
    if not (_may_set(seen, CPU_LIMIT) and (cpus := cpus_lacking(setup.found))):
        return None
    return replace(setup, pod_cpus=cpus).shaped(cpus=cpus - _trainers_cpus(setup.found))


def _saves_in_the_background(seen: Evidence, setup: Setup) -> Setup | None:
    writes = setup.found.capacity.writes
    if not writes or writes.behind or not seen.spec.workload.chosen.saving(1, background=True):
        return None
    found = setup.found.with_capacity(writes=replace(writes, lost=0, behind=writes.lost))
    return replace(setup, found=found, background=True)


def _outlasting(seen: Evidence, setup: Setup) -> Setup | None:
    """With a queue that hides pauses. The readers make up for the storage's in between."""
    stalls, step = seen.point.stalls, seen.step_seconds
    if not (step and (pauses := stalls or seen.point.bursts)):
        return None
    hidden = (next(seen.measurement.results()).prefetch_steps or 0) * step
    whole = pauses.silent_seconds or pauses.longest_seconds + hidden
    batches = math.ceil(_SPARE * whole / step)
    found = setup.found.without("Stalls", "ShortStalls", "Bursts")
    if stalls:
        going = max(0.1, 1 - stalls.percent_of_time / 100 * whole / stalls.longest_seconds)
        was = found.capacity
        found = found.with_capacity(
            rate=was.rate and was.rate * going,
            serving_seconds=was.serving_seconds and was.serving_seconds / going,
            latency_seconds=was.latency_seconds and was.latency_seconds / going,
        )
    return replace(setup, found=found, batches_ahead=batches)


def _longer_queue(seen: Evidence, setup: Setup) -> Setup | None:
    if not ((longer := _outlasting(seen, setup)) and (batches := longer.batches_ahead)):
        return None
    if seen.spec.workload.chosen.reading_ahead(batches, seen.readers.count):
        return longer
    # Where the manifest has no say in each worker's queue, more workers make a longer one.
    count = math.ceil(batches / _TORCHS_PREFETCH)
    most = min(most_readers(seen), _MOST_WORKERS_FOR_A_QUEUE)
    return longer.shaped(readers=count) if seen.readers.count < count <= most else None


def _other_readers(seen: Evidence, setup: Setup) -> Setup | None:
    found, shape = setup.found, setup.found.shape
    if (crowding := found.capacity.crowding) and shape.readers:
        fewer = setup.shaped(readers=max(1, round(crowding.readers / shape.accelerators)))
        return fewer if fewer.rate > setup.rate else None
    most = found.predict(replace(shape, readers=None)).reading
    seconds = model.reader_seconds(found.capacity, found.demand)
    if not seconds or found.predict().reading >= most:
        return None
    if found.demand.rate:
        most /= found.demand.fullest
    wanted = min(math.ceil(_SPARE * most * seconds / shape.accelerators), most_readers(seen))
    counts = range(wanted, max(seen.readers.count, int(shape.readers or 0)), -1)
    setups = (setup.shaped(readers=count) for count in counts)
    return next((each for each in setups if settings_of(seen, each)), None)


def _longer_interval(seen: Evidence, setup: Setup) -> Setup | None:
    if not (setup.found.capacity.writes and (times := fewer_saves(setup.found))):
        return None
    interval = _SPARE**2 * times
    may_set = seen.spec.workload.chosen.saving(interval, setup.background)
    return setup.shaped(save_interval=interval) if may_set else None


MOVES: tuple[Callable[[Evidence, Setup], Setup | None], ...] = (
    _more_pods,
    _more_cpus,
    _saves_in_the_background,
    _longer_queue,
    _other_readers,
    _longer_interval,
)
"""Each is sized for what those before it have changed. It gives None where it does not apply."""


def most_readers(seen: Evidence) -> int:
    return min(MOST_READERS, int(seen.most_readers or MOST_READERS))


def can_have_readers(seen: Evidence, count: int) -> bool:
    """Whether the pods have the files and the memory for so many."""
    settings = of_the_workload(seen, {seen.readers.field: count})
    return count <= (seen.most_readers or count) and bool(runnable(seen, settings))


def settings_of(seen: Evidence, setup: Setup) -> Parameters:
    """Empty if no manifest can have that, or no node has the memory."""
    workload, shape = seen.spec.workload.chosen, setup.found.shape
    fields: dict[str, JsonValue] = {}
    settings: Parameters = {CPU_LIMIT: setup.pod_cpus} if setup.pod_cpus else {}
    if shape.pods != seen.point.pods:
        settings["pods"] = shape.pods
        fields |= workload.scaled_to(round(shape.accelerators / shape.pods))
    if shape.readers != seen.busy_readers:
        fields[seen.readers.field] = shape.readers
    if setup.batches_ahead:
        fields |= workload.reading_ahead(setup.batches_ahead, int(shape.readers or 0))
    if setup.background or shape.save_interval > 1:
        fields |= workload.saving(shape.save_interval, setup.background)
    return runnable(seen, settings | of_the_workload(seen, fields))


def of_the_workload(seen: Evidence, fields: dict[str, JsonValue]) -> Parameters:
    return {f"workload.{seen.spec.workload.kind}.{name}": value for name, value in fields.items()}


def spec_with(own: PointSpec, settings: Parameters) -> PointSpec | None:
    try:
        (spec := PointSpec.model_validate(changed(own.plain(), settings))).check()
    except (ValidationError, FieldError):
        return None
    return spec


def runnable(seen: Evidence, settings: Parameters) -> Parameters:
    """Those settings and the memory that they take; or none."""
    if not (settings and (spec := spec_with(seen.spec, settings))):
        return {}
    nodes = _nodes_memory(seen)
    has = min(r.host.memory_limit_bytes or nodes for r in seen.measurement.results() if r.host)
    if (needs := _memory_bytes(spec)) <= max(has, _memory_bytes(seen.spec)):
        return settings
    if needs <= nodes and _may_set(seen, _MEMORY_LIMIT):
        return settings | {_MEMORY_LIMIT: f"{math.ceil(needs / GIB)}Gi"}
    return {}


def _nodes_memory(seen: Evidence) -> float:
    """The most that a pod could be given."""
    return _MOST_MEMORY * min(r.host.memory_bytes for r in seen.measurement.results() if r.host)


def _memory_bytes(spec: PointSpec) -> int:
    workload = spec.workload.chosen
    return (workload.bucket_needs() if spec.on_bucket else workload.needs()).memory_bytes


def _may_set(seen: Evidence, limit: str) -> bool:
    """A limit that the manifest did not set is the node's, or the installation's."""
    return limit in seen.point.settings and not seen.measurement.local
