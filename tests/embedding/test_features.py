"""What w2vlite adds to gensim's Word2Vec."""

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, AfterEpoch, assert_same_weights, random_vectors, topic_purity, train
from w2vlite import Word2Vec, node2vec

each_kernel = pytest.mark.parametrize("kernel", ["auto", "blas", "gensim"])


def moved_words(model, corpus, **options):
    before = model.wv.vectors.copy()
    train(model, corpus, **options)
    changes = np.abs(model.wv.vectors - before).max(axis=1)  # CBOW's running sums leave rounding errors
    return {word for word, change in zip(model.wv.index_to_key, changes, strict=True) if change > 1e-7}


@each_kernel
def test_history_has_each_epochs_loss(topics, kernel):
    totals = []
    watcher = AfterEpoch(lambda model: totals.append(model.get_latest_training_loss()))
    model = Word2Vec(topics[:2000], compute_loss=True, callbacks=[watcher], kernel=kernel, **SMALL | {"epochs": 3})
    losses = [epoch["loss"] for epoch in model.history]
    assert np.cumsum(losses) == pytest.approx(totals)
    assert losses[0] > losses[2] > 0
    train(model, TINY, compute_loss=False)
    assert [epoch["loss"] for epoch in model.history] == [*losses, None]


def test_node2vec_takes_the_interval_between_checkpoints(tmp_path):
    ring = [(k, (k + 1) % 9) for k in range(9)]
    assert len(node2vec(ring, vector_size=8, checkpoint=tmp_path / "run", checkpoint_every=60)) == 9
    assert (tmp_path / "run").exists()


def test_a_callback_can_stop_training():
    def stop_after_two(model):
        model.stop_training = len(model.history) == 2

    model = Word2Vec(TINY, epochs=50, callbacks=[AfterEpoch(stop_after_two)])
    assert len(model.history) == 2
    assert train(model, TINY, epochs=3)[1] == 3 * sum(map(len, TINY))


@each_kernel
@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0, "hs": 1, "negative": 0}], ids=str)
def test_fine_tuning_leaves_frozen_words_alone(kernel, mode):
    pretrained = random_vectors(["oak", "elm", "larch"], size=16)
    model = Word2Vec(kernel=kernel, sample=0, **SMALL, **mode)
    model.build_vocab(TINY)
    model.start_from(pretrained, freeze=["oak"])
    np.testing.assert_array_equal(model.wv[pretrained.index_to_key], pretrained.vectors)
    assert moved_words(model, [*TINY, ["larch", "oak"]], epochs=2) == set(model.wv.index_to_key) - {"oak"}


def test_fine_tuning_starts_from_gensims_vectors_too():
    pytest.importorskip("gensim")
    model = Word2Vec(TINY, sample=0, **SMALL)
    model.start_from(random_vectors(["oak", "elm", "larch"], size=16).to_gensim(), freeze=True, add_words=False)
    assert moved_words(model, TINY) == {"ash", "fir", "pine", "yew"}
    assert "larch" not in model.wv


def test_removing_words_keeps_what_the_others_learned(topics):
    model, rest = Word2Vec(topics, hs=1, **SMALL), [sentence for sentence in topics[:200] if sentence[0][0] > "b"]
    kept = [word for word in model.wv.index_to_key if word[0] > "b"]
    rows = [model.wv.get_index(word) for word in kept]
    vectors, outputs, scores = model.wv.vectors[rows], model.syn1neg[rows], model.score(rest)
    model.remove_words(set(model.wv.index_to_key) - set(kept))
    assert model.wv.index_to_key == kept
    np.testing.assert_array_equal([model.wv.vectors, model.syn1neg], [vectors, outputs])
    assert (model.score(rest) >= scores).all()  # the tree has only lost branches
    with pytest.raises(KeyError, match="a3"):
        model.remove_words(["c3", "a3"])
    assert "c3" in model.wv


@each_kernel
@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(("window", "contexts"), [((1, 0), {"oak", "elm"}), ((0, 2), {"elm", "ash"})])
def test_a_window_may_look_one_way(kernel, sg, window, contexts):
    corpus = [["oak", "elm", "ash"]] * 5
    assert moved_words(Word2Vec(corpus, window=window, sg=sg, kernel=kernel, sample=0, **SMALL), corpus) == contexts


@each_kernel
def test_a_sentences_weight_scales_its_rate(kernel):
    settings = {"kernel": kernel, "sample": 0, **SMALL}
    doubled = Word2Vec(TINY, alpha=0.025, min_alpha=0.001, sentence_weights=[2] * len(TINY), **settings)
    assert_same_weights(doubled, Word2Vec(TINY, alpha=0.05, min_alpha=0.002, **settings))
    corpus = [["oak", "elm"] * 6000, [], ["ash", "fir"], ["pine", "yew"]]
    assert moved_words(doubled, corpus, sentence_weights=[0, 1, 0.5, 0]) == {"ash", "fir"}


@pytest.mark.parametrize("weights", [[1], [1] * 21, [-1] * 20, [np.nan] * 20, ["1"] * 20, 1])
def test_bad_weights_are_refused_before_training(weights):
    model = Word2Vec(TINY, **SMALL)
    before = model.wv.vectors.copy()
    with pytest.raises(ValueError, match="sentence_weights"):
        train(model, TINY, sentence_weights=weights)
    np.testing.assert_array_equal(model.wv.vectors, before)


@each_kernel
def test_the_corrected_cbow_gradient_shares_the_error_among_the_context(kernel):
    changes = []
    for corrected in (False, True):
        model = Word2Vec(
            window=(2, 0), shrink_windows=False, sample=0, hs=1, negative=0, kernel=kernel, cbow_corrected=corrected,
            **SMALL,
        )  # fmt: skip
        model.build_vocab(corpus := [["oak", "elm", "ash"]])
        model.syn1[:] = 1
        before = model.wv["elm"].copy()
        train(model, corpus, start_alpha=1e-3, end_alpha=1e-3)
        changes.append(model.wv["elm"] - before)  # it is context only for "ash", along with "oak"
    np.testing.assert_allclose(changes[0], 2 * changes[1], rtol=0.01)
    assert changes[0].all()


def test_corrected_cbow_learns_at_its_own_default_rate(topics):
    model = Word2Vec(topics, cbow_corrected=True, **SMALL)
    assert (model.alpha, Word2Vec(cbow_corrected=True, alpha=0.025).alpha) == (0.075, 0.025)
    assert topic_purity(model.wv) > 0.99
