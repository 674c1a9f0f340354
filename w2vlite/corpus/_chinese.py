"""Segmenting Chinese with jieba, with a dictionary that belongs to the tokenizer and not to the process."""

import copy
import functools
import itertools
import logging
import re
import sys
from collections.abc import Callable
from typing import Any

from .._support import import_extra
from ._scripts import has, pattern

Dictionary = dict[str, int | None]  # each word's frequency: None for jieba's own estimate, 0 for no word


def jieba_module() -> Any:
    """Import jieba, and stop it from printing its progress."""
    jieba = import_extra("jieba", "chinese")
    if not jieba.dt.initialized:
        jieba.setLogLevel(logging.WARNING)
    return jieba


@functools.cache
def _stock_segmenter() -> Any:
    segmenter = jieba_module().Tokenizer()
    segmenter.initialize()
    return segmenter


def is_jiebas_own(function: Any) -> bool:
    """Return whether this is `jieba.cut` or `jieba.lcut`."""
    return (jieba := sys.modules.get("jieba")) is not None and function in (jieba.cut, jieba.lcut)


def added_to_jieba() -> Dictionary:
    """Return what `jieba.add_word`, `del_word`, `load_userdict` and `set_dictionary` have changed in this process."""
    jieba = sys.modules.get("jieba")
    if jieba is None or not (jieba.dt.initialized or jieba.dt.dictionary):
        return {}
    jieba.dt.check_initialized()
    stock, changed = _stock_segmenter().FREQ, jieba.dt.FREQ
    words = {word: count for word, count in changed.items() if count != stock.get(word, 0)}
    removed = [word for word in stock.keys() - changed.keys() if stock[word]] if jieba.dt.dictionary else []
    return dict.fromkeys(sorted([*removed, *jieba.finalseg.Force_Split_Words]), 0) | words


@functools.lru_cache(maxsize=4)
def chinese_splitter(dictionary: tuple[tuple[str, int | None], ...]) -> Callable[[str], list[str]]:
    """Return a function that segments Chinese and ASCII with jieba. jieba would break other words into code points."""
    segmenter, has_han, find_all = _stock_segmenter(), has("han"), pattern("han runs and words").finditer
    if dictionary:
        segmenter = copy.copy(segmenter)
        segmenter.FREQ = segmenter.FREQ.copy()
    no_words = {word for word, count in dictionary if count == 0}
    segmenter.FREQ.update(dict.fromkeys(no_words, 0))  # `add_word` would change the whole process for these
    for word, count in dictionary:
        if count != 0:
            segmenter.add_word(word, count)

    def is_for_jieba(found: Any) -> bool:
        return bool(found.lastindex) or (token := found[0]).isascii() or (len(token) == 1 and has_han(token))

    def split_stretches(text: str) -> list[str]:
        tokens: list[str] = []
        for segments, group in itertools.groupby(find_all(text.replace("\u00ad", "")), is_for_jieba):
            found = list(group)
            if not segments:
                tokens += (each[0] for each in found)
                continue
            stretch = "".join(" " * (a.end() < b.start()) + b[0] for a, b in itertools.pairwise([found[0], *found]))
            for word in segmenter.cut(stretch):
                tokens += word if word in no_words else word.split()
        return tokens

    # jieba would never meet a word that has other characters, such as a Greek letter.
    mixed = [word for word, count in dictionary if count != 0 and not all(map(is_for_jieba, find_all(word)))]
    around_mixed = re.compile(f"({'|'.join(map(re.escape, sorted(mixed, key=len, reverse=True)))})").split

    def split(text: str) -> list[str]:
        parts = enumerate(around_mixed(text))
        return [token for at, part in parts for token in (part.split() if at % 2 else split_stretches(part))]

    return split if mixed else split_stretches
