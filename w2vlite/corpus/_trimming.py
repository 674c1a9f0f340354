"""Which words stay in a vocabulary."""

from collections.abc import Callable
from typing import Any

RULE_DEFAULT = 0
RULE_DISCARD = 1
RULE_KEEP = 2

TrimRule = Callable[[Any, int, Any], int | None]


def keep_vocab_item(word: Any, count: int, min_count: float, trim_rule: TrimRule | None = None) -> bool:
    """Return whether a word stays: as `trim_rule(word, count, min_count)` says, or else if it meets `min_count`."""
    verdict = RULE_DEFAULT if trim_rule is None else trim_rule(word, count, min_count)
    return verdict == RULE_KEEP or (verdict != RULE_DISCARD and count >= min_count)


def prune_vocab(vocab: dict[Any, int], min_reduce: int, trim_rule: TrimRule | None = None) -> int:
    """Delete the words counted fewer than `min_reduce` times, and return the sum of their counts."""
    doomed = [word for word, count in vocab.items() if not keep_vocab_item(word, count, min_reduce, trim_rule)]
    return sum(vocab.pop(word) for word in doomed)
