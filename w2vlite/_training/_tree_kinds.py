"""The trees that the hierarchical softmax can be given."""

import heapq
import itertools
import operator
from typing import Any

import numpy as np

from ..classic import WordNet
from ._tree import Tree
from ._vocabulary import Vocabulary

TREES = ("huffman", "random", "wordnet")
MAX_DEPTH = 32  # which has room for any vocabulary


def build_tree(vocabulary: Vocabulary, kind: str, seed: int | None) -> Tree:
    """Return a tree over the words.

    The random one is balanced; WordNet's is balanced by counts, as far as kinship allows.
    """
    counts = vocabulary.counts
    if kind == "huffman" or len(counts) < 2:
        return Tree.huffman(counts)
    if kind == "random":
        return bisect(
            np.random.default_rng(seed).permutation(len(counts)), np.zeros(len(counts) - 1), np.ones(len(counts))
        )
    lineages: list[Any] = WordNet()._lineages(vocabulary.keys)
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
