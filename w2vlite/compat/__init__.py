"""Living beside gensim: converting objects, and standing in for its Word2Vec."""

from ._conversion import from_gensim, to_gensim
from ._patch import patch_gensim

__all__ = ["from_gensim", "patch_gensim", "to_gensim"]
