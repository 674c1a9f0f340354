"""Doc2Vec's training and inference, in slow and plain NumPy, with the same random streams as csrc/train."""

import itertools
from collections import Counter, deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tests.native.reference import (
    MAX_OUTPUTS,
    MAX_REPEATS,
    REPEAT_SLOTS,
    Reference,
    below,
    noise_words,
    pair_descent,
    splitmix,
)

PIECE_TOKENS, MAX_PIECES, MAX_TAG_REPEATS, SHARING = 4, 16, 2, 4


class Piece(NamedTuple):
    document: list  # the ids that survived sub-sampling
    tags: list  # of (row, factor)
    rate: np.float32
    at: int = 0


@dataclass
class DocumentReference(Reference):
    documents: str = "dbow"
    tag_vectors: np.ndarray | None = None
    tag_slots: int = 1
    null_word: tuple = (0, 1)

    is_stratified = False

    def train(self, ids, ends, rates, seed, tags):
        sentences = self.start(ids, ends, seed)
        if self.skip_gram:
            self.train_words(sentences, rates)
        entries = list(zip(*tags[1:], strict=True))
        documents = [
            Piece(sentence, own, rate)
            for sentence, rate, (first, end) in zip(sentences, rates, tags[0], strict=True)
            for own in ([[tag] for tag in entries[first:end]] if self.documents == "dbow" else [entries[first:end]])
            if sentence
        ]
        for run in self.runs_of_pieces(iter(documents)):
            self.train_pieces(run)
        return sum(map(len, sentences)), self.loss

    def places_of(self, piece):
        return range(len(piece.document))[piece.at :][: PIECE_TOKENS if self.documents == "dm" else 1]

    def runs_of_pieces(self, documents):
        """Some documents are open at a time, and take turns."""
        waiting = deque()
        while waiting := waiting + deque(itertools.islice(documents, min(MAX_PIECES, self.group_size) - len(waiting))):
            run, words, tags = [], Counter(), Counter()
            while waiting:
                words.update(self.rows[waiting[0].document[k]] % REPEAT_SLOTS for k in self.places_of(waiting[0]))
                tags.update(tag % REPEAT_SLOTS for tag, _ in waiting[0].tags)
                if run and (max(words.values()) > MAX_REPEATS or max(tags.values(), default=0) > MAX_TAG_REPEATS):
                    break
                run.append(waiting.popleft())
            yield run
            waiting += [
                each._replace(at=end) for each in run if (end := self.places_of(each).stop) < len(each.document)
            ]

    def members(self, document, place, tags, shrink):
        """Views of the rows that the input for one token is made of, each with its factor."""
        if self.documents == "dbow":
            return tags
        if self.documents == "dm":
            left, right = (side - below(shrink, side) for side in self.window)
            context = document[max(place - left, 0) : place] + document[place + 1 : place + 1 + right]
            return tags + [self.parts_of(word)[0] for word in context]
        null, turn = (self.vectors[self.null_word[0]], self.null_word[1]), place * (len(tags) > self.tag_slots)
        context = [*range(place - self.window[0], place), *range(place + 1, place + 1 + self.window[1])]
        return [tags[(slot + turn) % len(tags)] if tags else null for slot in range(self.tag_slots)] + [
            self.parts_of(document[k])[0] if 0 <= k < len(document) else null for k in context
        ]

    def input_of(self, members):
        rows = [row for row, _ in members]
        if self.documents == "concatenation":
            return np.concatenate(rows)
        return sum(rows, np.zeros_like(self.vectors[0])) / (max(len(rows), 1) if self.cbow_mean else 1)

    def pass_on(self, error, members):
        if self.documents == "concatenation":
            shares = error.reshape(len(members), -1)
        else:
            shares = [error / (len(members) if self.divide_error else 1) for _ in members]
        for (row, factor), share in zip(members, shares, strict=True):
            row += share * factor

    def train_pieces(self, run):
        members, targets, rates = [], [], []
        for piece in run:
            tags = [(self.tag_vectors[tag], factor) for tag, factor in piece.tags]
            shrink = self.next_shrink()
            for place in self.places_of(piece):
                members.append(self.members(piece.document, place, tags, shrink))
                targets.append(piece.document[place])
                rates.append(piece.rate)
        pairs = [(i, i, target) for i, target in enumerate(targets) if members[i]]
        spacing = max(len(self.places_of(piece)) for piece in run)
        self.train_outputs(np.array(list(map(self.input_of, members))), rates, pairs, None, spacing)
        for error, own in zip(self.errors, members, strict=True):
            self.pass_on(error, own)

    def infer(self, ids, seed, epochs, first_rate, last_rate):
        seeds, dims = splitmix(seed), self.vectors.shape[1]
        draws, samples = splitmix(next(seeds)), noise_words(self.noise.as_array(), next(seeds))
        tag = (np.array([next(seeds) >> 40 for _ in range(dims)]) / 2**24 - 0.5) / dims
        for rate in np.linspace(first_rate, last_rate, epochs):
            document, waiting = self.subsample(ids, draws), []
            if self.documents == "concatenation":
                for first in range(0, len(document), SHARING):
                    self.infer_joined(document, range(len(document))[first : first + SHARING], tag, samples, rate)
                continue
            for place, word in enumerate(document):
                shrink = next(draws) if self.shrink_windows and self.documents == "dm" else 0
                members = self.frozen_members(document, place, tag, shrink)
                hidden = tag if self.documents == "dbow" else self.input_of(members)
                for row, label in [*self.path_of(word), *self.target_and_samples(word, samples)]:
                    waiting.append((rate * pair_descent(row @ hidden, label, 1) * row, members))
                    if len(waiting) == MAX_OUTPUTS:
                        self.pass_on_all(waiting)
            self.pass_on_all(waiting)
        return tag

    def pass_on_all(self, waiting):
        while waiting:
            self.pass_on(*waiting.pop())

    def frozen_members(self, document, place, tag, shrink):
        members = self.members(document, place, [(tag, 1)], shrink)
        return [(row, 1) if row is tag else (row.copy(), 0) for row, _ in members]

    def infer_joined(self, document, places, tag, samples, rate):
        def step(outputs):
            self.pass_on_all(
                [(rate * pair_descent(row @ hidden, label, 1) * row, own) for row, label, hidden, own in outputs]
            )

        tokens = []
        for place in places:
            members = self.frozen_members(document, place, tag, 0)
            tokens.append((self.rows[document[place]], self.input_of(members), members))
            step([(*output, *tokens[-1][1:]) for output in self.path_of(document[place])])
        if self.negative:
            step([(self.noise_weights[target], 1, *token) for target, *token in tokens])
            for sample in itertools.islice(samples, self.negative):
                step([(self.noise_weights[sample], 0, *token) for target, *token in tokens if target != sample])

    def path_of(self, word):
        """Yield (row, label)."""
        if self.tree_weights is not None:
            starts, nodes, bits = self.paths
            yield from ((self.tree_weights[nodes[k]], 1 - int(bits[k])) for k in range(*starts[word : word + 2]))

    def target_and_samples(self, word, samples):
        if self.negative:
            yield self.noise_weights[self.rows[word]], 1
            for row in itertools.islice(samples, self.negative):
                if row != self.rows[word]:
                    yield self.noise_weights[row], 0
