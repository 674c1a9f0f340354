"""Private modules that have moved. Pickles and saved files of earlier releases name classes and functions by them."""

import sys

from .. import _support, corpus, vectors
from . import _model_38, _vectors_38

sys.modules.update(
    {
        "w2vlite.embedding._legacy": _model_38,
        "w2vlite.utils._files": _support,
        "w2vlite.utils._linalg": vectors,
        "w2vlite.utils._trimming": corpus,
        "w2vlite.vectors._legacy": _vectors_38,
    }
)
