"""On the client: the loop over epochs and rounds, and which worker has which replica.

When workers come or go, a new team is formed from a survivor's weights, and trains again the rounds that had not been
merged. Only the loss of all workers at once goes back further, to the weights that the client has.
"""

import asyncio
import concurrent.futures
import contextlib
import copy
import functools
import logging
import math
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from distributed import Client, Future, TimeoutError, wait

from .._training import Run
from ..embedding import Word2Vec, warn_of_single_tokens
from ..formats import CheckpointFile
from ._corpus import RemoteCorpus, running_workers, submit, wait_for_workers
from ._member import Member, Totals, call, first_snapshot, halt, own_copy
from ._rounds import Roster, plan_rounds, schedule_for, share, usual_rounds
from ._shards import Rows

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS = 0.5
_MOST_ATTEMPTS = 10


def train_on_cluster(
    client: Client,
    corpus: RemoteCorpus,
    settings: dict[str, Any],
    replicas: int | None,
    rounds: int | None,
    checkpoint: CheckpointFile | None,
) -> Word2Vec:
    """Build the model on a worker, train it to the end, and return it with its weights."""
    model = own_copy(corpus.model(settings).result())  # a worker in this process would otherwise share it
    warn_of_single_tokens(model.corpus_count, corpus.words)
    request = {"kernel": "distributed", "replicas": replicas, "rounds": rounds, "total_words": corpus.words}
    run = Run(model, corpus.words, checkpoint, request | {"text": checkpoint and corpus.checksum()})
    position = run.position
    replicas = position.carried.setdefault("replicas", replicas or max(corpus.workers, len(wait_for_workers(client))))
    rounds = rounds or usual_rounds(replicas, corpus.words)
    plan = plan_rounds(model.epochs, rounds, replicas)
    logger.info("training %i words with %i replicas, in %i rounds", len(model.wv), replicas, len(plan))
    schedule = schedule_for(model.epochs, corpus.words, replicas)
    rate = functools.partial(schedule.rate, first=model.alpha, last=model.min_alpha)
    roster = Roster("", [""] * replicas, plan, corpus.words, position.seed, rate)
    team = Team(client, corpus, model, sum(step.epoch < position.epoch for step in plan) + position.steps, roster)
    try:
        run.train(lambda: _train_epoch(run, team, roster), team.fetch_weights)
        if not checkpoint:
            team.fetch_weights()
    finally:
        team.dismiss()
    return model


def _train_epoch(run: Run, team: "Team", roster: Roster) -> dict[str, Any]:
    """Train the epoch's remaining rounds. The client's model gets the weights only when they are needed."""
    position, tokens = run.position, range(roster.tokens)
    plan = [step for step in roster.plan if step.epoch == position.epoch]
    for step in plan[: position.steps]:
        run.count_tokens(len(share(tokens, step.start, step.stop)))
    for step in plan[position.steps :]:
        is_last = step is (plan if run.checkpoint else roster.plan)[-1]
        saves = not is_last and run.is_checkpoint_due()
        words, loss = team.train(looks_ahead=not (is_last or saves))
        run.finish_step(len(share(tokens, step.start, step.stop)), words, loss, roster.rate_after(step), step.stop)
        progress = position.epoch, position.steps, len(plan), 100 * step.stop
        logger.info("EPOCH %i - PROGRESS: round %i of %i, at %.2f%%", *progress)
        if saves:
            run.save_checkpoint()
    return {"rounds": len(plan)}


class Team:
    """The workers that have replicas. `model` has the weights after so many `rounds`, or none before the first."""

    def __init__(self, client: Client, corpus: RemoteCorpus, model: Word2Vec, rounds: int, roster: Roster) -> None:
        self._client, self._corpus, self._model, self._roster = client, corpus, model, roster
        self._model_rounds = self._rounds = rounds
        self._rows = _submit_large(client, copy.copy, Rows(model.wv.key_to_index))
        self._stretches: list[list[Future]] = [[] for _ in roster.homes]
        self._members: dict[str, Future] = {}
        self._ahead: list[Future] = []  # the tasks of the next round, if it has been queued
        self._is_whole = False

    def train(self, looks_ahead: bool) -> tuple[int, float]:
        """Run the next round, and return its (words, loss). Work that is repeated after a failure counts once.

        With `looks_ahead`, the round after it is queued too, so that no worker waits for the client or a slower worker.
        """

        def train() -> list[Totals]:
            tasks = self._ahead or self._call(self._members, "train_through", self._rounds)
            self._ahead = self._call(self._members, "train_through", self._rounds + 1) if looks_ahead else []
            return self._results(tasks)

        totals = {replica: each for answer in self._despite_losses(train) for replica, each in answer.items()}
        self._rounds += 1
        return sum(words for words, _ in totals.values()), math.fsum(loss for _, loss in totals.values())

    def fetch_weights(self) -> None:
        """Give the client's model the weights after the last round. No further round may be queued."""
        if self._model_rounds == self._rounds and self._model.wv._key_table.has_vectors:
            return

        def fetch() -> dict[str, np.ndarray]:
            self._results(self._call(self._members, "train_through", self._rounds - 1, True))
            (snapshot,) = self._call([home := min(self._members)], "snapshot")
            # Only the weights travel, without the vocabulary.
            weights = submit(self._client, lambda each: each.state.matrices(), snapshot, worker=home)
            return self._results([weights])[0]

        weights = self._despite_losses(fetch)
        owned = {name: np.require(weights[name], requirements=["WRITEABLE", "ALIGNED", "OWNDATA"]) for name in weights}
        self._model._take_matrices(owned)
        self._model_rounds = self._rounds

    def dismiss(self) -> None:
        """Free the workers, even if a traceback keeps this object."""
        self._members, self._ahead, self._stretches = {}, [], []

    def _despite_losses(self, work: Callable[[], Any]) -> Any:
        for _ in range(_MOST_ATTEMPTS):
            workers = wait_for_workers(self._client)
            homes = spread(self._roster.homes, workers)
            try:
                if self._is_whole and homes != self._roster.homes:  # a worker may have died between two calls
                    self._check(self._members, self._members)
                if not self._is_whole or homes != self._roster.homes:
                    self._regroup(homes, workers)
                return work()
            except ConnectionError as error:
                logger.warning("a worker was lost; the others take over its work (%s)", cause := error)
                self._is_whole = False
        raise ConnectionError(f"workers were lost {_MOST_ATTEMPTS} times in one round: {cause}") from cause

    def _regroup(self, homes: list[str], workers: Collection[str]) -> None:
        client, self._ahead = self._client, []
        if self._members:
            client.run(halt, self._roster.name, on_error="ignore")
        survivors = [home for home, member in self._members.items() if home in workers and member.status == "finished"]
        if survivors:
            (start,) = self._call(survivors[:1], "snapshot")
        else:
            start = _submit_large(client, first_snapshot, self._model, self._model_rounds)
        for replica, (old, home) in enumerate(zip(self._roster.homes, homes, strict=True)):
            kept = self._stretches[replica]
            if old not in survivors or any(part.status != "finished" for part in kept):
                self._stretches[replica] = self._corpus.stretches(self._roster.tokens_of(replica), self._rows, home)
            elif home != old:
                self._stretches[replica] = [submit(client, copy.copy, part, worker=home) for part in kept]
        self._corpus.release()
        roster = replace(self._roster, name=f"member-{uuid.uuid4().hex}", homes=homes)
        members = {
            home: client.submit(
                functools.partial(Member, roster, home),
                start,
                {replica: parts for replica, parts in enumerate(self._stretches) if homes[replica] == home},
                key=(roster.name, home),
                workers=[home],
                actor=True,
            )
            for home in roster.workers
        }
        while not all(member.status == "finished" for member in members.values()):
            with contextlib.suppress(TimeoutError):
                wait(list(members.values()), _SECONDS_BETWEEN_CHECKS)
            self._check([*members, *survivors[:1]], survivors[:1])
            for member in members.values():
                if member.status in ("error", "cancelled"):
                    member.result()
        self._roster, self._members, self._is_whole = roster, members, True

    def _call(self, workers: Iterable[str], method: str, *arguments: Any) -> list[Future]:
        task = functools.partial(call, self._roster.name, method, *arguments)
        return [self._client.submit(task, key=f"{method}-{uuid.uuid4().hex}", workers=[home]) for home in workers]

    def _results(self, tasks: list[Future]) -> list[Any]:
        """Gather the tasks' results, while watching for dead workers, whose tasks would never finish."""

        async def gather() -> list[Any]:
            return await self._client.gather(tasks, asynchronous=True)

        results = asyncio.run_coroutine_threadsafe(gather(), self._client.loop.asyncio_loop)
        try:
            while concurrent.futures.wait([results], _SECONDS_BETWEEN_CHECKS).not_done or results.exception():
                self._check(self._members, self._members)
                if results.done():
                    break
            return results.result()
        finally:
            results.cancel()

    def _check(self, workers: Iterable[str], members: Iterable[str]) -> None:
        """Raise an error if a worker is gone. A restarted worker may have its old address, but has lost its member."""
        gone = set(workers) - running_workers(self._client)
        if gone := gone | {home for home in members if self._members[home].status != "finished"}:
            raise ConnectionError(f"{min(gone)} is gone, or has paused")


def spread(homes: list[str], workers: Collection[str]) -> list[str]:
    """Give the replicas evenly to today's workers, moving as few as can be."""
    loads, (quota, spare) = Counter(homes), divmod(len(homes), len(workers))
    ranked = sorted(workers, key=lambda worker: (-loads[worker], worker))
    room = Counter({worker: quota + (rank < spare) for rank, worker in enumerate(ranked)})
    staying = []
    for home in homes:
        staying.append(home if room[home] > 0 else None)
        room[home] -= 1
    free = room.elements()
    return [home or next(free) for home in staying]


def _submit_large(client: Client, function: Any, *given: Any) -> Future:
    """Send data as a task's arguments. Unlike scattered data, they outlive any worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return submit(client, function, given=given)
