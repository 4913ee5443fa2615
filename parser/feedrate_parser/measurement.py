"""What was read from a tree, in one form for every workload and every kind of tree."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from feedrate_api.mlperf import Entry
from feedrate_api.records import Host, Probe, Share, Usage
from feedrate_api.records.timeline import Timeline
from feedrate_api.records.watching import Access, ReadersTime
from feedrate_api.resource.fleet import Fleet
from feedrate_api.resource.spec import PointSpec
from feedrate_api.workloads.base import Metric
from feedrate_parser.report.base import VerdictReason
from feedrate_parser.report.figures import OverTime, Tails

CHECKPOINT = "checkpoint"
LATER = -1
"""The epoch of a span that stands for all those that are not listed."""

_MOST_STRETCHES = 200
_CACHED_TIMES = 2


@dataclass(slots=True)
class Span:
    """One pod's window of work in one phase. Times are in seconds, on a clock that pods share."""

    phase: str
    epoch: int
    start: float
    end: float
    bytes: float | None = None
    samples: float | None = None
    operations: int | None = None
    steps: int | None = None
    compute_seconds: float | None = None
    usage: Usage | None = None
    evicted: bool | None = None
    ahead_bytes: float = 0
    """Read besides `bytes`, for steps that were still to come."""
    epochs: int = 1
    """In a condensed result, how many like epochs it sums up. Only its length is real then."""

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def all_bytes(self) -> float:
        return (self.bytes or 0) + self.ahead_bytes


class Detail(NamedTuple):
    """What a trial's course needs of a pod."""

    timeline: Timeline
    windows: dict[str, NDArray[np.float64]]
    """By phase: a row of start and end for each span."""
    stretches: list[tuple[str, int, tuple[float, float]]]
    """Each span's phase, epoch and window, unless they are too many to draw."""
    epoch_starts: dict[str, NDArray[np.float64]]
    """By phase. A span that goes on after a checkpoint starts no epoch."""

    @classmethod
    def of(cls, timeline: Timeline, spans: list[Span]) -> Self:
        windows = defaultdict(list)
        starts: dict[str, dict[int, float]] = defaultdict(dict)
        for span in spans:
            windows[span.phase].append((span.start, span.end))
            starts[span.phase].setdefault(span.epoch, span.start)
        drawn = spans if len(spans) <= _MOST_STRETCHES else []
        return cls(
            timeline,
            {phase: np.array(each) for phase, each in windows.items()},
            [(span.phase, span.epoch, (span.start, span.end)) for span in drawn],
            {phase: np.array([*each.values()]) for phase, each in starts.items()},
        )


@dataclass(slots=True)
class Result:
    """What one pod left; in other people's trees, what one run of DLIO left."""

    path: str
    name: str
    metrics: dict[str, float | None]
    spans: list[Span]
    epoch_au_percent: Sequence[float] = ()
    node: str | None = None
    memory_bytes: float | None = None
    """Of the hosts that it ran on."""
    dataset_bytes: float | None = None
    prefetch_steps: int | None = None
    host: Host | None = None
    share: Share | None = None
    access: Access | None = None
    readers_time: ReadersTime | None = None
    loader_seconds: float | None = None
    """That making its loader took, the first time."""
    rates_alone: dict[str, float | None] | None = None
    """Where its windows are unknown: the total of a trial that has no other pod."""
    first_windows: dict[str, list[tuple[float, float]]] | None = None
    """By phase, where its spans have been condensed."""
    detail: Callable[[], Detail] | None = None
    probes: Sequence[Probe] = ()
    """These two are bulky, and are dropped once their trial has its course and what was probed."""

    def spans_of(self, phase: str) -> list[Span]:
        return [span for span in self.spans if span.phase == phase]


class Fall(NamedTuple):
    """Of a level, in bytes a second."""

    before: float
    after: float
    of_the_storage: bool = True
    """If not, the readers were seen to wait no longer for it than before."""

    @property
    def share(self) -> float:
        return 1 - self.after / self.before


@dataclass
class Course:
    """How a trial went over time."""

    pauses: list[float]
    """The seconds of each time that some pod paused."""
    paused_seconds: float
    """Of the average pod."""
    silent_seconds: float | None
    """The longest silence of the storage's, if the loaders' queues hid much of every pause."""
    bursts: list[float]
    """As `pauses`, but of the loader's own: the storage went on, or was not asked."""
    burst_seconds: float
    fall: Fall | None
    lockstep_seconds: float | None
    tails: Tails | None
    timeline: OverTime | None
    """Only a point's first trial keeps it."""


class Rereading(NamedTuple):
    """What one reader in each pod got, of some bytes and then of the same again."""

    first: float
    again: float

    @property
    def shows_a_cache(self) -> bool:
        return self.again > _CACHED_TIMES * self.first


class Writing(NamedTuple):
    """What the storage alone took from so many writers, in all pods. Rates are in MiB/s."""

    writers: int
    rate: float
    by_pod: list[float]
    mib: float
    of_the_storage: bool
    """If not, the pods' CPUs or the cost of syncing small files set the pace."""


@dataclass
class Saving:
    """The probes that follow a checkpoint's saves, in the order in which they were made."""

    sync_seconds: float
    """To make a file of one page durable."""
    rungs: list[Writing]
    """From the job's own number of writers, upwards."""
    again: Writing | None
    """With the job's own number once more."""
    kept_up: float | None
    """Its rate with the pause before it, in which a full cache drains too."""
    alone: float | None
    """Of pod 0, while the others wrote nothing."""


@dataclass
class Probed:
    """What a trial's probes found. Rates are in MiB/s, for all pods together unless by pod."""

    by_readers: dict[int, float] = field(default_factory=dict)
    """The storage alone, by the readers in all pods."""
    ceiling: float | None = None
    levelled_off: bool = False
    """More readers got no more."""
    cut_short: float = 0
    """Where the bytes came in bursts, one burst's share: the probe's end may have cut it off."""
    clients_gave_out: bool = False
    cached: bool = False
    """By the page cache, or by the mount's own."""
    counted: bool = False
    """Whether the kernel counted what came from the storage."""
    on_first_reads: bool = False
    """Whether the ceiling is of bytes that the run had neither read nor written."""
    rereading: Rereading | None = None
    by_pod: list[float] = field(default_factory=list)
    """At the ceiling."""
    alone: float | None = None
    """Of pod 0, while the others read nothing."""
    first_byte_seconds: float | None = None
    requests_per_second: float | None = None
    """Where only the start of each file is read, or of each of the job's scattered reads."""
    small_reads_were_made: bool = False
    """The probes had time left for those."""
    run_mib: float | None = None
    """Of each read, where they were scattered as the job's are."""
    whole_files: float | None = None
    """What whole files then got."""
    writing: float | None = None
    """Alone, with more writers than the job has."""
    displaced: float = 0
    """The bytes of reading that each written byte cost."""
    saving: Saving | None = None
    load_again: float | None = None
    """The rate of a model's second cold load."""
    loader_by_pod: list[float] = field(default_factory=list)
    loader_cpus: float = 0
    """What the average pod's loaders used."""


@dataclass
class Pooled:
    """What only the pods together show, taken before their results were condensed. By phase."""

    spans: dict[str, list[Span]]
    epochs: dict[str, int]
    skew_seconds: dict[str, float]
    au_percent: dict[int, float]
    """By epoch."""


@dataclass
class Trial:
    """Pods that ran at the same time."""

    number: int
    results: list[Result]
    course: Course | None = None
    probed: Probed | None = None
    pooled: Pooled | None = None

    @property
    def phases(self) -> list[str]:
        """In the order in which they first ran."""
        spans = (span for result in self.results for span in result.spans)
        return list(self.pooled.spans if self.pooled else dict.fromkeys(s.phase for s in spans))

    def spans_of(self, phase: str) -> list[Span]:
        """For sums. To set one pod's times beside another's, use `together`."""
        return [span for result in self.results for span in result.spans if span.phase == phase]

    def together(self, phase: str) -> list[Span]:
        """All the pods' work, and when it was done."""
        return self.pooled.spans.get(phase, []) if self.pooled else self.spans_of(phase)


@dataclass
class Measurement:
    """One point's trials, before any arithmetic or judging."""

    name: str
    workload: str
    metrics: Sequence[Metric]
    main_phase: str
    pods: int
    accelerators: int | None
    au_target: float | None
    settings: dict[str, JsonValue]
    clients: int | None = None
    main_rate: str = "mibPerSecond"
    timed_phases: Sequence[str] = ()
    met_by_own_account: bool | None = None
    """What the results say of a target that they do not name."""
    run: str | None = None
    local: bool = False
    repeats: int | None = None
    """The trials that were asked for."""
    most_tries: int = 0
    """The points that may be added to it, to try advice."""
    fleet: Fleet | None = None
    spec: PointSpec | None = None
    parameters: dict[str, JsonValue] = field(default_factory=dict)
    entry: Entry | None = None
    """For other people's results: what MLPerf Storage's rules ask about."""
    filed: bool = False
    warm_up: Trial | None = None
    """It enters no figure."""
    trials: list[Trial] = field(default_factory=list)
    latencies: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    """By phase, the counts of a Histogram. They are merged as they are read, to bound memory."""
    step_times: Counter[int] = field(default_factory=Counter)
    provenance: dict[str, set[str]] = field(default_factory=dict)
    reasons: list[VerdictReason] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    first_load: "Trial | None" = None
    """The run's earliest trial that loaded the same model from the same storage."""

    @property
    def mount_client(self) -> str | None:
        """Such as lustre, gcsfuse or mountpoint-s3."""
        host = next((result.host for result in self.results() if result.host), None)
        name = host and (host.fuse_client or host.filesystem)
        return name.removeprefix("fuse.") if name else None

    def results(self) -> Iterator[Result]:
        return (result for trial in self.trials for result in trial.results)

    def spans(self) -> list[Span]:
        """Those of the main phase."""
        return [span for trial in self.trials for span in trial.spans_of(self.main_phase)]

    def record(self, what: str, value: str | None) -> None:
        if value:
            self.provenance.setdefault(what, set()).add(value)
