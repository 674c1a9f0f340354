"""When the replicas merge, and at what rate they learn in between."""

import itertools
import math
from dataclasses import dataclass

from .._training import round_ends

ROUNDS_PER_FURTHER_REPLICA = 3
MOST_TOKENS_PER_SLICE = 100_000_000
FIRST_ROUND = 1 / 16  # of the usual length
_MOST_HELD_EPOCHS = 2
LATEST_PLAN = 2  # a checkpoint counts rounds, so its run keeps the plan that it began with


@dataclass(frozen=True)
class Round:
    """Each replica trains on its text from the share `start` to the share `stop`."""

    number: int
    epoch: int
    start: float
    stop: float
    rates: tuple[float, float]


def share(tokens: range, start: float, stop: float) -> range:
    """Return a part of these tokens."""
    return tokens[round(start * len(tokens)) : round(stop * len(tokens))]


def usual_rounds(replicas: int, words: int) -> int:
    """Return the default number of rounds in an epoch. More replicas lose more in a merge, so they merge more often."""
    return max(ROUNDS_PER_FURTHER_REPLICA * (replicas - 1), math.ceil(words / replicas / MOST_TOKENS_PER_SLICE), 1)


def plan_rounds(epochs: int, rounds: int, replicas: int, rates: tuple[float, float], version: int) -> list[Round]:
    """Return the rounds of a whole run. An epoch has about `rounds` of them."""
    alpha, min_alpha = rates
    # The merge damps what replicas learn alike, so the more there are, the longer they keep the first rate.
    held_epochs = min(epochs, _MOST_HELD_EPOCHS) * (1 - 1 / replicas)
    if version == 1:
        held_epochs, replicas = 0, min(replicas, 2)

    def rate(progress: float) -> float:
        return max(min_alpha, alpha - (alpha - min_alpha) * max(progress - held_epochs, 0) / (epochs - held_epochs))

    plan: list[Round] = []
    done = 0.0
    for epoch in range(epochs):
        ends = round_ends(rounds, done, FIRST_ROUND if replicas > 1 else 1, 1, replicas)
        done += ends[-1]
        for start, stop in itertools.pairwise(end / ends[-1] for end in [0, *ends]):
            plan.append(Round(len(plan), epoch, start, stop, (rate(epoch + start), rate(epoch + stop))))
    return plan
