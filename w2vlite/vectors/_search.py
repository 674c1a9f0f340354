"""The nearest rows for many queries at once."""

import numpy as np

QUERIES_AT_ONCE = 512
_ROWS_AT_ONCE = 4096  # so that a block of scores stays in the cache while it is scanned


def best_rows(queries: np.ndarray, matrix: np.ndarray, norms: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each unit query, the `count` rows with the highest cosines, best first, and those cosines.

    Where NaN leaves too few, the rest have the cosine -inf.
    """
    count = min(count, len(matrix))
    rows, cosines = np.zeros((len(queries), count), np.int64), np.full((len(queries), count), -np.inf, queries.dtype)
    block_rows = max(_ROWS_AT_ONCE, count)
    for start in range(0, len(matrix), block_rows):
        block_norms = norms[start : start + block_rows]
        scores = queries @ matrix[start : start + block_rows].T
        scores /= np.where(block_norms == 0, 1, block_norms)
        # After the first block, few scores beat those in hand, so one comparison does most of the work.
        if start:
            hits = np.flatnonzero(scores > cosines[:, -1:])
        else:
            floor = np.partition(np.fmax(scores, -np.inf), -count, axis=1)[:, -count, np.newaxis]
            hits = np.flatnonzero(scores >= floor)
        hit_queries, hit_rows = np.divmod(hits, scores.shape[1])
        rows, cosines = _merged(rows, cosines, hit_queries, hit_rows + start, scores.ravel()[hits])
    return rows, cosines


def _merged(
    rows: np.ndarray, cosines: np.ndarray, queries: np.ndarray, new_rows: np.ndarray, new_cosines: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    query_count, count = rows.shape
    queries = np.concatenate([np.repeat(np.arange(query_count), count), queries])
    rows, cosines = np.append(rows, new_rows), np.append(cosines, new_cosines)
    order = np.lexsort([-cosines, queries])
    kept = order[np.searchsorted(queries[order], np.arange(query_count))[:, np.newaxis] + np.arange(count)]
    return rows[kept], cosines[kept]
