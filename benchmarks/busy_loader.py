"""A loader that is short of CPU, and counts its samples in a file."""

from pathlib import Path

import numpy as np
from PIL import Image
from torch.utils.data import DataLoader, Dataset, get_worker_info


class Photos(Dataset):
    def __init__(self, folder, counts):
        self.files, self.counts = sorted(Path(folder).glob("*/*.jpg")), np.memmap(counts, np.int64)

    def __len__(self):
        return 10**9

    def __getitem__(self, index):
        with Image.open(self.files[index % len(self.files)]) as image:
            pixels = np.array(image.convert("RGB").resize((64, 64)))
        self.counts[get_worker_info().id] += 1
        return pixels


def make_loader(path, batch_size, workers, counts, **_):
    return DataLoader(Photos(path, counts), batch_size, num_workers=workers)
