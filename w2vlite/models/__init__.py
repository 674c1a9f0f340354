"""gensim's import paths. Everything here is defined elsewhere."""

from ..compat import explain_missing
from . import callbacks, fasttext, fasttext_inner, keyedvectors, phrases, utils_any2vec, word2vec
from .fasttext import FastText
from .keyedvectors import KeyedVectors
from .phrases import Phrases
from .word2vec import FAST_VERSION, Word2Vec

__all__ = [
    "FAST_VERSION",
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "fasttext",
    "fasttext_inner",
    "keyedvectors",
    "phrases",
    "utils_any2vec",
    "word2vec",
]
__getattr__ = explain_missing(__name__)
