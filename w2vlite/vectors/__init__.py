"""Vectors looked up by key, and the questions that can be asked of them."""

from ._keyedvectors import KeyedVectors

__all__ = ["KeyedVectors"]
