"""Everything that takes sentences or texts accepts the same containers, and names the same faults."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.helpers import TINY, random_vectors
from w2vlite import Phrases, TextsCorpus, Word2Vec
from w2vlite.classic import Cooccurrence, DocumentVectors, Tfidf
from w2vlite.rnn import LanguageModel, SequenceTagger, TextClassifier

QUICK = {"epochs": 1, "hidden_size": 4, "embedding_size": 4}
TAKERS = {
    "Word2Vec": lambda corpus: Word2Vec(corpus, min_count=1, sample=0).wv.index_to_key,
    "pruning": lambda corpus: Word2Vec(corpus, min_count=1, sample=0, max_vocab_size=99).wv.index_to_key,
    "Phrases": lambda corpus: list(Phrases(corpus).vocab),
    "phrases[]": lambda corpus: [word for each in Phrases(TINY)[corpus] for word in each],
    "Tfidf": lambda corpus: Tfidf().fit(corpus).words_,
    "Cooccurrence": lambda corpus: Cooccurrence().fit(corpus).words_,
    "DocumentVectors": lambda corpus: list(
        DocumentVectors(random_vectors(), weighting="tfidf").fit(corpus).document_counts_
    ),
    "classifier": lambda corpus: TextClassifier(**QUICK, seed=0).fit(corpus, [0, 1] * 10)._network.encoder.words.keys,
    "tagger": lambda corpus: SequenceTagger(**QUICK, seed=0).fit(corpus, TINY)._network.encoder.words.keys,
    "language model": lambda corpus: LanguageModel(**QUICK).fit(corpus).vocabulary_,
}
CONTAINERS = {
    "Series": pd.Series,
    "Series of arrays": lambda rows: pd.Series(map(np.array, rows)),
    "Series in Arrow": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
    "DataFrame": lambda rows: pd.DataFrame({"tokens": rows}),
    "its values": lambda rows: pd.DataFrame({"tokens": rows}).to_numpy(),
    "ListArray": pa.array,
    "ChunkedArray": lambda rows: pa.chunked_array([rows[:3], rows[3:]]),
    "Table": lambda rows: pa.table({"tokens": rows}),
    "Arrow rows": lambda rows: list(pa.array(rows)),
    "Arrow tokens": lambda rows: [list(row) for row in pa.array(rows)],
}
each_taker = pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)


@each_taker
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_plain_tokens(take, container):
    words = take(CONTAINERS[container](TINY))
    assert (words, set(map(type, words))) == (take(TINY), {str})


@each_taker
@pytest.mark.parametrize(
    ("sentence", "shown"),
    [
        (None, "None"),
        (np.nan, "nan"),
        (["oak", None], "None"),
        (["oak", float("nan")], "nan"),
        (np.array([1, np.nan]), "nan"),
        (["oak", pd.NA], "<NA>"),
        (["oak", ["elm"]], "elm"),
        ({"text": "an oak"}, "an oak"),
    ],
)
def test_an_error_names_the_place_and_the_value(take, sentence, shown):
    with pytest.raises((TypeError, ValueError), match="position 7") as failure:
        take([*TINY[:7], sentence, *TINY[8:]])
    assert shown in str(failure.value)


@each_taker
@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_a_table_of_several_columns_is_refused(take, table):
    with pytest.raises(ValueError, match=r"one column.*'id', 'tokens'"):
        take(table({"id": range(20), "tokens": TINY}))


@pytest.mark.parametrize(
    "corpus", [{"text": ["an oak"]}, [pd.DataFrame({"text": ["an oak"]})], [b"an oak"]], ids=["dict", "chunks", "bytes"]
)
def test_titles_and_bytes_are_never_learned(corpus):
    with pytest.raises(TypeError):
        Tfidf().fit(corpus)


def test_an_array_of_one_column():
    column = np.array([["an oak"], ["elm"]], object)
    assert Tfidf().fit(column).words_ == ["oak", "elm", "an"]
    with pytest.warns(UserWarning, match="every sentence is a single token"):
        assert set(Word2Vec(column, min_count=1).wv.index_to_key) == {"an oak", "elm"}
    with pytest.warns(UserWarning, match="characters are taken"):
        assert "m" in Word2Vec(np.array(["elm"]), min_count=1).wv
    with pytest.warns(UserWarning, match="list of one token"):
        Tfidf().fit([["an oak"], ["an elm"]])


def test_ids_in_arrow_are_plain_integers():
    assert set(map(type, Word2Vec(pa.array([[1, 2], [2, 3]]), min_count=1, sample=0).wv.index_to_key)) == {int}


def test_sentences_of_one_token_get_a_warning():
    with pytest.warns(UserWarning, match="single token"):
        Word2Vec([[" ".join(sentence)] for sentence in TINY], sample=0)


def test_unsegmented_text_gets_a_warning_whose_advice_works(write):
    path = write("房间很干净，服务也很好，下次还会再来 不错\n早餐的种类很多，但是房间的隔音不太好\n" * 5)
    with pytest.warns(UserWarning, match="tokenizer='chinese'"):
        Word2Vec(TextsCorpus(path), sample=0)
    assert "房间" in Word2Vec(TextsCorpus(path, tokenizer="chinese"), sample=0).wv


@pytest.mark.parametrize("kind", [TextClassifier, LanguageModel, DocumentVectors])
def test_embeddings_of_another_language_get_a_warning(kind, caplog):
    caplog.set_level("INFO")
    estimator = kind(random_vectors(), **({} if kind is DocumentVectors else {"epochs": 1}))
    with pytest.warns(UserWarning, match="cover only 29%"):
        estimator.fit(["房间很干净 oak", "服务很差 elm"], [0, 1])
    assert "cover 28.6%" in caplog.text
