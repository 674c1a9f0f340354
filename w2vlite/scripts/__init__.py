"""gensim's converters."""

from ..compat import explain_missing
from . import glove2word2vec

__all__ = ["glove2word2vec"]
__getattr__ = explain_missing(__name__)
