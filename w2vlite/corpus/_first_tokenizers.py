"""The tokenizers of the first release, with which the models that it saved go on splitting their texts."""

import re
from collections.abc import Callable

from ._chinese import jieba_module

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_BLANK = r"\s\ufeff\u200b"
_words = re.compile(rf"[^\W{_HAN}]+|[^{_BLANK}]").findall
_characters = re.compile(rf"[^{_BLANK}]").findall


def _chinese(text: str) -> list[str]:
    return [word for word in jieba_module().cut(text) if _characters(word)]


FIRST_TOKENIZERS: dict[str, Callable[[str], list[str]]] = {
    "words": _words,
    "characters": _characters,
    "chinese": _chinese,
}
