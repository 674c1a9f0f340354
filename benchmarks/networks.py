"""One classifier in w2vlite and in PyTorch. Each runs in a fresh process, so that its peak memory is its own."""

import csv
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.jobs import peak_megabytes

DIMENSIONS, HIDDEN, BATCH, THREADS, RATE, CLIP = 100, 128, 32, 2, 0.002, 5.0

_state: dict[str, Any] = {}


def read_labelled(path: Path) -> tuple[list[str], list[str]]:
    """The texts and labels of a TSV file that has those two columns, a header and no quoting."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [row["text"] for row in rows], [row["label"] for row in rows]


class TorchClassifier:
    """Ours as a careful PyTorch user writes it, with sparse updates of the embeddings and a fused optimiser."""

    def __init__(self, cell: str, is_packed: bool, epochs: int) -> None:
        import torch

        torch.set_num_threads(THREADS)
        torch.set_flush_denormal(True)
        self.torch, self.cell, self.is_packed, self.epochs = torch, cell, is_packed, epochs

    def fit(self, texts: list[list[str]], labels: list[str]) -> None:
        """Train afresh."""
        torch, nn = self.torch, self.torch.nn
        torch.manual_seed(0)
        self.ids = {word: at for at, word in enumerate(dict.fromkeys(itertools.chain.from_iterable(texts)), 1)}
        self.classes, targets = np.unique(labels, return_inverse=True)
        self.table = nn.Embedding(len(self.ids) + 1, DIMENSIONS, padding_idx=0, sparse=True)
        nn.init.normal_(self.table.weight[1:], std=0.1)
        self.recurrent = getattr(nn, self.cell.upper())(DIMENSIONS, HIDDEN)
        self.output = nn.Linear(HIDDEN, len(self.classes))
        dense = [*self.recurrent.parameters(), *self.output.parameters()]
        optimizers = torch.optim.Adam(dense, RATE, fused=True), torch.optim.SparseAdam([self.table.weight], RATE)
        sequences, targets = list(map(self._encode, texts)), torch.tensor(targets)
        for _ in range(self.epochs):
            for batch in torch.randperm(len(texts)).split(BATCH):
                scores = self._scores([sequences[at] for at in batch.tolist()])
                nn.functional.cross_entropy(scores, targets[batch]).backward()
                nn.utils.clip_grad_norm_(dense, CLIP)
                for optimizer in optimizers:
                    optimizer.step()
                    optimizer.zero_grad()

    def predict(self, texts: list[list[str]]) -> Any:
        """The label of one text, which needs neither packing nor padding."""
        (text,) = texts
        with self.torch.inference_mode():
            states, _ = self.recurrent(self.table(self._encode(text)))
            return [self.classes[self.output(states.amax(0)).argmax().item()]]

    def _encode(self, text: list[str]) -> Any:
        return self.torch.tensor([self.ids.get(word, 0) for word in text])

    def _scores(self, sequences: list[Any]) -> Any:
        utils = self.torch.nn.utils.rnn
        if self.is_packed:
            ids = utils.pack_sequence(sequences, enforce_sorted=False)
            packed, _ = self.recurrent(ids._replace(data=self.table(ids.data)))
            states, _ = utils.pad_packed_sequence(packed, padding_value=-1)
        else:
            ids = utils.pad_sequence(sequences)
            states = self.recurrent(self.table(ids))[0].masked_fill((ids == 0)[..., None], -1)
        return self.output(states.max(0).values)


def prepare(contender: str, cell: str, folder: Path, name: str, epochs: int) -> None:
    """Do what is not timed: imports, reading, splitting, and a first small fit."""
    if contender == "w2vlite":
        from w2vlite.rnn import TextClassifier

        sizes = {"embedding_size": DIMENSIONS, "hidden_size": HIDDEN, "batch_size": BATCH, "bidirectional": False}
        plain = {"dropout": 0, "word_dropout": 0, "validation_fraction": 0, "pooling": "max", "pretrain_epochs": 0}
        rest = {"learning_rate": RATE, "clip_norm": CLIP, "workers": THREADS, "epochs": epochs, "seed": 0}
        _state["model"] = TextClassifier(cell=cell, **sizes, **plain, **rest)
    else:
        _state["model"] = TorchClassifier(cell, contender.endswith("packed"), epochs)
    for part in ("train", "test"):
        texts, labels = read_labelled(folder / f"{name}.{part}.tsv")
        _state[part] = [text.lower().split() for text in texts], labels
    _state["model"].fit(*(column[:100] for column in _state["train"]))


def train() -> None:
    """The vocabulary and all epochs."""
    _state["model"].fit(*_state["train"])


def predict() -> None:
    """Each test sentence on its own, from tokens to label."""
    _state["predicted"] = [_state["model"].predict([text])[0] for text in _state["test"][0]]


def report() -> dict[str, Any]:
    """The peak memory and the test accuracy."""
    predict()
    accuracy = np.mean(np.array(_state["predicted"]) == _state["test"][1])
    return {"peak_mb": peak_megabytes(), "quality": f"accuracy {accuracy:.3f}"}
