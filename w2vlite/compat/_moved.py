"""Private modules that have moved. Pickles and saved files of earlier releases name classes and functions by them."""

import sys

from .. import _support, corpus, vectors
from . import _model_38, _vectors_38

sys.modules.update(
    {
        "w2vlite._support._iteration": _support,
        "w2vlite.corpus._pairs": corpus,
        "w2vlite.corpus._phrase_joining": sys.modules["w2vlite.corpus._phrases"],
        "w2vlite.corpus._phrase_scores": sys.modules["w2vlite.corpus._phrases"],
        "w2vlite.corpus._tokens": corpus,
        "w2vlite.corpus._trimming": corpus,
        "w2vlite.embedding._legacy": _model_38,
        "w2vlite.utils._files": _support,
        "w2vlite.utils._linalg": vectors,
        "w2vlite.utils._trimming": corpus,
        "w2vlite.vectors._legacy": _vectors_38,
    }
)
