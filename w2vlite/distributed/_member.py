"""On a worker: its replicas, which train, and the exchange of their changes with the other workers.

The weights stay in an actor from round to round. So no task depends on an earlier round, and the scheduler forgets
each round as it ends. Changes go straight from worker to worker, on their event loops. A worker does not wait for a
round's merge. It trains on with its own last changes, and later puts the merged ones in their place.
"""

import asyncio
import contextlib
import copy
import functools
import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field, replace
from types import MethodType
from typing import Any

import numpy as np
from distributed import Status, Worker, get_worker
from distributed.protocol import to_serialize

from .._native import vectors as native
from .._support import map_in_order
from .._training import ModelState, Workload, fast_kernel, merge_rule, threads_for, train_spans, word_factors
from ..corpus import Block
from ..embedding import Word2Vec
from ._rounds import Roster, Round, share
from ._shards import Stretch

_SECONDS_BETWEEN_CHECKS = 0.2
_ENDING = Status.closing, Status.closed
_ROUNDS_REMEMBERED = 3  # the client may be so far behind
# Of a slice. A longer head would hide a slower network, but an eighth costs skip-gram 0.015 on analogies.
_HEAD_SHARE = 1 / 16
_MOST_SPARE_BUFFERS = 32  # of one size

Changes = tuple[np.ndarray, np.ndarray]  # the rows of a stripe, and their changes as 8-bit numbers
Stripes = list[list[Changes]]  # for each worker, its stripe of each matrix
Totals = dict[int, tuple[int, float]]  # each replica's (words, loss) in a round


class Buffers:
    """Hands out matrices, and takes each back once nothing refers to it.

    Allocating them afresh in every round can take longer than the merge itself.
    """

    def __init__(self) -> None:
        self._spare: dict[int, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=_MOST_SPARE_BUFFERS))

    def __reduce__(self) -> Any:
        return Buffers, ()

    def take(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Return a matrix. It is not cleared, and holds whatever was last written to it."""
        spare = self._spare[size := shape[0] * shape[1] * np.dtype(dtype).itemsize]
        try:
            memory = spare.pop()
        except IndexError:
            memory = np.empty(size, np.uint8)
        # Every view keeps this array alive, as its own base is no array.
        loan = np.frombuffer(memory.data, dtype)
        weakref.finalize(loan, spare.append, memory)
        return loan.reshape(shape)


class Replicas:
    """A worker's replicas, which take turns on one copy of the weights. Each of `workers` merges a stripe of rows."""

    def __init__(self, state: ModelState, seed: int, workers: int, threads: int) -> None:
        self.agreed, trained = state.copy(), state.copy()
        settings = state.settings
        if not settings.deterministic:
            settings = replace(settings, workers=threads if settings.workers == -1 else min(settings.workers, threads))
        self._training_threads, self._tokens_done = threads_for(settings), 0
        tokens = int(state.vocabulary.counts.sum())
        load = Workload(tokens, self._training_threads, seed, lambda: self._tokens_done, marks_rows=True)
        rows = np.arange(len(state.vocabulary))
        self._kernel = fast_kernel(replace(trained, settings=settings), rows, load)
        self.stop = self._kernel.stop
        self._threads, self._buffers = threads if threads > 1 else 0, Buffers()
        self._stripes: list[list[native.Stripe]] = [[] for _ in range(workers)]
        for name, agreed in self.agreed.matrices().items():
            arrays = agreed, trained.matrices()[name], self._kernel.trainer.touched[name]
            for stripes, *parts in zip(self._stripes, *(np.array_split(each, workers) for each in arrays), strict=True):
                stripes.append(native.Stripe(*parts))

    def train(self, blocks: list[Block], rate: Callable[[Any], Any], number: int, done: int) -> tuple[int, float]:
        """Train on a slice of text, and return (words, loss). `rate` gives the learning rate at any share of it.

        `number` gives the call randomness of its own, and the model has been trained on `done` tokens before.
        """
        self._tokens_done, tokens = done, sum(len(block.ids) for block in blocks)
        spans = self._kernel.cutter(tokens, self._training_threads).spans(block for block in blocks if len(block.ids))
        work = (
            (span, span.for_each_sentence(rate(span.batch_progress(None, tokens)).astype(np.float32))) for span in spans
        )
        totals = [(step.words, step.loss) for step in train_spans(self._kernel, work, number, self._training_threads)]
        return sum(words for words, _ in totals), sum(loss for _, loss in totals)

    def take_changes(self, keeps: bool) -> Stripes:
        """End a replica's slice, and return its changes. With `keeps`, they stay in the weights until `apply`."""

        def take(worker: int) -> list[Changes]:
            return [each.take_changes(self._room(each), keeps) for each in self._stripes[worker]]

        self._last = list(map_in_order(take, range(len(self._stripes)), self._threads))
        return self._last

    def apply(self, merged: Stripes) -> None:
        """Apply the last round's merged changes. This must happen before any slice of the current round ends."""

        def apply(worker: int) -> None:
            for stripe, common, kept in zip(self._stripes[worker], merged[worker], self._last[worker], strict=True):
                stripe.apply(common, kept)

        list(map_in_order(apply, range(len(self._stripes)), self._threads))
        self._last = []

    def merge(self, worker: int, parts: list[list[Changes]], rate: float) -> list[Changes]:
        """Merge all replicas' changes to one worker's stripes."""
        by_matrix = zip(self._stripes[worker], *parts, strict=True)
        merged = [native.merge(self._room(stripe), each, *merge_rule(rate)) for stripe, *each in by_matrix]
        if None in merged:
            raise FloatingPointError(f"training diverged; start again with an alpha below {rate}")
        return [changes for changes in merged if changes]

    def _room(self, stripe: native.Stripe) -> np.ndarray:
        return self._buffers.take(stripe.room_shape, np.int8)


@dataclass(frozen=True)
class Snapshot:
    """The model after so many rounds."""

    state: ModelState
    rounds: int
    totals: dict[int, Totals] = field(default_factory=dict)  # of the last ones, which the client may not have heard

    def __sizeof__(self) -> int:
        return sum(matrix.nbytes for matrix in self.state.matrices().values())


@dataclass(frozen=True)
class _Letter:
    topic: tuple[str, int]
    sender: str
    stripes: dict[int, list[Changes]]  # by replica, or once merged by stripe
    totals: Totals


class Member:
    """One worker's part in a run. Its tasks run one at a time, and its coroutines on the worker's event loop."""

    def __init__(self, roster: Roster, home: str, start: Snapshot, texts: dict[int, list[Stretch]]) -> None:
        self._home = home  # the scheduler's name for this worker, which may not be the worker's own
        self._worker, self._roster, self._texts = get_worker(), roster, texts
        self._replicas = Replicas(start.state, roster.seed, len(roster.workers), self._worker.state.nthreads)
        self._trained = self._merged = start.rounds
        self._waits = start.state.settings.deterministic or len(roster.workers) == 1
        self._totals = dict(start.totals)
        self._exchange: Future[Stripes] | None = None
        self._inbox: dict[Any, asyncio.Future[_Letter]] = defaultdict(asyncio.Future)
        self._lock, self._is_halted = threading.Lock(), False
        self._worker.handlers["w2vlite_letter"] = MethodType(_deliver, self._worker)
        self._watcher = self._start(self._watch())

    def train_through(self, number: int, catches_up: bool = False) -> Totals:
        """Train all rounds up to this one, and return this worker's totals for it. Tasks may arrive in any order."""
        with self._lock:
            for step in self._roster.plan[self._trained : number + 1]:
                self._train_round(step)
            if catches_up:
                self._catch_up()
            return dict(self._totals.get(number, {}))

    def snapshot(self) -> Snapshot:
        """Return a copy of the weights that all workers agree on."""
        with self._lock:
            totals = {number: each for number, each in self._totals.items() if number < self._merged}
            return Snapshot(self._replicas.agreed.copy(), self._merged, totals)

    def halt(self) -> None:
        """Stop this worker's training at once and permanently."""
        self._is_halted = True
        self._replicas.stop()
        if exchange := self._exchange:
            exchange.cancel()

    def receive(self, letter: _Letter) -> None:
        """Take a message from another worker. This is called on the event loop."""
        if not (awaited := self._inbox[letter.topic, letter.sender]).done():
            awaited.set_result(letter)

    def _start(self, coroutine: Any) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._worker.loop.asyncio_loop)

    async def _watch(self) -> None:
        """Dask drops the actor when the client lets go of it or dies, but leaves its tasks running."""
        worker = self._worker
        while (self._roster.name, self._home) in worker.state.actors and worker.status not in _ENDING:
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
        self.halt()

    def _check_halt(self) -> None:
        if self._is_halted:
            raise CancelledError

    def _train_round(self, step: Round) -> None:
        """Train one round. The first replica starts on its slice while the last round's changes are still exchanged."""
        changes, totals = {}, {}
        for replica in self._texts:
            head = _HEAD_SHARE if self._exchange else 0
            words, loss = self._train_part(step, replica, 0, head) if head else (0, 0.0)
            self._catch_up()
            more_words, more_loss = self._train_part(step, replica, head, 1)
            totals[replica] = words + more_words, loss + more_loss
            changes[replica] = self._replicas.take_changes(keeps=len(totals) == len(self._texts))
        self._trained += 1
        self._totals[step.number] = totals
        self._totals.pop(step.number - _ROUNDS_REMEMBERED, None)
        self._exchange = self._start(self._merge(step, changes))
        if self._waits:
            self._catch_up()

    def _train_part(self, step: Round, replica: int, start: float, stop: float) -> tuple[int, float]:
        roster = self._roster
        tokens = share(share(roster.tokens_of(replica), step.start, step.stop), start, stop)
        blocks = [stretch.within(tokens).text for stretch in self._texts[replica]]
        epochs = step.epoch + np.interp([start, stop], [0, 1], [step.start, step.stop])
        number = 2 * (step.number * len(roster.homes) + replica) + (stop < 1)
        done = round((step.epoch + step.start) * roster.tokens)
        totals = self._replicas.train(blocks, lambda part: roster.rate(np.interp(part, [0, 1], epochs)), number, done)
        self._check_halt()  # which may have cut it short
        return totals

    def _catch_up(self) -> None:
        self._check_halt()
        if self._exchange:
            self._replicas.apply(self._exchange.result())
            self._exchange, self._merged = None, self._trained

    async def _merge(self, step: Round, changes: dict[int, Stripes]) -> Stripes:
        """Each worker merges one stripe for all. So none sends more than twice its changes, however many there are."""
        workers = self._roster.workers
        own = workers.index(self._home)
        stripes = [{replica: each[k] for replica, each in changes.items()} for k in range(len(workers))]
        parts = await self._swap(("changes", step.number), stripes)
        merged = await asyncio.to_thread(self._replicas.merge, own, parts, self._roster.rate_after(step))
        return await self._swap(("merged", step.number), [{own: merged}] * len(workers))

    async def _swap(self, topic: tuple[str, int], stripes: list[dict[int, list[Changes]]]) -> Stripes:
        """Send each worker its stripes, and return those that all have sent here, in order."""

        async def swap(peer: str, letter: _Letter) -> _Letter:
            if peer == letter.sender:
                return letter
            try:
                await self._worker.rpc(peer).w2vlite_letter(team=self._roster.name, letter=to_serialize(letter))
            except OSError as error:
                raise ConnectionError(f"{letter.sender} cannot reach {peer}: {error}") from error
            answer = await self._inbox[topic, peer]
            del self._inbox[topic, peer]
            return answer

        totals = self._totals[topic[1]]
        own_totals = {replica: totals[replica] for replica in self._texts}
        letters = (_Letter(topic, self._home, each, own_totals) for each in stripes)
        answers = await asyncio.gather(*map(swap, self._roster.workers, letters))
        totals.update({replica: each for answer in answers for replica, each in answer.totals.items()})
        received = {number: stripe for answer in answers for number, stripe in answer.stripes.items()}
        aligned = functools.partial(np.require, requirements=["ALIGNED"])
        return [[(aligned(rows), aligned(values)) for rows, values in received[at]] for at in sorted(received)]


def _member_of(worker: Worker, team: str) -> Any:
    actors = list(worker.state.actors.items())
    return next((actor for key, actor in actors if isinstance(key, tuple) and key[0] == team), None)


def _deliver(worker: Worker, team: str, letter: _Letter) -> None:
    if member := _member_of(worker, team):
        member.receive(letter)


async def call(team: str, method: str, *arguments: Any) -> Any:
    """Call a method of this worker's member. As a coroutine it escapes Dask's profiler, which takes 2% of a core."""
    worker = get_worker()

    def run() -> Any:
        if member := _member_of(worker, team):
            with contextlib.suppress(CancelledError):
                return getattr(member, method)(*arguments)
        raise ConnectionError(f"{worker.address} has left the team")

    return await asyncio.get_running_loop().run_in_executor(worker.executor, run)


def halt(team: str, dask_worker: Worker) -> None:
    """Stop a worker's member. This does not run as a task, which would wait behind the tasks that it has to end."""
    if member := _member_of(dask_worker, team):
        member.halt()


def own_copy(model: Word2Vec) -> Word2Vec:
    """Return a model that can be given weights while the original stays as it is."""
    twin = copy.copy(model)
    twin.wv = copy.copy(model.wv)
    twin.history = list(model.history)
    twin.random, twin.lifecycle_events = copy.deepcopy(model.random), list(model.lifecycle_events)
    return twin


def first_snapshot(model: Word2Vec, rounds: int) -> Snapshot:
    """Return the weights of a resumed model, or new initial weights if the model has none."""
    if not model.wv._key_table.has_vectors:
        model = own_copy(model)
        model.prepare_weights()
    state = model._trainable_state()
    # Every row was new when the run began.
    factors = word_factors(state, model.epochs, model.alpha, are_new=True) if state.settings.adaptive else {}
    return Snapshot(replace(state, factors=factors, highest_rate=model.alpha), rounds)
