"""When replicas merge, and how. Threads and Dask share this schedule and this rule.

A row's changes d1...dK are merged as sum(d) * min(1, BOLDNESS * sum(|d|^2) / |sum(d)|^2). That adds changes which are
orthogonal and damps those which agree, where summing all would diverge and averaging all would barely learn.
"""

from typing import Any

# Equal changes come to BOLDNESS times one of them. From 2 up, a row that each replica brings to rest would oscillate.
_BOLDNESS = 1.4
# A sum within so many times the learning rate is too few steps to overshoot, so it is taken whole.
_SAFE_STEPS = 50
_GROWTH = 0.3


def merge_rule(rate: Any) -> tuple[float, Any]:
    """Return a merge's boldness at this learning rate, and the norm below which a change is not damped."""
    return _BOLDNESS, _SAFE_STEPS * rate


def round_ends(span: float, done: float, first: float, usual: float, replicas: int) -> list[float]:
    """Return where the rounds end that cover `span`, after `done` has been trained. The last may reach past it.

    Replicas that start from noise each settle on axes of their own, and merging those wastes most of their work. So
    rounds grow from the length `first` to `usual`, in step with what has been trained, and slower for more replicas.
    """
    ends, growth = [0.0], _GROWTH / max(replicas - 1, 1)
    while ends[-1] < span:
        ends.append(ends[-1] + min(first + growth * (done + ends[-1]), usual))
    return ends[1:]
