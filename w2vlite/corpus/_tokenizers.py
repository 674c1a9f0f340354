"""Ready-made ways to split raw text, which saved models know by name."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Any

from .._support import import_extra

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HAS_HAN = re.compile(f"[{_HAN}]").search
# A byte-order mark and zero-width spaces are no text, though `\s` does not match them.
_BLANK = r"\s\ufeff\u200b"
_words = re.compile(rf"[^\W{_HAN}]+|[^{_BLANK}]").findall
_characters = re.compile(rf"[^{_BLANK}]").findall


def _chinese(text: str) -> list[str]:
    jieba = import_extra("jieba", "chinese")
    if not jieba.dt.initialized:
        jieba.setLogLevel(logging.WARNING)  # it would print its progress
    return [word for word in jieba.cut(text) if _characters(word)]


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {"words": _words, "characters": _characters, "chinese": _chinese}


def choose_tokenizer(tokenizer: Any, texts: Sequence[Any]) -> Any:
    """A function or a name in TOKENIZERS. "auto" means "chinese" if a tenth of the texts have some, else "words"."""
    if callable(tokenizer):
        return tokenizer
    if not isinstance(tokenizer, str) or tokenizer not in ("auto", *TOKENIZERS):
        raise ValueError(f"tokenizer must be a function or one of {['auto', *TOKENIZERS]}, not {tokenizer!r:.80}")
    if tokenizer != "auto":
        return tokenizer
    written = map(str, texts)  # a list of tokens shows its characters too
    chinese = sum(not text.isascii() and bool(_HAS_HAN(text)) for text in written)
    return "chinese" if chinese >= len(texts) / 10 else "words"
