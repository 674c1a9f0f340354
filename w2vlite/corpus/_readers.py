"""The corpus readers. Iterating over one is also the reference for the C path, which must give the same."""

import codecs
import errno
import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .._support import Source, is_path, is_url, local_path, name_of, read_lines, whole_number
from ._text import read_corpus_text, whole_lines, whole_tokens

MAX_SENTENCE_LENGTH = 10_000


class _TextReader:
    """Sentences from text files: lines split at white space, and long lines cut into pieces."""

    def __init__(self, max_sentence_length: int, limit: int | None, encoding: str) -> None:
        codecs.lookup(encoding)
        self.max_sentence_length = whole_number("max_sentence_length", max_sentence_length, 1)
        self.limit = None if limit is None else whole_number("limit", limit, 0)
        self.encoding = encoding

    def _files(self) -> Iterable[Source]:
        raise NotImplementedError

    def _pieces(self) -> Iterator[str]:
        """The text in pieces that split no token. A line feed ends a sentence, and so each file."""
        for file in self._files():
            yield from whole_tokens(read_corpus_text(file, self.encoding, self.limit), name_of(file))

    def _split(self, line: str) -> Iterable[str]:
        return line.split()

    def __iter__(self) -> Iterator[list[str]]:
        longest = self.max_sentence_length
        tokens: list[str] = []
        for piece in self._pieces():
            lines = piece.split("\n")
            for number, line in enumerate(lines, 1):
                tokens += self._split(line)
                ready = len(tokens) if number < len(lines) else len(tokens) - len(tokens) % longest
                for start in range(0, ready, longest):
                    yield tokens[start : start + longest]
                del tokens[:ready]


class LineSentence(_TextReader):
    """A file with one sentence a line, and white space between tokens.

    `source` is a path, a URL or a seekable open file. Lines longer than `max_sentence_length` tokens
    are cut into several sentences. Only the first `limit` lines are read.
    """

    def __init__(
        self,
        source: Source,
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, limit, encoding)
        self.source = source

    def _files(self) -> Iterable[Source]:
        return [self.source]


class PathLineSentences(_TextReader):
    """Like `LineSentence`, over one file or the files of a folder in order of name. `limit` is per file."""

    def __init__(
        self,
        source: str | os.PathLike[str],
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, limit, encoding)
        self.source = source
        path = local_path(source)
        if not os.path.exists(path):
            raise ValueError(f"{path} is neither a file nor a folder")
        self.input_files = _files_in(path) if os.path.isdir(path) else [path]

    def _files(self) -> Iterable[Source]:
        return self.input_files


class Text8Corpus(_TextReader):
    """A file as one stream of tokens, whatever its lines, in sentences of `max_sentence_length`."""

    def __init__(
        self, fname: Source, max_sentence_length: int = MAX_SENTENCE_LENGTH, *, encoding: str = "utf-8"
    ) -> None:
        super().__init__(max_sentence_length, None, encoding)
        self.fname = fname

    def _files(self) -> Iterable[Source]:
        return [self.fname]

    def _pieces(self) -> Iterator[str]:
        for piece in super()._pieces():
            yield piece.replace("\n", " ")
        yield "\n"


class TextsCorpus(_TextReader):
    """A file, a folder with its subfolders, a glob pattern, or a list of these, with one sentence a line.

    Each one's files are read in order of name, and a folder's hidden files are left out. `tokenizer` turns a line into
    tokens, of which blank ones are dropped; by default, lines are split at white space. `limit` is per file.
    """

    def __init__(
        self,
        source: Source | Sequence[Source],
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
        *,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, limit, encoding)
        if tokenizer is not None and not callable(tokenizer):
            raise TypeError(f"tokenizer must be a function from a line to its tokens, not {tokenizer!r}")
        self.source = source
        self.tokenizer = tokenizer
        sources: Any = source if isinstance(source, list | tuple) else [source]
        self.input_files = [file for each in sources for file in _find_files(each)]

    def _files(self) -> Iterable[Source]:
        return self.input_files

    def _pieces(self) -> Iterator[str]:
        if self.tokenizer is None:
            yield from super()._pieces()
        else:
            for file in self._files():
                yield from whole_lines(read_corpus_text(file, self.encoding, self.limit))

    def _split(self, line: str) -> Iterable[str]:
        if self.tokenizer is None or not line.strip():
            return line.split()
        tokens = self.tokenizer(line.strip())
        if tokens is None or isinstance(tokens, str):
            raise TypeError(f"tokenizer must return a list of tokens, but returned {tokens!r:.80}")
        return [token for token in tokens if not isinstance(token, str) or token.strip()]


class BrownCorpus:
    """The tagged Brown corpus in NLTK's layout, as tokens like ``"jury/nn"``, without punctuation."""

    def __init__(self, dirname: str | os.PathLike[str], *, encoding: str = "utf-8") -> None:
        self.dirname = dirname
        self.encoding = encoding

    def __iter__(self) -> Iterator[list[str]]:
        for file in _files_in(local_path(self.dirname)):
            for line in read_lines(file, self.encoding):
                tagged = (token.split("/") for token in line.split() if token.count("/") == 1)
                if sentence := [f"{word.lower()}/{tag[:2]}" for word, tag in tagged if tag[:2].isalpha()]:
                    yield sentence


def _files_in(folder: str) -> list[str]:
    return sorted(entry.path for entry in os.scandir(folder) if not entry.is_dir())


def _find_files(source: Source) -> Sequence[Source]:
    if not is_path(source) or is_url(source):
        return [source]
    path = local_path(source)
    if os.path.exists(path) and not os.path.isdir(path):
        return [path]
    pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
    files = [match for match in glob.glob(pattern, recursive=True) if not os.path.isdir(match)]
    if not files:
        raise FileNotFoundError(errno.ENOENT, "No file has this name, lies in this folder or matches it", path)
    return sorted(files, key=Path)
