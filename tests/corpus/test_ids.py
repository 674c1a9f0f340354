from collections import Counter

import numpy as np
import pytest

from tests.helpers import no_thread_left
from w2vlite._native.text import number_words
from w2vlite.corpus import _ids


def new_splitter(numbers, threads):
    return _ids.TextSplitter(lambda words: number_words(words.decode().split(), numbers, True), threads)


@pytest.mark.parametrize("threads", [0, 1, 2, 5])
def test_words_are_numbered_and_counted_in_order_while_threads_start_over(monkeypatch, threads):
    with_limit = _ids.native.WordSplitter
    monkeypatch.setattr(_ids.native, "WordSplitter", lambda most_words: with_limit(40))
    rng, numbers = np.random.default_rng(0), {}
    pieces = [" ".join(map(str, rng.zipf(1.3, size))) + "\n" for size in rng.integers(0, 30, 500)]
    splitter, tokens = new_splitter(numbers, threads), "".join(pieces).split()
    ids = np.concatenate([ids for ids, _ in splitter.split(pieces)])
    assert ids.tolist() == [numbers[token] for token in tokens]
    assert list(zip(numbers, splitter.counts().tolist(), strict=False)) == list(Counter(tokens).items())


def test_no_thread_outlives_an_error():
    def pieces():
        yield from ["a b c\n"] * 100
        raise OSError("unreadable")

    with no_thread_left(), pytest.raises(OSError, match="unreadable"):
        list(new_splitter({}, 2).split(pieces()))
