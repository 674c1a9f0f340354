"""The plan of a run: when the replicas merge, and which text each trains on in between."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._training import Schedule, round_ends

ROUNDS_PER_FURTHER_REPLICA = 3
MOST_TOKENS_PER_SLICE = 100_000_000
FIRST_ROUND = 1 / 16  # of the usual length
_MOST_HELD_EPOCHS = 2


@dataclass(frozen=True)
class Round:
    """Each replica trains on its text from the share `start` to the share `stop`."""

    number: int
    epoch: int
    start: float
    stop: float


def share(tokens: range, start: float, stop: float) -> range:
    """Return a part of these tokens."""
    return tokens[round(start * len(tokens)) : round(stop * len(tokens))]


def usual_rounds(replicas: int, words: int) -> int:
    """Return the default number of rounds in an epoch. More replicas lose more in a merge, so they merge more often."""
    return max(ROUNDS_PER_FURTHER_REPLICA * (replicas - 1), math.ceil(words / replicas / MOST_TOKENS_PER_SLICE), 1)


def schedule_for(epochs: int, words: int, replicas: int) -> Schedule:
    """The merge damps what replicas learn alike, so the more there are, the longer they keep the first rate."""
    return Schedule(epochs, None, words, held_epochs=min(epochs, _MOST_HELD_EPOCHS) * (1 - 1 / replicas))


def plan_rounds(epochs: int, rounds: int, replicas: int) -> list[Round]:
    """Return the rounds of a whole run. An epoch has about `rounds` of them."""
    plan: list[Round] = []
    done = 0.0
    for epoch in range(epochs):
        ends = round_ends(rounds, done, FIRST_ROUND if replicas > 1 else 1, 1, replicas)
        done += ends[-1]
        for start, stop in itertools.pairwise(end / ends[-1] for end in [0, *ends]):
            plan.append(Round(len(plan), epoch, start, stop))
    return plan


@dataclass(frozen=True)
class Roster:
    """What all the workers of a team are told."""

    name: str
    homes: list[str]  # the worker of each replica
    plan: list[Round]
    tokens: int  # in an epoch
    seed: int
    rate: Callable[[Any], Any]  # the learning rate after so many epochs

    @property
    def workers(self) -> list[str]:
        """The workers, in the order of the stripes that they merge."""
        return sorted(set(self.homes))

    def rate_after(self, step: Round) -> float:
        """Return the learning rate at the end of a round."""
        return float(self.rate(step.epoch + step.stop))

    def tokens_of(self, replica: int) -> range:
        """Return the range of tokens that a replica trains on in every epoch."""
        return share(range(self.tokens), replica / len(self.homes), (replica + 1) / len(self.homes))
