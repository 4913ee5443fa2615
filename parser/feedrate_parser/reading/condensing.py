"""Reads a large run in memory that grows with neither its epochs nor its timelines.

Totals are worked out as the pods are read. Each pod then keeps only sums, and what its trial's
course needs waits in a temporary file. The figures are those of the plain way.
"""

import math
import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

from feedrate_api.records import Usage
from feedrate_parser.figures.over_time.clock import Window
from feedrate_parser.figures.totals import union_seconds
from feedrate_parser.measurement import CHECKPOINT, LATER, Detail, Pooled, Result, Span

MOST_PLAIN_BYTES = 8 * 2**20
"""A run whose pod.json files come to more is condensed."""

# Over all the trials, and over all the pods.
_MOST_LISTED_EPOCHS = 20_000
_MOST_LISTED_WINDOWS = 50_000

_AMOUNTS = ("bytes", "ahead_bytes", "samples", "operations", "steps", "compute_seconds")


@dataclass(slots=True)
class _Epoch:
    """One epoch of one phase, over the pods so far."""

    windows: list[Window] = field(default_factory=list)
    amounts: Sequence[Any] = (0, 0, 0)
    """Bytes, samples and operations."""
    computed: float = 0
    seconds: float = 0
    first_start: float = math.inf
    last_start: float = -math.inf

    def add(self, spans: list[Span]) -> None:
        """Those of one pod."""
        self.first_start = min(self.first_start, spans[0].start)
        self.last_start = max(self.last_start, spans[0].start)
        self.windows = _merged([*self.windows, *((span.start, span.end) for span in spans)])
        for span in spans:
            pairs = zip(self.amounts, (span.bytes, span.samples, span.operations), strict=True)
            self.amounts = [None if a is None or b is None else a + b for a, b in pairs]
            self.computed += span.compute_seconds or 0
            self.seconds += span.seconds

    def spans(self, phase: str, epoch: int) -> list[Span]:
        """As if one pod had done all the work, and been as busy as the average one."""
        busy = self.computed / self.seconds if self.seconds else 0
        spans = [
            Span(phase, epoch, start, end, 0, 0, 0, compute_seconds=busy * (end - start))
            for start, end in self.windows
        ]
        spans[0].bytes, spans[0].samples, spans[0].operations = self.amounts
        return spans


class Pool:
    """Takes in the pods of one attempt at a trial."""

    def __init__(self, spool: BinaryIO, trials: int, pods: int) -> None:
        """The counts are the whole run's."""
        self._spool = spool
        self._listed_epochs = _MOST_LISTED_EPOCHS // trials
        self._listed_windows = _MOST_LISTED_WINDOWS // pods
        self._epochs: dict[str, dict[int, _Epoch]] = defaultdict(lambda: defaultdict(_Epoch))
        self._au_percent: dict[int, list[float]] = defaultdict(lambda: [0, 0])

    def add(self, result: Result, epoch_au_percent: Sequence[float]) -> None:
        """Leaves the result condensed."""
        for (phase, epoch), spans in _grouped(result.spans, lambda s: (s.phase, s.epoch)).items():
            self._epochs[phase][epoch].add(spans)
        for epoch, percent in enumerate(epoch_au_percent[: self._listed_epochs], 1):
            if 0 < percent < 1000:
                self._au_percent[epoch][0] += percent
                self._au_percent[epoch][1] += 1
        result.first_windows = {
            phase: [(span.start, span.end) for span in spans[: max(1, self._listed_windows)]]
            for phase, spans in _grouped(result.spans, lambda span: span.phase).items()
        }
        result.detail = result.detail and self._put_aside(result.detail())
        result.spans = folded(result.spans)

    def pooled(self) -> Pooled:
        return Pooled(
            spans={phase: self._spans(phase) for phase in self._epochs},
            epochs={phase: len(epochs) for phase, epochs in self._epochs.items()},
            skew_seconds={
                phase: max(each.last_start - each.first_start for each in epochs.values())
                for phase, epochs in self._epochs.items()
            },
            au_percent={epoch: total / pods for epoch, (total, pods) in self._au_percent.items()},
        )

    def _spans(self, phase: str) -> list[Span]:
        each = [pooled.spans(phase, epoch) for epoch, pooled in sorted(self._epochs[phase].items())]
        listed = [span for spans in each[: self._listed_epochs] for span in spans]
        if not (later := [span for spans in each[self._listed_epochs :] for span in spans]):
            return listed
        start = max(span.end for span in listed)
        seconds = union_seconds(listed + later) - union_seconds(listed)
        return [*listed, replace(_total(later, start, start + seconds), epoch=LATER)]

    def _put_aside(self, detail: Detail) -> Callable[[], Detail]:
        spool, place = self._spool, self._spool.seek(0, os.SEEK_END)
        pickle.dump(detail, spool)

        def fetch() -> Detail:
            spool.seek(place)
            fetched: Detail = pickle.load(spool)
            return fetched

        return fetch


def folded(spans: list[Span]) -> list[Span]:
    """A pod's epochs, with those that a verdict would treat alike summed up and laid end to end.

    The time of each phase stays what it was; and so does that of all, with or without checkpoints.
    """
    epochs = _grouped(spans, lambda span: span.epoch).values()
    result, now = [], spans[0].start
    for alike in _grouped(epochs, _likeness).values():
        parts = _grouped((span for epoch in alike for span in epoch), _kind)
        so_far: list[Span] = []
        for kind in sorted(parts, key=lambda kind: (kind[0] == CHECKPOINT, kind[0])):
            so_far += parts[kind]
            end = now + union_seconds(so_far)
            total = _total(parts[kind], end - union_seconds(parts[kind]), end)
            result.append(replace(total, epoch=alike[0][0].epoch, epochs=len(alike)))
        now = end
    return result


def _kind(span: Span) -> tuple[Any, ...]:
    """Spans of one kind have the same figures missing."""
    counts = vars(span.usage).values() if span.usage else ()
    figures = (span.steps, span.compute_seconds, span.operations, *counts)
    return (span.phase, span.evicted, *(figure is None for figure in figures))


def _likeness(epoch: list[Span]) -> tuple[Any, ...]:
    """So that an epoch that a cache served, or whose files were cut short, is in no average."""
    credited = sum(span.bytes or 0 for span in epoch if span.phase != CHECKPOINT) or 1
    usages = [span.usage for span in epoch if span.usage]
    tenths = (
        min(10, 10 * sum(getattr(usage, name) or 0 for usage in usages) // credited)
        for name in ("read_bytes", "cached_bytes", "arrived_bytes")
    )
    return (epoch[0].epoch == 1, frozenset(map(_kind, epoch)), *tenths)


def _total(spans: list[Span], start: float, end: float) -> Span:
    sums = {name: _sum([getattr(span, name) for span in spans]) for name in _AMOUNTS}
    usage: Usage | None = _sum([span.usage for span in spans])
    return replace(spans[0], start=start, end=end, usage=usage, **sums)


def _sum(figures: Sequence[Any]) -> Any:
    """Of numbers, or of records field by field. None if any is missing."""
    if any(figure is None for figure in figures):
        return None
    if isinstance(figures[0], int | float):
        return sum(figures)
    fields = vars(figures[0])
    return figures[0].model_copy(
        update={name: _sum([getattr(each, name) for each in figures]) for name in fields}
    )


def _merged(windows: list[Window]) -> list[Window]:
    merged: list[Window] = []
    for start, end in sorted(windows):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
