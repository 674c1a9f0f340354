"""Corpora that NumPy, Arrow, pandas or Polars hold, read without making an object for each token."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

_TOKENS_PER_PART = 1 << 18


class Flat(NamedTuple):
    """Consecutive sentences. Their tokens are integers, or strings that lie in `utf8` with nothing between them."""

    values: np.ndarray  # the integers, or else each string's number of bytes
    ends: np.ndarray
    utf8: Any = None


def flat_parts(corpus: Any) -> Iterator[Flat] | None:
    """Return a corpus in parts. None means that it has to be read row by row, which also finds any missing value."""
    if hasattr(getattr(corpus, "dtype", None), "pyarrow_dtype"):
        corpus = getattr(corpus, "array", corpus).__arrow_array__()
    library = type(corpus).__module__.partition(".")[0]
    if library == "pyarrow":
        columns = [_arrow_parts(chunk) for chunk in getattr(corpus, "chunks", [corpus])]
        return None if None in columns else itertools.chain.from_iterable(filter(None, columns))
    if library == "polars":
        return _polars_parts(corpus)
    if _has_integers(corpus, 2):
        return _parts(np.full(len(corpus), corpus.shape[1]), lambda rows, _: (np.ravel(corpus[rows]), None))
    if library in ("numpy", "pandas") or type(corpus) in (list, tuple):
        return _parts_of_rows(corpus)
    return None


def _parts(lengths: np.ndarray, take: Callable[[slice, slice], tuple[np.ndarray, Any]]) -> Iterator[Flat]:
    """`take` gives the values and any UTF-8 of some rows. It is also told which tokens those are."""
    bounds = np.append(0, np.cumsum(lengths, dtype=np.int64))
    cuts = bounds.searchsorted(np.arange(_TOKENS_PER_PART, bounds[-1], _TOKENS_PER_PART)).tolist()
    for first, last in itertools.pairwise(sorted({0, *cuts, len(lengths)})):
        values, utf8 = take(slice(first, last), slice(int(bounds[first]), int(bounds[last])))
        yield Flat(values, bounds[first + 1 : last + 1] - bounds[first], utf8)


def _has_integers(array: Any, ndim: int) -> bool:
    return type(array) in (np.ndarray, np.memmap) and array.ndim == ndim and array.dtype.kind in "iu"


def _parts_of_rows(corpus: Any) -> Iterator[Flat] | None:
    """Read rows that are arrays of integers, as pandas gives them from a Parquet file."""
    if not (getattr(corpus, "ndim", 1) == 1 and hasattr(corpus, "__len__") and len(corpus)):
        return None
    if not _has_integers(first := next(iter(corpus)), 1):
        return None
    rows = list(corpus)
    if not all(type(row) is np.ndarray and row.ndim == 1 and row.dtype == first.dtype for row in rows):
        return None
    return _parts(np.fromiter(map(len, rows), np.int64), lambda some, _: (np.concatenate(rows[some]), None))


def _arrow_parts(column: Any) -> Iterator[Flat] | None:
    import pyarrow as arrow

    if not isinstance(column, arrow.ListArray | arrow.LargeListArray | arrow.FixedSizeListArray) or column.null_count:
        return None
    if arrow.types.is_map(column.type):
        return None
    tokens, is_fixed = column.flatten(), isinstance(column, arrow.FixedSizeListArray)
    if arrow.types.is_dictionary(tokens.type):
        is_view = str(tokens.type.value_type) == "string_view"  # from which Arrow cannot take rows
        tokens = (tokens.dictionary.cast(arrow.large_string()) if is_view else tokens.dictionary).take(tokens.indices)
    lengths = np.full(len(column), column.type.list_size) if is_fixed else np.diff(column.offsets.to_numpy())

    def strings(_: slice, some: slice) -> tuple[np.ndarray, Any]:
        if not len(part := tokens[some].cast(arrow.large_string())):
            return np.zeros(0, np.int32), b""
        _, starts, utf8 = part.buffers()
        starts = np.frombuffer(starts, np.int64, len(part) + 1, 8 * part.offset)
        return np.diff(starts).astype(np.int32), np.frombuffer(utf8 or b"", np.uint8)[starts[0] : starts[-1]]

    if tokens.null_count:
        return None
    if arrow.types.is_integer(tokens.type):
        return _parts(lengths, lambda _, some: (tokens[some].to_numpy(), None))
    return _parts(lengths, strings) if str(tokens.type) in ("string", "large_string", "string_view") else None


def _polars_parts(column: Any) -> Iterator[Flat] | None:
    import polars

    if not isinstance(column, polars.Series) or column.dtype not in (polars.List, polars.Array) or column.null_count():
        return None
    column = column.arr.to_list() if column.dtype == polars.Array else column
    lengths = column.list.len()
    tokens = column.filter(lengths > 0).explode()  # An empty list would give a null.

    def strings(_: slice, some: slice) -> tuple[np.ndarray, Any]:
        part = tokens[some].cast(polars.String)
        return part.str.len_bytes().to_numpy().astype(np.int32), part.str.join("").item().encode()

    if tokens.null_count():
        return None
    if tokens.dtype.is_integer() and "128" not in str(tokens.dtype):
        return _parts(lengths.to_numpy(), lambda _, some: (tokens[some].to_numpy(), None))
    is_text = tokens.dtype in (polars.String, polars.Categorical, polars.Enum)
    return _parts(lengths.to_numpy(), strings) if is_text else None
