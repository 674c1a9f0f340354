"""Small helpers, under gensim's names."""

from typing import Any

from ._files import open_file as open
from ._iteration import ClippedCorpus, RepeatCorpus, RepeatCorpusNTimes, grouper
from ._not_included import explain_missing
from ._storing import pickle, save_as_line_sentence, unpickle
from ._tokens import any2unicode, any2utf8, deaccent, simple_preprocess, simple_tokenize, tokenize
from ._trimming import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP, keep_vocab_item, prune_vocab

to_unicode = any2unicode
to_utf8 = any2utf8

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "ClippedCorpus",
    "RepeatCorpus",
    "RepeatCorpusNTimes",
    "SaveLoad",
    "any2unicode",
    "any2utf8",
    "deaccent",
    "grouper",
    "keep_vocab_item",
    "open",
    "pickle",
    "prune_vocab",
    "save_as_line_sentence",
    "simple_preprocess",
    "simple_tokenize",
    "to_unicode",
    "to_utf8",
    "tokenize",
    "unpickle",
]

_refuse = explain_missing(__name__)


def __getattr__(name: str) -> Any:
    if name != "SaveLoad":
        return _refuse(name)
    from ..formats._saveload import SaveLoad  # which itself builds on this package

    return SaveLoad
