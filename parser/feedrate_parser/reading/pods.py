"""One pod's folder in a tree that Feedrate wrote."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import TypeAdapter

from feedrate_api.credentials import hide
from feedrate_api.records import POD_FILE, PROBES_FILE, Phase, PodRecord, ProbesRecord
from feedrate_api.records.seal import is_intact
from feedrate_api.workloads.base import Workload
from feedrate_parser import words
from feedrate_parser.figures.pod_metrics import pod_metrics
from feedrate_parser.measurement import Detail, Result, Span
from feedrate_parser.reading import dlio
from feedrate_parser.reading.listing import CHANGED, Folder, Unusable, check_numbers
from feedrate_parser.reading.runs import Run
from feedrate_parser.report import Skipped

Sealed = TypeVar("Sealed", PodRecord, ProbesRecord)

_POD, _PROBES = TypeAdapter(PodRecord), TypeAdapter(ProbesRecord)
_NO_PROBES = "A pod left no probes, though its epochs count. It may have been killed during them."


@dataclass(slots=True)
class PodFiles:
    trial: int
    attempt: int
    index: int
    path: str
    folder: Folder | None = None
    """None where the pod left only subfolders."""

    @property
    def finished(self) -> bool:
        return bool(self.folder and POD_FILE in self.folder.sizes)


@dataclass(slots=True)
class ReadPod:
    """A pod has a result only if it succeeded, and its files are as it wrote them."""

    files: PodFiles
    record: PodRecord | None = None
    result: Result | None = None
    latencies: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    native: dlio.OwnFiles | None = None
    problem: Skipped | None = None
    """Why it has no result."""
    skipped: list[Skipped] = field(default_factory=list)
    """Files that its result does without."""

    def provenance(self) -> dict[str, str | None]:
        assert self.record
        host, limit = self.record.host, self.record.host.memory_limit_bytes
        return {
            **self.record.versions,
            "node": host.node,
            "kernel": host.kernel,
            "CPUs": f"{host.cpus:g}",
            "node memory": words.size(host.memory_bytes),
            "memory limit": words.size(limit) if limit else None,
            "folder": host.folder,
            "mount point": host.mount_point,
            "file system": host.filesystem,
            "mount options": host.mount_options and hide(host.mount_options),
        }


def read_pod(files: PodFiles, steps: bool, run: Run) -> ReadPod:
    pod = ReadPod(files)
    try:
        top = files.folder
        if top is None or not files.finished:
            raise Unusable(files.path, "no pod.json: the pod did not finish")
        record = pod.record = _read_sealed(top, POD_FILE, _POD)
        if record.failure:
            failure = record.failure.hiding(run.credentials)
            pod.record = record.model_copy(update={"failure": failure})
            raise Unusable(files.path, f"the pod failed: {failure.reason}")
        pod.native = dlio.OwnFiles(replace(top, checksums=record.checksums), steps)
        pod.skipped += pod.native.skipped
        record = _with_what_followed(record, top, pod.skipped)
        pod.result = _result(files, record, _workload_of(record, run) if record.stands else None)
        # Histograms are most of a record, and a whole trial's pods are held at once.
        for phase in record.phases:
            pod.latencies[phase.name].update(phase.latency.counts if phase.latency else {})
        notes = list(map(run.credentials.hide, record.notes))
        pod.record = record.model_copy(
            update={"phases": [], "timeline": None, "probes": [], "checksums": {}, "notes": notes}
        )
    except Unusable as problem:
        pod.problem = problem.skipped
    return pod


def _workload_of(record: PodRecord, run: Run) -> Workload | None:
    run.add(record.added_point)
    point = run.point(record.point)
    return point.spec.workload.chosen if point else None


def _read_sealed(folder: Folder, name: str, shape: TypeAdapter[Sealed]) -> Sealed:
    text = folder.read(name)
    record = folder.parse(name, shape, text)
    if not (record.checksum and is_intact(record, text)):
        check_numbers(folder.path_of(name), text)
        if record.checksum:
            raise Unusable(folder.path_of(name), CHANGED)
    return record


def _with_what_followed(record: PodRecord, folder: Folder, skipped: list[Skipped]) -> PodRecord:
    later = ProbesRecord(notes=[_NO_PROBES] if record.probes_follow else [])
    if PROBES_FILE in folder.sizes:
        try:
            later = _read_sealed(folder, PROBES_FILE, _PROBES)
        except Unusable as problem:
            skipped.append(problem.skipped)
            return record
    lists = ("probes", "save_seconds", "notes")
    longer = {name: getattr(record, name) + getattr(later, name) for name in lists}
    return record.model_copy(update=longer | {"share": later.share or record.share})


def _result(files: PodFiles, record: PodRecord, workload: Workload | None) -> Result:
    """Without a workload, the metrics are those that the pod stored, as 0.1.0 and 0.2.0 did."""
    if not record.phases or any(phase.end < phase.start for phase in record.phases):
        raise Unusable(f"{files.path}/{POD_FILE}", "no timed phase, or one that runs backwards")
    if any(min(each.bytes, each.samples, each.compute_seconds or 0) < 0 for each in record.phases):
        raise Unusable(f"{files.path}/{POD_FILE}", "a phase has a negative amount")
    spans = [_span(phase) for phase in record.phases]
    detail = record.timeline and Detail.of(record.timeline, spans)
    metrics = (
        pod_metrics(workload, record.phases, record.save_seconds) if workload else record.metrics
    )
    return Result(
        path=files.path,
        name=f"pod {files.index}",
        metrics={name: x for name, x in metrics.items() if x is not None},
        spans=spans,
        node=record.host.node,
        memory_bytes=record.host.memory_bytes,
        dataset_bytes=record.share.bytes if record.share else None,
        prefetch_steps=record.prefetch_steps,
        host=record.host,
        share=record.share,
        access=record.access,
        readers_time=record.readers_time,
        loader_seconds=first.loader_seconds if (first := record.phases[0].observed) else None,
        detail=(lambda: detail) if detail else None,
        probes=record.probes,
    )


def _span(phase: Phase) -> Span:
    return Span(
        phase=phase.name,
        epoch=phase.epoch,
        start=phase.start.timestamp(),
        end=phase.end.timestamp(),
        bytes=phase.bytes,
        samples=phase.samples,
        operations=phase.latency.count if phase.latency and phase.steps is None else None,
        steps=phase.steps,
        compute_seconds=phase.compute_seconds,
        usage=phase.usage,
        evicted=phase.evicted,
        ahead_bytes=phase.ahead_bytes or 0,
    )
