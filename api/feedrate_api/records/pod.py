"""pod.json and probes.json: what one pod saw in its timed phases, and afterwards."""

from datetime import datetime
from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from feedrate_api.model import Record
from feedrate_api.reasons import Explanation
from feedrate_api.records.histogram import Histogram
from feedrate_api.records.points import Parameters, StoredPoint
from feedrate_api.records.timeline import Timeline
from feedrate_api.records.watching import Access, ReadersTime

POD_FILE = "pod.json"
PROBES_FILE = "probes.json"


class NfsUsage(Record):
    """What the node's NFS client counted for the mount, and so for every pod that shares it."""

    read_bytes: int = 0
    """From the server."""
    read_requests: int = 0
    read_round_trip_seconds: float = 0
    other_requests: int = 0
    other_round_trip_seconds: float = 0
    retransmissions: int = 0


class DaemonUsage(Record):
    """Of the process that serves a FUSE mount."""

    cpu_seconds: float = 0
    cpu_wait_seconds: float = 0


class Usage(Record):
    """What the kernel counted during a phase. None where it could not be known."""

    disk_bytes: int | None = None
    network_bytes: int | None = None
    arrived_bytes: int | None = None
    """Bytes that came from the storage, not from the page cache."""
    read_bytes: int | None = None
    """All that the pod's processes read, from anywhere. Only where bytes are credited unseen."""
    cached_bytes: int | None = None
    """How much of the files the page cache held as the phase began, from a sample of them."""
    cpu_seconds: float | None = None
    cpu_wait_seconds: float | None = None
    """Summed over threads: the time that they were ready to run, but had no core."""
    throttled_seconds: float | None = None
    nfs: NfsUsage | None = None
    gcsfuse: DaemonUsage | None = None


class Observed(Record):
    """What only some engines see of a phase. Each is the mean over the pod's processes."""

    loader_seconds: float | None = None
    """That making the loader took, before the clock started."""
    first_batch_seconds: float | None = None
    first_step_seconds: float | None = None
    first_step_compute_seconds: float | None = None
    """These four are in the phase with which an epoch begins."""
    saving_seconds: float | None = None
    saving_compute_seconds: float | None = None
    """Of the later steps whose wait for a batch began while a checkpoint was being saved."""
    quiet_seconds: float | None = None
    quiet_compute_seconds: float | None = None
    """Of the other later steps."""
    blocked_seconds: float | None = None
    """Of a save in the background: the copy in memory, for which training waits."""
    asked_bytes: float | None = None
    """Of a restore or a load: what a rank read, which may be more than it kept."""
    decoded_bytes: float | None = None
    own_au_percent: float | None = None
    own_samples_per_second: float | None = None
    """What an engine that keeps its own account, as DLIO does, gave for one accelerator."""

    @model_serializer(mode="wrap")
    def _without_the_unseen(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialise(self).items() if value is not None}


class Phase(Record):
    """One timed stretch of work, such as an epoch of training. Times are by pod 0's clock."""

    name: str
    epoch: int = 1
    start: datetime
    end: datetime
    bytes: int
    """At the files' real sizes; for dataLoader, what the storage had to give for its samples."""
    ahead_bytes: int | None = None
    """Read besides, for later steps: a shuffle buffer, a footer. Below 0 as that is used up."""
    samples: int
    """Samples, rows or operations."""
    steps: int | None = None
    """Taken by each accelerator."""
    compute_seconds: float | None = None
    """Simulated by each accelerator."""
    evicted: bool | None = None
    """Whether the files were evicted from the page cache beforehand."""
    usage: Usage = Usage()
    latency: Histogram | None = None
    """Of each operation or, where there are steps, of the wait for each batch."""
    observed: Observed | None = None

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


class Probe(Phase):
    """The storage or the loader, measured alone after the timed epochs. It enters no total.

    docs/diagnosis.md says what each measures. `samples` counts its reads.
    """

    readers: int
    """In this pod."""
    processes: int = 1
    run_bytes: int | None = None
    """Of each read, where they were scattered as the job's are."""
    repeated_bytes: int | None = None
    """About how many of its bytes the run had read or written before. Release 0.2.0 did not say."""
    files_begun: int | None = None
    silences: list[float] | None = None
    """The seconds of each spell, from a fifth of a second up, in which no reader got anything."""
    writers: int | None = None
    written_bytes: int | None = None
    written_files: int | None = None
    samples_per_second: float | None = None
    """The loader's, once it had started."""


class Host(Record):
    """Where a pod ran."""

    node: str
    kernel: str
    cpus: float
    """The CPUs that the pod could use: its limit, or else the node's."""
    memory_bytes: int
    """The node's."""
    memory_limit_bytes: int | None = None
    folder: str | None = None
    """The storage under test, as the pod reached it: a path, or a bucket's URL."""
    mount_point: str | None = None
    filesystem: str | None = None
    fuse_client: str | None = None
    """One that the mount names only as its source: mountpoint-s3 or blobfuse2."""
    mount_options: str | None = None
    read_ahead_bytes: int | None = None
    gcsfuse_cpus: float | None = None
    """The limit of its sidecar, where the run set one."""


class Share(Record):
    """The files that a pod read in an epoch."""

    files: int
    bytes: int
    """Their real size."""
    expected_bytes: int | None = None
    """Their size according to the spec."""
    fraction_read: float | None = None
    """Of their bytes, where much of each file is no sample and is left unread."""
    dataset_bytes: int | None = None
    """Of the whole dataset that they are part of."""


class PodRecord(Record):
    """pod.json: written after the files that it vouches for, so a pod without one has no result."""

    format: Literal[1] = 1
    trial: int
    attempt: int
    point: int
    parameters: Parameters = {}
    added_point: StoredPoint | None = None
    """The point, if it is not in points.json: so a run that never ended can be read too."""
    warm_up: bool = False
    index: int
    pods: int
    failure: Explanation | None = None
    stands: bool = False
    """It was stored once every pod had timed its last phase, and holds however the step ended."""
    probes_follow: bool = False
    """Whether the pod meant to go on to its probes, and to store a probes.json."""
    phases: list[Phase] = []
    timeline: Timeline | None = None
    access: Access | None = None
    readers_time: ReadersTime | None = None
    save_seconds: list[float] = []
    """What each checkpoint that was saved during training took, for the slowest accelerator."""
    probes: list[Probe] = []
    metrics: dict[str, float | None] = {}
    """Only releases 0.1.0 and 0.2.0 filled these two in."""
    prefetch_steps: int | None = None
    """How many steps the loader can read ahead."""
    share: Share | None = None
    host: Host
    peak_memory_bytes: int | None = None
    clock_offset_seconds: float | None = None
    """What was added to this pod's clock to get pod 0's."""
    notes: list[str] = []
    versions: dict[str, str] = {}
    checksums: dict[str, str] = {}
    """The SHA-256 of each other file in the pod's folder, by its path there."""
    checksum: str | None = None
    """The SHA-256 of the rest of this file. Release 0.1.0 stored none."""


class ProbesRecord(Record):
    """probes.json: what came after the timed phases. The trial counts without it."""

    format: Literal[1] = 1
    probes: list[Probe] = []
    save_seconds: list[float] = []
    """Of a checkpoint that was still being saved when the last epoch ended."""
    share: Share | None = None
    """Of a user's loader whose files were listed only now."""
    notes: list[str] = []
    """What went wrong."""
    checksum: str | None = None
