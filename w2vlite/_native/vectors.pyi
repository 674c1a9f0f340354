from collections.abc import Iterable
from typing import Any, TypeAlias

from numpy import ndarray

MAX_DIMENSIONS: int
MAX_WORDS: int
MAX_WINDOW: int
MAX_NEGATIVE: int
MAX_BUCKETS: int
MAX_NGRAM_LENGTH: int
_Tags: TypeAlias = tuple[ndarray, ndarray, ndarray] | None
_Changes: TypeAlias = tuple[ndarray, ndarray]

class Noise:
    def __init__(self, running_total: ndarray) -> None: ...
    def as_array(self) -> ndarray: ...

class Model:
    def __init__(
        self,
        *,
        vectors: ndarray,
        rows: ndarray,
        keep: ndarray,
        skip_gram: bool,
        window: tuple[int, int],
        factors: ndarray | None = ...,
        cbow_mean: bool = ...,
        divide_error: bool = ...,
        shrink_windows: bool = ...,
        negative: int = ...,
        noise_weights: ndarray | None = ...,
        noise: Noise | None = ...,
        noise_factors: ndarray | None = ...,
        tree_weights: ndarray | None = ...,
        tree_factors: ndarray | None = ...,
        paths: tuple[ndarray, ndarray, ndarray] | None = ...,
        ngram_vectors: ndarray | None = ...,
        ngrams: tuple[ndarray, ndarray] | None = ...,
        ngram_factors: ndarray | None = ...,
        hot_ngrams: ndarray = ...,
        documents: str | None = ...,
        tag_vectors: ndarray = ...,
        tag_slots: int = ...,
        null_word: tuple[int, float] = ...,
    ) -> None: ...

def release_free_memory() -> None: ...
def available_kernels() -> dict[str, int]: ...
def merge_row(kernel: str, shared: ndarray, own: ndarray, base: ndarray) -> None: ...

class Trainer:
    touched: dict[str, ndarray]
    def __init__(
        self,
        model: Model,
        kernel: str,
        *,
        hot_rows: int = ...,
        hot_nodes: int = ...,
        near_rows: int = ...,
        cached_words: int = 0,
        merge_after: int = ...,
        group_size: int = ...,
        sample_weight: float = ...,
        compute_loss: bool = ...,
        marks_rows: bool = ...,
    ) -> None: ...
    def train(
        self, ids: ndarray, ends: ndarray, rates: ndarray, seed: int, tags: _Tags = None, replica: Replica | None = None
    ) -> tuple[int, float]: ...
    def merge(
        self, replicas: Iterable[Replica], stripe: int, stripes: int, boldness: float, safe_norm: float
    ) -> None: ...
    def stop(self) -> None: ...

class Replica:
    def __init__(self, trainer: Trainer) -> None: ...

class Inference:
    def __init__(self, model: Model, kernel: str, epochs: int, first_rate: float, last_rate: float) -> None: ...
    def infer(self, ids: ndarray, ends: ndarray, factors: ndarray, seeds: ndarray) -> ndarray: ...
    def stop(self) -> None: ...

class RowMeasurement:
    results: ndarray
    def __init__(self, kernel: str, rows: ndarray, unit: ndarray | None) -> None: ...
    def work(self) -> None: ...

class Replay:
    def __init__(self, model: Model) -> None: ...
    def stop(self) -> None: ...

class ReplayBatch:
    state: int
    words: int
    def __init__(
        self, replay: Replay, ids: ndarray, ends: ndarray, rates: ndarray, subsample: bool = ..., state: int = ...
    ) -> None: ...
    def draw_for_each_word(self) -> ndarray: ...
    def train(self, shrinks: ndarray | None) -> float: ...
    def score(self) -> ndarray: ...

class Stripe:
    room_shape: tuple[int, int]
    def __init__(self, agreed: ndarray, trained: ndarray, touched: ndarray) -> None: ...
    def take_changes(self, room: ndarray, keeps: bool) -> _Changes: ...
    def apply(self, merged: _Changes, kept: _Changes) -> None: ...

def merge(room: ndarray, parts: Iterable[_Changes], boldness: float, safe_norm: float) -> _Changes | None: ...
def huffman_paths(counts: ndarray, as_facebook: bool = ...) -> tuple[ndarray, ndarray, ndarray]: ...
def hash_ngram(ngram: bytes) -> int: ...
def hash_words(words: Iterable[Any], min_n: int, max_n: int, buckets: int) -> tuple[ndarray, ndarray]: ...
def add_rows(sums: ndarray, matrix: ndarray, starts: ndarray, rows: ndarray) -> None: ...
def keep_best(
    best_scores: ndarray,
    best_rows: ndarray,
    products: ndarray,
    rows: ndarray,
    norms: ndarray,
    allowed: ndarray,
    excluded: ndarray,
) -> None: ...
def highest(scores: ndarray, count: int) -> list[tuple[int, float]]: ...
