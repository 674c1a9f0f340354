"""A model's output weights. They are attached to the table of its words, and move with its rows."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .._training import OUTPUT_BIAS, NoiseTable, Tree, Vocabulary, build_tree, cumulative_table, graft, keep_thresholds
from ..vectors import Columns, KeyedVectors, Table, resized

MATRIX_NAMES = ("syn1", "syn1neg")  # for the tree's nodes; for negative sampling or the exact softmax
ARRAY_NAMES = (*MATRIX_NAMES, "cum_table")

_STALE = math.nan  # which equals no setting


class OutputWeights:
    """The output matrices, and the tables for sampling. Methods replace attributes, so that a failure can be undone."""

    def __init__(
        self, arrays: Mapping[str, Any], tree_kind: str, seed: int | None, sample: Any, ns_exponent: Any
    ) -> None:
        self.matrices = {name: arrays[name] for name in MATRIX_NAMES if name in arrays}
        self.noise = None if arrays.get("cum_table") is None else NoiseTable(arrays["cum_table"])
        self.sample, self.ns_exponent = sample, ns_exponent  # for which "sample_int" and `noise` were made
        self._tree_kind, self._seed = tree_kind, seed
        self._assigned: frozenset[str] = frozenset()  # by the user, and not checked since
        self._checked_paths: Any = None
        # The words, matrices and paths of a table that was replaced. They are kept until the weights are next used,
        # because a program may yet put those words into the new table, or go back to the old one.
        self.left_behind: tuple[list[Any], dict[str, Any], Columns] | None = None
        self._is_filling = False  # whether the new table came without all its words

    def follow(self, wv: KeyedVectors, replaced: "OutputWeights | None" = None) -> None:
        """Move with the rows of these vectors from now on."""
        self._wv = wv
        wv._key_table.attach(self, replaced)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """This runs if a model's subclass pickles and restores its whole `__dict__`."""
        vars(self).update(state)
        if "_wv" in state:
            self.follow(self._wv)

    def arrays(self) -> dict[str, Any]:
        """Return the arrays under gensim's names."""
        return self.matrices | {"cum_table": self.noise and self.noise.table}

    def saved_fields(self, keys: Sequence[Any]) -> dict[str, Any]:
        """Return the arrays, and the words that their rows stand for if those are not yet these `keys`."""
        if self.left_behind and self._is_filling and _is_unfinished(keys):
            return self.arrays() | {"_aligned_keys": self.left_behind[0]}
        return self.arrays()

    def assign(self, name: str, array: Any) -> None:
        """Take a matrix from the user. It may be meant for words that are yet to come, so it is checked later."""
        array = np.asanyarray(array) if array is not None and _is_matrix(array) else array
        vars(self).update(matrices=self.matrices | {name: array}, _assigned=self._assigned | {name}, left_behind=None)

    def drop(self, names: Collection[str] = MATRIX_NAMES) -> None:
        """Free matrices."""
        kept = {name: matrix for name, matrix in self.matrices.items() if name not in names}
        vars(self).update(matrices=kept, left_behind=None)

    def set_noise(self, table: Any, ns_exponent: Any, is_shared: bool = False) -> None:
        """Take the cumulative table for negative sampling."""
        vars(self).update(noise=None if table is None else NoiseTable(table, is_shared), ns_exponent=ns_exponent)

    def moved(self, earlier_length: int, sources: np.ndarray, keys: list[Any], columns: Columns) -> tuple[Any, Columns]:
        """Return the attributes and the tree paths for rows that move. New rows start at zero."""
        earlier, paths = self.matrices, Columns()
        if self.left_behind and self._is_filling:
            if _is_unfinished(keys):
                return {}, {}
            earlier_keys, earlier, earlier_paths = self.left_behind
            earlier_length, rows = len(earlier_keys), {key: row for row, key in enumerate(earlier_keys)}
            sources = np.array([rows.get(key, -1) for key in keys], np.int64)
            paths = {name: np.append(column, 0)[sources] for name, column in earlier_paths.items()}
        matrices = self.matrices | earlier
        if earlier_length == len(sources) and np.array_equal(sources, np.arange(earlier_length)):
            return {"matrices": matrices}, paths
        only_appends = not paths and np.array_equal(sources, resized(np.arange(earlier_length), len(sources), -1))
        for name, matrix in earlier.items():
            # One of ours is too short if a program has appended words by hand.
            shortest = earlier_length if name in self._assigned else 0
            if not (_is_matrix(matrix) and shortest <= len(matrix) <= earlier_length):
                continue
            if only_appends and len(sources) > earlier_length:  # `complete` grafts all new words on the tree at once
                matrices[name] = _padded(matrix, len(sources))
            elif name == "syn1":
                matrices[name], paths = self._regrown_tree(matrix, keys, columns | paths)
            else:
                matrices[name] = _taken_rows(matrix, sources)
        return {"matrices": matrices, "sample": _STALE, "ns_exponent": _STALE}, paths

    def attached_to(self, wv: KeyedVectors, earlier_keys: Sequence[Any], earlier_columns: Columns) -> "OutputWeights":
        """Return a copy for other vectors, in which each word keeps what it has learned."""
        twin, table, keys = object.__new__(OutputWeights), wv._key_table, list(wv._key_table.keys)
        vars(twin).update(vars(self))
        meant_for_it = {name for name in self._assigned if np.shape(self.matrices.get(name, 0))[:1] == (len(keys),)}
        matrices = {name: each for name, each in self.matrices.items() if name not in meant_for_it}
        lacking = (earlier_columns.keys() - table.expandos.keys()) & {"point", "code"}
        paths = {name: earlier_columns[name] for name in lacking if matrices.get("syn1") is not None}
        twin.left_behind, twin._is_filling = self.left_behind or (list(earlier_keys), matrices, paths), True
        attributes, paths = twin.moved(0, np.zeros(0), keys, table.columns())
        vars(twin).update(attributes, _is_filling=_is_unfinished(keys))
        table.set_columns(paths)
        twin.follow(wv)
        return twin

    def update_tables(self, table: Table, sample: Any, ns_exponent: Any, needs_noise: bool = False) -> None:
        """Recompute the tables for sampling, if the words or these settings have changed since they were made."""
        lengths = [len(each) for each in self.matrices.values() if _is_matrix(each)]  # short if words came by hand
        if self.sample != sample or min(len(table.expandos.get("sample_int", ())), len(table), *lengths) < len(table):
            table.set_columns({"sample_int": keep_thresholds(table.counts(), sample)})
            self.sample = sample
        is_current = self.noise and self.ns_exponent == ns_exponent and np.shape(self.noise.table) == (len(table),)
        if (self.noise or needs_noise) and not is_current:
            self.set_noise(cumulative_table(table.counts(), ns_exponent), ns_exponent)

    def complete(self, table: Table, names: Collection[str], dims: int, earlier_dims: int, has_bias: bool) -> None:
        """Check all matrices, and make whichever of the named ones is missing. This costs nothing if none is."""
        matrices, columns, keys = dict(self.matrices), table.columns(), table.index_to_key
        columns["count"] = table.counts()
        for name in MATRIX_NAMES:
            matrix: Any = matrices.get(name)
            is_ours = _is_matrix(matrix) and name not in self._assigned
            if (matrix is None and name in names) or (is_ours and matrix.shape[1] == earlier_dims != dims):
                matrices[name] = np.zeros((len(table), dims), np.float32)
            elif is_ours and len(matrix) < len(table):  # a program has appended words by hand
                matrices[name] = _padded(matrix, len(table))
            elif matrix is not None and not (_is_matrix(matrix) and matrix.shape == (len(table), dims)):
                raise ValueError(
                    f"{name} must be numbers in the shape {(len(table), dims)}, not {np.shape(matrix)}; "
                    "to drop words together with their weights, use remove_words"
                )
        if matrices.get("syn1") is not None and columns.get("point", False) is not self._checked_paths:
            if not _have_paths(columns, len(keys)).all():
                matrices["syn1"], paths = self._regrown_tree(matrices["syn1"], keys, columns)
                columns |= paths
            self._checked_paths = columns.get("point")
        if has_bias:
            bias = columns[OUTPUT_BIAS] if OUTPUT_BIAS in columns else _first_bias(table, columns)
            columns[OUTPUT_BIAS] = np.require(bias, np.float32, "W")
        table.set_columns(columns)
        vars(self).update(matrices=matrices, _assigned=frozenset(), left_behind=None)

    def _regrown_tree(self, earlier: np.ndarray, keys: list[Any], columns: Columns) -> tuple[np.ndarray, Columns]:
        """Prune the words that are gone and graft on the new ones, so that the nodes keep their meaning."""
        weights, has_path = np.zeros((len(keys), earlier.shape[1]), np.float32), _have_paths(columns, len(keys))
        counts = resized(columns.get("count", np.zeros(0, np.int64)), len(keys))
        if has_path.any():
            tree, nodes = Tree.of_words(columns, np.flatnonzero(has_path)).pruned()
            if len(nodes) == has_path.sum() - 1 and nodes.max(initial=0) < len(earlier):
                weights[: len(nodes)] = earlier[nodes]
                return weights, graft(tree, has_path, counts).as_attributes()
        return weights, build_tree(keys, counts, self._tree_kind, self._seed).as_attributes()


def _padded(matrix: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((length, matrix.shape[1]), np.float32)
    padded[: len(matrix)] = matrix
    return padded


def _taken_rows(matrix: np.ndarray, sources: np.ndarray) -> np.ndarray:
    if not len(matrix):
        return _padded(matrix, len(sources))
    taken = np.asarray(matrix.take(sources, axis=0, mode="clip"), np.float32)
    taken[(sources < 0) | (sources >= len(matrix))] = 0
    return taken


def _is_unfinished(keys: Sequence[Any]) -> bool:
    return not keys or None in keys


def _is_matrix(value: Any) -> bool:
    return np.ndim(value) == 2 and np.asarray(value).dtype.kind in "biuf"


def _have_paths(columns: Columns, length: int) -> np.ndarray:
    return np.array([isinstance(point, np.ndarray | list) for point in columns.get("point", [0] * length)], bool)


def _first_bias(table: Table, columns: Columns) -> np.ndarray:
    """Return each word's log frequency, so that the exact softmax's vectors need not learn the frequencies."""
    return np.log(Vocabulary(table.index_to_key, table.key_to_index, columns, None).kept_shares() * len(table))
