"""Real runner processes, started one by one, so that a test can delay, starve or kill each."""

import contextlib
import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime

import psutil

from feedrate_api.planning.steps import Step
from feedrate_api.planning.work import work_for
from feedrate_api.records import (
    POD_FILE,
    PROBES_FILE,
    OutcomesRecord,
    PodRecord,
    ProbesRecord,
    RunRecord,
    attempt_folder,
)
from feedrate_api.records.work import Location, Message, Site
from feedrate_runner.launch import engines
from feedrate_runner.launch.ports import free_port
from tests.support.manifests import plan
from tests.support.processes import wait_for
from tests.support.trees import report_of

WAIT_SECONDS = 180


class Pod:
    def __init__(self, work, index, folder, prefix=(), env=None):
        name = f"{work.kind}-{index}-{uuid.uuid4().hex}"
        work_file, self._message, self._log = (
            folder / f"{name}.{e}" for e in ("json", "end", "log")
        )
        work_file.write_text(work.model_dump_json())
        own = {"JOB_COMPLETION_INDEX": str(index), "FEEDRATE_MESSAGE_FILE": str(self._message)}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, sys.executable, "-m", "feedrate_runner", work_file],
                env=os.environ | own | (env or {}),
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text()

    def until_it_says(self, words):
        wait_for(lambda: words in self.log or self.process.poll() is not None, WAIT_SECONDS, 0.05)
        assert words in self.log, self.log

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def ranks(self):
        return [each for each in self.family() if each.parent().name() == "hydra_pmi_proxy"]

    def failure(self):
        """Waits for its end, and gives the cause in its message, if there is one."""
        self.process.wait(WAIT_SECONDS)
        assert self._message.exists(), self.log
        failure = Message.model_validate_json(self._message.read_bytes()).failure
        assert self.process.returncode == (1 if failure else 0)
        return failure


class Bench(contextlib.AbstractContextManager):
    """One run of a spec, with its data and results below a folder."""

    def __init__(self, folder, data=None, **spec):
        self.plan = plan(**spec)
        self.point = self.plan.points[0]
        if not self.point.spec.workload.chosen.runs_users_code:
            engines.ensure(self.point.spec.engine)
        self.run = RunRecord(
            name="test",
            namespace="tests",
            uid=str(uuid.uuid4()),
            created=datetime.now(UTC),
            spec=self.plan.spec,
        )
        self.folder, self.data = folder, data or folder / "data"
        self.tree = folder / "results" / self.run.folder
        for each in (self.folder, self.data):
            each.mkdir(parents=True, exist_ok=True)
        self.site = Site(
            results=Location(url=str(self.tree)),
            data=Location(url=str(self.data)),
            leader=f"127.0.0.1:{free_port()}",
            token=uuid.uuid4().hex,
            local=True,
        )
        self._pods = []

    def __exit__(self, *_):
        for pod in self._pods:
            pod.process.kill()
            pod.process.wait()

    def start(self, kind, index=0, number=1, prefix=(), env=None, **changes):
        step = Step(kind) if kind == "start" else Step(kind, number, self.point)
        work = work_for(step, self.plan, self.run, OutcomesRecord(outcomes=[]), self.site)
        self._pods.append(Pod(work.model_copy(update=changes), index, self.folder, prefix, env))
        return self._pods[-1]

    def start_all(self, kind, **options):
        count = Step(kind, 1, self.point).pods
        return [self.start(kind, index, **options) for index in range(count)]

    def step(self, kind, **options):
        """Takes a step that must succeed, and gives its pods."""
        return succeeded(self.start_all(kind, **options))

    def prepare(self):
        start = self.start_all("start")
        if self.point.dataset_place:
            self.step("dataset")
        succeeded(start)
        return self

    def output(self, index=0, number=1):
        return self.tree / attempt_folder(number, 1) / "pods" / str(index)

    def record(self, index=0, number=1):
        return PodRecord.model_validate_json((self.output(index, number) / POD_FILE).read_bytes())

    def records(self, number=1):
        return [self.record(index, number) for index in range(self.point.spec.pods)]

    def later(self, index=0):
        """What the pod stored after its record."""
        return ProbesRecord.model_validate_json((self.output(index) / PROBES_FILE).read_bytes())

    def metrics(self):
        """Each pod's, as the report has them."""
        if not (self.tree / "run.json").exists():
            self.step("start")
        return [pod.metrics for pod in report_of(self.tree).pods]

    def judged(self):
        """The parser's view of the run's one point."""
        (point,) = report_of(self.tree).points
        return point


def succeeded(pods):
    for pod in pods:
        assert pod.failure() is None, pod.log
    return pods


def reasons(point):
    return {reason.code: reason for reason in point.reasons}
