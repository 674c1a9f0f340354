"""A fast drop-in replacement for gensim's Word2Vec."""

from . import models, utils
from ._version import __version__
from .corpus import TextsCorpus
from .embedding import Word2Vec
from .vectors import KeyedVectors

__all__ = ["KeyedVectors", "TextsCorpus", "Word2Vec", "__version__", "models", "utils"]
