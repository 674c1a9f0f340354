"""A fast drop-in replacement for gensim's Word2Vec, FastText and Doc2Vec."""

import importlib
from typing import TYPE_CHECKING, Any

from . import classic, matutils, models, parsing, scripts, similarities, test, utils
from ._version import __version__
from .compat import explain_missing, from_gensim, load_ipython_extension, patch_gensim, to_gensim
from .corpus import FrozenPhrases, Phrases, RandomWalks, TextsCorpus, Tokenizer, skipgram_pairs
from .embedding import Doc2Vec, FastText, Word2Vec, node2vec
from .vectors import KeyedVectors, KeySet, VectorIndex

if TYPE_CHECKING:
    from . import distributed, plot, rnn
    from .recommending import Recommender

__all__ = [
    "Doc2Vec",
    "FastText",
    "FrozenPhrases",
    "KeySet",
    "KeyedVectors",
    "Phrases",
    "RandomWalks",
    "Recommender",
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
    "node2vec",
    "patch_gensim",
    "plot",
    "rnn",
    "skipgram_pairs",
    "to_gensim",
    "utils",
]
_IMPORTED_ON_FIRST_USE = ("distributed", "plot", "rnn")
_find_in_gensim = explain_missing(__name__)


def _import_estimators() -> None:
    """Import the classes that `import w2vlite` leaves out because they need scikit-learn, so that files find them."""
    importlib.import_module(f"{__name__}.rnn")
    importlib.import_module(f"{__name__}.recommending")
    classic.import_estimators()


def __getattr__(name: str) -> Any:
    if name == "Recommender":
        return importlib.import_module(f"{__name__}.recommending").Recommender
    return importlib.import_module(f"{__name__}.{name}") if name in _IMPORTED_ON_FIRST_USE else _find_in_gensim(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
