"""Why pods have not started, and whether waiting can help."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from feedrate_api.reasons import Explanation
from feedrate_operator.children import Job, Pod, WarningEvent
from feedrate_operator.observed import Observed, Refusal
from feedrate_operator.policies.remedies import Remedy, Stage, remedy_for
from feedrate_operator.wording import quote

_STAGES: dict[str, Stage] = {
    "FailedCreate": "create",
    "ProvisioningFailed": "provision",
    "FailedScaleUp": "scale",
    "FailedMount": "mount",
    "FailedAttachVolume": "mount",
    "FailedCreatePodSandBox": "run",
    "Failed": "pull",
}
TELLING_WARNINGS = frozenset(_STAGES)

_SUMMARY = "Unable to attach or mount volumes"
"""The kubelet's word on all of a pod's volumes, which says less than a driver's own error."""
_ORDINARY_WAITS = ("ContainerCreating", "PodInitializing", "")
_CANNOT: dict[Stage, str] = {
    "create": "cannot be created",
    "schedule": "cannot be scheduled",
    "provision": "gets no volume",
    "scale": "gets no new node",
    "mount": "cannot mount a volume",
    "pull": "cannot pull its image",
    "run": "cannot start",
}


@dataclass(frozen=True)
class Obstacle:
    cause: Explanation
    hopeless_at: datetime | None


@dataclass(frozen=True)
class _Evidence:
    who: str
    stage: Stage
    said: str
    first: datetime
    last: datetime | None = None
    """None for a state that still holds. What an event tells of may have passed since."""


def in_the_way(job: Job, observed: Observed) -> Obstacle | None:
    """The most decisive of the things that keep a Job's pods from starting."""
    warnings = defaultdict(list)
    for warning in sorted(observed.warnings, key=lambda each: (each.last, each.version)):
        warnings[warning.about].append(warning)
    pods = observed.pods_of(job.name)
    evidence = list(_told("A pod", warnings[job.uid])) if len(pods) < job.count else []
    for pod in pods:
        if not pod.main.started:
            evidence += _about(pod, warnings[pod.uid])
    for claim in observed.volume_claims:
        if claim.name in job.claims and not claim.bound:
            evidence += _told(f"The claim {claim.name}", warnings[claim.uid])
    return _weigh(evidence)


def refused(refusal: Refusal) -> Obstacle:
    obstacle = _weigh(
        [_Evidence("The Job", "create", refusal.message, refusal.first, refusal.last)]
    )
    assert obstacle
    return obstacle


def _about(pod: Pod, warnings: list[WarningEvent]) -> Iterator[_Evidence]:
    if (remark := pod.unschedulable) and remark.reason == "Unschedulable":
        # The scheduler goes on to say whom it could not preempt.
        said = remark.message.partition(" preemption:")[0]
        yield _Evidence(str(pod), "schedule", said, remark.time or pod.created)
    # A volume that troubled a pod before it had a sandbox has been mounted since.
    current = [
        each
        for each in warnings
        if each.reason != "Failed"
        and each.last >= (pod.sandbox_made or each.last)
        and not (pod.node and each.reason == "FailedScaleUp")
    ]
    yield from _told(str(pod), current)
    for waiting in (each.waiting for each in pod.containers):
        if waiting is None or waiting.reason in _ORDINARY_WAITS:
            continue
        stage: Stage = "pull" if "Image" in waiting.reason else "run"
        # Between tries the container's state may say no more than that it is backing off.
        pulls = [each for each in warnings if each.message.startswith("Failed to pull")]
        if stage == "pull" and pulls:
            yield from _told(str(pod), pulls)
        else:
            said = f"{waiting.reason}: {waiting.message}"
            yield _Evidence(str(pod), stage, said, pod.created, pod.created)


def _told(who: str, warnings: list[WarningEvent]) -> Iterator[_Evidence]:
    for each in warnings:
        said = each.message.removeprefix("Error creating: ")
        yield _Evidence(who, _STAGES[each.reason], said, each.first, each.last)


def _weigh(evidence: Iterable[_Evidence]) -> Obstacle | None:
    # Messages about one trouble differ in their details. The first stands for all, unless
    # it had ended before the next began, as a node's brief lack of rights to a new claim does.
    troubles: dict[Remedy, _Evidence] = {}
    for each in evidence:
        if remedy := remedy_for(each.stage, each.said):
            known = troubles.setdefault(remedy, each)
            if known.who == each.who and known.last and each.last:
                first, last = min(known.first, each.first), max(known.last, each.last)
                follows = known.last < each.first and not each.said.startswith(_SUMMARY)
                troubles[remedy] = replace(each if follows else known, first=first, last=last)
    obstacles = [_obstacle(*trouble) for trouble in reversed(troubles.items())]
    return min(obstacles, key=lambda each: each.hopeless_at is None, default=None)


def _obstacle(remedy: Remedy, evidence: _Evidence) -> Obstacle:
    message = f"{evidence.who} {_CANNOT[evidence.stage]}: {quote(evidence.said)} {remedy.fix}"
    hopeless_at = None
    if remedy.patience_seconds is not None:
        due = evidence.first + timedelta(seconds=remedy.patience_seconds)
        hopeless_at = due if due <= (evidence.last or due) else None
    return Obstacle(Explanation(reason=remedy.reason, message=message), hopeless_at)
