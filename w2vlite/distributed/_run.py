"""On the client: the engine's driver, with rounds on the cluster as its way to train an epoch."""

import logging
import math
from typing import Any

from distributed import Client

from .._training import Driver
from ..embedding import Checkpoint, ModelRun, Word2Vec, warn_of_futile_corpus
from ._corpus import RemoteCorpus, wait_for_workers
from ._member import Roster
from ._model import own_copy
from ._rounds import LATEST_PLAN, plan_rounds, share, usual_rounds
from ._team import Team

logger = logging.getLogger(__name__)


class RoundRunner:
    """The engine's `Runner` for a cluster. The client's model gets the weights only when they are needed."""

    def __init__(self, team: Team, roster: Roster) -> None:
        self._team, self._plan, self._tokens = team, roster.plan, range(roster.tokens)

    def run_epoch(self, driver: Driver) -> dict[str, Any]:
        """Train the epoch's remaining rounds."""
        position = driver.position
        plan = [step for step in self._plan if step.epoch == position.epoch]
        for step in plan[: position.unit]:  # before the checkpoint that this run resumes
            driver.count_tokens(len(share(self._tokens, step.start, step.stop)))
        for step in plan[position.unit :]:
            is_last = step is (plan if driver.saver else self._plan)[-1]
            saves = not is_last and driver.is_checkpoint_due()
            words, loss = self._team.train(looks_ahead=not (is_last or saves))
            driver.finish_step(len(share(self._tokens, step.start, step.stop)), words, loss, step.rates[1], step.stop)
            logger.info(
                "EPOCH %i - PROGRESS: round %i of %i, at %.2f%%",
                position.epoch,
                position.unit,
                len(plan),
                100 * step.stop,
            )
            if saves:
                driver.save_checkpoint()
        return {"rounds": len(plan)}

    def prepare_to_save(self, driver: Driver) -> None:
        """Fetch the weights from a worker."""
        self._team.fetch_weights()


def train_on_cluster(
    client: Client,
    corpus: RemoteCorpus,
    settings: dict[str, Any],
    replicas: int | None,
    rounds: int | None,
    checkpoint: Checkpoint | None,
) -> Word2Vec:
    """Build the model on a worker, train it to the end, and return it with its weights."""
    model = own_copy(corpus.model(settings).result())  # a worker in this process would otherwise share it
    warn_of_futile_corpus(model, model.corpus_count, corpus.words)
    run = ModelRun(model)
    request = {"kernel": "distributed", "replicas": replicas, "rounds": rounds, "total_words": corpus.words}
    resumed = checkpoint.resume(model, request | {"text": corpus.checksum()}) if checkpoint else None
    position = run.starting_position(resumed)
    version = position.carried.setdefault("plan", 1 if position.carried else LATEST_PLAN)
    replicas = position.carried.setdefault("replicas", replicas or max(corpus.workers, len(wait_for_workers(client))))
    rounds = rounds or usual_rounds(replicas, corpus.words)
    plan = plan_rounds(model.epochs, rounds, replicas, (model.alpha, model.min_alpha), version)
    logger.info("training %i words with %i replicas, in %i rounds", len(model.wv), replicas, len(plan))
    roster = Roster("", [""] * replicas, plan, corpus.words, position.seed)
    team = Team(client, corpus, model, sum(step.epoch < position.epoch for step in plan) + position.unit, roster)
    try:
        runner = RoundRunner(team, roster)
        Driver(run, runner, position, model.epochs, corpus.words, checkpoint, report_delay=math.inf).run()
        if not checkpoint:
            team.fetch_weights()
    finally:
        team.dismiss()
    return model
