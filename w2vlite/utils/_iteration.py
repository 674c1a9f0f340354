"""Corpora made of other corpora."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from .._support import grouper  # noqa: F401 - released pickles name it in this module


class RepeatCorpus:
    """A corpus of `reps` documents, which repeats `corpus` as often as needed."""

    def __init__(self, corpus: Iterable[Any], reps: int) -> None:
        self.corpus, self.reps = corpus, reps

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(itertools.cycle(self.corpus), self.reps)


class RepeatCorpusNTimes:
    """A corpus that repeats all of `corpus` `n` times."""

    def __init__(self, corpus: Iterable[Any], n: int) -> None:
        self.corpus, self.n = corpus, n

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(itertools.repeat(self.corpus, self.n))


class ClippedCorpus:
    """The first `max_docs` documents of `corpus`, or all if that is None."""

    def __init__(self, corpus: Any, max_docs: int | None = None) -> None:
        self.corpus, self.max_docs = corpus, max_docs

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self.corpus, self.max_docs)

    def __len__(self) -> int:
        return len(self.corpus) if self.max_docs is None else min(self.max_docs, len(self.corpus))
