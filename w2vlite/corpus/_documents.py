"""Documents with tags. Their words are read like sentences, and their tags go into a table beside them."""

import itertools
import os
from array import array
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .._native.text import has_plain_tokens
from .._support import Source, error_of, plain_value, quoted
from ._readers import BrownCorpus, WholeLines
from ._sentences import as_tokens, warn_of_unsplit


class TaggedDocument(namedtuple("TaggedDocument", "words tags")):
    """A document for Doc2Vec: a list of `words` and a list of `tags`. Usually the only tag is the document's id.

    A tag is a string or an integer. An integer tag is a row number, so integer tags should count up from 0. A string
    in place of the list of tags is one tag.
    """

    __module__ = "w2vlite.models.doc2vec"  # the path that pickles name, so that this module is free to move

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


class TaggedLineDocument:
    """Reads a file with one document on each line, and tags each document with its line number, from 0.

    `source` is a path, a URL or a seekable open file, and `encoding` is its encoding. Tokens are separated by white
    space. A blank line is an empty document, and a long line is not cut.
    """

    __module__ = "w2vlite.models.doc2vec"
    encoding = "utf-8"

    def __init__(self, source: Source, *, encoding: str = "utf-8") -> None:
        self.encoding, self.source = encoding, source

    @property
    def source(self) -> Source:
        """The file that is read."""
        return self._lines.source

    @source.setter
    def source(self, source: Source) -> None:
        self._lines = WholeLines(source, self.encoding)

    def __iter__(self) -> Iterator[TaggedDocument]:
        return (TaggedDocument(words, [number]) for number, words in enumerate(self._lines))


class TaggedBrownCorpus:
    """Reads as `BrownCorpus` does, and tags each sentence with its file's path, "_SENT_" and its line's number."""

    __module__ = "w2vlite.models.doc2vec"

    def __init__(self, dirname: str | os.PathLike[str], *, encoding: str = "utf-8") -> None:
        self.dirname, self.encoding = dirname, encoding

    def __iter__(self) -> Iterator[TaggedDocument]:
        for file, number, words in BrownCorpus(self.dirname, encoding=self.encoding)._numbered_sentences():
            yield TaggedDocument(words, [f"{file}_SENT_{number}"])


class DocumentReader:
    """Separates documents into `sentences`, which is a corpus of their words, and a table of their tags.

    `number` returns what the table holds for a tag, or None to leave the tag out. It is not called for the integers
    from 0 up to `numbered`, which stand for themselves.
    """

    def __init__(self, documents: Iterable[Any], number: Callable[[Any], int | None], numbered: int) -> None:
        self._documents, self._number, self._numbered, self._has_warned = documents, number, numbered, False
        self._lines = documents._lines if type(documents) is TaggedLineDocument else None
        self._start_table()
        # For when the words are not read here, because C splits them or their ids are cached.
        self._unread_tags = ([line] for line in itertools.count()) if self._lines else self._tags_alone()

    @property
    def sentences(self) -> Iterable[Any]:
        """The documents' words. Each pass fills the table of tags anew, since the documents may have been shuffled."""
        return self._lines or self._words()

    def tags_of(self, first: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the tags of the documents from `first` up to `end`, as (each one's start and the last end, tags)."""
        if self._lines and end <= self._numbered:
            return np.arange(end - first + 1), np.arange(first, end, dtype=np.intc)
        for tags in itertools.islice(self._unread_tags, max(end + 1 - len(self._starts), 0)):
            self._note(tags)
        starts = np.frombuffer(self._starts[first : end + 1], np.int64)
        return starts - starts[0], np.frombuffer(self._tags[starts[0] : starts[-1]], np.intc)

    def _start_table(self) -> None:
        self._starts, self._tags, self.lengths = array("q", [0]), array("i"), array("i")

    def _words(self) -> Iterator[list[Any]]:
        self._start_table()
        for place, document in enumerate(self._documents):
            words, tags = self._parts_of(document, place)
            if type(words) is not list:
                if isinstance(words := plain_value(words), str | bytes) and not self._has_warned:
                    warn_of_unsplit(words, "'words'")
                    self._has_warned = True
                words = as_tokens(words, place, "document")
            self._note(tags)
            self.lengths.append(len(words))
            yield words

    def _tags_alone(self) -> Iterator[list[Any]]:
        for place, document in enumerate(self._documents):
            yield self._parts_of(document, place)[1]

    def _note(self, tags: list[Any]) -> None:
        for tag in tags:
            number = tag if type(tag) is int and 0 <= tag < self._numbered else self._number(tag)
            if number is not None:
                self._tags.append(number)
        self._starts.append(len(self._tags))

    def _parts_of(self, document: Any, place: int) -> tuple[Any, list[Any]]:
        try:
            words, tags = document.words, document.tags
        except AttributeError as error:
            message = f"the document at position {place} must be a TaggedDocument(words, tags), not {quoted(document)}"
            raise error_of(message, TypeError, AttributeError) from error
        if type(tags) is not list or not has_plain_tokens(tags):
            if isinstance(tags := plain_value(tags), str | bytes):
                tags = [tags]
            elif not isinstance(tags, Iterable):
                raise TypeError(f"the tags at position {place} must be a list, such as [{quoted(tags)}]")
            tags = as_tokens(tags, place, "tags", may_be_iterator=True)
        return words, tags
