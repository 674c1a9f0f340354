"""What Unicode says about text: its normal form, its words and grapheme clusters, and its scripts."""

import functools
import re
import unicodedata
from collections.abc import Callable, Container
from typing import Any

_HAN = r"[\p{Han}\p{Ideographic}]"
_KANA = r"[\p{Hiragana}\p{Katakana}]"
_SOUTHEAST_ASIAN = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer and Burmese
_BLANK = r"[\s\x1c-\x1f\ufeff\u200b\u2060\p{Bidi_Control}]"  # all but \s are invisible, and no text
_LETTER = rf"[[\p{{L}}\p{{N}}_]--{_HAN}--{_SOUTHEAST_ASIAN}]"
# A few Arabic signs would join the space after them.
_CLUSTER = rf"\p{{Grapheme_Cluster_Break=Prepend}}+(?=\s)|(?!{_BLANK})\X"
_MARKS = r"\p{Grapheme_Extend}\p{M}\p{Join_Control}"
_WORD = rf"{_LETTER}[{_LETTER}{_MARKS}]*|{_CLUSTER}"
_PATTERNS = {
    "words": _WORD,
    # The same, but common Han characters in a row are one match, except for the last, which may have a mark.
    "han runs and words": rf"([\u4e00-\u9fff]+(?=[\u4e00-\u9fff]))|{_WORD}",
    "characters": _CLUSTER,
    "clusters": r"\X",
    "han": _HAN,
    "kana": _KANA,
    "no spaces": rf"{_KANA}|{_SOUTHEAST_ASIAN}",
    "unspaced": rf"{_HAN}|{_KANA}|(?={_SOUTHEAST_ASIAN})\X",
    "long and unspaced": rf"^(?=.{{12}}).*(?:{_HAN}|{_KANA}|{_SOUTHEAST_ASIAN})",
}
_ASCII_WORDS = re.compile(r"\w+|\S").findall  # the same result, twice as fast

# The mean characters between spaces. It is below 2 for words, and above 4 for terms such as names of universities.
_LONGEST_WORDS, _LONGEST_TERMS = 3.5, 8


@functools.cache
def pattern(name: str) -> Any:
    """Return a compiled pattern, from those above."""
    import regex  # which most programs never need

    return regex.compile(_PATTERNS[name], regex.VERSION1)


def composed(text: str) -> str:
    """Return the text in NFC, with each accent joined to its letter, as most programs write it."""
    return unicodedata.normalize("NFC", text)


def split_words(text: str) -> list[str]:
    """Words and punctuation marks. In scripts that have no spaces, each grapheme cluster is a token."""
    if text.isascii():
        return _ASCII_WORDS(text)
    return pattern("words").findall(composed(text.replace("\u00ad", "")) if "\u00ad" in text else text)


def has(script: str) -> Callable[[str], bool]:
    """Return a function that tests whether a text matches one of the patterns above."""
    return lambda text: not text.isascii() and bool(pattern(script).search(text))


def is_unsegmented(texts: list[str]) -> bool:
    """Return whether the Chinese, Japanese or Thai between spaces is too long to be words."""
    unspaced = pattern("unspaced").findall
    sizes = [size for text in texts for part in text.split() if (size := len(unspaced(part)))]
    return sum(sizes) > len(sizes) * (_LONGEST_TERMS if len(sizes) >= 2 * len(texts) else _LONGEST_WORDS)


def composed_aliases(vocabulary: dict[Any, int]) -> dict[str, str]:
    """Return the keys that are not in NFC, each under the spelling that a tokenizer gives it."""
    odd = (key for key in vocabulary if isinstance(key, str) and not unicodedata.is_normalized("NFC", key))
    return {alias: key for key in odd if (alias := composed(key)) not in vocabulary}


def known_spelling(token: Any, vocabulary: Container[Any]) -> Any:
    """Return the token as it is if the vocabulary has that, or else in NFC."""
    return token if token in vocabulary or not isinstance(token, str) else composed(token)
