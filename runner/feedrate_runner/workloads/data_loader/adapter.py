"""The dataLoader workload, in the runner."""

import asyncio
import math
import os
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from feedrate_api.reasons import Failure, Reason
from feedrate_api.values import format_bytes, format_count
from feedrate_api.workloads.data_loader import GENERATED_COLUMNS, SUFFIXES, DataLoader
from feedrate_runner.in_engine import users_code
from feedrate_runner.in_engine.checkpoints import World
from feedrate_runner.in_engine.probing.config import Saves
from feedrate_runner.pod.context import PodContext
from feedrate_runner.pod.drivers import Driver, drive
from feedrate_runner.storage.datasets.sharding import Files, Sharding
from feedrate_runner.trial.rendezvous import rendezvous
from feedrate_runner.trial.trial import Trial
from feedrate_runner.watching.watch import Watching
from feedrate_runner.workloads.data_loader.in_engine import config
from feedrate_runner.workloads.data_loader.lockstep import lockstep
from feedrate_runner.workloads.data_loader.selection import narrow, suffixes_of
from feedrate_runner.workloads.files.access import Variables, access, read_secret
from feedrate_runner.workloads.files.choice import list_files, read_files


async def generate(workload: DataLoader, pod: PodContext, folder: str) -> None:
    readers = workload.ranks * workload.workers
    processes = min(math.ceil(pod.cgroup.usable_cpus()), max(1, readers // 2))
    samples = config.NewSamples(
        folder=folder,
        files=workload.generated_files,
        sample=workload.sample,
        file_bytes=workload.file_bytes,
        line_bytes=workload.line_bytes,
        sample_bytes=workload.sample_bytes,
        columns=GENERATED_COLUMNS,
    )
    async with access(workload, pod) as env:
        await drive(pod, Driver(config.GENERATOR, samples, processes, env=env))


async def measure(workload: DataLoader, trial: Trial) -> None:
    trial.prefetch_steps = workload.workers * workload.prefetch
    checkpoints, torchs = await _checkpoints(workload, trial)
    package = users_code.package_of(workload.factory) if workload.factory else None
    await trial.watch(Watching(sampled=True, package=package, most_steps=workload.max_batches))
    async with access(workload, trial.pod) as env, lockstep(trial, workload) as hub:
        job = config.Job(
            epochs=workload.epochs,
            max_batches=workload.max_batches,
            batch_size=workload.batch_size,
            workers=workload.workers,
            compute_seconds=workload.compute_seconds,
            stall_seconds=workload.stall_seconds,
            checkpoint=checkpoints,
            hub=hub,
        )
        prepare = _users_loader if workload.factory else _torch_loader
        driver = await prepare(workload, trial, job, torchs | env)
        await trial.measure(driver, partial(_check_steps, workload, trial))
        if workload.factory and workload.dataset and trial.timekeeper.lightly:
            trial.timekeeper.doing = "listing the dataset"
            await trial.files.survey(workload.dataset)
        await trial.probe_storage(env, _saves(workload, trial, checkpoints))


async def _checkpoints(
    workload: DataLoader, trial: Trial
) -> tuple[config.Checkpoints | None, Variables]:
    if (saving := workload.checkpoint) is None:
        return None, {}
    pod = trial.pod
    await asyncio.to_thread(_check_space, workload, pod)
    folders, world, torchs = await trial.scratch(), None, Variables()
    # Ranks that take their steps together save one checkpoint.
    alone = pod.spec.topology == "Independent"
    if saving.writer == "torchDcp":
        meeting_place, torchs = await rendezvous(trial, alone)
        ranks = workload.ranks * (1 if alone else pod.work.pods)
        first = 0 if alone else pod.index * workload.ranks
        world = World(
            meeting_place=meeting_place, first_rank=first, ranks=ranks, bytes=ranks * saving.size
        )
    return config.Checkpoints(
        folder=folders[pod.index],
        shared_folder=folders[pod.index if alone else 0],
        size=saving.size,
        every_steps=saving.every_steps,
        background=saving.background,
        threads=saving.threads,
        world=world,
    ), torchs


def _saves(workload: DataLoader, trial: Trial, saved: config.Checkpoints | None) -> Saves | None:
    if not (saved and (seconds := trial.timekeeper.save_seconds)):
        return None
    return Saves(
        folder=saved["folder"],
        writers=workload.ranks * saved["threads"],
        size=saved["size"] // saved["threads"],
        seconds=fmean(seconds),
        beside="reads" if saved["background"] else "pauses",
    )


async def _check_steps(workload: DataLoader, trial: Trial) -> None:
    steps = sum(phase.steps or 0 for phase in trial.phases)
    if workload.checkpoint and steps < workload.checkpoint.every_steps:
        trial.notes.append("There were fewer steps than everySteps, so one save followed them.")
    in_step = workload.factory and workload.compute_seconds
    if in_step and steps != (await trial.barrier.meet(steps=steps)).news["steps"]:
        trial.notes.append(
            "The pods' loaders gave unequal numbers of batches, at which data-parallel "
            "training would hang. Give the ranks equal lengths, or set maxBatches."
        )


async def _torch_loader(
    workload: DataLoader, trial: Trial, job: config.Job, env: Variables
) -> Driver[Any]:
    files, part = await _choose_files(workload, trial, env)
    mounted = "://" not in next(iter(files))
    if workload.sample != "parquet" and not workload.reads_at_random(mounted):
        _check_readers(workload, trial, len(files))
    await trial.warm_server(env)
    settings: config.TorchJob = {
        **job,
        "sample": workload.sample,
        "ranks": workload.ranks,
        "prefetch": workload.prefetch,
        "start_method": workload.start_method,
        "persistent_workers": workload.persistent_workers,
        "crop": workload.crop,
        "image_suffixes": list(SUFFIXES["image"]),
        "sample_bytes": workload.sample_bytes,
        "mapped": workload.maps(mounted),
        "part": part,
        "columns": workload.columns,
        "in_turn": bool(trial.files.epochs and workload.max_batches),
    }
    return Driver(config.DRIVER, settings, workload.ranks, env=env)


async def _choose_files(
    workload: DataLoader, trial: Trial, env: Variables
) -> tuple[Files, config.Part]:
    spec, part, cut_short = trial.pod.spec, config.Part(number=0, of=1, rotates=False), False
    if listing := await list_files(workload, trial, env, suffixes_of(workload)):
        await asyncio.to_thread(narrow, listing, workload)
        too_few = 0 < len(listing.names) < spec.share_count and not workload.files
        at_random = workload.reads_at_random("://" not in listing.root)
        cut_short = bool(workload.max_batches) and not at_random
        if too_few and at_random:
            listing.names *= spec.share_count
            rotates = spec.shares == "Reshuffled"
            part = config.Part(number=trial.pod.index, of=spec.share_count, rotates=rotates)
    return await read_files(workload, trial, listing, cut_short), part


def _check_readers(workload: DataLoader, trial: Trial, files: int) -> None:
    if files < workload.ranks:
        raise Failure(
            Reason.DATASET_NOT_FOUND,
            f"The pod has {format_count(files, 'file')} for {workload.ranks} accelerators, and "
            "each file is read for one accelerator. Read more files, or use fewer accelerators.",
        )
    if files < (workers := workload.ranks * workload.workers):
        idle = f"{workers - files} of {workers} workers"
        trial.notes.append(f"{idle} had nothing to read: each file is read by one worker.")


async def _users_loader(
    workload: DataLoader, trial: Trial, job: config.Job, env: Variables
) -> Driver[Any]:
    assert workload.factory
    assert workload.dataset
    pod, path = trial.pod, await trial.files.locate_existing(workload.dataset)
    trial.timekeeper.shardings[config.EVERY_FILE] = Sharding(pod.spec, pod.index, lambda _: {})
    if not trial.timekeeper.lightly:
        # Not yet: listing the files warms what a loader that lists them would wait for.
        trial.timekeeper.before_the_first = partial(_list_every_file, workload.dataset, trial)
    alone = pod.spec.shares == "Same"
    meeting_place, torchs = await rendezvous(trial, alone)
    paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    settings: config.FactoryJob = {
        **job,
        "factory": workload.factory,
        "options": workload.factory_options or {},
        "path": path,
        "meeting_place": meeting_place,
        "first_rank": 0 if alone else pod.index * workload.ranks,
        "world_size": workload.ranks * (1 if alone else pod.work.pods),
        "folder": str(Path.cwd()),
        "python_path": [str(Path(path).absolute()) for path in paths],
    }
    # Libraries keep caches there, and a pod's root is read-only.
    home = {} if os.access(Path.home(), os.W_OK) else {"HOME": str(pod.temporary)}
    secret = read_secret(pod, workload.factory_secret) if workload.factory_secret else {}
    return Driver(config.FACTORY, settings, workload.ranks, env=home | secret | env | torchs)


async def _list_every_file(folder: str, trial: Trial) -> None:
    pod, every_file = trial.pod, await trial.files.survey(folder)
    trial.timekeeper.shardings[config.EVERY_FILE] = Sharding(
        pod.spec, pod.index, lambda _: every_file
    )


def _check_space(workload: DataLoader, pod: PodContext) -> None:
    assert workload.checkpoint
    own_disk = pod.spec.storage and pod.spec.storage.empty_dir
    needed = 2 * workload.checkpoint.size * workload.ranks * (1 if own_disk else pod.work.pods)
    if (free := pod.volume.free_bytes()) is not None and needed > free:
        raise Failure(
            Reason.DISK_FULL,
            f"A checkpoint and the one before it need {format_bytes(needed)}, and the storage has "
            f"{format_bytes(free)} free. Check workload.dataLoader.checkpoint.size, which is "
            "each accelerator's.",
        )
