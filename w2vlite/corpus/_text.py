"""Text in bounded pieces that split no token, however long the lines are."""

import io
import logging
import re
from collections.abc import Iterable, Iterator

from .._support import Source, name_of, read_text

logger = logging.getLogger(__name__)

MAX_TOKEN_LENGTH = 1_000_000
LONGEST_TOKENIZER_INPUT = 1_000_000

_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_UP_TO_LAST_PUNCTUATION = re.compile(r".*\W", re.DOTALL)


def read_corpus_text(source: Source, encoding: str, limit: int | None) -> Iterator[str]:
    """Yield the text of a file's first `limit` lines, from its start even if it is already open."""
    if hasattr(source, "seek"):
        try:
            source.seek(0)
        except OSError as error:
            raise io.UnsupportedOperation(
                f"a corpus is read more than once, but {name_of(source)} cannot be"
            ) from error
    for number, piece in enumerate(read_text(source, encoding)):
        if number == 0 and "\n" not in piece and "\r" in piece.rstrip():
            logger.warning(
                "%s seems to end lines with CR alone, which ends no sentence; save it with LF", name_of(source)
            )
        if limit is not None:
            if piece.count("\n") >= limit:
                yield "\n".join(piece.split("\n")[:limit])
                return
            limit -= piece.count("\n")
        yield piece


def whole_tokens(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Move each piece's unfinished last token to the next piece. The last piece ends a line."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        if len(text) > MAX_TOKEN_LENGTH and rest and len(text.split(None, 1)[0]) > MAX_TOKEN_LENGTH:
            raise ValueError(
                f"{name} has a token of more than {MAX_TOKEN_LENGTH:,} characters, starting {text[:20]!r}; "
                "text without spaces needs TextsCorpus(..., tokenizer=...)"
            )
        finished = _UP_TO_LAST_SPACE.match(text)
        rest = text[finished.end() :] if finished else text
        if finished:
            yield finished.group()
    yield rest + "\n"


def whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup pieces into whole lines for a tokenizer, but cut a huge line at a space or punctuation."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        end = text.rfind("\n") + 1
        if not end and len(text) > LONGEST_TOKENIZER_INPUT:
            head = _UP_TO_LAST_SPACE.match(text) or _UP_TO_LAST_PUNCTUATION.match(text)
            end = head.end() if head else len(text)
        rest = text[end:]
        if end:
            yield text[:end]
    yield rest + "\n"
