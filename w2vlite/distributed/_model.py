"""On the workers: building the model."""

import copy
from typing import Any

from ..embedding import FastText, Word2Vec, check_can_train
from ._shards import Encoded


def new_model(subwords: bool, **settings: Any) -> Word2Vec:
    """Return a model that has no words yet."""
    return (FastText if subwords else Word2Vec)(**settings)


def build_vocabulary(settings: dict[str, Any], words: int, total: Encoded) -> Word2Vec:
    """Return the model of a corpus of so many words.

    It has no weights yet, so it is light enough to send to the client.
    """
    model = new_model(**settings)
    model.raw_vocab = dict(zip(total.words, total.counts.tolist(), strict=True))
    model.corpus_count, model.corpus_total_words = total.sentences, words
    model.prepare_vocab()
    if not len(model.wv):
        check_can_train(model)  # which says why there are no words
    return model


def own_copy(model: Word2Vec) -> Word2Vec:
    """Return a model that can be given weights while the original stays as it is."""
    twin = copy.copy(model)
    twin.wv = copy.copy(model.wv)
    twin.history = list(model.history)
    twin.random, twin.lifecycle_events = copy.deepcopy(model.random), list(model.lifecycle_events)
    return twin
