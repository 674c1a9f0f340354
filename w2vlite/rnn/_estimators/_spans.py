"""Labels that mark spans, as in BIO, BIOES, BILOU and BMES: which may follow which, and how spans are scored."""

import functools
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._support import quoted

Span = tuple[int, int, str]  # its first token, the one after its last, and its type

# Each scheme's letters as those of BIOES: begin, inside, outside, end and single.
_POSITIONS = {"B": "B", "I": "I", "M": "I", "O": "O", "E": "E", "L": "E", "S": "S", "U": "S"}
_PENALTY = -1e6  # for an illegal step. It is finite, as some sets of labels have no legal sequence of some lengths.


def _parse(label: Any) -> tuple[str | None, str]:
    letter, _, kind = str(label).partition("-")
    return _POSITIONS.get(letter), kind or "_"


def marks_spans(labels: Iterable[Any]) -> bool:
    """Return whether all these labels belong to such a scheme."""
    return all(_parse(label)[0] for label in labels)


def find_spans(labels: list[Any]) -> list[Span]:
    """Return the spans as (start, stop, type). As in CoNLL's scoring, an "I" label starts a span if none is open."""
    spans, start, last_position, last_kind = [], 0, "O", ""
    for at, label in enumerate([*labels, "O"]):
        position, kind = _parse(label)
        if position is None:
            raise ValueError(f'spans need labels such as "B-NP", "I-NP" and "O", not {quoted(label)}; use score')
        if not (last_position in "BI" and position in "IE" and kind == last_kind):
            if last_position != "O":
                spans.append((start, at, last_kind))
            start = at
        last_position, last_kind = position, kind
    return spans


def begins_its_spans(label_lists: list[list[Any]]) -> bool:
    """Return whether most spans start with the label for a beginning. In IOB1 and IOE, they start with "I"."""
    starts = [_parse(labels[start])[0] in ("B", "S") for labels in label_lists for start, _, _ in find_spans(labels)]
    return 2 * sum(starts) > len(starts)


@functools.lru_cache(maxsize=8)  # every call of `predict` needs them
def transition_scores(classes: tuple[Any, ...]) -> np.ndarray:
    """Return a matrix with 0 where a column's class may follow a row's.

    The last row and column are a sequence's ends.
    """
    positions, kinds = map(np.array, zip(*map(_parse, [*classes, "O"]), strict=True))
    is_open, goes_on = np.isin(positions, ["B", "I"])[:, np.newaxis], np.isin(positions, ["I", "E"])
    is_legal = np.where(goes_on, is_open & (kinds[:, np.newaxis] == kinds), ~(is_open & ("E" in positions)))
    return np.where(is_legal, 0, _PENALTY)


def viterbi(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """Return the sequence of classes whose scores (tokens, classes) and transitions have the highest sum."""
    if not len(path := np.zeros(len(scores), np.int64)):
        return path
    totals, previous = transitions[-1, :-1] + scores[0], np.zeros(scores.shape, np.int32)
    for at in range(1, len(scores)):
        steps = totals[:, np.newaxis] + transitions[:-1, :-1]
        previous[at], totals = steps.argmax(axis=0), steps.max(axis=0) + scores[at]
    path[-1] = (totals + transitions[:-1, -1]).argmax()
    for at in range(len(scores) - 1, 0, -1):
        path[at - 1] = previous[at, path[at]]
    return path


def span_report(predicted: list[list[Any]], right: list[list[Any]]) -> dict[str, dict[str, float]]:
    """Return the precision, recall, F1 and support by type and on average.

    A span needs its type and both ends right.
    """
    ours, theirs = (
        {(at, *span) for at, labels in enumerate(each) for span in find_spans(labels)} for each in (predicted, right)
    )
    counters = [Counter(span[-1] for span in spans) for spans in (ours & theirs, ours, theirs)]
    kinds = sorted(counters[1] | counters[2])
    counts = np.array([[counter[kind] for kind in kinds] for counter in counters], np.float64)
    hits, answered, true = np.column_stack([counts, counts.sum(axis=1)])
    table = np.array([hits, hits, 2 * hits]) / np.maximum([answered, true, answered + true], 1)
    rows = dict(zip([*kinds, "micro avg"], table.T, strict=True))
    rows["macro avg"] = table[:, :-1].sum(axis=1) / max(len(kinds), 1)
    rows["weighted avg"] = table[:, :-1] @ true[:-1] / max(len(theirs), 1)
    return {
        name: dict(
            zip(("precision", "recall", "f1-score"), row.tolist(), strict=True),
            support=counters[2][name] if name in kinds else len(theirs),
        )
        for name, row in rows.items()
    }


def span_f1(predicted: list[list[Any]], right: list[list[Any]]) -> float:
    """Return the F1 over all spans. With no span on either side, it is 1."""
    has_spans = any(map(find_spans, [*predicted, *right]))
    return span_report(predicted, right)["micro avg"]["f1-score"] if has_spans else 1.0
