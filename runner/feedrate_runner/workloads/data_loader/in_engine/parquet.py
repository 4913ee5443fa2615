"""Parquet rows, read by pyarrow a row group at a time. This runs in the loader's workers."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from feedrate_runner.in_engine.link import DriverError
from feedrate_runner.in_engine.route import Route
from feedrate_runner.in_engine.sizes import Sizes
from feedrate_runner.in_engine.unreadable import reading
from feedrate_runner.workloads.data_loader.in_engine.config import TorchJob
from feedrate_runner.workloads.data_loader.in_engine.samples import Batch, Counted, Samples

_MANY_FILES = 8
"""For each reader. So many even out by themselves, and need not be looked up."""


class Split(NamedTuple):
    """The row groups whose middle row lies between two shares of a file's rows."""

    path: str
    start: float = 0
    end: float = 1


def deal(sizes: Sizes, readers: int) -> list[list[Split]]:
    """About equal bytes for each, with few files cut, and the first files first."""
    if len(sizes) >= _MANY_FILES * readers:
        return [list(map(Split, list(sizes)[reader::readers])) for reader in range(readers)]
    hands: list[list[Split]] = [[] for _ in range(readers)]
    each, loads = sum(sizes.values()), [(0, reader) for reader in range(readers)]
    for path, size in sizes.items():
        done, whole = 0, size * readers  # in units that keep every hand's a whole number
        if not size:  # it is no Parquet file, as its reader will say
            hands[0].append(Split(path))
        while done < whole:
            load, reader = loads[0]
            part = min(whole - done, each - load)
            hands[reader].append(Split(path, done / whole, (done + part) / whole))
            heapq.heapreplace(loads, (load + part, reader))
            done += part
    return hands


class Rows(Samples):
    nothing_to_read = (
        "An accelerator's part of the files holds no row group with rows. Read more files, or use "
        "fewer accelerators."
    )

    def __init__(self, route: Route, sizes: Sizes, rank: int, config: TorchJob) -> None:
        super().__init__(route, sizes.only(()), rank, config)
        workers = max(1, config["workers"])
        self._file_sizes = sizes
        self._hands = deal(sizes, config["ranks"] * workers)[rank * workers :][:workers]

    def batches(self, worker: int, workers: int) -> Iterator[Batch]:
        self._ahead_bytes = 0
        for batch in self.regroup(self._tables(self._hands[worker]), _content):
            ahead, self._ahead_bytes = self._ahead_bytes, 0
            yield batch._replace(ahead_bytes=ahead)

    def _tables(self, splits: Iterable[Split]) -> Iterator[tuple[str, pa.Table, int]]:
        for path, start, end in splits:
            connection, size = self.route.connect(), self._file_sizes[path]
            with reading(path), Counted(connection.raw(path, size, ahead=False), 1) as file:
                # As in read_table and datasets: neighbouring columns are fetched in one read.
                parquet = ParquetFile(file, pre_buffer=True)
                self._check_columns(path, parquet)
                groups, footer = list(_groups(parquet, start, end)), file.take_count()
                self._ahead_bytes += footer
                for done, group in enumerate(groups):
                    # Each group bears its part, or an epoch that is cut short would bear it all.
                    part = footer // (len(groups) - done)
                    footer, self._ahead_bytes = footer - part, self._ahead_bytes - part
                    table = parquet.read_row_group(group, self.config["columns"], False)
                    yield path, table, file.take_count() + part

    def _check_columns(self, path: str, parquet: ParquetFile) -> None:
        """pyarrow would pass over one that is not there."""
        if not (columns := self.config["columns"]):
            return
        known = {*parquet.schema_arrow.names, *(column.path for column in parquet.schema)}
        if missing := [name for name in columns if name not in known]:
            raise DriverError(
                f"{path} has no column {missing[0]!r}. Correct workload.dataLoader.columns. Its "
                f"columns are: {', '.join(parquet.schema_arrow.names)}."
            )


def _groups(parquet: ParquetFile, start: float, end: float) -> Iterator[int]:
    counts = [parquet.metadata.row_group(n).num_rows for n in range(parquet.num_row_groups)]
    before, total = 0, sum(counts)  # some writers leave the footer's own total at 0
    for group, rows in enumerate(counts):
        if rows and start <= (before + rows / 2) / total < end:
            yield group
        before += rows


def _content(table: pa.Table) -> bytes:
    return b"".join(batch.serialize() for batch in table.to_batches())
