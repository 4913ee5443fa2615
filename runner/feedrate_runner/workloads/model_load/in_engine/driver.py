"""One tensor-parallel rank of a replica: it loads the model cold, and then once more."""

import os
import time
from bisect import bisect
from collections import deque
from contextlib import closing
from itertools import islice
from pathlib import Path

import safetensors

from feedrate_runner.in_engine import calls
from feedrate_runner.in_engine.link import MAIN, DriverError, Link, Tally
from feedrate_runner.in_engine.route import Route
from feedrate_runner.in_engine.sizes import Sizes
from feedrate_runner.workloads.model_load.in_engine.accelerator import Accelerator
from feedrate_runner.workloads.model_load.in_engine.config import DRIVER, Loading
from feedrate_runner.workloads.model_load.in_engine.loaders import LOADERS

_SHARE_OF_THE_PROBES = 0.2


class Rank:
    def __init__(self, link: Link[Loading]) -> None:
        self._link, self._mounted = link, Route.given().mounted
        self._loader = LOADERS[link.config["loader"]](link.config, link.process, link.processes)
        self._accelerator = Accelerator(link.process, link.processes)
        self._files = Sizes(link.files())
        # On a mount the ranks share the page cache, so the storage serves them once.
        self._share = 1 / link.processes if self._mounted else 1

    def load(self, phase: str, files: str | None) -> list[float]:
        """Gives the seconds after which each tensor was copied."""
        self._link.begin(phase, files=files)
        times, ended = self._copy(), time.monotonic()
        calls.look(at_once=True)
        tensors = 0 if self._link.process else len(times)
        self._link.end(Tally(phase, bytes=self._bytes(), samples=tensors), at=ended)
        return times

    def load_again(self, first: list[float], seconds: float) -> None:
        """Its start, with the page cache cold: any gain on the first is a server's cache's."""
        link = self._link
        # Ranks that pass tensors to one another must stop at the same one.
        count = int(link.total(bisect(first, seconds)) / link.pods / link.processes)
        for path in self._files if self._mounted else ():
            with Path(path).open("rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if count:
            link.begin_probe("loadAgain")
            began, times = time.monotonic(), self._copy(count)
            size = round(self._bytes() * first[count - 1] / first[-1])
            tally = Tally("loadAgain", bytes=size, samples=count, probed={"readers": 1})
            link.end(tally, at=began + times[-1])

    def _bytes(self) -> int:
        return round(self._share * sum(self._files.values()))

    def _copy(self, most: int | None = None) -> list[float]:
        began, times = time.monotonic(), []
        try:
            with closing(self._loader.tensors(self._files)) as tensors:
                for name, tensor in islice(tensors, most):
                    deque(self._accelerator.take(name, tensor), maxlen=0)
                    times.append(time.monotonic() - began)
                    self._link.moved(round(self._share * tensor.nbytes))
        except Exception:
            self._blame_a_file()
            raise
        return times

    def _blame_a_file(self) -> None:
        """Not every library says which it could not read."""
        for path in self._files if self._mounted else ():
            try:
                safetensors.safe_open(path, "pt")
            except (safetensors.SafetensorError, OSError) as error:
                raise DriverError(
                    f"{path} cannot be read as safetensors: {error}. It may be cut short, or be a "
                    "pointer that Git LFS has not replaced; download it again.",
                    "DatasetNotFound",
                ) from None


def main(link: Link[Loading]) -> None:
    rank = Rank(link)
    first = rank.load("load", MAIN)
    rank.load("reload", None)
    link.timed()
    if seconds := link.probe_seconds():
        rank.load_again(first, _SHARE_OF_THE_PROBES * seconds)


if __name__ == "__main__":
    DRIVER.run(main)
