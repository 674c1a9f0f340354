"""gensim's indexes."""

from ..compat import explain_missing
from . import annoy

__all__ = ["annoy"]
__getattr__ = explain_missing(__name__)
