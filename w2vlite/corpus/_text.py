"""Text in bounded pieces that split no token, however long the lines are."""

import io
import itertools
import logging
import re
import warnings
from collections.abc import Iterable, Iterator

from .._support import CHUNK_BYTES, Source, content_suffix, name_of, read_text
from ..formats import TABLE_SUFFIXES, read_table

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


def warn_of_table(source: Source) -> None:
    """Warn if a file that is about to be read as text has the name of a table."""
    if content_suffix(source) in TABLE_SUFFIXES:
        warnings.warn(
            f"{name_of(source)} is named like a table, but all its columns are read as text; "
            "to read one of them, set text_column=",
            stacklevel=2,
        )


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
            raise ValueError(f"{name_of(source)}, line {row.line}: {title!r} must be a text, not {cell!r:.60}")
        lines.append(" ".join(map(str, parts)).replace("\n", " ") + "\n")
        if (size := size + len(lines[-1])) >= CHUNK_BYTES:
            yield "".join(lines)
            lines, size = [], 0
    yield "".join(lines)


def read_corpus_text(source: Source, encoding: str, limit: int | None) -> Iterator[str]:
    """Yield the text of a file's first `limit` lines, from its start even if it is already open."""
    _rewind(source)
    warn_of_table(source)
    for number, piece in enumerate(read_text(source, encoding, _PIECE_BYTES)):
        if number == 0 and "\n" not in piece and "\r" in piece.rstrip():
            logger.warning(
                "%s seems to end lines with CR alone, which ends no sentence; save it with LF", name_of(source)
            )
        if number == 0 and piece.startswith("__label__"):
            warnings.warn(
                f"{name_of(source)} has fastText's labels; to leave them out, set text_column='text'", stacklevel=2
            )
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
