"""What was measured of a point."""

from typing import Literal, NamedTuple

from pydantic import Field, JsonValue

from feedrate_api.workloads.targets import looks_like_a_fraction
from feedrate_parser.report.base import Estimate, Model, Spread

Counted = Literal[
    "mean", "sustained", "longRun", "slowestPod", "lockstep", "checkpoints", "pauses", "firstSteps"
]


class Busy(NamedTuple):
    percent: float
    counted: Counted


class Utilisation(Estimate):
    """The percentage of the time that the accelerators computed, against its target."""

    target: float | None = None
    met: bool | None = None
    """By the mean, which is MLPerf's figure."""
    overall: float | None = None
    """Over all the timed windows, with first steps and blocking checkpoints."""
    lockstep: float | None = None
    """The same, if every step waited for the slowest rank of any pod."""
    sustained: float | None = None
    """Once throughput had fallen, if it did."""
    long_run: float | None = None
    """With a save as often as one is due, where the trial had fewer, or did not wait for them."""
    slowest_pod: float | None = None
    checkpoint_percent: float | None = None
    fed: bool | None = None
    """The answer, with all of those weighed. Null where they do not decide."""

    @property
    def goal(self) -> float | None:
        """The target as it was meant."""
        return 100 * self.target if self.target and self.target_is_a_fraction else self.target

    @property
    def target_is_a_fraction(self) -> bool:
        return looks_like_a_fraction(self.target)

    @property
    def lowest(self) -> float | None:
        """What a training job, which waits for everything, should expect."""
        others = (self.lockstep, self.sustained, self.long_run, self.slowest_pod)
        return min(filter(None, (self.overall or self.mean, *others)), default=None)


class Stretch(Model):
    """A phase or a pause, in a timeline's seconds."""

    name: str
    epoch: int | None = None
    start: float
    end: float


class PodRates(Model):
    name: str
    mib_per_second: list[float]


class OverTime(Model):
    """The main phase of a point's first trial. Its clock runs only while something is timed."""

    seconds: list[float]
    """The end of each interval."""
    mib_per_second: list[float]
    waiting_percent: list[float] = []
    stretches: list[Stretch] = []
    pod_seconds: list[float] = []
    """The ends of the pods' intervals, which are fewer."""
    pods: list[PodRates] = []


class Stalls(Model):
    count: int
    longest_seconds: float
    percent_of_time: float
    silent_seconds: float | None = None
    """Of the storage, at most, where the loader's queue hid much of every pause."""


class Decay(Model):
    first_mib_per_second: float
    sustained_mib_per_second: float
    across_trials: bool


class Tails(Model):
    """Waits that a loader's queue did not hide. Each epoch's start is left out."""

    steps: int
    accelerators: int
    """That take each of those steps together."""
    batches_ahead: int
    compute_seconds: float
    steady_seconds: float
    """Of a step of the slowest pod, without these waits."""
    waits: list[tuple[float, int]] = []
    """The seconds, and how many steps waited that long. The longest is first."""
    shared_seconds: float | None = None
    """For each step, of other waits, which the pods met together. Null where none can tell."""


class AccessFigures(Model):
    """What the job asked of the dataset's files."""

    bytes_per_sample: float | None = None
    """By any call or mapping. Of a mapping it is at most that."""
    fetched_bytes_per_sample: float | None = None
    """That came from the storage, with read-ahead."""
    opens_per_sample: float
    reads_per_sample: float | None = None
    median_read_bytes: int | None = None
    sequential_percent: float | None = None
    mapped_percent: float | None = None
    passes: float | None = None
    """How often one epoch read the same bytes."""
    dataset_percent: float | None = None
    fetched_percent: float | None = None
    """Of the files that a pod took its samples from, in an epoch."""

    @property
    def mostly_maps(self) -> bool:
        return (self.mapped_percent or 0) > 50

    @property
    def hides_read_ahead(self) -> bool:
        """The storage may have given many times the bytes that were counted."""
        return self.fetched_bytes_per_sample is None and self.mostly_maps


class SourceLine(Model):
    file: str
    line: int
    function: str
    inside: str | None = None
    source: str
    percent: float
    storage_percent: float
    """The part of that in which it waited for the storage."""


class LoaderTime(Model):
    """Of the time in which the readers had work. Without `access`, only the lines are known."""

    opening_percent: float | None = None
    reading_percent: float | None = None
    computing_percent: float | None = None
    other_percent: float | None = None
    busy_workers: float | None = None
    """Of each accelerator's workers, those that read anything."""
    lines: list[SourceLine] = []

    @property
    def shares(self) -> dict[str, float]:
        names = ("opening", "reading", "computing", "other")
        return {n: x for n in names if (x := getattr(self, f"{n}_percent")) is not None}


class StartUp(Model):
    loader_seconds: float | None = None
    first_batch_seconds: float


class Latency(Model):
    """The time of one operation, wait or step, over every pod and trial together."""

    count: int
    percentile_seconds: dict[str, float]


class EpochFigures(Model):
    epoch: int
    total: dict[str, Estimate]
    au_percent: float | None = None


class PhaseFigures(Model):
    """One kind of timed work, such as training, or putting tensors."""

    total: dict[str, Estimate]
    trial_rates: list[float] = []
    """The point's main rate, in each trial."""
    epochs: list[EpochFigures] = []
    later_epochs: int = 0
    """How many more there were than are listed."""
    latency: Latency | None = None

    @property
    def has_operations(self) -> bool:
        """If not, its work is in steps, and its latency is the wait for a batch."""
        return "operationsPerSecond" in self.total

    @property
    def seconds_each(self) -> float | None:
        """The time of one epoch, from its first pod's start to its last pod's end."""
        seconds = self.total.get("seconds", Estimate()).mean
        return seconds / self.epoch_count if seconds and self.epochs else None

    @property
    def epoch_count(self) -> int:
        return len(self.epochs) + self.later_epochs


class Transfer(Model):
    """A phase that moves a whole checkpoint or model, and lasts until its slowest rank is done."""

    seconds: float
    """The mean; or, where a cache took the first saves, the time at the rate that is sustained."""
    bytes: float
    """Of the checkpoint or the model."""
    copies: int = 1
    """The replicas that each read it."""
    ranks: int
    """In all pods."""
    moved_bytes: float
    """To or from the storage, for all the copies."""
    blocked_seconds: float | None = None
    """Of a save in the background: the part for which training would wait."""
    read_bytes_per_byte: float | None = None
    """That the ranks asked for, for each byte of the checkpoint."""
    fetched_bytes_per_byte: float | None = None
    """That came from the storage. Ranks that share a page cache fetch a byte once."""
    target_seconds: float | None = None

    @property
    def mib_per_second(self) -> float:
        return self.moved_bytes / 2**20 / self.seconds

    @property
    def waited_seconds(self) -> float:
        """By the job."""
        return self.blocked_seconds or self.seconds


class TrialFigures(Model):
    """One trial's main phase."""

    number: int
    pods: int
    total: dict[str, float | None]
    au_percent: float | None = None
    skew_seconds: float | None = None
    overlap_percent: float | None = None


class PointFigures(Model):
    """One set of parameters, and all that was measured with it."""

    name: str
    run: str | None = None
    """The id of one of the report's runs; null where the results are not Feedrate's."""
    parameters: dict[str, JsonValue] = {}
    workload: str
    pods: int
    accelerators: int | None = None
    clients: int | None = None
    utilisation: Utilisation = Utilisation()
    demand_mib_per_second: float | None = None
    write_demand_mib_per_second: float | None = None
    timeline: OverTime | None = None
    tails: Tails | None = None
    stalls: Stalls | None = None
    decay: Decay | None = None
    bursts: Stalls | None = None
    slowdown: Decay | None = None
    """As those two, but of the loader's own."""
    access: AccessFigures | None = None
    loader_time: LoaderTime | None = None
    start_up: StartUp | None = None
    main_phase: str
    main_rate: str = "mibPerSecond"
    total: dict[str, Estimate] = {}
    per_pod: dict[str, Spread] = {}
    slowest_pod: str | None = None
    fastest_pod: str | None = None
    phases: dict[str, PhaseFigures] = {}
    timed_phases: list[str] = []
    """The phases whose duration, and not only their rate, is the answer."""
    transfers: dict[str, Transfer] = {}
    """Those phases, where Feedrate ran them."""
    step_time: Latency | None = None
    trials: list[TrialFigures] = []
    warm_up: TrialFigures | None = None
    settings: dict[str, JsonValue] = {}
    provenance: dict[str, list[str]] = {}

    @property
    def rate(self) -> Estimate:
        """The figure by which points are ranked and compared."""
        return self.total.get(self.main_rate, Estimate())

    @property
    def storage(self) -> str:
        """Equal for points that read from the same."""
        names = (n for n in self.settings if n.startswith("storage.") or n.endswith(".url"))
        return str([(name, self.settings[name]) for name in sorted(names)])

    @property
    def rates(self) -> list[float]:
        """That figure in each trial."""
        return self.rates_in(self.main_phase)

    def rates_in(self, phase: str) -> list[float]:
        return self.phases[phase].trial_rates if phase in self.phases else []

    def seconds_to(self, phase: str) -> float | None:
        """Of one of its timed phases."""
        transfer = self.transfers.get(phase)
        return transfer.seconds if transfer else self.phases[phase].seconds_each

    @property
    def in_time(self) -> bool | None:
        """None without a target in seconds."""
        main = self.transfers.get(self.main_phase)
        return main.seconds <= main.target_seconds if main and main.target_seconds else None

    def mean_of(self, metric: str) -> float | None:
        """Over the pods."""
        return self.per_pod.get(metric, Spread()).mean

    @property
    def paced(self) -> bool:
        """Whether its throughput is what the accelerators asked for, and no more."""
        return bool(self.utilisation.met) and not self.decay

    @property
    def busy(self) -> Busy | None:
        """The one utilisation that the answer goes by, and that every sentence quotes."""
        counts, goal = self.utilisation, self.utilisation.goal
        if counts.mean is None:
            return None
        if counts.fed or not goal:
            return Busy(counts.mean, "mean")
        saving, pausing = counts.checkpoint_percent, self.stalls and self.stalls.percent_of_time
        whole: Counted = "pauses" if pausing else "firstSteps"
        if saving and not (pausing and pausing >= saving):
            whole = "checkpoints"
        hidden: dict[Counted, float | None] = {
            "sustained": counts.sustained,
            "longRun": counts.long_run,
            "slowestPod": counts.slowest_pod,
            whole: counts.overall,
            "lockstep": counts.lockstep,
        }
        for counted, percent in hidden.items():
            # A mean that misses is answer enough, unless it leaves out the saves.
            tells_more = counts.mean >= goal or counted in ("checkpoints", "longRun")
            if percent is not None and percent < min(goal, counts.mean) and tells_more:
                return Busy(percent, counted)
        return Busy(counts.mean, "mean")


class PodFigures(Model, extra="allow"):
    """One result. Its other keys are the workload's metrics."""

    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    path: str
    name: str
    point: str
    trial: int
    node: str | None = None
    reading_seconds: list[tuple[float, float]] = []
    """Each window of the main phase, in seconds since the trial's first began."""

    @property
    def metrics(self) -> dict[str, float | None]:
        return self.__pydantic_extra__
