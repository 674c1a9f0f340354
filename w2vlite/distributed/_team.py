"""On the client: which worker has which replica, and the tasks of one round.

Dask would rebuild a dead worker's weights by repeating every round so far. Here they are copied from a survivor, so
that only the loss of all workers at once costs more than the round.
"""

import contextlib
import copy
import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, Future, TimeoutError, wait

from . import _replica
from ._corpus import RemoteCorpus, submit, wait_for_workers
from ._rounds import Round, share

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS = 0.5
_MOST_STRIPES = 8  # of a matrix; more would keep the scheduler busier than the network


@dataclass
class _Replica:
    tokens: range  # its share of the corpus, in every epoch
    home: str = ""
    stretches: dict[int, Future] = field(default_factory=dict)  # by shard
    outcome: Future | None = None  # of the round that is under way


class Team:
    """The replicas. Each worker that has one keeps a copy of the weights, so only changes travel."""

    def __init__(self, client: Client, corpus: RemoteCorpus, state: Future, replicas: int) -> None:
        self._client, self._corpus = client, corpus
        everything = range(corpus.words)
        self._replicas = [_Replica(share(everything, k / replicas, (k + 1) / replicas)) for k in range(replicas)]
        self._states = {"": state}  # by worker
        self._settle()
        corpus.release()

    def weights(self) -> dict[str, Any]:
        """Fetch the matrices as they are after the last round."""
        self._settle()
        return submit(self._client, None, _replica.take_weights, self._surest(self._states)).result()

    def train(self, step: Round, seed: int, most_threads: int, shape: tuple[int, int]) -> tuple[int, float]:
        """Run a round on (matrices, rows), and return its (words, loss). Whatever is repeated counts once."""
        matrices, rows = shape
        stripes = min(-(-len(self._states) // matrices), _MOST_STRIPES, rows)
        for replica in self._replicas:
            replica.outcome = None
        while True:
            self._settle()
            for number, replica in enumerate(self._replicas):
                threads = max(self._threads[replica.home] // self._loads()[replica.home], 1)
                work = _replica.Assignment(
                    tokens=share(replica.tokens, step.start, step.stop),
                    rates=step.rates,
                    seed=seed,
                    number=step.number * len(self._replicas) + number,
                    threads=threads if most_threads == -1 else min(threads, most_threads),
                    stripes=stripes,
                )
                replica.outcome = replica.outcome or self._start(replica, work)
            if totals := self._finish(matrices, stripes, step.rates[1]):
                return sum(words for words, _ in totals), sum(loss for _, loss in totals)
            logger.warning("a worker was lost; the others take over its work")

    def _start(self, replica: _Replica, work: _replica.Assignment) -> Future:
        shards = self._corpus.shards_with(work.tokens)
        stretches = [stretch for shard, stretch in replica.stretches.items() if shard in shards]
        state = self._states[replica.home]
        return submit(self._client, replica.home, _replica.train_slice, state, *stretches, given=(work,))

    def _finish(self, matrices: int, stripes: int, rate: float) -> list[tuple[int, float]] | None:
        """Merge, and return each replica's totals; or None if something was lost meanwhile."""
        client = self._client
        totals = [submit(client, each.home, _replica.take_totals, each.outcome) for each in self._replicas]
        merged = [self._merge(stripe, stripes) for stripe in range(matrices * stripes)]
        states = {
            home: submit(client, home, _replica.next_state, old, *merged, given=(rate,))
            for home, old in self._states.items()
        }
        del merged  # so that Dask frees them once they are applied
        awaited = [*totals, *states.values()]
        while True:
            with contextlib.suppress(TimeoutError):
                wait(awaited, _SECONDS_BETWEEN_CHECKS)
            is_done = all(future.status == "finished" for future in awaited)
            if self._has_losses():
                return None
            if is_done:
                self._states = states
                return client.gather(totals)
            for future in awaited:
                if future.status in ("error", "cancelled"):
                    future.result()

    def _merge(self, stripe: int, per_matrix: int) -> Future:
        """Add one stripe's changes in pairs. The sums are the same on any cluster; each stripe has its own root."""
        level = [
            (each.home, submit(self._client, each.home, _replica.take_stripe, each.outcome, given=(stripe,)))
            for each in self._replicas
        ]
        turns = stripe
        while len(level) > 1:
            above, is_shared = [], False
            for (left, first), (right, second) in zip(level[::2], level[1::2], strict=False):
                home, is_shared = (left, right)[turns % 2], is_shared or left != right
                operands = self._states[home], first, second
                above.append((home, submit(self._client, home, _replica.add_changes, *operands, given=(per_matrix,))))
            level, turns = above + level[2 * len(above) :], turns >> is_shared
        return level[0][1]

    @staticmethod
    def _surest(states: dict[str, Future]) -> Future:
        return min(states.values(), key=lambda state: state.status != "finished")

    def _loads(self) -> Counter[str]:
        return Counter(replica.home for replica in self._replicas)

    def _has_losses(self) -> bool:
        held = [*self._states.values(), *(part for each in self._replicas for part in each.stretches.values())]
        return any(future.status == "lost" for future in held) or bool(self._states.keys() - self._client.nthreads())

    def _settle(self) -> None:
        """Spread the replicas evenly over today's workers, moving as few as can be, and bring them what they lack."""
        self._threads = wait_for_workers(self._client)
        whole = {
            home: state for home, state in self._states.items() if home in self._threads and state.status != "lost"
        }
        source = self._surest(whole or self._states)
        quota, spare = divmod(len(self._replicas), len(self._threads))
        workers = sorted(self._threads, key=lambda worker: (-self._loads()[worker], worker))
        room = Counter({worker: quota + (rank < spare) for rank, worker in enumerate(workers)})
        self._states = {
            worker: whole.get(worker) or submit(self._client, worker, copy.copy, source) for worker in +room
        }
        moving = []
        for replica in self._replicas:
            is_intact = replica.home in whole and all(part.status != "lost" for part in replica.stretches.values())
            if is_intact and room[replica.home]:
                room[replica.home] -= 1
            else:
                moving.append((replica, replica.stretches if is_intact else {}))
        for (replica, kept), home in zip(moving, room.elements(), strict=True):
            replica.home, replica.outcome = home, None
            replica.stretches = {
                shard: submit(self._client, home, copy.copy, kept[shard])
                if kept
                else self._corpus.stretch(shard, replica.tokens, self._states[home], home)
                for shard in self._corpus.shards_with(replica.tokens)
            }
