"""The methods `to_gensim` and `from_gensim`, as functions."""

from typing import Any

from ..formats import SaveLoad


def to_gensim(ours: SaveLoad) -> Any:
    """A copy of a model, vectors or phrases, in gensim's class."""
    return ours.to_gensim()


def from_gensim(theirs: Any) -> Any:
    """A copy of gensim's model, vectors or phrases, in our class."""
    return SaveLoad.from_gensim(theirs)
