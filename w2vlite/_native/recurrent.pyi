import numpy as np

from .batch import Batch

MAX_SIZE: int

def available_kernels() -> list[str]: ...
def weights_shape(cell: str, dims: int, hidden: int) -> tuple[int, int]: ...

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
