"""On the client: the epochs, their history, and the checkpoint."""

import logging
import time
import warnings
from typing import Any

import numpy as np
from distributed import Client

from ..embedding import Word2Vec
from ..embedding._binding import weights_in_use
from ..embedding._checkpoint import Checkpoint, Position
from ..utils._progress import Advance, meter
from ._corpus import RemoteCorpus, submit, wait_for_workers
from ._replica import State, take_frame
from ._rounds import Round, plan_epochs, share, usual_rounds
from ._team import Team

logger = logging.getLogger(__name__)


class Run:
    """The client's `model` holds the history, and gets the weights when they are saved or done."""

    def __init__(
        self,
        client: Client,
        corpus: RemoteCorpus,
        settings: dict[str, Any],
        replicas: int | None,
        rounds: int | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        state = corpus.first_state(settings)
        self.model = model = submit(client, None, take_frame, state).result()
        request = {"kernel": "distributed", "replicas": replicas, "rounds": rounds, "total_words": corpus.words}
        if position := checkpoint.resume(model, request) if checkpoint else None:
            with warnings.catch_warnings():  # unlike scattered data, a task's arguments outlive any worker
                warnings.filterwarnings("ignore", "Sending large graph")
                state = submit(client, None, State.of, given=(model,))
        self._at = position or Position(seed=int(model.random.randint(2**63, dtype=np.int64)))
        replicas = self._at.carried.setdefault("replicas", replicas or len(wait_for_workers(client)))
        rounds = rounds or usual_rounds(replicas, corpus.words)
        self._plans = plan_epochs(model.epochs, rounds, replicas > 1, model.alpha, model.min_alpha)
        self._team, self._words, self._checkpoint = Team(client, corpus, state, replicas), corpus.words, checkpoint
        logger.info(
            "training %i words with %i replicas, in %i rounds", len(model.wv), replicas, sum(map(len, self._plans))
        )

    def finish(self) -> Word2Vec:
        """Train to the end."""
        model, at = self.model, self._at
        done = self._words * (at.epoch + sum(step.stop - step.start for step in self._plans[at.epoch][: at.unit]))
        with meter("Training", self._words * model.epochs, " tokens", round(done)) as advance:
            while at.epoch < model.epochs:
                self._run_epoch(advance)
        model.train_count += 1
        model.add_lifecycle_event("train", msg=f"trained with {at.carried['replicas']} replicas on Dask")
        self._save(None)
        return model

    def _run_epoch(self, advance: Advance) -> None:
        model, at = self.model, self._at
        plan, started = self._plans[at.epoch], time.perf_counter()
        for step in plan[at.unit :]:
            if self._checkpoint and (self._checkpoint.is_due() or not at.unit):
                self._save(at)
            self._train(step)
            advance(len(share(range(self._words), step.start, step.stop)))
            logger.info("EPOCH %i - PROGRESS: round %i of %i, at %.2f%%", at.epoch, at.unit, len(plan), 100 * step.stop)
        seconds, loss = time.perf_counter() - started, at.epoch_loss if model.compute_loss else None
        model.history.append({"loss": loss, "words": at.epoch_words, "seconds": seconds, "rounds": len(plan)})
        logger.info("EPOCH %i: training on %i effective words took %.1fs", at.epoch, at.epoch_words, seconds)
        at.epoch, at.unit, at.epoch_words, at.epoch_loss = at.epoch + 1, 0, 0, 0.0

    def _train(self, step: Round) -> None:
        model, at, started = self.model, self._at, time.perf_counter()
        words, loss = self._team.train(step, at.seed, model.workers, (len(weights_in_use(model)), len(model.wv)))
        at.unit, at.epoch_words, at.epoch_loss = at.unit + 1, at.epoch_words + words, at.epoch_loss + loss
        model.running_training_loss += loss
        model.min_alpha_yet_reached = step.rates[1]
        model.total_train_time += time.perf_counter() - started

    def _save(self, position: Position | None) -> None:
        """Fetch the weights, and write any checkpoint."""
        weights = self._team.weights()
        for owner, name in weights_in_use(self.model):
            setattr(owner, name, np.require(weights[name], requirements=["WRITEABLE", "ALIGNED", "OWNDATA"]))
        if self._checkpoint:
            self._checkpoint.save(self.model, position)
