"""Trains and scores Doc2Vec in either library, with 2 workers."""

import importlib
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import jobs

MODES = {"DBOW": {"dm": 0}, "DM": {"dm": 1}, "DM with concatenation": {"dm": 1, "dm_concat": 1}}
_SCORED_DOCUMENTS = 8000


def train(library: str, texts: list[list[str]] | None = None, **settings: Any) -> tuple[float, Any]:
    """Return the seconds that training takes, and the model."""
    module = importlib.import_module(f"{library}.models.doc2vec")
    documents = texts and [module.TaggedDocument(words, [number]) for number, words in enumerate(texts)]
    return jobs.timed(lambda: module.Doc2Vec(documents, workers=2, **settings))


def infer(model: Any, texts: list[list[str]]) -> np.ndarray:
    """Infer a vector for each text, in the fastest way that the model's library has."""
    if hasattr(model, "infer_vectors"):
        return model.infer_vectors(texts)
    return np.array([*map(model.infer_vector, texts)])


def self_retrieval(model: Any, vectors: np.ndarray, step: int = 1) -> float:
    """Return how often the nearest document to the i-th vector is document number i * step."""
    units = model.dv.get_normed_vectors()
    nearest = np.concatenate([(part @ units.T).argmax(axis=1) for part in np.array_split(vectors, 40)])
    return float(np.mean(nearest == np.arange(len(vectors)) * step))


def read_lines(corpus: Path, limit: int | None = None, step: int = 1) -> list[list[str]]:
    """Return the tokens of some of the corpus's lines."""
    with corpus.open(encoding="utf-8") as lines:
        return [line.split() for line in itertools.islice(lines, 0, limit, step)]


def whole_job(library: str, corpus: Path, source: str, mode: str, seed: int = 1) -> dict[str, Any]:
    """Train five epochs with each line as a document, and return the time, memory and quality."""
    given = {"corpus_file": str(corpus)} if source == "corpus_file" else {"texts": read_lines(corpus)}
    seconds, model = train(library, epochs=5, seed=seed, **given, **MODES[mode])
    peak, step = jobs.peak_megabytes(), len(model.dv) // _SCORED_DOCUMENTS + 1
    share = self_retrieval(model, infer(model, read_lines(corpus, step=step)), step)
    return {"seconds": seconds, "Peak MB": peak, "Self-retrieval": share}
