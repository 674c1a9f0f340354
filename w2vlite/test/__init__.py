"""The helpers that gensim's tutorials take from its tests."""

from ..compat import explain_missing
from . import utils

__all__ = ["utils"]
__getattr__ = explain_missing(__name__)
