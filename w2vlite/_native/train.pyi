from collections.abc import Iterable

import numpy as np

from .model import Model

_Tags = tuple[np.ndarray, np.ndarray] | None

def release_free_memory() -> None: ...
def available_kernels() -> dict[str, int]: ...
def merge_row(kernel: str, shared: np.ndarray, own: np.ndarray, base: np.ndarray) -> None: ...

class Trainer:
    touched: dict[str, np.ndarray]
    def __init__(
        self,
        model: Model,
        kernel: str,
        *,
        hot_rows: int = ...,
        hot_nodes: int = ...,
        cached_words: int = 0,
        merge_after: int = ...,
        group_size: int = ...,
        halved_levels: int = ...,
        compute_loss: bool = ...,
        marks_rows: bool = ...,
    ) -> None: ...
    def train(
        self,
        ids: np.ndarray,
        ends: np.ndarray,
        rates: np.ndarray,
        seed: int,
        tags: _Tags = None,
        replica: Replica | None = None,
    ) -> tuple[int, float]: ...
    def merge(
        self, replicas: Iterable[Replica], stripe: int, stripes: int, boldness: float, safe_norm: float
    ) -> None: ...
    def stop(self) -> None: ...

class Replica:
    def __init__(self, trainer: Trainer) -> None: ...

class Inference:
    def __init__(self, model: Model, kernel: str, epochs: int, first_rate: float, last_rate: float) -> None: ...
    def infer(self, ids: np.ndarray, ends: np.ndarray, seeds: np.ndarray) -> np.ndarray: ...
    def stop(self) -> None: ...

class RowMeasurement:
    results: np.ndarray
    def __init__(self, kernel: str, rows: np.ndarray, unit: np.ndarray | None) -> None: ...
    def work(self) -> None: ...
