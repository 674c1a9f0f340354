import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import ROOT, SMALL, TINY, AfterEpoch, assert_same_weights, topic_purity, train
from w2vlite import Word2Vec, skipgram_pairs
from w2vlite._training import _softmax, pair_likelihood
from w2vlite._training._softmax import Windows
from w2vlite._training._tree import Tree, bisect
from w2vlite.classic import _wordnet

PLAIN = {**SMALL, "sample": 0, "shrink_windows": False}
TREE = {"hs": 1, "negative": 0}
OWN_PROBABILITIES = [{"softmax": True}, TREE, {**TREE, "tree": "random"}]


def parameters(model):
    return model.wv.vectors, model.syn1neg, model.wv.expandos["output_bias"]


def loss_slowly(model, sentence, vectors, weights, bias):
    rows, loss = [model.wv.key_to_index[word] for word in sentence], 0
    pairs = list(skipgram_pairs(range(len(rows)), model.window))
    for centre, target in enumerate(rows):
        context = [vectors[rows[other]] for here, other in pairs if here == centre]
        if context and not model.sg:
            context = [sum(context) / (len(context) if model.cbow_mean else 1)]
        for hidden in context:
            scores = weights @ hidden + bias
            loss += math.log(np.exp(scores).sum()) - scores[target]
    return loss


@pytest.mark.parametrize("window", [2, (3, 0)])
@pytest.mark.parametrize("mode", [{"sg": 1}, {"cbow_corrected": True}, {"cbow_corrected": True, "cbow_mean": 0}])
def test_a_step_of_the_exact_softmax_follows_finite_differences(mode, window, monkeypatch):
    monkeypatch.setattr(_softmax, "_STALE_STEPS", 1000)
    model, sentence = Word2Vec(softmax=True, window=window, **mode, **PLAIN | {"vector_size": 3}), [*TINY[0], *TINY[1]]
    model.build_vocab(TINY)
    rng = np.random.default_rng(0)
    for array in parameters(model):
        array[:] = rng.normal(size=array.shape)
    before = [array.astype(np.float64) for array in parameters(model)]
    train(model, [sentence], start_alpha=0.5, end_alpha=0.5, compute_loss=True)
    loss = loss_slowly(model, sentence, *before)
    assert model.get_latest_training_loss() == pytest.approx(loss, rel=1e-5)
    for old, new in zip(before, parameters(model), strict=True):
        for at in np.ndindex(old.shape):
            old[at] += 1e-6
            slope = (loss_slowly(model, sentence, *before) - loss) / 1e-6
            old[at] -= 1e-6
            assert (old[at] - new[at]) / 0.5 == pytest.approx(slope, abs=2e-4)


def test_shrunk_windows_give_the_same_pairs_from_both_ends():
    model = Word2Vec([list(range(300))], sample=0, window=(2, 7), sorted_vocab=0, **SMALL)
    windows, places = (
        Windows(model._engine_state(), np.arange(300), np.array([0, 100, 300]), np.random.default_rng(0)),
        np.arange(300),
    )
    pairs = set(zip(*windows.contexts_of(places), strict=True))
    assert pairs == set(zip(*windows.centres_around(places)[::-1], strict=True))
    assert all((centre < 100) == (other < 100) and -2 <= other - centre <= 7 for centre, other in pairs)
    assert len(pairs) / 300 == pytest.approx(1.5 + 4, abs=0.4)


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("objective", OWN_PROBABILITIES)
def test_each_objective_learns_the_topics_and_their_probabilities(topics, objective, sg):
    model = Word2Vec(topics[:8000], sg=sg, **objective, **SMALL | {"workers": 2, "sample": 0})
    assert topic_purity(model.wv) > 0.99
    predicted = model.predict_output_word(["c3"] if sg else ["c3", "c4", "c5"], topn=1000)
    assert sum(share for _, share in predicted) == pytest.approx(1)
    assert sum(share for word, share in predicted if word[0] == "c") > 0.95
    assert pair_likelihood(model._engine_state(), topics[-300:]) == pytest.approx(-math.log(20), abs=0.1 if sg else 0.5)


@pytest.mark.parametrize("objective", OWN_PROBABILITIES)
def test_predictions_are_the_probabilities_that_training_uses(objective):
    model = Word2Vec(TINY, sg=1, window=(1, 0), alpha=0.2, **objective, **PLAIN)
    logs = {word: math.log(share) for word, share in model.predict_output_word(["oak"])}
    for word, expected in logs.items():
        assert pair_likelihood(model._engine_state(), [["oak", word]]) == pytest.approx(expected, abs=1e-5)
        train(model, [["oak", word]], start_alpha=0, end_alpha=0, compute_loss=True)
        assert model.get_latest_training_loss() == pytest.approx(-expected, abs=1e-3)


@pytest.mark.parametrize("objective", OWN_PROBABILITIES)
def test_saving_resuming_and_changing_words(objective, tmp_path):
    def crash(model):
        if len(model.history) == 2:
            raise KeyboardInterrupt

    settings = {**objective, **PLAIN, "epochs": 3, "checkpoint": tmp_path / "run"}
    with pytest.raises(KeyboardInterrupt):
        Word2Vec(TINY, callbacks=[AfterEpoch(crash)], **settings)
    Word2Vec(TINY, **settings)
    model, unbroken = Word2Vec.load(tmp_path / "run"), Word2Vec(TINY, **settings | {"checkpoint": None})
    assert_same_weights(model, unbroken)
    assert model.predict_output_word(["oak"]) == unbroken.predict_output_word(["oak"])
    assert (model.softmax, model.tree) == ("softmax" in objective, objective.get("tree", "huffman"))

    model.remove_words(["elm"])
    model.build_vocab([["oak", "bay"]], update=True)
    train(model, [["oak", "bay"]] * 100, start_alpha=0.05)
    assert model.predict_output_word(["oak"])[0][0] == "bay"


def test_the_exact_softmax_heeds_locks_and_stays_stable_on_few_words():
    model = Word2Vec(softmax=True, sg=1, window=20, **PLAIN)
    model.build_vocab(TINY)
    model.start_from(model.wv, freeze=["oak"])
    before = model.wv.vectors.copy()
    train(model, TINY * 100)
    assert (model.wv.vectors == before).all(axis=1).tolist() == [word == "oak" for word in model.wv.index_to_key]
    assert pair_likelihood(model._engine_state(), TINY) > -math.log(6)


def test_a_large_vocabulary_gets_a_warning(monkeypatch):
    monkeypatch.setattr(_softmax, "PRACTICAL_WORDS", 5)
    with pytest.warns(RuntimeWarning, match="all 6 words"):
        Word2Vec(TINY, softmax=True, **SMALL)


@pytest.mark.parametrize(
    "settings",
    [{"tree": "oak", "hs": 1}, {"tree": "random"}, {"softmax": "yes"}, {"softmax": True, "kernel": "gensim"}],
)
def test_bad_settings(settings):
    with pytest.raises((TypeError, ValueError), match=next(iter(settings))):
        Word2Vec(**settings)


def test_a_program_may_have_its_own_tree_attribute(tmp_path):
    model = Word2Vec(**TREE, **SMALL)
    model.tree = model.softmax = "mine"
    model.build_vocab(TINY)
    train(model, TINY)
    model.save(tmp_path / "saved")
    assert Word2Vec.load(tmp_path / "saved").tree == "mine"
    assert_same_weights(model, Word2Vec(TINY, **TREE, **SMALL | {"epochs": 1}))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 40)), min_size=2, max_size=32), st.integers(5, 8))
def test_any_hierarchy_becomes_a_full_binary_tree_of_bounded_depth(leaves, depth):
    kinship, powers = np.array(leaves).T
    tree = bisect(np.arange(len(leaves))[::-1], kinship[1:], 2.0**powers, depth)
    assert np.diff(tree.starts).max() <= depth
    assert set(tree.nodes) == set(range(len(leaves) - 1))
    scores = np.random.default_rng(0).normal(size=len(leaves))
    assert np.exp(tree.log_probabilities(scores[tree.nodes])).sum() == pytest.approx(1)


def test_the_random_tree_is_balanced_and_follows_the_seed(lee):
    stores = [Word2Vec(lee[:9], tree="random", seed=seed, **TREE, **SMALL).wv for seed in (1, 1, 2)]
    trees = [Tree.of_words(wv.expandos, np.arange(len(wv))) for wv in stores]
    assert np.ptp(np.diff(trees[0].starts)) == 1
    assert [np.array_equal(trees[0].bits, tree.bits) for tree in trees[1:]] == [True, False]


def test_the_wordnet_tree_keeps_kin_together_and_loads_without_wordnet(wordnet, tmp_path, monkeypatch):
    corpus = [["poodle", "the", "car", "ran", "terrier", "qwzx", "truck", "walked", 7]] * 5
    Word2Vec(corpus, tree="wordnet", **TREE, **SMALL).save(tmp_path / "saved")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(FileNotFoundError):
        _wordnet.WordNet()
    model = Word2Vec.load(tmp_path / "saved")
    for first, second in [("poodle", "terrier"), ("car", "truck"), ("ran", "walked")]:
        assert model.wv.get_vecattr(first, "point").tolist() == model.wv.get_vecattr(second, "point").tolist()
    model.build_vocab([["new"]], update=True)
    assert train(model, corpus)[1] == 45
    assert len(model.predict_output_word(["car"], topn=99)) == 10


@pytest.mark.parametrize(("name", "value"), [("softmax", True), ("tree", "random")])
def test_the_objective_cannot_be_changed_later(name, value):
    model = Word2Vec.load(ROOT / "tests/released/fixtures/v1.model")  # which, like gensim's, has neither field
    setattr(model, name, getattr(model, name))
    with pytest.raises(AttributeError, match=f"new model with {name}="):
        setattr(model, name, value)
    assert (model.softmax, model.tree) == (False, "huffman")


def test_the_exact_softmax_refuses_a_second_objective_that_is_assigned_later():
    model = Word2Vec(TINY, softmax=True, **SMALL)
    model.negative = 5
    with pytest.raises(ValueError, match="must stay 0"):
        train(model, TINY)
