"""What `Captioner` and `Seq2Seq` share: their decoder, its search, and how they are scored."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support import whole_number
from ..corpus import read_token_lists
from ..vectors import KeyedVectors
from ._decoder import Decoder
from ._estimator import Estimator
from ._sharing import map_in_parts
from ._words import new_table

# Attention keeps a weight for each pair of a source's and a target's tokens.
MAX_SEQUENCE_TOKENS = 5000
MAX_BEAM_WIDTH = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class WritingEstimator(Estimator):
    """Has a network with a `decoder`, and `search(encoded, width, max_length)`."""

    beam_width: int = 4

    def _read_targets(self, noun: str, column: list[Any]) -> list[list[Any]]:
        return read_token_lists(noun, column, MAX_SEQUENCE_TOKENS)

    def _new_decoder(
        self,
        targets: list[list[Any]],
        vectors: tuple[KeyedVectors | None, int],
        width: int,
        attends: bool,
        rng: np.random.Generator,
    ) -> Decoder:
        """For summaries of this width. One that attends is as wide as they are."""
        self._beam_width(None)
        if not (tokens := list(dict.fromkeys(itertools.chain.from_iterable(targets)))):
            raise ValueError("every target is empty")
        table = new_table([None, *tokens], *vectors, rng)
        recurrent = self._new_recurrent(table.embedding_dim, rng, hidden_size=width if attends else self.hidden_size)
        return Decoder.new(tokens, max(map(len, targets)), table, recurrent, width, attends, rng)

    def _beam_width(self, given: int | None) -> int:
        return whole_number("beam_width", self.beam_width if given is None else given, 1, MAX_BEAM_WIDTH)

    def _write(self, network: Any, encoded: Any, beam_width: int | None, max_length: int | None) -> list[list[Any]]:
        width, longest = self._beam_width(beam_width), network.decoder.longest
        length = 2 * longest + 10 if max_length is None else whole_number("max_length", max_length, 1)
        # Each hypothesis has a score for every token, so a large vocabulary needs smaller parts.
        per_beam = width * (1 + len(network.decoder.tokens) // 1000)
        search = functools.partial(network.search, width=width, max_length=length)
        return map_in_parts(search, encoded, self._threads(), [len(source) + per_beam for source in encoded])


def share_exactly_right(predicted: list[list[Any]], targets: list[list[Any]]) -> float:
    """Of whole sequences."""
    return float(np.mean([ours == theirs for ours, theirs in zip(predicted, targets, strict=True)]))
