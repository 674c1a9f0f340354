"""When the replicas merge, and at what rate they learn in between."""

import itertools
import math
from dataclasses import dataclass

ROUNDS_PER_FURTHER_REPLICA = 3
MOST_TOKENS_PER_SLICE = 100_000_000
# Replicas that start from noise each settle on axes of their own, and merging those wastes most of their work. So the
# first round has this share of the usual length, and each is so much longer than the one before.
FIRST_ROUND, GROWTH = 1 / 16, 1.3


@dataclass(frozen=True)
class Round:
    """Each replica trains on its text from the share `start` to the share `stop`."""

    number: int
    start: float
    stop: float
    rates: tuple[float, float]


def share(tokens: range, start: float, stop: float) -> range:
    """A part of these tokens."""
    return tokens[round(start * len(tokens)) : round(stop * len(tokens))]


def usual_rounds(replicas: int, words: int) -> int:
    """In an epoch. The more replicas, the more their merge loses, and the sooner it has to come."""
    return max(ROUNDS_PER_FURTHER_REPLICA * (replicas - 1), math.ceil(words / replicas / MOST_TOKENS_PER_SLICE), 1)


def plan_epochs(epochs: int, rounds: int, warms_up: bool, alpha: float, min_alpha: float) -> list[list[Round]]:
    """The rounds of each epoch."""

    def rate(progress: float) -> float:
        return max(min_alpha, alpha - (alpha - min_alpha) * progress / epochs)

    plans, numbers, length = [], itertools.count(), FIRST_ROUND if warms_up else 1
    for epoch in range(epochs):
        ends = [0.0]
        while ends[-1] < rounds:
            ends.append(ends[-1] + length)
            length = min(length * GROWTH, 1)
        shares = itertools.pairwise(end / ends[-1] for end in ends)
        plans.append([Round(next(numbers), a, b, (rate(epoch + a), rate(epoch + b))) for a, b in shares])
    return plans
