"""Converting objects to gensim's classes and back."""

import copy
from typing import Any

import numpy as np

from .._support import thread_count
from .._training import Vocabulary
from ..embedding import Word2Vec, refit_outputs
from ..formats import SaveLoad
from ._members import adds_to


def to_gensim(ours: SaveLoad) -> Any:
    """Return a copy of a model, vectors or phrases as gensim's own class. gensim must be installed."""
    return ours.to_gensim()


def from_gensim(theirs: Any) -> Any:
    """Return a copy of gensim's model, vectors or phrases as w2vlite's class."""
    return SaveLoad.from_gensim(theirs)


@adds_to(Word2Vec)
class _GensimsLayout:
    def _gensim_state(self: Any) -> dict[str, Any]:
        """Return the attributes for gensim, checked first because its C code trusts their types and lengths."""
        if self.wv._has_vectors and not self.model_trimmed_post_training:
            refit_outputs(self)
        state = self._saved_state() | {"workers": thread_count(-1) if self.workers == -1 else self.workers}
        for name, array in self._output_layers.arrays().items():
            state[name] = np.ascontiguousarray(array, np.float32 if name != "cum_table" else np.uint32)
        for name, ours in self._stores().items():
            state[name] = store = copy.copy(ours)
            vars(store)["vectors"] = np.ascontiguousarray(store.vectors, np.float32)
            store.vectors_lockf = np.ascontiguousarray(getattr(store, "vectors_lockf", 1), np.float32)
        wv = state["wv"]
        if "sample_int" in wv.expandos:
            thresholds = Vocabulary(wv.index_to_key, wv.key_to_index, wv.expandos).keep_thresholds(slice(None))
            wv.expandos = wv.expandos | {"sample_int": thresholds.astype(np.uint32)}
        return state
