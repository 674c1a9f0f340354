"""`CallbackAny2Vec`."""

from ..embedding import CallbackAny2Vec
from ..utils._not_included import explain_missing

__all__ = ["CallbackAny2Vec"]
__getattr__ = explain_missing(__name__)
