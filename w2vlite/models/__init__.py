"""gensim's import paths. Everything here is defined elsewhere."""

from ..compat import explain_missing
from . import callbacks, keyedvectors, phrases, word2vec
from .keyedvectors import KeyedVectors
from .phrases import Phrases
from .word2vec import FAST_VERSION, Word2Vec

__all__ = ["FAST_VERSION", "KeyedVectors", "Phrases", "Word2Vec", "callbacks", "keyedvectors", "phrases", "word2vec"]
__getattr__ = explain_missing(__name__)
