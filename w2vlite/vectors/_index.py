"""Approximate search: FAISS proposes rows, and their exact cosines rank them."""

import functools
import math
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._support import import_extra, map_in_order, real_number
from ..formats import SaveLoad, fields
from ._exact_search import Ranking, Search, best_first
from ._linalg import row_cosines, row_norms, take_rows, unit_rows
from ._queries import Queries, Vectors

_FEWEST_ROWS = 1000  # below which there is too little to learn clusters from, and exact search is as fast
_ROWS_FOR_A_CLUSTER = 40  # in the sample for k-means
_CODE_BITS = 4  # for each pair of dimensions; a table of 16 distances fits a vector register
_VALUES_AT_ONCE = 1 << 21
_TRIAL_QUERIES, _TRIAL_TOPN = 1000, 10
_FEWEST_PROBES, _FEWEST_CANDIDATES = 16, 64  # Queries of several keys need more than tuning on single keys shows.
_WATCHED_ROWS = 32
_FEWEST_FOR_HELPERS = 16  # queries
_TABLE_VALUES_AT_ONCE = 1 << 22  # FAISS makes a table of distances for each query and probe

Result = TypeVar("Result")


def _faiss() -> Any:
    return import_extra("faiss", "faiss")


def _on_new_thread(work: Callable[[], Result]) -> Result:
    """Run FAISS on a thread of its own, to which OpenMP gives new helpers.

    In a forked process, the calling thread would wait for ever for the helpers that it had in the parent.
    """
    faiss = _faiss()

    def run(threads: int) -> Result:
        faiss.omp_set_num_threads(threads)
        return work()

    (result,) = map_in_order(run, [faiss.omp_get_max_threads()], threads=1)
    return result


def _without_helpers(work: Callable[[], Result]) -> Result:
    """Run FAISS on this thread alone, for work that is too brief for `_on_new_thread`."""
    faiss = _faiss()
    threads = faiss.omp_get_max_threads()
    try:
        faiss.omp_set_num_threads(1)
        return work()
    finally:
        faiss.omp_set_num_threads(threads)


class VectorIndex(SaveLoad, saved_name="VectorIndex"):
    """An index for approximate search. Make one with `KeyedVectors.build_index`, and pass it to a query as `indexer`.

    The index groups the vectors into clusters, and holds a short code for each vector. A query scans the codes in the
    nearest `probes` clusters, and computes exact similarities for the best `candidates`. Raise either attribute for
    higher recall. The attribute `recall` is the recall at 10 that was measured when the index was built.

    Args:
        vectors: The `KeyedVectors` to search.
        recall: The share of a key's ten nearest keys that the index is tuned to find.
    """

    __module__ = "w2vlite"  # the path that pickles name, so that this module is free to move
    # FAISS's own file format is not used, so the index opens with any version of it.
    _saved_fields = SaveLoad._saved_fields | fields("probes candidates recall", parts="_parts", source="_source")
    _unsaved_fields = ("_scanner",)

    def __init__(self, vectors: Vectors, recall: float = 0.97, *, _outputs: np.ndarray | None = None) -> None:
        real_number("recall", recall, 0, 1)
        _faiss()
        with vectors._key_table.held():
            search = Search(vectors, outputs=_outputs)
            self._source = _fingerprint(search)
        is_usable = np.isfinite(norms := row_norms(search.vectors)) & (norms > 0)
        rows = np.flatnonzero(is_usable if (mask := search.mask()) is None else is_usable & mask)
        self.probes, self.candidates, self.recall = _FEWEST_PROBES, _FEWEST_CANDIDATES, 1.0
        self._parts = _on_new_thread(lambda: _encode(search, rows)) if len(rows) >= _FEWEST_ROWS else None
        self._scanner: Any = self._new_scanner()
        if self._scanner:
            self._tune(search, np.asarray(vectors.vectors), rows, recall)

    def _new_scanner(self) -> Any:
        return self._parts and _on_new_thread(functools.partial(_assemble, **self._parts))

    def _tune(self, search: Search, inputs: np.ndarray, rows: np.ndarray, wanted: float) -> None:
        """Raise whichever setting helps more, until both any keys and frequent keys find enough true neighbours."""
        spread = np.random.default_rng(1).random((2, _TRIAL_QUERIES // 2))
        places = [len(rows) * spread[0], len(rows) ** spread[1] - 1]  # the latter by Zipf's law, as rows go by count
        sample = rows[np.concatenate(places).astype(int)]
        queries = Queries(unit_rows(inputs[sample]), (np.arange(len(sample), dtype=np.int64) << 32) + sample)
        least = search.rank(queries, _TRIAL_TOPN)[1][:, -1:] - 1e-6  # a tie is as good as the row that it ties with

        def trial(probes: int, candidates: int) -> tuple[float, int, int]:
            self.probes, self.candidates = probes, candidates
            is_found = self._rank(search, queries, _TRIAL_TOPN)[1] >= least
            return float(is_found.reshape(2, -1).mean(axis=1).min()), probes, candidates

        best = trial(self.probes, self.candidates)
        while best[0] < wanted and 2 * best[1] < self._scanner.nlist:  # from there on, search is exact
            _, probes, candidates = best
            best = max(trial(probes * 3 // 2, candidates), trial(probes, candidates * 2))
        self.recall, self.probes, self.candidates = best

    def _rank(self, search: Search, queries: Queries, count: int) -> Ranking:
        """Return the nearest rows of each query, as `Search.rank` does."""
        if _fingerprint(search) != self._source:
            raise ValueError("this index is stale: the vectors have changed since it was built; call build_index again")
        mask, size = search.mask(), len(search.vectors)
        allowed = size if mask is None else int(np.count_nonzero(mask))
        depth = max(count / _TRIAL_TOPN, 1)
        probes = real_number("probes", self.probes, 1) * math.sqrt(depth) * size / max(allowed, 1)
        candidates = real_number("candidates", self.candidates, 1) * depth
        return self._widen(search, queries, count, mask, allowed, math.ceil(probes), math.ceil(candidates) + count)

    def _widen(
        self, search: Search, queries: Queries, count: int, mask: Any, allowed: int, probes: int, candidates: int
    ) -> Ranking:
        """Search again, and further, for the queries that too few candidates are left for. The last resort is exact."""
        scanner = self._scanner
        if not scanner or allowed <= max(2 * probes / scanner.nlist * len(search.vectors), 10 * candidates):
            return search.rank(queries, count)
        rows = self._propose(queries.units, mask, probes, candidates)
        is_usable = (rows >= 0) & ~queries.excludes(rows)
        cosines = _cosines(search, queries.units, rows)
        is_empty = np.isnan(queries.units[:, 0])
        is_usable &= ~np.isnan(cosines)
        found, cosines = best_first(np.where(is_usable, rows, -1), np.where(is_usable, cosines, -np.inf), count)
        is_short = (is_usable.sum(axis=1) < max(count, candidates * 0.75)) & ~is_empty
        if is_short.any():
            wider = mask, allowed, 4 * probes, 4 * candidates
            found[is_short], cosines[is_short] = self._widen(search, queries.select(is_short), count, *wider)
        return found, cosines

    def _propose(self, units: np.ndarray, mask: np.ndarray | None, probes: int, candidates: int) -> np.ndarray:
        faiss = _faiss()
        settings = faiss.SearchParametersIVF(nprobe=probes)
        if mask is not None:  # both names keep their objects alive, as FAISS holds only pointers
            bits = np.packbits(mask, bitorder="little")
            settings.sel = selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))  # noqa: F841
        queries = _padded(np.where(np.isfinite(units), units, 0))
        groups = len(queries) * probes * (queries.shape[1] // 2 << _CODE_BITS) // _TABLE_VALUES_AT_ONCE + 1

        def search() -> np.ndarray:
            parts = np.array_split(queries, min(groups, len(queries))) if groups > 1 else [queries]
            return np.concatenate([self._scanner.search(part, candidates, params=settings)[1] for part in parts])

        return _on_new_thread(search) if len(queries) > _FEWEST_FOR_HELPERS else _without_helpers(search)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._scanner = self._new_scanner()

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)


def _fingerprint(search: Search) -> list[int]:
    """Return values that identify the vectors. A few rows are read each time, in case they were overwritten."""
    watched = search.vectors[:: len(search.vectors) // _WATCHED_ROWS + 1]
    return [*search.vectors.shape, search.checksum, zlib.crc32(watched.tobytes())]


def _points(search: Search, rows: np.ndarray) -> np.ndarray:
    vectors = take_rows(search.vectors, rows)
    return _padded(vectors if search.by_product else unit_rows(vectors))


def _padded(units: np.ndarray) -> np.ndarray:
    """Return the vectors as float32, padded to an even number of dimensions."""
    return np.ascontiguousarray(np.pad(units, [(0, 0), (0, 1)]) if units.shape[1] % 2 else units, np.float32)


def _cosines(search: Search, units: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the similarity of each unit vector to its own rows."""
    pairs, measure = zip(units, rows, strict=True), np.matmul if search.by_product else row_cosines
    return np.array([measure(take_rows(search.vectors, its_rows), unit) for unit, its_rows in pairs])


def _new_quantizer(dimensions: int, clusters: int, by_product: bool) -> Any:
    faiss = _faiss()
    metric = faiss.METRIC_INNER_PRODUCT if by_product else faiss.METRIC_L2
    return faiss.IndexIVFPQ(
        faiss.IndexFlat(dimensions, metric), dimensions, clusters, dimensions // 2, _CODE_BITS, metric
    )


def _encode(search: Search, rows: np.ndarray) -> dict[str, Any]:
    """Cluster the rows, and code each one's difference from its cluster's centre."""
    clusters = 2 * math.isqrt(len(rows))
    sample = np.random.default_rng(0).permutation(rows)[: clusters * _ROWS_FOR_A_CLUSTER]
    training = _points(search, sample)
    quantizer = _new_quantizer(training.shape[1], clusters, search.by_product)
    quantizer.cp.min_points_per_centroid = 1  # or else FAISS prints advice
    quantizer.train(training)
    blocks = np.array_split(rows, len(rows) * quantizer.d // _VALUES_AT_ONCE + 1)
    return {
        "centres": quantizer.quantizer.reconstruct_n(0, clusters),
        "codebook": _faiss().vector_to_array(quantizer.pq.centroids),
        "codes": np.concatenate([quantizer.sa_encode(_points(search, block)) for block in blocks]),
        "rows": rows.astype(np.int32),
        "by_product": search.by_product,
    }


def _assemble(
    centres: np.ndarray, codebook: np.ndarray, codes: np.ndarray, rows: np.ndarray, by_product: bool = False
) -> Any:
    """Build FAISS's index from the result of `_encode`."""
    faiss, (clusters, dimensions) = _faiss(), centres.shape
    try:
        quantizer = _new_quantizer(dimensions, clusters, by_product)
        faiss.copy_array_to_vector(codebook.reshape(dimensions << _CODE_BITS), quantizer.pq.centroids)
        quantizer.quantizer.add(centres)
        quantizer.is_trained = True
        quantizer.precompute_table()
        ids = rows.astype(np.int64).reshape(len(codes))  # named, because some versions keep only a pointer to it
        quantizer.add_sa_codes(np.ascontiguousarray(codes), ids)
        scanner = faiss.IndexIVFPQFastScan(quantizer)
    except (AssertionError, RuntimeError) as error:
        raise ValueError(f"FAISS refuses the index: {error}") from error
    scanner.referenced_objects, scanner.orig_invlists = quantizer.referenced_objects, None  # the centres stay in use
    return scanner
