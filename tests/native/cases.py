"""Random training problems, and the comparison of a kernel with the reference."""

import numpy as np

from tests.native.reference import Reference
from w2vlite._native.vectors import Noise, huffman_paths

MATRICES = ("vectors", "noise_weights", "tree_weights", "ngram_vectors", "tag_vectors")
OBJECTIVES = {"noise": {"negative": 5}, "tree": {"negative": 0, "tree": True}, "both": {"negative": 3, "tree": True}}
RATE = 0.025
FACTORS = {
    "factors": np.resize(np.float32([0, 0.5, 1, 3]), 301),
    "noise_factors": np.resize(np.float32([1, 2, 4]), 300),
    "tree_factors": np.resize(np.float32([3, 1]), 300),
}


def paths_by_id(counts):
    """A tree in which the last id, which stands for no word, has an empty path."""
    starts, nodes, bits = huffman_paths(counts)
    return np.append(starts, starts[-1]), nodes, bits


def random_ngrams(ids, dims, most, has_factors):
    """Up to so many for each id, among 500 buckets."""
    rng = np.random.default_rng(most)
    starts = np.append(0, rng.integers(most + 1, size=ids).cumsum())
    return {
        "ngram_vectors": (rng.normal(size=(500, dims)) / dims**0.25 / most**0.5).astype(np.float32),
        "ngrams": (starts, rng.integers(500, size=starts[-1])),
        "ngram_factors": rng.choice(np.float32([0, 0.5, 1]), starts[-1]) if has_factors else None,
    }


def problem(
    dims, skip_gram=True, negative=5, tree=False, words=300, tokens=150, ngrams=0, ngram_factors=False, **options
):
    """Return (the arguments of a Model, (ids, ends, rates))."""
    rng = np.random.default_rng(dims)
    counts = rng.integers(1, 100, words).astype(float)

    def weights():
        return (rng.normal(size=(words, dims)) / dims**0.25).astype(np.float32)

    arguments = {
        "vectors": weights(),
        "rows": np.append(rng.permutation(words), -1),
        "keep": rng.integers(2**31, 2**32, words + 1),
        "skip_gram": skip_gram,
        "window": (5, 5),
        "negative": negative,
        "noise_weights": weights() if negative else None,
        "tree_weights": weights() if tree else None,
        "paths": paths_by_id(counts),
        "noise": Noise(np.cumsum(counts)),
        **(random_ngrams(words + 1, dims, ngrams, ngram_factors) if ngrams else {"ngram_vectors": None}),
        **options,
    }
    ends = np.array([0, 1, 3, 3, 7, tokens // 2, tokens], np.int64)
    rates = np.linspace(RATE, RATE / 2, len(ends), dtype=np.float32)
    return arguments, (rng.integers(-1, words + 1, tokens).astype(np.int32), ends, rates)


def assert_matches_reference(run, arguments, sentences, seed=7, kind=Reference, tags=(), **options):
    """`run(arguments, sentences, seed)` trains the arrays in place and returns (words, loss)."""
    names = [name for name in MATRICES if arguments.get(name) is not None]
    before = {name: arguments[name].astype(np.float64) for name in names}
    reference = kind(**{**arguments, **{name: before[name].copy() for name in names}}, **options)
    expected_words, expected_loss = reference.train(*sentences, seed, *tags)

    words, loss = run(arguments, sentences, seed)

    assert words == expected_words > 0
    np.testing.assert_allclose(loss, expected_loss, rtol=1e-5)
    for name in names:
        change, expected = arguments[name] - before[name], getattr(reference, name) - before[name]
        np.testing.assert_allclose(change, expected, atol=2e-4 * np.abs(expected).max(), err_msg=name)
        assert not change[expected == 0].any(), name
