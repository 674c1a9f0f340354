"""Whatever gensim, word2vec.c or GloVe writes, loads."""

import numpy as np
import pytest

from tests.helpers import TINY, random_vectors
from w2vlite import KeyedVectors, Word2Vec

load = KeyedVectors.load_word2vec_format


def test_gloves_header_does_not_count_its_unknown_word(write):
    rows = "2 3\noak 1 2 3\nelm 4 5 6\n<unk> 7 8 9\n"
    wv = load(write(rows), write("oak 9\nelm 8\n", "vocab.txt"))
    assert (wv.index_to_key, wv["<unk>"].tolist()) == (["oak", "elm", "<unk>"], [7, 8, 9])
    with pytest.raises(ValueError, match="more rows"):
        load(write(rows + "<unk> 1 1 1\n"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_keys_that_end_in_other_white_space(write, tmp_path, line_end, dtype):
    keys = ["a", "a\t", "a\f", "a\r", "a \v", "a\rb", "\t"]
    rows, counts = ["7 2", *(f"{key} 1 2" for key in keys)], (f"{key} {9 - at}" for at, key in enumerate(keys))
    wv = load(write(line_end.join(rows)), write(line_end.join(counts), "counts"), datatype=dtype)
    assert (wv.index_to_key, wv.get_vecattr("a\t", "count")) == (keys, 8)
    wv.save_word2vec_format(tmp_path / "again")
    assert load(tmp_path / "again").index_to_key == keys


def test_tabs_between_all_fields_belong_to_no_key(write):
    assert load(write("2 2\na\t 1.0\t 2.0\nb\t-3.0\t 4.0\n")).index_to_key == ["a", "b"]


@pytest.mark.parametrize("binary", [False, True])
def test_a_key_that_the_tool_has_cut(write, binary):
    path = write(b"1 1\n" + ("橡" * 33).encode()[:98] + (b" \0\0\x80?\n" if binary else b" 1\n"))
    with pytest.raises(UnicodeDecodeError, match="unicode_errors='replace'") as failure:
        load(path, binary=binary)
    assert "encoding=" not in str(failure.value)
    assert load(path, binary=binary, unicode_errors="replace")["橡" * 32 + "\ufffd"] == 1


@pytest.mark.parametrize("binary", [False, True])
def test_integer_keys_come_back(tmp_path, binary):
    wv, path = random_vectors([2, 0, -7, 1]), tmp_path / "items"
    wv.save_word2vec_format(path, binary=binary)
    np.testing.assert_array_equal(load(path, binary=binary, key_type=int)[0], wv[0])
    with pytest.warns(UserWarning, match="key_type=int"):
        load(path, binary=binary)[0]

    for key_type in (str, int):
        other = random_vectors([0, 1], seed=1)
        other.intersect_word2vec_format(path, binary=binary, key_type=key_type)
        np.testing.assert_array_equal(other[0], wv[0])
    with pytest.warns(UserWarning, match="none of these keys"):
        random_vectors().intersect_word2vec_format(path, binary=binary)


def test_a_key_of_another_type_is_named(write):
    with pytest.raises(ValueError, match=r"row 2.*'</s>'"):
        load(write("2 1\n5 1\n</s> 1\n"), key_type=int)


def test_sizes_are_rounded_down_as_in_gensim():
    model = Word2Vec(TINY, workers=1.5, vector_size=50 / 3, window="2", negative=2.5, sample=0)
    assert (model.workers, model.wv.vector_size, model.window, model.negative) == (1, 16, 2, 2)
    assert Word2Vec(workers=0.5).workers == 1
