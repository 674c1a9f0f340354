"""A fast drop-in replacement for gensim's Word2Vec, FastText and Doc2Vec."""

from . import classic, distributed, matutils, models, parsing, plot, rnn, scripts, similarities, test, utils
from ._version import __version__
from .compat import explain_missing, from_gensim, load_ipython_extension, patch_gensim, to_gensim
from .corpus import FrozenPhrases, Phrases, TextsCorpus, Tokenizer, skipgram_pairs
from .embedding import Doc2Vec, FastText, Word2Vec
from .vectors import KeyedVectors, VectorIndex

__all__ = [
    "Doc2Vec",
    "FastText",
    "FrozenPhrases",
    "KeyedVectors",
    "Phrases",
    "TextsCorpus",
    "Tokenizer",
    "VectorIndex",
    "Word2Vec",
    "__version__",
    "classic",
    "distributed",
    "from_gensim",
    "matutils",
    "models",
    "patch_gensim",
    "plot",
    "rnn",
    "skipgram_pairs",
    "to_gensim",
    "utils",
]
__getattr__ = explain_missing(__name__)
