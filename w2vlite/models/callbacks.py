"""`CallbackAny2Vec`."""

from ..embedding import CallbackAny2Vec

__all__ = ["CallbackAny2Vec"]
