"""What a point's trials and probes showed, in MiB/s for all pods together."""

from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal

from feedrate_api.resource.spec import PointSpec
from feedrate_api.values import MIB
from feedrate_api.workloads.base import Readers
from feedrate_parser.figures import cpus, totals, watched
from feedrate_parser.measurement import Measurement, Probed, Rereading, Result, Trial
from feedrate_parser.model import Limit
from feedrate_parser.report.figures import PointFigures
from feedrate_parser.verdict.caches import served_by_a_cache
from feedrate_parser.verdict.doubts import BytesNotRead, Checked, FileCache, PageCache, ServerCache

SATURATED = 0.8
"""The share of its ceiling at which a storage counts as full."""
BARELY_MORE = 1.25

Pattern = Literal["small files", "in order", "at random"]

_NOISE = 1.1
_SMALL_FILE_MIB = 8
_SMALLEST_READ_MIB = 4096 / MIB
_CACHES = (PageCache, FileCache, ServerCache, BytesNotRead)


@dataclass(frozen=True)
class SlowPod:
    """One that is behind the others, by more than its luck in a full queue."""

    name: str
    node: str | None
    rate: float
    others: float
    """What each of those read."""
    alone: tuple[Literal["storage", "loader"], float, float] | None
    """A probe that showed the same, with this pod's rate and the others'."""


@dataclass(frozen=True)
class Costs:
    """The seconds that the loader was seen to take for each MiB."""

    storage: float
    decoding: float
    """All else that a reader does, had it a CPU of its own."""
    cpu: float
    handover: float
    """In an accelerator's own process."""
    cpu_wait: float


@dataclass(frozen=True)
class Evidence:
    measurement: Measurement
    point: PointFigures
    spec: PointSpec
    readers: Readers
    cache: str | None
    """The code of a doubt by which what the job got says nothing of the storage."""
    delivered: float
    """To the job, outside its pauses; or what was sustained, if that fell."""
    ceilings: list[float]
    """Of each trial whose probes reached the storage."""
    on_first_reads: bool
    rereading: Rereading | None
    writing: float | None
    displaced: float
    """These four are as in `Probed`."""
    levelled_off: bool
    clients_gave_out: bool
    by_readers: dict[int, float]
    alone: float | None
    first_byte_seconds: float | None
    requests_per_second: float | None
    small_reads_were_made: bool
    run_mib: float | None
    whole_files: float | None
    costs: Costs | None
    loader: float | None
    loader_cpus: float | None
    cpus: float | None
    file_mib: float | None
    files: int | None
    """Of a pod."""
    dataset_bytes: float | None

    @property
    def accelerators(self) -> int:
        """A job that only reads counts as one for each pod."""
        return self.point.accelerators or self.point.pods

    @property
    def demand(self) -> float | None:
        return self.point.demand_mib_per_second

    @property
    def needed(self) -> float | None:
        """For the target."""
        goal = self.point.utilisation.goal
        return self.demand * goal / 100 if self.demand and goal else None

    @property
    def ceiling(self) -> float | None:
        return totals.mean(self.ceilings)

    @property
    def lone_reader(self) -> float | None:
        """What each got, where the probes had the fewest."""
        return next((rate / readers for readers, rate in self.by_readers.items()), None)

    @property
    def first_fill(self) -> float:
        """The share of the ceiling that those fewest readers got together."""
        assert self.ceiling
        return self.by_readers[min(self.by_readers)] / self.ceiling

    @property
    def limit(self) -> Limit:
        """What set the ceiling."""
        if self.clients_gave_out:
            return "Gcsfuse" if cpus.pod_with_starved_gcsfuse(self.measurement) else "PodCpus"
        if not (self.ceiling and self.levelled_off):
            return "Unreached"
        pods = self.point.pods
        if pods > 1 and self.alone and self.alone < BARELY_MORE * self.ceiling / pods:
            return "ClientBandwidth"
        return "RequestRate" if self.request_mib else "Bandwidth"

    @property
    def request_mib(self) -> float | None:
        """Of the requests whose number sets the ceiling, if that is what does."""
        if not (
            self.ceiling and self.requests_per_second and (whole := self.run_mib or self.file_mib)
        ):
            return None
        if self.whole_files and self.whole_files > BARELY_MORE**2 * self.ceiling:
            return whole
        # Reading only the first bytes of each got through them no faster.
        each = self.ceiling / self.requests_per_second
        if whole < BARELY_MORE * each and (
            whole > BARELY_MORE * _SMALLEST_READ_MIB or not self.run_mib
        ):
            return whole
        # The kernel asks for a larger one a window at a time, and begins with a smaller window.
        window = self.window_mib
        in_windows = window and window < whole and 1 / _NOISE < window / each < BARELY_MORE**2
        return each if in_windows else None

    @property
    def window_mib(self) -> float | None:
        """The kernel's read-ahead."""
        hosts = (result.host for result in self.measurement.results())
        return totals.mean(h.read_ahead_bytes and h.read_ahead_bytes / MIB for h in hosts if h)

    @property
    def streams_are_capped(self) -> bool:
        """A lone reader is well below the ceiling, and not for its waits for a first byte.

        Bytes pass such a cap and the ceiling at once, so a higher ceiling would not speed them.
        """
        request = min(filter(None, (self.run_mib, self.file_mib, self.window_mib)), default=None)
        if not (request and self.first_byte_seconds and self.lone_reader):
            return False
        beyond = (1 - self.first_fill) / self.lone_reader
        return self.first_fill < SATURATED and self.first_byte_seconds / request < beyond / 2

    @property
    def reached(self) -> bool:
        """Whether the ceiling is the storage's own. If not, the storage gives at least that."""
        return self.limit in ("Bandwidth", "RequestRate")

    @property
    def never_filled(self) -> bool:
        """The job stayed well below the storage's ceiling, and its reads did not queue."""
        if not (self.reached and self.ceiling and self.lone_reader and self.costs):
            return False
        queued = self.costs.storage * self.lone_reader > BARELY_MORE**2
        return self.delivered < SATURATED * self.ceiling and not queued

    @property
    def rate_between_opens(self) -> float | None:
        """What slow opens alone allow, where each outlasts the batches that the loader holds."""
        results, step = list(self.measurement.results()), self.step_seconds
        opens = sum(result.access.opens for result in results if result.access)
        held = results[0].prefetch_steps
        if not (opens and held and step and self.demand and self.first_byte_seconds):
            return None
        took = sum(result.access.opening_seconds for result in results if result.access) / opens
        if (lost := min(took, self.first_byte_seconds) - held * step) <= 0:
            return None
        # An accelerator's readers take turns, and so come to their next files together.
        readers = self.busy_readers * self.spec.workload.chosen.loaders_per_pod
        between = step * sum(span.steps or 0 for span in self.measurement.spans()) * readers / opens
        return self.demand * between / (between + lost)

    @property
    def server_cache(self) -> Rereading | None:
        return self.rereading if self.rereading and self.rereading.shows_a_cache else None

    @property
    def rereads_as_slow(self) -> bool:
        """Where all of a user's files have been read, the job's own reads were the first ones."""
        workload, spans = self.spec.workload.chosen, self.measurement.spans()
        once = self.spec.cache == "Cold" and all(span.epoch == 1 for span in spans)
        if self.on_first_reads or self.server_cache or workload.generated_dataset():
            return False
        if not (once and self.costs and self.costs.storage and self.lone_reader and self.ceiling):
            return False
        readers = max(1, self.busy_readers) * self.accelerators
        # At worst they all read at once, and each got its share of the ceiling.
        return min(self.lone_reader, self.ceiling / readers) * self.costs.storage < BARELY_MORE

    @property
    def most_readers(self) -> float | None:
        """That each accelerator has files for, where each reader needs its own."""
        if self.files and self.readers.take_whole_files:
            return self.files / self.spec.workload.chosen.loaders_per_pod
        busy = self.point.loader_time and self.point.loader_time.busy_workers
        return busy if busy and busy < self.readers.count else None

    @property
    def busy_readers(self) -> float:
        """Of each accelerator."""
        return min(self.readers.count, self.most_readers or self.readers.count)

    @property
    def cpus_to_be_had(self) -> float | None:
        """By a starved loader that mostly queued for them: the rest of the node's were taken."""
        if not (self.costs and self.cpus and self.point.utilisation.met is False):
            return None
        if self.costs.cpu_wait < max(self.costs.storage, self.costs.decoding / 2):
            return None
        return min(self.cpus, self.delivered * self.costs.cpu / self.point.pods) or None

    @property
    def pattern(self) -> Pattern:
        if self.run_mib:
            return "at random"
        return "small files" if (self.file_mib or 0) < _SMALL_FILE_MIB else "in order"

    @property
    def step_seconds(self) -> float | None:
        spans = self.measurement.spans()
        steps = sum(span.steps or 0 for span in spans)
        return sum(span.compute_seconds or 0 for span in spans) / steps or None if steps else None

    @property
    def saves_in_background(self) -> bool:
        return self.spec.workload.chosen.saves_in_background

    @property
    def slow_pod(self) -> SlowPod | None:
        if self.point.pods < 2:
            return None
        found = filter(None, map(self._slow_pod, self.measurement.trials))
        return min(found, key=lambda pod: pod.rate / pod.others, default=None)

    def _slow_pod(self, trial: Trial) -> SlowPod | None:
        phase = self.point.main_phase
        known = (totals.rates(result.spans_of(phase))["mibPerSecond"] for result in trial.results)
        if len(paces := list(filter(None, known))) < len(trial.results):
            return None
        slow = paces.index(min(paces))
        result, others = trial.results[slow], _others(paces, slow)
        if _NOISE * paces[slow] >= others:
            return None
        probes: dict[Literal["storage", "loader"], list[float]] = {}
        if trial.probed:
            probes = {
                "storage": trial.probed.by_pod,
                "loader": _loaders_alone(trial, phase, self.spec),
            }
        for what, rates in probes.items():
            if rates and rates[slow] < min(_others(rates, slow) / BARELY_MORE, others):
                alone = (what, rates[slow], _others(rates, slow))
                return SlowPod(result.name, result.node, paces[slow], others, alone)
        if self.needed and self.ceiling and min(others * len(paces), self.ceiling) >= self.needed:
            return SlowPod(result.name, result.node, paces[slow], others, None)
        return None


def gather(
    measurement: Measurement, point: PointFigures, checked: list[Checked]
) -> Evidence | None:
    """None without probes."""
    spec, trials = measurement.spec, [(t, t.probed) for t in measurement.trials if t.probed]
    if not (spec and trials and point.total["mibPerSecond"].mean and (readers := spec.readers())):
        return None
    caches = (each for each in checked if isinstance(each, _CACHES))
    cache = next((each.code for each in caches), None)
    probes = [probed for _, probed in trials]
    cold = [
        (trial, probed, probed.ceiling)
        for trial, probed in trials
        if probed.ceiling and not served_by_a_cache(measurement, probed)
    ]
    # Trials that had run out of unread files count only if they got no more than the others.
    if first_reads := [found for _, probed, found in cold if probed.on_first_reads]:
        cold = [each for each in cold if each[2] <= _NOISE * max(first_reads)]
    rereadings = [probed.rereading for _, probed, _ in cold if probed.rereading]
    # After a fall, only the last trial's probes met the storage as it stays.
    kept = cold[-1:] if point.decay and point.decay.across_trials else cold
    # The job's own rate shows what the storage can give too, unless that rate was not to last.
    ceilings = [
        found if point.decay or cache else max(found, _rate(trial, point.main_phase))
        for trial, _, found in kept
    ]
    levelled_off = [
        probed.levelled_off
        and not probed.clients_gave_out
        and ceiling <= (_NOISE + probed.cut_short) * found
        for (_, probed, found), ceiling in zip(kept, ceilings, strict=True)
    ]
    results = list(measurement.results())
    shares = [result.share for result in results if result.share]
    delivered = fmean(_rate(trial, point.main_phase) for trial in measurement.trials)
    costs = _costs(results, point.main_phase)
    loader = totals.mean(sum(_loaders_alone(t, point.main_phase, spec)) or None for t, _ in trials)
    # One pod's may never have been caught at work. The model goes by them all, so this must too.
    if not loader and (of_a_pod := _loader_alone(results, point.main_phase, spec)):
        loader = point.pods * of_a_pod
    return Evidence(
        measurement=measurement,
        point=point,
        spec=spec,
        readers=readers,
        cache=cache,
        delivered=point.decay.sustained_mib_per_second if point.decay else delivered,
        ceilings=ceilings,
        on_first_reads=bool(first_reads),
        rereading=Rereading(*map(fmean, zip(*rereadings, strict=True))) if rereadings else None,
        writing=totals.mean(probed.writing for probed in probes),
        displaced=fmean(probed.displaced for probed in probes),
        levelled_off=_mostly(levelled_off),
        clients_gave_out=_mostly([probed.clients_gave_out for _, probed, _ in kept]),
        by_readers=_by_readers([probed for _, probed, _ in kept]),
        alone=totals.mean(probed.alone for _, probed, _ in kept),
        first_byte_seconds=totals.mean(probed.first_byte_seconds for _, probed, _ in cold),
        requests_per_second=totals.mean(probed.requests_per_second for _, probed, _ in kept),
        small_reads_were_made=any(probed.small_reads_were_made for _, probed, _ in kept),
        run_mib=totals.mean(probed.run_mib for probed in probes),
        whole_files=totals.mean(probed.whole_files for _, probed, _ in kept),
        costs=costs,
        loader=loader,
        loader_cpus=loader * costs.cpu / point.pods
        if loader and costs
        else totals.mean(probed.loader_cpus or None for probed in probes),
        cpus=totals.mean(r.host.cpus for r in results if r.host),
        file_mib=totals.mean(share.bytes / share.files / MIB for share in shares),
        files=min((share.files for share in shares), default=None),
        dataset_bytes=totals.mean(s.dataset_bytes or s.bytes * spec.share_count for s in shares),
    )


def _costs(results: list[Result], phase: str) -> Costs | None:
    mib = sum(span.all_bytes for result in results for span in result.spans_of(phase)) / MIB
    if not (mib and (spent := watched.spent(results))):
        return None
    decoding = max(0, spent.computing - spent.cpu_wait + spent.other - spent.in_ranks)
    parts = (spent.storage, decoding, spent.cpu, spent.in_ranks, spent.cpu_wait)
    return Costs(*(each / mib for each in parts))


def _loaders_alone(trial: Trial, phase: str, spec: PointSpec) -> list[float]:
    """What each pod's would deliver with the storage taken away: probed, or from what was seen."""
    if trial.probed and trial.probed.loader_by_pod:
        return trial.probed.loader_by_pod
    rates = [_loader_alone([result], phase, spec) or 0 for result in trial.results]
    return rates if all(rates) else []


def _loader_alone(results: list[Result], phase: str, spec: PointSpec) -> float | None:
    """Of a pod that is like these."""
    if not (costs := _costs(results, phase)):
        return None
    ranks = spec.workload.chosen.loaders_per_pod
    readers = fmean(r.access.workers or ranks for r in results if r.access)
    pod_cpus = totals.mean(r.host.cpus for r in results if r.host)
    seconds = max(costs.decoding / readers, costs.cpu / pod_cpus if pod_cpus else 0)
    return 1 / seconds if seconds else None


def _rate(trial: Trial, phase: str) -> float:
    return totals.unpaused_rate(trial, phase) / MIB


def _mostly(truths: list[bool]) -> bool:
    return 2 * sum(truths) > len(truths)


def _by_readers(probes: list[Probed]) -> dict[int, float]:
    counts = sorted({readers for probed in probes for readers in probed.by_readers})
    return {n: fmean(p.by_readers[n] for p in probes if n in p.by_readers) for n in counts}


def _others(rates: list[float], pod: int) -> float:
    return median(rates[:pod] + rates[pod + 1 :])
