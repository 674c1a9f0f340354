"""On the client: the engine's driver, with rounds on the cluster as its way to train an epoch."""

import logging
import math
import warnings
from typing import Any

import numpy as np
from distributed import Client

from .._training import Driver
from ..embedding import Checkpoint, ModelRun, Word2Vec, warn_of_futile_corpus
from ._corpus import RemoteCorpus, submit, wait_for_workers
from ._replica import first_state, own_copy
from ._rounds import Round, plan_epochs, share, usual_rounds
from ._team import Team

logger = logging.getLogger(__name__)


class RoundRunner:
    """The engine's `Runner` for a cluster. The client's model gets the weights only when they are needed."""

    def __init__(self, model: Word2Vec, team: Team, plans: list[list[Round]], tokens: int) -> None:
        self._model, self._team, self._plans, self._tokens = model, team, plans, range(tokens)

    def run_epoch(self, driver: Driver) -> dict[str, Any]:
        """Train the epoch's remaining rounds."""
        model, position = self._model, driver.position
        plan, shape = self._plans[position.epoch], (1 + len(model._output_layers.in_use(model)), len(model.wv))
        for step in plan[: position.unit]:  # before the checkpoint that this run resumes
            driver.count_tokens(len(share(self._tokens, step.start, step.stop)))
        for step in plan[position.unit :]:
            if position.unit and driver.is_checkpoint_due():
                driver.save_checkpoint()
            words, loss = self._team.train(step, position.seed, model.workers, shape)
            driver.finish_step(len(share(self._tokens, step.start, step.stop)), words, loss, step.rates[1], step.stop)
            logger.info(
                "EPOCH %i - PROGRESS: round %i of %i, at %.2f%%",
                position.epoch,
                position.unit,
                len(plan),
                100 * step.stop,
            )
        return {"rounds": len(plan)}

    def prepare_to_save(self, driver: Driver) -> None:
        """Fetch the weights from a worker."""
        weights = self._team.weights()
        owned = {name: np.require(weights[name], requirements=["WRITEABLE", "ALIGNED", "OWNDATA"]) for name in weights}
        self._model._take_matrices(owned)


def train_on_cluster(
    client: Client,
    corpus: RemoteCorpus,
    settings: dict[str, Any],
    replicas: int | None,
    rounds: int | None,
    checkpoint: Checkpoint | None,
) -> Word2Vec:
    """Build the model on a worker, train it to the end, and return it with its weights."""
    untrained = corpus.model(settings)
    model = own_copy(untrained.result())  # a worker in this process would otherwise share it
    warn_of_futile_corpus(model)
    run = ModelRun(model)
    request = {"kernel": "distributed", "replicas": replicas, "rounds": rounds, "total_words": corpus.words}
    position = run.starting_position(checkpoint, request)
    if len(model.wv.vectors):  # from the checkpoint
        with warnings.catch_warnings():  # unlike scattered data, a task's arguments outlive any worker
            warnings.filterwarnings("ignore", "Sending large graph")
            state = submit(client, None, first_state, given=(model,))
    else:
        state = submit(client, None, first_state, untrained)
    replicas = position.carried.setdefault("replicas", replicas or len(wait_for_workers(client)))
    rounds = rounds or usual_rounds(replicas, corpus.words)
    plans = plan_epochs(model.epochs, rounds, replicas > 1, model.alpha, model.min_alpha)
    logger.info("training %i words with %i replicas, in %i rounds", len(model.wv), replicas, sum(map(len, plans)))
    runner = RoundRunner(model, Team(client, corpus, state, replicas), plans, corpus.words)
    del untrained, state  # so that Dask can free them
    driver = Driver(run, runner, position, model.epochs, corpus.words, checkpoint, report_delay=math.inf)
    driver.run()
    if not checkpoint:
        runner.prepare_to_save(driver)
    return model
