"""Training word vectors."""

from ._callbacks import CallbackAny2Vec
from ._word2vec import Word2Vec

__all__ = ["CallbackAny2Vec", "Word2Vec"]
