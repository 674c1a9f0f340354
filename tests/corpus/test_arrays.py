"""Arrays and columns go straight to ids, and give what lists of the same tokens give."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.test_fast_phrases import through_ids
from tests.helpers import SMALL, assert_same_weights
from w2vlite import TextsCorpus, Word2Vec
from w2vlite.corpus import _arrays, read_blocks

integers = st.sampled_from([0, 1, -1, 7, 2**63 - 1, -(2**63)]), pa.int64()
strings = st.sampled_from(["oak", "", "two words", "é語", "a-word-of-more-than-sixteen-bytes"]), pa.string()
COLUMNS = {
    "arrow": lambda column: column,
    "sliced": lambda column: pa.concat_arrays([column, column])[len(column) :],
    "chunked": lambda column: pa.chunked_array([column[:1], column[1:1], column[1:]]),
    "large": lambda column: column.cast(pa.large_list(column.type.value_type)),
    "pandas": lambda column: column.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize(("tokens", "token_type"), [integers, strings], ids=["integers", "strings"])
@given(data=st.data())
def test_a_column_gives_its_tokens(kind, tokens, token_type, data):
    sentences = data.draw(st.lists(st.lists(tokens, max_size=6), max_size=8))
    column = COLUMNS[kind](pa.array(sentences, pa.list_(token_type)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_arrays, "_TOKENS_PER_PART", 4)
        assert _arrays.flat_parts(column) is not None
        assert through_ids(column) == sentences


MATRIX = np.random.default_rng(0).integers(120, size=(700, 9))


@pytest.mark.parametrize(
    "corpus",
    [
        *(MATRIX.astype(dtype) for dtype in ("i1", "u2", ">i4", "u8")),
        np.asfortranarray(MATRIX),
        list(MATRIX),
        pd.Series(list(MATRIX)),
        pa.FixedSizeListArray.from_arrays(MATRIX.ravel(), 9),
        pl.Series(MATRIX),
    ],
)
def test_integers_train_as_lists_do(corpus):
    model, expected = Word2Vec(corpus, **SMALL), Word2Vec(MATRIX.tolist(), **SMALL)
    assert _arrays.flat_parts(corpus) is not None
    assert {type(key) for key in model.wv.index_to_key} == {int}
    assert model.wv.index_to_key == expected.wv.index_to_key
    assert_same_weights(model, expected)


def test_many_and_huge_integers():
    matrix = np.random.default_rng(0).integers(2**64, size=(100, 50), dtype=np.uint64)
    assert through_ids(np.vstack([matrix, matrix])) == matrix.tolist() * 2


@pytest.mark.parametrize(
    "column",
    [
        pa.array([["b", "a"], ["b"]], pa.list_(pa.dictionary(pa.int8(), pa.string()))),
        categories := pl.Series("tokens", [["b", "a"], ["b"]], dtype=pl.List(pl.Categorical)),
        pa.table(categories.to_frame())["tokens"],
    ],
)
def test_categories_are_strings_and_unknown_ones_have_no_id(column):
    assert through_ids(column) == [["b", "a"], ["b"]]
    assert [ids.tolist() for ids, _ in read_blocks(column, {"a": 5}, 1)] == [[-1, 5, -1]]


@pytest.mark.parametrize("kind", [pa.array, pl.Series])
@pytest.mark.parametrize(
    ("rows", "message"), [([[1], None], "position 1 .* is missing"), ([["a"], ["b", None]], "position 1 has a missing")]
)
def test_a_missing_value_is_named(kind, rows, message):
    with pytest.raises(TypeError, match=message):
        Word2Vec(kind(rows))


@pytest.mark.parametrize("name", ["texts.parquet", "texts.PQ", "texts.parquet.gz"])
def test_parquet_files_are_tables(write, name):
    rows = {"id": range(9000), "Text": ["oak\nelm", None, "fir"] * 3000, "tokens": [["a", "b"]] * 9000}
    pq.write_table(pa.table(rows), sink := pa.BufferOutputStream(), row_group_size=5000)
    content = sink.getvalue().to_pybytes()
    path = write(pa.compress(content, "gzip", asbytes=True) if name.endswith("gz") else content, name)
    assert list(TextsCorpus(path)) == through_ids(TextsCorpus(path)) == [["oak", "elm"], ["fir"]] * 3000
    assert list(TextsCorpus(write(content, "unnamed"), text_column="tokens", limit=2)) == [["a", "b"]] * 2
    write(b"", "_SUCCESS")
    assert list(TextsCorpus(path.parent, text_column="text", limit=1)) == [["oak", "elm"]] * 2
    with pytest.raises(ValueError, match="no column named 'review'"):
        list(TextsCorpus(path, text_column="review"))
    for damaged in (content[:-9], content[:30] + bytes(2000) + content[2030:], b""):
        with pytest.raises(ValueError, match="damaged, cut off or not a Parquet table"):
            list(TextsCorpus(write(damaged, "damaged.parquet"), text_column="id"))
