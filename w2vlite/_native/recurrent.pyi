import threading
from typing import Any

import numpy as np

from .batch import Batch

MAX_SIZE: int
this_thread: threading.local
POOLING_MODES: tuple[str, ...]

def available_kernels() -> list[str]: ...
def weights_shape(cell: str, dims: int, hidden: int) -> tuple[int, int]: ...
def find_distinct(items: list[Any]) -> tuple[np.ndarray, np.ndarray]: ...

class Sweep:
    def __init__(
        self,
        variant: str,
        cell: str,
        weights: np.ndarray,
        inputs: np.ndarray,
        batch: Batch,
        outputs: np.ndarray,
        state: np.ndarray,
        is_reversed: bool,
        keeps_tape: bool,
        input_rows: np.ndarray | None = None,
    ) -> None: ...
    def backward(
        self,
        d_outputs: np.ndarray,
        d_state: np.ndarray,
        d_weights: np.ndarray,
        d_inputs: np.ndarray,
        norms: np.ndarray,
        window: int,
    ) -> None: ...

class Pool:
    pooled: np.ndarray
    def __init__(self, mode: str, is_bidirectional: bool, rows: np.ndarray, batch: Batch) -> None: ...
    def backward(self, d_pooled: np.ndarray) -> np.ndarray: ...

class Scorer:
    def __init__(
        self,
        variant: str,
        table: np.ndarray,
        given: np.ndarray,
        scale: float,
        cell: str,
        hidden: int,
        layers: int,
        is_bidirectional: bool,
        weights: np.ndarray,
        pooling: str,
        output_weights: np.ndarray,
    ) -> None: ...
    def __call__(self, *id_lists: list[int]) -> np.ndarray: ...

class Attention:
    contexts: np.ndarray
    def __init__(
        self, variant: str, queries: np.ndarray, query_batch: Batch, memory: np.ndarray, memory_batch: Batch
    ) -> None: ...
    def backward(self, d_contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

def output_loss(
    variant: str,
    weights: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    token_weights: np.ndarray,
    scale: float | None = None,
    sampling: float = 0,
    seed: int = 0,
) -> tuple[float, Any]: ...
