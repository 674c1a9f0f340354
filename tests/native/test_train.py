import itertools

import numpy as np
import pytest

from tests.native import reference
from tests.native.cases import FACTORS, OBJECTIVES, assert_matches_reference, paths_by_id, problem
from w2vlite._native.vectors import Model, Noise, Trainer, available_kernels, merge_row

KERNELS = available_kernels()
each_kernel = pytest.mark.parametrize("kernel", KERNELS)


def native(kernel, **options):
    def run(arguments, sentences, seed):
        trainer = Trainer(Model(**arguments), kernel, compute_loss=True, **options)
        return trainer.train(*sentences, seed)

    return run


def test_reference_gradients_match_finite_differences():
    scores, counts = np.linspace(-9, 9, 7), (np.array([[0], [1], [2]]), np.array([[2.5], [1], [3]]))
    slopes = (reference.pair_loss(scores - 1e-6, *counts) - reference.pair_loss(scores + 1e-6, *counts)) / 2e-6
    np.testing.assert_allclose(reference.pair_descent(scores, *counts), slopes, atol=1e-6)


@pytest.mark.once
@each_kernel
@pytest.mark.parametrize("objective", OBJECTIVES.values(), ids=OBJECTIVES)
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("dims", [1, 4, 7, 8, 16, 17, 50, 100, 107, 128, 301])
def test_kernel_matches_reference(kernel, dims, skip_gram, objective):
    if dims < KERNELS[kernel]:
        with pytest.raises(ValueError, match="no kernel"):
            native(kernel)(*problem(dims), 0)
    else:
        assert_matches_reference(native(kernel), *problem(dims, skip_gram, **objective))


@each_kernel
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize(
    "options",
    [
        {"window": (30, 30)},
        {"window": (0, 3)},
        {"window": (4, 1), "shrink_windows": False},
        {"window": (2**31 - 1, 2**31 - 1), "tokens": 40},
        {"negative": 60, "tree": True},
        {"negative": 1, "tokens": 1500},
        {"cbow_mean": False, "divide_error": True},
        {"divide_error": True},
        FACTORS,
        {"tree": True, **FACTORS},
        {"tree": True, "words": 70, "paths": paths_by_id(2.0 ** np.arange(70)), "tokens": 60},
    ],
    ids=lambda options: "-".join(options),
)
def test_options_match_reference(kernel, skip_gram, options):
    assert_matches_reference(native(kernel), *problem(20, skip_gram, **options))


@each_kernel
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("hot_rows", [40, 10_000])
def test_private_rows_change_nothing_for_a_lone_thread(kernel, skip_gram, hot_rows):
    run = native(kernel, hot_rows=hot_rows, hot_nodes=hot_rows, merge_after=2)
    assert_matches_reference(run, *problem(20, skip_gram, tree=True))


@each_kernel
@pytest.mark.parametrize("objective", OBJECTIVES.values(), ids=OBJECTIVES)
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
def test_repeated_rows_get_every_update(kernel, skip_gram, objective):
    assert_matches_reference(native(kernel), *problem(20, skip_gram, words=3, **objective))


@each_kernel
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("size", [1, 4])
def test_small_groups_match_reference(kernel, skip_gram, size):
    assert_matches_reference(native(kernel, group_size=size), *problem(20, skip_gram), group_size=size)


@each_kernel
@pytest.mark.parametrize("weight", [1.5, 3])
def test_weighted_samples_match_reference(kernel, weight):
    assert_matches_reference(native(kernel, sample_weight=weight), *problem(20), sample_weight=weight)


@each_kernel
@pytest.mark.parametrize("objective", OBJECTIVES.values(), ids=OBJECTIVES)
@pytest.mark.parametrize("rate", [0.03, 0.07, 0.2])
def test_fewer_steps_start_from_the_same_row_at_a_high_rate(kernel, rate, objective):
    arguments, (ids, ends, rates) = problem(20, **objective, window=(7, 7), shrink_windows=False, tokens=60)
    sentences = ids, ends, np.full_like(rates, rate)
    assert_matches_reference(native(kernel), arguments, sentences)


@each_kernel
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize(
    "options",
    [
        *OBJECTIVES.values(),
        {"ngrams": 150, "ngram_factors": True, **FACTORS},
        {"hot_ngrams": np.arange(490, 0, -7)},
        {"window": (4, 1), "tokens": 400},
        {"window": (2**31 - 1, 2**31 - 1), "tokens": 40},
        {"cbow_mean": False, "divide_error": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_words_of_ngrams_match_reference(kernel, skip_gram, options):
    assert_matches_reference(native(kernel, merge_after=2), *problem(37, skip_gram, **{"ngrams": 12} | options))


@each_kernel
@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("cache", [{"cached_words": 100, "merge_after": 2}, {"cached_words": 999, "merge_after": 99}])
def test_cached_words_match_reference(kernel, skip_gram, cache):
    assert_matches_reference(native(kernel, **cache), *problem(37, skip_gram, ngrams=12, tokens=400), **cache)


def test_cached_words_keep_their_rows_factors():
    arguments, sentences = problem(37, ngrams=12, ngram_factors=True, **FACTORS)
    assert_matches_reference(native("blas", cached_words=100), arguments, sentences, cached_words=100)


@pytest.mark.parametrize("seed", range(60))
def test_any_shape_matches_reference(seed):
    rng = np.random.default_rng(seed)
    options = {"window": tuple(rng.integers(1, 80, 2) // rng.choice([1, 10], 2) + [0, 1]), "tokens": 300}
    objective = list(OBJECTIVES.values())[seed % 3]
    arguments, (ids, *_) = problem(rng.integers(16, 230), seed % 2 == 0, **objective, **options)
    ends = np.sort(np.append(rng.integers(0, 300, rng.choice([2, 20, 100])), 300))
    rates = rng.choice(np.float32([0, 0.001, 0.01]), len(ends))
    rates[np.diff(ends, prepend=0).argmax()] = 0.01
    assert_matches_reference(native(list(KERNELS)[seed % len(KERNELS)]), arguments, (ids, ends, rates), seed)


@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
def test_a_model_without_an_objective_stays_as_it_is(skip_gram):
    arguments, sentences = problem(20, skip_gram, negative=0)
    before = arguments["vectors"].copy()
    native(next(iter(KERNELS)))(arguments, sentences, 0)
    np.testing.assert_array_equal(arguments["vectors"], before)


@each_kernel
@pytest.mark.parametrize(("overlap", "unrelated"), [(-1, 0.1), (0, 0.1), (0.4, 0.1), (3, 0.1), (3, 10)])
@pytest.mark.parametrize("scale", [0.01, 1])
def test_merge_leaves_out_what_others_already_did(kernel, overlap, unrelated, scale):
    base, ours, noise = np.random.default_rng(1).normal(scale=scale, size=(3, 21)).astype(np.float32)
    shared, own = base + np.float32(overlap) * ours + np.float32(unrelated) * noise, base + ours
    expected = reference.merged(shared, own, base)
    merge_row(kernel, shared, own, base)
    np.testing.assert_allclose([shared, own, base], [expected] * 3, atol=1e-5)


@each_kernel
@pytest.mark.parametrize("threads", [4, 8, 32])
def test_threads_that_all_fit_one_row_stay_near_its_best_value(kernel, threads):
    """They merge in turn, as on so many cores. Real threads on a few cores take turns too seldom to show this."""
    rng = np.random.default_rng(1)
    best, shared = rng.normal(size=(2, 32)).astype(np.float32)
    copies, bases = np.tile(shared, (2, threads, 1))
    for own, base in list(zip(copies, bases, strict=True)) * 100:
        own += rng.uniform(0.3, 1, 32) * (best - own) + rng.normal(scale=0.01, size=32)
        merge_row(kernel, shared, own, base)
    assert np.linalg.norm(shared - best) < 1  # It starts about 8 away.


@each_kernel
@pytest.mark.parametrize("score", [-8, -1000])
def test_a_badly_wrong_pair_gets_the_full_gradient_and_loss(kernel, score):
    vectors, outputs = np.zeros((2, 2, 16), np.float32)
    vectors[0, 0], outputs[1, 0] = 1, score
    model = Model(
        vectors=vectors,
        rows=[0, 1],
        keep=[2**32 - 1] * 2,
        skip_gram=True,
        window=(1, 0),
        negative=1,
        noise_weights=outputs,
        noise=Noise([0, 1]),
    )
    trainer = Trainer(model, kernel, compute_loss=True)
    _, loss = trainer.train(np.int32([0, 1]), np.int64([2]), np.float32([0.5]), 0)
    assert outputs[1, 0] == pytest.approx(score + 0.5, abs=1e-3)
    assert loss == pytest.approx(-score, abs=1e-3)


@pytest.mark.parametrize("weights", [[1], [0, 3, 0, 1], [5] * 7, np.arange(1, 2000) ** -0.75])
def test_negative_samples_come_at_nearly_regular_intervals(weights):
    """Independent draws would miss a word's expected count by its square root, which is up to 45 here."""
    samples = itertools.islice(reference.noise_words(Noise(np.cumsum(weights)).as_array(), 7), 10_000)
    expected = 10_000 * np.divide(weights, np.sum(weights))
    counts = np.bincount(list(samples), minlength=len(weights))
    np.testing.assert_allclose(counts, expected, atol=4)
    assert not counts[expected == 0].any()


def test_no_word_is_always_drawn_after_the_same_one():
    table = Noise(np.arange(1, 65)).as_array()
    pairs = {
        tuple(itertools.islice(reference.noise_words(table, seed), 2))
        for seed in itertools.islice(reference.splitmix(0), 2000)
    }
    assert len(pairs) > 1000


@pytest.mark.parametrize("weights", [[], [0, 0], [1, -1, 5], [np.nan], [np.inf], [[1]]])
def test_noise_refuses_bad_weights(weights):
    with pytest.raises(ValueError, match="weights must"):
        Noise(np.cumsum(weights, axis=-1))


@pytest.mark.parametrize(
    "damage",
    [
        {"noise_weights": np.zeros((299, 8), np.float32)},
        {"noise_weights": None},
        {"tree_weights": np.zeros((300, 9), np.float32)},
        {"vectors": np.zeros((300, 8))},
        {"vectors": np.zeros((300, 16), np.float32)[:, ::2]},
        {"rows": np.full(301, 300)},
        {"rows": np.full(301, -2)},
        {"noise": None},
        {"noise": Noise([1, 2])},
        {"keep": [1, 2]},
        *({name: np.ones(5, np.float32)} for name in FACTORS),
        {"window": (-1, 5)},
        {"paths": (np.arange(302), np.full(301, 300), np.zeros(301))},
        {"paths": (np.arange(302), np.zeros(299), np.zeros(299))},
        {"paths": (np.arange(302)[::-1], [], [])},
        {"ngram_vectors": np.zeros((500, 9), np.float32)},
        {"ngram_vectors": np.zeros((50, 8), np.float32)},
        {"ngrams": (np.arange(301), np.zeros(300))},
        {"ngrams": (np.arange(302), np.zeros(300))},
        {"ngram_factors": np.ones(5, np.float32)},
        {"hot_ngrams": [500]},
        {"hot_ngrams": [3, 3]},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_binding_refuses_a_model_that_does_not_fit(damage):
    with pytest.raises(ValueError):  # noqa: PT011
        Model(**{**problem(8, tree=True, ngrams=3)[0], **damage})


@pytest.mark.parametrize(
    ("ids", "ends", "rates"),
    [([301], [1], [0]), ([-2], [1], [0]), ([0], [2], [0]), ([0, 0], [3, 2], [0, 0]), ([0], [1], []), ([], [], [])],
)
def test_binding_refuses_sentences_that_do_not_fit(ids, ends, rates):
    arguments, _ = problem(8)
    with pytest.raises(ValueError, match=r"\bids?\b"):
        native("blas")(arguments, (np.int32(ids), np.int64(ends), np.float32(rates)), 0)
