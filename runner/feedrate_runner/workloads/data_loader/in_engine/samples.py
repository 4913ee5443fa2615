"""What the formats share: a reader's files, and its batches. This runs in the loader's workers."""

import io
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import torch
from torch.utils.data import IterableDataset, get_worker_info

from feedrate_runner.in_engine.audit import check_delivery
from feedrate_runner.in_engine.link import DriverError
from feedrate_runner.in_engine.route import Route
from feedrate_runner.in_engine.sizes import Sizes
from feedrate_runner.in_engine.unreadable import reading
from feedrate_runner.workloads.data_loader.in_engine.config import TorchJob

T = TypeVar("T")


class Batch(NamedTuple):
    data: torch.Tensor
    """It reaches the main process through shared memory, as a batch for training does."""
    samples: int
    bytes_by_file: dict[str, int]
    """What was read for it."""
    ahead_bytes: int = 0
    """What was read with it for later batches, as a footer is; less what it took of such bytes."""


class Piece(NamedTuple):
    """Part of a batch."""

    path: str
    read_bytes: int
    content: bytes | memoryview
    samples: int = 1


class Counted(io.BufferedReader):
    """A file that knows how much of it a library has read."""

    count = 0

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(size)
        self.count += len(content)
        return content

    def take_count(self) -> int:
        count, self.count = self.count, 0
        return count


class Samples(IterableDataset, ABC):  # type: ignore[misc]
    """One rank's part of the pod's files, which it deals in turn among its workers."""

    nothing_to_read = "The files hold no lines or rows."

    def __init__(self, route: Route, sizes: Sizes, rank: int, config: TorchJob) -> None:
        self.route, self.config = route, config
        self.sizes = sizes.only(islice(sizes, rank, None, config["ranks"]))
        """The files that a whole epoch reads to their ends."""
        self._buffers: deque[torch.Tensor] = deque()

    @abstractmethod
    def batches(self, worker: int, workers: int) -> Iterator[Batch]: ...

    def __iter__(self) -> Iterator[Batch | DriverError]:
        worker = get_worker_info()
        try:
            yield from self.batches(worker.id, worker.num_workers) if worker else self.batches(0, 1)
        except DriverError as error:
            yield error  # raised here, torch would bury its message in a traceback

    def paths(self, worker: int, workers: int) -> Iterator[str]:
        return islice(self.sizes, worker, None, workers)

    def whole(self, path: str, read: int) -> int:
        """Checks a file as it ends, since an epoch may be cut short before all can be."""
        check_delivery({path: self.sizes[path]}, {path: read})
        return read

    def buffer(self, size: int) -> torch.Tensor:
        """Fresh shared memory costs several times what reading into it does, so it is reused.

        The main process asks a worker for `prefetch` batches beyond the one that it holds.
        """
        in_worker = get_worker_info() is not None
        in_use = self.config["prefetch"] if in_worker else 0
        buffer = self._buffers.popleft() if len(self._buffers) > in_use else None
        if buffer is None or len(buffer) < size:
            allocate = torch.UntypedStorage._new_shared if in_worker else torch.UntypedStorage
            # Batches differ in size, and the next may be a little larger.
            room = size + min(size // 8, 1 << 20) + 1
            buffer = torch.empty(0, dtype=torch.uint8).set_(allocate(room))
        self._buffers.append(buffer)
        return buffer[:size]

    def batch(self, pieces: Sequence[Piece]) -> Batch:
        data, end = self.buffer(sum(len(piece.content) for piece in pieces)), 0
        view, read = data.numpy().data, Counter[str]()
        for path, read_bytes, content, _ in pieces:
            view[end : end + len(content)] = content
            end += len(content)
            read[path] += read_bytes
        return Batch(data, sum(piece.samples for piece in pieces), dict(read))

    def regroup(
        self, runs: Iterable[tuple[str, Any, int]], content: Callable[[Any], bytes | memoryview]
    ) -> Iterator[Batch]:
        """Batches from runs of rows, each run with its file and the bytes that it cost to read."""
        pieces, room = [], self.config["batch_size"]
        for path, rows, read in runs:
            start, count = 0, len(rows)
            if not count:
                pieces.append(Piece(path, read, b"", 0))
            while start < count:
                end = min(count, start + room)
                part = read * end // count - read * start // count
                pieces.append(Piece(path, part, content(rows[start:end]), end - start))
                start, room = end, room - (end - start)
                if not room:
                    yield self.batch(pieces)
                    pieces, room = [], self.config["batch_size"]
        if pieces:
            yield self.batch(pieces)

    def in_batches(self, items: Iterable[T]) -> Iterator[list[T]]:
        left = iter(items)
        while some := list(islice(left, self.config["batch_size"])):
            yield some


class Files(Samples):
    def batches(self, worker: int, workers: int) -> Iterator[Batch]:
        for paths in self.in_batches(self.paths(worker, workers)):
            # The byte to spare shows a file that has grown.
            data, end = self.buffer(sum(self.sizes[path] for path in paths) + 1), 0
            view, read = data.numpy().data, {}
            for path in paths:
                with reading(path):
                    read[path] = self.route.connect().read_into(
                        path, view[end : end + self.sizes[path] + 1]
                    )
                end += self.whole(path, read[path])
            yield Batch(data[:end], len(paths), read)
