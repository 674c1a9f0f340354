"""gensim's helpers, at gensim's paths."""

from .._support import grouper
from .._support import open_file as open
from ..compat import explain_missing
from ..corpus import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP, any2unicode, any2utf8, keep_vocab_item, prune_vocab
from ..formats import SaveLoad
from ._iteration import ClippedCorpus, RepeatCorpus, RepeatCorpusNTimes
from ._storing import pickle, save_as_line_sentence, unpickle
from ._tokens import deaccent, simple_preprocess, simple_tokenize, tokenize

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
__getattr__ = explain_missing(__name__)
