"""Text in bounded pieces that split no token, however long the lines are."""

import io
import itertools
import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator

from .._support import CHUNK_BYTES, Source, name_of, quoted, read_text
from ..formats import LABEL, is_labelled, is_named_like_table, read_table, without_labels

logger = logging.getLogger(__name__)

MAX_TOKEN_LENGTH = 1_000_000
LONGEST_TOKENIZER_INPUT = 1_000_000

_PIECE_BYTES = 400_000  # each costs some Python, and two must stay below MAX_TOKEN_LENGTH
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_UP_TO_LAST_PUNCTUATION = re.compile(r".*\W", re.DOTALL)


def _rewind(source: Source) -> None:
    if hasattr(source, "seek"):
        try:
            source.seek(0)
        except OSError as error:
            raise io.UnsupportedOperation(
                f"a corpus is read more than once, but {name_of(source)} cannot be"
            ) from error


def read_column_text(
    source: Source, title: str, encoding: str, delimiter: str | None, limit: int | None
) -> Iterator[str]:
    """Yield a table's column as text, with a line for each of its first `limit` rows."""
    _rewind(source)
    lines, size = [], 0
    for row in itertools.islice(read_table(source, [title], encoding, delimiter).rows, limit):
        (cell,) = row.chosen
        parts = cell if isinstance(cell, list) else [] if cell is None else [cell]
        if not all(isinstance(part, str | int | float) for part in parts):
            raise ValueError(f"{name_of(source)}, line {row.line}: {title!r} must be a text, not {quoted(cell)}")
        lines.append(" ".join(map(str, parts)).replace("\n", " ") + "\n")
        if (size := size + len(lines[-1])) >= CHUNK_BYTES:
            yield "".join(lines)
            lines, size = [], 0
    yield "".join(lines)


def as_gensim_reads(source: Source, pieces: Iterator[str]) -> Iterator[str]:
    """Yield all of a file's text, as gensim's readers must, with a warning if that is probably not meant."""
    first = next(pieces, "")
    if _ends_lines_with_cr(first):
        logger.warning("%s seems to end lines with CR alone, which ends no sentence; save it with LF", name_of(source))
    if is_named_like_table(source) or _has_labels(first):
        warnings.warn(
            f"{name_of(source)} seems to be a table, but all its columns and labels are read as text; "
            "TextsCorpus reads the text alone",
            stacklevel=2,
        )
    return itertools.chain([first], pieces)


def as_meant(source: Source, pieces: Iterator[str]) -> Iterator[str]:
    """Yield a file's text with LF for its line ends, and without any of fastText's labels."""
    pieces = itertools.chain([first := next(pieces, "")], pieces)
    if _ends_lines_with_cr(first):
        pieces = (piece.replace("\r", "\n") for piece in pieces)
    return map(without_labels, whole_lines(pieces)) if _has_labels(first) else pieces


def _ends_lines_with_cr(start: str) -> bool:
    return "\n" not in start and "\r" in start.rstrip()


def _has_labels(start: str) -> bool:
    return LABEL in start and is_labelled(start.lstrip().partition("\n")[0])


def read_corpus_text(
    source: Source, encoding: str, limit: int | None, prepare: Callable[[Source, Iterator[str]], Iterator[str]]
) -> Iterator[str]:
    """Yield the text of a file's first `limit` lines, from its start even if it is already open."""
    _rewind(source)
    for piece in prepare(source, read_text(source, encoding, _PIECE_BYTES)):
        if limit is not None:
            if piece.count("\n") >= limit:
                yield "\n".join(piece.split("\n")[:limit])
                return
            limit -= piece.count("\n")
        yield piece


def whole_tokens(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Move each piece's unfinished last line, or else token, to the next piece. The last piece ends a line."""
    rest, is_in_line = "", False
    for piece in pieces:
        text, is_in_line = rest + piece, not piece.endswith("\n") if piece else is_in_line
        if len(text) > MAX_TOKEN_LENGTH and rest and len(text.split(None, 1)[0]) > MAX_TOKEN_LENGTH:
            raise ValueError(
                f"{name} has a token of more than {MAX_TOKEN_LENGTH:,} characters, starting {text[:20]!r}; "
                "text without spaces needs a tokenizer, such as TextsCorpus's tokenizer='chinese'"
            )
        end = text.rfind("\n") + 1  # whole lines need no joining later
        if not end and (finished := _UP_TO_LAST_SPACE.match(text)):
            end = finished.end()
        rest = text[end:]
        if end:
            yield text[:end]
    if is_in_line:
        yield rest + "\n"


def whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup pieces into whole lines for a tokenizer, but cut a huge line at a space or punctuation."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        end = text.rfind("\n") + 1
        if not end and len(text) > LONGEST_TOKENIZER_INPUT:
            longest = text[:LONGEST_TOKENIZER_INPUT]
            head = _UP_TO_LAST_SPACE.match(longest) or _UP_TO_LAST_PUNCTUATION.match(longest)
            end = head.end() if head else len(longest)
        rest = text[end:]
        if end:
            yield text[:end]
    yield rest + "\n"
