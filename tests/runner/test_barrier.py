"""The channel between pods, over real sockets."""

import asyncio
import contextlib
import functools
import time

import pytest

from feedrate_runner.launch.ports import free_port
from feedrate_runner.pod.barrier.client import Barrier, Breakdown
from feedrate_runner.pod.barrier.leader import Leader

HOST, TOKEN = "127.0.0.1", "token"


def asynchronous(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 60))

    return run


@contextlib.asynccontextmanager
async def meeting(pods, wait_seconds=60):
    """Gives the port, and a function that sends a pod to join."""
    port, leader, joined = free_port(), Leader(pods, TOKEN), []

    def join(index, token=TOKEN, **options):
        barrier = Barrier(index, **options)
        joined.append((barrier, asyncio.create_task(barrier.join(HOST, port, token, 60))))
        return joined[-1]

    await leader.listen(HOST, port, wait_seconds)
    try:
        yield port, join
    finally:
        for barrier, task in joined:
            task.cancel()
            barrier.leave()
        await leader.close()


async def all_joined(joining):
    barriers, tasks = zip(*joining, strict=True)
    await asyncio.gather(*tasks)
    return barriers


@asynchronous
async def test_nobody_passes_until_the_last_pod_has_come():
    async with meeting(3) as (_, join):
        first, second, last = await all_joined(join(index) for index in range(3))
        early = asyncio.gather(first.meet(), second.meet())
        while await first.absent() != [2]:
            await asyncio.sleep(0.01)
        assert not early.done()
        await asyncio.gather(early, last.meet())


@asynchronous
async def test_pods_whose_clocks_differ_by_hours_are_given_one_moment_and_agree_on_the_time():
    errors = [0, 7200, -3600, 42]
    clocks = [lambda error=error: time.monotonic() + error for error in errors]
    async with meeting(4) as (_, join):
        pods = await all_joined(join(index, clock=clock) for index, clock in enumerate(clocks))
        starts = await asyncio.gather(*(pod.meet() for pod in pods))
        for pod, start, error, clock in zip(pods, starts, errors, clocks, strict=True):
            assert start.at - error == pytest.approx(starts[0].at, abs=0.5)
            assert pod.utc(clock()) == pytest.approx(time.time(), abs=0.5)


@asynchronous
async def test_only_the_leaders_news_is_passed_on():
    async with meeting(2) as (_, join):
        leader, other = await all_joined([join(0), join(1)])
        starts = await asyncio.gather(leader.meet(port=1), other.meet(port=2))
        assert [start.news for start in starts] == [{"port": 1}] * 2


@asynchronous
async def test_the_pods_that_never_came_are_named():
    async with meeting(4, wait_seconds=2) as (_, join):
        for barrier, _ in [join(0), join(2)]:
            assert await barrier.broken == Breakdown(
                None, "Pods 1, 3 never came to the barrier in 2 s."
            )


@asynchronous
async def test_a_pod_gives_up_on_a_leader_that_is_not_there():
    barrier = Barrier(1)
    joining = asyncio.create_task(barrier.join(HOST, free_port(), TOKEN, 0.3))
    assert "Pod 0 never answered at 127.0.0.1" in (await barrier.broken).message
    assert not joining.done()


@asynchronous
async def test_strays_wrong_tokens_and_doubles_neither_count_nor_break_anything():
    strays = [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\xff\x00" * 100_000,
        b"[1]\n",
        b'{"pod": 1, "token": "of another run"}\n',
        b'{"pod": 7, "token": "token"}\n',
        b'{"pod": [], "token": "token"}\n',
        b'{"pod": 0, "token": "token"}\n',
    ]
    async with meeting(2) as (port, join):
        first, waiting = join(0)
        while not first.waiting:
            await asyncio.sleep(0.01)
        _, silent = await asyncio.open_connection(HOST, port)
        for said in strays:
            reader, writer = await asyncio.open_connection(HOST, port)
            writer.write(said)
            with contextlib.suppress(ConnectionError):
                assert await reader.read() == b""
            writer.close()
        assert await first.absent() == [1]
        await all_joined([(first, waiting), join(1)])
        assert not first.broken.done()
        silent.close()


@asynchronous
async def test_all_hear_of_the_first_failure_and_so_does_a_latecomer():
    async with meeting(3) as (_, join):
        (first, _), (second, _) = join(0), join(1)
        while not second.waiting:
            await asyncio.sleep(0.01)
        second.fail("the disk is full")
        await first.broken
        first.fail("and so I stop")
        late, _ = join(2)
        for barrier in (first, second, late):
            assert await barrier.broken == Breakdown(1, "the disk is full")


@asynchronous
async def test_a_pod_that_has_finished_may_leave_without_alarming_the_others():
    async with meeting(2) as (_, join):
        staying, leaving = await all_joined([join(0), join(1)])
        leaving.leave()
        await asyncio.sleep(0.1)
        assert await staying.absent() == [0, 1]
        assert not staying.broken.done()


@asynchronous
async def test_a_pod_that_breaks_off_a_meeting_holds_up_no_other_and_is_in_step_again():
    async with meeting(2) as (_, join):
        leaving, staying = await all_joined(join(index) for index in range(2))
        broken_off = asyncio.create_task(leaving.meet(100))
        while await staying.absent() != [1]:
            await asyncio.sleep(0.01)
        broken_off.cancel()
        regrouped = asyncio.create_task(leaving.regroup(1))
        await asyncio.sleep(0)
        await leaving.absent()  # the leader has heard it
        assert [(await staying.meet(amount)).total for amount in (2, 3)] == [2, 3]
        assert not regrouped.done()
        assert await asyncio.gather(regrouped, staying.regroup(4)) == [5, 5]
        starts = await asyncio.gather(leaving.meet(6), staying.meet(7))
        assert [start.total for start in starts] == [13, 13]
