"""`KeyedVectors`."""

from ..vectors import KeyedVectors

__all__ = ["KeyedVectors"]
