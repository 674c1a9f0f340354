"""The binary tree of the hierarchical softmax: how it is built, and how it follows a changing vocabulary."""

import heapq
import itertools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._native.vectors import huffman_paths
from ..formats import ragged

TREES = ("huffman", "random", "wordnet")
MAX_DEPTH = 32  # which has room for any vocabulary


class Tree(NamedTuple):
    """Each word's path from the root: the inner nodes (rows of `syn1`), and the branch taken at each."""

    starts: np.ndarray  # word i's path lies at starts[i]:starts[i + 1]
    nodes: np.ndarray
    bits: np.ndarray

    @classmethod
    def huffman(cls, counts: Any, as_facebook: bool = False) -> "Tree":
        """Return the tree with the shortest paths for these counts: gensim's, or that of Facebook's fastText."""
        return cls(*huffman_paths(np.array(counts, np.float64), as_facebook))

    @classmethod
    def from_paths(cls, points: Sequence[Any], codes: Sequence[Any]) -> "Tree":
        """Flatten the per-word attributes "point" and "code"."""
        starts = np.cumsum([0, *map(len, points)], dtype=np.int64)
        nodes = np.concatenate([np.empty(0, np.uint32), *points], dtype=np.uint32, casting="unsafe")
        return cls(starts, nodes, np.concatenate([np.empty(0, np.uint8), *codes], dtype=np.uint8, casting="unsafe"))

    @classmethod
    def of_words(cls, columns: dict[str, np.ndarray], rows: np.ndarray) -> "Tree":
        """Return the paths of these rows. The row -1 stands for an unknown word, which gets an empty path."""
        is_known = rows >= 0
        known = cls.from_paths(*(columns[attr][rows[is_known]].tolist() for attr in ("point", "code")))
        return known if is_known.all() else known._replace(starts=known.starts[np.append(0, np.cumsum(is_known))])

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return each path's log-probability. The sigmoid of a node's score is the probability of branch 0."""
        steps = -np.logaddexp(0, np.where(self.bits, scores, -scores), dtype=np.float64)
        return np.diff(np.concatenate([[0], np.cumsum(steps)])[self.starts])

    def as_attributes(self) -> dict[str, np.ndarray]:
        """Return the inverse of `from_paths`."""
        return {"code": ragged(self.bits, self.starts), "point": ragged(self.nodes, self.starts)}

    def pruned(self) -> tuple["Tree", np.ndarray]:
        """Return the tree without the nodes that have lost a branch, and the old numbers of the other nodes."""
        taken = np.zeros((int(self.nodes.max(initial=0)) + 1, 2), bool)
        taken[self.nodes, self.bits] = True
        is_fork = taken[:, 0] & taken[:, 1]
        stays = is_fork[self.nodes]
        starts = np.concatenate([[0], np.cumsum(stays)])[self.starts]
        nodes = (np.cumsum(is_fork) - 1)[self.nodes[stays]].astype(np.uint32)
        return Tree(starts, nodes, self.bits[stays]), np.flatnonzero(is_fork)


def graft(old: Tree, has_path: np.ndarray, counts: np.ndarray) -> Tree:
    """Extend a tree over the words where `has_path` to all words, so that every old node keeps its meaning.

    Each new word shares the leaf of a rare old word, which then splits. Hosts whose leaves are shallow for
    their counts go first, so that repeated updates do not pile up in one place.
    """
    old_rows, new_rows = np.flatnonzero(has_path), np.flatnonzero(~has_path)
    points, codes = np.empty(len(counts), object), np.empty(len(counts), object)
    points[old_rows], codes[old_rows] = ragged(old.nodes, old.starts), ragged(old.bits, old.starts)

    rare = np.argsort(counts[old_rows], kind="stable")[: (len(old_rows) + 1) // 2]
    crowding = np.diff(old.starts)[rare] + np.log2(np.maximum(counts[old_rows[rare]], 1))
    hosts = old_rows[rare[np.argsort(crowding, kind="stable")][: len(new_rows)]]
    next_node = len(old_rows) - 1
    for number, host in enumerate(hosts):
        members = [host, *new_rows[number :: len(hosts)]]
        branch, stem_nodes, stem_bits = Tree.huffman(counts[members]), points[host], codes[host]
        for member, start, end in zip(members, branch.starts, branch.starts[1:], strict=False):
            points[member] = np.concatenate([stem_nodes, branch.nodes[start:end] + next_node])
            codes[member] = np.concatenate([stem_bits, branch.bits[start:end]])
        next_node += len(members) - 1
    return Tree.from_paths(points.tolist(), codes.tolist())


def build_tree(keys: list[Any], counts: np.ndarray, kind: str, seed: int | None) -> Tree:
    """Return a tree over the words.

    The random one is balanced; WordNet's is balanced by counts, as far as kinship allows.
    """
    if kind == "huffman" or len(counts) < 2:
        return Tree.huffman(counts)
    if kind == "random":
        shuffled = np.random.default_rng(seed).permutation(len(counts))
        return bisect(shuffled, kinship=np.zeros(len(counts) - 1), weights=np.ones(len(counts)))
    from ..classic import WordNet  # only here, as that package is slow to import

    lineages: list[Any] = WordNet()._lineages(keys)
    order = sorted(range(len(counts)), key=lambda row: (lineages[row], -counts[row]))
    kinship = [
        sum(itertools.takewhile(bool, map(operator.eq, lineages[a], lineages[b]))) for a, b in itertools.pairwise(order)
    ]
    return bisect(np.array(order), np.array(kinship), np.maximum(counts, 1))


def bisect(order: np.ndarray, kinship: np.ndarray, weights: np.ndarray, max_depth: int = MAX_DEPTH) -> Tree:
    """Turn a hierarchy into a binary tree. Its leaves are in `order`, and neighbours share `kinship` ancestors.

    Each run of leaves is cut between the most distant relatives, at the place that best halves its weight. That rule is
    broken only if a side would not fit into `max_depth`. Heavier nodes get higher numbers, which the kernels cache.
    """
    before = np.concatenate([[0], np.cumsum(weights[order], dtype=np.float64)])
    points: list[Any] = [None] * len(order)
    codes, numbers = points.copy(), itertools.count(len(order) - 2, -1)
    runs: list[tuple[float, int, int, list[int], list[int]]] = [(0, 0, len(order), [], [])]
    while runs:
        _, start, stop, nodes, bits = heapq.heappop(runs)
        if stop - start == 1:
            points[order[start]], codes[order[start]] = np.array(nodes, np.uint32), np.array(bits, np.uint8)
            continue
        room = 1 << (max_depth - len(nodes) - 1)
        first, last = max(start + 1, stop - room), min(stop - 1, start + room)
        shared = kinship[first - 1 : last]
        cuts = first + np.flatnonzero(shared == shared.min())
        cut = int(cuts[np.abs(2 * before[cuts] - before[start] - before[stop]).argmin()])
        nodes = [*nodes, next(numbers)]
        for bit, (low, high) in enumerate([(start, cut), (cut, stop)]):
            heapq.heappush(runs, (before[low] - before[high], low, high, nodes, [*bits, bit]))
    return Tree.from_paths(points, codes)
