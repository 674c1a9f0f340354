"""gensim's array helpers."""

from .compat import explain_missing
from .vectors import argsort, unitvec

__all__ = ["argsort", "unitvec"]
__getattr__ = explain_missing(__name__)
