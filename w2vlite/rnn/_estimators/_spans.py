"""Scoring labelled spans, as the CoNLL shared tasks do."""

from typing import Any


def span_f1(predicted: list[list[Any]], right: list[list[Any]]) -> float:
    """A span counts only if its kind and both its ends are right. With no span on either side, the F1 is 1."""
    ours, theirs = _spans(predicted), _spans(right)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def _spans(label_lists: list[list[Any]]) -> set[tuple[int, int, int, str]]:
    """Each as (sequence, start, stop, kind). An "I-" that goes on with nothing starts a span."""
    spans = set()
    for number, labels in enumerate(label_lists):
        start, last_position, last_kind = 0, "O", ""
        for at, label in enumerate([*labels, "O"]):
            position, _, kind = str(label).partition("-")
            if position not in ("B", "I", "E", "S", "O"):
                raise ValueError(f'spans need labels such as "B-NP", "I-NP" and "O", not {label!r}; use score')
            if not (last_position in "BI" and position in "IE" and kind == last_kind):
                if last_position != "O":
                    spans.add((number, start, at, last_kind))
                start = at
            last_position, last_kind = position, kind
    return spans
