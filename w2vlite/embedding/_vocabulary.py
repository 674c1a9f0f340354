"""From word counts to a vocabulary."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..utils._trimming import TrimRule, keep_vocab_item
from ..vectors import KeyedVectors
from ._sampling import ALWAYS_KEEP, keep_probabilities, keep_thresholds

logger = logging.getLogger(__name__)

NULL_WORD = "\0"
OUTPUT_BIAS = "output_bias"  # the exact softmax's; as an attribute of the words, it follows them about


def effective_min_count(raw_counts: Mapping[Any, int], min_count: float, max_final_vocab: int | None) -> float:
    """The lowest count, from `min_count` up, that admits at most `max_final_vocab` words."""
    if max_final_vocab is None:
        return min_count
    if len(raw_counts) <= max_final_vocab:
        return max(1, min_count)
    return max(sorted(raw_counts.values(), reverse=True)[max_final_vocab] + 1, min_count)


def retain(raw_counts: Mapping[Any, int], min_count: float, trim_rule: TrimRule | None) -> dict[Any, int]:
    """The words that stay, with their counts, in first-seen order."""
    if trim_rule is None:
        return {word: count for word, count in raw_counts.items() if count >= min_count}
    return {word: count for word, count in raw_counts.items() if keep_vocab_item(word, count, min_count, trim_rule)}


def report(raw_counts: Mapping[Any, int], retained: Mapping[Any, int], sample: float | None) -> dict[str, int]:
    """What trimming and sub-sampling do to a corpus."""
    counts = np.array(list(retained.values()), np.float64)
    probabilities = keep_probabilities(counts, sample)
    return {
        "drop_unique": len(raw_counts) - len(retained),
        "retain_total": sum(retained.values()),
        "downsample_unique": int(np.count_nonzero(probabilities < 1)),
        "downsample_total": int(np.cumsum(probabilities * counts)[-1]) if retained else 0,
        "num_retained_words": len(retained),
    }


def word_counts(wv: KeyedVectors) -> np.ndarray:
    """Each word's count; 0 where it is unknown."""
    wv.allocate_vecattrs(["count"], [np.int64])
    return wv.expandos["count"]


def set_keep_thresholds(wv: KeyedVectors, sample: float | None) -> None:
    """Compute each word's "sample_int" from the counts."""
    wv.expandos["sample_int"] = keep_thresholds(keep_probabilities(word_counts(wv), sample))


def keep_column(wv: KeyedVectors) -> np.ndarray:
    """Each word's "sample_int", within its range. Programs for gensim 3.8 write 2**32 for a word that always stays."""
    return np.clip(wv.expandos["sample_int"], 0, ALWAYS_KEEP, dtype=np.float64)


def kept_shares(wv: KeyedVectors) -> np.ndarray:
    """Each word's share of the text after sub-sampling. A word that was never seen counts once."""
    expected = np.maximum(word_counts(wv), 1) * (keep_column(wv) + 1)
    return expected / expected.sum()


def output_bias(wv: KeyedVectors) -> np.ndarray:
    """The exact softmax's bias. It starts out predicting each word's share, so that no vector is spent on that."""
    wv.allocate_vecattrs()
    if OUTPUT_BIAS not in wv.expandos:
        wv.expandos[OUTPUT_BIAS] = np.log(kept_shares(wv) * len(wv)).astype(np.float32)
    return wv.expandos[OUTPUT_BIAS]


def replace_words(wv: KeyedVectors, retained: Mapping[Any, int]) -> None:
    """Start again with these words and no vectors."""
    wv._set_keys(list(retained))
    wv.vectors = np.zeros((0, wv.vector_size), np.float32)
    wv.expandos = {"count": np.array(list(retained.values()), np.int64)}
    if np.size(getattr(wv, "vectors_lockf", ())) != 1:
        wv.vectors_lockf = np.ones(1, np.float32)


def extend_words(wv: KeyedVectors, raw_counts: Mapping[Any, int], retained: Mapping[Any, int]) -> None:
    """Append the retained words that are new, and add every word's new count to its old one."""
    wv._set_keys([*wv.index_to_key, *(word for word in retained if word not in wv.key_to_index)])
    wv.allocate_vecattrs()
    wv.expandos["count"] = word_counts(wv) + np.array([raw_counts.get(word, 0) for word in wv.index_to_key], np.int64)
