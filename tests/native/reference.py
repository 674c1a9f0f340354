"""The training routine of csrc/train, in slow and plain NumPy, with the same random stream."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_RUN, MAX_REPEATS, REPEAT_SLOTS, WIDEST_BAND = 64, 8, 1024, 15
MAX_INPUTS, MAX_OUTPUTS, TOP_LEVELS, SPARE_TARGETS = 6, 24, 3, 2
MAX_STEP, RATE_OF_ONE_TARGET = np.float32(0.3), np.float32(0.1)


def pair_loss(scores, positives, totals):
    """Minus the log-likelihood of pairs that occur `totals` times, `positives` of them with the label 1."""
    return positives * np.logaddexp(0, -scores) + (totals - positives) * np.logaddexp(0, scores)


def pair_descent(scores, positives, totals):
    """Minus the derivative of `pair_loss`."""
    return positives - totals / (1 + np.exp(-scores))


def merged(shared, own, base):
    ours, theirs = own - base, shared - base
    widest_angle = np.pi / 4 if np.linalg.norm(theirs) < 1 else np.pi / 2
    if ours @ theirs <= np.cos(widest_angle) * np.linalg.norm(ours) * np.linalg.norm(theirs):
        return shared + ours
    return shared + ours * max(1 - ours @ theirs / (ours @ ours), 0)


def merged_replicas(changes, boldness, safe_norm):
    """`changes` has the shape (replicas, rows, dims)."""
    total, allowed = changes.sum(axis=0), np.maximum(boldness * (changes**2).sum(axis=(0, 2)), safe_norm**2)
    return total * np.minimum(1, allowed / np.maximum((total**2).sum(axis=1), 1e-99))[:, None]


def splitmix(state):
    while True:
        x = state = (state + 0x9E3779B97F4A7C15) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        yield x ^ x >> 31


def below(draw, bound):
    return (draw >> 32) * bound >> 32


def stratified_points(seed):
    odd = seed >> 32 | 1
    for number in itertools.count():
        x = number * odd + seed
        x = (x ^ x * 0x9E3779BA) + (odd >> 16)
        for even in (0xBF58476E, 0x94D049BC):
            x ^= x * even
        yield int(f"{x % 2**32:032b}"[::-1], 2) >> 1


def noise_words(table, seed, is_stratified=True):
    points = stratified_points(seed) if is_stratified else (draw >> 33 for draw in splitmix(seed))
    return (int(table[0].searchsorted(point, "right")) for point in points)


def even_parts(items, most):
    """The fewest parts of at most `most`, the longer ones first."""
    return [part.tolist() for part in np.array_split(items, math.ceil(len(items) / most))] if len(items) else []


class Token(NamedTuple):
    sentence: list  # the ids that survived sub-sampling
    place: int
    number: int  # among all tokens
    rate: np.float32

    def window(self, left, right):
        """The numbers of the tokens that the window covers, with this one."""
        return range(self.number - min(left, self.place), self.number + min(right + 1, len(self.sentence) - self.place))


@dataclass
class Reference:
    """Takes the arguments of the native Model, and trains its arrays in place."""

    vectors: np.ndarray
    rows: np.ndarray
    keep: np.ndarray
    skip_gram: bool
    window: tuple
    factors: np.ndarray | None = None
    cbow_mean: bool = True
    divide_error: bool = False
    shrink_windows: bool = True
    negative: int = 0
    noise_weights: np.ndarray | None = None
    noise: object = None
    tree_weights: np.ndarray | None = None
    paths: tuple | None = None
    noise_factors: np.ndarray | None = None
    tree_factors: np.ndarray | None = None
    ngram_vectors: np.ndarray | None = None
    ngrams: tuple | None = None
    ngram_factors: np.ndarray | None = None
    hot_ngrams: tuple = ()
    group_size: int = 22
    sample_weight: float = 1
    cached_words: int = 0
    merge_after: int = 1

    is_stratified = True

    def train(self, ids, ends, rates, seed):
        sentences = self.start(ids, ends, seed)
        self.train_words(sentences, rates)
        return sum(map(len, sentences)), self.loss

    def start(self, ids, ends, seed):
        """Open the random streams, and return the sentences after sub-sampling."""
        sample_seed, window_seed, noise_seed = itertools.islice(splitmix(seed), 3)
        sampling, self.shrinking = splitmix(sample_seed), splitmix(window_seed)
        self.samples, self.loss = noise_words(self.noise.as_array(), noise_seed, self.is_stratified), 0.0
        return [self.subsample(sentence, sampling) for sentence in np.split(ids, ends[:-1])]

    def subsample(self, ids, draws):
        drawn = [(k, next(draws) >> 32) for k in ids]
        return [k for k, draw in drawn if k >= 0 and self.rows[k] >= 0 and self.keep[k] >= draw]

    def train_words(self, sentences, rates):
        tokens = []
        for kept, rate in zip(sentences, rates, strict=True):
            tokens += [Token(kept, place, len(tokens) + place, rate) for place in range(len(kept))]
        self.ids, self.cache = [token.sentence[token.place] for token in tokens], {}
        for number, run in enumerate(self.runs(tokens), 1):
            self.is_merging = number % self.merge_after == 0
            (self.train_skip_gram if self.skip_gram else self.train_cbow)(run)
        for word in sorted(self.cache, key=self.rows.__getitem__):
            self.write_through(word)

    def runs(self, tokens):
        run, seen = [], Counter()
        for token in tokens:
            slot = self.rows[token.sentence[token.place]] % REPEAT_SLOTS
            if len(run) == MAX_RUN or seen[slot] == MAX_REPEATS:
                yield run
                run, seen = [], Counter()
            run.append(token)
            seen[slot] += 1
        yield run

    def next_shrink(self):
        return next(self.shrinking) if self.shrink_windows else 0

    def train_skip_gram(self, run):
        draw, sides = self.next_shrink(), [self.window[::-1]] * len(run)  # The words in a window predict its centre.
        if self.shrink_windows:
            cuts = [[side and (below(draw, side) + i) % side for side in sides[0]] for i in range(len(run))]
            sides = [(min(grown + 1, sides[0][0]), sides[0][1] - cut) for grown, cut in cuts]
        windows = [token.window(*own) for token, own in zip(run, sides, strict=True)]
        size = max(map(len, windows))
        for band in even_parts(range(size), self.widest_band(max(token.rate for token in run))) if size > 1 else ():
            self.train_band(run, [[token.number] for token in run], [each[band[0] : band[-1] + 1] for each in windows])

    def train_cbow(self, run):
        contexts = []
        for _, tokens in itertools.groupby(run, lambda token: token.number - token.place):
            draw = self.next_shrink()
            sides = [side - below(draw, side) for side in self.window]
            contexts += [[k for k in token.window(*sides) if k != token.number] for token in tokens]
        self.train_band(run, contexts, None)

    def widest_band(self, rate):
        if self.tree_weights is not None or self.ngrams or not rate:
            return WIDEST_BAND
        return int(np.clip((RATE_OF_ONE_TARGET / rate) ** 2, 1, WIDEST_BAND))

    def train_band(self, run, sources, ranges):
        """Input i is made of the tokens `sources[i]`. It predicts the others in its range, or else its own token."""
        reached = sorted({token.number for token in run}.union(*sources))
        sums = {k: self.sum_of(self.ids[k]) for k in reached}
        sizes = np.maximum([[sum(len(self.parts_of(self.ids[k])) for k in each)] for each in sources], 1)
        inputs = np.array([sum((sums[k] for k in each), np.zeros_like(self.vectors[0])) for each in sources])
        inputs /= sizes if self.cbow_mean or self.skip_gram else 1
        # (the target's number, the input's place in the run, the target's id)
        if ranges:
            pairs = [(k, i, self.ids[k]) for i, token in enumerate(run) for k in ranges[i] if k != token.number]
        else:
            pairs = [(token.number, i, self.ids[token.number]) for i, token in enumerate(run) if sources[i]]
        self.train_outputs(inputs, [token.rate for token in run], pairs, ranges, math.ceil(len(run) / self.group_size))
        errors = self.errors / (sizes if self.divide_error and not self.skip_gram else 1)
        for k in sums:
            self.add_to(self.ids[k], errors[[k in each for each in sources]].sum(axis=0))

    def train_outputs(self, inputs, rates, pairs, ranges, spacing):
        self.inputs, self.errors, self.rates = inputs, np.zeros_like(inputs), np.array(rates)
        if self.tree_weights is not None:
            self.train_tree(pairs)
        elif ranges:
            self.train_positives(pairs, ranges)
        if self.negative:
            self.train_negatives(pairs, spacing, is_centred=not ranges)

    def parts_of(self, word):
        """Views of the word's own row and of its n-grams' rows, each with its factor."""
        own = self.vectors[self.rows[word]], 1 if self.factors is None else self.factors[word]
        return [own] + [
            (self.ngram_vectors[self.ngrams[1][k]], 1 if self.ngram_factors is None else self.ngram_factors[k])
            for k in (range(*self.ngrams[0][word : word + 2]) if self.ngrams else ())
        ]

    def sum_of(self, word):
        rows = np.array([row for row, _ in self.parts_of(word)])
        if self.rows[word] >= self.cached_words:
            return rows.sum(axis=0)
        own, _ = self.cache.setdefault(word, (rows.mean(axis=0), rows.mean(axis=0)))
        return own * len(rows)

    def add_to(self, word, error):
        for row, factor in [(self.cache[word][0], 1)] if word in self.cache else self.parts_of(word):
            row += error * factor
        if word in self.cache and self.is_merging:
            self.write_through(word)

    def write_through(self, word):
        now = np.mean([row for row, _ in self.parts_of(word)], axis=0)
        own = merged(now, *self.cache[word])
        self.cache[word] = own, own.copy()
        for row, factor in self.parts_of(word):
            row += (own - now) * factor

    def noise_output(self, row):
        """A view of an output row, and its factor."""
        return self.noise_weights[row], 1 if self.noise_factors is None else self.noise_factors[row]

    def tree_output(self, node):
        return self.tree_weights[node], 1 if self.tree_factors is None else self.tree_factors[node]

    def steps(self, scores, positives, totals, inputs):
        self.loss += pair_loss(scores, positives, totals).sum()
        return self.rates[inputs] * pair_descent(scores, positives, totals)

    def positive_tiles(self, pairs, ranges):
        tile = []
        for i, own in enumerate(ranges):
            is_like = tile and own.stop <= ranges[tile[0]].stop + SPARE_TARGETS and self.rates[i] == self.rates[tile[0]]
            if is_like and len(tile) < MAX_INPUTS:
                tile.append(i)
            else:
                yield tile
                tile = [i] * any(pair[1] == i for pair in pairs)
        yield tile

    def train_positives(self, pairs, ranges):
        for inputs in self.positive_tiles(pairs, ranges):
            targets = {}
            for place, i, target in sorted(pair for pair in pairs if pair[1] in inputs):
                targets.setdefault((place, self.rows[target]), np.zeros(len(self.inputs)))[i] = 1
            counts = np.array(list(targets.values())).reshape(len(targets), len(self.inputs))
            self.train_tiles(inputs, [self.noise_output(row) for _, row in targets], counts, counts)

    def train_tiles(self, inputs, outputs, positives, totals, most_inputs=MAX_INPUTS, centres=()):
        """The counts have a row for each of the `outputs`, and a column for each input of the run.

        `centres` has (input, output) for the inputs that also meet an output of their own.
        """
        positives, totals = (
            np.broadcast_to(counts, (len(outputs), len(self.inputs))) for counts in (positives, totals)
        )
        for part in even_parts(inputs, most_inputs) if outputs else ():
            # (the inputs that an output meets, the output, their steps), all scored before any is taken
            meetings = [([i], output, 1, 1) for i, output in centres if i in part]
            meetings += [(part, *each) for each in zip(outputs, positives[:, part], totals[:, part], strict=True)]
            stepped = [
                (own, out, self.steps(self.inputs[own] @ out[0], *counts, own)) for own, out, *counts in meetings
            ]
            for own, (output, factor), step in stepped:
                self.errors[own] += np.outer(step, output)
                output += factor * step @ self.inputs[own]

    def train_negatives(self, pairs, spacing, is_centred):
        def pairs_of_each_input(sample):
            """A word is no noise for a pair whose target it is."""
            return np.bincount([i for _, i, target in pairs if self.rows[target] != sample], minlength=length)

        length = len(self.inputs)
        weight = 1 if is_centred else self.sample_weight
        pair_counts = pairs_of_each_input(None)
        for first in range(spacing):
            group = list(range(first, length, spacing))
            if self.tree_weights is None and is_centred:
                centres = [(i, self.noise_output(self.rows[target])) for _, i, target in pairs]
            else:
                centres, group = [], [i for i in group if pair_counts[i]]
            usual_pairs = np.float32((pair_counts[group] ** 2).sum() / max(pair_counts[group].sum(), 1))
            count = math.ceil(usual_pairs * np.float32(self.negative) / np.float32(weight))
            for samples in even_parts(list(itertools.islice(self.samples, count)), MAX_OUTPUTS):
                totals = np.array([pairs_of_each_input(sample) for sample in samples]) * self.negative / count
                self.train_tiles(group, list(map(self.noise_output, samples)), 0, totals, centres=centres)
                centres = []

    def train_tree(self, pairs):
        most_pairs = max(Counter(i for _, i, _ in pairs).values(), default=0)
        excess = max(np.float32(most_pairs) * self.rates.max() / MAX_STEP, 1)
        shares_top = most_pairs > 2 and excess <= MAX_INPUTS
        starts, nodes, bits = self.paths
        top = {}  # by the branches that lead to it, a node and how often each input leaves it by either branch
        for (_, target), group in itertools.groupby(sorted(pairs), lambda pair: pair[::2]):
            inputs, path = [i for _, i, _ in group], range(*starts[target : target + 2])
            levels = TOP_LEVELS if shares_top else 0
            for k in path[:levels]:
                _, counts = top.setdefault(tuple(bits[path.start : k]), (nodes[k], np.zeros((2, len(self.inputs)))))
                counts[bits[k], inputs] += 1
            labelled = [(self.tree_output(nodes[k]), [int(not bits[k])], [1]) for k in path[levels:]]
            parts = [labelled[k : k + MAX_OUTPUTS - 1] for k in range(0, len(labelled), MAX_OUTPUTS - 1)] or [[]]
            if self.negative:
                parts[-1].append((self.noise_output(self.rows[target]), [1], [1]))
            for part in filter(None, parts):
                self.train_tiles(inputs, *zip(*part, strict=True))
        if shared := [top[branches] for branches in sorted(top, key=lambda branches: (len(branches), branches))]:
            counts = np.array([counts for _, counts in shared])
            outputs = [self.tree_output(node) for node, _ in shared]
            inputs = np.flatnonzero(counts.any(axis=(0, 1)))
            self.train_tiles(inputs, outputs, counts[:, 0], counts.sum(axis=1), int(MAX_INPUTS / excess))
