"""The corpus readers. `read_blocks` splits their text in C, and must give the same sentences as iterating does."""

import codecs
import errno
import glob
import itertools
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path
from typing import Any

from .._support import (
    CHUNK_BYTES,
    Source,
    is_column,
    is_path,
    is_pipe,
    is_url,
    local_path,
    name_of,
    only_column,
    quoted,
    read_lines,
    whole_number,
)
from ..formats import with_portable_functions
from ._text import as_lines, read_column, read_text_alone, read_verbatim, recut, rewind
from ._tokenizers import Spaced, Tokenizer, as_utf8, check_tokenizer, choose_tokenizer, run_tokenizer, splitter

MAX_SENTENCE_LENGTH = 10_000

# The files that macOS, Office, Windows and Spark leave in a folder.
_HIDDEN = re.compile(r"\.|~\$|(thumbs\.db|desktop\.ini|_success|(_common)?_metadata)\Z", re.IGNORECASE)
_DOCSTRING_OR_COMMENT = re.compile(r'"""(.*?)"""|((?:#[^\n]*\n\s*)+)', re.DOTALL)


class TextReader:
    """Sentences from text files: lines split at white space, and long lines cut into pieces."""

    input_files: list[Any]
    _has_been_read = _keeps_blank_lines = False
    encoding = "utf-8"  # for a subclass with its own constructor, and gensim's pickles

    def __init__(self, max_sentence_length: int, limit: int | None, encoding: str) -> None:
        codecs.lookup(encoding)
        self.max_sentence_length = whole_number("max_sentence_length", max_sentence_length, 1)
        self.limit = None if limit is None else whole_number("limit", limit, 0)
        self.encoding = encoding

    def _files(self) -> Iterable[Source]:
        return self.input_files

    def _check_rereading(self) -> None:
        """Refuse a second pass over a pipe, which would find it empty or wait for ever."""
        if pipe := next(filter(is_pipe, self._files()), None):
            raise ValueError(
                f"this needs a second pass over the text, but {name_of(pipe)} is a pipe, which can be read only once; "
                "save it to a file"
            )

    def _text_of(self, file: Source) -> Iterator[str]:
        return read_verbatim(file, self.encoding, self.limit)

    def _pieces(self, for_tokenizer: bool = False) -> Iterator[str]:
        """Yield the text in pieces that never split a token. Each file ends with a line feed, which ends a sentence."""
        if self._has_been_read:
            self._check_rereading()
        self._has_been_read = True
        for file in self._files():
            rewind(file)
            yield from recut(self._text_of(file), name_of(file), for_tokenizer)

    def _spaced_pieces(self) -> tuple[Iterator[str], Spaced]:
        """Return the pieces, and what makes them ready for C to split."""
        return self._pieces(), as_utf8

    def __iter__(self) -> Iterator[list[str]]:
        return self._sentences(self._pieces(), str.split)

    def _sentences(self, pieces: Iterable[str], split: Callable[[str], Iterable[str]]) -> Iterator[list[str]]:
        longest = self.max_sentence_length
        tokens: list[str] = []
        for piece in pieces:
            lines = piece.split("\n")
            for number, line in enumerate(lines, 1):
                tokens += split(line)
                is_ended = number < len(lines)
                if is_ended and not tokens and self._keeps_blank_lines:
                    yield []
                ready = len(tokens) if is_ended else len(tokens) - len(tokens) % longest
                for start in range(0, ready, longest):
                    yield tokens[start : start + longest]
                del tokens[:ready]


class LineSentence(TextReader):
    """Reads a file with one sentence on each line, and white space between the tokens.

    Args:
        source: A path, a URL or a seekable open file.
        max_sentence_length: A line with more tokens than this is cut into several sentences.
        limit: The most lines to read.
        encoding: The file's encoding.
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


class WholeLines(LineSentence):
    """Every line of a file as one sentence, however long or blank, so that their numbers can be tags."""

    _keeps_blank_lines = True

    def __init__(self, source: Source, encoding: str) -> None:
        super().__init__(source, sys.maxsize, encoding=encoding)


class PathLineSentences(TextReader):
    """Reads the files of the folder `source` in order of name, each as `LineSentence` does with the other arguments."""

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


class Text8Corpus(TextReader):
    """Reads a file as one stream of tokens, ignoring its lines, in sentences of `max_sentence_length` tokens.

    `fname` is a path, a URL or a seekable open file, and `encoding` is its encoding.
    """

    def __init__(
        self, fname: Source, max_sentence_length: int = MAX_SENTENCE_LENGTH, *, encoding: str = "utf-8"
    ) -> None:
        super().__init__(max_sentence_length, None, encoding)
        self.fname = fname

    def _files(self) -> Iterable[Source]:
        return [self.fname]

    def _pieces(self, for_tokenizer: bool = False) -> Iterator[str]:
        for piece in super()._pieces(for_tokenizer):
            yield piece.replace("\n", " ")
        yield "\n"


class TextsCorpus(TextReader):
    """Reads text files with one sentence on each line, or one column of tables.

    Args:
        source: A file, a folder (with its subfolders), a glob pattern, or a list of these. The files of a folder or a
            pattern are read in order of name, and a folder's hidden files are skipped.
        max_sentence_length: A line with more tokens than this is cut into several sentences.
        limit: The most lines or rows to read from each file.
        tokenizer: A function that splits a line into tokens, the name of a `Tokenizer`, or "auto". Blank tokens are
            dropped. By default, lines are split at white space. That and "words" run in C, and are by far the fastest.
        encoding: The files' encoding.
        text_column: If given, the files are tables, and each cell of this column is a sentence. Give the column's
            title or, for a table without a header, its number counting from 1. Without it, a file that has a table's
            suffix gives its column "text".
        delimiter: The table's delimiter. By default it is whichever of comma, tab and semicolon splits the header.
    """

    text_column: str | int | None = None
    delimiter: str | None = None

    def __init__(
        self,
        source: Source | Sequence[Source],
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
        *,
        tokenizer: str | Callable[[str], Iterable[str]] | None = None,
        encoding: str = "utf-8",
        text_column: str | int | None = None,
        delimiter: str | None = None,
    ) -> None:
        super().__init__(max_sentence_length, limit, encoding)
        if delimiter is not None and text_column is None:
            raise TypeError("a delimiter is for a table, so it goes with text_column=")
        self.source, self.text_column, self.delimiter = source, text_column, delimiter
        self.tokenizer = None if tokenizer is None else check_tokenizer(tokenizer)
        sources: Any = source if isinstance(source, list | tuple) else [source]
        self.input_files = [file for each in sources for file in _find_files(each)]

    def _text_of(self, file: Source) -> Iterator[str]:
        if self.text_column is None:
            return read_text_alone(file, self.encoding, self.limit)
        return read_column(file, str(self.text_column), self.encoding, self.delimiter, self.limit)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        *,
        tokenizer: str | Callable[[str], Iterable[str]] | None = None,
    ) -> "TextsCorpus":
        """Return a corpus of `texts`, such as a list or a table's column. Each is read as the class reads a line."""
        return TextsInMemory(texts, max_sentence_length, tokenizer)

    def _pieces_and_tokenizer(self) -> tuple[Iterator[str], Any]:
        """Return the pieces and their tokenizer. For "auto", the start of the text decides which that is."""
        pieces = self._pieces(for_tokenizer=True)
        if not isinstance(self.tokenizer, str | Tokenizer):
            return pieces, self.tokenizer
        first, size = [], 0
        while size < CHUNK_BYTES and (piece := next(pieces, None)) is not None:
            first.append(piece)
            size += len(piece)
        lines = list(filter(str.strip, "".join(first)[:CHUNK_BYTES].split("\n")))
        return itertools.chain(first, pieces), splitter(choose_tokenizer(self.tokenizer, lines))

    def _spaced_pieces(self) -> tuple[Iterator[str], Spaced]:
        if self.tokenizer is None:
            return super()._spaced_pieces()
        pieces, tokenizer = self._pieces_and_tokenizer()
        return pieces, tokenizer._spaced

    def __iter__(self) -> Iterator[list[str]]:
        if self.tokenizer is None:
            yield from super().__iter__()
            return
        pieces, split = self._pieces_and_tokenizer()

        def split_line(line: str) -> list[str]:
            tokens = run_tokenizer(split, line.strip()) if line.strip() else ()
            return [token for token in tokens if not isinstance(token, str) or token.strip()]

        yield from self._sentences(pieces, split_line)

    def __getstate__(self) -> dict[str, Any]:
        return with_portable_functions(vars(self))


class TextsInMemory(TextsCorpus):
    """What `TextsCorpus.from_texts` returns."""

    def __init__(self, texts: Any, max_sentence_length: int, tokenizer: Any) -> None:
        super().__init__([], max_sentence_length, tokenizer=tokenizer)
        if is_path(texts) or isinstance(texts, Mapping) or not isinstance(texts, Iterable | Sized):
            raise TypeError(f"texts must be a list or a column of strings, not {quoted(texts)}")
        texts = only_column("texts", texts)
        self.texts = texts if is_column(texts) else tuple(texts)

    def _pieces(self, for_tokenizer: bool = False) -> Iterator[str]:
        return recut(as_lines(self.texts), "a text", for_tokenizer)


class BrownCorpus:
    """Reads NLTK's tagged Brown corpus as tokens such as ``"jury/nn"``, and leaves out punctuation.

    `dirname` is the folder with its files, and `encoding` is their encoding.
    """

    def __init__(self, dirname: str | os.PathLike[str], *, encoding: str = "utf-8") -> None:
        self.dirname = dirname
        self.encoding = encoding

    def __iter__(self) -> Iterator[list[str]]:
        return (sentence for _, _, sentence in self._numbered_sentences())

    def _numbered_sentences(self) -> Iterator[tuple[str, int, list[str]]]:
        for file in _files_in(local_path(self.dirname)):
            for number, line in enumerate(read_lines(file, self.encoding)):
                tagged = (token.split("/") for token in line.split() if token.count("/") == 1)
                if sentence := [f"{word.lower()}/{tag[:2]}" for word, tag in tagged if tag[:2].isalpha()]:
                    yield file, number, sentence


def stdlib_sentences() -> Iterator[list[str]]:
    """Yield real English that every Python has: the paragraphs of its library's docstrings and comments."""
    for entry in sorted(Path(sysconfig.get_path("stdlib")).iterdir()):
        if entry.name in ("site-packages", "dist-packages", "encodings"):
            continue
        for path in [entry] if entry.suffix == ".py" else sorted(entry.glob("**/*.py")):
            for docstring, comment in _DOCSTRING_OR_COMMENT.findall(path.read_text("utf-8", errors="replace")):
                for paragraph in (docstring or comment).lower().split("\n\n"):
                    if len(words := re.findall("[a-z]{2,}", paragraph)) >= 4:  # shorter ones are mostly code
                        yield words


def _files_in(folder: str) -> list[str]:
    return sorted(entry.path for entry in os.scandir(folder) if not (entry.is_dir() or _HIDDEN.match(entry.name)))


def _find_files(source: Source) -> Sequence[Source]:
    if not is_path(source) or is_url(source):
        return [source]
    path = local_path(source)
    if os.path.exists(path) and not os.path.isdir(path):
        return [path]
    pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
    wants_hidden = os.path.basename(pattern).startswith(".")
    files = [match for match in glob.glob(pattern, recursive=True) if not os.path.isdir(match)]
    files = [file for file in files if wants_hidden or not _HIDDEN.match(os.path.basename(file))]
    if not files:
        raise FileNotFoundError(errno.ENOENT, "No file has this name, lies in this folder or matches it", path)
    return sorted(files, key=Path)
