"""The memory in which calls.c counts for all of a pod's processes, and what its counts come to."""

import mmap
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from ctypes import Structure, c_char, c_uint64, sizeof
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

ROOTS = 3
_PATH_BYTES, _SLOTS, _SLOTS_PER_LEVEL, _PARTS = 4096, 16384, 256, 2048
_SEEN_BYTES, _NAME_BYTES = 8 << 18, 256 << 20
_SLOT_COUNTS = (
    "key size read_begun read_bytes jumps closes touched "
    "looks next_look blind first_resident resident fetched"
)
_TOTALS = (
    "opens opening_ns reads read_bytes reading_ns cpu_ns runs jumps skips skipped_bytes rewinds "
    "swept_bytes fetched workers slots_used names_used"
)
_NEGLIGIBLE = 0.05
# Workers hand over each batch in a new file here, and to ask for its path is slow.
_BATCHES, _NO_DEVICE = "/dev/shm", 1 << 32


class _Slot(Structure):
    _fields_ = (
        *((name, c_uint64) for name in _SLOT_COUNTS.split()),
        ("parts_read", c_uint64 * (_PARTS // 64)),
    )


class _Head(Structure):
    _fields_ = (
        ("roots", c_char * _PATH_BYTES * ROOTS),
        ("batch_device", c_uint64),
        ("evicts", c_uint64),
        ("epoch", c_uint64),
        ("pages_were_dropped", c_uint64),
        *((name, c_uint64) for name in _TOTALS.split()),
        ("sizes", c_uint64 * 2 * 64),
        ("evicting", c_uint64 * 256),
    )


_SEEN = sizeof(_Head) + _SLOTS * sizeof(_Slot)
_NAMES = _SEEN + _SEEN_BYTES


@dataclass
class Bytes:
    """Of some of the dataset's files, in one epoch."""

    read: float = 0
    distinct: float = 0
    """Of those."""
    mapped: float = 0
    fetched: float = 0
    held: float = 0
    """What the page cache had of them as they were opened."""
    needed: float = 0
    """What a storage has to give for all this if nothing is cached."""
    unsure: float = 0
    """The part of that which may have brought read-ahead that could not be seen."""
    blind: float = 0
    """The part of that in files of which the kernel does not say what is cached."""
    unseen: float = 0
    """Fetched of files on which no read was seen."""

    def add(self, other: "Bytes", times: float) -> None:
        for name, amount in vars(other).items():
            setattr(self, name, getattr(self, name) + times * amount)

    def matter(self, part: float) -> bool:
        return part > _NEGLIGIBLE * self.needed


@dataclass
class Counts:
    """One epoch so far."""

    totals: Counter[str] = field(default_factory=Counter)
    reads_by_size: Counter[int] = field(default_factory=Counter)
    bytes_by_size: Counter[int] = field(default_factory=Counter)
    """These two go by powers of two."""
    bytes: Bytes = field(default_factory=Bytes)


class Ledger:
    def __init__(self, roots: Sequence[str], evicts: bool = False) -> None:
        """Files below any of the roots are the dataset's. Each may be evicted as it is opened."""
        self._file = os.memfd_create("ledger")
        os.ftruncate(self._file, _NAMES + _NAME_BYTES)  # which takes memory only as it is used
        self._memory = mmap.mmap(self._file, 0)
        self._head = _Head.from_buffer(self._memory)
        self._slots = (_Slot * _SLOTS).from_buffer(self._memory, sizeof(_Head))
        self._head.epoch, self._head.evicts = 1, evicts
        apart = os.path.ismount(_BATCHES) and not any(r.startswith(_BATCHES) for r in roots)
        self._head.batch_device = os.minor(Path(_BATCHES).stat().st_dev) if apart else _NO_DEVICE
        for place, root in zip(self._head.roots, roots, strict=False):
            place.value = os.fsencode(root.rstrip("/") + "/")[: _PATH_BYTES - 1]

    @property
    def path(self) -> str:
        return f"/proc/{os.getpid()}/fd/{self._file}"

    def total(self, name: str) -> int:
        count: int = getattr(self._head, name)
        return count

    def begin_epoch(self) -> None:
        start = _Head.opens.offset
        self._memory[start : sizeof(_Head)] = bytes(sizeof(_Head) - start)
        for number in self._used():
            self._slots[number] = _Slot()
        self._memory.madvise(mmap.MADV_REMOVE, page := _NAMES - _NAMES % mmap.PAGESIZE)
        self._memory[_SEEN:page] = bytes(page - _SEEN)
        self._head.epoch += 1

    def opened(self) -> dict[str, int] | None:
        """This epoch's files in order, with their sizes. None if there were too many to keep."""
        if (used := self.total("names_used")) > _NAME_BYTES:
            return None
        entries = (
            each.partition(b" ") for each in self._memory[_NAMES : _NAMES + used].split(b"\0")
        )
        return {os.fsdecode(path): int(size) for size, _, path in entries if path}

    def counts(self) -> Counts:
        counts = Counts(Counter({name: self.total(name) for name in _TOTALS.split()}))
        for power, (reads, size) in enumerate(self._head.sizes):
            counts.reads_by_size[power], counts.bytes_by_size[power] = reads, size
        read, others = Bytes(), Bytes()
        for slot, weight in self._sample():
            (read if slot.read_bytes else others).add(_bytes_of(slot), weight)
        # The sample gives the proportions, and the exact total their scale.
        total = counts.totals["read_bytes"]
        unsampled = Bytes(read=1, distinct=1, needed=1, unsure=1, blind=1)
        counts.bytes.add(*((read, total / read.read) if read.read else (unsampled, total)))
        counts.bytes.add(others, 1)
        return counts

    def _used(self) -> list[int]:
        keys = memoryview(self._memory)[sizeof(_Head) : _SEEN].cast("Q")[:: sizeof(_Slot) // 8]
        return list(compress(range(_SLOTS), keys.tolist()))

    def _sample(self) -> Iterator[tuple[_Slot, float]]:
        """Each file that would get a slot even now, and how many files it stands for."""
        level = self.total("slots_used") // _SLOTS_PER_LEVEL
        for slot in (self._slots[number] for number in self._used()):
            if slot.key >> 40 << level >> 12 < (size := max(slot.size, 4096)):
                yield slot, max(1, (4096 << level) / size)


def _bytes_of(slot: _Slot) -> Bytes:
    size, read, blind = slot.size, slot.read_bytes, bool(slot.blind)
    parts = int.from_bytes(slot.parts_read).bit_count()
    distinct, mapped = min(read, size, parts * (size // _PARTS + 1)), min(slot.touched, size)
    if not blind:
        cached = slot.first_resident + slot.fetched
        mapped = min(mapped, cached)  # several workers may touch one page
        if not cached:  # it is read directly, so each read is fetched
            return Bytes(read, distinct, fetched=read, needed=read)
    used = min(size, distinct + mapped)
    # Pages may have left the cache before they were looked at.
    fetched = 0 if blind else max(slot.fetched, distinct - slot.first_resident)
    if not used and slot.read_begun:  # its first read is under way, so no step has had any of it
        return Bytes(fetched=fetched)
    # What was cached of a large file need not be what the job read of it.
    unfetched = max(used - slot.fetched, used * slot.first_resident / size)
    # What is read ahead of a reader that goes on in order will be used.
    goes_on = bool(read) and not (mapped or slot.jumps or slot.closes)
    return Bytes(
        read,
        distinct,
        mapped,
        fetched,
        held=0 if blind else min(used, slot.first_resident, unfetched),
        needed=used if goes_on else max(used, fetched),
        unsure=used if blind and used < size and not goes_on else 0,
        blind=used if blind else 0,
        unseen=0 if used else fetched,
    )
