"""Predicting a user's next item."""

from ._recommender import Recommender

__all__ = ["Recommender"]
