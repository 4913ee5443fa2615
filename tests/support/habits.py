"""PyTorch loaders with the habits that starve real jobs. They run in the data-loader engine."""

import mmap
import os
import time
from pathlib import Path

import torch.distributed as dist
import webdataset
from torch.utils.data import (
    DataLoader,
    Dataset,
    DistributedSampler,
    IterableDataset,
    get_worker_info,
)

RECORD = 8192


class Records(Dataset):
    def __init__(self, path, reopen=False, mapped=False, together=False, seconds=0):
        self.files, self.kept = sorted(Path(path).glob("*.bin")), {}
        self.each = self.files[0].stat().st_size // RECORD
        self.reopen, self.mapped, self.together, self.seconds = reopen, mapped, together, seconds

    def __len__(self):
        return len(self.files) * self.each

    def __getitems__(self, indices):
        if self.together:
            return [len(self._read(indices[0], len(indices))) // len(indices)] * len(indices)
        return [self._transform(self._read(index, 1)) for index in indices]

    def _read(self, index, count):
        file, at = self.files[index // self.each], index % self.each * RECORD
        if file not in self.kept:
            opened = os.open(file, os.O_RDONLY)
            self.kept[file] = mmap.mmap(opened, 0, prot=mmap.PROT_READ) if self.mapped else opened
        if self.mapped:
            return self.kept[file][at : at + count * RECORD]
        content = os.pread(self.kept[file], count * RECORD, at)
        if self.reopen:
            os.close(self.kept.pop(file))
        return content

    def _transform(self, record):
        time.sleep(self.seconds)
        return len(record)


def records(path, batch_size, workers, shuffle=True, rank=0, world_size=1, **habits):
    return DataLoader(Records(path, **habits), batch_size, shuffle, num_workers=workers)


class Stream(IterableDataset):
    def __init__(self, path, split):
        self.files, self.split = sorted(Path(path).glob("*.bin")), split

    def __iter__(self):
        worker = get_worker_info()
        own = self.files[worker.id :: worker.num_workers] if self.split else self.files
        return (len(file.read_bytes()) for file in own)


def stream(path, batch_size, workers, split, **_):
    return DataLoader(Stream(path, split), batch_size, num_workers=workers)


def buffered(path, batch_size, workers, buffer, **_):
    shards = sorted(map(str, Path(path).glob("*.tar")))
    samples = webdataset.WebDataset(shards, shardshuffle=False, empty_check=False)
    lengths = samples.shuffle(buffer, initial=buffer).map(lambda sample: len(sample["bin"]))
    return DataLoader(lengths, batch_size, num_workers=workers)


def indexed(path, batch_size, **_):
    """Reads an index once, and then a few bytes of each file."""
    Path(path, "index").read_bytes()
    files = sorted(Path(path).glob("*.bin"))
    for start in range(0, len(files), batch_size):
        yield [_head(file) for file in files[start : start + batch_size]]


def _head(file):
    with file.open("rb", 0) as stream:
        return stream.read(100)


class Files(Dataset):
    def __init__(self, path):
        self.files = [file for file in sorted(Path(path).iterdir()) if file.is_file()]

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        return len(self.files[index].read_bytes())


def examining(path, batch_size, workers, **_):
    return DataLoader(Files(path), batch_size, num_workers=workers)


def trainers(path, batch_size, workers, makes_one, **_):
    if makes_one:
        dist.init_process_group("nccl")
    shared = [Files(path) if dist.get_rank() == 0 else None]
    dist.broadcast_object_list(shared)
    return DataLoader(
        shared[0], batch_size, sampler=DistributedSampler(shared[0]), num_workers=workers
    )
