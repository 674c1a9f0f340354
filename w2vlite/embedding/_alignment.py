"""Keeps what a model derives from its vocabulary in step with it.

`model.wv` is public: words get added, removed and sorted, and the whole object gets replaced. So the model
notes which words its output weights and tables were made for, and catches up before it uses them.
"""

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from ._sampling import cumulative_table
from ._tree import Tree, graft
from ._tree_kinds import build_tree
from ._vocabulary import output_bias, set_keep_thresholds, word_counts

if TYPE_CHECKING:
    from ._word2vec import Word2Vec


class Alignment:
    """The vocabulary and the settings for which a model's derived arrays hold."""

    def __init__(self, model: "Word2Vec", keys: list[Any] | None = None) -> None:
        self.keys = list(model.wv.index_to_key) if keys is None else keys
        self.sample, self.ns_exponent = model.sample, model.ns_exponent
        self._key_list = model.wv.index_to_key if keys is None else keys
        self._key_count = len(model.wv.key_to_index)
        self._arrays = {
            name: weakref.ref(array)
            for name in ("syn1", "syn1neg", "cum_table")
            if isinstance(array := vars(model).get(name), np.ndarray) and self._fits(model, name)
        }
        self._assigned_beside: dict[str, weakref.ref[Any]] = {}  # for a user's array, the `wv` of that time

    def has_missed_a_change(self, model: "Word2Vec") -> bool:
        """A test in constant time, which catches what the methods of `wv` do to its keys."""
        return model.wv.index_to_key is not self._key_list or len(model.wv.key_to_index) != self._key_count

    def is_current(self, model: "Word2Vec") -> bool:
        """Whether the vocabulary and those settings are still the same."""
        return (self.keys, self.sample, self.ns_exponent) == (model.wv.index_to_key, model.sample, model.ns_exponent)

    def covers(self, model: "Word2Vec", name: str) -> bool:
        """Whether the array's rows are known to stand for `keys`. Any other array is taken as it comes."""
        array = vars(model).get(name)
        if array is None or name not in self._arrays or self._arrays[name]() is not array:
            return False
        came_before_its_vectors = name in self._assigned_beside and self._assigned_beside[name]() is not model.wv
        return not (came_before_its_vectors and len(vars(model)[name]) == len(model.wv))

    def adopt(self, model: "Word2Vec", name: str) -> None:
        """Take the rows of an array from the user to stand for `keys`, if they can."""
        if self._fits(model, name):
            array = vars(model)[name] = np.asanyarray(vars(model)[name])
            self._arrays[name], self._assigned_beside[name] = weakref.ref(array), weakref.ref(model.wv)

    def _fits(self, model: "Word2Vec", name: str) -> bool:
        shape = (len(self.keys), model.layer1_size)
        return _is_numbers(vars(model)[name], shape[:1] if name == "cum_table" else shape)


def _is_numbers(array: Any, shape: tuple[int, ...]) -> bool:
    return np.shape(array) == shape and np.asarray(array).dtype.kind in "biuf"


def align(model: "Word2Vec") -> None:
    """Fit the sampling tables, the tree and the output weights to `model.wv`, keeping what was learned."""
    wv, known = model.wv, model._alignment
    wv._check_rows()
    if len(wv.key_to_index) < len(wv):
        raise ValueError("model.wv has reserved rows that are still empty; fill them with add_vector")
    changed = known.keys != wv.index_to_key
    updates: dict[str, Any] = {"vector_size": wv.vector_size, "layer1_size": wv.vector_size}
    attributes: dict[str, np.ndarray] = {}
    if model.model_trimmed_post_training:
        return
    if model.negative or model._is_exact or vars(model).get("syn1neg") is not None:
        updates["syn1neg"] = _noise_weights(model, changed)
        is_stale = (changed or known.ns_exponent != model.ns_exponent) and known.covers(model, "cum_table")
        if is_stale or np.shape(vars(model)["cum_table"]) != (len(wv),):
            updates["cum_table"] = cumulative_table(word_counts(wv), model.ns_exponent)
        elif not _is_rising(vars(model)["cum_table"]):
            raise ValueError("cum_table must be numbers that rise from 0 or more; make_cum_table() builds it anew")
    if model.hs or vars(model).get("syn1") is not None:
        updates["syn1"], attributes = _tree_and_weights(model, changed)

    if changed or known.sample != model.sample or len(wv.expandos.get("sample_int", ())) != len(wv):
        set_keep_thresholds(wv, model.sample)
    wv.expandos.update(attributes)
    if model._is_exact:
        output_bias(wv)
    vars(model).update(updates)
    model._alignment = Alignment(model)


def _is_rising(table: Any) -> bool:
    if not _is_numbers(table, np.shape(table)):
        return False
    steps = np.diff(np.asarray(table, np.float64), prepend=0)
    return not len(steps) or bool(steps.min() >= 0 and 0 < steps.sum() < 2**32)


def _own_weights(model: "Word2Vec", name: str) -> Any:
    """The output weights, or None if there are none that suit vectors of this size."""
    weights = vars(model).get(name)
    if weights is None or model._alignment.covers(model, name):
        return weights if weights is not None and weights.shape[1] == model.wv.vector_size else None
    if not _is_numbers(weights, model.wv.vectors.shape):
        raise ValueError(f"{name} must be numbers in the shape {model.wv.vectors.shape}, not {np.shape(weights)}")
    return np.asanyarray(weights)


def _noise_weights(model: "Word2Vec", changed: bool) -> np.ndarray:
    old = _own_weights(model, "syn1neg")
    if old is not None and not (changed and model._alignment.covers(model, "syn1neg")):
        return old
    weights = np.zeros(model.wv.vectors.shape, np.float32)
    if old is not None:
        rows = np.array([model.wv.key_to_index.get(key, -1) for key in model._alignment.keys], np.int64)
        weights[rows[rows >= 0]] = old[rows >= 0]
    return weights


def _tree_and_weights(model: "Word2Vec", changed: bool) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    wv, old = model.wv, _own_weights(model, "syn1")
    wv.allocate_vecattrs()
    points, codes = (wv.expandos.get(attr, np.zeros(len(wv))) for attr in ("point", "code"))
    has_path = np.array([isinstance(point, np.ndarray | list) for point in points], bool)
    if has_path.all() and not (changed and model._alignment.covers(model, "syn1")):
        return (np.zeros(wv.vectors.shape, np.float32) if old is None else old), {}
    weights = np.zeros(wv.vectors.shape, np.float32)
    tree, old_nodes = Tree.from_paths(points[has_path].tolist(), codes[has_path].tolist()).pruned()
    if old is None or len(old_nodes) != has_path.sum() - 1 or old_nodes.max(initial=0) >= len(old):
        return weights, build_tree(wv, model._tree_kind, model.seed).as_attributes()
    weights[: len(old_nodes)] = old[old_nodes]
    return weights, graft(tree, has_path, word_counts(wv)).as_attributes()
