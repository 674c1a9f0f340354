"""The one way from raw text to tokens, which every reader, estimator and command shares."""

import copy
import functools
import itertools
import logging
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

from .._native.text import Spacer
from .._support import import_extra, one_of, quoted, whole_number
from ..formats import Stored, fields

Split = Callable[[str], Any]
Spaced = Callable[[str], bytes]  # gives lines of text in UTF-8, with white space between their tokens
Dictionary = dict[str, int | None]  # each word's frequency: None for jieba's own estimate, 0 for no word

TOKENIZERS = ("words", "characters", "chinese", "whitespace")
SPLITTING_VERSION = 2  # a fitted model saves this, so that it keeps its splitting when ours changes

_HAN = r"[\p{Han}\p{Ideographic}]"
_KANA = r"[\p{Hiragana}\p{Katakana}]"
_SOUTHEAST_ASIAN = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer and Burmese
_BLANK = r"[\s\x1c-\x1f\ufeff\u200b\u2060\p{Bidi_Control}]"  # white space, and invisible marks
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
    "stays in NFC": r"[\p{NFC_Quick_Check=Yes}&&\p{Assigned}]",
    "mark": rf"[{_MARKS}]",
    "letter": _LETTER,
    "stands alone": rf"[[\p{{Grapheme_Cluster_Break=Other}}\p{{Cc}}]--{_BLANK}]",
    "punctuation in a phrase": rf"(?<![^_])[^\p{{L}}\p{{N}}]|[^\p{{L}}\p{{N}}{_MARKS}](?![^_])",
    "han": _HAN,
    "kana": _KANA,
    "no spaces": rf"{_KANA}|{_SOUTHEAST_ASIAN}",
    "unspaced": rf"{_HAN}|{_KANA}|(?={_SOUTHEAST_ASIAN})\X",
    "long and unspaced": rf"^(?=.{{12}}).*(?:{_HAN}|{_KANA}|{_SOUTHEAST_ASIAN})",
}
_MARK_STARTING_LINE = re.compile(r"^[^\S\n]*\ufeff", re.MULTILINE)

# The mean number of characters between spaces is below 2 for words, and above 4 for terms such as universities' names.
_LONGEST_WORDS, _LONGEST_TERMS = 3.5, 8

# Models that the first release saved go on splitting their texts by its rules.
_FIRST_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
FIRST_TOKENIZERS: dict[str, Split] = {
    "words": re.compile(rf"[^\W{_FIRST_HAN}]+|[^\s\ufeff\u200b]").findall,
    "characters": re.compile(r"[^\s\ufeff\u200b]").findall,
    "chinese": lambda text: [word for word in _jieba().cut(text) if FIRST_TOKENIZERS["characters"](word)],
}


class Tokenizer(Stored, saved_name="Tokenizer"):
    """Splits a text into tokens when it is called. The text is first normalised to Unicode NFC.

    Every `tokenizer=` argument in w2vlite accepts a `Tokenizer`, or just its name.

    Args:
        name: "words" gives words and punctuation marks, "characters" gives grapheme clusters, "chinese" gives jieba's
            words, and "whitespace" splits at white space.
        lowercase: Whether to put the text in lower case.
        dictionary: For "chinese", a list of your own words, or a mapping from each to its frequency. The default is
            whatever `jieba.add_word` and `jieba.load_userdict` have added so far. It is saved with the tokenizer.
    """

    __module__ = "w2vlite.corpus"
    _saved_fields = Stored._saved_fields | fields("name lowercase dictionary")
    _unsaved_fields = ("_split",)

    def __init__(
        self, name: str = "words", *, lowercase: bool = False, dictionary: Iterable[str] | Dictionary | None = None
    ) -> None:
        self.name, self.lowercase = one_of("name", name, TOKENIZERS), lowercase
        if dictionary is None:
            dictionary = _added_to_jieba() if name == "chinese" else {}
        elif name != "chinese" or isinstance(dictionary, str):
            raise ValueError(f'dictionary is a list of words for the tokenizer "chinese", not {quoted(dictionary)}')
        counts = dictionary if isinstance(dictionary, Mapping) else dict.fromkeys(dictionary)
        self.dictionary: Dictionary = {
            composed(word): None if count is None else whole_number(f"the frequency of {word!r}", count, 0)
            for word, count in counts.items()
        }

    def __call__(self, text: str) -> list[str]:
        """Return the text's tokens."""
        if self.name == "words":
            return _spacer("words", bool(self.lowercase))(text).decode(errors="surrogatepass").split()
        return self._split(composed(text.lower() if self.lowercase else text))

    def _spaced(self, lines: str) -> bytes:
        """Tokenize many lines at once, as a `Spaced` does."""
        if self.name == "whitespace" and "\ufeff" in lines:
            lines = _MARK_STARTING_LINE.sub("", lines)
        if self.name in ("words", "whitespace"):
            return _spacer(self.name, bool(self.lowercase))(lines)
        return as_utf8("\n".join(" ".join(self(line.strip())) for line in lines.split("\n")))

    @functools.cached_property
    def _split(self) -> Split:
        if self.name == "chinese":
            words = ((word.lower() if self.lowercase else word, count) for word, count in self.dictionary.items())
            return _chinese_splitter(tuple(words))
        return pattern("characters").findall if self.name == "characters" else split_at_spaces

    def __repr__(self) -> str:
        lowercase = ", lowercase=True" if self.lowercase else ""
        dictionary = f", dictionary={quoted(self.dictionary)}" if self.dictionary else ""
        return f"Tokenizer({self.name!r}{lowercase}{dictionary})"


def as_utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def split_at_spaces(text: str) -> list[str]:
    """Split a string like a line of a file."""
    return text.removeprefix("\ufeff").split()


def check_tokenizer(tokenizer: Any) -> Any:
    """Return a `tokenizer` setting, if it is a function or one of our names."""
    if not (callable(tokenizer) or (isinstance(tokenizer, str) and tokenizer in ("auto", *TOKENIZERS))):
        kind = ValueError if isinstance(tokenizer, str) else TypeError
        raise kind(f"tokenizer must be a function or one of {['auto', *TOKENIZERS]}, not {quoted(tokenizer)}")
    return tokenizer


def run_tokenizer(split: Split, text: str) -> Iterable[Any]:
    """Return the tokens that a tokenizer, which may be the user's, gives for a string."""
    tokens = split(text)
    if type(tokens) is not list and (isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable)):
        raise TypeError(f"the tokenizer must return a list of tokens, not {quoted(tokens)}")
    return tokens


def choose_tokenizer(tokenizer: Any, texts: Sequence[Any]) -> Any:
    """Resolve "auto" for these texts. The result is a name or a function, which can be saved by itself."""
    if check_tokenizer(tokenizer) == "auto":
        tokenizer = "chinese" if _is_chinese(list(map(str, texts))) else "words"  # a token list shows its script too
    if getattr(tokenizer, "name", tokenizer) in ("words", "chinese"):
        strings = [text for text in texts if isinstance(text, str)]
        if unspaced := _a_tenth(strings, "no spaces"):
            warnings.warn(
                f"texts such as {unspaced[0][:30]!r} need a segmenter, as Thai and Japanese have no spaces between "
                "words; pass one as the tokenizer, or choose tokenizer='characters' or tokenizer='whitespace'",
                stacklevel=2,
            )
    jiebas_own = (jieba.cut, jieba.lcut) if (jieba := sys.modules.get("jieba")) else ()
    if tokenizer in ("chinese", *jiebas_own) and (added := _added_to_jieba()):
        return Tokenizer("chinese", dictionary=added)
    return tokenizer


def choose_for_spaced(texts: Sequence[str]) -> str:
    """Choose white space, unless the texts are unsegmented Chinese, in which each text would be a single word."""
    found = _a_tenth(texts, "unspaced")
    unspaced = pattern("unspaced").findall
    sizes = [size for text in found for part in text.split() if (size := len(unspaced(part)))]
    if sum(sizes) <= len(sizes) * (_LONGEST_TERMS if len(sizes) >= 2 * len(found) else _LONGEST_WORDS):
        return "whitespace"
    if len(found) >= len(texts) / 2 and _is_chinese(texts):
        return "chinese"
    warnings.warn(
        f"texts such as {found[0][:30]!r} have no spaces between their words; "
        "choose tokenizer='chinese' for Chinese, or pass a segmenter for Thai or Japanese",
        stacklevel=2,
    )
    return "whitespace"


def _a_tenth(texts: Sequence[str], script: str) -> list[str]:
    """Return the texts that have this script, if they are at least a tenth of all."""
    found = list(filter(has(script), texts))
    return found if len(found) >= len(texts) / 10 else []


def _is_chinese(texts: Sequence[str]) -> bool:
    """Return whether the texts are Chinese. Japanese uses the same characters, but has kana between them."""
    found = _a_tenth(texts, "han")
    return sum(map(has("kana"), found)) < len(found) / 2


def splitter(tokenizer: Any, version: int = SPLITTING_VERSION) -> Split:
    """Return the function for a chosen tokenizer, as it behaved in this version of the splitting rules."""
    if isinstance(tokenizer, str):
        return FIRST_TOKENIZERS[tokenizer] if version == 1 and tokenizer in FIRST_TOKENIZERS else _named(tokenizer)
    if version == 1 or isinstance(tokenizer, Tokenizer):
        return tokenizer
    return lambda text: tokenizer(composed(text))


@functools.cache
def _named(name: str) -> Tokenizer:
    return Tokenizer(name, dictionary={} if name == "chinese" else None)


def _jieba() -> Any:
    """Import jieba, and stop it from printing its progress."""
    jieba = import_extra("jieba", "chinese")
    if not jieba.dt.initialized:
        jieba.setLogLevel(logging.WARNING)
    return jieba


@functools.cache
def _stock_segmenter() -> Any:
    segmenter = _jieba().Tokenizer()
    segmenter.initialize()
    return segmenter


def _added_to_jieba() -> Dictionary:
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
def _chinese_splitter(dictionary: tuple[tuple[str, int | None], ...]) -> Callable[[str], list[str]]:
    """Return a function that segments Chinese and ASCII with jieba. jieba would break other words into code points.

    The dictionary goes into a copy of jieba's segmenter, so that it belongs to one tokenizer and not to the process.
    """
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


@functools.cache
def pattern(name: str) -> Any:
    import regex  # which most programs never need

    return regex.compile(_PATTERNS[name], regex.VERSION1)


def composed(text: str) -> str:
    """Return the text in NFC, with each accent joined to its letter, as most programs write it."""
    return unicodedata.normalize("NFC", text)


def split_slowly(name: str, lowercase: bool, text: str) -> list[str]:
    """Return what the tokenizer "words" or "whitespace" gives. C leaves the hard cases to this."""
    text = composed(text.lower() if lowercase else text)
    if name == "whitespace":
        return text.split()
    return pattern("words").findall(composed(text.replace("\u00ad", "")) if "\u00ad" in text else text)


@functools.cache
def _spacer(name: str, lowercase: bool) -> Spacer:
    return Spacer(functools.partial(_describe, name, lowercase), functools.partial(split_slowly, name, lowercase))


def _describe(name: str, lowercase: bool, character: str) -> tuple[int, str]:
    """Return what `split_slowly` does with a character, if C can do the same without seeing its neighbours."""
    new = character.lower() if lowercase else character
    if character.isspace():
        return Spacer.APART, "\n" if character == "\n" else " "
    if character.isascii():
        return (Spacer.LETTER, new) if name == "whitespace" or re.match(r"\w", new) else (Spacer.APART, f" {new} ")
    depends_on_place = lowercase and f"a{character}".lower() != f"a{new}"  # as the Greek sigma does
    if depends_on_place or not pattern("stays in NFC").fullmatch(new):
        return Spacer.HARD, ""
    is_mark = pattern("mark").match(new)
    if unicodedata.combining(new):
        return Spacer.ORDERED_MARK if is_mark else Spacer.HARD, new
    if name == "whitespace":
        return Spacer.LETTER, new
    if is_mark or pattern("letter").match(new):
        return Spacer.MARK if is_mark else Spacer.LETTER, new
    return (Spacer.APART, f" {new} ") if pattern("stands alone").match(new) else (Spacer.HARD, "")


def has(script: str) -> Callable[[str], bool]:
    """Return a function that tests whether a text matches one of the patterns above."""
    return lambda text: not text.isascii() and bool(pattern(script).search(text))


def composed_aliases(vocabulary: dict[Any, int]) -> dict[str, str]:
    """Return the keys that are not in NFC, each under the spelling that a tokenizer gives it."""
    odd = (key for key in vocabulary if isinstance(key, str) and not unicodedata.is_normalized("NFC", key))
    return {alias: key for key in odd if (alias := composed(key)) not in vocabulary}


def known_spelling(token: Any, vocabulary: Container[Any]) -> Any:
    """Return the token as it is if the vocabulary has that, or else in NFC."""
    return token if token in vocabulary or not isinstance(token, str) else composed(token)
