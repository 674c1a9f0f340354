"""`CallbackAny2Vec`."""

from ..compat import explain_missing
from ..embedding import CallbackAny2Vec

__all__ = ["CallbackAny2Vec"]
__getattr__ = explain_missing(__name__)
