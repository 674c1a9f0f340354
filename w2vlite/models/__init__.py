"""gensim's import paths. Everything here is defined elsewhere."""

from ..compat import explain_missing
from . import callbacks, doc2vec, fasttext, fasttext_inner, keyedvectors, phrases, utils_any2vec, word2vec
from .doc2vec import Doc2Vec
from .fasttext import FastText
from .keyedvectors import KeyedVectors
from .phrases import Phrases
from .word2vec import FAST_VERSION, Word2Vec

__all__ = [
    "FAST_VERSION",
    "Doc2Vec",
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "doc2vec",
    "fasttext",
    "fasttext_inner",
    "keyedvectors",
    "phrases",
    "utils_any2vec",
    "word2vec",
]
__getattr__ = explain_missing(__name__)
