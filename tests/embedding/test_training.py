import itertools
import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import (
    MODES,
    SMALL,
    TINY,
    AfterEpoch,
    Reiterable,
    as_text,
    assert_same_weights,
    no_thread_left,
    topic_purity,
    train,
)
from w2vlite import Word2Vec
from w2vlite._native.vectors import available_kernels
from w2vlite._training._fast import choose_variant
from w2vlite._training._spans import Cutter
from w2vlite.corpus import LineSentence, TextsCorpus, _cache
from w2vlite.corpus._ids import Block
from w2vlite.models import word2vec


def test_the_textbook_program(write, tmp_path, caplog):
    lines = ["the king is a good man", "the woman is great", "breakfast cereal before lunch and dinner"]
    caplog.set_level(logging.INFO)
    sentences = word2vec.TextsCorpus(str(write("\n".join(lines * 50))))
    model = word2vec.Word2Vec(
        sentences, sg=1, size=100, window=5, min_count=5, negative=3, sample=0.001, hs=1, workers=4
    )
    model.save(str(tmp_path / "english.model"))

    model = word2vec.Word2Vec.load(str(tmp_path / "english.model"))
    assert len(model.most_similar(positive=["woman", "king"], negative=["man"])) == 10
    assert -1 <= model.wv.similarity("good", "great") <= 1
    assert model.wv.doesnt_match(["breakfast", "king", "dinner", "lunch"]) in model
    assert model["king"].shape == (100,)
    assert "EPOCH 4" in caplog.text


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("kernel", ["auto", "blas"])
@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.once
def test_every_mode_learns(topics, mode, kernel, workers, monkeypatch):
    monkeypatch.setenv("W2VLITE_CORES", "4")
    model = Word2Vec(topics, vector_size=20, epochs=1, workers=workers, kernel=kernel, **mode)
    assert topic_purity(model.wv) > 0.99


def test_an_untrained_model_fails_that_measure(topics):
    assert topic_purity(Word2Vec(topics, vector_size=20, epochs=1, alpha=0, min_alpha=0).wv) < 0.4


def test_a_seed_gives_the_same_bits_however_the_corpus_is_read(topics, write, tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "_MAX_BYTES_IN_MEMORY", 1000)
    path = write(as_text(topics))
    expected = Word2Vec(topics, **SMALL)
    for source in (
        {"sentences": topics, "cache": False},
        {"sentences": Reiterable(topics)},
        {"sentences": np.array(topics)},
        {"sentences": LineSentence(path), "cache_dir": tmp_path},
        {"sentences": TextsCorpus(path, tokenizer=str.split)},
        {"corpus_file": path},
        {"corpus_file": path, "cache": False},
        {"corpus_file": path, "max_vocab_size": 1000},
    ):
        assert_same_weights(Word2Vec(**source, **SMALL), expected)
    in_steps = Word2Vec(**SMALL)
    in_steps.build_vocab(topics)
    train(in_steps, topics, epochs=2)
    assert_same_weights(in_steps, expected)
    assert not np.allclose(Word2Vec(topics, seed=2, **SMALL).syn1neg, expected.syn1neg)
    assert list(tmp_path.iterdir()) == [path]


def test_our_readers_are_read_once_and_other_iterables_each_epoch(write):
    lines = []
    Word2Vec(TextsCorpus(write(as_text(TINY)), tokenizer=lambda line: lines.append(line) or line.split()), **SMALL)
    assert len(lines) == len(TINY)

    class Shouting(LineSentence):
        def __iter__(self):
            return ([word.upper() for word in sentence] for sentence in super().__iter__())

    assert "OAK" in Word2Vec(Shouting(write(as_text(TINY))), **SMALL).wv
    Word2Vec(corpus := Reiterable(TINY), **SMALL)
    assert corpus.passes == 3


def test_a_list_that_a_callback_changes_is_read_again():
    corpus, model = list(TINY), Word2Vec(TINY, **SMALL)
    words = sum(map(len, TINY))
    assert train(model, corpus, epochs=2, callbacks=[AfterEpoch(lambda _: corpus.extend(TINY))])[1] == 3 * words


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("shape", ["one sentence", "large batches", "one line", "uneven lines", "ideographic spaces"])
def test_every_token_is_trained_once_an_epoch(write, shape, workers):
    tokens = [f"w{k % 5000}" for k in range(250_000)] + ["last", "words"]
    source = {
        "one sentence": lambda: {"corpus_iterable": [tokens]},
        "large batches": lambda: {"corpus_iterable": [tokens[k : k + 10] for k in range(0, len(tokens), 10)]},
        "one line": lambda: {"corpus_file": write(" ".join(tokens))},
        "uneven lines": lambda: {"corpus_file": write(as_text([*np.reshape(tokens[:1000], (-1, 2)), tokens[1000:]]))},
        "ideographic spaces": lambda: {"corpus_file": write("\u3000".join(tokens))},
    }[shape]()
    model = Word2Vec(vector_size=8, min_count=1, sample=0, batch_words=30_000, workers=workers)
    model.build_vocab(**source)
    before = model.wv.vectors.copy()
    assert model.train(**source, total_words=len(tokens), epochs=2) == (2 * len(tokens), 2 * len(tokens))
    assert (model.wv.vectors != before).any(axis=1).all()


@given(st.lists(st.lists(st.integers(0, 12), min_size=1, max_size=6), max_size=8), st.integers(1, 9))
def test_units_hold_greedy_batches_whatever_the_blocks(block_lengths, batch_words):
    lengths, counter = [length for block in block_lengths for length in block], itertools.count()
    blocks = [Block(np.fromiter(counter, np.int32, sum(block)), np.cumsum(block)) for block in block_lengths]
    expected = []
    for length in lengths:
        if not expected or sum(expected[-1]) + length > batch_words:
            expected.append([])
        expected[-1].append(length)

    units = list(Cutter(batch_words, longest=99, size=lambda _: 15).spans(blocks))
    batches = [part.tolist() for u in units for part in np.split(np.diff(u.ends, prepend=0), u.batch_starts[1:])]
    assert batches == expected
    assert [k for unit in units for k in unit.ids] == list(range(sum(lengths)))


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_with_a_corpus_file_the_rate_falls_evenly(tmp_path, monkeypatch, workers):
    monkeypatch.setenv("W2VLITE_CORES", "4")
    (path := tmp_path / "text.txt").write_text("oak elm\n" * 20)
    settings = SMALL | {"epochs": 3, "workers": workers}
    model = Word2Vec(corpus_file=str(path), alpha=0.5, min_alpha=0.1, batch_words=10, **settings)
    assert model.min_alpha_yet_reached == pytest.approx(0.5 - 0.4 * 2.75 / 3)


def test_the_rate_steps_with_each_batch():
    model = Word2Vec([["oak", "elm"]] * 20, alpha=0.5, min_alpha=0.1, batch_words=10, **SMALL)
    assert model.min_alpha_yet_reached == pytest.approx(0.5 - 0.4 * (1 + 15 / 20) / 2)
    model = Word2Vec([["oak", "elm"] * 20_000], alpha=0.05, min_alpha=0.01, **SMALL)
    assert model.min_alpha_yet_reached == pytest.approx(0.05 - 0.04 * (1 + 3 / 4) / 2)


def test_progress_is_logged(topics, caplog):
    model = Word2Vec(topics, **SMALL)
    with caplog.at_level(logging.INFO):
        train(model, topics, report_delay=0)
    assert caplog.text.count("EPOCH 0 - PROGRESS") == 3


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_the_smallest_models_train(mode):
    assert Word2Vec([["oak"] * 9], vector_size=1, sample=0, **mode).wv.vectors.shape == (1, 1)
    with pytest.warns(UserWarning, match="single token"):
        model = Word2Vec([[], ["oak"], ["oak", "elm"]], vector_size=3, min_count=1, **mode)
    assert np.isfinite(model.wv.vectors).all()


def test_the_variant_can_be_forced_and_gives_way_when_rows_are_too_narrow(monkeypatch):
    assert choose_variant("auto", 100) == next(iter(available_kernels()))
    monkeypatch.setenv("W2VLITE_VARIANT", "lanes16")
    assert [choose_variant("auto", dims) for dims in (16, 15)] == ["lanes16", "blas"]
    monkeypatch.setenv("W2VLITE_VARIANT", "avx9")
    with pytest.raises(ValueError, match="W2VLITE_VARIANT"):
        Word2Vec(TINY)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("window", 0),
        ("window", 0.5),
        ("window", 2**40),
        ("vector_size", 0),
        ("vector_size", "large"),
        ("vector_size", 10**9),
        ("negative", -1),
        ("workers", 0),
        ("alpha", float("nan")),
        ("min_alpha", -1),
        ("sample", -1),
        ("min_count", None),
        ("epochs", 0),
        ("batch_words", 0),
        ("seed", -1),
        ("sg", "yes"),
        ("ns_exponent", 1e9),
        ("kernel", "gpu"),
        ("trim_rule", 3),
        ("callbacks", [print]),
        ("max_final_vocab", -1),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        Word2Vec(TINY, **{name: value})


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"sentences": []}, RuntimeError, "corpus is empty"),
        ({"sentences": TINY, "min_count": 99}, RuntimeError, "min_count=99"),
        ({"sentences": "corpus.txt"}, TypeError, "LineSentence"),
        ({"sentences": 5}, TypeError, "iterable of token lists"),
        ({"sentences": [5]}, TypeError, "list of tokens, but found 5"),
        ({"sentences": [["oak", ["elm"]]]}, TypeError, r"hashable.*\['elm'\]"),
        ({"sentences": [["oak", ["elm"]]], "max_vocab_size": 9}, TypeError, r"hashable.*\['elm'\]"),
        ({"sentences": map(list, TINY)}, TypeError, "only once"),
        ({"sentences": Reiterable(iter(TINY))}, TypeError, "only once"),
        ({"sentences": TINY, "corpus_file": __file__}, TypeError, "exactly one"),
        ({"corpus_file": "missing.txt"}, TypeError, "missing.txt"),
        ({"corpus_file": "missing.txt"}, FileNotFoundError, "missing.txt"),
        ({"sentences": TINY, "negative": 0}, ValueError, "hs=0 and negative=0"),
        ({"sentences": TINY, "cache_dir": "missing"}, NotADirectoryError, "cache_dir"),
        ({"size": 5, "vector_size": 5}, TypeError, "size="),
    ],
)
def test_bad_input_names_its_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        Word2Vec(**arguments)


def test_unsplit_sentences_get_a_visible_warning():
    with pytest.warns(UserWarning, match="list of words"):
        Word2Vec(["oak elm"], min_count=1)


def test_an_error_in_a_later_pass_reaches_the_caller_and_leaves_no_thread(topics):
    class Failing(Reiterable):
        def __iter__(self):
            yield from super().__iter__()
            if self.passes == 2:
                raise ConnectionError("the database went away")

    with no_thread_left(), pytest.raises(ConnectionError):
        Word2Vec(Failing(topics), workers=-1)
