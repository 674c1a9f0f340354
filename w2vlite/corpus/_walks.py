"""Random walks over a graph, as a corpus that stores none of them."""

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from .._native import text as native
from .._support import map_in_order, real_number, whole_number
from ._graphs import read_graph
from ._ids import Block
from ._readers import MAX_SENTENCE_LENGTH
from ._sources import Numbered

_STEPS_PER_BLOCK = 1 << 17
_MOST_BIAS = 1e100  # More would change no step, and its products could overflow.


class RandomWalks(Numbered):
    """A corpus of random walks over a graph, as in DeepWalk and node2vec. Every pass gives the same walks.

    Args:
        graph: Rows of (source, target) or (source, target, weight) in a list, an array, a DataFrame or a file. It may
            also be a SciPy sparse matrix or a NetworkX graph.
        walks_per_node: The number of walks that start at each node.
        walk_length: The number of nodes in a walk, unless a dead end cuts it short.
        p: The weight of the step back to the previous node is divided by this.
        q: The weight of a step to a node that is not a neighbour of the previous one is divided by this.
        seed: The random seed, or None to draw a new one.
        directed: Whether edges lead only from source to target. By default, only a NetworkX `DiGraph` is directed.
        weighted: Whether to use the weights, if the edges have any.
        header: Whether a file's first row has the columns' titles. By default, the file's content decides.
        encoding: The encoding of a file.

    Attributes:
        nodes: The ids of all nodes.
    """

    _is_text = False

    def __init__(
        self,
        graph: Any,
        walks_per_node: int = 10,
        walk_length: int = 80,
        p: float = 1,
        q: float = 1,
        seed: int | None = 1,
        *,
        directed: bool | None = None,
        weighted: bool = True,
        header: bool | None = None,
        encoding: str = "utf-8",
    ) -> None:
        self.walks_per_node = whole_number("walks_per_node", walks_per_node, 1, 2**31)
        self.walk_length = whole_number("walk_length", walk_length, 1, MAX_SENTENCE_LENGTH)
        self.p, self.q = real_number("p", p), real_number("q", q)
        if min(self.p, self.q) <= 0:
            raise ValueError(f"p and q must be above 0, not p={p} and q={q}")
        self.seed = np.random.SeedSequence(None if seed is None else whole_number("seed", seed, 0)).entropy
        self.nodes, self._links, self._is_directed = read_graph(graph, directed, bool(weighted), header, encoding)

    def __len__(self) -> int:
        return len(self.nodes) * self.walks_per_node

    def __iter__(self) -> Iterator[list[Any]]:
        nodes = np.fromiter(self.nodes, object, len(self.nodes))
        for ids, ends in self._walks(threads=0):
            steps, bounds = nodes[ids].tolist(), [0, *ends.tolist()]
            yield from map(steps.__getitem__, map(slice, bounds, bounds[1:]))

    def _is_same_each_pass(self, user_code_runs: bool) -> bool:
        return True

    def _blocks(self, numbers: dict[Any, int], threads: int, grow: bool) -> Iterator[Block] | None:
        return self._numbered_walks(numbers, threads, grow) if type(self).__iter__ is RandomWalks.__iter__ else None

    def _numbered_walks(self, numbers: dict[Any, int], threads: int, grow: bool) -> Iterator[Block]:
        rows = native.number_words(self.nodes, numbers, False)
        unmet = np.count_nonzero(rows < 0) * grow
        with contextlib.closing(self._walks(threads)) as blocks:
            for ids, ends in blocks:
                if unmet:  # Nodes are numbered as they first appear, as a list of the same walks would number them.
                    new = list(dict.fromkeys(ids[rows[ids] < 0].tolist()))
                    rows[new] = native.number_words([self.nodes[node] for node in new], numbers, True)
                    unmet -= len(new)
                native.translate(ids, rows)
                yield Block(ids, ends)

    def _walks(self, threads: int) -> Generator[tuple[np.ndarray, np.ndarray], None, None]:
        links, (back, far) = self._links, 1 / np.clip([self.p, self.q], 1 / _MOST_BIAS, _MOST_BIAS)
        weights = links.data if links.nnz and np.ptp(links.data) else None
        starts, targets = links.indptr.astype(np.int64), links.indices.astype(np.int32, copy=False)
        walker = native.Walker(starts, targets, weights, self._is_directed, back, 1, far)
        return map_in_order(lambda task: walker.walk(*task), self._tasks(), threads, abort=walker.stop)

    def _tasks(self) -> Iterator[tuple[np.ndarray, int, int]]:
        """Yield the arguments for each block of walks. In each round, a walk starts at every node, in a new order."""
        rng, nodes = np.random.default_rng(self.seed), np.arange(len(self.nodes), dtype=np.int32)
        rounds_at_once = max((size := _STEPS_PER_BLOCK // self.walk_length) // len(nodes), 1)
        for done in range(0, self.walks_per_node, rounds_at_once):
            rounds = np.tile(nodes, (min(rounds_at_once, self.walks_per_node - done), 1))
            origins = rng.permuted(rounds, axis=1).ravel()
            for first in range(0, len(origins), size):
                yield origins[first : first + size], self.walk_length, int(rng.integers(2**63))
