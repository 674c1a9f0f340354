"""The training routine of csrc, in slow and plain NumPy, with the same random stream."""

import itertools
from dataclasses import dataclass

import numpy as np

MAX_INPUTS, MAX_OUTPUTS, STREAMS, SHARED_NOISE, NOISE_SETS, NOISE_TURNS = 6, 48, 4, 12, 49, 8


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
    if ours @ theirs <= np.cos(np.pi / 4) * np.linalg.norm(ours) * np.linalg.norm(theirs):
        return shared + ours
    return shared + ours * max(1 - ours @ theirs / (ours @ ours), 0)


def splitmix(state):
    while True:
        x = state = (state + 0x9E3779B97F4A7C15) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        yield x ^ x >> 31


def below(draw, bound):
    return (draw >> 32) * bound >> 32


def noise_sets(table, negative, seed):
    def fresh(draw):
        bucket = below(draw, len(table))
        return bucket if draw % 2**32 < table[bucket, 0] else int(table[bucket, 1])

    draws = map(fresh, splitmix(seed))
    pool = [list(itertools.islice(draws, negative)) for _ in range(NOISE_SETS)]
    for use in itertools.count():
        yield pool[use % NOISE_SETS]
        if use % NOISE_TURNS == 0:
            pool[use % NOISE_SETS] = list(itertools.islice(draws, negative))


@dataclass
class Block:
    """Its rows are views of the weights."""

    inputs: list
    words: list  # who gets the inputs' errors
    share: float
    outputs: tuple
    labels: tuple
    rate: float

    def arrays(self):
        return np.array(self.inputs), np.array(self.outputs), np.array(self.labels)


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
    noise: object = None
    tree_weights: np.ndarray | None = None
    paths: tuple | None = None
    in_place: bool = True  # a tile works on the rows themselves; BLAS on copies, a block at a time

    def train(self, ids, ends, rates, seed):
        sample_seed, window_seed, noise_seed = itertools.islice(splitmix(seed), 3)
        sampling, shrinking = splitmix(sample_seed), splitmix(window_seed)
        self.sets, self.loss, centres = noise_sets(self.noise.alias_table(), self.negative, noise_seed), 0.0, []
        for sentence, rate in zip(np.split(ids, ends[:-1]), rates, strict=True):
            drawn = [(k, next(sampling) >> 32) for k in sentence]
            words = [k for k, draw in drawn if k >= 0 and self.rows[k] >= 0 and self.keep[k] >= draw]
            centres += [(words, place, rate) for place in range(len(words))]

        stretch = -(-len(centres) // (STREAMS if self.tree_weights is None else 1))
        for first in range(stretch):
            draw = next(shrinking) if self.shrink_windows else 0
            window = [side - below(draw, side) for side in self.window]
            for blocks in itertools.zip_longest(*(self.blocks(*centre, *window) for centre in centres[first::stretch])):
                (self.step_in_place if self.in_place else self.step_on_copies)(list(filter(None, blocks)))
        return len(centres), self.loss

    def blocks(self, words, place, rate, left, right):
        after = words[place + 1 : place + 1 + right]
        context = words[max(place - left, 0) : place] + after[-1:] + after[:-1]
        if self.skip_gram:
            for first in range(0, len(context), MAX_INPUTS):
                if first % SHARED_NOISE == 0:
                    parts = self.outputs(words[place])
                some = context[first : first + MAX_INPUTS]
                for outputs, labels in parts:
                    yield Block([self.vectors[self.rows[word]] for word in some], some, 1, outputs, labels, rate)
        elif context:
            hidden = self.vectors[self.rows[context]].sum(axis=0) / (len(context) if self.cbow_mean else 1)
            for outputs, labels in self.outputs(words[place]):
                yield Block([hidden], context, 1 / len(context) if self.divide_error else 1, outputs, labels, rate)

    def outputs(self, target):
        """(rows, labels) of each block."""
        pairs = []
        if self.tree_weights is not None:
            starts, nodes, bits = self.paths
            pairs += [(self.tree_weights[nodes[k]], 1 - int(bits[k])) for k in range(*starts[target : target + 2])]
        if self.negative:
            target = self.rows[target]
            noise = [word for word in next(self.sets) if word != target]
            pairs += [(self.noise_weights[target], 1), *((self.noise_weights[word], 0) for word in noise)]
        return [tuple(zip(*pairs[k : k + MAX_OUTPUTS], strict=True)) for k in range(0, len(pairs), MAX_OUTPUTS)]

    def step_on_copies(self, blocks):
        for block in blocks:
            self.loss += block_loss(*block.arrays())
            errors, changes = block_descent(*block.arrays())
            for row, change in zip(block.outputs, changes, strict=True):
                row += block.rate * change
            self.add_errors(block, errors)

    def step_in_place(self, blocks):
        """The same descent, but a row that occurs twice has already moved when it is met again."""
        self.loss += sum(block_loss(*block.arrays()) for block in blocks)
        for block, misses in [(block, block_misses(*block.arrays())) for block in blocks]:
            inputs, errors = np.array(block.inputs), 0
            for row, column in zip(block.outputs, misses.T, strict=True):
                errors += np.outer(column, row)
                row += block.rate * column @ inputs
            self.add_errors(block, errors)

    def add_errors(self, block, errors):
        for word, error in zip(block.words, itertools.cycle(errors)):
            self.vectors[self.rows[word]] += (
                block.rate * block.share * error * (1 if self.locks is None else self.locks[word])
            )
