"""Writing a store's vectors in the format of the word2vec tool."""

import logging

import numpy as np

from .._support import Source, check_targets, name_of, whole_number, writing
from ..formats import encode_keys, write_counts, write_rows
from ._store import VectorStore

logger = logging.getLogger(__name__)


def write_word2vec_format(
    store: VectorStore,
    fname: Source,
    fvocab: Source | None,
    binary: bool,
    total_vec: int | None,
    write_header: bool,
    prefix: str,
    append: bool,
    sort_attr: str,
) -> None:
    """See `KeyedVectors.save_word2vec_format`."""
    if fvocab is not None:
        check_targets([fname, fvocab])
    with store._store_guard.lock:
        store._check_rows()
        order, all_keys, vectors = store._filled_rows(), store.index_to_key, store.vectors
        counts, numbered = store.expandos.get(sort_attr), store._numbered_rows
    if counts is not None:
        backwards = order[numbered:][::-1]  # so that the sort falls, yet keeps ties in their order
        order[numbered:] = backwards[np.argsort(counts[backwards], kind="stable")[::-1]]
    elif fvocab is not None:
        raise ValueError(f"cannot write fvocab, as the words have no attribute {sort_attr!r}")
    keys = encode_keys((f"{prefix}{all_keys[row]}" for row in order.tolist()), binary)
    count = len(keys) if total_vec is None else whole_number("total_vec", total_vec, 0)
    with writing(fname, append) as file:
        if write_header:
            file.write(b"%d %d\n" % (count, store.vector_size))
        write_rows(file, keys, vectors, order, binary)
        if fvocab is not None and counts is not None:
            with writing(fvocab, append) as counts_file:
                write_counts(counts_file, keys, counts[order].tolist())
    logger.info("stored %ix%i vectors in %s", len(keys), store.vector_size, name_of(fname))
