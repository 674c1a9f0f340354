"""Our networks as a careful PyTorch user writes them, with sparse updates of the embeddings and a fused optimiser.

Batches are padded, because PyTorch trains its packed sequences more slowly on a CPU, with every cell.
"""

import collections
import itertools
import math
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout
from torch.nn.utils.rnn import pad_sequence

from benchmarks.networks import BATCH, CLIP, DIMENSIONS, HIDDEN, LANGUAGE, RATE, TAGGING, THREADS

torch.set_num_threads(THREADS)
torch.set_flush_denormal(True)


class Network(nn.Module):
    """A table, a recurrent layer and an output layer."""

    def __init__(self, words: int, recurrent: nn.RNNBase, classes: int, padding: int | None = 0) -> None:
        super().__init__()
        self.table = nn.Embedding(words, DIMENSIONS, padding_idx=padding, sparse=True)
        nn.init.normal_(self.table.weight[padding is not None :], std=0.1)
        self.recurrent = recurrent
        self.output = nn.Linear(recurrent.hidden_size * (1 + recurrent.bidirectional), classes)
        self._dense = [*recurrent.parameters(), *self.output.parameters()]
        self._optimizers = [
            torch.optim.Adam(self._dense, RATE, fused=True),
            torch.optim.SparseAdam([self.table.weight], RATE),
        ]

    def learn(self, loss: torch.Tensor) -> None:
        """One step."""
        loss.backward()
        nn.utils.clip_grad_norm_(self._dense, CLIP)
        for optimizer in self._optimizers:
            optimizer.step()
            optimizer.zero_grad()


class Reader:
    """What the classifier and the tagger share. Id 0 is padding, and the unknown word."""

    def __init__(self, cell: str, epochs: int) -> None:
        self.cell, self.epochs = getattr(nn, cell.upper()), epochs

    def _start(self, texts: list[list[str]], labels: list[str], bidirectional: bool) -> tuple[list[Any], Any]:
        torch.manual_seed(0)
        self.ids = {word: at for at, word in enumerate(dict.fromkeys(itertools.chain.from_iterable(texts)), 1)}
        self.classes, targets = np.unique(labels, return_inverse=True)
        recurrent = self.cell(DIMENSIONS, HIDDEN, bidirectional=bidirectional)
        self.network = Network(len(self.ids) + 1, recurrent, len(self.classes))
        return list(map(self._encode, texts)), torch.tensor(targets)

    def _encode(self, text: list[str]) -> Any:
        return torch.tensor([self.ids.get(word, 0) for word in text])

    def _batches(self, count: int) -> list[list[int]]:
        return [batch.tolist() for _ in range(self.epochs) for batch in torch.randperm(count).split(BATCH)]

    def _states(self, text: list[str]) -> Any:
        """One text needs neither packing nor padding."""
        return self.network.recurrent(self.network.table(self._encode(text)))[0]


class Classifier(Reader):
    """One direction, with max pooling."""

    def fit(self, texts: list[list[str]], labels: list[str]) -> None:
        """Train afresh."""
        sequences, targets = self._start(texts, labels, bidirectional=False)
        for batch in self._batches(len(texts)):
            self.network.learn(cross_entropy(self._scores([sequences[at] for at in batch]), targets[batch]))

    def predict(self, texts: list[list[str]]) -> Any:
        """The label of one text."""
        (text,) = texts
        with torch.inference_mode():
            return [self.classes[self.network.output(self._states(text).amax(0)).argmax().item()]]

    def _scores(self, sequences: list[Any]) -> Any:
        network, ids = self.network, pad_sequence(sequences)
        states = network.recurrent(network.table(ids))[0].masked_fill((ids == 0)[..., None], -1)
        return network.output(states.max(0).values)


class Tagger(Reader):
    """Both directions. The backward one reads the padding first, which ours never does."""

    def fit(self, texts: list[list[str]], labels: list[list[str]]) -> None:
        """Train afresh."""
        sequences, targets = self._start(texts, list(itertools.chain.from_iterable(labels)), bidirectional=True)
        pairs = [torch.stack(pair, 1) for pair in zip(sequences, targets.split(list(map(len, texts))), strict=True)]
        for batch in self._batches(len(texts)):
            ids, targets = pad_sequence([pairs[at] for at in batch]).unbind(-1)
            states, targets = self.network.recurrent(self._vectors(ids))[0][ids > 0], targets[ids > 0]
            self.network.learn(cross_entropy(self.network.output(dropout(states, TAGGING["dropout"])), targets))

    def _vectors(self, ids: Any) -> Any:
        return dropout(self.network.table(ids * (torch.rand(ids.shape) >= TAGGING["word_dropout"])), TAGGING["dropout"])

    def predict(self, texts: list[list[str]]) -> list[list[str]]:
        """The labels of each text."""
        with torch.inference_mode():
            return [self.classes[self.network.output(self._states(text)).argmax(1).numpy()].tolist() for text in texts]


class LanguageModel:
    """An LSTM. It starts its output bias as ours does."""

    def __init__(self, epochs: int) -> None:
        self.epochs = epochs

    def fit(self, lines: list[list[str]]) -> None:
        """Train afresh."""
        torch.manual_seed(0)
        counts = collections.Counter(itertools.chain.from_iterable(lines)).most_common(LANGUAGE["max_vocab_size"] - 2)
        self.ids = {word: at for at, (word, _) in enumerate(counts, 2)} | {"\n": 0}
        ids, size, rate = self._encode(lines), len(counts) + 2, LANGUAGE["dropout"]
        network = self.network = Network(size, nn.LSTM(DIMENSIONS, LANGUAGE["hidden_size"]), size, padding=None)
        network.output.bias.data = ((ids.bincount(minlength=size) + 1) / len(ids)).log()
        count = (len(ids) - 1) // BATCH * BATCH
        lanes = (ids[at : at + count].view(BATCH, -1).T.contiguous().split(LANGUAGE["bptt_window"]) for at in (0, 1))
        windows = list(zip(*lanes, strict=True))
        for _ in range(self.epochs):
            state = None
            for inputs, targets in windows:
                states, state = network.recurrent(dropout(network.table(inputs), rate), state)
                network.learn(cross_entropy(network.output(dropout(states, rate)).view(-1, size), targets.view(-1)))
                state = tuple(part.detach() for part in state)

    def perplexity(self, lines: list[list[str]]) -> float:
        """Of the lines as one stream."""
        network, ids, state, loss = self.network, self._encode(lines), None, 0.0
        with torch.inference_mode():
            for inputs, targets in zip(ids[:-1].split(1024), ids[1:].split(1024), strict=True):
                states, state = network.recurrent(network.table(inputs), state)
                loss += cross_entropy(network.output(states), targets, reduction="sum").item()
        return math.exp(loss / (len(ids) - 1))

    def _encode(self, lines: list[list[str]]) -> Any:
        return torch.tensor([0, *(self.ids.get(word, 1) for line in lines for word in (*line, "\n"))])
