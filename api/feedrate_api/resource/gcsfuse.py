"""A bucket mounted by GKE's Cloud Storage FUSE driver."""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from feedrate_api.errors import FieldError, suggest
from feedrate_api.model import Spec
from feedrate_api.resource.gcsfuse_options import MountOption, conflict, doubts
from feedrate_api.resource.pod import PodSettings
from feedrate_api.values import GIB, MIB, BucketName, Name, Quantity, Size, parse_quantity

DRIVER = "gcsfuse.csi.storage.gke.io"
SIDECAR = "gke-gcsfuse-sidecar"
SIDECAR_ANNOTATION = "gke-gcsfuse/volumes"

_CACHE_VOLUME = "gke-gcsfuse-cache"  # the sidecar takes a volume of this name in place of its own
_RESOURCES = ("cpu", "memory", "ephemeral-storage")
# Only this pod sees the mount. These modes suit any user and group.
_OPEN_TO_THE_POD = ("file-mode=666", "dir-mode=777")


class FileCache(Spec):
    """A cache of whole files beside each pod. It starts empty, and goes with the pod."""

    capacity: Size
    """The most that it holds. It helps later epochs only if the pod's files all fit."""
    medium: Literal["Memory"] | None = None
    """Memory, for a tmpfs. By default it is on the node's disk, which is local SSD if the node
    has any."""
    storage_class_name: Name | None = None
    """Keep it on a new volume of this class, one for each pod."""
    for_range_read: bool = True
    """Also cache a file whose first read is not at its start, as that of an npz may not be."""

    @model_validator(mode="after")
    def _refuse_two_places(self) -> Self:
        if self.medium and self.storage_class_name:
            raise ValueError("set at most one of medium, storageClassName")
        return self

    @classmethod
    def rules(cls) -> dict[str, str]:
        both = "has(self.medium) && has(self.storageClassName)"
        return {f"!({both})": "set at most one of medium, storageClassName"}

    @property
    def resource(self) -> str | None:
        """Which of the node's resources it uses up."""
        if self.storage_class_name:
            return None
        return "memory" if self.medium else "ephemeral-storage"

    def volume_source(self) -> dict[str, Any]:
        if not self.storage_class_name:
            return {"emptyDir": {"medium": self.medium} if self.medium else {}}
        room = self.capacity + self.capacity // 10 + GIB  # for the file system's own use
        claim = {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": self.storage_class_name,
            "resources": {"requests": {"storage": _mebibytes(room)}},
        }
        return {"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}


class MetadataCache(Spec):
    """gcsfuse's cache of files' attributes. What is not set here is left to gcsfuse."""

    ttl_seconds: int | None = Field(None, ge=-1, le=10**9)
    """How long an entry is believed: -1 for ever, 0 not at all. gcsfuse's default is 60, but -1 on
    the largest GPU and TPU machines."""
    capacity: Size | None = None
    """Memory for the entries. Allow 2Ki for each file."""


class Sidecar(Spec):
    """The cpu, memory and ephemeral-storage of the container that runs gcsfuse."""

    requests: dict[str, Quantity] = {}
    """What the scheduler sets aside. By default 1 CPU, and memory and disk to suit the caches."""
    limits: dict[str, Quantity] = {}
    """What it may not exceed. By default nothing: a CPU limit would be measured as slow storage."""

    @model_validator(mode="after")
    def _refuse_what_the_driver_would_not_take(self) -> Self:
        for field, quantities in self:
            for name in quantities.keys() - _RESOURCES:
                problem = f"unknown resource; {suggest(name, _RESOURCES)}"
                raise FieldError(f"{field}.{name}", problem)
        for name, request in self.requests.items():
            if self.is_limited_below(name, request):
                raise FieldError(f"requests.{name}", f"exceeds its limit, {self.limits[name]}")
        return self

    def is_limited_below(self, resource: str, quantity: object) -> bool:
        # To the driver, 0 is no limit.
        return 0 < parse_quantity(self.limits.get(resource, 0)) < parse_quantity(quantity)


class GcsFuse(Spec):
    """A Cloud Storage bucket, mounted by GKE's Cloud Storage FUSE driver."""

    bucket: BucketName
    """The bucket's name."""
    mount_options: list[MountOption] = Field([], max_length=64)
    """Options for gcsfuse, one to an item: implicit-dirs, client-protocol=grpc,
    read:enable-buffered-read:true. One that would have no effect is refused."""
    file_cache: FileCache | None = None
    metadata_cache: MetadataCache = MetadataCache()
    sidecar: Sidecar = Sidecar()

    @model_validator(mode="after")
    def _refuse_what_would_not_work_together(self) -> Self:
        cache = self.file_cache
        if problem := conflict(self.mount_options, file_cache=cache is not None):
            raise FieldError("mountOptions", problem)
        if cache and self.sidecar.is_limited_below(cache.resource or "", cache.capacity):
            raise FieldError(f"sidecar.limits.{cache.resource}", "is less than fileCache.capacity")
        return self

    @property
    def cpu_limit(self) -> float | None:
        return float(parse_quantity(self.sidecar.limits.get("cpu", "0"))) or None

    def notes(self) -> list[str]:
        return doubts(self.mount_options, file_cache=self.file_cache is not None)

    def check_annotations(self, pod: PodSettings) -> None:
        for name in sorted(self.pod_annotations().keys() & (pod.annotations or {})):
            problem = "Feedrate sets this itself; size the sidecar in storage.gcsFuse.sidecar"
            raise FieldError(f"pod.annotations.{name}", problem)

    def volume_attributes(self, user: int | None = None) -> dict[str, str]:
        # On a read-only mount, the kernel tells only a file's owner which of its pages are cached.
        owner = [] if user is None else [f"uid={user}"]
        options = ",".join([*self.mount_options, *_OPEN_TO_THE_POD, *owner])
        return {"bucketName": self.bucket, "mountOptions": options} | self.cache_attributes()

    def cache_attributes(self) -> dict[str, str]:
        attributes = {}
        if self.file_cache:
            attributes["fileCacheCapacity"] = _mebibytes(self.file_cache.capacity)
            attributes["fileCacheForRangeRead"] = str(self.file_cache.for_range_read).lower()
        metadata = self.metadata_cache
        if metadata.ttl_seconds is not None:
            attributes["metadataCacheTTLSeconds"] = str(metadata.ttl_seconds)
        if metadata.capacity:
            attributes["metadataStatCacheCapacity"] = _mebibytes(metadata.capacity)
        return attributes

    def pod_annotations(self) -> dict[str, str]:
        annotations = {SIDECAR_ANNOTATION: "true"}
        for name, request in self.sidecar_requests().items():
            annotations[f"gke-gcsfuse/{name}-request"] = request
            # Always written: the driver makes a request that has no limit its own limit.
            annotations[f"gke-gcsfuse/{name}-limit"] = self.sidecar.limits.get(name, "0")
        return annotations

    def extra_volumes(self) -> list[dict[str, Any]]:
        """Volumes for the pod that only the sidecar mounts."""
        cache = self.file_cache
        return [{"name": _CACHE_VOLUME, **cache.volume_source()}] if cache else []

    def sidecar_requests(self) -> dict[str, str]:
        metadata, cache = self.metadata_cache, self.file_cache
        sizes = {
            "memory": GIB + (metadata.capacity or 0),
            "ephemeral-storage": 5 * GIB,  # the driver's own allowance for staging writes
        }
        if cache and cache.resource:
            sizes[cache.resource] += cache.capacity
        wanted = {"cpu": "1"} | {name: _mebibytes(size) for name, size in sizes.items()}
        within_limits = {
            name: self.sidecar.limits[name] if self.sidecar.is_limited_below(name, each) else each
            for name, each in wanted.items()
        }
        return within_limits | self.sidecar.requests


def _mebibytes(count: int) -> str:
    """The driver rounds a size down to whole megabytes, and takes 0 to mean no cache."""
    return f"{math.ceil(count / MIB)}Mi"
