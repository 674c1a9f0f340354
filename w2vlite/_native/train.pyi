import numpy as np

from .model import Model

_Tags = tuple[np.ndarray, np.ndarray] | None

def release_free_memory() -> None: ...
def available_kernels() -> dict[str, int]: ...
def merge_row(kernel: str, shared: np.ndarray, own: np.ndarray, base: np.ndarray) -> None: ...

class Trainer:
    touched: dict[str, np.ndarray]
    shared_writes: int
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
        self, ids: np.ndarray, ends: np.ndarray, rates: np.ndarray, seed: int, tags: _Tags = None
    ) -> tuple[int, float]: ...
    def stop(self) -> None: ...

class ReplicaTeam:
    def __init__(self, trainer: Trainer, replicas: int, threads: int) -> None: ...

class Slices:
    def __init__(
        self,
        trainer: Trainer,
        ids: np.ndarray,
        ends: np.ndarray,
        rates: np.ndarray,
        starts: np.ndarray,
        seed: int,
        tags: _Tags = None,
    ) -> None: ...
    def set_rounds(self, team: ReplicaTeam, starts: np.ndarray, rules: np.ndarray) -> None: ...
    def train(self) -> tuple[int, float]: ...

class Inference:
    def __init__(self, model: Model, kernel: str, epochs: int, first_rate: float, last_rate: float) -> None: ...
    def infer(self, ids: np.ndarray, ends: np.ndarray, seeds: np.ndarray) -> np.ndarray: ...
    def stop(self) -> None: ...

class RowMeasurement:
    results: np.ndarray
    def __init__(self, kernel: str, rows: np.ndarray, unit: np.ndarray | None) -> None: ...
    def work(self) -> None: ...
