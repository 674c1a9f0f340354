import numpy as np
import pytest

from tests.rnn import reference
from tests.rnn.cases import assert_close, slopes
from w2vlite._native.networks import Attention, Batch, available_kernels

QUERIES, MEMORY = [3, 0, 2, 1, 4], [19, 2, 0, 1, 5]


def by_reference(queries, memory):
    pairs = zip(np.split(queries, np.cumsum(QUERIES)), np.split(memory, np.cumsum(MEMORY)), strict=True)
    return np.concatenate([reference.attend(np.float64(own), np.float64(seen)) for own, seen in pairs])


@pytest.mark.parametrize("variant", available_kernels())
def test_matches_the_reference_and_its_finite_differences(variant):
    rng = np.random.default_rng(0)
    queries, memory, d = (np.float32(rng.normal(size=(sum(lengths), 5))) for lengths in (QUERIES, MEMORY, QUERIES))
    attention = Attention(variant, queries, Batch(QUERIES), memory, Batch(MEMORY))
    d_queries, d_memory = attention.backward(d)
    assert_close(attention.contexts, by_reference(queries, memory))
    assert_close(d_queries, slopes(lambda moved: np.vdot(by_reference(moved, memory), d), queries))
    assert_close(d_memory, slopes(lambda moved: np.vdot(by_reference(queries, moved), d), memory))


def test_the_binding_checks_shapes():
    rows, variant = np.ones((3, 2), np.float32), available_kernels()[0]
    for memory, lengths in [(rows, [4]), (rows, [1, 2]), (np.ones((3, 5), np.float32), [3])]:
        with pytest.raises(ValueError, match=r"shape|longer"):
            Attention(variant, rows, Batch([3]), memory, Batch(lengths))
    with pytest.raises(ValueError, match="shape"):
        Attention(variant, rows, Batch([3]), rows, Batch([3])).backward(rows[1:])
