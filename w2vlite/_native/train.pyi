import numpy as np

from .model import Model

def available_kernels() -> dict[str, int]: ...
def merge_row(kernel: str, shared: np.ndarray, own: np.ndarray, base: np.ndarray) -> None: ...

class Trainer:
    def __init__(
        self,
        model: Model,
        kernel: str,
        *,
        hot_rows: int = ...,
        hot_nodes: int = ...,
        merge_after: int = ...,
        group_size: int = ...,
        compute_loss: bool = ...,
    ) -> None: ...
    def train(self, ids: np.ndarray, ends: np.ndarray, rates: np.ndarray, seed: int) -> tuple[int, float]: ...
    def stop(self) -> None: ...
