"""The training routine of csrc, in slow and plain NumPy, with the same random stream."""

import itertools
from dataclasses import dataclass

import numpy as np

MAX_INPUTS, MAX_OUTPUTS, SHARED_NOISE, NOISE_GAP, NOISE_TURNS = 6, 48, 12, 48, 8


def block_loss(inputs, outputs, labels):
    signs = 2 * labels - 1
    return np.logaddexp(0, -signs * (inputs @ outputs.T)).sum()


def block_misses(inputs, outputs, labels):
    return labels - 1 / (1 + np.exp(-inputs @ outputs.T))


def block_descent(inputs, outputs, labels):
    """Minus the gradient of `block_loss`, for the inputs and for the outputs."""
    misses = block_misses(inputs, outputs, labels)
    return misses @ outputs, misses.T @ inputs


def merged(shared, own, base):
    ours, theirs = own - base, shared - base
    return shared + ours * (1 - np.clip(ours @ theirs / (ours @ ours), 0, 1))


def splitmix(state):
    while True:
        x = state = (state + 0x9E3779B97F4A7C15) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        yield x ^ x >> 31


def below(draw, bound):
    return (draw >> 32) * bound >> 32


def noise_words(table, negative, seed):
    def fresh(draw):
        bucket = below(draw, len(table))
        return bucket if draw % 2**32 < table[bucket, 0] else int(table[bucket, 1])

    draws = map(fresh, splitmix(seed))
    pool = list(itertools.islice(draws, negative * NOISE_GAP + 1))
    for use in itertools.count():
        yield pool[use % len(pool)]
        if use % NOISE_TURNS == 0:
            pool[use % len(pool)] = next(draws)


@dataclass
class Reference:
    """Takes the arguments of the native Model, and trains its arrays in place."""

    vectors: np.ndarray
    rows: np.ndarray
    keep: np.ndarray
    skip_gram: bool
    window: tuple
    locks: np.ndarray | None = None
    cbow_mean: bool = True
    divide_error: bool = False
    shrink_windows: bool = True
    negative: int = 0
    noise_weights: np.ndarray | None = None
    tree_weights: np.ndarray | None = None
    paths: tuple | None = None
    in_place: bool = True  # a tile works on the rows themselves, and BLAS on copies

    def train(self, ids, ends, rates, seed, alias_table):
        sample_seed, window_seed, noise_seed = itertools.islice(splitmix(seed), 3)
        sampling, shrinking = splitmix(sample_seed), splitmix(window_seed)
        self.noise, self.loss, trained = noise_words(alias_table, self.negative, noise_seed), 0.0, 0
        for sentence, rate in zip(np.split(ids, ends[:-1]), rates, strict=True):
            drawn = [(self.rows[k] if k >= 0 else -1, next(sampling) >> 32) for k in sentence]
            words = [row for row, draw in drawn if row >= 0 and self.keep[row] >= draw]
            trained += len(words)
            for place, target in enumerate(words):
                draw = next(shrinking) if self.shrink_windows else 0
                left, right = (side - below(draw, side) for side in self.window)
                if context := words[max(place - left, 0) : place] + words[place + 1 : place + 1 + right]:
                    (self.train_skip_gram if self.skip_gram else self.train_cbow)(context, target, rate)
        return trained, self.loss

    def outputs(self, target):
        """(row, label) pairs; the rows are views."""
        pairs = []
        if self.tree_weights is not None:
            starts, nodes, bits = self.paths
            pairs += [(self.tree_weights[nodes[k]], 1 - int(bits[k])) for k in range(*starts[target : target + 2])]
        if self.negative:
            noise = [word for word in itertools.islice(self.noise, self.negative) if word != target]
            pairs += [(self.noise_weights[target], 1), *((self.noise_weights[word], 0) for word in noise)]
        return [pairs[first : first + MAX_OUTPUTS] for first in range(0, len(pairs), MAX_OUTPUTS)]

    def step(self, inputs, pairs, rate):
        """Update the outputs, and return the change for the inputs."""
        outputs, labels = (np.array(column) for column in zip(*pairs, strict=True))
        self.loss += block_loss(inputs, outputs, labels)
        for_inputs, for_outputs = block_descent(inputs, outputs, labels)
        misses = block_misses(inputs, outputs, labels)
        for j, (row, _) in enumerate(pairs):
            if self.in_place:  # a row that occurs twice has already moved when it is met again
                for_inputs += np.outer(misses[:, j], row - outputs[j])
            row += rate * for_outputs[j]
        return rate * for_inputs

    def add(self, words, changes):
        for word, change in zip(words, changes, strict=True):
            self.vectors[word] += change * (1 if self.locks is None else self.locks[word])

    def train_skip_gram(self, context, target, rate):
        for first in range(0, len(context), MAX_INPUTS):
            if first % SHARED_NOISE == 0:
                blocks = self.outputs(target)
            words = context[first : first + MAX_INPUTS]
            for pairs in blocks:
                self.add(words, self.step(self.vectors[words], pairs, rate))

    def train_cbow(self, context, target, rate):
        hidden = self.vectors[context].sum(axis=0, keepdims=True) / (len(context) if self.cbow_mean else 1)
        error = sum(self.step(hidden, pairs, rate)[0] for pairs in self.outputs(target))
        self.add(context, [error / (len(context) if self.divide_error else 1)] * len(context))
