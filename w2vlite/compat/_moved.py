"""Private modules that are gone. Pickles and saved files of earlier releases name classes and functions by them."""

import importlib
import sys
import types
from typing import Any

# For each module of today, the modules whose names it has taken over.
_SUCCESSORS = {
    "_native.networks": "_native.batch",
    "_support": "_support._iteration utils._files",
    "_training": "embedding._callbacks",
    "compat._moved": "_training._objectives _training._sampling embedding._outputs vectors._guard vectors._search",
    "compat._stand_ins": "compat._conversion",
    "corpus": "corpus._pairs corpus._tokens corpus._trimming utils._trimming",
    "corpus._joining": "corpus._phrase_joining",
    "corpus._phrases": "corpus._phrase_joining",
    "corpus._scorers": "corpus._phrase_scores",
    "embedding": """embedding._facebook embedding._legacy
        compat._doc2vec_38 compat._fasttext_38 compat._model_38""",
    "plot": "plot._confusion plot._explanation plot._learning plot._projector plot._word_map",
    "rnn": "rnn._layers._losses rnn._losses",
    "utils": "utils._iteration utils._storing utils._tokens",
    "vectors": "utils._linalg vectors._initial",
    "vectors._views_38": "compat._doc2vec_38 compat._vectors_38 vectors._legacy",
}
_RENAMED = {"_JoinedCorpus": "JoinedCorpus", "_SavedScorer": "SavedScorer"}


class _Retired:
    """An object whose class is gone. A pickle holds these if a subclass's `__getstate__` returned its `__dict__`."""


Outputs = HierarchicalSoftmax = NegativeSampling = ExactSoftmax = NoiseTables = Guard = _Facts = _Retired


def _stand_in_for(old: str) -> types.ModuleType:
    """Return a module that imports its successors only when it is asked for a name."""

    def find(name: str) -> Any:
        current = _RENAMED.get(name, name)
        for successor, olds in _SUCCESSORS.items() if not name.startswith("__") else ():
            if old in olds.split() and hasattr(module := importlib.import_module(f"w2vlite.{successor}"), current):
                return getattr(module, current)
        raise AttributeError(f"module 'w2vlite.{old}' has no attribute {name!r}")

    module = types.ModuleType(f"w2vlite.{old}")
    vars(module)["__getattr__"] = find
    return module


sys.modules.update({f"w2vlite.{old}": _stand_in_for(old) for olds in _SUCCESSORS.values() for old in olds.split()})
