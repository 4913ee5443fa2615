"""One rank: it saves its shard of each checkpoint; or it restores each, and deletes the old."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path

from feedrate_runner.in_engine import calls
from feedrate_runner.in_engine.link import Link, Seen, Tally
from feedrate_runner.in_engine.route import Route
from feedrate_runner.workloads.checkpoint.in_engine.config import DRIVER, Config, files_of, group_of
from feedrate_runner.workloads.checkpoint.in_engine.rank import Rank
from feedrate_runner.workloads.checkpoint.in_engine.raw_rank import RawRank


def main(link: Link[Config]) -> None:
    config, route = link.config, Route.given()
    rank, numbers = _rank(link, route), range(1, config["checkpoints"] + 1)
    if config["phase"] == "save":
        for number in numbers:
            rank.prepare(number)
            _timed(link, rank, number, rank.save, rank.bytes)
            if route.mounted:
                link.meet()
                _evict(link, number)
        return
    # Replicas in one pod share its page cache, so the storage serves them once.
    sharing = max(1, config["replicas"] / len(config["folders"])) if route.mounted else 1
    for number in numbers:
        _timed(link, rank, number, rank.restore, round(rank.bytes / sharing))
        link.meet()  # checking takes CPU from ranks that are still timed
        rank.verify(number)
    for number in numbers[:-1]:
        _delete(link, rank, number)
    link.timed()


def _rank(link: Link[Config], route: Route) -> Rank:
    if not link.config["by_torch"]:
        return RawRank(link, route)
    from feedrate_runner.workloads.checkpoint.in_engine.torch_rank import TorchRank

    return TorchRank(link, route)


def _timed(
    link: Link[Config], rank: Rank, number: int, act: Callable[[int], Seen], size: int
) -> None:
    phase = link.config["phase"]
    link.begin(phase, number, group_of(number) if phase == "restore" else None)
    start, seen = time.monotonic(), act(number)
    seconds = time.monotonic() - start
    link.moved(size)  # only now: until it is synced, a write may be in memory alone
    calls.look(at_once=True)  # which also lets go of the files, so that they can be deleted
    link.end(Tally(phase, bytes=size, samples=1, seen=seen), at=start + seconds)
    file = Path(f"rank-{link.process}.json")
    timings = json.loads(file.read_bytes()) if file.exists() else []
    spent = {"seconds": seconds, "contentSeconds": rank.content_seconds}
    timings.append({"phase": phase, "checkpoint": number, "path": rank.path(number), **spent})
    file.write_text(json.dumps(timings))


def _delete(link: Link[Config], rank: Rank, number: int) -> None:
    """A storage that refuses has been measured all the same."""
    link.begin("delete", number)
    refused = False
    try:
        rank.delete(number)
    except Exception as error:  # each client library has its own
        link.remark(f"An old checkpoint could not be deleted: {type(error).__name__}: {error}")
        refused = True
    ended = time.monotonic()
    link.end(*([] if link.total(refused) else [Tally("delete")]), at=ended)


def _evict(link: Link[Config], number: int) -> None:
    """By the writer too: the reader may share its node, and its mount may be another."""
    rank = link.config["world"]["first_rank"] + link.process
    for path in files_of(link.config, number, range(rank, rank + 1)):
        with Path(path).open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


if __name__ == "__main__":
    DRIVER.run(main)
