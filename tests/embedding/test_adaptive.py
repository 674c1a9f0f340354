"""Adaptive steps: what they gain on little data, and which rows must not take them."""

import copy

import numpy as np
import pytest

from tests.helpers import TINY, AfterEpoch, assert_same_weights, tagged, train
from w2vlite import Doc2Vec, FastText, Word2Vec
from w2vlite._training._adaptive import ENOUGH, LARGEST_FACTOR, factors_for

OBJECTIVES = [{}, {"hs": 1, "negative": 0}]
KINDS = [(Word2Vec, {"sg": 0}), (Word2Vec, {"sg": 1}), (FastText, {"sg": 1, "bucket": 500})]
each_objective = pytest.mark.parametrize("objective", OBJECTIVES, ids=["negative", "tree"])
each_kind = pytest.mark.parametrize(("kind", "settings"), KINDS, ids=["cbow", "sg", "fasttext"])


def two_topics(seed, sentences=200, length=5):
    rng = np.random.default_rng(seed)
    return [[f"{'ab'[number % 2]}{word}" for word in rng.integers(10, size=length)] for number in range(sentences)]


def plain_twin(model):
    twin = copy.deepcopy(model)
    twin.adaptive = False
    return twin


def test_the_factor_follows_the_inverse_square_root_between_its_limits():
    predictions = np.array([0, 1, ENOUGH / 16, ENOUGH / 4, ENOUGH, 100 * ENOUGH])
    assert factors_for(predictions, 0.025).tolist() == [LARGEST_FACTOR, LARGEST_FACTOR, 4, 2, 1, 1]
    assert factors_for(predictions, 0.001).tolist() == [LARGEST_FACTOR, LARGEST_FACTOR, 4, 2, 1, 1]
    assert factors_for(predictions, 0.1).tolist() == [2, 2, 1, 1, 1, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length", [3, 8])
@pytest.mark.parametrize("sg", [0, 1])
def test_the_defaults_separate_two_topics_in_200_short_sentences(sg, length, seed):
    wv = Word2Vec(two_topics(seed, length=length), sg=sg, seed=seed).wv
    assert all(other[0] == word[0] for word in wv.index_to_key for other, _ in wv.most_similar(word, topn=9))


@each_objective
@each_kind
@pytest.mark.parametrize("threads", [{"workers": 1}, {"workers": 2, "deterministic": True}], ids=["one", "rounds"])
def test_a_small_corpus_is_learned_better(lee, kind, settings, objective, threads):
    def last_loss(adaptive):
        model = kind(lee, vector_size=32, compute_loss=True, adaptive=adaptive, **settings, **objective, **threads)
        return model.history[-1]["loss"]

    assert last_loss(True) < 0.995 * last_loss(False)


@pytest.mark.parametrize("dm", [0, 1])
def test_short_documents_find_themselves(lee, dm):
    texts = [text[start : start + 20] for text in lee for start in (0, 20)]

    def share_found(adaptive):
        model = Doc2Vec(tagged(texts), dm=dm, min_count=2, workers=1, adaptive=adaptive)
        nearest = (model.infer_vectors(texts) @ model.dv.get_normed_vectors().T).argmax(axis=1)
        return np.mean(nearest == np.arange(len(texts)))

    assert share_found(False) < 0.3 < 0.8 < share_found(True)


def test_without_them_the_initial_vectors_are_gensims():
    gensim = pytest.importorskip("gensim")
    models = [gensim.models.Word2Vec(min_count=1)]
    models += [Word2Vec(min_count=1, **each) for each in ({"adaptive": False}, {"kernel": "gensim"}, {})]
    for model in models:
        model.build_vocab(TINY)
    theirs, plain, replayed, adaptive = (model.wv.vectors for model in models)
    assert np.array_equal(theirs, plain)
    assert np.array_equal(theirs, replayed)
    np.testing.assert_allclose(adaptive, 5 * theirs)


@each_objective
@each_kind
def test_rows_that_have_learned_take_plain_steps(kind, settings, objective):
    model = kind(TINY, min_count=1, vector_size=16, workers=1, sample=0, **settings, **objective)
    for matrix in model._trainable_state().matrices().values():
        matrix[:] = np.random.default_rng(0).normal(0, 0.4, matrix.shape)
    twin = plain_twin(model)
    for each in (model, twin):
        train(each, TINY, epochs=2)
    assert_same_weights(model, twin)


def test_the_output_weights_of_pretrained_words_take_plain_steps(lee):
    model = Word2Vec(vector_size=16, workers=1, sample=0, epochs=1)
    model.build_vocab(lee)
    model.wv.vectors[:] = np.random.default_rng(0).normal(0, 0.4, model.wv.vectors.shape)
    twin = plain_twin(model)
    for each in (model, twin):
        train(each, lee)
    assert_same_weights(model, twin)


def test_a_pretrained_row_takes_a_plain_step_beside_a_new_one():
    model = Word2Vec(min_count=1, vector_size=16, workers=1, sample=0, sg=1, window=1)
    model.build_vocab([["old", "new", "new"]])
    model.wv["old"], model.syn1neg[:] = np.full(16, 0.25), np.random.default_rng(0).normal(size=(2, 16))
    start, twin = model.wv[["old", "new"]], plain_twin(model)
    for each in (model, twin):
        train(each, [["old", "new"]])
    ratios = np.divide(*(np.linalg.norm(each.wv[["old", "new"]] - start, axis=1) for each in (model, twin)))
    assert ratios == pytest.approx([1, LARGEST_FACTOR], rel=1e-3)


@pytest.mark.parametrize("total", [{"total_examples": 20}, {"total_words": 75}])
def test_after_placeholders_the_corpus_itself_is_counted(total):
    counted, model = (Word2Vec(min_count=1, workers=1, sample=0, ns_exponent=0, sorted_vocab=0) for _ in range(2))
    counted.build_vocab(TINY)
    model.build_vocab([[word] for word in counted.wv.index_to_key])
    assert np.abs(model.wv.vectors).max() <= 1 / model.vector_size
    model.wv.vectors[:] = counted.wv.vectors
    twin = plain_twin(model)
    for each in (counted, model, twin):
        each.train(iter(TINY), epochs=1, **total)
    assert_same_weights(model, counted)
    assert not np.allclose(model.syn1neg, twin.syn1neg)


def test_ngrams_start_as_long_as_words():
    for adaptive, length in ((True, 0.29), (False, 0.058)):
        model = FastText(min_count=1, bucket=500, adaptive=adaptive)
        model.build_vocab(TINY)
        model.build_vocab([["newcomer"]], update=True)
        for rows in (model.wv.vectors_vocab, model.wv.vectors_ngrams):
            assert np.linalg.norm(rows, axis=1).mean() == pytest.approx(length, rel=0.05)


def test_a_few_sentences_of_what_was_counted_take_plain_steps(lee):
    model = Word2Vec(workers=1, sample=0, vector_size=16)
    model.build_vocab(lee)
    twin = plain_twin(model)
    for each in (model, twin):
        train(each, lee[:2])
    assert_same_weights(model, twin)


@pytest.mark.parametrize("longer", [{"epochs": 40}, {"alpha": 0.2}, {"negative": 40, "window": 40}], ids=str)
def test_settings_that_already_train_hard_take_plain_steps(longer):
    model = Word2Vec(min_count=1, workers=1, sample=0, vector_size=16, **longer)
    model.build_vocab(TINY)
    twin = plain_twin(model)
    for each in (model, twin):
        train(each, TINY, epochs=each.epochs)
    assert_same_weights(model, twin)


def test_a_corpus_that_repeats_every_word_often_gives_plain_steps():
    walks = np.random.default_rng(0).integers(50, size=(500, 40)).tolist()
    model = Word2Vec(sg=1, workers=1, sample=0, vector_size=16)
    model.build_vocab(walks)
    twin = plain_twin(model)
    for each in (model, twin):
        train(each, walks, epochs=2)
    assert_same_weights(model, twin)


def test_locked_rows_stay_locked():
    model = Doc2Vec(min_count=1, workers=1)
    model.build_vocab(tagged(TINY))
    model.wv.vectors_lockf = model.dv.vectors_lockf = np.float32([0, 1])
    before = model.wv.vectors.copy(), model.dv.vectors.copy()
    train(model, tagged(TINY), epochs=3)
    for store, start in zip((model.wv, model.dv), before, strict=True):
        assert (store.vectors == start).all(axis=1).tolist() == [row % 2 == 0 for row in range(len(start))]


@pytest.mark.parametrize("workers", [{"workers": 1}, {"workers": 2, "deterministic": True}], ids=["one", "rounds"])
def test_how_a_corpus_is_read_does_not_change_the_result(lee, write, workers):
    path = write("".join(" ".join(sentence) + "\n" for sentence in lee))
    assert_same_weights(Word2Vec(lee, **workers), Word2Vec(corpus_file=path, **workers))


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize(("kind", "corpus"), [(Word2Vec, TINY), (Doc2Vec, tagged(TINY))])
def test_a_repeated_call_resumes_with_the_checkpoints_setting(tmp_path, kind, corpus, adaptive):
    def crash(model):
        if len(model.history) == 3:
            raise KeyboardInterrupt

    settings = {"min_count": 1, "workers": 1, "epochs": 5}
    with pytest.raises(KeyboardInterrupt):
        kind(corpus, checkpoint=tmp_path / "run", callbacks=[AfterEpoch(crash)], adaptive=adaptive, **settings)
    resumed = kind(corpus, checkpoint=tmp_path / "run", adaptive=not adaptive, **settings)
    assert resumed.adaptive == adaptive
    assert_same_weights(resumed, kind(corpus, adaptive=adaptive, **settings))


def test_a_callback_may_change_the_words_between_epochs():
    def change(model):
        model.remove_words(model.wv.index_to_key[:1])

    model = Word2Vec(TINY, min_count=1, hs=1, epochs=3, callbacks=[AfterEpoch(change)])
    assert len(model.wv) == 3


def test_the_setting_is_saved_and_is_off_for_gensims_models(tmp_path):
    gensim = pytest.importorskip("gensim")
    Doc2Vec(tagged(TINY), min_count=1).save(tmp_path / "ours")
    assert Doc2Vec.load(tmp_path / "ours").adaptive is True
    assert Word2Vec.from_gensim(gensim.models.Word2Vec(TINY, min_count=1)).adaptive is False
