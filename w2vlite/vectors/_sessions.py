"""How well the nearest keys predict the last item of a session."""

from collections.abc import Iterable
from typing import Any

from .._support import as_list, grouper, one_of, only_column, plain_value, quoted, whole_number
from ._search import unused_rows

_PAIRS_AT_ONCE = 1 << 18


def evaluate_sessions(
    vectors: Any, sessions: Iterable[Any], topn: int, history: str, **options: Any
) -> dict[str, float]:
    """See `KeyedVectors.evaluate_sessions`."""
    topn, first = whole_number("topn", topn, 1), -2 if one_of("history", history, ("last", "all")) == "last" else 0
    usable = (items for items in map(_items, only_column("sessions", sessions)) if len(items) > 1)
    count, hits, reciprocal_ranks, recommended = 0, 0, 0.0, set()
    for group in grouper(usable, _PAIRS_AT_ONCE // topn + 1):
        for item in {type(item): item for items in group for item in items[first:]}.values():
            vectors._check_key_type("a session", item)
        answers = vectors.most_similar_batch(
            [items[first:-1] for items in group], topn=topn, ignore_missing=True, **options
        )
        for items, answer in zip(group, answers, strict=True):
            keys = [key for key, _ in answer]
            recommended.update(keys)
            if items[-1] in keys:
                hits, reciprocal_ranks = hits + 1, reciprocal_ranks + 1 / (keys.index(items[-1]) + 1)
        count += len(group)
    if not count:
        raise ValueError("no session has two items, so there is nothing to predict")
    catalogue = max(len(vectors._key_rows) - len(unused_rows(vectors)), 1)
    return {"hit_rate": hits / count, "mrr": reciprocal_ranks / count, "coverage": len(recommended) / catalogue}


def _items(session: Any) -> list[Any]:
    if isinstance(session := plain_value(session), str | bytes) or not isinstance(session, Iterable):
        raise TypeError(f"each session must be a list of items, not {quoted(session)}")
    return as_list(session)
