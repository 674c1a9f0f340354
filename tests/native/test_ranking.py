import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native.vectors import RowMeasurement, available_kernels, highest, keep_best
from w2vlite.matutils import unitvec


def reference(products, rows, norms, allowed, excluded, count):
    """Each query's best (row, cosine) pairs, by sorting them all."""
    return [
        sorted(
            (
                (row, product / (norm or 1))
                for product, row, norm, is_allowed in zip(line, rows, norms, allowed, strict=True)
                if is_allowed and (query << 32) + row not in excluded and not np.isnan(product)
            ),
            key=lambda pair: (-pair[1], pair[0]),
        )[:count]
        for query, line in enumerate(products.tolist())
    ]


def arguments(rng, queries=3, width=200, count=5, dtype=np.float32):
    """The values are few and exact, so that there are many ties."""
    rows = np.sort(rng.choice(1000, width, replace=False)).astype(np.int64)
    pairs = (np.arange(queries, dtype=np.int64)[:, np.newaxis] << 32) + rows
    return {
        "best_scores": np.full((queries, count), -np.inf, dtype),
        "best_rows": np.full((queries, count), -1, np.int64),
        "products": rng.choice([*range(-20, 20), np.nan], (queries, width)).astype(dtype),
        "rows": rows,
        "norms": rng.choice([0, 1, 2, 4], width).astype(dtype),
        "allowed": (rng.random(width) < 0.8).view(np.uint8),
        "excluded": pairs[rng.random(pairs.shape) < rng.choice([0, 0.3])],
    }


@given(st.integers(0, 99), st.integers(0, 300), st.integers(1, 40), st.sampled_from([np.float32, np.float64]))
def test_two_blocks_give_the_references_rows(seed, width, count, dtype):
    whole = arguments(np.random.default_rng(seed), width=width, count=count, dtype=dtype)
    columns = ("products", "rows", "norms", "allowed")
    for part in (slice(width // 3), slice(width // 3, None)):
        keep_best(**whole | {name: whole[name][..., part].copy() for name in columns})
    heaps = zip(whole["best_rows"].tolist(), whole["best_scores"].tolist(), strict=True)
    expected = reference(whole["products"], *(whole[name].tolist() for name in (*columns[1:], "excluded")), count)
    assert [{pair for pair in zip(*heap, strict=True) if pair[0] >= 0} for heap in heaps] == list(map(set, expected))


@pytest.mark.parametrize("name", ["best_scores", "best_rows", "products", "rows", "norms", "allowed"])
@pytest.mark.parametrize("part", [np.s_[1:], np.s_[..., 1:]])
def test_shapes_are_checked(name, part):
    whole = arguments(np.random.default_rng(0))
    with pytest.raises(ValueError, match="needs a"):
        keep_best(**whole | {name: whole[name][part].copy()})


@given(st.lists(st.sampled_from([-np.inf, np.nan, -1.0, 0.0, 0.5, 2.0, np.inf]), max_size=200), st.integers(1, 70))
def test_the_highest_scores_are_those_of_a_sort(scores, count):
    pairs = sorted(((place, each) for place, each in enumerate(scores) if each > -np.inf), key=lambda pair: -pair[1])
    assert highest(np.float32(scores), count) == highest(np.float64(scores), count) == pairs[:count]


@pytest.mark.parametrize("kernel", available_kernels())
@pytest.mark.parametrize(("count", "dims"), [(1, 16), (7, 17), (2500, 102), (30, 1), (9, 5), (8, 8)])
def test_cosines_and_lengths_are_those_of_numpy(kernel, count, dims):
    rng = np.random.default_rng(0)
    rows = np.float32(rng.normal(size=(count, dims)) * rng.choice([1, 1, 1, 0, 1e-30, 1e30, np.nan], (count, 1)))
    unit = np.float32(unitvec(rng.normal(size=dims)))
    if dims < available_kernels()[kernel]:
        with pytest.raises(ValueError, match="no kernel"):
            RowMeasurement(kernel, rows, unit)
        return
    lengths = np.linalg.norm(np.float64(rows), axis=1)
    cosines = np.float64(rows) @ unit / np.where(lengths == 0, 1, lengths)
    for given_unit, expected, tolerance in ((unit, cosines, 1e-6), (None, lengths, 0)):
        (job := RowMeasurement(kernel, rows, given_unit)).work()
        np.testing.assert_allclose(job.results, expected, rtol=1e-5, atol=tolerance)
    with pytest.raises(ValueError, match="as long as the unit vector"):
        RowMeasurement(kernel, rows, np.ones(dims + 1, np.float32))
