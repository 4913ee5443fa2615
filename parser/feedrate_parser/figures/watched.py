"""What was seen of the job: what it asked of the storage, and where its readers' time went."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_low

from feedrate_api.records.watching import LineTime
from feedrate_parser.figures import totals
from feedrate_parser.measurement import Measurement, Result
from feedrate_parser.report.figures import AccessFigures, LoaderTime, SourceLine, StartUp

_MOST_LINES = 10
_LEAST_PERCENT = 1


@dataclass(frozen=True)
class Spent:
    """The seconds in which the readers of some pods had work."""

    opening: float
    reading: float
    computing: float
    other: float
    cpu_wait: float
    """Of `computing`."""
    cpu: float
    """With the kernel's work for their reads."""
    in_ranks: float
    """Of them all, where there are workers besides: the accelerators waited meanwhile."""

    @property
    def storage(self) -> float:
        return self.opening + self.reading

    @property
    def total(self) -> float:
        return self.storage + self.computing + self.other


def spent(results: Sequence[Result]) -> Spent | None:
    each = [vars(one).values() for one in map(_spent, results) if one]
    return Spent(*map(sum, zip(*each, strict=True))) if 0 < len(each) == len(results) else None


def access(measurement: Measurement) -> AccessFigures | None:
    results, spans = list(measurement.results()), measurement.spans()
    seen, samples = [r.access for r in results if r.access], sum(s.samples or 0 for s in spans)
    in_another_phase = measurement.spec and measurement.spec.workload.chosen.reading_phase
    if in_another_phase or not (samples and len(seen) == len(results)):
        return None

    def total(name: str) -> int:
        return sum(getattr(each, name) for each in seen)

    fetched = [each.fetched_bytes for each in seen]
    if None in fetched:
        fetched = [span.usage.arrived_bytes if span.usage else None for span in spans]
    figures = AccessFigures(
        opens_per_sample=total("opens") / samples,
        fetched_bytes_per_sample=None if None in fetched else sum(filter(None, fetched)) / samples,
    )
    if any(each.unseen_reads for each in seen):
        return figures
    read, mapped, reads = total("read_bytes"), total("mapped_bytes"), total("reads")
    figures.bytes_per_sample, figures.reads_per_sample = (read + mapped) / samples, reads / samples
    figures.mapped_percent = 100 * mapped / (read + mapped or 1)
    if reads:
        figures.median_read_bytes = median_low(filter(None, (s.median_read_bytes for s in seen)))
        figures.sequential_percent = 100 * (1 - total("jumps") / reads)
    if read > mapped:
        figures.passes = read / max(1, total("distinct_bytes"))
    figures.fetched_percent = _fetched_percent(measurement, figures.fetched_bytes_per_sample)
    return _with_the_whole_dataset(figures, measurement)


def loader_time(measurement: Measurement) -> LoaderTime | None:
    results = list(measurement.results())
    times = [result.readers_time for result in results if result.readers_time]
    if not (times and measurement.spec):
        return None
    lines = _lines([line for time in times for line in time.lines], sum(t.seconds for t in times))
    if not (seconds := spent(results)):
        return LoaderTime(lines=lines) if lines else None
    ranks = measurement.spec.workload.chosen.loaders_per_pod
    return LoaderTime(
        opening_percent=100 * seconds.opening / seconds.total,
        reading_percent=100 * seconds.reading / seconds.total,
        computing_percent=100 * seconds.computing / seconds.total,
        other_percent=100 * seconds.other / seconds.total,
        busy_workers=fmean(r.access.workers or 0 for r in results if r.access) / ranks or None,
        lines=lines,
    )


def start_up(measurement: Measurement) -> StartUp | None:
    results = list(measurement.results())
    if (first := totals.mean(r.metrics.get("firstBatchSeconds") for r in results)) is None:
        return None
    making = totals.mean(result.loader_seconds for result in results)
    return StartUp(loader_seconds=making, first_batch_seconds=first)


def _spent(result: Result) -> Spent | None:
    """The calls are timed exactly, and the whole is sampled. A library's calls may overlap."""
    calls, time = result.access, result.readers_time
    if not (calls and time) or calls.unseen_reads:
        return None
    in_calls = calls.opening_seconds + calls.reading_seconds
    computing = max(0, time.cpu_seconds - calls.cpu_seconds)
    # Readers that seldom have work are caught at it by chance, and perhaps not at all.
    noise = 2 * math.sqrt((time.seconds + time.interval_seconds) * time.interval_seconds)
    if not (left := max(time.seconds, min(computing + in_calls, time.seconds + noise))):
        return None
    left -= (computing := min(computing, left))
    # Only the samples have the calls that were still under way as an epoch ended.
    left -= (storage := min(max(in_calls, time.calling_seconds), left))
    left -= (cpu_wait := min(time.cpu_wait_seconds, left))
    left -= (faulting := min(time.faulting_seconds, left) if calls.mapped_bytes else 0)
    opening = storage * calls.opening_seconds / in_calls if in_calls else 0
    return Spent(
        opening=opening,
        reading=storage - opening + faulting,
        computing=computing + cpu_wait,
        other=left,
        cpu_wait=cpu_wait,
        cpu=time.cpu_seconds,
        in_ranks=time.rank_seconds if calls.workers else 0,
    )


def _fetched_percent(measurement: Measurement, per_sample: float | None) -> float | None:
    spec = measurement.spec
    assert spec
    shares = []
    for result in measurement.results():
        if per_sample is not None and result.access and (share := result.share) and share.bytes:
            samples = sum(span.samples or 0 for span in result.spans) / result.access.epochs
            # A factory's share is only what it opened, and it could have opened any.
            whole = spec.workload.chosen.runs_users_code and share.dataset_bytes
            shares.append(
                per_sample * samples / (whole / spec.share_count if whole else share.bytes)
            )
    return 100 * min(1, fmean(shares)) if shares else None


def _with_the_whole_dataset(figures: AccessFigures, measurement: Measurement) -> AccessFigures:
    """Only the pods together can show that each of them read it all."""
    assert measurement.spec
    shares = [
        (each.distinct_bytes + each.mapped_bytes) / each.epochs / result.share.dataset_bytes
        for result in measurement.results()
        if (each := result.access) and result.share and result.share.dataset_bytes
    ]
    if shares:
        share = fmean(shares) * measurement.spec.share_count
        figures.dataset_percent = 100 * min(1, share)
        if figures.passes and measurement.spec.workload.chosen.runs_users_code:
            figures.passes *= max(1, share)
    return figures


def _lines(lines: list[LineTime], seconds: float) -> list[SourceLine]:
    alike = defaultdict(list)
    for line in lines:
        alike[line.file, line.line, line.function].append(line)
    merged = (
        SourceLine(
            file=each[0].file,
            line=each[0].line,
            function=each[0].function,
            inside=each[0].inside,
            source=each[0].source,
            percent=100 * sum(line.seconds for line in each) / seconds,
            storage_percent=100 * sum(line.storage_seconds for line in each) / seconds,
        )
        for each in alike.values()
    )
    costly = (line for line in merged if line.percent >= _LEAST_PERCENT)
    return sorted(costly, key=lambda line: -line.percent)[:_MOST_LINES]
