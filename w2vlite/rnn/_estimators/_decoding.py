"""Building the decoder of a `Captioner` or a `Seq2Seq`, and searching it for the likeliest sequences."""

import collections
import functools
import itertools
from typing import Any

import numpy as np

from ..._support import whole_number
from ...corpus import by_count
from ...vectors import KeyedVectors
from .._inputs import new_table
from .._layers import Decoder
from .._training import TrainingSettings, map_in_parts

# Attention keeps a weight for each pair of a source's and a target's tokens.
MAX_SEQUENCE_TOKENS = 5000
MAX_BEAM_WIDTH = 1000


def new_decoder(
    estimator: Any,
    targets: list[list[Any]],
    vectors: tuple[KeyedVectors | None, int],
    width: int,
    attends: bool,
    settings: TrainingSettings,
) -> Decoder:
    """Return an untrained decoder for summaries of this width. One that attends is as wide as they are."""
    whole_number("beam_width", estimator.beam_width, 1, MAX_BEAM_WIDTH)
    if not (counts := collections.Counter(itertools.chain.from_iterable(targets))):
        raise ValueError("every target is empty")
    tokens, rng = by_count(counts) if settings.sorts_words else list(counts), settings.rng
    table, hidden_size = new_table([None, *tokens], *vectors, rng), width if attends else estimator.hidden_size
    recurrent = estimator._new_recurrent(table.embedding_dim, rng, hidden_size=hidden_size)
    return Decoder.new(tokens, max(map(len, targets)), table, recurrent, width, attends, rng)


def decode(estimator: Any, encoded: Any, beam_width: int | None, max_length: int | None) -> list[list[Any]]:
    """Return the tokens that a beam search finds for each encoded input."""
    width = whole_number("beam_width", estimator.beam_width if beam_width is None else beam_width, 1, MAX_BEAM_WIDTH)
    network = estimator._network
    length = 2 * network.decoder.longest + 10 if max_length is None else whole_number("max_length", max_length, 1)
    # Each hypothesis has a score for every token, so a large vocabulary needs smaller parts.
    per_beam = width * (1 + len(network.decoder.tokens) // 1000)
    search = functools.partial(network.search, width=width, max_length=length)
    return map_in_parts(search, encoded, estimator._threads(), [len(source) + per_beam for source in encoded])


def share_exactly_right(predicted: list[list[Any]], targets: list[list[Any]]) -> float:
    """Return the share of the predicted sequences that equal their targets."""
    return float(np.mean([ours == theirs for ours, theirs in zip(predicted, targets, strict=True)]))
