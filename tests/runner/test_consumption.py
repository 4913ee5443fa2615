"""What a loader's steps took, of all that it read. Each step here takes 100 bytes."""

import math

import pytest

from feedrate_runner.watching.consumption import Consumption


def watched(steps, held=0, chunk=1, dataset=math.inf, every=5):
    """Of a loader that keeps `held` steps' data in hand, and reads that of `chunk` at a time."""
    seen = Consumption()
    for step in range(every, steps + 1, every):
        read = 100 * min(dataset, chunk * math.ceil((step + held) / chunk))
        seen.note(every, read)
    return seen, read


@pytest.mark.parametrize("held", [0, 8, 100, 5000])
@pytest.mark.parametrize("steps", [80, 600, 20_000])
def test_a_queue_or_a_shuffle_buffer_is_left_out(steps, held):
    seen, read = watched(steps, held)
    assert seen.share() * read == pytest.approx(100 * steps)


@pytest.mark.parametrize("held", [0, 7, 300])
@pytest.mark.parametrize("chunk", [3, 8, 31, 64])
def test_reading_in_chunks_is_never_taken_for_less_than_it_is(chunk, held):
    seen, read = watched(600, held, chunk)
    assert 600 <= seen.share() * read / 100 <= 600 + 2.5 * chunk


@pytest.mark.parametrize("chunk", [250, 400, 5000])
def test_a_few_bursts_give_no_rate(chunk):
    seen, _ = watched(600, chunk=chunk)
    assert seen.share() is None
    assert seen.mostly_at_the_start() == (chunk == 5000)


@pytest.mark.parametrize("held", [8, 50, 100, 200, 500])
def test_a_buffer_that_drains_as_the_data_ends_is_not_taken_for_a_low_demand(held):
    seen, _ = watched(600, held, dataset=600)
    assert (seen.share() or 1) > 0.93


def test_too_few_steps_give_no_rate():
    assert watched(10, held=8)[0].share() is None
