"""FastText trains as Word2Vec does, and every change keeps words, their own rows and their n-grams in step."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import MODES, SMALL, TINY, AfterEpoch, assert_same_weights, random_vectors, topic_purity, train
from tests.peer import gensim
from w2vlite import FastText, KeyedVectors, Word2Vec
from w2vlite._native import vectors as native
from w2vlite._training import Run
from w2vlite.models.fasttext import (
    FastTextKeyedVectors,
    compute_ngrams,
    compute_ngrams_bytes,
    ft_hash_bytes,
    ft_ngram_hashes,
)

SETTINGS = SMALL | {"bucket": 500, "sample": 0}


@pytest.fixture
def model():
    return FastText(TINY, hs=1, **SETTINGS)


def composed_slowly(wv, word):
    rows = [
        wv.vectors_ngrams[ft_hash_bytes(each) % wv.bucket] for each in compute_ngrams_bytes(word, wv.min_n, wv.max_n)
    ]
    return np.mean(rows + ([wv.vectors_vocab[wv.key_to_index[word]]] if word in wv.key_to_index else []), axis=0)


def assert_in_step(wv):
    expected = [composed_slowly(wv, word) for word in wv.index_to_key]
    np.testing.assert_allclose([wv[word] for word in wv.index_to_key], expected, atol=1e-5)
    np.testing.assert_allclose(wv.vectors, expected, atol=1e-5)
    np.testing.assert_allclose(wv["unheard"], composed_slowly(wv, "unheard"), atol=1e-5)
    assert [rows.tolist() for rows in wv.buckets_word] == [ft_ngram_hashes(w, 3, 6, wv.bucket) for w in wv.index_to_key]


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=9),
    st.integers(1, 4),
    st.integers(0, 7),
)
def test_ngrams_match_gensims(word, min_n, max_n):
    theirs = gensim.models.fasttext
    assert compute_ngrams(word, min_n, max_n) == gensim.models.fasttext_inner.compute_ngrams(word, min_n, max_n)
    assert compute_ngrams_bytes(word, min_n, max_n) == theirs.compute_ngrams_bytes(word, min_n, max_n)
    assert ft_ngram_hashes(word, min_n, max_n, 1009) == theirs.ft_ngram_hashes(word, min_n, max_n, 1009)


def test_known_hashes():
    assert [ft_hash_bytes(text.encode()) for text in ("<oa", "é", "木")] == [1737329959, 1023043777, 2996935893]
    assert ft_ngram_hashes("oak", 3, 6, 2_000_000) == [1329959, 1387556, 993006, 1540338, 1475876, 1664161]


@pytest.mark.parametrize(("starts", "rows"), [([0, 1], [3]), ([0, 2], [0]), ([0, 1, 1], [0]), ([1, 1], [0])])
def test_the_binding_checks_rows(starts, rows):
    with pytest.raises(ValueError, match="do not match"):
        native.add_rows(np.zeros((1, 2), np.float32), np.zeros((3, 2), np.float32), np.int64(starts), np.uint32(rows))


def test_the_starting_weights_are_gensims():
    ours, theirs = FastText(seed=5, adaptive=False, **SETTINGS), gensim.models.FastText(seed=5, **SETTINGS)
    ours.build_vocab(TINY)
    theirs.build_vocab(TINY)
    np.testing.assert_array_equal(ours.wv.vectors_ngrams, theirs.wv.vectors_ngrams)
    np.testing.assert_allclose(ours.wv.vectors, theirs.wv.vectors, atol=1e-7)


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("workers", [1, 3])
def test_each_mode_learns_with_a_falling_loss(topics, mode, workers, monkeypatch):
    monkeypatch.setenv("W2VLITE_CORES", "3")
    model = FastText(topics, compute_loss=True, **SETTINGS | mode | {"workers": workers, "bucket": 5000})
    assert topic_purity(model.wv) > 0.99
    assert 0 < model.history[1]["loss"] < model.history[0]["loss"]
    assert model.wv.most_similar("c17x")[0][0].startswith("c")
    assert_in_step(model.wv)


def test_skip_gram_predicts_the_window_from_its_centre():
    model = FastText([["oak", "elm"]] * 9, sg=1, window=(0, 1), **SETTINGS)
    fresh = FastText(**SETTINGS)
    fresh.build_vocab([["oak", "elm"]] * 9)
    has_learned = (model.wv.vectors_vocab != fresh.wv.vectors_vocab).any(axis=1)
    assert [word for word in ("oak", "elm") if has_learned[model.wv.key_to_index[word]]] == ["oak"]


def test_rounds_repeat_on_any_cores_and_across_a_checkpoint(topics, tmp_path, monkeypatch):
    def stop(training, train_epoch):
        if training.position.epoch == 1:
            raise KeyboardInterrupt
        run_epoch(training, train_epoch)

    settings, run_epoch = SETTINGS | {"workers": 3, "deterministic": True}, Run._run_epoch
    monkeypatch.setenv("W2VLITE_CORES", "1")
    unbroken = FastText(topics, **settings)
    monkeypatch.setenv("W2VLITE_CORES", "3")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Run, "_run_epoch", stop)
        FastText(topics, checkpoint=tmp_path / "run", **settings)
    with pytest.raises(ValueError, match="differs in n-grams"):
        FastText(topics, checkpoint=tmp_path / "run", max_n=5, **settings)
    resumed = FastText(topics, checkpoint=tmp_path / "run", **settings)
    assert_same_weights(resumed, unbroken)
    np.testing.assert_array_equal(resumed.wv.vectors_ngrams, unbroken.wv.vectors_ngrams)


def test_a_callback_sees_the_current_vectors():
    seen = []
    model = FastText(TINY, callbacks=[AfterEpoch(lambda model: seen.append(model.wv.vectors[0].copy()))], **SETTINGS)
    assert not np.array_equal(*seen)
    np.testing.assert_array_equal(seen[1], model.wv["oak"])


def test_unknown_words_in_every_query(model):
    wv = model.wv
    plain = wv.vectors_for_all([*wv.index_to_key, "oaks"])
    assert ("oaks" in wv, wv.has_index_for("oaks"), type(plain)) == (True, False, KeyedVectors)
    assert [key for key, _ in wv.most_similar("oaks")] == [key for key, _ in plain.most_similar("oaks")]
    assert [key for key, _ in wv.most_similar_batch(["oaks"])[0]] == [key for key, _ in wv.most_similar("oaks")]
    for ask in (
        lambda wv: wv[["oak", "oaks"]],
        lambda wv: wv.similarity("oak", "oaks"),
        lambda wv: wv.n_similarity(["oaks", "elm"], ["fir"]),
        lambda wv: wv.distances("oaks", ["oak"]),
        lambda wv: wv.rank("oak", "oaks"),
        lambda wv: wv.get_mean_vector(["oaks"]),
        lambda wv: wv.most_similar_cosmul("oaks")[0][1],
    ):
        np.testing.assert_allclose(ask(wv), ask(plain), atol=1e-6)
    assert model.predict_output_word(["oaks"]) is not None
    assert wv["\ud800"].shape == (16,)


def test_an_integer_is_a_row_unless_the_keys_are_integers(model):
    np.testing.assert_array_equal(model.wv[0], model.wv.vectors[0])
    with pytest.raises(KeyError):
        model.wv[99]
    wv = FastText([[100, 200]] * 5, **SETTINGS).wv
    np.testing.assert_allclose(wv[300], composed_slowly(wv, 300), atol=1e-7)


@pytest.mark.parametrize("settings", [{"bucket": 0}, {"max_n": 0}])
def test_without_ngrams_it_is_word2vec(settings):
    model = FastText(TINY, **SETTINGS | settings)
    assert_same_weights(model, Word2Vec(TINY, sample=0, **SMALL))
    assert ("oaks" in model.wv, model.wv.vectors is model.wv.vectors_vocab) == (False, True)


def rename(wv):
    wv.index_to_key, wv.key_to_index = list("abcdef"), dict(zip("abcdef", range(6), strict=True))


def in_place(wv):
    wv.vectors *= 2


def new_ngrams(wv):
    wv.vectors_ngrams *= 3


def new_own_rows(wv):
    wv.vectors_vocab[0] = 1
    wv.adjust_vectors()


CHANGES = {
    "assign": lambda model: model.wv.__setitem__("oak", np.ones(16)),
    "add": lambda model: model.wv.add_vectors(["larch", "oak"], np.ones((2, 16))),
    "remove": lambda model: model.remove_words(["oak", "fir"]),
    "sort": lambda model: (model.wv.set_vecattr("yew", "count", 99), model.wv.sort_by_descending_frequency()),
    "normalize": lambda model: model.wv.unit_normalize_all(),
    "replace": lambda model: setattr(model.wv, "vectors", np.eye(6, 16)),
    "rename": lambda model: rename(model.wv),
    "scale": lambda model: in_place(model.wv),
    "n-grams": lambda model: new_ngrams(model.wv),
    "own rows": lambda model: new_own_rows(model.wv),
    "update": lambda model: model.build_vocab([["larch", "oak"]], update=True),
    "start": lambda model: model.start_from(random_vectors(["oak", "larch"], 16)),
    "rebuild": lambda model: model.build_vocab([["larch", "oak"]]),
    "reset": lambda model: model.reset_from(Word2Vec([["larch", "oak"]] * 5, hs=1)),
}


@pytest.mark.parametrize("is_composed", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_every_change_keeps_the_rows_in_step(model, change, is_composed, tmp_path):
    if is_composed:
        model.wv.most_similar("oak")
    CHANGES[change](model)
    model.save(tmp_path / "saved")
    for twin in (FastText.load(tmp_path / "saved"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_same_weights(twin, model)
        assert_in_step(twin.wv)
    assert_in_step(model.wv)
    train(model, [model.wv.index_to_key] * 5)
    assert_in_step(model.wv)


@pytest.mark.parametrize("change", ["add", "remove", "sort", "update", "start"])
def test_the_other_words_stay_exactly(model, change):
    before = model.wv["elm"].copy(), model.wv["elms"], model.wv.vectors_vocab[model.wv.key_to_index["elm"]].copy()
    CHANGES[change](model)
    wv = model.wv
    np.testing.assert_array_equal([wv["elm"], wv["elms"], wv.vectors_vocab[wv.key_to_index["elm"]]], before)


def test_a_given_vector_is_the_one_that_comes_back(model, tmp_path):
    model.wv[["oak", "larch"]] = given = random_vectors(["oak", "larch"], 16).vectors
    model.wv.save(tmp_path / "wv")
    np.testing.assert_array_equal(KeyedVectors.load(tmp_path / "wv")[["oak", "larch"]], given)
    wv = FastTextKeyedVectors(16, 3, 6, 50, count=2)
    wv.add_vector("oak", given[0])
    wv.add_vector("larch", given[1])
    wv.resize_vectors()
    np.testing.assert_allclose(wv.vectors, given, atol=1e-6)


def test_a_frozen_word_stays_while_words_like_it_learn(model):
    model.build_vocab([["oaks", "elm"]], update=True)
    model.start_from(given := random_vectors(["oak"], 16), freeze=True)
    before = model.wv["oaks"]
    train(model, [["oaks", "elm", "oak"]] * 50)
    np.testing.assert_allclose(model.wv["oak"], given["oak"], atol=1e-6)
    assert not np.allclose(model.wv["oaks"], before)


def test_lock_factors(model):
    own, ngrams = model.wv.vectors_vocab.copy(), model.wv.vectors_ngrams.copy()
    model.wv.vectors_vocab_lockf, model.wv.vectors_ngrams_lockf = np.zeros(1), np.array([0, 1])
    train(model, TINY)
    np.testing.assert_array_equal(model.wv.vectors_vocab, own)
    assert set(np.flatnonzero((model.wv.vectors_ngrams != ngrams).any(axis=1)) % 2) == {1}


def test_every_matrix_is_mapped(model, tmp_path):
    model.save(tmp_path / "saved")
    mapped = FastText.load(tmp_path / "saved", mmap="r")
    assert {type(getattr(mapped.wv, name)) for name in ("vectors", "vectors_vocab", "vectors_ngrams")} == {np.memmap}
    assert mapped.wv.most_similar("oaks") == model.wv.most_similar("oaks")
    with pytest.raises(ValueError, match="read-only"):
        train(mapped, TINY)
    Word2Vec(TINY).save(tmp_path / "plain")
    with pytest.raises(AttributeError, match="not a FastText"):
        FastText.load(tmp_path / "plain")


@pytest.mark.parametrize(
    "setting",
    [{"bucket": -1}, {"bucket": 2**31}, {"min_n": "x"}, {"max_n": 10**6}, {"softmax": True}, {"kernel": "gensim"}],
    ids=str,
)
def test_bad_settings_are_named(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        FastText(**setting)


def test_the_spellings_of_gensim_38():
    model = FastText(TINY, size=8, iter=1, min_count=1, bucket=50, compatible_hash=True)
    assert (model.min_n, model.max_n, model.bucket, model.trainables.bucket, model.wv.num_ngram_vectors) == (
        3,
        6,
        50,
        50,
        50,
    )
    assert ("oaks" in model, model["oaks"].shape, model.wv.syn0_ngrams.shape) == (True, (8,), (50, 8))
    assert (model.wv.syn0_vocab is model.wv.vectors_vocab, model.trainables.vectors_ngrams_lockf.tolist()) == (
        True,
        [1],
    )


def test_a_subclass_of_the_vectors_may_choose_the_ngrams():
    class ByLength(FastTextKeyedVectors):
        def recalc_char_ngram_buckets(self):
            self.buckets_word = [np.uint32([len(word)]) for word in self.index_to_key]

    model = FastText(**SETTINGS)
    wv = model.wv = ByLength(model.vector_size, 3, 6, 50)
    model.build_vocab(TINY)
    before = wv.vectors_ngrams.copy()
    train(model, TINY)
    assert np.flatnonzero((wv.vectors_ngrams != before).any(axis=1)).tolist() == [3, 4]
    np.testing.assert_allclose(wv["pine"], (wv.vectors_vocab[wv.get_index("pine")] + wv.vectors_ngrams[4]) / 2)
