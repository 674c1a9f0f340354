"""The one way from raw text to tokens, which every reader, estimator and command shares."""

import functools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .._support import one_of, quoted, whole_number
from ..formats import Stored, fields
from ._chinese import Dictionary, added_to_jieba, chinese_splitter, is_jiebas_own
from ._first_tokenizers import FIRST_TOKENIZERS
from ._scripts import composed, has, is_unsegmented, pattern, split_words

Split = Callable[[str], Any]

TOKENIZERS = ("words", "characters", "chinese", "whitespace")
SPLITTING_VERSION = 2  # a fitted model saves this, so that it keeps its splitting when ours changes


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
            dictionary = added_to_jieba() if name == "chinese" else {}
        elif name != "chinese" or isinstance(dictionary, str):
            raise ValueError(f'dictionary is a list of words for the tokenizer "chinese", not {quoted(dictionary)}')
        counts = dictionary if isinstance(dictionary, Mapping) else dict.fromkeys(dictionary)
        self.dictionary: Dictionary = {
            composed(word): None if count is None else whole_number(f"the frequency of {word!r}", count, 0)
            for word, count in counts.items()
        }

    def __call__(self, text: str) -> list[str]:
        """Return the text's tokens."""
        return self._split(composed(text.lower() if self.lowercase else text))

    @functools.cached_property
    def _split(self) -> Split:
        if self.name == "chinese":
            words = ((word.lower() if self.lowercase else word, count) for word, count in self.dictionary.items())
            return chinese_splitter(tuple(words))
        if self.name == "characters":
            return pattern("characters").findall
        return split_words if self.name == "words" else split_at_spaces

    def __repr__(self) -> str:
        options = [
            ", lowercase=True" * self.lowercase,
            f", dictionary={quoted(self.dictionary)}" * bool(self.dictionary),
        ]
        return f"Tokenizer({self.name!r}{''.join(options)})"


def split_at_spaces(text: str) -> list[str]:
    """Split a string like a line of a file."""
    return text.removeprefix("\ufeff").split()


def check_tokenizer(tokenizer: Any) -> Any:
    """Return a `tokenizer` setting, if it is a function or one of our names."""
    if not (callable(tokenizer) or (isinstance(tokenizer, str) and tokenizer in ("auto", *TOKENIZERS))):
        kind = ValueError if isinstance(tokenizer, str) else _NoTokenizer
        raise kind(f"tokenizer must be a function or one of {['auto', *TOKENIZERS]}, not {quoted(tokenizer)}")
    return tokenizer


class _NoTokenizer(TypeError, ValueError):
    """The error for an invalid tokenizer. Readers and estimators raise different types, so it is both."""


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
    if (tokenizer == "chinese" or is_jiebas_own(tokenizer)) and (added := added_to_jieba()):
        return Tokenizer("chinese", dictionary=added)
    return tokenizer


def choose_for_spaced(texts: Sequence[str]) -> str:
    """Choose white space, unless the texts are unsegmented Chinese, in which each text would be a single word."""
    found = _a_tenth(texts, "unspaced")
    if not is_unsegmented(found):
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
