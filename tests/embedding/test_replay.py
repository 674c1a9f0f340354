"""`kernel="gensim"`, `score` and `predict_output_word`, against gensim itself."""

import numpy as np
import pytest

from tests.helpers import MODES, as_text, train
from tests.peer import gensim
from w2vlite import Word2Vec

SETTINGS = {"vector_size": 24, "min_count": 2, "epochs": 1, "workers": 1}


@pytest.fixture(scope="module")
def news(lee):
    """About 5,000 tokens."""
    return lee[:25]


def assert_close(ours, theirs):
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    pairs = [(ours.wv.vectors, theirs.wv.vectors)]
    pairs += [(getattr(ours, name), getattr(theirs, name)) for name in ("syn1", "syn1neg") if hasattr(theirs, name)]
    for our_weights, their_weights in pairs:
        differences = np.abs(our_weights - their_weights)
        assert differences.max() < 1e-3
        assert np.median(differences) < 1e-6


def both(*corpus, **settings):
    settings = SETTINGS | settings
    return Word2Vec(*corpus, kernel="gensim", **settings), gensim.models.Word2Vec(*corpus, **settings)


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_an_iterable_gives_gensims_weights(news, mode):
    assert_close(*both(news, **mode))


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_a_file_gives_gensims_weights(news, write, mode):
    assert_close(*both(corpus_file=str(write(as_text(news))), **mode))


def test_the_fast_kernel_fails_that_comparison(news):
    with pytest.raises(AssertionError):
        assert_close(Word2Vec(news, **SETTINGS), gensim.models.Word2Vec(news, **SETTINGS))


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(
    "options",
    [
        {"batch_words": 500, "epochs": 2},
        {"batch_words": 50},
        {"sample": 0, "hs": 1, "negative": 0},
        {"cbow_mean": 0},
        {"shrink_windows": False, "window": 2},
        {"ns_exponent": -0.5, "seed": 7},
    ],
    ids=str,
)
def test_options_give_gensims_weights(news, sg, options):
    assert_close(*both(news, sg=sg, **options))


def test_locks_counts_and_loss_are_gensims(news):
    models, results = both(sg=1), []
    for model in models:
        model.build_vocab(news)
        model.wv.vectors_lockf = np.resize(np.float32([0, 0.5, 1]), len(model.wv))
        results.append(train(model, news, compute_loss=True))
    assert_close(*models)
    assert results[0] == results[1]
    assert models[0].get_latest_training_loss() == pytest.approx(models[1].get_latest_training_loss(), rel=1e-3)


def test_no_token_of_a_long_sentence_is_dropped():
    sentence = [f"w{k}" for k in range(10_100)]
    model = Word2Vec(kernel="gensim", vector_size=8, min_count=1, sample=0)
    model.build_vocab([sentence])
    assert train(model, [sentence]) == (10_100, 10_100)
    assert model.syn1neg.any(axis=1).all()


@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}], ids=str)
def test_scores_and_predictions_are_gensims(lee, mode):
    theirs = gensim.models.Word2Vec(lee[:100], hs=1, **SETTINGS | mode)
    ours, unseen = Word2Vec.from_gensim(theirs), [*lee[100:130], [], ["unknown-word"]]
    np.testing.assert_allclose(ours.score(unseen, chunksize=7), theirs.score(unseen, len(unseen)), rtol=1e-3)

    our_words, their_words = (model.predict_output_word(["the", "unknown-word", "of"], 5) for model in (ours, theirs))
    assert [word for word, _ in our_words] == [word for word, _ in their_words]
    assert dict(our_words) == pytest.approx(dict(their_words), rel=1e-3)
    assert ours.predict_output_word(["unknown-word"]) is None
