"""A trial's figures as it goes, from steps whose times were planted."""

import math
from types import SimpleNamespace

import pytest

from feedrate_api.records.now import Now
from feedrate_api.workloads.base import Traffic
from feedrate_runner.pod import pace as module
from feedrate_runner.pod.pace import Pace, Stretch
from feedrate_runner.trial.live import Board

MIB = 2**20


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def go(pace, clock, steps, seconds, computed=0.0, processes=2):
    for _ in range(steps):
        clock.now += seconds
        for process in range(processes):
            pace.add(process, Stretch(seconds, MIB, computed))


@pytest.mark.parametrize("seconds", [0.5, 0.7, 3, 40])
def test_the_rate_is_the_same_wherever_the_moment_falls_in_a_step(clock, seconds):
    pace = Pace()
    pace.begin("train", 1)
    assert pace.rates() is None
    go(pace, clock, 20, seconds, computed=seconds / 4)
    for _ in range(3):
        assert pace.rates() == pytest.approx((2 * MIB / seconds, 0.25))
        clock.now += seconds / 3


def test_now_follows_a_fall_and_a_stall_that_a_mean_would_hide(clock):
    pace = Pace()
    pace.begin("read", 1)
    go(pace, clock, 1000, 0.5)
    go(pace, clock, 3, 2)
    assert pace.rates() == (pytest.approx(MIB), None)
    clock.now += 10
    assert pace.rates().bytes_per_second == 0


def test_the_time_left_leaves_out_what_was_not_timed(clock):
    pace = Pace()
    pace.begin("train", 1)
    go(pace, clock, 10, 2, computed=0.5)
    pace.end()
    clock.now += 300
    pace.begin("train", 2)
    go(pace, clock, 5, 2, computed=0.5)
    assert pace.seconds_left(Traffic(bytes=60 * MIB)) == pytest.approx(30)
    assert pace.seconds_left(Traffic(bytes=1, least_seconds=30)) == pytest.approx(90)
    assert pace.seconds_left(Traffic()) is None


def left_by_either_measure(pace, steps):
    """Of a trial of so many steps, each of which computes for 0.1 s."""
    demands = Traffic(bytes=steps * 2 * MIB), Traffic(bytes=1, least_seconds=steps * 0.1)
    return [pace.seconds_left(demand) for demand in demands]


@pytest.mark.parametrize("seconds", [0.5, 0.7, 3, 40])
@pytest.mark.parametrize("start", [0, 0.3, 30])
def test_the_time_left_is_right_to_a_step_from_the_first_time_that_it_is_said(
    clock, seconds, start
):
    pace, said = Pace(), []
    pace.begin("train", 1)
    for done in range(1, 30):
        go(pace, clock, 1, seconds + start * (done == 1), computed=0.1)
        ended = clock.now
        for part in (0, 0.5, 0.99):
            clock.now = ended + part * seconds
            said += [(left, (30 - done) * seconds) for left in left_by_either_measure(pace, 30)]
        clock.now = ended
    # It is said once the steps after the first have taken 5 s.
    unsaid = 6 * math.ceil(5 / seconds)
    assert [left for left, _ in said[:unsaid]] == [None] * unsaid
    assert [left for left, _ in said[unsaid:]] == pytest.approx([true for _, true in said[unsaid:]])


def test_a_stall_adds_to_the_time_left_while_it_lasts(clock):
    pace = Pace()
    pace.begin("train", 1)
    go(pace, clock, 11, 1, computed=0.1)
    assert left_by_either_measure(pace, 31) == pytest.approx([20, 20])
    clock.now += 12  # 10 s more than a step may take
    assert left_by_either_measure(pace, 31) == pytest.approx([40, 40])


def test_a_process_that_ends_its_share_early_does_not_shorten_the_time_left(clock):
    pace = Pace()
    pace.begin("save", 1)
    go(pace, clock, 100, 1, processes=2)
    go(pace, clock, 100, 1, processes=1)
    pace.end()
    assert pace.seconds_left(Traffic(bytes=600 * MIB)) == pytest.approx(200, rel=0.01)


def heard(*notes):
    board = Board()
    usual = {"doing": "in train 1", "waiting": False, "phase": "train 1", "left": None}
    for pod, note in enumerate(notes):
        board.hear(pod, usual | note)
    return board


def test_pod_0_speaks_for_all_and_goes_by_the_slowest():
    now = heard({"rates": [30 * MIB, 1], "left": 5}, {"rates": [10 * MIB, 0.5], "left": 70}).now()
    assert (
        str(now) == "Now 40.0 MiB/s, 75% busy, in train 1 (0 s into the trial, about 70 s to go)."
    )
    assert Now.parse(str(now)) == now
    assert Now.parse("Timing train 1.") is None


def test_no_time_left_is_said_while_a_pod_at_work_does_not_know_its_own():
    assert heard({"rates": [MIB, 1], "left": 5}, {"rates": [MIB, 1]}).now().seconds_left is None


def test_a_wait_names_the_pod_and_what_it_is_doing():
    silent = heard({"rates": [MIB, 1]}, {"rates": None})
    assert (silent.now(), silent.wait()) == (None, "Waiting for pod 1 to end a step, in train 1.")
    idle = {"rates": None, "phase": None}
    board = heard(idle | {"waiting": True}, idle | {"doing": "preparing the cache for train 2"})
    assert board.wait() == "Waiting for pod 1: preparing the cache for train 2."


def test_figures_are_said_only_as_pod_0s_own_arrive(clock, monkeypatch, capsys):
    monkeypatch.setattr("feedrate_runner.trial.live.time", module.time)
    board = heard(*[{"rates": [MIB, 1]}] * 2)
    note = {"doing": "in train 1", "waiting": False, "phase": "train 1", "left": None}
    clock.now += 2
    board.hear(1, note | {"rates": [MIB, 1]})
    assert capsys.readouterr().err == ""
    for _ in range(2):
        board.hear(0, note | {"rates": [3 * MIB, 1]})
    assert capsys.readouterr().err == "Now 4.00 MiB/s, 100% busy, in train 1.\n"


def test_a_trials_total_is_over_the_time_in_which_any_pod_read():
    board = Board()
    # Each pod is the slower in one epoch, and reads for 30 s. Some pod reads for 40 s.
    for pod, windows in enumerate([[[0, 10], [100, 120]], [[0, 20], [100, 110]]]):
        board.hear(pod, {"windows": windows})
        board.hear(pod, {"bytes": 200 * MIB, "au": 40 + 20 * pod})
    assert board.figures().plain() == {"mibPerSecond": 10, "auPercent": 50}
