"""Did the bytes that were credited come from the storage?"""

from collections import Counter, defaultdict
from itertools import groupby

from feedrate_api.resource.spec import PointSpec
from feedrate_parser.figures import totals
from feedrate_parser.figures.probes import FROM_THE_STORAGE, IN_MEMORY
from feedrate_parser.measurement import Measurement, Probed, Span
from feedrate_parser.report.base import Severity
from feedrate_parser.report.figures import PointFigures
from feedrate_parser.verdict.doubts import (
    BytesNotRead,
    Checked,
    DatasetMismatch,
    FileCache,
    FitsInMemory,
    PageCache,
    SharedByPods,
    Shortfall,
    Unchecked,
    WhyCached,
)

INVALID_BELOW = 0.5
SIZE_TOLERANCE = 0.15
_DISPLACED = 0.2
_BEYOND_NOISE = 1.15


def cache(measurement: Measurement, point: PointFigures) -> Checked:
    spec = measurement.spec
    if spec is None:
        return _fits_in_memory(measurement)
    if spec.cache != "Warm" and (kept := _kept_mapped(measurement)):
        severity: Severity = "invalid" if kept.share < INVALID_BELOW else "suspect"
        return PageCache(severity, kept, WhyCached.KEPT_MAPPED)
    if (short := _shortfall(measurement)) is None:
        return _uncounted(spec, measurement, point) if spec.storage else None
    filesystems = {r.host.filesystem or "" for r in measurement.results() if r.host}
    if _is_file_cache(spec, short, filesystems):
        return FileCache("suspect", short)
    return _page_cache(spec, short, short.phase == measurement.main_phase, filesystems)


def bytes_not_read(measurement: Measurement, point: PointFigures) -> Checked:
    """By whole epochs, since a loader reads ahead from one phase into the next."""
    counted = []
    for result in measurement.results():
        for epoch, spans in groupby(result.spans, lambda span: span.epoch):
            known = [(s, s.usage.read_bytes) for s in spans if s.usage]
            credited = sum(span.bytes or 0 for span, _ in known if span.compute_seconds is not None)
            if credited and all(read is not None for _, read in known):
                alike = known[0][0].epochs
                read, credited = sum(read or 0 for _, read in known) / alike, credited / alike
                counted.append((read / credited, read, credited, epoch, result.name))
    if not counted or min(counted)[0] >= FROM_THE_STORAGE:
        return None
    share, read, credited, epoch, pod = min(counted)
    return BytesNotRead(
        "invalid" if share < INVALID_BELOW else "suspect", pod, epoch, credited, read
    )


def cached_probes(measurement: Measurement, point: PointFigures) -> Checked:
    cached = any(t.probed and served_by_a_cache(measurement, t.probed) for t in measurement.trials)
    return Unchecked.CACHED_PROBES if cached else None


def served_by_a_cache(measurement: Measurement, probed: Probed) -> bool:
    """On the pod's own node."""
    unknown = not (probed.counted or probed.on_first_reads)
    return probed.cached or bool(probed.ceiling and unknown and _has_file_cache(measurement.spec))


def unseen(measurement: Measurement, point: PointFigures) -> Checked:
    if point.access and point.access.bytes_per_sample is None:
        return Unchecked.READS
    return Unchecked.READ_AHEAD if point.access and point.access.hides_read_ahead else None


def dataset_mismatch(measurement: Measurement, point: PointFigures) -> Checked:
    if measurement.spec is None:
        return Unchecked.REAL_SIZES
    shares = [result.share for result in measurement.results() if result.share]
    sizes = [
        (share.bytes * (share.fraction_read or 1), share.expected_bytes)
        for share in shares
        if share.expected_bytes
    ]
    real, expected = sum(size for size, _ in sizes), sum(size for _, size in sizes)
    if abs(real - expected) <= SIZE_TOLERANCE * expected:
        return None
    return DatasetMismatch(
        "suspect" if expected / 2 <= real <= expected * 2 else "invalid",
        real=real / len(sizes),
        expected=expected / len(sizes),
        partly_read=any(share.fraction_read for share in shares),
    )


def _arrived(span: Span) -> float | None:
    """Counted, or else at most what the page cache did not hold as the phase began."""
    if not (span.bytes and span.usage):
        return None
    if span.usage.arrived_bytes is not None:
        return span.usage.arrived_bytes
    if (cached := span.usage.cached_bytes) is None:
        return None
    # Data that dwarfs memory is not evicted: reading it pushes out what little was cached.
    displaced = not span.evicted and cached <= _DISPLACED * span.all_bytes
    return span.all_bytes if displaced else max(0, span.all_bytes - cached)


def _shortfall(measurement: Measurement) -> Shortfall | None:
    """In the main phase; or else in the phase that fell shortest."""
    counts = defaultdict(list)
    for span in (span for result in measurement.results() for span in result.spans):
        if span.bytes and span.usage and (arrived := _arrived(span)) is not None:
            # What was never read came from no cache either.
            read, known = span.usage.read_bytes, span.usage.cached_bytes
            size = span.all_bytes
            credited = size if read is None else min(size, max(1, read))
            counts[span.phase].append((credited, arrived, size if known is None else known))
    sums = (Shortfall(phase, *map(sum, zip(*each, strict=True))) for phase, each in counts.items())
    short = [each for each in sums if each.share < FROM_THE_STORAGE]
    return min(short, key=lambda s: (s.phase != measurement.main_phase, s.share), default=None)


def _kept_mapped(measurement: Measurement) -> Shortfall | None:
    """No page is evicted while it is mapped, so later epochs then fetch less than the first."""
    accesses, spans = [result.access for result in measurement.results()], measurement.spans()
    first = [span for span in spans if span.epoch == 1]
    samples = sum(span.samples or 0 for span in first)
    if not (samples and all(each and each.mapped_bytes > each.read_bytes for each in accesses)):
        return None
    cold = sum(s.bytes or 0 for s in first) / samples * sum(s.samples or 0 for s in spans)
    arrived = sum(span.bytes or 0 for span in spans)
    short = Shortfall(measurement.main_phase, cold, arrived, cold - arrived)
    return short if cold and short.share < FROM_THE_STORAGE else None


def _uncounted(spec: PointSpec, measurement: Measurement, point: PointFigures) -> Checked:
    """Only phases that read files have such counts."""
    usages = [span.usage for result in measurement.results() for span in result.spans if span.usage]
    if any(usage.arrived_bytes is not None for usage in usages):
        return None
    if _has_file_cache(spec) and _reads_again(spec, point):
        return FileCache("suspect", None)
    if shared := _shared_by_pods(spec, measurement, point):
        return PageCache("invalid" if shared.ceiling else "suspect", shared, WhyCached.SHARED_FILES)
    if any(usage.cached_bytes is not None for usage in usages):
        return Unchecked.OTHER_CACHES
    return Unchecked.CACHES


def _has_file_cache(spec: PointSpec | None) -> bool:
    return bool(
        spec and spec.storage and spec.storage.gcs_fuse and spec.storage.gcs_fuse.file_cache
    )


def _reads_again(spec: PointSpec, point: PointFigures) -> bool:
    epochs = point.phases[point.main_phase].epoch_count
    percent = point.access and point.access.dataset_percent
    other_files = percent and percent * epochs <= 100 and not spec.workload.chosen.runs_users_code
    return spec.cache == "Warm" or (epochs > 1 and not other_files)


def _shared_by_pods(
    spec: PointSpec, measurement: Measurement, point: PointFigures
) -> SharedByPods | None:
    """Each of them counts what it reads, whichever it was that fetched it."""
    passes = (point.access and point.access.passes) or 1
    if not (
        spec.shares == "Same" or (spec.workload.chosen.runs_users_code and passes > _BEYOND_NOISE)
    ):
        return None
    mounted = (r for r in measurement.trials[0].results if r.host and r.host.filesystem)
    [(node, pods)] = Counter(result.node for result in mounted).most_common(1) or [(None, 0)]
    if not (node and pods > 1 and (rate := point.total["mibPerSecond"].mean)):
        return None
    probes = (trial.probed for trial in measurement.trials if trial.probed)
    ceiling = totals.mean(probed.ceiling for probed in probes if probed.levelled_off)
    return SharedByPods(
        node, pods, rate, ceiling if ceiling and rate > _BEYOND_NOISE * ceiling else None
    )


def _is_file_cache(spec: PointSpec, short: Shortfall, filesystems: set[str]) -> bool:
    if not any(name.startswith("fuse") for name in filesystems):
        return False
    if _has_file_cache(spec):
        return True
    # A claim does not show its mount's settings, but nothing else could have had the files.
    return spec.shares == "Disjoint" and short.page_cached < (1 - FROM_THE_STORAGE) * short.credited


def _page_cache(spec: PointSpec, short: Shortfall, main: bool, filesystems: set[str]) -> PageCache:
    if filesystems & IN_MEMORY:
        return PageCache("suspect", short, WhyCached.STORAGE_IS_MEMORY)
    if spec.cache == "Warm":
        return PageCache("suspect", short, WhyCached.ASKED_FOR)
    why = WhyCached.NOT_EVICTED if spec.shares == "Disjoint" else WhyCached.SHARED_FILES
    return PageCache("invalid" if main and short.share < INVALID_BELOW else "suspect", short, why)


def _fits_in_memory(measurement: Measurement) -> Checked:
    """All that other people's results can show."""
    for result in measurement.results():
        data, memory = result.dataset_bytes, result.memory_bytes
        if data and memory and data < memory:
            return PageCache("suspect", FitsInMemory(data, memory))
    return Unchecked.CACHES_OF_DLIO
