"""The training objectives. Each owns its output matrix, its tables and the fields that it saves."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ._sampling import NoiseTables, check_cumulative_table, cumulative_table
from ._settings import Settings
from ._tree import Tree, graft
from ._tree_kinds import build_tree
from ._vocabulary import Columns, Vocabulary

OUTPUT_BIAS = "output_bias"  # an attribute of each word, so that it moves with the word when the rows are sorted


def is_numbers(array: Any, shape: tuple[int, ...]) -> bool:
    """Return whether a value from the user can be taken as an array of numbers in this shape."""
    return np.shape(array) == shape and np.asarray(array).dtype.kind in "biuf"


class Refit(NamedTuple):
    """The vocabulary that an objective has to fit, and how it differs from the one that it was made for."""

    vocabulary: Vocabulary
    dims: int
    new_rows: np.ndarray | None  # where each earlier word is now, or -1; None if the words are the same
    earlier_fields: frozenset[str]  # those made for the earlier words; any other is taken to be for the present ones
    ns_exponent: float
    has_new_exponent: bool
    tree_kind: str
    seed: int | None

    def has_moved(self, field: str) -> bool:
        """Return whether the field's rows stand for words that have since changed."""
        return self.new_rows is not None and field in self.earlier_fields


@dataclass(frozen=True)
class Objective:
    """An output layer. Its arrays may come from the user, so `refitted` checks them before anything else is used."""

    weights: Any = None

    matrix_name: ClassVar[str]
    saved_fields: ClassVar[dict[str, str]]  # from gensim's name for each array, which files use too, to our attribute

    def arrays(self) -> dict[str, Any]:
        """Return the saved fields that are not None."""
        arrays = {name: getattr(self, attribute) for name, attribute in self.saved_fields.items()}
        return {name: array for name, array in arrays.items() if array is not None}

    def with_arrays(self, arrays: dict[str, Any]) -> "Objective":
        """Return a copy that has those of these arrays that are its own."""
        return replace(self, **{ours: arrays[name] for name, ours in self.saved_fields.items() if name in arrays})

    def note_shared(self, name: str) -> None:
        """Note that the user has this array, and so may write into it at any time."""

    def refitted(self, refit: Refit) -> tuple["Objective", Columns]:
        """Return the objective adapted to the current words, with its learned weights, and its word attributes."""
        raise NotImplementedError

    def kernel_arguments(self, settings: Settings, vocabulary: Vocabulary, rows: np.ndarray) -> dict[str, Any]:
        """Return this objective's part of the native model, for a corpus of these words."""
        raise NotImplementedError

    def word_scores(self, vocabulary: Vocabulary, hidden: np.ndarray) -> np.ndarray:
        """Return the log-probability of each word given an input vector, up to an additive constant."""
        return self.weights @ hidden

    def _usable_weights(self, refit: Refit) -> np.ndarray | None:
        """Return the matrix, or None if there is none for vectors of this size."""
        if self.weights is None:
            return None
        if self.matrix_name in refit.earlier_fields:
            return np.asanyarray(self.weights) if np.shape(self.weights)[1] == refit.dims else None
        if not is_numbers(self.weights, shape := (len(refit.vocabulary), refit.dims)):
            raise ValueError(f"{self.matrix_name} must be numbers in the shape {shape}, not {np.shape(self.weights)}")
        return np.asanyarray(self.weights)


@dataclass(frozen=True)
class _RowForEachWord(Objective):
    """An objective with one output row for each word. gensim programs expect a `cum_table` beside such a matrix."""

    cum_table: Any = None

    matrix_name = "syn1neg"
    saved_fields: ClassVar[dict[str, str]] = {"syn1neg": "weights", "cum_table": "cum_table"}

    def refitted(self, refit: Refit) -> tuple[Objective, Columns]:
        earlier, table = self._usable_weights(refit), self.cum_table
        weights = earlier
        if earlier is None or refit.has_moved("syn1neg"):
            weights = np.zeros((len(refit.vocabulary), refit.dims), np.float32)
            if earlier is not None and refit.new_rows is not None:
                weights[refit.new_rows[refit.new_rows >= 0]] = earlier[refit.new_rows >= 0]
        is_stale = refit.has_moved("cum_table") or (refit.has_new_exponent and "cum_table" in refit.earlier_fields)
        if is_stale or np.shape(table) != (len(refit.vocabulary),):
            table = cumulative_table(refit.vocabulary.counts, refit.ns_exponent)
        return replace(self, weights=weights, cum_table=check_cumulative_table(table)), {}


@dataclass(frozen=True)
class NegativeSampling(_RowForEachWord):
    """Negative sampling, which learns to tell the target word from words that are drawn at random."""

    _tables: NoiseTables = field(default_factory=NoiseTables)

    def note_shared(self, name: str) -> None:
        if name == "cum_table":
            self._tables.watch(self.cum_table)

    def kernel_arguments(self, settings: Settings, vocabulary: Vocabulary, rows: np.ndarray) -> dict[str, Any]:
        noise = self._tables.native(self.cum_table)
        return {"negative": settings.negative, "noise_weights": self.weights, "noise": noise}


@dataclass(frozen=True)
class ExactSoftmax(_RowForEachWord):
    """The exact softmax, which scores every word. `SoftmaxKernel` trains it in NumPy."""

    def refitted(self, refit: Refit) -> tuple[Objective, Columns]:
        """Also start the bias at each word's log frequency, so that the vectors need not learn the frequencies."""
        vocabulary = refit.vocabulary
        bias = vocabulary.columns.get(OUTPUT_BIAS)
        if bias is None:
            bias = np.log(vocabulary.kept_shares() * len(vocabulary)).astype(np.float32)
        return super().refitted(refit)[0], {OUTPUT_BIAS: np.require(bias, np.float32, ["WRITEABLE"])}

    def word_scores(self, vocabulary: Vocabulary, hidden: np.ndarray) -> np.ndarray:
        return self.weights @ hidden + vocabulary.columns[OUTPUT_BIAS]


@dataclass(frozen=True)
class HierarchicalSoftmax(Objective):
    """Predicts the branches on the way to the target word in a binary tree. Its matrix has a row for each inner node.

    As in gensim, each word's path is kept in its attributes "point" and "code".
    """

    matrix_name = "syn1"
    saved_fields: ClassVar[dict[str, str]] = {"syn1": "weights"}

    def refitted(self, refit: Refit) -> tuple[Objective, Columns]:
        """Prune the words that are gone and graft on the new ones, so that the nodes keep their meaning."""
        vocabulary, earlier = refit.vocabulary, self._usable_weights(refit)
        points, codes = (vocabulary.columns.get(attr, np.zeros(len(vocabulary))) for attr in ("point", "code"))
        has_path = np.array([isinstance(point, np.ndarray | list) for point in points], bool)
        is_whole = has_path.all() and not refit.has_moved("syn1")
        if is_whole and earlier is not None:
            return replace(self, weights=earlier), {}
        fresh = replace(self, weights=np.zeros((len(vocabulary), refit.dims), np.float32))
        if is_whole:
            return fresh, {}
        tree, nodes = Tree.from_paths(points[has_path].tolist(), codes[has_path].tolist()).pruned()
        if earlier is None or len(nodes) != has_path.sum() - 1 or nodes.max(initial=0) >= len(earlier):
            return fresh, build_tree(vocabulary, refit.tree_kind, refit.seed).as_attributes()
        fresh.weights[: len(nodes)] = earlier[nodes]
        return fresh, graft(tree, has_path, vocabulary.counts).as_attributes()

    def kernel_arguments(self, settings: Settings, vocabulary: Vocabulary, rows: np.ndarray) -> dict[str, Any]:
        return {"tree_weights": self.weights, "paths": Tree.of_words(vocabulary.columns, rows)}

    def word_scores(self, vocabulary: Vocabulary, hidden: np.ndarray) -> np.ndarray:
        tree = Tree.of_words(vocabulary.columns, np.arange(len(vocabulary)))
        return tree.log_probabilities((self.weights @ hidden)[tree.nodes])
