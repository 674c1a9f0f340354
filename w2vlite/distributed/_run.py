"""On the client: the loop over epochs, with rounds on the cluster as its way to train one."""

import functools
import logging
from typing import Any

from distributed import Client

from .._training import Run
from ..embedding import Word2Vec
from ..formats import CheckpointFile
from ._corpus import RemoteCorpus, wait_for_workers
from ._member import own_copy
from ._rounds import Roster, plan_rounds, schedule_for, share, usual_rounds
from ._team import Team

logger = logging.getLogger(__name__)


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
    model._warn_of_futile_corpus(model.corpus_count, corpus.words)
    request = {"kernel": "distributed", "replicas": replicas, "rounds": rounds, "total_words": corpus.words}
    run = Run(model, corpus.words, checkpoint, request | {"text": checkpoint and corpus.checksum()})
    position = run.position
    replicas = position.carried.setdefault("replicas", replicas or max(corpus.workers, len(wait_for_workers(client))))
    rounds = rounds or usual_rounds(replicas, corpus.words)
    plan = plan_rounds(model.epochs, rounds, replicas)
    logger.info("training %i words with %i replicas, in %i rounds", len(model.wv), replicas, len(plan))
    rate = functools.partial(
        schedule_for(model.epochs, corpus.words, replicas).rate, first=model.alpha, last=model.min_alpha
    )
    roster = Roster("", [""] * replicas, plan, corpus.words, position.seed, rate)
    team = Team(client, corpus, model, sum(step.epoch < position.epoch for step in plan) + position.steps, roster)
    try:
        run.train(lambda: _train_epoch(run, team, roster), team.fetch_weights)
        if not checkpoint:
            team.fetch_weights()
    finally:
        team.dismiss()
    return model


def _train_epoch(run: Run, team: Team, roster: Roster) -> dict[str, Any]:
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
