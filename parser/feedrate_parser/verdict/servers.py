"""Did a cache in the storage's servers give the job more than the rest of its dataset would get?"""

from feedrate_api.values import MIB
from feedrate_parser.figures import totals, watched
from feedrate_parser.measurement import Measurement, Rereading, Trial
from feedrate_parser.report.figures import PointFigures
from feedrate_parser.verdict.doubts import Checked, Held, ServerCache, Unchecked

_ALL_PERCENT = 90
_BEYOND_NOISE = 1.25


def server_cache(measurement: Measurement, point: PointFigures) -> Checked:
    """A job that reads all its data meets that cache in training too."""
    percent = point.access and point.access.dataset_percent
    if not (measurement.spec and percent and percent < _ALL_PERCENT):
        return None
    for trial in measurement.trials:
        probed = trial.probed
        if not (probed and probed.on_first_reads and probed.rereading and probed.ceiling):
            continue
        rate = totals.unpaused_rate(trial, measurement.main_phase) / MIB
        too_fast = probed.levelled_off and rate > _BEYOND_NOISE * probed.ceiling
        if probed.rereading.shows_a_cache and (too_fast or _waited_less(measurement, trial)):
            return ServerCache("suspect", probed.rereading)
    return None


def cached_transfer(measurement: Measurement, point: PointFigures) -> Checked:
    """A restore reads what the trial has just written, and a load what earlier ones have read."""
    if "restore" in point.transfers:
        held = _held_checkpoint(measurement, point)
        return ServerCache("suspect", held) if held else Unchecked.JUST_WRITTEN
    if not ((load := point.transfers.get("load")) and measurement.spec):
        return None
    seen = loading_twice(measurement)
    if seen and seen.shows_a_cache and load.mib_per_second > _BEYOND_NOISE * seen.first:
        return ServerCache("suspect", Held("load", load.mib_per_second, seen.first))
    return Unchecked.JUST_WRITTEN if measurement.spec.workload.chosen.generated_dataset() else None


def loading_twice(measurement: Measurement) -> Rereading | None:
    """The run's first load of this model, and the same loader's straight after it."""
    if not ((trial := measurement.first_load) and trial.probed and trial.probed.load_again):
        return None
    first = totals.rates(trial.together("load"))["mibPerSecond"]
    return Rereading(first, trial.probed.load_again) if first else None


def _held_checkpoint(measurement: Measurement, point: PointFigures) -> Held | None:
    assert measurement.spec
    restore, readers = point.transfers["restore"], measurement.spec.readers()
    rate, streams = (
        restore.mib_per_second,
        restore.ranks / point.pods * (readers.count if readers else 1),
    )
    for probed in filter(None, (trial.probed for trial in measurement.trials)):
        seen = probed.rereading
        if seen and seen.shows_a_cache and rate > _BEYOND_NOISE * streams * seen.first:
            return Held("restore", rate, seen.first)
    if (fall := point.decay) and Rereading(fall.sustained_mib_per_second, rate).shows_a_cache:
        return Held("restore", rate, fall.sustained_mib_per_second, by_writes=True)
    return None


def _waited_less(measurement: Measurement, trial: Trial) -> bool:
    """Than first reads take. A user's loader may begin each epoch and trial with the same files."""
    assert measurement.spec
    assert trial.probed
    assert trial.probed.rereading
    spans, spent = trial.spans_of(measurement.main_phase), watched.spent(trial.results)
    again = trial.number > 1 or any(span.epoch != 1 for span in spans)
    if not (again and spent and measurement.spec.workload.chosen.runs_users_code):
        return False
    mib = sum(span.all_bytes for span in spans) / MIB
    return _BEYOND_NOISE * spent.storage < mib * measurement.pods / trial.probed.rereading.first
