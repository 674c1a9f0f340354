import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native.changes import add_changes, apply_changes, find_changes
from w2vlite.distributed._rounds import plan_epochs, share


def merge(base, replicas):
    out = np.empty_like(base)
    apply_changes(out, base, functools.reduce(add_changes, [find_changes(each.copy(), base) for each in replicas]))
    return out


def merge_slowly(base, replicas):
    changes = np.float64(replicas) - base
    total, apart = changes.sum(axis=0), (changes**2).sum(axis=(0, 2))
    return base + total * np.minimum(1, apart / np.maximum((total**2).sum(axis=1), 1e-99))[:, None]


@given(st.integers(1, 5), st.integers(1, 9), st.integers(1, 40), st.floats(0, 1))
def test_the_merge_matches_the_reference(count, rows, dims, density):
    rng = np.random.default_rng(dims)
    base = rng.normal(size=(rows, dims)).astype(np.float32)
    is_changed = rng.random((count, rows, 1)) < density
    replicas = np.float32(base + rng.normal(0.5, size=(count, rows, dims)) * is_changed)
    np.testing.assert_allclose(merge(base, replicas), merge_slowly(base, replicas), atol=1e-5)
    assert find_changes(replicas[0].copy(), base)[0].tolist() == np.flatnonzero(is_changed[0]).tolist()


def test_orthogonal_changes_add_up_and_equal_ones_are_averaged():
    replicas = np.float32([[[1, 0], [3, 4]], [[0, 2], [3, 4]]])
    assert merge(np.zeros((2, 2), np.float32), replicas).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("rows", "shape"), [([1, 0], (2, 2)), ([-1], (1, 2)), ([3], (1, 2)), ([0], (1, 3)), ([0], (2, 2))]
)
def test_the_binding_checks_rows_and_shapes(rows, shape):
    base = np.zeros((3, 2), np.float32)
    with pytest.raises(ValueError, match="the changes'"):
        apply_changes(base.copy(), base, (np.int32(rows), np.ones(shape, np.float32), np.ones(len(rows))))


@given(st.integers(1, 4), st.integers(1, 40), st.booleans(), st.integers(0, 500))
def test_rounds_cover_each_epoch_on_one_falling_rate(epochs, rounds, warms_up, tokens):
    plans = plan_epochs(epochs, rounds, warms_up, 0.5, 0.1)
    for plan in plans:
        assert [token for step in plan for token in share(range(tokens), step.start, step.stop)] == list(range(tokens))
        assert len(plan) >= rounds if warms_up else len(plan) == rounds
    rates = [rate for plan in plans for step in plan for rate in step.rates]
    assert (rates[0], rates[-1], rates[1:-1:2]) == (0.5, pytest.approx(0.1), rates[2::2])
