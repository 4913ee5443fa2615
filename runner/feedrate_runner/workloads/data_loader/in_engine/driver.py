"""One rank, fed by a torch DataLoader over one of Feedrate's formats."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from torch.utils.data import DataLoader

from feedrate_runner.in_engine import sampler
from feedrate_runner.in_engine.audit import check_delivery
from feedrate_runner.in_engine.link import DriverError, Link, Tally
from feedrate_runner.in_engine.route import Route
from feedrate_runner.in_engine.sizes import Sizes
from feedrate_runner.workloads.data_loader.in_engine.config import DRIVER, TorchJob
from feedrate_runner.workloads.data_loader.in_engine.persistent import ThisEpoch
from feedrate_runner.workloads.data_loader.in_engine.samples import Batch, Samples
from feedrate_runner.workloads.data_loader.in_engine.saving import Saver
from feedrate_runner.workloads.data_loader.in_engine.training import Loader, Training

# Each is imported only if it is used.
_FORMATS = {
    "file": ("samples", "Files"),
    "line": ("lines", "Lines"),
    "image": ("images", "Images"),
    "parquet": ("parquet", "Rows"),
    "webDataset": ("shards", "Shards"),
    "tokens": ("tokens", "Sequences"),
    "arrow": ("arrow", "StreamedRows"),
}
_MAPPED = {"tokens": ("tokens", "Sequences"), "arrow": ("arrow", "MappedRows")}


class TorchLoader(Loader):
    def __init__(self, link: Link[TorchJob]) -> None:
        self._link, self._config = link, link.config
        module, name = (_MAPPED if link.config["mapped"] else _FORMATS)[link.config["sample"]]
        self._format: type[Samples] = getattr(import_module(f"{__package__}.{module}"), name)

    def prepare(self, epoch: int) -> Iterable[Batch]:
        link, config = self._link, self._config
        route = replace(Route.given(), epoch=epoch)
        route.load()
        files = Sizes(link.files(epoch))
        order = self._shuffled(list(files), random.Random(f"{link.pod} {epoch}"))
        self._samples = self._format(route, files.only(order), link.process, config)
        self._delivered = Counter[str]()
        self._spare_bytes = self._ahead_bytes = 0
        return self._with_samples(self._loader_of(self._samples))

    def _loader_of(self, samples: Samples) -> Iterable[Batch]:
        return self._loader(samples)

    def _shuffled(self, paths: list[str], chance: random.Random) -> Iterator[str]:
        readers = self._config["ranks"] * max(1, self._config["workers"])
        each = readers if self._config["in_turn"] else len(paths)
        for start in range(0, len(paths), each):
            yield from chance.sample(some := paths[start : start + each], len(some))

    def _with_samples(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """A worker's last bytes may hold no sample: a footer, or a shard without lines."""
        for batch in batches:
            if isinstance(batch, DriverError) or batch.samples:
                yield batch
            else:
                self._spare_bytes += self.bytes(batch)

    def settle(self, tally: Tally) -> None:
        tally.bytes += self._spare_bytes
        tally.ahead_bytes += self._ahead_bytes
        self._spare_bytes = self._ahead_bytes = 0

    def _loader(self, samples: Samples | ThisEpoch) -> Iterable[Batch]:
        config = self._config
        with_workers = {
            "num_workers": config["workers"],
            "prefetch_factor": config["prefetch"],
            "multiprocessing_context": config["start_method"],
            "persistent_workers": config["persistent_workers"],
        }
        batches: Iterable[Batch] = DataLoader(
            samples, None, collate_fn=_as_it_is, **(with_workers if config["workers"] else {})
        )
        return batches

    def samples(self, batch: Batch | DriverError) -> int:
        if isinstance(batch, DriverError):
            raise batch
        return batch.samples

    def bytes(self, batch: Batch) -> int:
        self._delivered.update(batch.bytes_by_file)
        self._ahead_bytes += batch.ahead_bytes
        return sum(batch.bytes_by_file.values())

    def ran_out(self, steps: int, early: bool) -> None:
        if not steps:
            raise DriverError(self._samples.nothing_to_read, "DatasetNotFound")
        check_delivery(self._samples.sizes.known(), self._delivered)


class PersistentLoader(TorchLoader):
    def __init__(self, link: Link[TorchJob]) -> None:
        super().__init__(link)
        self._file = NamedTemporaryFile()  # noqa: SIM115
        self._dataset = ThisEpoch(Path(self._file.name))
        self._kept = self._loader(self._dataset)

    def _loader_of(self, samples: Samples) -> Iterable[Batch]:
        self._dataset.becomes(samples)
        return self._kept


def _as_it_is(batch: Any) -> Any:
    return batch


def main(link: Link[TorchJob]) -> None:
    saver = Saver.of(link, Route.given())
    kind = PersistentLoader if link.config["persistent_workers"] else TorchLoader
    Training(link, kind(link), saver).run()


if __name__ == "__main__":
    DRIVER.run(main)
elif __name__ == "__mp_main__":  # a worker that was not forked
    sampler.start()
