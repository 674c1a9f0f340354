import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vlite._native import text as native

TRICKY = "ab\0 \n\r\t\x1c\x85\xa0\xc2\u1680\u2003\u200b\u2028\u3000\u3001\u4e2d\U0001f600"


def split_all(splitter, texts):
    words = []
    for text in texts:
        ids, line_ends, first_new, new_words = splitter.split(text.encode())
        words[first_new:] = new_words.decode().split()
        assert len(set(words)) == len(words)
        yield [words[k] for k in ids], line_ends.tolist()


def test_every_character_is_a_space_exactly_when_python_says_so():
    characters = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    texts = ["x".join(characters[start : start + 20_000]) for start in range(0, len(characters), 20_000)]
    for text, (tokens, _) in zip(texts, split_all(native.WordSplitter(), texts), strict=True):
        assert tokens == text.split()


@given(st.lists(st.text(TRICKY, max_size=30) | st.text("a\0 ", max_size=30), max_size=20))
def test_tokens_and_lines_match_python_even_as_the_table_starts_over(texts):
    for text, (tokens, line_ends) in zip(texts, split_all(native.WordSplitter(5), texts), strict=True):
        assert tokens == text.split()
        assert line_ends == list(np.cumsum([len(line.split()) for line in text.split("\n")[:-1]]))


def test_long_words_with_a_common_start_stay_apart():
    words = ["internationalisation"[:length] + end for length in range(6, 20) for end in ("", "s", "\0")]
    assert next(split_all(native.WordSplitter(7), [" ".join(words * 2)]))[0] == words * 2


def test_the_table_grows_and_keeps_its_ids():
    splitter, words = native.WordSplitter(), [f"word{number}" for number in range(50_000)]
    texts = [" ".join(words[:count]) for count in (3, 40, 50_000, 7)]
    assert [splitter.split(text.encode())[0].tolist() for text in texts] == [list(range(n)) for n in (3, 40, 50_000, 7)]
    wanted, spellings = splitter.words(np.int64([49_999, 0, 7]))
    assert (spellings.decode().split(), len(splitter)) == (words, 50_000)
    assert wanted == ["word49999", "word0", "word7"]
    for missing in (-1, 50_000):
        with pytest.raises(IndexError):
            splitter.words(np.int64([missing]))


def test_ids_out_of_range_are_errors():
    with pytest.raises(IndexError):
        native.translate(np.int32([3]), np.int32([1]))
    with pytest.raises(IndexError):
        native.tally(np.zeros(2, np.int64), np.int32([-1]))
