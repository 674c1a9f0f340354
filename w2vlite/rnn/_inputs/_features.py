"""Numbers as a network reads them: each variable with a mean of 0 and a standard deviation of 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._support import plain_value, quoted
from ...corpus import MAX_TEXT_TOKENS, within_limit
from .._layers import Tape, WeightedLayer

# The squares of larger numbers would overflow.
LARGEST_VALUE = 1e150
# An outlier has saturated every gate long before so many deviations, and must still fit a float32.
LARGEST_DEVIATION = 1e6


def as_table(name: str, values: Any, width: int | None = None) -> np.ndarray:
    """Return finite numbers as float64 rows. A flat sequence is one variable."""
    try:
        if isinstance(values, str | bytes) or np.iscomplexobj(values) or _has_dates(values):
            raise TypeError(f"not {quoted(values)}")
        table = np.ma.filled(np.asanyarray(values, np.float64), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be rows of equally many real numbers: {error}") from None
    if table.ndim == 1:
        table = table.reshape(-1, 1 if len(table) else width or 1)
    if table.ndim != 2 or not table.shape[1] or width not in (None, table.shape[1]):
        raise ValueError(f"{name} must have the shape (rows, {width or 'variables'}), not {np.shape(values)}")
    if not (is_usable := np.abs(table) <= LARGEST_VALUE).all():
        row, column = np.argwhere(~is_usable)[0]
        raise ValueError(f"{name} has {table[row, column]} in row {row}, column {column}; drop or fill that value")
    return np.asarray(table)


def _has_dates(values: Any) -> bool:
    return np.asarray(values).dtype.kind in "mM"


@dataclass(frozen=True)
class Features:
    """Takes the place of `Words` for sequences of vectors."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def learn(cls, table: np.ndarray) -> "Features":
        """Learn each variable's mean and standard deviation. A constant variable is not scaled."""
        deviation = table.std(axis=0)
        return cls(table.mean(axis=0), np.where((np.ptp(table, axis=0) > 0) & (deviation > 0), deviation, 1))

    @property
    def width(self) -> int:
        """The number of variables."""
        return len(self.mean)

    @property
    def layers(self) -> list[WeightedLayer]:
        """An empty list, because scaling has no weights to train."""
        return []

    def encode(self, table: np.ndarray) -> np.ndarray:
        """Return the rows, scaled."""
        with np.errstate(over="ignore"):
            scaled = (table - self.mean) / self.deviation
        return np.ascontiguousarray(scaled.clip(-LARGEST_DEVIATION, LARGEST_DEVIATION), np.float32)

    def vectors(self, tape: Tape, rows: np.ndarray) -> np.ndarray:
        """Return the encoded rows themselves. They get no dropout, as there may be only one variable."""
        return rows

    def saved(self) -> dict[str, np.ndarray]:
        """Return the constructor's arguments."""
        return {"mean": self.mean, "deviation": self.deviation}


def holds_vectors(column: list[Any]) -> bool:
    """Return whether the first token in the column is a vector or a float, neither of which can be a word."""
    for sequence in column:
        if not isinstance(sequence, list | tuple) and not np.ndim(sequence):
            return False
        if len(sequence):
            first = np.asarray([plain_value(sequence[0])] if isinstance(sequence, list | tuple) else sequence)
            return first.dtype.kind == "f" or (first.ndim > 1 and first.dtype.kind not in "SU")
    return False


def read_tables(noun: str, column: list[Any], width: int | None = None) -> list[np.ndarray]:
    """Read each item as an array (length, width). The width defaults to that of the first item."""
    tables = []
    for place, rows in enumerate(column):
        table = as_table(f"the {noun} at position {place}", rows, width)
        tables.append(within_limit(MAX_TEXT_TOKENS, table, noun, place))
        width = table.shape[1] if len(table) else width
    return [table if len(table) else np.empty((0, width or 1)) for table in tables]
