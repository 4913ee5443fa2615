"""What watching costs a loader that is short of CPU, beside the same trial unwatched.

python -m benchmarks.watching [STARTS [WORKERS...]]

Both are started, and then take short turns, in which the other is stopped. So each has the whole
machine, and whatever else slows the machine slows both alike. A process's speed differs from one
start to the next, so they are started many times, and the interval is over those starts.
"""

import contextlib
import itertools
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from scipy import stats

from feedrate_runner.launch import engines
from tests.support.formats import image_folder
from tests.support.processes import wait_for
from tests.support.runner import WAIT_SECONDS, Bench

HERE = Path(__file__).parent
WORKERS, BATCH_SIZE, ROUNDS, TURN_SECONDS = (2, 32), 16, 24, 0.4
# Each file's first few opens cost more to watch, and in so short a run they would weigh too much.
WARMING_SAMPLES = 3000
UNWATCHED = """
import asyncio, runpy, sys
from feedrate_runner.trial.trial import Trial
Trial.watch = lambda *_: asyncio.sleep(0)
sys.argv = sys.argv[-2:]
runpy.run_module("feedrate_runner", run_name="__main__")
"""


class Side:
    def __init__(self, process, counts):
        wait_for(lambda: counts.all() and counts.sum() > WARMING_SAMPLES, WAIT_SECONDS)
        parent = psutil.Process(process.pid)
        self._family, self._counts = [parent, *parent.children(recursive=True)], counts
        self.signal(signal.SIGSTOP)

    def signal(self, number):
        for process in self._family:
            process.send_signal(number)

    def turn(self):
        """Its samples a second."""
        self.signal(signal.SIGCONT)
        time.sleep(TURN_SECONDS / 8)
        before, began = self._counts.sum(), time.monotonic()
        time.sleep(TURN_SECONDS)
        rate = (self._counts.sum() - before) / (time.monotonic() - began)
        self.signal(signal.SIGSTOP)
        return rate


def rates(folder, workers):
    """Of one start: the samples a second when watched, and unwatched."""
    python, photos = engines.ensure("data-loader").python, folder / "data" / "photos"
    image_folder(photos, 8, 60, (320, 240), [("RGB", "jpg")])
    counts = [np.memmap(folder / name, np.int64, "w+", shape=workers) for name in "ab"]
    env = {"FEEDRATE_PYTHON": str(python), "PYTHONPATH": str(HERE)}
    with contextlib.ExitStack() as stack:
        processes = []
        for own, prefix in zip(counts, [(), (sys.executable, "-c", UNWATCHED)], strict=True):
            (home := own.filename.with_suffix(".trial")).mkdir()
            (home / "data").symlink_to(photos.parent)
            job = {"factory": "busy_loader:make_loader", "dataset": "photos", "workers": workers}
            job |= {"batchSize": BATCH_SIZE, "factoryOptions": {"counts": str(own.filename)}}
            bench = stack.enter_context(Bench(home, workload={"dataLoader": job}))
            processes.append(bench.start("trial", env=env, prefix=prefix).process)
        sides = []
        for process, own in reversed(list(zip(processes, counts, strict=True))):
            sides.insert(0, Side(process, own))
            stack.callback(sides[0].signal, signal.SIGKILL)
        orders = itertools.islice(itertools.cycle(itertools.permutations(sides)), ROUNDS)
        turns = [{side: side.turn() for side in order} for order in orders]
    return [statistics.fmean(each[side] for each in turns) for side in sides]


def change(own, peers):
    changes = [100 * (each / peer - 1) for each, peer in zip(own, peers, strict=True)]
    noise = stats.t.ppf(0.975, len(changes) - 1) * stats.sem(changes)
    return f"{statistics.fmean(changes):+.1f}% ± {noise:.1f}"


def compare(workers, starts):
    found = []
    for _ in range(starts):
        with tempfile.TemporaryDirectory() as scratch:
            found.append(rates(Path(scratch), workers))
        print(*(f"{rate:,.0f}" for rate in found[-1]), file=sys.stderr)
    watched, unwatched = zip(*found, strict=True)
    print(
        f"{workers} workers, watched: {change(watched, unwatched)} beside the same trial "
        f"unwatched, which gave {statistics.fmean(unwatched):,.0f} samples/s (95% interval)",
        flush=True,
    )


def main(starts=20, *counts):
    for workers in counts or WORKERS:
        compare(workers, starts)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
