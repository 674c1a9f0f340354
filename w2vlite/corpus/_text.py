"""A file's text in pieces of bounded size, however long its lines are."""

import io
import itertools
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from .._support import CHUNK_BYTES, Source, as_list, is_missing, name_of, quoted, read_text
from ..formats import LABEL, MissingColumn, is_labelled, is_named_like_table, read_table, without_labels

logger = logging.getLogger(__name__)

_LONGEST_UNCUT = 1_000_000  # characters in a token, or in the text that a tokenizer gets at once
_PIECE_BYTES = 400_000  # Each piece costs some time in Python, and two must stay below _LONGEST_UNCUT.
_TEXTS_AT_ONCE = 2048
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_UP_TO_LAST_PUNCTUATION = re.compile(r".*\W", re.DOTALL)


def rewind(source: Source) -> None:
    try:
        if hasattr(source, "seek"):
            source.seek(0)
    except OSError as error:
        raise io.UnsupportedOperation(f"a corpus is read more than once, but {name_of(source)} cannot be") from error


def read_column(source: Source, title: str, encoding: str, delimiter: str | None, limit: int | None) -> Iterator[str]:
    """Yield a table's column as text, with a line for each of its first `limit` rows."""
    lines, size = [], 0
    for row in itertools.islice(read_table(source, [title], encoding, delimiter, only_chosen=True).rows, limit):
        (cell,) = row.chosen
        parts = cell if isinstance(cell, list) else [] if cell is None else [cell]
        if not all(isinstance(part, str | int | float) for part in parts):
            raise ValueError(f"{name_of(source)}, line {row.line}: {title!r} must be a text, not {quoted(cell)}")
        lines.append(" ".join(map(str, parts)).replace("\n", " ") + "\n")
        if (size := size + len(lines[-1])) >= CHUNK_BYTES:
            yield "".join(lines)
            lines, size = [], 0
    yield "".join(lines)


def as_lines(texts: Any) -> Iterator[str]:
    """Yield a sequence or a column of strings as text, with a line for each."""
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = as_list(getattr(texts, "iloc", texts)[start : start + _TEXTS_AT_ONCE])
        for place, text in enumerate(some, start):
            if not isinstance(text, str):
                advice = "drop or fill that row" if is_missing(text) else "lists of tokens are a corpus as they are"
                raise TypeError(f"the text at position {place} must be a string, not {quoted(text)}; {advice}")
        lines = "".join([text.replace("\n", " ") + "\n" for text in some])
        yield from (lines[at : at + _PIECE_BYTES] for at in range(0, len(lines), _PIECE_BYTES))


def read_verbatim(source: Source, encoding: str, limit: int | None) -> Iterator[str]:
    """Yield all of a file's text, as gensim's readers must, with a warning if that is probably not meant."""
    pieces = read_text(source, encoding, _PIECE_BYTES)
    if _ends_lines_with_cr(first := next(pieces, "")):
        logger.warning("%s seems to end lines with CR alone, which ends no sentence; save it with LF", name_of(source))
    if is_named_like_table(source) or _has_labels(first):
        warnings.warn(
            f"{name_of(source)} seems to be a table, but all its columns and labels are read as text; "
            "TextsCorpus reads the text alone",
            stacklevel=2,
        )
    return _first_lines(itertools.chain([first], pieces), limit)


def read_text_alone(source: Source, encoding: str, limit: int | None) -> Iterator[str]:
    """Yield a table's column "text", or else a file's text with LF for its line ends and without fastText's labels."""
    if is_named_like_table(source):
        try:
            yield from read_column(source, "text", encoding, None, limit)
        except MissingColumn as error:
            advice = "Name the column of texts with text_column= or, if the file is plain text, give it the suffix .txt"
            raise ValueError(f"{str(error).partition('. If')[0]}. {advice}") from None
        return
    pieces = read_text(source, encoding, _PIECE_BYTES)
    pieces = itertools.chain([first := next(pieces, "")], pieces)
    if _ends_lines_with_cr(first):
        pieces = (piece.replace("\r", "\n") for piece in pieces)
    if _has_labels(first):
        pieces = map(without_labels, recut(pieces, name_of(source), for_tokenizer=True))
    yield from _first_lines(pieces, limit)


def _ends_lines_with_cr(start: str) -> bool:
    return "\n" not in start and "\r" in start.rstrip()


def _has_labels(start: str) -> bool:
    return LABEL in start and is_labelled(start.lstrip().partition("\n")[0])


def _first_lines(pieces: Iterator[str], limit: int | None) -> Iterator[str]:
    for piece in pieces:
        if limit is not None:
            if piece.count("\n") >= limit:
                yield "\n".join(piece.split("\n")[:limit])
                return
            limit -= piece.count("\n")
        yield piece


def recut(pieces: Iterable[str], name: str, for_tokenizer: bool) -> Iterator[str]:
    """Cut text anew, so that each piece ends with a line, and the last one with a line feed.

    A piece within a long line ends at white space. A tokenizer needs context, so it gets all but huge lines whole.
    """
    rest, is_in_line = "", False
    for piece in filter(None, pieces):
        text, is_in_line = rest + piece, not piece.endswith("\n")
        if not for_tokenizer and rest and len(text) > _LONGEST_UNCUT and len(text.split(None, 1)[0]) > _LONGEST_UNCUT:
            raise ValueError(
                f"{name} has a token of more than {_LONGEST_UNCUT:,} characters, starting {text[:20]!r}; "
                "text without spaces needs a tokenizer, such as TextsCorpus's tokenizer='chinese'"
            )
        end = text.rfind("\n") + 1
        if not end and for_tokenizer and len(text) > _LONGEST_UNCUT:
            head = text[:_LONGEST_UNCUT]
            found = _UP_TO_LAST_SPACE.match(head) or _UP_TO_LAST_PUNCTUATION.match(head)
            end = found.end() if found else len(head)
        elif not end and not for_tokenizer and (found := _UP_TO_LAST_SPACE.match(text)):
            end = found.end()
        rest = text[end:]
        if end:
            yield text[:end]
    if is_in_line:
        yield rest + "\n"
