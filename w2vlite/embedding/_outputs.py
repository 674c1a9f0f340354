"""Keeps a model's output layers in step with its vocabulary.

`model.wv` is public: words get added, removed and sorted, and the whole object gets replaced. So the model notes which
words its output layers were made for, and refits them when the store's version has changed.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._training import (
    Columns,
    ExactSoftmax,
    HierarchicalSoftmax,
    NegativeSampling,
    Objective,
    Refit,
    Vocabulary,
    is_numbers,
    keep_thresholds,
)
from ..vectors import KeyedVectors

MATRIX_NAMES = ("syn1", "syn1neg")
ARRAY_NAMES = (*MATRIX_NAMES, "cum_table")


@dataclass(frozen=True)
class Outputs:
    """A model's objectives, and the words and settings that they were made for."""

    objectives: tuple[Objective, ...] = (HierarchicalSoftmax(), NegativeSampling())
    frozen_keys: Sequence[Any] = ()  # a copy, which never changes
    dims: int = 0  # of an output row
    sample: Any = None
    ns_exponent: Any = None
    version: Any = None  # of the store that had those keys
    checked_for: Any = None  # whatever the last refit depended on; while that stays the same, the next can be skipped
    assigned_beside: dict[str, Any] = field(default_factory=dict)  # for an array from the user, the store's guard

    @classmethod
    def made_for(cls, model: Any, arrays: dict[str, Any], keys: list[Any] | None = None) -> "Outputs":
        """Return outputs whose arrays belong to the model's current words, or to `keys` if those are given."""
        kinds = HierarchicalSoftmax, ExactSoftmax if model._is_exact else NegativeSampling
        return cls(
            tuple(kind().with_arrays(arrays) for kind in kinds),
            _frozen_keys(model.wv) if keys is None else keys,
            model.layer1_size,
            model.sample,
            model.ns_exponent,
            getattr(model.wv, "_keys_version", None) if keys is None else None,
        )

    @functools.cached_property
    def keys(self) -> list[Any]:
        """The words as a list, which a mapped model that only answers queries never needs."""
        return self.frozen_keys if isinstance(self.frozen_keys, list) else list(self.frozen_keys)

    def arrays(self) -> dict[str, Any]:
        """Return those of `ARRAY_NAMES` that exist."""
        return {name: array for objective in self.objectives for name, array in objective.arrays().items()}

    def with_arrays(self, arrays: dict[str, Any]) -> "Outputs":
        """Return a copy with these arrays, which the next refit will check. None removes one."""
        objectives = tuple(objective.with_arrays(arrays) for objective in self.objectives)
        assigned = {name: guard for name, guard in self.assigned_beside.items() if name not in arrays}
        return replace(self, objectives=objectives, checked_for=None, assigned_beside=assigned)

    def with_users_array(self, name: str, array: Any, wv: KeyedVectors | None) -> "Outputs":
        """Like `with_arrays`, for an array that may be meant for a `wv` that is assigned next."""
        if array is not None and self._fits(name, array):
            array = np.asanyarray(array)
        outputs = self.with_arrays({name: array})
        outputs.note_shared(name)
        return replace(outputs, assigned_beside=outputs.assigned_beside | {name: getattr(wv, "_store_guard", None)})

    def note_shared(self, name: str) -> None:
        """Note that the user has this array, and so may write into it at any time."""
        for objective in self.objectives:
            objective.note_shared(name)

    def in_use(self, model: Any) -> tuple[Objective, ...]:
        """Return the objectives that the model's settings train."""
        tree, flat = self.objectives
        return (tree,) * bool(model.hs) + (flat,) * bool(model.negative or model._is_exact)

    def refitted(self, model: Any) -> tuple["Outputs", Columns]:
        """Return the outputs for the model's current words and settings, and the matching word attributes."""
        wv, dims = model.wv, model.wv.vector_size * model._input_slots()
        if model._has_tags and dims != self.dims and self.arrays().keys() & MATRIX_NAMES:
            raise ValueError("the size of an input cannot change after build_vocab; with dm_concat, nor can window")
        keys = self.keys if self.keys == wv.index_to_key else list(wv.index_to_key)
        columns = {"count": np.zeros(len(wv), np.int64)} | wv._attribute_columns(len(wv))
        if keys is not self.keys or model.sample != self.sample or len(wv.expandos.get("sample_int", ())) != len(wv):
            columns["sample_int"] = keep_thresholds(columns["count"], model.sample)
        refit = Refit(
            vocabulary=Vocabulary(keys, wv.key_to_index, columns),
            dims=dims,
            new_rows=None if keys is self.keys else np.array([wv.key_to_index.get(key, -1) for key in self.keys], int),
            earlier_fields=frozenset(name for name, array in self.arrays().items() if self._is_ours(name, array, wv)),
            ns_exponent=model.ns_exponent,
            has_new_exponent=model.ns_exponent != self.ns_exponent,
            tree_kind=model._tree_kind,
            seed=model.seed,
        )
        objectives, in_use = [], [type(objective) for objective in self.in_use(model)]
        for objective in self.objectives:
            if type(objective) in in_use or objective.weights is not None:
                objective, its_columns = objective.refitted(refit)
                columns |= its_columns
            objectives.append(objective)
        return Outputs(tuple(objectives), keys, dims, model.sample, model.ns_exponent, wv._keys_version), columns

    def _fits(self, name: str, array: Any) -> bool:
        return is_numbers(array, (len(self.keys), self.dims) if name in MATRIX_NAMES else (len(self.keys),))

    def _is_ours(self, name: str, array: Any, wv: KeyedVectors) -> bool:
        """Return whether the array's rows stand for `keys`.

        One that was assigned ahead of a new `wv` is meant for that.
        """
        came_ahead = self.assigned_beside.get(name, wv._store_guard) is not wv._store_guard
        return self._fits(name, array) and not (came_ahead and len(array) == len(wv))


def _frozen_keys(wv: Any) -> Sequence[Any]:
    """Return a copy of the keys. A memory-mapped store's packed keys cannot change, so they are not copied."""
    return list(wv.index_to_key) if "index_to_key" in vars(wv) or not isinstance(wv, KeyedVectors) else wv._row_keys
