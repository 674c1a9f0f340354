import threading
from collections.abc import Iterable
from typing import Any

from numpy import ndarray

MAX_TOKENS: int
MAX_SIZE: int
this_thread: threading.local
POOLING_MODES: tuple[str, ...]

class Batch:
    count: int
    tokens: int
    lengths: list[int]
    def __init__(self, lengths: Iterable[int]) -> None: ...

def available_kernels() -> list[str]: ...
def forward_backward(emitted: ndarray, moves: ndarray, batch: Batch) -> ndarray: ...
def viterbi(scores: ndarray, transitions: ndarray) -> ndarray: ...
def integer_shape(cell: str, hidden: int) -> tuple[int, int, int]: ...
def weights_shape(cell: str, dims: int, hidden: int) -> tuple[int, int]: ...
def find_distinct(items: list[Any]) -> tuple[ndarray, ndarray]: ...

class Sweep:
    def __init__(
        self,
        variant: str,
        cell: str,
        weights: ndarray,
        inputs: ndarray,
        batch: Batch,
        outputs: ndarray,
        state: ndarray,
        is_reversed: bool,
        keeps_tape: bool,
        input_rows: ndarray | None = None,
        integer_weights: ndarray | None = None,
    ) -> None: ...
    def backward(
        self, d_outputs: ndarray, d_state: ndarray, d_weights: ndarray, d_inputs: ndarray, norms: ndarray, window: int
    ) -> None: ...

class Pool:
    pooled: ndarray
    def __init__(self, mode: str, is_bidirectional: bool, rows: ndarray, batch: Batch) -> None: ...
    def backward(self, d_pooled: ndarray) -> ndarray: ...

class Scorer:
    def __init__(
        self,
        variant: str,
        table: ndarray,
        given: ndarray,
        scale: float,
        cell: str,
        hidden: int,
        layers: int,
        is_bidirectional: bool,
        weights: ndarray,
        pooling: str,
        output_weights: ndarray,
        integer_weights: ndarray | None,
        cache_bytes: int,
    ) -> None: ...
    def __call__(self, ids: ndarray, lengths: list[int]) -> ndarray: ...

class Attention:
    contexts: ndarray
    def __init__(
        self, variant: str, queries: ndarray, query_batch: Batch, memory: ndarray, memory_batch: Batch
    ) -> None: ...
    def backward(self, d_contexts: ndarray) -> tuple[ndarray, ndarray]: ...

def output_loss(
    variant: str,
    weights: ndarray,
    inputs: ndarray,
    targets: ndarray,
    token_weights: ndarray,
    scale: float | None = None,
    sampling: float = 0,
    seed: int = 0,
) -> tuple[float, Any]: ...
def dropout(values: ndarray, rate: float, seed: int) -> ndarray: ...
def sgd(
    weights: ndarray, moments: ndarray, rows: ndarray, values: ndarray, scale: float, rate: float, momentum: float
) -> None: ...
def adam(
    weights: ndarray,
    moments: ndarray,
    rows: ndarray,
    values: ndarray,
    scale: float,
    rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    step: int,
) -> None: ...
def update_mean(mean: ndarray, values: ndarray, share: float) -> None: ...
def merge_rows(parts: list[tuple[ndarray, ndarray]], places: ndarray) -> tuple[ndarray, ndarray]: ...
def sum_squares(values: ndarray) -> float: ...
