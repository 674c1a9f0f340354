"""The representations that came before word2vec. They take the same corpora, and give SciPy's sparse arrays."""

from ._cooccurrence import Cooccurrence
from ._one_hot import OneHot
from ._tfidf import Tfidf
from ._wordnet import Synset, WordNet

__all__ = ["Cooccurrence", "OneHot", "Synset", "Tfidf", "WordNet"]
