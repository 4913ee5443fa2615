"""The start barrier: how far apart pods start, and what a meeting of many pods costs.

python -m benchmarks.barrier [SIMULATED_PODS]

The eight pods are processes. Each notes when it really started on the machine's one steady clock,
whatever its own is made to say. The simulated pods share one process, and the leader has another.
"""

import asyncio
import multiprocessing
import random
import resource
import statistics
import sys
import time

from feedrate_runner.launch.ports import free_port
from feedrate_runner.pod.barrier.client import Barrier
from feedrate_runner.pod.barrier.leader import Leader

HOST, TOKEN = "127.0.0.1", "token"
ROUNDS = 30


def lead(pods, port, costs):
    """Serves until it is told to stop, and then says how much CPU time that took."""

    async def serve():
        leader, before = Leader(pods, TOKEN), time.process_time()
        await leader.listen(HOST, port, 600)
        await asyncio.to_thread(costs.recv)
        costs.send(time.process_time() - before)

    asyncio.run(serve())


def pod(index, port, error, results):
    async def take_part():
        barrier = Barrier(index, clock=lambda: time.monotonic() + error)
        await barrier.join(HOST, port, TOKEN, 600)
        starts = []
        for _ in range(ROUNDS):
            await asyncio.sleep(random.uniform(0, 0.05))
            start = await barrier.meet()
            time.sleep(max(0, start.at - error - time.monotonic()))
            now = time.monotonic()
            starts.append((now, barrier.utc(now + error) - now))
        barrier.leave()
        results.put(starts)

    asyncio.run(take_part())


def with_leader(pods, work):
    """What `work(port)` gives, and the leader's CPU seconds."""
    port, (ours, theirs) = free_port(), multiprocessing.Pipe()
    leader = multiprocessing.Process(target=lead, args=(pods, port, theirs))
    leader.start()
    result = work(port)
    ours.send("stop")
    cost = ours.recv()
    leader.kill()
    return result, cost


def skew(errors):
    def work(port):
        results = multiprocessing.Queue()
        for index, error in enumerate(errors):
            multiprocessing.Process(target=pod, args=(index, port, error, results)).start()
        return [results.get() for _ in errors]

    starts, _ = with_leader(len(errors), work)
    rounds = [list(zip(*each, strict=True)) for each in zip(*starts, strict=True)]
    skews = [1000 * (max(real) - min(real)) for real, _ in rounds]
    wrong = max(1000 * (max(offsets) - min(offsets)) for _, offsets in rounds)
    print(
        f"{len(errors)} pods, clocks up to {max(errors) - min(errors):4.1f} s apart: start skew "
        f"median {statistics.median(skews):.1f} ms, worst {max(skews):.1f} ms of {ROUNDS}; "
        f"corrected clocks within {wrong:.2f} ms"
    )


def crowd(pods, rounds=5):
    async def meet(port):
        barriers = [Barrier(index) for index in range(pods)]
        await asyncio.gather(*(each.join(HOST, port, TOKEN, 600) for each in barriers))
        seconds, spare = [], []
        for _ in range(rounds):
            began = time.monotonic()
            starts = await asyncio.gather(*(each.meet() for each in barriers))
            seconds.append(time.monotonic() - began)
            spare.append(min(start.at for start in starts) - time.monotonic())
        for each in barriers:
            each.leave()
        return statistics.median(seconds), min(spare)

    (seconds, spare), cost = with_leader(pods, lambda port: asyncio.run(meet(port)))
    print(
        f"{pods:5} simulated pods: a meeting takes {seconds:.3f} s, and the leader "
        f"{1000 * cost / (rounds + 1) / pods:.2f} ms of CPU a pod; the last pod hears "
        f"{1000 * spare:.0f} ms before the start"
    )


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    skew([0.0] * 8)
    skew([0, 3, -5, 7.5, -0.4, 1, -9, 10])
    most = int(sys.argv[1]) if sys.argv[1:] else 1000
    for count in (most // 10, most):
        crowd(count)
