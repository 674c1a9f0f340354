"""Jobs for networks in w2vlite and in PyTorch. Each runs in a fresh process, so that its peak memory is its own.

A `prepare_` function does what is not timed: imports, reading, splitting, and a first small fit.
"""

import csv
import importlib
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.jobs import peak_megabytes
from w2vlite import rnn
from w2vlite.rnn._tagger import span_f1

DIMENSIONS, HIDDEN, BATCH, THREADS, RATE, CLIP = 100, 128, 32, 2, 0.002, 5.0
TAGGING: dict[str, Any] = {"dropout": 0.3, "word_dropout": 0.15}
LANGUAGE: dict[str, Any] = {"hidden_size": 256, "dropout": 0.2, "bptt_window": 32, "max_vocab_size": 10_000}
_COMMON: dict[str, Any] = {
    **{"embedding_size": DIMENSIONS, "batch_size": BATCH, "learning_rate": RATE, "clip_norm": CLIP},
    **{"validation_fraction": 0, "workers": THREADS, "seed": 0},
}

_state: dict[str, Any] = {}


def read_columns(path: Path, *names: str) -> list[list[str]]:
    """Of a TSV file that has a header and no quoting."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [[row[name] for row in rows] for name in names]


def read_set(folder: Path, name: str) -> list[list[list[str]]]:
    """The texts and labels of a labelled set's training and test parts."""
    return [read_columns(folder / f"{name}.{part}.tsv", "text", "label") for part in ("train", "test")]


def read_conll(path: Path) -> list[list[list[str]]]:
    """The words and the chunk labels of each sentence."""
    rows = map(str.split, path.read_text("utf-8-sig").splitlines())
    sentences = [list(sentence) for is_filled, sentence in itertools.groupby(rows, bool) if is_filled]
    return [[[row[column] for row in sentence] for sentence in sentences] for column in (0, -1)]


def prepare_classifier(contender: str, cell: str, folder: Path) -> None:
    """For two epochs on the polarity sentences."""
    if contender == "w2vlite":
        plain = {"dropout": 0, "word_dropout": 0, "pooling": "max", "pretrain_epochs": 0, "bidirectional": False}
        model = rnn.TextClassifier(cell=cell, hidden_size=HIDDEN, epochs=2, **plain, **_COMMON)
    else:
        model = _peers().Classifier(cell, epochs=2)
    parts = (read_columns(folder / f"polarity.{part}.tsv", "text", "label") for part in ("train", "test"))
    _start(model, _accuracy, *(([text.lower().split() for text in texts], labels) for texts, labels in parts))


def prepare_tagger(contender: str, folder: Path) -> None:
    """For two epochs on CoNLL-2000, in lower case."""
    if contender == "w2vlite":
        model = rnn.SequenceTagger(
            hidden_size=HIDDEN, epochs=2, spelling=False, pretrain_epochs=0, **TAGGING, **_COMMON
        )
        model._new_transitions = lambda *_: None  # the peer has no CRF
    else:
        model = _peers().Tagger("lstm", epochs=2)
    parts = (read_conll(folder / f"conll2000.{part}.txt") for part in ("train", "test"))
    _start(model, _f1, *(([list(map(str.lower, words)) for words in texts], labels) for texts, labels in parts))


def prepare_language_model(contender: str, corpus: Path, tokens: int) -> None:
    """For one epoch on the corpus's first tokens. A twentieth as many more are held out."""
    model = rnn.LanguageModel(epochs=1, **LANGUAGE, **_COMMON) if contender == "w2vlite" else _peers().LanguageModel(1)
    parts: list[list[list[str]]] = []
    with corpus.open(encoding="utf-8") as lines:
        for wanted in (tokens, tokens // 20):
            parts.append([])
            while wanted > 0 and (line := next(lines, None)):
                parts[-1].append(line.split())
                wanted -= len(parts[-1][-1])
    _start(model, _perplexity, *([part] for part in parts))


def _peers() -> Any:
    return importlib.import_module("benchmarks.peers")  # only now, or PyTorch would count in our memory


def _start(model: Any, judge: Any, training: Any, test: Any) -> None:
    _state.update(model=model, judge=judge, train=training, test=test)
    model.fit(*(column[:100] for column in training))


def train() -> None:
    """The vocabulary and all epochs."""
    _state["model"].fit(*_state["train"])


def predict() -> list[Any]:
    """Each test sentence on its own, from tokens to label."""
    return [_state["model"].predict([text])[0] for text in _state["test"][0]]


def report() -> dict[str, Any]:
    """The peak memory and the quality on the test data."""
    return {"Peak MB": peak_megabytes(), "Quality": _state["judge"](_state["model"], *_state["test"])}


def _accuracy(model: Any, texts: list[Any], labels: list[str]) -> str:
    return f"accuracy {np.mean(np.array(predict()) == labels):.3f}"


def _f1(model: Any, texts: list[Any], labels: list[Any]) -> str:
    return f"span F1 {span_f1(model.predict(texts), labels):.3f}"


def _perplexity(model: Any, lines: list[Any]) -> str:
    return f"perplexity {model.perplexity(lines):.1f}"
