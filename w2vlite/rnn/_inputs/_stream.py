"""Text as one stream of tokens, for a language model."""

import collections
import numbers
import sys
from typing import Any

from ..._estimators import as_column
from ...corpus import by_count, choose_tokenizer, composed, pattern, split_texts, splitter

END, UNKNOWN_TOKEN = "\n", "<unk>"
END_ID, UNKNOWN_ID = 0, 1


def as_texts(name: str, texts: Any) -> list[Any]:
    """Return the texts as a list. A single string is one text."""
    return [texts] if isinstance(texts, str) else as_column(name, texts)


def settle_tokenizer(tokenizer: Any, texts: list[Any]) -> Any:
    """Resolve "auto" as the classifier does, but by lines, because one string may be the whole corpus."""
    if isinstance(tokenizer, str) and tokenizer == "auto":
        parts = (filter(None, text.splitlines()) if isinstance(text, str) else [text] for text in texts)
        texts = [line for lines in parts for line in lines]
    return choose_tokenizer(tokenizer, texts or [""])


def tokens_of(text: Any, tokenizer: Any, version: int) -> list[Any]:
    """Return a list of tokens as it is, or a string's tokens, among which each line break is END."""
    split = splitter(tokenizer, version)
    if not isinstance(text, str):
        return split_texts([text], split, sys.maxsize - 1)[0]
    text = text.replace("\ufeff", "").replace("\r\n", END).replace("\r", END)
    if tokenizer == "characters":  # spaces too, unlike the classifier
        return list(text) if version == 1 or text.isascii() else pattern("clusters").findall(composed(text))
    return [token for line in split_texts(text.split(END), split, sys.maxsize - 1) for token in (*line, END)][:-1]


def read_stream(texts: list[Any], tokenizer: Any, version: int) -> list[Any]:
    """Return the tokens of all texts, each of which ends with END. A list of single tokens is one text."""
    is_unspaced = getattr(tokenizer, "name", tokenizer) in ("characters", "chinese")

    def is_one_token(text: Any) -> bool:
        if not isinstance(text, str):
            return isinstance(text, numbers.Integral)
        return len(tokens_of(text, tokenizer, version) if is_unspaced else text.split()) < 2

    if all(map(is_one_token, texts)):
        texts = [texts]
    stream: list[Any] = []
    for place, text in enumerate(texts):
        try:
            stream += tokens_of(text, tokenizer, version)
        except TypeError as error:
            raise type(error)(str(error).replace("position 0", f"position {place}", 1)) from None
        if stream and stream[-1] != END:
            stream.append(END)
    if all(token == END for token in stream):
        raise ValueError("there is no text")
    return stream


def choose_vocabulary(stream: list[Any], size: int, sorts: bool) -> list[Any]:
    """Return at most `size` tokens: END, the unknown token, and the most frequent others."""
    counts = collections.Counter(stream)
    common = by_count(counts) if sorts else [token for token, _ in counts.most_common()]
    return list(dict.fromkeys([END, UNKNOWN_TOKEN, *common]))[:size]
