"""From a corpus's word counts to the words that a model keeps."""

import itertools
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from .._training import keep_probabilities
from ..corpus import TrimRule, keep_vocab_item


def effective_min_count(raw_counts: Mapping[Any, int], min_count: float, max_final_vocab: int | None) -> float:
    """Return the lowest count, from `min_count` up, that admits at most `max_final_vocab` words."""
    if max_final_vocab is None:
        return min_count
    if len(raw_counts) <= max_final_vocab:
        return max(1, min_count)
    return max(sorted(raw_counts.values(), reverse=True)[max_final_vocab] + 1, min_count)


def retain(raw_counts: Mapping[Any, int], min_count: float, trim_rule: TrimRule | None) -> Mapping[Any, int]:
    """Return the words that stay, with their counts, in first-seen order."""
    if trim_rule is None and min(raw_counts.values(), default=0) >= min_count:
        return raw_counts
    if trim_rule is None:
        return {word: count for word, count in raw_counts.items() if count >= min_count}
    return {word: count for word, count in raw_counts.items() if keep_vocab_item(word, count, min_count, trim_rule)}


def add_remembered(raw_counts: Mapping[Any, int], remembered: Mapping[Any, int]) -> Mapping[Any, int]:
    """Return a corpus's counts, each with what is remembered of that word from earlier corpora."""
    return {word: count + remembered.get(word, 0) for word, count in raw_counts.items()} if remembered else raw_counts


def rare_counts(
    counts: Mapping[Any, int], remembered: Mapping[Any, int], min_count: float, known: Container[Any], limit: int
) -> dict[Any, int]:
    """Return up to `limit` counts of words below `min_count`: the latest corpus's highest, and then older ones."""
    latest = sorted((item for item in counts.items() if item[1] < min_count), key=lambda item: -item[1])
    older = (item for item in remembered.items() if item[0] not in counts)
    return dict(itertools.islice((item for item in itertools.chain(latest, older) if item[0] not in known), limit))


def trimming_report(raw_counts: Mapping[Any, int], retained: Mapping[Any, int], sample: float | None) -> dict[str, int]:
    """Return what trimming and sub-sampling do to a corpus."""
    counts = np.fromiter(retained.values(), np.float64, len(retained))
    probabilities = keep_probabilities(counts, sample)
    return {
        "drop_unique": len(raw_counts) - len(retained),
        "retain_total": sum(retained.values()),
        "downsample_unique": int(np.count_nonzero(probabilities < 1)),
        "downsample_total": int(np.cumsum(probabilities * counts)[-1]) if retained else 0,
        "num_retained_words": len(retained),
    }
