"""The examples of a fit: their labels, their weights, and which of them are held out for validation."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._estimators import as_column, check_labels, find_classes, numbered, paired
from .._support import as_list, in_order_of, quoted, real_number
from ._layers import lengths_of, ranges
from ._loop import Partition

# A smaller validation set would choose the epoch by chance.
MIN_HELD_OUT = 10
HELD_OUT, NEW, LEARNED = range(3)  # in the order in which they are taken for validation
# The forms that labels come in. Error messages quote these strings, and saved files hold them.
SINGLE, LISTS, MATRIX, SPARSE = "one label for each text", "lists of labels", "an indicator matrix", "a sparse matrix"


class Examples:
    """The inputs and outputs that `fit` was given, followed by those of any `validation_data`."""

    def __init__(self, sample_weight: Any, validation_data: Any, **columns: Any) -> None:
        """The keywords give the inputs and the outputs, under the names that errors use."""
        self.inputs, self.outputs = paired(**columns)
        self.given_count = len(self.inputs)
        sample_weight = in_order_of("weights", sample_weight, next(iter(columns.values())))
        self.weights = None if sample_weight is None else _read_weights(sample_weight, self.given_count)
        if validation_data is not None:
            names = (f"validation {name}" for name in columns)
            inputs, outputs = paired(**dict(zip(names, as_pair(validation_data), strict=True)))
            self.inputs, self.outputs = self.inputs + inputs, self.outputs + outputs
            self.weights = None if self.weights is None else np.append(self.weights, np.ones(len(inputs), np.float32))

    def split(self, strata: np.ndarray, fraction: float, rng: np.random.Generator, past: Any = None) -> Partition:
        """Choose the examples for training and for validation.

        Without `validation_data`, the same fraction of each stratum is held out, but never a whole one. An example
        whose weight is 0, or whose stratum is -1, is left out. `past` tells whether each example is NEW, or was
        HELD_OUT or LEARNED in an earlier fit. Learned ones are never held out.
        """
        usable = np.flatnonzero((strata >= 0) & (self.weights is None or self.weights > 0))
        if self.given_count < len(self.inputs):
            return Partition(usable[usable < self.given_count], usable[usable >= self.given_count], self.weights)
        past = np.full(len(strata), NEW) if past is None else past
        shuffled, counts = rng.permutation(usable), np.bincount(strata[usable])
        ordered = shuffled[np.lexsort((past[shuffled], strata[shuffled]))]
        ranks = np.arange(len(usable)) - np.repeat(np.cumsum(counts) - counts, counts)
        held, new = (np.bincount(strata[usable], past[usable] == kind) for kind in (HELD_OUT, NEW))
        shares = np.minimum(np.round(fraction * counts), held + np.round(fraction * new))
        is_held = ranks < np.repeat(np.minimum(shares, counts - 1), counts)
        is_held &= is_held.sum() >= MIN_HELD_OUT
        return Partition(ordered[~is_held], ordered[is_held], self.weights)


def as_pair(validation_data: Any) -> Any:
    if not isinstance(validation_data, tuple | list) or len(validation_data) != 2:
        raise TypeError(f"validation_data must be a pair like fit's own arguments, not {quoted(validation_data)}")
    return validation_data


def count_trained_steps(count: int, fraction: float, rounds_up: bool = False) -> int:
    """Return how many of a stream's targets are for training. The rest are the validation set."""
    held = min(round(fraction * count), count - 1)
    if rounds_up and fraction and count >= 4 * MIN_HELD_OUT:
        held = max(held, MIN_HELD_OUT)
    return count - held * (held >= MIN_HELD_OUT)


def _read_weights(sample_weight: Any, count: int) -> np.ndarray:
    """Check the weights, and scale the non-zero ones to a mean of 1, because only their ratios matter."""
    try:
        weights = np.array(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape not in ((), (count,)):
        raise ValueError(
            f"sample_weight must have one number for each of the {count:,} examples, not the shape {weights.shape}"
        )
    weights = np.broadcast_to(weights, count)
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        place = is_valid.argmin()
        raise ValueError(f"sample_weight must be finite and not negative, but has {weights[place]} at position {place}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every example")
    weights = weights / weights.max()
    return (weights / weights[weights > 0].mean()).astype(np.float32)


class Labels(NamedTuple):
    """Each text's label or, in the other forms, its list of labels. A matrix also names its columns."""

    form: str
    values: list[Any]
    columns: list[Any] | None = None


def read_labels(labels: Any, texts: Any, expected: str | None) -> Labels:
    """Read the texts' labels. Whether each has one or several must agree with any `expected` form."""
    read = _read_any_form(in_order_of("labels", labels, texts), expected)
    if expected and (read.form == SINGLE) != (expected == SINGLE):
        raise ValueError(f"these labels are {read.form}, but the classifier's are {expected}")
    return read


def _read_any_form(labels: Any, expected: str | None) -> Labels:
    shape: Any = getattr(labels, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        if hasattr(labels, "tocsr"):
            return _from_matrix(SPARSE, labels.tocsr(copy=True))
        if hasattr(labels, "columns") or np.asarray(labels).dtype.kind not in "UO":
            return _from_matrix(MATRIX, np.asarray(labels), getattr(labels, "columns", None))
    values = as_column("labels", labels)
    are_lists = [isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) for value in values]
    if not any(are_lists):
        return Labels(SINGLE, check_labels(values))
    if not all(are_lists):
        place = are_lists.index(not are_lists[0])
        raise ValueError(f"the labels mix lists with single labels, at position {place}; make every one a list")
    lists = [check_labels(as_list(value), f" of the list at position {at}") for at, value in enumerate(values)]
    is_table = len(set(map(len, lists))) == 1 < len(lists[0]) and set(itertools.chain(*lists)) <= {0, 1}
    return _from_matrix(MATRIX, np.array(lists)) if is_table and expected != LISTS else Labels(LISTS, lists)


def _from_matrix(form: str, matrix: Any, names: Any = None) -> Labels:
    if form == SPARSE:
        matrix.sum_duplicates()
    values = matrix.data if form == SPARSE else matrix
    if not set((np.unique(values) if values.dtype.kind in "biuf" else values.ravel()).tolist()) <= {0, 1}:
        raise ValueError("labels must be one column, lists of labels, or an indicator matrix of only zeros and ones")
    columns = check_labels(list(range(matrix.shape[1]) if names is None else names), " of the columns")
    if len(set(columns)) < len(columns):
        raise ValueError("two columns of labels have the same name")
    lists: list[list[Any]] = [[] for _ in range(matrix.shape[0])]
    for row, column in np.transpose(matrix.nonzero()).tolist():
        lists[row].append(columns[column])
    return Labels(form, lists, columns)


def classes_of(labels: Labels, earlier: np.ndarray | None) -> np.ndarray:
    """Return the labels that occur and any `earlier` ones, sorted; or a matrix's columns, in their order."""
    known = [] if earlier is None else earlier.tolist()
    if labels.columns:
        names = list(dict.fromkeys([*known, *labels.columns]))
        return np.array(names, find_classes(names).dtype)
    if not (found := labels.values if labels.form == SINGLE else list(itertools.chain(*labels.values))):
        raise ValueError("no text has a label")
    return find_classes(known + found)


def as_lists(values: list[Any], form: str) -> list[list[Any]]:
    """Return a list of distinct labels for each text, whether texts have one or several."""
    return [[value] if form == SINGLE else list(dict.fromkeys(value)) for value in values]


class Targets:
    """The numbers of each example's classes. In a tagger, an example has one class for each of its tokens."""

    def __init__(self, label_lists: list[list[Any]], classes: np.ndarray, is_multi_label: bool) -> None:
        self.classes, self._is_multi_label = classes, is_multi_label
        self._counts = lengths_of(label_lists)
        self._numbers = numbered(list(itertools.chain.from_iterable(label_lists)), classes)
        self._starts = np.cumsum(self._counts) - self._counts
        self.frequencies = np.bincount(self._numbers, minlength=len(classes))

    def of(self, examples: np.ndarray) -> np.ndarray:
        """Return the examples' numbers end to end or, if they are multi-label, a boolean matrix (examples, classes)."""
        if not self._is_multi_label:
            return self._all_of(examples)
        matrix = np.zeros((len(examples), len(self.classes)), bool)
        matrix[np.arange(len(examples)).repeat(self._counts[examples]), self._all_of(examples)] = True
        return matrix

    def _all_of(self, examples: np.ndarray) -> np.ndarray:
        return self._numbers[ranges(self._starts[examples], self._counts[examples]).rows]

    def frequencies_in(self, examples: np.ndarray) -> np.ndarray:
        return np.bincount(self._all_of(examples), minlength=len(self.classes))

    def strata(self) -> np.ndarray:
        """Return a stratum for each text, which is its rarest class, so that validation gets a share of each."""
        if not self._is_multi_label:
            return self._numbers
        strata = np.full(len(self._counts), len(self.classes))
        ranks = self.frequencies.argsort(kind="stable").argsort()
        np.minimum.at(strata, np.arange(len(strata)).repeat(self._counts), ranks[self._numbers])
        return strata

    def class_weights(self, class_weight: Any, partition: Partition) -> Any:
        """Return each class's weight in the loss, or None.

        In multi-label classification, only positive examples are weighted. Otherwise the weights get a mean of 1.
        """
        if class_weight is None:
            return None
        training, names = partition.training, self.classes.tolist()
        shares = np.ones(len(training)) if partition.weights is None else partition.weights[training]
        counts = np.bincount(self._all_of(training), shares.repeat(self._counts[training]), len(names))
        if isinstance(class_weight, str) and class_weight == "balanced":
            others = np.maximum(shares.sum() - counts, 1) if self._is_multi_label else counts.mean()
            weights = np.divide(others, counts, out=np.ones(len(counts)), where=counts > 0)
        elif isinstance(class_weight, Mapping):
            # As in scikit-learn, a spare key is fine once every class has a weight, since a fold may lack a class.
            if (spare := class_weight.keys() - set(names)) and set(names) - class_weight.keys():
                shown = quoted(names, 200)
                raise ValueError(f"class_weight has {spare.pop()!r}, which is not among the classes, {shown}")
            weights = np.array([real_number(f"class_weight[{name!r}]", class_weight.get(name, 1), 0) for name in names])
        else:
            raise ValueError(f'class_weight must be a dict, "balanced" or None, not {quoted(class_weight)}')
        if not (total := weights @ counts):
            raise ValueError("class_weight is zero for every class that has examples")
        return weights if self._is_multi_label else weights * (counts.sum() / total)
