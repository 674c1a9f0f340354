"""Replicas on threads, and the exchange of changes between machines, against NumPy."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.native.cases import MATRICES, OBJECTIVES, problem
from tests.native.reference import Reference, merged_replicas
from w2vlite._native import vectors as changes
from w2vlite._native.vectors import Model, Replica, Trainer, available_kernels

ROUNDS = [0, 2, 5, 6], [6, 7], [7, 8, 9, 10]  # the sentences at which each round is divided among its replicas
RULES = [(1.4, 0.01), (1, 0), (1.2, 0.03)]
each_objective = pytest.mark.parametrize(
    "objective", [*OBJECTIVES.values(), {"ngrams": 9}], ids=[*OBJECTIVES, "ngrams"]
)


def sliced_problem(**options):
    arguments, (ids, *_) = problem(20, words=130, tokens=400, **options)
    return arguments, (ids, np.arange(40, 401, 40, dtype=np.int64), np.linspace(0.025, 0.01, 10, dtype=np.float32))


def slices_of(sentences, bounds):
    """Yield (ids, ends, rates, seed) for each replica of a round."""
    ids, ends, rates = sentences
    for first, end in itertools.pairwise(bounds):
        start, stop = np.append(0, ends)[[first, end]]
        yield ids[start:stop], ends[first:end] - start, rates[first:end], first


def train_rounds_slowly(arguments, sentences):
    weights = {name: arguments[name].astype(np.float64) for name in MATRICES if arguments.get(name) is not None}
    totals = np.zeros(2)
    for bounds, rule in zip(ROUNDS, RULES, strict=True):
        replicas = [Reference(**arguments | {name: weights[name].copy() for name in weights}) for _ in bounds[1:]]
        for replica, part in zip(replicas, slices_of(sentences, bounds), strict=True):
            totals += replica.train(*part)
        for name, base in weights.items():
            base += merged_replicas(np.array([getattr(replica, name) for replica in replicas]) - base, *rule)
    return weights, totals


@pytest.mark.parametrize("kernel", available_kernels())
@each_objective
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
def test_rounds_match_the_reference(kernel, skip_gram, objective):
    arguments, sentences = sliced_problem(skip_gram=skip_gram, **objective)
    expected, totals = train_rounds_slowly(arguments, sentences)
    tolerance = 2e-4 * np.abs(expected["vectors"] - arguments["vectors"]).max()
    trainer = Trainer(Model(**arguments), kernel, compute_loss=True)
    replicas, results = [Replica(trainer) for _ in range(3)], []
    with ThreadPoolExecutor(2) as pool:
        for bounds, rule in zip(ROUNDS, RULES, strict=True):
            parts = zip(slices_of(sentences, bounds), replicas, strict=False)
            jobs = [pool.submit(trainer.train, *part, replica=replica) for part, replica in parts]
            results += [job.result() for job in jobs]
            for job in [pool.submit(trainer.merge, replicas, stripe, 2, *rule) for stripe in range(2)]:
                job.result()
    np.testing.assert_allclose(np.sum(results, axis=0), totals, rtol=1e-5)
    for name, weights in expected.items():
        np.testing.assert_allclose(arguments[name], weights, atol=tolerance, err_msg=name)


@each_objective
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("way", ["alone", "hot rows", "rounds"])
def test_every_row_that_changes_is_marked(skip_gram, objective, way):
    arguments, sentences = problem(20, skip_gram, words=3000, **objective)
    before = {name: arguments[name].copy() for name in MATRICES if arguments.get(name) is not None}
    hot = 100 * (way == "hot rows")
    arguments["hot_ngrams"] = np.arange(hot, dtype=np.int64) * 3
    trainer = Trainer(Model(**arguments), next(iter(available_kernels())), hot_rows=hot, hot_nodes=hot, marks_rows=True)
    replica = Replica(trainer) if way == "rounds" else None
    trainer.train(*sentences, 0, replica=replica)
    trainer.merge([replica] if replica else [], 0, 1, 1, 0)
    for name, marks in zip(
        MATRICES[:4], map(trainer.touched.get, ["vectors", "syn1neg", "syn1", "ngrams"]), strict=True
    ):
        has_changed = np.any(arguments[name] != before.get(name), axis=1) if name in before else marks > 1
        assert marks[has_changed].all()
        assert marks.sum() <= 1.2 * has_changed.sum() + hot


@each_objective
def test_a_replica_starts_afresh_and_leaves_the_model_alone(objective):
    def trained(seeds):
        arguments, sentences = sliced_problem(**objective)
        names = [name for name in MATRICES if arguments.get(name) is not None]
        before = [arguments[name].copy() for name in names]
        trainer = Trainer(Model(**arguments), "blas")
        replica = Replica(trainer)
        for seed in seeds:
            trainer.train(*sentences, seed, replica=replica)
        np.testing.assert_equal([arguments[name] for name in names], before)
        trainer.merge([replica], 0, 1, 1, 0)
        return [arguments[name] for name in names]

    np.testing.assert_equal(trained([1, 2]), trained([2]))


def test_the_binding_checks_replicas_and_stripes():
    arguments, (ids, ends, rates) = sliced_problem()
    trainer, other = (Trainer(Model(**arguments), "blas") for _ in range(2))
    replica = Replica(trainer)
    with pytest.raises(ValueError, match="another trainer"):
        other.train(ids, ends, rates, 0, replica=replica)
    with pytest.raises(ValueError, match="another trainer"):
        other.merge([replica], 0, 1, 1, 0)
    with pytest.raises(ValueError, match="an id"):
        trainer.train(ids + 1000, ends, rates, 0, replica=replica)
    with pytest.raises(ValueError, match="no stripe"):
        trainer.merge([replica], 2, 2, 1, 0)
    with pytest.raises(ValueError, match="hot rows"):
        Replica(Trainer(Model(**arguments), "blas", hot_rows=1))
    assert trainer.train(ids, ends, rates, 0, replica=replica)[0]


def sparse(dense):
    """For multiples of an eighth, whose exponent field is 124."""
    rows = np.flatnonzero(dense.any(axis=1)).astype(np.int32)
    return rows, np.int8(np.column_stack([dense[rows] * 8, np.full(len(rows), 124)]))


def dense(listed, shape):
    rows, values = listed
    matrix = np.zeros(shape, np.float32)
    matrix[rows] = values[:, :-1] * 2.0 ** (values[:, -1:].view(np.uint8) - 127.0)
    return matrix


def room(rows, dims):
    return np.empty((rows, dims + 1), np.int8)


def random_changes(count, rows, dims, density):
    """Eighths, which need no rounding."""
    rng = np.random.default_rng(dims)
    return np.float32(rng.integers(1, 9, (count, rows, dims)) / 8 * (rng.random((count, rows, 1)) < density))


def assert_rounded(found, expected):
    assert (abs(found - expected) <= abs(expected).max(axis=1, keepdims=True) / 126).all()


def merge(parts, *rule):
    return dense(changes.merge(room(*parts[0].shape), map(sparse, parts), *rule), parts[0].shape)


@given(st.integers(1, 5), st.integers(1, 9), st.integers(1, 300), st.floats(0, 1), st.floats(1, 2), st.floats(0, 9))
def test_the_merge_matches_the_reference(count, rows, dims, density, boldness, safe_norm):
    parts = random_changes(count, rows, dims, density)
    expected = merged_replicas(parts.astype(np.float64), boldness, safe_norm)
    assert_rounded(merge(parts, boldness, safe_norm), expected)


@pytest.mark.parametrize("largest", [1e-30, 0.001, 0.99, 0.999, 1, 1.9999, 1e30])
def test_changes_of_any_size_are_rounded_without_bias(largest):
    learned = np.random.default_rng(0).uniform(-largest, largest, (50, 200)).astype(np.float32)
    found = changes.Stripe(0 * learned, learned, np.ones(50, np.uint8)).take_changes(room(50, 200), True)
    assert_rounded(rounded := dense(found, learned.shape), learned)
    assert np.abs(rounded).mean() / np.abs(learned).mean() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, -np.inf])
def test_the_merge_notices_a_change_that_is_not_finite(bad):
    stripe = changes.Stripe(np.zeros((1, 3), np.float32), np.float32([[1, bad, 0]]), np.ones(1, np.uint8))
    assert changes.merge(room(1, 3), [stripe.take_changes(room(1, 3), True)], 1, 0) is None


def test_orthogonal_and_small_changes_add_up_and_equal_ones_are_damped():
    parts = np.float32([[[1, 0], [0.25, 0], [2, 4]], [[0, 2], [0.25, 0], [2, 4]]])
    assert merge(parts, 1.5, 0.5).tolist() == [[1, 2], [0.5, 0], [3, 6]]


@given(st.integers(1, 30), st.integers(1, 40), st.floats(0, 1), st.booleans())
def test_taking_and_applying_changes_match_their_formulas(rows, dims, density, keeps):
    before, learned, further, others = random_changes(4, rows, dims, density)
    agreed, trained, touched = before.copy(), before + learned, learned.any(axis=1).astype(np.uint8)
    stripe = changes.Stripe(agreed, trained, touched)
    found = stripe.take_changes(room(rows, dims), keeps)
    np.testing.assert_array_equal([dense(found, (rows, dims)), trained], [learned, before + keeps * learned])
    assert not touched.any()
    trained += further
    touched |= further.any(axis=1)
    stripe.apply(sparse(learned + others), sparse(keeps * learned))
    np.testing.assert_array_equal([agreed, trained], [before + learned + others, agreed + further])


@pytest.mark.parametrize(
    ("rows", "shape"), [([1, 0], (2, 2)), ([-1], (1, 2)), ([3], (1, 2)), ([0], (1, 3)), ([0], (2, 2))]
)
def test_the_binding_checks_rows_and_shapes(rows, shape):
    with pytest.raises(ValueError, match="the changes'"):
        changes.merge(room(3, 2), [(np.int32(rows), room(*shape))], 1, 0)
