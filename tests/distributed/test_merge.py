import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native.changes import add_changes, apply_changes, find_changes
from w2vlite.distributed._buffers import Buffers
from w2vlite.distributed._rounds import plan_epochs, share


def room(base):
    return np.empty(base.shape, np.uint16)


def merge(base, replicas, *rule):
    out, changes = np.empty_like(base), [find_changes(room(base), each, base) for each in replicas]
    apply_changes(out, base, functools.reduce(lambda *pair: add_changes(room(base), *pair), changes), *rule)
    return out


def merge_slowly(base, replicas, boldness, safe_norm):
    changes = replicas.astype(np.float64) - base
    total, allowed = changes.sum(axis=0), np.maximum(boldness * (changes**2).sum(axis=(0, 2)), safe_norm**2)
    return base + total * np.minimum(1, allowed / np.maximum((total**2).sum(axis=1), 1e-99))[:, None]


@given(st.integers(1, 5), st.integers(1, 9), st.integers(1, 300), st.floats(0, 1), st.floats(1, 2), st.floats(0, 9))
def test_the_merge_matches_the_reference(count, rows, dims, density, boldness, safe_norm):
    rng, rule = np.random.default_rng(dims), (boldness, safe_norm)
    base = rng.normal(size=(rows, dims)).astype(np.float32)
    is_changed = rng.random((count, rows, 1)) < density
    replicas = (base + rng.uniform(0.1, 1, size=(count, rows, dims)) * is_changed).astype(np.float32)
    expected = merge_slowly(base, replicas, *rule) - base
    np.testing.assert_allclose(merge(base, replicas, *rule) - base, expected, rtol=count * 2**-7)  # of bfloat16
    assert find_changes(room(base), replicas[0], base)[0].tolist() == np.flatnonzero(is_changed[0]).tolist()


def test_orthogonal_and_small_changes_add_up_and_equal_ones_are_damped():
    replicas = np.float32([[[1, 0], [0.25, 0], [2, 4]], [[0, 2], [0.25, 0], [2, 4]]])
    assert merge(np.zeros((3, 2), np.float32), replicas, 1.5, 0.5).tolist() == [[1, 2], [0.5, 0], [3, 6]]


@pytest.mark.parametrize(
    ("rows", "shape"), [([1, 0], (2, 2)), ([-1], (1, 2)), ([3], (1, 2)), ([0], (1, 3)), ([0], (2, 2))]
)
def test_the_binding_checks_rows_and_shapes(rows, shape):
    base = np.zeros((3, 2), np.float32)
    with pytest.raises(ValueError, match="the changes'"):
        apply_changes(base.copy(), base, (np.int32(rows), np.ones(shape, np.uint16), np.ones(len(rows))), 1, 0)


@given(st.integers(1, 4), st.integers(1, 40), st.booleans(), st.integers(0, 500))
def test_rounds_cover_each_epoch_on_one_falling_rate(epochs, rounds, warms_up, tokens):
    plans = plan_epochs(epochs, rounds, warms_up, 0.5, 0.1)
    for plan in plans:
        assert [token for step in plan for token in share(range(tokens), step.start, step.stop)] == list(range(tokens))
        assert len(plan) >= rounds if warms_up else len(plan) == rounds
    rates = [rate for plan in plans for step in plan for rate in step.rates]
    assert (rates[0], rates[-1], rates[1:-1:2]) == (0.5, pytest.approx(0.1), rates[2::2])


def test_a_buffer_is_lent_again_only_when_its_last_view_is_gone():
    buffers = Buffers()
    changes = find_changes(buffers.take((3, 2), np.uint16), *np.float32([np.ones((3, 2)), np.zeros((3, 2))]))
    address = changes[1].ctypes.data
    other = buffers.take((3, 2), np.uint16)
    assert other.ctypes.data != address
    del changes
    assert buffers.take((3, 2), np.uint16).ctypes.data == address
