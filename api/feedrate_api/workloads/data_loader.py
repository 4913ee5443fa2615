"""The dataLoader workload: a real loader, Feedrate's or the user's, and the job that it feeds."""

import math
from typing import Annotated, Literal

from pydantic import Field, JsonValue
from pydantic.alias_generators import to_camel

from feedrate_api.errors import FieldError
from feedrate_api.model import Spec
from feedrate_api.values import GIB, MIB, Name, Opaque, Size, matching
from feedrate_api.workloads.base import Dataset, Metric, Needs, PointView, Readers, Traffic
from feedrate_api.workloads.files import FileReader
from feedrate_api.workloads.targets import target_notes
from feedrate_api.workloads.writers import (
    MOST_THREADS,
    Writer,
    check_dcp,
    memory_note,
    tensor_memory,
)

Sample = Literal["file", "line", "image", "parquet", "webDataset", "tokens", "arrow"]
Split = Literal["train", "validation", "test"]

SUFFIXES: dict[Sample, tuple[str, ...]] = {
    "image": (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".ppm", ".pgm"),
    "parquet": (".parquet", ".parq", ".pq"),
    "webDataset": (".tar", ".tar.gz", ".tgz"),
    "tokens": (".bin", ".ds", ".npy"),
    "arrow": (".arrow", ".arrows", ".feather", ".ipc"),
}
"""The files that each format reads. The others read every file."""
GENERATED_COLUMNS = 10

_MAPPABLE = ("tokens", "arrow")
_FACTORY_ARGUMENTS = ("path", "rank", "world_size", "batch_size", "workers")
_DOTTED = r"[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*"
# About that of ImageNet's JPEGs.
_DEFAULT_IMAGE_BYTES = 110 * 1024
_DEFAULT_RECORD_BYTES = 1024
# 4,096 tokens of two bytes.
_DEFAULT_SEQUENCE_BYTES = 8192
_DEFAULT_LARGE_FILES, _DEFAULT_LARGE_FILE_BYTES = 8, 128 * MIB
# What s3fs reads ahead in an open file.
_READ_AHEAD_BYTES = 50 * MIB
_ROW_GROUP_BYTES = 256 * MIB

_Suffix = Annotated[
    str, matching(r"(\.[A-Za-z0-9]+){0,2}", 'a suffix such as .jsonl.gz, or ""', 40)
]


class Saving(Spec):
    """Checkpoints that the accelerators save to the storage while they train."""

    size: Size
    """The bytes that each accelerator saves, such as 12Gi."""
    every_steps: int = Field(ge=1)
    """Steps between two checkpoints, counted across epochs."""
    background: bool = False
    """Whether training goes on meanwhile. It still waits for one save before it starts the
    next."""
    writer: Writer = "raw"
    """raw streams noise. torchDcp is PyTorch's own torch.distributed.checkpoint, with real tensors
    in memory."""
    threads: int = Field(1, ge=1, le=MOST_THREADS)
    """Of each accelerator. Each writes a file of its own."""


class DataLoader(FileReader):
    """A torch DataLoader, or your own loader. It feeds simulated accelerators or, without
    computeSeconds, is drained as fast as it will go."""

    sample: Sample = "file"
    """What one sample is: a whole file, a line of one, an image that is decoded, a row of a
    Parquet or Arrow file, a sample of a WebDataset shard, or a sequence of tokens."""
    suffixes: list[_Suffix] | None = Field(None, min_length=1, max_length=100)
    """Read the existing files with these suffixes, such as .jsonl.gz, in place of the format's
    own. "" stands for files with none."""
    split: Split | None = None
    """Read only this split of the existing files, as the names of files and folders tell it.
    train is all that is named as no other."""
    mapped: bool | None = None
    """Whether files of tokens or Arrow are mapped into memory, or read. By default they are
    mapped, where they are on a mount."""
    columns: list[str] | None = Field(None, min_length=1, max_length=1000)
    """The Parquet or Arrow columns to read; all by default. Generated files have c0 to c9."""
    crop_pixels: int | None = Field(None, ge=1, le=8192)
    """The side of the square to which each image is cropped and resized; 224 by default."""
    factory: Annotated[str, matching(f"{_DOTTED}:{_DOTTED}", "MODULE:FUNCTION", 300)] | None = None
    """In place of sample: a function of yours that makes the loader, such as
    team.data:make_loader. It runs in pod.image, if the chart's allowFactories is on."""
    factory_options: Opaque | None = None
    """Further keyword arguments for the factory. They are stored with the results, so put
    credentials in factorySecret."""
    factory_secret: Name | None = None
    """A Secret whose keys reach the factory as environment variables, such as HF_TOKEN."""
    file_size: Size | None = None
    """Bytes in a generated file; by default 1Mi, 110Ki for an image, or 128Mi for tokens and
    Arrow, of which there are then 8 files."""
    line_size: Size | None = None
    """Bytes in a line of a generated file, with its newline; 1Ki by default."""
    sample_size: Size | None = None
    """Bytes in a sequence of tokens (8Ki by default), or in a generated row (1Ki) or WebDataset
    image (110Ki)."""
    accelerators: int | None = Field(None, ge=1, le=512)
    """Simulated accelerators in each pod, each with a loader of its own; 1 by default."""
    compute_seconds: float | None = Field(None, gt=0, le=3600)
    """How long an accelerator works on a batch: your job's step time when it never waits."""
    au_target_percent: float | None = Field(None, gt=0, le=100)
    """The utilisation at which the accelerators count as fed; 90 by default."""
    checkpoint: Saving | None = None
    workers: int = Field(4, ge=0, le=128)
    """Each loader's processes; with 0, it reads in the accelerator's own."""
    batch_size: int = Field(32, ge=1, le=1_000_000)
    """Samples in one accelerator's batch."""
    prefetch: int = Field(2, ge=1, le=1024)
    """Batches that each worker reads ahead."""
    start_method: Literal["fork", "spawn", "forkserver"] = "fork"
    """How the workers are started."""
    persistent_workers: bool = False
    """Whether the workers stay from one epoch to the next."""
    max_batches: int | None = Field(None, ge=1)
    """End an epoch once each accelerator has taken this many batches."""

    shaping_fields = ("fileSize", "lineSize")
    metrics = (
        Metric("samplesPerSecond", "Samples", "samples/s"),
        Metric("mibPerSecond", "Throughput", "MiB/s"),
        Metric("firstBatchSeconds", "First batch", "s", "lower"),
        Metric("batchWaitP50Seconds", "Median batch wait", "s", "lower"),
        Metric("batchWaitP99Seconds", "99th percentile batch wait", "s", "lower"),
        Metric("elapsedSeconds", "Elapsed", "s", "lower"),
        Metric("auPercent", "Utilisation", "%"),
        Metric("saveSeconds", "Save", "s", "lower"),
        Metric("blockedSeconds", "Training waits for a copy", "s", "lower"),
        Metric("checkpointWriteMibPerSecond", "Checkpoint write", "MiB/s"),
        Metric("checkpointLostPercent", "Time lost to checkpoints", "%", "lower"),
        Metric("readSlowdownPercent", "Reads slowed by saving", "%", "lower"),
        Metric("lateCheckpointPercent", "Checkpoints late", "%", "lower"),
    )

    @property
    def engine(self) -> str:
        return "factory" if self.factory else "data-loader"

    @property
    def runs_users_code(self) -> bool:
        return self.factory is not None

    @property
    def writes_in_trials(self) -> bool:
        return self.checkpoint is not None

    @property
    def ranks(self) -> int:
        """The loaders in each pod."""
        return self.accelerators or 1

    @property
    def loaders_per_pod(self) -> int:
        return self.ranks

    @property
    def accelerators_per_pod(self) -> int | None:
        return self.ranks if self.compute_seconds else None

    @property
    def au_target(self) -> float | None:
        return (self.au_target_percent or 90) if self.compute_seconds else None

    def secrets(self) -> list[str]:
        return super().secrets() + ([self.factory_secret] if self.factory_secret else [])

    @property
    def seconds_between_saves(self) -> float | None:
        if self.checkpoint and self.compute_seconds:
            return self.checkpoint.every_steps * self.compute_seconds
        return None

    @property
    def save_bytes(self) -> int | None:
        return self.checkpoint.size if self.checkpoint else None

    @property
    def saves_in_background(self) -> bool:
        return bool(self.checkpoint and self.checkpoint.background)

    @property
    def most_steps(self) -> int | None:
        return self.max_batches

    def readers(self) -> Readers:
        whole = not (self.factory or self.sample == "parquet" or self.reads_at_random(not self.url))
        return Readers("workers", self.workers, start_with_each_epoch=True, take_whole_files=whole)

    def scaled_to(self, accelerators: int) -> dict[str, JsonValue]:
        fields: dict[str, JsonValue] = {"accelerators": accelerators}
        if self.generates or self.files:
            fields["files"] = math.ceil(self.generated_files / self.ranks) * accelerators
        return fields

    def reading_ahead(self, batches: int, readers: int) -> dict[str, JsonValue]:
        return {"prefetch": math.ceil(batches / readers)} if readers and not self.factory else {}

    def saving(self, interval: float, background: bool) -> dict[str, JsonValue]:
        assert self.checkpoint
        fields: dict[str, JsonValue] = {"checkpoint.background": True} if background else {}
        if interval > 1:
            fields["checkpoint.everySteps"] = math.ceil(interval * self.checkpoint.every_steps)
        return fields

    def starting_sooner(self) -> dict[str, JsonValue]:
        if self.factory or not self.workers:
            return {}
        if self.epochs > 1 and not self.persistent_workers:
            return {"persistentWorkers": True}
        return {} if self.start_method == "fork" else {"startMethod": "fork"}

    @property
    def generated_files(self) -> int:
        if self.sample in _MAPPABLE and not self.file_size:
            return self.files or _DEFAULT_LARGE_FILES
        return super().generated_files

    @property
    def file_bytes(self) -> int:
        if self.sample in _MAPPABLE:
            return self.file_size or _DEFAULT_LARGE_FILE_BYTES
        return self.file_size or (_DEFAULT_IMAGE_BYTES if self.sample == "image" else MIB)

    @property
    def line_bytes(self) -> int:
        return self.line_size or min(_DEFAULT_RECORD_BYTES, self.file_bytes)

    @property
    def sample_bytes(self) -> int:
        """As it is stored in a generated file."""
        if self.sample in ("file", "image"):
            return self.file_bytes
        if self.sample == "line":
            return self.line_bytes
        usual = {"webDataset": _DEFAULT_IMAGE_BYTES, "tokens": _DEFAULT_SEQUENCE_BYTES}
        return self.sample_size or min(
            usual.get(self.sample, _DEFAULT_RECORD_BYTES), self.file_bytes
        )

    def maps(self, on_a_mount: bool) -> bool:
        return self.sample in _MAPPABLE and on_a_mount and self.mapped is not False

    def reads_at_random(self, on_a_mount: bool) -> bool:
        """If so, samples are dealt among the readers, and not files."""
        return self.sample == "tokens" or self.maps(on_a_mount)

    @property
    def crop(self) -> int:
        return self.crop_pixels or 224

    @property
    def _decodes_images(self) -> bool:
        """A factory is taken to."""
        return self.sample in ("image", "webDataset") or self.runs_users_code

    def needs(self) -> Needs:
        # A forked worker shares torch with its parent; any other imports its own.
        process = (80 if self.start_method == "fork" else 300) * MIB
        sample = 3 * self.crop**2 if self._decodes_images else self.sample_bytes
        # A batch is held twice while it is put together.
        batches = (self.prefetch + 2) * min(self.batch_size * sample, self._share_bytes or GIB)
        held = min(self.file_bytes, _READ_AHEAD_BYTES)
        if self.sample == "parquet":
            held = (
                min(2 * self.file_bytes, _ROW_GROUP_BYTES) if self.generates else _ROW_GROUP_BYTES
            )
        memory = GIB // 2 + max(self.workers, 1) * (process + batches + held)
        if saving := self._real_saving:
            memory += tensor_memory(saving.size, 1 + saving.background)
        cpus = 0.5 + (0.5 if self._decodes_images else 0.25) * self.workers
        return Needs(self.ranks * cpus, self.ranks * memory)

    @property
    def _real_saving(self) -> Saving | None:
        return self.checkpoint if self.checkpoint and self.checkpoint.writer == "torchDcp" else None

    @property
    def _share_bytes(self) -> int:
        return self.generated_files * self.file_bytes if self.generates else 0

    def demand(self) -> Traffic:
        """Of existing samples, a manifest gives the size of tokens only."""
        samples, steps = self.ranks * self.batch_size, float(self.max_batches or 0)
        step_bytes: float = samples * self.sample_bytes if self.sample == "tokens" else 0
        if self.generates:
            whole = self._share_bytes / (samples * self.sample_bytes)
            steps = min(whole, steps or whole)
            share = len(self.columns) / GENERATED_COLUMNS if self.columns else 1
            step_bytes = samples * self.sample_bytes * share
        steps *= self.epochs
        moved = round(steps * step_bytes)
        if not self.compute_seconds:
            return Traffic(moved)
        if self.checkpoint:
            moved += int(steps // self.checkpoint.every_steps) * self.ranks * self.checkpoint.size
        rate = step_bytes / self.compute_seconds or None
        return Traffic(moved, steps * self.compute_seconds, rate)

    def generated_dataset(self) -> Dataset | None:
        if not self.generates:
            return None
        shape: dict[str, JsonValue] = {"workload": "dataLoader", "fileBytes": self.file_bytes}
        if self.sample == "tokens":  # the same files serve every length of sequence
            shape["format"] = self.sample
        elif self.sample in SUFFIXES:
            shape |= {"format": self.sample, "sampleBytes": self.sample_bytes}
        else:
            shape["lineBytes"] = self.line_bytes
        return Dataset(shape, self.generated_files, self._share_bytes)

    def notes(self) -> list[str]:
        of_memory = [memory_note(self.needs().memory_bytes)] if self._real_saving else []
        return target_notes(self.au_target) + of_memory

    def check(self, point: PointView) -> None:
        self.check_files(point)
        on_a_mount = not (self.url or point.bucket_url)
        self._check_unused()
        if self.mapped and not on_a_mount:
            raise _error("mapped", "only files on a mount can be mapped")
        for field, size in (("lineSize", self.line_bytes), ("sampleSize", self.sample_bytes)):
            if self.generates and size > self.file_bytes:
                raise _error(field, f"{size} bytes do not fit in a file of {self.file_bytes}")
        if point.topology != "Independent" and not self.compute_seconds:
            problem = "without computeSeconds, dataLoader runs only as Independent"
            raise FieldError("topology", problem)
        if self.checkpoint and self.url:
            raise _error("checkpoint", "is saved to spec.storage, and a url is only read")
        if saving := self._real_saving:
            together = point.topology != "Independent"
            size = saving.size * self.ranks * (point.pods if together else 1)
            check_dcp(point, "workload.dataLoader.checkpoint.writer", size, together)
        by_file = self.sample != "parquet" and not self.reads_at_random(on_a_mount)
        if self.generates and by_file and self.generated_files < self.ranks:
            problem = f"{self.generated_files} files cannot feed {self.ranks} accelerators"
            raise _error("files", problem)
        if self.factory:
            self._check_factory(point)

    def _check_unused(self) -> None:
        """A field that would change nothing is a mistake."""
        sized = self.sample in ("parquet", "arrow", "webDataset", "tokens")
        existing = not (self.generates or self.factory)
        for field, applies, where in (
            ("columns", self.sample in ("parquet", "arrow"), "sample: parquet or arrow"),
            ("mapped", self.sample in _MAPPABLE, "sample: tokens or arrow"),
            ("suffixes", existing, "dataset or url, and no factory"),
            ("split", existing, "dataset or url, and no factory"),
            ("crop_pixels", self.sample in ("image", "webDataset"), "sample: image or webDataset"),
            ("sample_size", sized, "sample: parquet, arrow, webDataset or tokens"),
            ("line_size", self.sample not in SUFFIXES, "sample: line"),
            ("factory_options", self.factory, "a factory"),
            ("factory_secret", self.factory, "a factory"),
            ("au_target_percent", self.compute_seconds, "computeSeconds"),
            ("checkpoint", self.compute_seconds, "computeSeconds"),
        ):
            if getattr(self, field) is not None and not applies:
                raise _error(to_camel(field), f"applies only with {where}")
        if self.sample_size and not self.generates and self.sample != "tokens":
            raise _error("sampleSize", "applies only to generated files, and to tokens")

    def _check_factory(self, point: PointView) -> None:
        if self.sample != "file":
            raise _error("factory", "set either factory or sample")
        if not self.dataset or point.bucket_url:
            problem = (
                "a factory needs dataset, a folder on a mounted volume, to be given as its path"
            )
            raise _error("dataset", problem)
        for field in ("files", "prefetch", "start_method", "persistent_workers"):
            if getattr(self, field) != DataLoader.model_fields[field].default:
                problem = "is for the factory to decide; pass it one in factoryOptions"
                raise _error(to_camel(field), problem)
        if point.shares == "Reshuffled":
            raise FieldError("shares", "a factory deals the samples itself; use Disjoint or Same")
        for name in _FACTORY_ARGUMENTS:
            if name in (self.factory_options or {}):
                raise _error(f"factoryOptions.{name}", "is an argument that Feedrate passes itself")


def _error(field: str, problem: str) -> FieldError:
    return FieldError(f"workload.dataLoader.{field}", problem)
