"""gensim's array helpers."""

from .utils._linalg import argsort, unitvec
from .utils._not_included import explain_missing

__all__ = ["argsort", "unitvec"]
__getattr__ = explain_missing(__name__)
