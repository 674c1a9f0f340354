import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite.distributed._member import Buffers
from w2vlite.distributed._rounds import plan_rounds, schedule_for, share
from w2vlite.distributed._run import spread


@given(st.integers(1, 4), st.integers(1, 40), st.integers(1, 9), st.integers(0, 500))
def test_rounds_cover_each_epoch_on_one_falling_rate(epochs, rounds, replicas, tokens):
    plan = plan_rounds(epochs, rounds, replicas)
    assert [step.number for step in plan] == list(range(len(plan)))
    for epoch in range(epochs):
        steps = [step for step in plan if step.epoch == epoch]
        assert [token for step in steps for token in share(range(tokens), step.start, step.stop)] == list(range(tokens))
        assert len(steps) >= rounds if replicas > 1 else len(steps) == rounds
    schedule = schedule_for(epochs, tokens, replicas)
    rates = [schedule.rate(step.epoch + part, 0.5, 0.1) for step in plan for part in (step.start, step.stop)]
    assert (rates[0], rates[-1], rates[1:-1:2]) == (0.5, pytest.approx(0.1), rates[2::2])
    assert rates == sorted(rates, reverse=True)


@given(st.lists(st.sampled_from("abcde"), min_size=1), st.sets(st.sampled_from("abcde"), min_size=1))
def test_replicas_are_spread_evenly_and_then_stay(homes, workers):
    moved = spread(homes, workers)
    loads = [moved.count(worker) for worker in workers]
    assert (sum(loads), max(loads) - min(loads) <= 1) == (len(homes), True)
    assert spread(moved, workers) == moved


def test_a_buffer_is_lent_again_only_when_its_last_view_is_gone():
    buffers = Buffers()
    view = buffers.take((3, 2), np.uint16)[:1]
    address = view.ctypes.data
    other = buffers.take((3, 2), np.uint16)
    assert other.ctypes.data != address
    del view
    assert buffers.take((3, 2), np.uint16).ctypes.data == address
