"""What Unicode says about text: its normal form, its words and grapheme clusters, and its scripts."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

_HAN = r"[\p{Han}\p{Ideographic}]"
_KANA = r"[\p{Hiragana}\p{Katakana}]"
_SOUTHEAST_ASIAN = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer and Burmese
_BLANK = r"[\s\x1c-\x1f\ufeff\u200b\u2060\p{Bidi_Control}]"  # all but \s are invisible, and no text
_LETTER = rf"[[\p{{L}}\p{{N}}_]--{_HAN}--{_SOUTHEAST_ASIAN}]"
# A few Arabic signs would join the space after them.
_CLUSTER = rf"\p{{Grapheme_Cluster_Break=Prepend}}+(?=\s)|(?!{_BLANK})\X"
_PATTERNS = {
    "words": rf"{_LETTER}[{_LETTER}\p{{Grapheme_Extend}}\p{{M}}\p{{Join_Control}}]*|{_CLUSTER}",
    "characters": _CLUSTER,
    "clusters": r"\X",
    "han": _HAN,
    "kana": _KANA,
    "no spaces": rf"{_KANA}|{_SOUTHEAST_ASIAN}",
    "long and unspaced": rf"^(?=.{{12}}).*(?:{_HAN}|{_KANA}|{_SOUTHEAST_ASIAN})",
}
_ASCII_WORDS = re.compile(r"\w+|\S").findall  # the same result, twice as fast

_LONGEST_MEAN_CHINESE_WORD = 3.5  # characters. In segmented text the mean is below 2.


@functools.cache
def pattern(name: str) -> Any:
    """A compiled pattern, from those above."""
    import regex  # which most programs never need

    return regex.compile(_PATTERNS[name], regex.VERSION1)


def composed(text: str) -> str:
    """The text in NFC, with each accent joined to its letter, as most programs write it."""
    return unicodedata.normalize("NFC", text)


def split_words(text: str) -> list[str]:
    """Words and punctuation marks. In scripts that have no spaces, each grapheme cluster is a token."""
    if text.isascii():
        return _ASCII_WORDS(text)
    return pattern("words").findall(composed(text.replace("\u00ad", "")) if "\u00ad" in text else text)


def has(script: str) -> Callable[[str], bool]:
    """A test of whether a text matches one of the patterns above."""
    return lambda text: not text.isascii() and bool(pattern(script).search(text))


def is_unsegmented_chinese(texts: Iterable[str]) -> bool:
    """Whether the Chinese between spaces is too long to be words."""
    sizes = [len(pattern("han").findall(part)) for text in texts for part in filter(has("han"), text.split())]
    return sum(sizes) > _LONGEST_MEAN_CHINESE_WORD * len(sizes)
