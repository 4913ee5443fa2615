"""What a workload tells the rest of Feedrate about itself."""

import hashlib
import json
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import JsonValue

from feedrate_api.errors import FieldError
from feedrate_api.model import Spec

Cache = Literal["Cold", "Warm"]
Shares = Literal["Disjoint", "Same", "Reshuffled"]
Topology = Literal["Independent", "Mpi"]


@dataclass(frozen=True)
class PointView:
    """What a workload may know of the point that it runs in."""

    workload: str
    pods: int
    cache: Cache
    shares: Shares
    topology: Topology
    storage: str | None
    """Its kind, as a manifest spells it."""
    bucket_url: str | None
    library: str | None
    """Both of an objectStore."""


@dataclass(frozen=True)
class Metric:
    """A figure that each pod has."""

    name: str
    label: str
    unit: str
    better: Literal["higher", "lower"] = "higher"


@dataclass(frozen=True)
class Dataset:
    """Data that is generated before the trials, one share to a pod."""

    shape: dict[str, JsonValue]
    """All that decides what a file holds. Not the number of files: a larger share serves too."""
    files: int
    """In one share."""
    bytes: int
    """In one share, roughly."""

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.shape, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Needs:
    """What one pod should request."""

    cpus: float
    memory_bytes: int
    gpus: int = 0


@dataclass(frozen=True)
class Traffic:
    """What one pod asks of the storage in one trial."""

    bytes: int = 0
    least_seconds: float = 0
    """The time that it would take on infinitely fast storage."""
    bytes_per_second: float | None = None
    """The rate that never keeps it waiting; None for a workload that goes as fast as it can."""


@dataclass(frozen=True)
class Readers:
    """Those that read files for one accelerator or, where there is none, for a pod."""

    field: str
    """The setting that says how many there are, as a manifest spells it."""
    count: int
    """With 0, whoever wants a batch reads it, and waits."""
    streams_each: int = 1
    """The reads that one has under way."""
    start_with_each_epoch: bool = False
    """If so, a slow first step is no pause."""
    take_whole_files: bool = False
    """If so, those beyond the number of files have nothing to do."""
    direct: bool = False
    """Whether they read past the page cache, as the probes then do."""


@dataclass(frozen=True)
class Servers:
    """Servers that are started before a trial's pods, from the same image, and removed after."""

    count: int
    needs: Needs
    port: int
    """A server is ready once it accepts connections here."""


class Workload(Spec):
    """The base of every workload's model. Its engine is a folder of the same name in the runner."""

    metrics: ClassVar[tuple[Metric, ...]]
    main_phase: ClassVar[str]
    """The phase whose throughput is the headline."""
    main_rate: ClassVar[Literal["mibPerSecond", "samplesPerSecond", "operationsPerSecond"]] = (
        "mibPerSecond"
    )
    """The measure of it by which points are ranked and compared."""
    reading_phase: ClassVar[str | None] = None
    """The one in which it is watched, if that is not the main one."""
    timed_phases: ClassVar[tuple[str, ...]] = ()
    """Phases, each named by a verb, whose seconds the answer gives."""
    pods_read_the_same: ClassVar[bool] = False
    """If so, shares is Same wherever they have one storage."""

    @property
    @abstractmethod
    def engine(self) -> str:
        """The name of the environment, and so of the image, that the workload runs in."""

    @property
    def bucket_engine(self) -> str:
        """The engine on an object store, whose client libraries the usual one may lack."""
        return self.engine

    @abstractmethod
    def needs(self) -> Needs: ...

    def bucket_needs(self) -> Needs:
        """On an object store, whose client libraries hold what they read."""
        return self.needs()

    def bucket_readers(self) -> Readers | None:
        return self.readers()

    def demand(self) -> Traffic:
        return Traffic()

    def generated_dataset(self) -> Dataset | None:
        return None

    def servers(self) -> Servers | None:
        return None

    def secrets(self) -> list[str]:
        """Secrets that its pods need, each mounted at Site.secrets/NAME."""
        return []

    @property
    def uses_storage(self) -> bool:
        return True

    @property
    def loaders_per_pod(self) -> int:
        return self.accelerators_per_pod or 1

    @property
    def runs_users_code(self) -> bool:
        """If so, its engine is the user's own Python, and an installation must allow it."""
        return False

    @property
    def writes_in_trials(self) -> bool:
        """Whether a trial writes to the storage. If not, it is mounted read-only."""
        return False

    @property
    def accelerators_per_pod(self) -> int | None:
        return None

    @property
    def clients_per_pod(self) -> int | None:
        """For a workload whose latencies are plotted against the number of its clients."""
        return None

    @property
    def au_target(self) -> float | None:
        """The utilisation, in percent, at which the accelerators count as fed."""
        return None

    @property
    def seconds_between_saves(self) -> float | None:
        """Where it saves checkpoints every so many steps: the compute from one to the next."""
        return None

    @property
    def save_bytes(self) -> int | None:
        """What each accelerator then saves."""
        return None

    @property
    def saves_in_background(self) -> bool:
        return False

    @property
    def most_steps(self) -> int | None:
        """After which an epoch ends, whatever data is left."""
        return None

    def ranks_in(self, phase: str) -> int:
        """The processes of a pod that take part in one of its timed phases."""
        raise NotImplementedError

    def readers(self) -> Readers | None:
        """A workload that has some is probed, and gets a diagnosis."""
        return None

    def scaled_to(self, accelerators: int) -> dict[str, JsonValue]:
        """The fields that give a pod this many accelerators, each with as much to read as now."""
        raise NotImplementedError

    def reading_ahead(self, batches: int, readers: int) -> dict[str, JsonValue]:
        """The fields with which these readers hold so many batches between them, if it has any."""
        return {}

    def saving(self, interval: float, background: bool) -> dict[str, JsonValue]:
        """The fields that save at this multiple of its interval, if it can save so."""
        return {}

    def starting_sooner(self) -> dict[str, JsonValue]:
        """The fields, if any, that bring an epoch's first batch forward."""
        return {}

    def check(self, point: PointView) -> None:
        """Raises FieldError, with a path from the spec, if the point cannot be measured.

        Checks across fields belong here, not in validators: a sweep may yet replace the values.
        """
        if point.topology != "Independent":
            raise FieldError("topology", f"{point.workload} runs only as Independent")

    def notes(self) -> list[str]:
        """What will differ from what the user asked for."""
        return []
