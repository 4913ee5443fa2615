"""A trial, as a workload's adapter sees it."""

import asyncio
import platform
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, NoReturn

import psutil

from feedrate_api import VERSION
from feedrate_api.planning.places import existing_dataset
from feedrate_api.reasons import Explanation, Failure, Reason
from feedrate_api.records import Host, Phase, PodRecord, Share
from feedrate_runner.in_engine.probing.config import Saves
from feedrate_runner.in_engine.warming import WARMING, Warming
from feedrate_runner.pod.barrier.client import Barrier
from feedrate_runner.pod.context import PodContext
from feedrate_runner.pod.drivers import Driver, drive
from feedrate_runner.pod.waiting import first
from feedrate_runner.storage.datasets import layout
from feedrate_runner.trial import probes
from feedrate_runner.trial.files import TrialFiles
from feedrate_runner.trial.phases import Phases
from feedrate_runner.trial.wear import Wear
from feedrate_runner.watching import library
from feedrate_runner.watching.watch import Watch, Watching


class Trial:
    def __init__(
        self, pod: PodContext, barrier: Barrier, keep: Callable[[], Awaitable[None]]
    ) -> None:
        """`keep` stores the timed phases, and waits until every pod has. It does so only once."""
        self.pod, self.barrier, self._keep = pod, barrier, keep
        self.notes = pod.spec.workload.chosen.notes()
        self.versions = {"feedrate": VERSION, "python": platform.python_version()}
        self.prefetch_steps: int | None = None
        self.expected_bytes: int | None = None
        """The size of the pod's files, according to the spec."""
        self.fraction_read: float | None = None
        """Of each file, where the engine leaves much of it alone."""
        self.used_scratch = self._probed = False
        self._watching: Watching | None = None
        self.timekeeper = Phases(pod, barrier)
        self.files = TrialFiles(pod, self.timekeeper, self.notes)

    @property
    def phases(self) -> list[Phase]:
        """Those that have been timed so far."""
        return self.timekeeper.done

    def scratch_folder(self, pod: int) -> str:
        return f"{layout.SCRATCH}/{self.pod.work.writer}-{pod}"

    async def scratch(self) -> list[str]:
        """Each pod's folder to write into, as a path or URL. Each removes its own at the end."""
        volume, self.used_scratch = self.pod.volume, True
        await asyncio.to_thread(
            layout.refuse_scratch_inside, volume, existing_dataset(self.pod.spec)
        )
        await asyncio.to_thread(volume.make, self.scratch_folder(self.pod.index))
        return [volume.locate(self.scratch_folder(pod)) for pod in range(self.pod.work.pods)]

    async def drive(self, driver: Driver[Any]) -> None:
        """Run a driver that prepares for `measure`, recording any phase that it times."""
        await drive(self.pod, driver, self.timekeeper)

    async def watch(self, wanted: Watching) -> None:
        """Have the job watched when it is measured. Say so before it is given files."""
        self._watching = wanted
        self.files.watched = await asyncio.to_thread(library.available)

    async def measure(
        self, driver: Driver[Any], conclude: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """Run the workload's own driver. When it calls `link.timed`, the results are stored.

        `conclude` comes just before that, and may add notes, versions and the like.
        """
        self.versions = self.pod.engine.versions() | self.versions
        timed, problem = False, None

        async def on_timed() -> None:
            nonlocal timed
            if conclude:
                await conclude()
            if note := self.timekeeper.watch and self.timekeeper.watch.note():
                self.notes.append(note)
            timed = True
            await self._keep()

        try:
            async with AsyncExitStack() as stack:
                if self._watching:
                    evicts = self.timekeeper.lightly
                    watch = Watch(self.pod, self.files.roots, self._watching, evicts)
                    self.timekeeper.watch = watch
                    await stack.enter_async_context(watch.running())
                    driver = replace(driver, env=driver.env | watch.env)
                await drive(self.pod, driver, self.timekeeper, on_timed)
        except Failure as failure:
            if not timed:
                raise
            problem = failure.cause.message
        await self._keep()
        if problem:
            self.timekeeper.give_up(problem)
        if await self.barrier.regroup(problem is not None):
            self.timekeeper.renew_probe_budget()  # the storage can be probed all the same

    async def warm_server(self, route: dict[str, str]) -> None:
        """The runner warms a mount itself, but a server takes an engine."""
        if self.pod.work.warms and not self.timekeeper.mount:
            groups = list(self.timekeeper.shardings)
            await self.drive(Driver(WARMING, Warming(groups=groups), env=route))

    async def probe_storage(
        self, route: dict[str, str] | None = None, saves: Saves | None = None
    ) -> None:
        """Measure the storage alone, once. Files off a mount need their route's variables."""
        mounted, share = self.timekeeper.mount is not None, self.share()
        if self._probed or not (self.pod.work.probes and self.files.first and (mounted or route)):
            return
        self._probed, watch = True, self.timekeeper.watch
        opened = list(self.timekeeper.opened().values())
        mean = share.bytes / share.files if share else 0
        own = watch and probes.scatter_of(
            watch, self.phases, opened if any(opened) else [int(mean)]
        )
        agreed = await self.barrier.meet(saves is None, scatter=own)
        driver = await asyncio.to_thread(
            probes.driver,
            *(self.pod, self.wear(), mean, probes.block_of(watch, mean)),
            route={} if mounted else route or {},
            scatter=agreed.news.get("scatter"),  # pod 0's
            saves=None if agreed.total else saves,
        )
        if not (await self.barrier.meet(driver is None)).total:
            assert driver
            await first(self.drive(driver), _too_long(2 * self.timekeeper.probe_budget()))

    def wear(self) -> Wear:
        return Wear(self.pod, self.files, self.timekeeper)

    def share(self) -> Share | None:
        if not (self.files.first and (sizes := self.files.sizes)):
            return None
        return Share(
            files=len(self.files.first),
            bytes=sizes[0],
            expected_bytes=self.expected_bytes,
            fraction_read=self.fraction_read,
            dataset_bytes=sizes[1],
        )

    def record(self, failure: Explanation | None, checksums: dict[str, str]) -> PodRecord:
        pod, work, watch = self.pod, self.pod.work, self.timekeeper.watch
        offset = self.barrier.utc(time.monotonic()) - time.time() if self.phases else None
        return PodRecord(
            trial=work.number,
            attempt=work.attempt,
            point=work.point.index,
            parameters=work.point.parameters,
            added_point=None if work.point.base is None else work.point.stored(),
            warm_up=work.warm_up,
            index=pod.index,
            pods=work.pods,
            failure=failure,
            stands=failure is None,
            probes_follow=failure is None and work.probes,
            phases=self.phases,
            timeline=self.timekeeper.timeline(),
            access=watch and watch.access(),
            readers_time=watch and watch.readers_time(),
            save_seconds=self.timekeeper.save_seconds,
            prefetch_steps=self.prefetch_steps,
            share=self.share(),
            host=self._host(),
            peak_memory_bytes=self.timekeeper.meter.peak_memory_bytes,
            clock_offset_seconds=offset,
            notes=[pod.secrets.hide(note) for note in self.notes + self.timekeeper.remarks],
            versions=self.versions,
            checksums=checksums,
        )

    def _host(self) -> Host:
        data, mount = self.pod.site.data, self.timekeeper.mount
        storage = None if self.pod.site.local else self.pod.spec.storage
        return Host(
            node=self.pod.identity.node,
            kernel=platform.release(),
            cpus=self.pod.cgroup.usable_cpus(),
            memory_bytes=psutil.virtual_memory().total,
            memory_limit_bytes=self.pod.cgroup.memory_limit(),
            folder=self.pod.secrets.hide(data.url) if data else None,
            mount_point=mount.point if mount else None,
            filesystem=mount.filesystem if mount else None,
            fuse_client=mount.fuse_client if mount else None,
            mount_options=self.pod.secrets.hide(mount.options) if mount else None,
            read_ahead_bytes=self.timekeeper.meter.read_ahead_bytes,
            gcsfuse_cpus=storage.gcs_fuse.cpu_limit if storage and storage.gcs_fuse else None,
        )


async def _too_long(seconds: float) -> NoReturn:
    await asyncio.sleep(seconds)
    raise Failure(Reason.TRIAL_TIMED_OUT, f"It had not ended after {seconds:.0f} s.")
