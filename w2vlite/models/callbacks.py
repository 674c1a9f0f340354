"""`CallbackAny2Vec`."""

from .._training import CallbackAny2Vec
from ..compat import explain_missing

__all__ = ["CallbackAny2Vec"]
__getattr__ = explain_missing(__name__)
