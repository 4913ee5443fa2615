"""Each finding: its figure, and its fix in the job's own terms."""

from typing import assert_never, cast

from feedrate_api.values import format_count
from feedrate_parser import words
from feedrate_parser.diagnosis import findings as habits
from feedrate_parser.diagnosis.evidence import Evidence
from feedrate_parser.report.diagnosis import Finding, FindingCode
from feedrate_parser.report.figures import SourceLine


def finding_of(habit: habits.Habit, seen: Evidence) -> Finding:
    figure, fix = map(words.sentence, _said(habit, seen))
    code = cast(FindingCode, type(habit).__name__)
    return Finding(code=code, seen=figure, message=f"{figure} {fix}")


def place(line: SourceLine) -> str:
    return f"{line.file}:{line.line}"


def _said(habit: habits.Habit, seen: Evidence) -> tuple[str, str]:
    own = seen.spec.workload.chosen.runs_users_code
    match habit:
        case habits.SlowLine(line):
            inside = f", inside {line.inside}" if line.inside else ""
            return (
                f"line {line.line} of {line.file} takes {line.percent:.0f}% of the loader's "
                f"time{inside}",
                "make it cheaper, or do it once when the dataset is made, or on the accelerator",
            )
        case habits.Reopening(times, percent):
            return (
                f"each file is opened {words.number(times)} times in an epoch, which takes "
                f"{percent:.0f}% of the readers' time",
                "keep the files open in each worker"
                if own
                else "set mapped: true, or use more workers",
            )
        case habits.SmallRandomReads(each_sample, size, seconds):
            reads = "is a read" if round(each_sample) <= 1 else f"takes {each_sample:.0f} reads"
            return (
                f"each sample {reads} of {words.size(size)} at a random place, and each read "
                f"takes {words.duration(seconds)}",
                "read neighbouring samples together and shuffle in memory, or use more workers",
            )
        case habits.ReadAmplification(used, fetched, mapped):
            return (
                f"each sample brings {words.size(fetched)} from the storage, and uses "
                f"{'at most ' if mapped else ''}{words.size(used)}",
                "each fault of a mapping reads ahead, so take neighbouring samples together, or "
                "read them, or call madvise(MADV_RANDOM)"
                if mapped
                else "the rest is read-ahead, so store together what is read together",
            )
        case habits.RepeatedReads(passes):
            return (
                f"an epoch reads the same bytes {words.number(passes)} times, so each sample may "
                "come as often, and the page cache hides what the storage would have to give",
                "split the data among the workers, by get_worker_info(), and among the ranks",
            )
        case habits.IdleWorkers(idle, workers):
            least = workers * seen.accelerators
            return (
                f"{idle:.3g} of {format_count(workers, 'worker')} had no shard",
                f"split the data into at least {least}",
            )
        case habits.BurstyLoader(bursts, prefetch):
            field = "prefetch_factor" if own else "prefetch"
            ahead = f"{field}: {prefetch}" if prefetch else "more workers"
            paused = words.pauses(bursts.count, bursts.longest_seconds)
            return (
                f"the loader {paused}, and the storage did not",
                "if it waits for a whole row group or buffer, make those smaller, or read further "
                f"ahead, with {ahead}",
            )
        case habits.SlowStart():
            return _slow_start(habit)
        case habits.ServerCache(first, again):
            return (
                f"the storage has a cache: one reader gets {words.mib(first)} at first, and "
                f"{words.mib(again)} of the same bytes again",
                "plan with first reads, unless your whole dataset fits in that cache; "
                "search: {over: files} finds how much does",
            )
    assert_never(habit)


def _slow_start(start: habits.SlowStart) -> tuple[str, str]:
    figures, fixes = [], []
    if making := start.loader_seconds:
        figures.append(f"making the loader takes {words.duration(making)}")
        fixes.append("keep an index of the files, in place of listing or examining them")
    if first := start.first_batch_seconds:
        figures.append(f"each epoch's first batch takes {words.duration(first)}")
        fixes.append("use a smaller shuffle buffer or row group, or fork the workers")
    return ", and ".join(figures), "; ".join(fixes)
