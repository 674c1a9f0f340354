"""Private modules that have moved. Pickles and saved files of earlier releases name classes and functions by them."""

import sys
import types
from typing import Any

from .. import _support, corpus, embedding, vectors
from . import _stand_ins


class _Retired:
    """An object of a class that is gone. It is in a pickle if a subclass's `__getstate__` returned its `__dict__`."""

    def as_fields(self) -> dict[str, Any]:
        """Return what a model's `Outputs` held, under the names of saved files."""
        tree, flat = vars(self)["objectives"]
        arrays = {"syn1": tree.weights, "syn1neg": flat.weights, "cum_table": flat.cum_table}
        fields = {name: array for name, array in arrays.items() if array is not None}
        return fields | {"_aligned_keys": vars(self)["frozen_keys"]}


def _retired(*names: str) -> Any:
    return types.SimpleNamespace(**dict.fromkeys(names, _Retired), __spec__=None)


_MODULES = {
    _stand_ins: "compat._conversion",
    _support: "utils._files",
    corpus: "utils._trimming",
    embedding: """embedding._legacy embedding._callbacks embedding._facebook compat._model_38 compat._fasttext_38""",
    vectors: "utils._linalg vectors._legacy vectors._initial compat._vectors_38",
}
sys.modules.update({f"w2vlite.{name}": module for module, names in _MODULES.items() for name in names.split()})
sys.modules.update(
    {
        "w2vlite.compat._doc2vec_38": types.SimpleNamespace(  # type: ignore[dict-item]
            Doctag=vectors.Doctag,
            _OldDoctag=vectors.OldDoctag,
            Doc2VecTrainables=embedding.Doc2VecTrainables,
            __spec__=None,
        ),
        "w2vlite.vectors._guard": _retired("Guard"),
        "w2vlite._training._objectives": _retired("ExactSoftmax", "HierarchicalSoftmax", "NegativeSampling"),
    }
)
